// Package flow makes every decision. It is pure: given the same snapshot,
// ledger and configuration it gives the same steps, so events can be lost,
// repeated or reordered without harm.
package flow

import (
	"slices"

	"github.com/andon/andon/internal/config"
	"github.com/andon/andon/internal/forge"
	"github.com/andon/andon/internal/item"
	"github.com/andon/andon/internal/text"
)

// Decide says where an issue stands and what to do next.
func Decide(s item.Snapshot, l item.Ledger, cfg config.Config) Decision {
	if s.Busy {
		l = withoutRunningCalls(l)
	}
	d := &decider{s: s, l: l, cfg: cfg, h: l.Replay(), supplied: supplies(s.Issue.Body)}
	d.signals = d.readSignals()
	decision := d.decide().after(d.recorded...)
	decision.Ledger = d.l
	if d.l.Started() {
		decision.Route = d.route()
		decision.Phases = d.phases()
		decision.Phase = d.phase()
	}
	if s.Busy {
		decision.Steps, decision.Recheck = nil, l.Lease.Expires
	}
	return decision
}

// Interrupts reports whether the agent or check that is running should end now.
func Interrupts(s item.Snapshot, l item.Ledger, cfg config.Config) bool {
	decision := Decide(s, l, cfg)
	return decision.stopped || decision.WaitsOn == Nobody
}

// decider holds one decision's inputs, and the entries that it has recorded.
type decider struct {
	s        item.Snapshot
	l        item.Ledger
	cfg      config.Config
	h        item.History
	signals  []item.Signal
	supplied map[item.Phase]supply
	recorded []Step
	sawMerge bool
}

func (d *decider) decide() Decision {
	if !d.l.Started() {
		if outside, stays := d.enter(); stays {
			return outside
		}
	}
	d.recordMerges()
	d.recordRejection()
	d.recordGreenBase()
	d.recordHandover()
	for _, signal := range d.signals {
		if !d.h.Handled[signal.ID] && !signal.At.Before(d.h.StartedAt) {
			d.handle(signal)
		}
	}
	decision := d.standing()
	// What Andon closes itself must not be taken, later, for a person's doing.
	for _, step := range decision.Steps {
		if closing, ok := step.(ClosePull); ok && d.h.Work(closing.Phase).Past.Closed < closing.Pull {
			d.record(item.Entry{Dropped: &item.Merged{Phase: closing.Phase, Pull: closing.Pull}})
		}
	}
	return decision.after(d.dequeue(decision)...)
}

// standing applies the rules in order: endings, stops, then the work itself.
func (d *decider) standing() Decision {
	if ended, ok := d.ending(); ok {
		return ended
	}
	decision := d.progress()
	if why, next := d.stop(); why != "" {
		decision.WaitsOn, decision.Why, decision.Next, decision.Steps = Person, why, next, nil
		decision.stopped = true
	}
	if d.closedEarly() && !d.cfg.Paused {
		return decision.after(Reopen{Pull: d.s.Issue.ClosedBy})
	}
	return decision
}

// closedEarly reports an issue that was closed by a keyword in its spec's or plan's pull request.
func (d *decider) closedEarly() bool {
	by := d.s.Issue.ClosedBy
	spec, plan := d.h.Work(item.Spec), d.h.Work(item.Plan)
	return by != 0 && !d.s.Archived && !d.h.Cancelled && slices.Contains([]int{spec.Merged, spec.Past.Merged, plan.Merged, plan.Past.Merged}, by)
}

func (d *decider) ending() (Decision, bool) {
	var ended Decision
	needless := d.needless()
	switch {
	case d.h.Work(item.Implementation).Merged != 0:
		ended = Decision{State: Done, Why: "The change is merged."}
	case needless != "":
		ended = Decision{State: Closed, Why: needless}
	case !d.s.Issue.Open && !d.closedEarly():
		ended = Decision{State: Closed, Why: "The issue is closed. Reopening it picks up the work where it stopped."}
	case d.h.Cancelled:
		ended = Decision{State: Cancelled, Why: "A maintainer cancelled the work.", Next: Hint{item.Resume, "pick it up again"}}
	default:
		return Decision{}, false
	}
	ended.WaitsOn = Nobody
	if d.s.Archived && len(d.recorded) == 0 {
		return ended, true
	}
	if (ended.State != Closed || needless != "") && !d.foreign() {
		ended.Steps = d.closePullsOutside(nil)
	}
	// Only a merge that is new closes the issue: a person may have reopened it since.
	justMerged := !d.s.Archived || d.sawMerge
	ended.Steps = append(ended.Steps, Archive{CloseIssue: (ended.State == Done || needless != "") && d.s.Issue.Open && justMerged})
	return ended, true
}

// stop says why no work may run, or "".
func (d *decider) stop() (why string, next Hint) {
	switch {
	case d.cfg.Paused:
		return "Andon is paused in this repository. Set `paused: false` in `" + config.Path + "` to go on.", Hint{}
	case d.labelHeld(labelBlocked):
		return "Stopped by the `" + d.label(labelBlocked) + "` label, on the issue or a pull request. Remove it to go on.", Hint{}
	case d.h.Stopped:
		return "A maintainer stopped the work.", Hint{item.Resume, "go on"}
	}
	return "", Hint{}
}

func (d *decider) progress() Decision {
	if d.foreign() {
		return d.advance(item.Implementation).after(d.replies()...)
	}
	if held, ok := d.rival(); ok {
		return held
	}
	if held, ok := d.triage(); ok && d.l.Chore == "" {
		return held
	}
	decision := d.advance(d.phase())
	return decision.after(slices.Concat(d.closePullsOutside(d.phases()), d.withdraw(), d.point(decision), d.replies())...)
}

func (d *decider) record(entry item.Entry) {
	entry.At = d.s.Now
	d.l = d.l.With(entry)
	d.h = d.l.Replay()
	d.recorded = append(d.recorded, Record{Entry: entry})
}

func (d *decider) recordMerges() {
	for _, phase := range item.Phases() {
		pull := d.pull(phase)
		if pull == nil || pull.State != forge.PullMerged || d.h.Work(phase).Merged != 0 {
			continue
		}
		d.sawMerge = true
		d.record(item.Entry{Merged: &item.Merged{Phase: phase, Pull: pull.Number}})
		if d.s.Branches[pull.Branch] == pull.Head && !d.foreign() {
			d.recorded = append(d.recorded, DeleteBranch{Branch: pull.Branch, Expect: pull.Head})
		}
	}
}

// recordRejection keeps a closed pull request, and the reason given, for later lessons.
func (d *decider) recordRejection() {
	pull := d.pull(d.phase())
	if pull == nil || pull.State != forge.PullClosed || pull.Number <= d.h.Rejected || d.foreign() || d.s.Archived {
		return
	}
	rejected := &item.Rejected{Phase: d.phase(), Pull: pull.Number}
	for _, comment := range pull.Comments {
		if _, isCommand := command(comment); !isCommand && item.FindMarker(comment.Body).Kind == "" && d.trustedComment(comment) {
			rejected.Said = text.Cut(comment.Body, maxReason)
		}
	}
	d.record(item.Entry{Rejected: rejected})
}

const maxReason = 2 << 10

// withoutRunningCalls leaves out the calls that the lease's holder has in
// flight, which would otherwise count as lost.
func withoutRunningCalls(l item.Ledger) item.Ledger {
	l.Journal = slices.DeleteFunc(slices.Clone(l.Journal), func(e item.Entry) bool {
		return e.Call != nil && e.Call.Outcome == "" && l.Lease != nil && e.Call.ID >= l.Lease.FirstCall
	})
	return l
}
