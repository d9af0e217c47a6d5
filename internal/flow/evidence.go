package flow

import (
	"fmt"
	"slices"
	"strings"

	"github.com/andon/andon/internal/config"
	"github.com/andon/andon/internal/forge"
	"github.com/andon/andon/internal/item"
)

// The commit statuses that Andon sets.
const (
	VerifyStatus = "andon/verify"
	ReviewStatus = "andon/review"
)

func (d *decider) verify(w *item.Work) Decision {
	ours, ran := d.h.Verifications[w.Head]
	if !ran {
		return working(Implementing, "Running the checks.", Verify{Commit: w.Head, Base: w.Base, Prove: w.Head == w.Origin, Concerns: w.Concerns})
	}
	failure := ours.Failure()
	if failure == nil {
		return d.review(w, len(ours.Checks) > 0)
	}
	output := "$ " + failure.Command + "\n" + failure.Output
	base, ran := d.h.Verifications[w.Base]
	// An eval fails only where the base passes, and a red base is what its repair is for.
	blamesBase := !failure.Eval && d.l.Chore != item.ChoreRedBase
	attempt := w.Repairs[item.ForCheck] + 1
	var why string
	switch {
	case !ran && blamesBase:
		return working(Implementing, "A check failed. Running it on the base branch, to see whether the change is at fault.", Verify{Commit: w.Base, Base: w.Base})
	case ours.FailsLike(base) && blamesBase:
		why = "A check fails, and it fails in the same way on the base branch, so nothing more is spent on it. Mend the base branch or `verify.commands`."
	case w.Repairs[item.ForConflict] > 0:
		why := "The agent resolved a conflict with the base branch in these files, but a check then failed, so the merge is not published."
		return waiting(NeedsHuman, why, item.Resume, "let it repair that").withOutput(strings.Join(w.Conflicted, "\n") + "\n\n" + output)
	case d.uninvited():
		why := "A check fails once the base branch is merged in, so the merge is not pushed."
		return waiting(NeedsHuman, why, item.Resume, "have Andon repair that").withOutput(output)
	case attempt >= d.cfg.Verify.Attempts:
		why = fmt.Sprintf("A check still fails after %s.", Count(attempt, "attempt"))
	default:
		why = fmt.Sprintf("Repairing a failed check (attempt %d of %d).", attempt+1, d.cfg.Verify.Attempts)
		return d.author(item.Implementation, item.ForCheck, why, Brief{Failure: failure})
	}
	failed := waiting(FailedIn(config.StageVerify), why, item.Resume, "try again").withOutput(output)
	if d.foreign() {
		return failed
	}
	return failed.lifting(item.Lift{Update: true}).after(slices.Concat(d.publish(item.Implementation, Failing), d.status(forge.Check{
		Name: VerifyStatus, State: forge.CheckFailed, Description: "A check failed",
	}))...)
}

// evaluate runs the evals on someone else's pull request, before its review.
func (d *decider) evaluate(w *item.Work) (Decision, bool) {
	_, evaluated := d.h.Evaluations[w.Head]
	_, verified := d.h.Verifications[w.Head]
	if !d.cfg.Evals.Enabled || evaluated || verified {
		return Decision{}, false
	}
	step := Verify{Commit: w.Head, Base: w.Base, EvalsOnly: true, NoCommands: !MayRun(d.s, d.cfg)}
	return working(InReview, "Running the evals.", step), true
}

// MayRun reports whether an item's code may run here unasked.
func MayRun(s item.Snapshot, cfg config.Config) bool {
	return !s.Issue.IsPull || !s.Issue.Pulls[0].Fork && Trusted(s.Issue.Author, s.Roles[s.Issue.Author.Login], cfg)
}

// Count is a number with its noun: "1 attempt", "3 attempts".
func Count(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}
