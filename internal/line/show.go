package line

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/andon/andon/internal/flow"
	"github.com/andon/andon/internal/forge"
	"github.com/andon/andon/internal/item"
	"github.com/andon/andon/internal/render"
	"github.com/andon/andon/internal/store"
)

// display is the edit that makes an issue show a decision. With doing it is a
// progress report, which leaves labels alone: a person may have changed them
// since the step was decided.
func (o observation) display(d flow.Decision, doing string) forge.IssueEdit {
	edit := forge.IssueEdit{Number: o.snapshot.Issue.Number}
	if d.State == flow.NotStarted {
		return edit
	}
	if doing == "" {
		edit = flow.Labels(o.snapshot, d, o.runner.Config)
	}
	body := o.runner.Scanner.Redact(render.NewStatus(o.snapshot, d, o.runner.Config).Comment(doing))
	edit.Comment = &forge.CommentEdit{Body: body}
	for i, comment := range o.snapshot.StatusComments(d.Ledger) {
		switch {
		// A forge tells nobody of an edit.
		case i > 0, doing == "" && d.State.CallsForSomeone() && flow.State(item.FindMarker(comment.Body).Stamp) != d.State:
			edit.DeleteComments = append(edit.DeleteComments, comment.ID)
		case forge.SameText(comment.Body, body):
			edit.Comment = nil
		default:
			edit.Comment.ID = comment.ID
		}
	}
	return edit
}

// beyondComment reports whether an edit does more than reword the status comment.
func beyondComment(edit forge.IssueEdit) bool {
	return edit.Close || len(edit.AddLabels)+len(edit.PullLabels)+len(edit.Acknowledge)+len(edit.RemoveLabels)+len(edit.DeleteComments) > 0
}

// display adds the commands that this run has handled and not yet acknowledged.
func (s *session) display(d flow.Decision, doing string) forge.IssueEdit {
	edit := s.seen.display(d, doing)
	edit.Acknowledge = s.handled
	return edit
}

// show makes an edit, if there is anything to it, and the same edit to the snapshot.
func (s *session) show(ctx context.Context, edit forge.IssueEdit) (wrote bool, err error) {
	if edit.Comment == nil && !beyondComment(edit) {
		return false, nil
	}
	if s.lapsed() {
		return false, store.ErrStale
	}
	if s.held {
		// An edit can take several requests, and the lease may run out between them.
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, s.ledger.Lease.Expires.Sub(s.now()))
		defer cancel()
	}
	comment, err := s.line.Forge.EditIssue(ctx, edit)
	if errors.Is(err, forge.ErrNotFound) || err != nil && s.lapsed() {
		return false, store.ErrStale
	} else if err != nil {
		return false, fmt.Errorf("update the status on #%d: %w", edit.Number, err)
	}
	s.executed, s.handled = true, nil
	issue := &s.seen.snapshot.Issue
	issue.Open = issue.Open && !edit.Close
	for _, label := range edit.AddLabels {
		issue.Labels = relabel(issue.Labels, label.Name, false)
	}
	for _, name := range edit.RemoveLabels {
		issue.Labels = relabel(issue.Labels, name, true)
	}
	for _, change := range edit.PullLabels {
		pull := s.pull(change.Pull)
		pull.Labels = relabel(pull.Labels, change.Label.Name, change.Remove)
	}
	issue.Comments = slices.DeleteFunc(issue.Comments, func(c forge.Comment) bool { return slices.Contains(edit.DeleteComments, c.ID) })
	if edit.Comment != nil {
		comment.Body = edit.Comment.Body
		s.wroteComment(comment)
	}
	return true, nil
}

func relabel(labels []string, name string, remove bool) []string {
	labels = slices.DeleteFunc(labels, func(label string) bool { return strings.EqualFold(label, name) })
	if remove {
		return labels
	}
	return append(labels, name)
}

// wroteComment puts a comment of Andon's in the snapshot, and has the next read wait for it.
func (s *session) wroteComment(comment forge.Comment) {
	issue := &s.seen.snapshot.Issue
	if at := slices.IndexFunc(issue.Comments, func(c forge.Comment) bool { return c.ID == comment.ID }); at >= 0 {
		issue.Comments[at].Body = comment.Body
	} else {
		issue.Comments = append(issue.Comments, comment)
	}
	s.awaited["comment "+comment.ID] = func(read forge.Issue) bool {
		return slices.ContainsFunc(read.Comments, func(c forge.Comment) bool {
			return c.ID == comment.ID && item.FindMarker(c.Body) == item.FindMarker(comment.Body)
		})
	}
}

// acknowledge notes the decision's signals that came as comments, for the next
// edit to react to.
func (s *session) acknowledge(d flow.Decision) {
	issue := s.seen.snapshot.Issue
	comments := issue.Comments
	for _, pull := range issue.Pulls {
		comments = slices.Concat(comments, pull.Comments)
		for _, line := range pull.LineComments() {
			comments = append(comments, line.Comment())
		}
	}
	for _, step := range d.Steps {
		record, _ := step.(flow.Record)
		if signal := record.Entry.Signal; signal != nil && slices.ContainsFunc(comments, func(c forge.Comment) bool { return c.ID == signal.ID }) {
			s.handled = append(s.handled, signal.ID)
		}
	}
}
