package flow

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/andon/andon/internal/config"
	"github.com/andon/andon/internal/forge"
	"github.com/andon/andon/internal/item"
	"github.com/andon/andon/internal/review"
	"github.com/andon/andon/internal/text"
)

// ciRecheck is how soon to look at CI again, should its event be lost.
const ciRecheck = 2 * time.Minute

func (d *decider) gate(phase item.Phase) string {
	// No setting lets agents rewrite their own instructions unseen.
	if d.learning() {
		return config.GateMerge
	}
	gates := d.cfg.Gates
	return map[item.Phase]string{item.Spec: gates.Spec, item.Plan: gates.Plan, item.Implementation: gates.Implementation}[phase]
}

func gated(phase item.Phase) State {
	return map[item.Phase]State{item.Spec: SpecInReview, item.Plan: PlanInReview, item.Implementation: ReviewApproved}[phase]
}

// atGate decides whether a finished phase merges, once the forge shows it.
func (d *decider) atGate(phase item.Phase, outstanding []Step) Decision {
	state := gated(phase)
	decision := working(state, "Bringing the pull request up to date.", outstanding...)
	if len(outstanding) == 0 {
		decision = d.merge(state, phase)
	}
	decision.atGate = true
	return decision
}

func (d *decider) merge(state State, phase item.Phase) Decision {
	w, pull := d.h.Work(phase), d.pull(phase)
	if d.foreign() {
		return d.passedForeign(state)
	}
	if item.ChoreOf(d.s.Issue.Body) == item.ChoreSmoke {
		return waiting(state, "This is a smoke test, so Andon never merges it.", "", "")
	}
	if phase == item.Implementation && !pull.Queued {
		if due, ok := d.upkeep(state, w, pull); ok {
			return due
		}
	}
	checks, doubts := OutsideChecks(pull.Checks, d.s.CI), d.doubts(phase)
	checked := len(d.h.Verifications[w.Head].Checks) > 0
	unchecked := phase == item.Implementation && !checked && !d.s.CI.Configured && len(checks) == 0
	wanted := d.approved(w) || d.gate(phase) == config.GateAuto && !unchecked && len(doubts) == 0
	closes := phase.IsDocument() && slices.ContainsFunc(d.s.Issue.Closers, func(c forge.Closer) bool { return c.Number == pull.Number })
	switch objector := d.objector(w, pull); {
	case pull.Queued:
		return Decision{State: state, WaitsOn: CI, Why: "The pull request is in the merge queue.", Recheck: d.s.Now.Add(ciRecheck), merging: wanted && objector == "" && !closes}
	case w.Queued == w.Head:
		return waiting(state, "The pull request left the merge queue without being merged. Its page says why.", item.Approve, "queue it again")
	case closes:
		why := fmt.Sprintf("Merging the %s would now close the issue, before any code is written. Take the closing keyword or link off #%d.", phase, pull.Number)
		return waiting(state, why, item.Approve, "merge it after that")
	case !wanted:
		decision := waiting(state, d.ready(phase, checked), item.Approve, "merge it")
		if len(doubts) > 0 {
			decision.Why += " Look closely: " + strings.Join(doubts, "; ") + "."
		}
		if w.Declined {
			decision.Detail = w.Account() + "\n"
		}
		for _, question := range w.Questions {
			decision.Detail += "\n- " + text.Line(question, 500)
		}
		decision.Detail = strings.TrimSpace(decision.Detail)
		return decision
	case pull.Draft:
		return waiting(state, "The merge waits while the pull request is a draft. Mark it ready for review.", item.Approve, "merge it after that")
	case objector != "":
		return waiting(state, "The merge waits until "+objector+" withdraws their request for changes.", "", "")
	}
	if held, ok := d.awaitCI(state, w, pull, checks); ok {
		return held
	}
	// With no CI, Andon's own checks are all the evidence, so they must have
	// run on the very tree that the merge will make.
	if len(checks) == 0 && checked && w.Base != d.s.BaseCommit {
		return d.update(state, phase)
	}
	return working(state, fmt.Sprintf("Merging the %s.", noun(phase)), Merge{Phase: phase, Pull: pull.Number, Head: w.Head})
}

