package flow

import (
	"fmt"
	"slices"

	"github.com/andon/andon/internal/config"
	"github.com/andon/andon/internal/forge"
	"github.com/andon/andon/internal/item"
	"github.com/andon/andon/internal/review"
)

func (d *decider) round() review.Round {
	return review.Of(d.h.Work(item.Implementation).Origin, d.h, d.cfg.Review)
}

func (d *decider) review(w *item.Work, checked bool) Decision {
	round, skipped := d.round(), d.labelHeld(labelSkipReview) || d.learning()
	if round.Scope == nil && !skipped {
		return working(InReview, "Working out what to review.", d.scope(w, round))
	}
	evidence := Verified
	if skipped || round.Passed() {
		evidence = Complete
	}
	steps := d.publish(item.Implementation, evidence)
	// Where there are no checks nothing was verified, and no status says otherwise.
	if checked {
		steps = append(steps, d.status(forge.Check{Name: VerifyStatus, State: forge.CheckPassed, Description: "The project's checks passed"})...)
	}
	if skipped {
		steps = append(steps, d.status(forge.Check{Name: ReviewStatus, State: forge.CheckPassed, Description: "Left to a maintainer"})...)
		return d.atGate(item.Implementation, steps)
	}
	if held, ok := d.holdForeign(round); ok {
		return held.after(steps...)
	}
	if !round.Complete() {
		return d.runLenses(w, round).after(steps...)
	}
	// The review comes first, so that a pull request is never ready without it.
	steps = slices.Concat(d.postReview(w, round), d.resolveThreads(w, round), steps)
	if round.Passed() && d.unasked() {
		why := "A bot opened this pull request, and it closes no issue. Add `Closes` and the issue's number to its text."
		return waiting(NeedsHuman, why, item.Resume, "let it pass without one").
			after(slices.Concat(steps, d.status(forge.Check{Name: ReviewStatus, State: forge.CheckFailed, Description: "It closes no issue"}))...)
	}
	if round.Passed() {
		return d.atGate(item.Implementation, slices.Concat(steps, d.status(forge.Check{Name: ReviewStatus, State: forge.CheckPassed, Description: "No blocking findings"})))
	}
	blockers := Count(len(round.Blockers()), "blocking finding")
	return d.fix(w, round, blockers).after(slices.Concat(steps, d.status(forge.Check{Name: ReviewStatus, State: forge.CheckFailed, Description: blockers}))...)
}

// unasked reports a bot's pull request that no issue and no maintainer stands behind.
func (d *decider) unasked() bool {
	return d.unlinked() && !d.trusted(d.s.Issue.Author) && !slices.ContainsFunc(d.l.Journal, func(e item.Entry) bool {
		s := e.Signal
		return s != nil && s.ID != openedID && s.Ignored == "" && slices.Contains([]item.Verb{item.Start, item.Resume, item.Revise}, s.Verb)
	})
}

func (d *decider) scope(w *item.Work, round review.Round) Scope {
	step := Scope{Commit: w.Origin, Head: w.Head, Base: w.Base, Since: round.Since}
	for _, open := range round.Open {
		step.Concerned = append(step.Concerned, open.Lenses...)
	}
	if round.Unmet() || len(d.h.Verifications[w.Head].Concerns) > 0 {
		step.Concerned = append(step.Concerned, review.Compliance)
	}
	// It is a fix if repairs alone lead from the last reviewed commit to this one.
	commit := w.Origin
	for _, call := range slices.Backward(w.Calls) {
		if commit == round.Since || call.Change.Commit != commit || call.Reason == "" || call.Reason == item.ForRequest {
			break
		}
		commit = call.Input
	}
	step.Fix = commit == round.Since
	return step
}

func (d *decider) runLenses(w *item.Work, round review.Round) Decision {
	work := Work{
		Stage: config.StageReview, Checkout: w.Head, Base: w.Base,
		Brief: d.brief(item.Implementation, Brief{
			Since: round.Scope.Since, Findings: round.Open, Fixed: round.Fixed, Dismissed: round.Dismissed,
			Concerns: d.h.Verifications[w.Head].Concerns,
		}),
	}
	// A lens that is tried again must be asked what the others were.
	work.Brief.Fixed = work.Brief.Fixed[:len(round.Fixed)-len(round.Resolved)]
	for _, lens := range round.Missing {
		work.Calls = append(work.Calls, item.Call{Lens: lens, Input: w.Origin})
	}
	return d.spend(InReview, fmt.Sprintf("Reviewing the change (round %d).", round.Number), work)
}

