package flow

import (
	"fmt"
	"slices"

	"github.com/andon/andon/internal/forge"
	"github.com/andon/andon/internal/item"
)

// rival holds back an issue that someone else is already solving.
func (d *decider) rival() (Decision, bool) {
	if d.allowances(item.CapRival) > 1 || d.h.Work(item.Implementation).Head != "" {
		return Decision{}, false
	}
	for _, closer := range d.s.Issue.Closers {
		asked := closer.Author.IsCopilot() && (d.h.Delegations > 0 || d.delegates(item.Implementation))
		if !asked && item.IssueOfBranch(closer.Branch) != d.l.Issue {
			why := fmt.Sprintf("Pull request #%d is already open for this issue. Andon goes on if that is closed unmerged.", closer.Number)
			return waiting(NeedsHuman, why, item.Resume, "go on anyway").lifting(item.Lift{Cap: item.CapRival}), true
		}
	}
	return Decision{}, false
}

// point answers a maintainer who writes on the issue as if that would change
// the pull request. Once for each commit is enough.
func (d *decider) point(decision Decision) []Step {
	w, pull := d.h.Work(d.phase()), d.pull(d.phase())
	if pull == nil || pull.State != forge.PullOpen || !decision.State.UnderReview() || decision.WaitsOn == Andon {
		return nil
	}
	for _, comment := range slices.Backward(d.s.Issue.Comments) {
		marker := item.FindMarker(comment.Body)
		if marker.Kind == item.MarkPointer && marker.Stamp == w.Published && d.s.Ours(d.l, comment.Author) {
			return nil
		}
	}
	if slices.ContainsFunc(d.s.Issue.Comments, func(c forge.Comment) bool {
		_, isCommand := command(c)
		return !isCommand && item.FindMarker(c.Body).Kind == "" && c.At.After(w.PublishedAt) && d.trustedComment(c)
	}) {
		return []Step{Point{Pull: pull.Number, Commit: w.Published}}
	}
	return nil
}
