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

// write makes one change on the forge and the same change to the snapshot, so
// that the next decision needs no read.
func (s *session) write(ctx context.Context, d flow.Decision, step flow.Step) error {
	api := s.line.Forge
	switch step := step.(type) {
	case flow.Propose:
		return s.propose(ctx, d, step)
	case flow.Review:
		return s.review(ctx, step)
	case flow.Status:
		if err := api.SetStatus(ctx, step.Commit, step.Check); err != nil {
			return fmt.Errorf("%s: %w", step, err)
		}
		pull := s.seen.snapshot.Pull(s.ledger.Branch(item.Implementation), 0)
		if pull.Head != step.Commit {
			pull.Head, pull.Checks = step.Commit, nil
		}
		pull.Checks = append(slices.DeleteFunc(pull.Checks, func(c forge.Check) bool { return c.Name == step.Check.Name }), step.Check)
	case flow.ClosePull:
		if err := api.EditPull(ctx, forge.PullEdit{Number: step.Pull, Close: true}); err != nil {
			return fmt.Errorf("%s: %w", step, err)
		}
		s.pull(step.Pull).State = forge.PullClosed
	case flow.Merge:
		status := s.status(d)
		merge := forge.Merge{Pull: step.Pull, Head: step.Head, Title: s.pull(step.Pull).Title, Body: s.redact(status.MergeBody())}
		if err := api.Merge(ctx, merge); err != nil {
			return fmt.Errorf("%s: %w", step, err)
		}
		s.pull(step.Pull).State = forge.PullMerged
		s.expectPull(step.Pull, func(p forge.Pull) bool { return p.State == forge.PullMerged })
		// The next phase starts from the base as the merge has left it.
		s.stale = s.stale || step.Phase.IsDocument()
	}
	return nil
}

func (s *session) pull(number int) *forge.Pull {
	pulls := s.seen.snapshot.Issue.Pulls
	return &pulls[slices.IndexFunc(pulls, func(p forge.Pull) bool { return p.Number == number })]
}

// expectPull makes the next read wait until it shows a write, which would
// otherwise be made again.
func (s *session) expectPull(number int, shows func(forge.Pull) bool) {
	s.awaited[fmt.Sprint("pull ", number)] = func(issue forge.Issue) bool {
		return slices.ContainsFunc(issue.Pulls, func(p forge.Pull) bool { return p.Number == number && shows(p) })
	}
}

func (s *session) propose(ctx context.Context, d flow.Decision, step flow.Propose) error {
	status, draft := s.status(d), step.Evidence != flow.Complete
	if step.Pull != 0 {
		pull := s.pull(step.Pull)
		edit := forge.PullEdit{Number: pull.Number, Body: new(s.redact(status.PullBody(step, pull.Body)))}
		if draft != pull.Draft {
			edit.Draft = &draft
		}
		if err := s.line.Forge.EditPull(ctx, edit); err != nil {
			return fmt.Errorf("%s: %w", step, err)
		}
		pull.Body, pull.Draft = *edit.Body, draft
		return nil
	}
	snapshot := &s.seen.snapshot
	pull, err := s.line.Forge.CreatePull(ctx, forge.NewPull{
		Title: s.redact(status.PullTitle()), Body: s.redact(status.PullBody(step, "")),
		Branch: s.ledger.Branch(step.Phase), Base: snapshot.Base, Draft: draft,
	})
	if err != nil {
		return fmt.Errorf("%s: %w", step, err)
	}
	snapshot.Issue.Pulls = append(snapshot.Issue.Pulls, pull)
	s.expectPull(pull.Number, func(forge.Pull) bool { return true })
	return nil
}

func (s *session) review(ctx context.Context, step flow.Review) error {
	post := func(anchors bool) (forge.NewReview, error) {
		review := render.Review(s.request.Issue, step, anchors)
		review.Body = s.redact(review.Body)
		return review, s.line.Forge.Review(ctx, review)
	}
	review, err := post(true)
	if errors.Is(err, forge.ErrAnchor) {
		review, err = post(false)
	}
	if err != nil {
		return fmt.Errorf("%s: %w", step, err)
	}
	pull := s.pull(step.Pull)
	pull.Reviews = append(pull.Reviews, forge.Review{Body: review.Body, Author: forge.Actor{Login: s.seen.snapshot.Viewer}, Verdict: forge.Commented})
	s.expectPull(step.Pull, func(p forge.Pull) bool {
		return slices.ContainsFunc(p.Reviews, func(r forge.Review) bool { return item.FindMarker(r.Body) == item.FindMarker(review.Body) })
	})
	return nil
}

// display is the edit that makes an issue show a decision. It is empty if the
// issue already does.
func display(snapshot item.Snapshot, d flow.Decision, body string) (edit forge.IssueEdit, due bool) {
	if d.State == flow.NotStarted {
		return edit, false
	}
	edit = forge.IssueEdit{Number: snapshot.Issue.Number, Comment: &forge.CommentEdit{Body: body}}
	for _, label := range d.AddLabels {
		if !slices.Contains(snapshot.Issue.Labels, label.Name) {
			edit.AddLabels = append(edit.AddLabels, label)
		}
	}
	for _, name := range d.RemoveLabels {
		if slices.Contains(snapshot.Issue.Labels, name) {
			edit.RemoveLabels = append(edit.RemoveLabels, name)
		}
	}
	for i, comment := range snapshot.StatusComments(d.Ledger) {
		switch {
		case i > 0:
			edit.DeleteComments = append(edit.DeleteComments, comment.ID)
		case strings.TrimSpace(strings.ReplaceAll(comment.Body, "\r\n", "\n")) == body:
			edit.Comment = nil
		default:
			edit.Comment.ID = comment.ID
		}
	}
	return edit, edit.Comment != nil || len(edit.AddLabels)+len(edit.RemoveLabels)+len(edit.DeleteComments) > 0
}

// show makes the labels and the status comment say what the decision does.
func (s *session) show(ctx context.Context, d flow.Decision, doing string, closeIssue bool) (wrote bool, err error) {
	issue := &s.seen.snapshot.Issue
	edit, due := display(s.seen.snapshot, d, s.redact(s.status(d).Comment(doing)))
	if !due && !closeIssue {
		return false, nil
	}
	edit.Close = closeIssue
	comment, err := s.line.Forge.EditIssue(ctx, edit)
	if errors.Is(err, forge.ErrNotFound) {
		return false, store.ErrStale
	} else if err != nil {
		return false, fmt.Errorf("update the status on #%d: %w", issue.Number, err)
	}
	s.executed = true
	issue.Open = issue.Open && !closeIssue
	issue.Labels = slices.DeleteFunc(issue.Labels, func(name string) bool { return slices.Contains(edit.RemoveLabels, name) })
	for _, label := range edit.AddLabels {
		issue.Labels = append(issue.Labels, label.Name)
	}
	issue.Comments = slices.DeleteFunc(issue.Comments, func(c forge.Comment) bool { return slices.Contains(edit.DeleteComments, c.ID) })
	if edit.Comment == nil {
		return true, nil
	}
	if at := slices.IndexFunc(issue.Comments, func(c forge.Comment) bool { return c.ID == comment.ID }); at >= 0 {
		issue.Comments[at].Body = edit.Comment.Body
	} else {
		issue.Comments = append(issue.Comments, comment)
	}
	s.awaited["status"] = func(read forge.Issue) bool {
		return slices.ContainsFunc(read.Comments, func(c forge.Comment) bool {
			return c.ID == comment.ID && item.FindMarker(c.Body) == item.FindMarker(edit.Comment.Body)
		})
	}
	return true, nil
}