func (d *decider) fix(w *item.Work, round review.Round, blockers string) Decision {
	fixes := w.Repairs[item.ForFindings]
	switch {
	case d.foreign() && d.pull(item.Implementation).Fork:
		return waiting(ReviewStuck, "The review has "+blockers+". Each push is reviewed again.", item.Dismiss, "set one aside")
	case d.foreign():
		return waiting(ReviewStuck, "The review has "+blockers+". Each push is reviewed again.", item.Revise, "have Andon fix them")
	case w.Idle == item.ForFindings:
		return waiting(ReviewStuck, "The review has "+blockers+", and the last fix round changed nothing.", item.Revise, "say how to settle them").
			withDetail(w.Account())
	case fixes >= d.cfg.Review.MaxRounds:
		return waiting(ReviewStuck, fmt.Sprintf("The review still has %s after %s.", blockers, Count(fixes, "fix round")), item.Revise, "say how to settle them")
	}
	why := fmt.Sprintf("Fixing %s (round %d of %d).", blockers, fixes+1, d.cfg.Review.MaxRounds)
	return d.author(item.Implementation, item.ForFindings, why, Brief{Findings: round.Blockers()})
}

// postReview posts a round once its commit is on show. It posts it again only
// to lift its own block: a person has dismissed what that rested on, or the fix
// was reviewed by a run that could only comment.
func (d *decider) postReview(w *item.Work, round review.Round) []Step {
	pull := d.pull(item.Implementation)
	if pull == nil || w.Head != w.Published {
		return nil
	}
	step := Review{Pull: pull.Number, Commit: w.Head, Round: round, Verdict: forge.Commented, Unlinked: d.unlinked(), Regressions: item.Regressions(d.h.Evals(w.Head))}
	// On someone else's pull request an approval could stand in for a maintainer's.
	if d.s.Reviewer != "" && d.s.Reviewer != pull.Author.Login && !d.foreign() {
		step.Verdict = map[bool]forge.Verdict{true: forge.Approved, false: forge.ChangesRequested}[round.Passed()]
	}
	// The forge is ahead of the ledger after a crash, and behind it when a read lags.
	var shown []item.Posted
	for _, posted := range pull.Reviews {
		if marker := item.FindMarker(posted.Body); d.s.Ours(d.l, posted.Author) && marker.Kind == item.MarkReview {
			shown = append(shown, item.Posted{Pull: pull.Number, Commit: marker.Stamp, Verdict: posted.Verdict})
		}
	}
	var blocked, approved bool
	for _, posted := range slices.Concat(shown, d.h.Posted) {
		if posted.Pull != pull.Number {
			continue
		}
		blocked = blocked || posted.Verdict == forge.ChangesRequested
		if posted.Commit == round.Commit {
			step.Again, approved = true, approved || posted.Verdict == forge.Approved
		}
	}
	if step.Again && (step.Verdict != forge.Approved || !blocked || approved) {
		return nil
	}
	return []Step{step}
}

// findingOf is the id of the finding that a thread is about, or "" if the
// thread is not Andon's or Andon has had the last word in it.
func (d *decider) findingOf(thread forge.Thread) string {
	if d.isFinding(thread) && (item.FindMarker(thread.Last.Body).Kind != item.MarkSettled || !d.s.Ours(d.l, thread.Last.Author)) {
		return item.FindMarker(thread.First.Body).Stamp
	}
	return ""
}

func (d *decider) isFinding(thread forge.Thread) bool {
	return item.FindMarker(thread.First.Body).Kind == item.MarkFinding && d.s.Ours(d.l, thread.First.Author)
}

func (d *decider) resolveThreads(w *item.Work, round review.Round) []Step {
	pull := d.pull(item.Implementation)
	if pull == nil || w.Head != w.Published {
		return nil
	}
	step := Resolve{Pull: pull.Number, Commit: w.Head}
	for _, thread := range pull.Threads {
		id := d.findingOf(thread)
		is := func(f review.Finding) bool { return f.ID == id }
		if dismissed := slices.ContainsFunc(round.Dismissed, is); thread.ResolvedBy == nil && !round.Has(id) && (dismissed || slices.ContainsFunc(round.Fixed, is)) {
			step.Threads = append(step.Threads, Settled{Thread: thread.ID, Finding: id, Dismissed: dismissed})
		}
	}
	if len(step.Threads) == 0 {
		return nil
	}
	return []Step{step}
}
