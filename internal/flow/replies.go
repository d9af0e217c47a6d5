package flow

import (
	"slices"

	"github.com/andon/andon/internal/forge"
	"github.com/andon/andon/internal/item"
)

// replies tell people what came of their line comments, once the branch shows it.
func (d *decider) replies() []Step {
	pull := d.pull(d.phase())
	if pull == nil || pull.State != forge.PullOpen {
		return nil
	}
	var steps []Step
	for _, revision := range d.h.Work(d.phase()).Revisions {
		if revision.Commit == "" || slices.ContainsFunc(d.h.Replied, func(r item.Replied) bool { return r.Pull == pull.Number && r.Revision == revision.ID }) {
			continue
		}
		if lines := d.unanswered(pull, revision); len(lines) > 0 {
			steps = append(steps, Reply{Pull: pull.Number, Commit: revision.Commit, Revision: revision.ID, Changed: revision.Changed, To: lines})
		}
	}
	return steps
}

// unanswered is one of a revision's comments for each thread that lacks its
// reply. The forge is ahead of the ledger after a crash.
func (d *decider) unanswered(pull *forge.Pull, revision item.Revision) []forge.LineComment {
	isReply := func(author forge.Actor, body string) bool {
		return d.s.Ours(d.l, author) && item.FindMarker(body) == item.Marker{Kind: item.MarkReply, Issue: d.l.Issue, Stamp: revision.ID}
	}
	if slices.ContainsFunc(slices.Concat(pull.Comments, d.s.Issue.Comments), func(c forge.Comment) bool { return isReply(c.Author, c.Body) }) {
		return nil
	}
	done := map[string]bool{}
	// A finding's thread hears from the review, which knows whether it is fixed.
	for _, thread := range pull.Threads {
		done[thread.ID] = d.isFinding(thread)
	}
	for _, review := range pull.Reviews {
		for _, comment := range review.Comments {
			done[comment.Thread] = done[comment.Thread] || isReply(review.Author, comment.Body)
		}
	}
	var lines []forge.LineComment
	for _, comment := range pull.LineComments() {
		if slices.Contains(revision.Lines, comment.ID) && !done[comment.Thread] {
			lines, done[comment.Thread] = append(lines, comment), comment.Thread != ""
		}
	}
	return lines
}
