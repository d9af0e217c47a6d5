package flow

import (
	"fmt"
	"slices"
	"strings"

	"github.com/andon/andon/internal/item"
	"github.com/andon/andon/internal/review"
)

// dependencyBots open many pull requests in which there is nothing to judge.
var dependencyBots = []string{"dependabot", "renovate", "renovate-bot", "depfu", "snyk-bot", "pre-commit-ci"}

// foreign reports whether the item is someone else's pull request. It takes
// the implementation's way, but is written to only when a person asks.
func (d *decider) foreign() bool { return d.s.Issue.IsPull }

// firstReview is what starts the review of someone else's pull request.
func (d *decider) firstReview() (item.Signal, bool) {
	pull := d.s.Issue.Pulls[0]
	for _, signal := range d.signals {
		if slices.Contains([]item.Verb{item.Start, item.Examine, item.Revise, item.Rebase}, signal.Verb) {
			// A request for work is handled in its own right, after the start.
			if signal.Verb == item.Revise || signal.Verb == item.Rebase {
				signal = item.Signal{ID: "for:" + signal.ID, By: signal.By, At: signal.At}
			}
			return signal, true
		}
	}
	author := d.s.Issue.Author.Login
	wanted := d.cfg.Review.Others && !d.s.Installed.IsZero() && !pull.Draft && !slices.Contains(dependencyBots, strings.TrimSuffix(author, "[bot]"))
	return item.Signal{ID: openedID, By: author, At: d.s.Issue.CreatedAt}, wanted
}

// holdForeign keeps the lenses from a pull request that is not theirs to judge.
func (d *decider) holdForeign(round review.Round) (Decision, bool) {
	if !d.foreign() {
		return Decision{}, false
	}
	asked := !d.h.Handled[openedID] || d.allowances(item.CapDraft) > 1
	allowed := slices.ContainsFunc(d.h.Lifted, func(s item.Signal) bool { return s.Lifts.Cap == item.CapOwn && s.Commit == round.Commit })
	rounds := (1 + d.cfg.Review.MaxRounds) * int(d.allowances(item.CapRounds))
	switch {
	case len(round.Scope.Own) > 0 && !allowed:
		why := "This changes Andon's own configuration or instructions, which is for a person to judge."
		return waiting(NeedsHuman, why, item.Examine, "have the lenses look too").withOutput(strings.Join(round.Scope.Own, "\n")).lifting(item.Lift{Cap: item.CapOwn}), true
	case round.Complete():
	case d.pull(item.Implementation).Draft && !asked:
		return waiting(InReview, "The review waits until the pull request is no longer a draft.", item.Examine, "review it now").lifting(item.Lift{Cap: item.CapDraft}), true
	case round.Before >= rounds && !d.trusted(d.s.Issue.Author):
		why := fmt.Sprintf("This has been reviewed %d times, which is all that a pull request gets unless a maintainer asks.", round.Before)
		return waiting(NeedsHuman, why, item.Examine, "review it again").lifting(item.Lift{Cap: item.CapRounds}), true
	}
	return Decision{}, false
}

// passedForeign leaves the merge to people, and sees only that the base is no obstacle.
func (d *decider) passedForeign(state State) Decision {
	passed := "The review found nothing that blocks."
	if d.labelHeld(labelSkipReview) {
		passed = "A maintainer skipped the review."
	}
	behind := passed + " The forge will not merge it until it includes the base branch."
	switch pull := d.s.Issue.Pulls[0]; {
	case !d.behind(), pull.Queued:
		return waiting(state, passed, "", "")
	case pull.Fork:
		return waiting(state, behind, "", "")
	case d.cfg.Review.UpdateOthers && MayRun(d.s, d.cfg) && !pull.Draft:
		return d.update(state, item.Implementation)
	}
	return waiting(state, behind, item.Rebase, "merge that in")
}

func (d *decider) behind() bool {
	w := d.h.Work(item.Implementation)
	return d.s.Issue.Open && d.s.Issue.Pulls[0].Behind && w.Head != "" && w.Base != d.s.BaseCommit
}

// uninvited reports that no agent may write to the branch: it is someone else's, and
// the merge that needs repair was Andon's own idea.
func (d *decider) uninvited() bool {
	return d.foreign() && d.h.Work(item.Implementation).UnaskedMerge
}

// unlinked reports a bot's pull request that closes no issue, and so may be
// work that nobody asked for.
func (d *decider) unlinked() bool {
	return d.foreign() && d.s.Issue.Author.Bot && !d.s.Issue.Pulls[0].ClosesIssue
}
