package flow

import (
	"cmp"
	"fmt"
	"math"
	"time"

	"github.com/andon/andon/internal/config"
	"github.com/andon/andon/internal/item"
)

const (
	// maxLost is how often a call may start and never report back.
	maxLost = 3
	// leastCall is the smallest budget worth starting a call with, in dollars.
	leastCall = 0.01
)

// spend runs work if earlier tries and the budgets allow it, and fills in each
// call's reservation.
func (d *decider) spend(state State, why string, work Work) Decision {
	limit, room := d.room()
	budget := d.cfg.AgentFor(work.Stage).BudgetUSD
	each := min(budget, math.Floor(room/float64(len(work.Calls))*100)/100)
	work.DayCapUSD = d.dayCap()
	work.Brief.Malformed = map[string]string{}
	var pause *Decision
	for i := range work.Calls {
		call := &work.Calls[i]
		call.ID, call.Stage, call.ReservedUSD = d.l.NextCall()+i, work.Stage, each
		tries := d.tries(*call)
		if len(tries) == 0 {
			continue
		}
		switch last := tries[len(tries)-1]; {
		case exhausted(tries) != "":
			return waiting(FailedIn(work.Stage), agentName(*call)+" "+exhausted(tries), item.Resume, "try again").withOutput(last.Error)
		case last.Outcome == item.OverBudget && each < budget:
			pause = new(d.capped(limit))
		case last.Outcome == item.OverBudget && last.ReservedUSD >= budget:
			why := fmt.Sprintf("%s reached its budget of $%.2f (`stages.%s.budget_usd`). Its work so far is saved.", agentName(*call), budget, work.Stage)
			pause = new(waiting(NeedsHuman, why, item.Resume, "allow another call"))
		case last.Outcome == item.Throttled && d.s.Now.Before(last.RetryAt) && pause == nil:
			why := "The model provider's limit was reached. Andon goes on after " + last.RetryAt.UTC().Format("2006-01-02 15:04 UTC") + "."
			pause = &Decision{State: state, WaitsOn: Clock, Why: why, Output: last.Error, Recheck: last.RetryAt}
		case last.Outcome == item.Malformed:
			work.Brief.Malformed[call.Lens] = last.Error
		}
	}
	switch {
	case pause != nil:
		return *pause
	case each < min(budget, leastCall):
		return d.capped(limit)
	}
	return working(state, why, work)
}

// tries lists the earlier calls that asked the same and got no answer.
func (d *decider) tries(call item.Call) []item.Call {
	var tries []item.Call
	for _, try := range d.h.Tries {
		if try.Stage == call.Stage && try.Lens == call.Lens && try.Input == call.Input {
			tries = append(tries, try)
		}
	}
	return tries
}

// exhausted says why no further try is worth its cost, or "". A try is only
// repeated if something has changed: feedback, or saved work to build on.
func exhausted(tries []item.Call) string {
	count := map[item.Outcome]int{}
	for _, try := range tries {
		count[try.Outcome]++
	}
	switch last := tries[len(tries)-1]; {
	case count[item.Failed] > 0:
		return "failed."
	case count[item.Malformed] > 1:
		return "twice gave an answer that Andon could not use."
	case count[item.Unfinished] > 1, last.Outcome == item.Unfinished && last.Change == nil:
		return fmt.Sprintf("ran out of turns or time. Raise `max_turns` or `timeout` under `stages.%s` if the task needs more.", last.Stage)
	case count[""] >= maxLost:
		return fmt.Sprintf("was started %d times and never reported back. Its runner may be dying.", maxLost)
	}
	return ""
}

func agentName(call item.Call) string {
	if call.Stage == config.StageReview {
		return "The " + call.Lens + " reviewer"
	}
	return fmt.Sprintf("The %s agent", call.Stage)
}

// room is what may still be spent, and the cap that makes it so.
func (d *decider) room() (item.Cap, float64) {
	issue := d.cfg.Budget.IssueUSD*d.allowances(item.CapIssue) - d.l.Spent()
	day := d.dayCap() - d.s.SpentToday
	if day < issue {
		return item.CapDay, day
	}
	return item.CapIssue, issue
}

func (d *decider) dayCap() float64 {
	return min(d.cfg.Budget.DayUSD*d.allowances(item.CapDay), cmp.Or(d.cfg.DayCeilingUSD, math.Inf(1)))
}

// allowances is one, plus one for each time that a person lifted the cap.
func (d *decider) allowances(limit item.Cap) float64 {
	n := 1.0
	for _, signal := range d.h.Lifted {
		if signal.Lifts.Cap == limit && (limit != item.CapDay || item.Day(signal.At) == item.Day(d.s.Now)) {
			n++
		}
	}
	return n
}

func (d *decider) capped(limit item.Cap) Decision {
	whose, amount := "This issue's", d.cfg.Budget.IssueUSD
	if limit == item.CapDay {
		whose, amount = "Today's", d.cfg.Budget.DayUSD
	}
	why := fmt.Sprintf("%s budget (`budget.%s`) is used up. The work so far is saved.", whose, limit)
	halt := waiting(NeedsHuman, why, item.Resume, fmt.Sprintf("allow another $%.2f", amount)).lifting(item.Lift{Cap: limit})
	if limit == item.CapDay {
		halt.Why += " It goes on by itself after midnight UTC."
		if d.dayCap() == d.cfg.DayCeilingUSD {
			halt.Next = Hint{}
		}
		halt.Recheck = d.s.Now.UTC().Truncate(24 * time.Hour).Add(24 * time.Hour)
	}
	return halt
}

// tooManyPulls holds back a phase that has not begun.
func (d *decider) tooManyPulls(w *item.Work) (Decision, bool) {
	if w.Head != "" || w.Draft != "" || d.s.OpenPulls < d.cfg.Budget.OpenPRs || d.allowances(item.CapPulls) > 1 {
		return Decision{}, false
	}
	why := fmt.Sprintf("Andon has as many pull requests open as `budget.open_prs` allows (%d). It goes on when one is merged or closed.", d.cfg.Budget.OpenPRs)
	return waiting(NeedsHuman, why, item.Resume, "go on anyway").lifting(item.Lift{Cap: item.CapPulls}), true
}