// doubts lists what keeps a change that passed from merging with nobody looking.
func (d *decider) doubts(phase item.Phase) []string {
	var doubts []string
	var round review.Round
	w := d.h.Work(phase)
	if phase == item.Implementation {
		round = d.round()
	}
	for _, doubt := range []struct {
		holds bool
		says  string
	}{
		{w.Declined, "a change was asked for and the agent made none"},
		{len(w.Questions) > 0, "it has questions that only a maintainer can answer"},
		{len(d.h.Verifications[w.Head].Concerns) > 0, "it deletes or skips tests, or edits the checks"},
		{round.Unmet(), "a criterion is not fully met"},
		{len(round.Unread) > 0, "part of it is not text, or was too long to review"},
		{round.Scope != nil && len(round.Scope.Own) > 0, "it changes Andon's own configuration or instructions"},
	} {
		if doubt.holds {
			doubts = append(doubts, doubt.says)
		}
	}
	return doubts
}

func (d *decider) ready(phase item.Phase, checked bool) string {
	reviewed := "passed review"
	if d.labelHeld(labelSkipReview) {
		reviewed = "was not reviewed, as a maintainer asked"
	}
	switch {
	case d.learning():
		return "The proposed rules are ready to read. Merge them, or close the pull request and they will not be proposed again."
	case phase.IsDocument():
		return fmt.Sprintf("The %s is ready to read. Work goes on once it is merged.", phase)
	case checked:
		return "The change passed the checks and " + reviewed + ". It is yours to merge."
	}
	return "The change " + reviewed + ", but the project has no checks, so nothing has run it. It is yours to merge."
}

// approved reads the approval afresh: the comment or review must still stand,
// and its author still be trusted.
func (d *decider) approved(w *item.Work) bool {
	return w.Approval != nil && slices.ContainsFunc(d.signals, func(s item.Signal) bool {
		return s.ID == w.Approval.ID && s.Verb == item.Approve
	})
}

// objector is a trusted person whose last word is a request for changes.
func (d *decider) objector(w *item.Work, pull *forge.Pull) string {
	spoken := map[string]bool{}
	for _, review := range slices.Backward(pull.Reviews) {
		login := review.Author.Login
		if review.Verdict == forge.Commented || spoken[login] || item.FindMarker(review.Body).Kind != "" || !d.trusted(review.Author) {
			continue
		}
		spoken[login] = true
		withdrawn := d.approved(w) && w.Approval.By == login && !w.Approval.At.Before(review.At)
		if review.Verdict == forge.ChangesRequested && !withdrawn {
			return login
		}
	}
	return ""
}

func (d *decider) awaitCI(state State, w *item.Work, pull *forge.Pull, checks []forge.Check) (Decision, bool) {
	held := Decision{State: state, WaitsOn: CI, Recheck: d.s.Now.Add(ciRecheck)}
	switch failed, pending := listChecks(checks, forge.CheckFailed), listChecks(checks, forge.CheckPending); {
	case pull.Head != w.Head:
		held.Why = "The merge waits for the forge to show the latest commit."
	case pending != "":
		held.Why, held.Detail = "The merge waits for CI. If a run needs approval, approve it.", pending
	case failed != "":
		held = waiting(state, "CI failed, so Andon will not merge. It merges if a re-run passes.", item.Revise, "have it repaired").withDetail(failed)
	case len(checks) == 0 && d.s.CI.Configured:
		held.Why = "The merge waits for CI, which has not started. If its runs need approval, approve them on the pull request."
	default:
		return Decision{}, false
	}
	return held, true
}
