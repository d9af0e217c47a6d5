package flow

import (
	"fmt"
	"slices"

	"github.com/andon/andon/internal/config"
	"github.com/andon/andon/internal/forge"
	"github.com/andon/andon/internal/item"
	"github.com/andon/andon/internal/review"
)

// The commit statuses that Andon sets.
const (
	VerifyStatus = "andon/verify"
	ReviewStatus = "andon/review"
)

func (d *decider) verify(w *item.Work) Decision {
	ours, ran := d.h.Verifications[w.Head]
	if !ran {
		return working(Implementing, "Running the checks.", Verify{Commit: w.Head, Base: w.Base})
	}
	failure := ours.Failure()
	if failure == nil {
		return d.review(w, len(ours.Checks) > 0)
	}
	base, ran := d.h.Verifications[w.Base]
	attempt := w.Repairs[item.ForCheck] + 1
	var why string
	switch {
	case !ran:
		return working(Implementing, "A check failed. Running it on the base branch, to see whether the change is at fault.", Verify{Commit: w.Base, Base: w.Base})
	case ours.FailsLike(base):
		why = "A check fails, and it fails in the same way on the base branch, so nothing more is spent on it. Mend the base branch or `verify.commands`."
	case attempt >= d.cfg.Verify.Attempts:
		why = fmt.Sprintf("A check still fails after %s.", Count(attempt, "attempt"))
	default:
		why = fmt.Sprintf("Repairing a failed check (attempt %d of %d).", attempt+1, d.cfg.Verify.Attempts)
		return d.author(item.Implementation, item.ForCheck, why, Brief{Failure: failure})
	}
	return waiting(FailedIn(config.StageVerify), why, item.Resume, "try again").
		withOutput("$ " + failure.Command + "\n" + failure.Output).
		lifting(item.Lift{Update: true}).
		after(slices.Concat(d.publish(item.Implementation, Failing), d.status(forge.Check{
			Name: VerifyStatus, State: forge.CheckFailed, Description: "A check failed",
		}))...)
}

func (d *decider) review(w *item.Work, checked bool) Decision {
	round := review.Of(w.Origin, d.h.Reviews, d.cfg.Review)
	skipped := d.labelHeld(labelSkipReview)
	evidence := Verified
	if skipped || round.Passed() {
		evidence = Complete
	}
	steps := d.publish(item.Implementation, evidence)
	// Where there are no checks nothing was verified, and no status says otherwise.
	if checked {
		steps = append(steps, d.status(forge.Check{Name: VerifyStatus, State: forge.CheckPassed, Description: "The project's checks passed"})...)
	}
	switch {
	case skipped:
		steps = append(steps, d.status(forge.Check{Name: ReviewStatus, State: forge.CheckPassed, Description: "Skipped by a maintainer"})...)
		return d.atGate(item.Implementation, steps)
	case len(round.Missing) > 0:
		return d.runLenses(w, round).after(steps...)
	case round.Passed():
		// The review comes first, so that a pull request is never ready without it.
		steps = slices.Concat(d.postReview(w, round), steps, d.status(forge.Check{Name: ReviewStatus, State: forge.CheckPassed, Description: "No blocking findings"}))
		return d.atGate(item.Implementation, steps)
	}
	blockers := Count(len(round.Blockers()), "blocking finding")
	steps = slices.Concat(d.postReview(w, round), steps, d.status(forge.Check{Name: ReviewStatus, State: forge.CheckFailed, Description: blockers}))
	return d.fix(w, round, blockers).after(steps...)
}

func (d *decider) runLenses(w *item.Work, round review.Round) Decision {
	work := Work{
		Stage: config.StageReview, Checkout: w.Head, Base: w.Base,
		Brief: d.brief(item.Implementation, Brief{Findings: round.Open}),
	}
	for _, lens := range round.Missing {
		work.Calls = append(work.Calls, item.Call{Lens: lens, Input: w.Origin})
	}
	return d.spend(InReview, fmt.Sprintf("Reviewing the change (round %d).", round.Number), work)
}

func (d *decider) fix(w *item.Work, round review.Round, blockers string) Decision {
	fixes := w.Repairs[item.ForFindings]
	switch {
	case w.Idle == item.ForFindings:
		return waiting(ReviewStuck, "The review has "+blockers+", and the last fix round changed nothing.", item.Revise, "say how to settle them").
			withDetail(w.Calls[len(w.Calls)-1].Authored.Summary)
	case fixes >= d.cfg.Review.MaxRounds:
		return waiting(ReviewStuck, fmt.Sprintf("The review still has %s after %s.", blockers, Count(fixes, "fix round")), item.Revise, "say how to settle them")
	}
	why := fmt.Sprintf("Fixing %s (round %d of %d).", blockers, fixes+1, d.cfg.Review.MaxRounds)
	return d.author(item.Implementation, item.ForFindings, why, Brief{Findings: round.Blockers()})
}

// postReview posts a round, unless it is posted or its commit is not on show yet.
func (d *decider) postReview(w *item.Work, round review.Round) []Step {
	pull := d.pull(item.Implementation)
	if pull == nil || w.Head != w.Published || slices.ContainsFunc(pull.Reviews, func(r forge.Review) bool {
		return d.s.Ours(d.l, r.Author) && item.FindMarker(r.Body).Stamp == round.Commit
	}) {
		return nil
	}
	return []Step{Review{Pull: pull.Number, Commit: w.Head, Round: round}}
}

// Count is a number with its noun: "1 attempt", "3 attempts".
func Count(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}
