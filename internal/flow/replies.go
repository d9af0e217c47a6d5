package flow

import (
	"slices"

	"github.com/andon/andon/internal/forge"
	"github.com/andon/andon/internal/item"
)

// replies tell people what came of their line comments, or why nothing came of
// their request, once the branch shows it.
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
		// The forge is ahead of the ledger after a crash. The comment is written last.
		if slices.ContainsFunc(slices.Concat(pull.Comments, d.s.Issue.Comments), func(c forge.Comment) bool { return d.isReply(revision, c.Author, c.Body) }) {
			continue
		}
		reply := Reply{Pull: pull.Number, On: pull.Number, Commit: revision.Commit, Revision: revision.ID, Changed: revision.Changed, To: d.unanswered(pull, revision), Excuse: revision.Excuse}
		if len(reply.To) == 0 && slices.ContainsFunc(d.s.Issue.Comments, func(c forge.Comment) bool { return c.ID == revision.ID }) {
			reply.On = d.l.Issue
		}
		if len(reply.To) > 0 || reply.Excuse != "" {
			steps = append(steps, reply)
		}
	}
	return steps
}

func (d *decider) isReply(revision item.Revision, author forge.Actor, body string) bool {
	return d.s.Ours(d.l, author) && item.FindMarker(body) == item.Marker{Kind: item.MarkReply, Issue: d.l.Issue, Stamp: revision.ID}
}

// unanswered is one of a revision's comments for each thread that lacks its reply.
func (d *decider) unanswered(pull *forge.Pull, revision item.Revision) []forge.LineComment {
	done := map[string]bool{}
	// A finding's thread hears from the review, which knows whether it is fixed.
	for _, thread := range pull.Threads {
		done[thread.ID] = d.isFinding(thread)
	}
	for _, review := range pull.Reviews {
		for _, comment := range review.Comments {
			done[comment.Thread] = done[comment.Thread] || d.isReply(revision, review.Author, comment.Body)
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
