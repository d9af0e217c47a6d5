package line

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/andon/andon/internal/flow"
	"github.com/andon/andon/internal/forge"
	"github.com/andon/andon/internal/item"
	"github.com/andon/andon/internal/render"
	"github.com/andon/andon/internal/text"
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
	case flow.Resolve:
		return s.resolve(ctx, step)
	case flow.Reply:
		return s.reply(ctx, step)
	case flow.Status:
		if err := api.SetStatus(ctx, step.Commit, step.Check); err != nil {
			return fmt.Errorf("%s: %w", step, err)
		}
		pull := s.seen.snapshot.Pull(s.ledger.Branch(item.Implementation), item.Past{})
		if pull.Head != step.Commit {
			pull.Head, pull.Checks = step.Commit, nil
		}
		pull.Checks = append(slices.DeleteFunc(pull.Checks, func(c forge.Check) bool { return c.Name == step.Check.Name }), step.Check)
	case flow.Point:
		comment, err := api.EditIssue(ctx, forge.IssueEdit{Number: s.request.Issue, Comment: &forge.CommentEdit{Body: render.Pointer(s.request.Issue, step)}})
		if err != nil {
			return fmt.Errorf("%s: %w", step, err)
		}
		s.wroteComment(comment)
	case flow.Reopen:
		if _, err := api.EditIssue(ctx, forge.IssueEdit{Number: s.request.Issue, Reopen: true}); err != nil {
			return fmt.Errorf("%s: %w", step, err)
		}
		s.seen.snapshot.Issue.Open, s.seen.snapshot.Issue.ClosedBy = true, 0
	case flow.Dequeue:
		if err := api.EditPull(ctx, forge.PullEdit{Number: step.Pull, Dequeue: true}); err != nil {
			return fmt.Errorf("%s: %w", step, err)
		}
		s.pull(step.Pull).Queued = false
	case flow.Withdraw:
		pull := s.pull(step.Pull)
		return s.editPull(ctx, step, pull, render.Withdrawn(pull.Body), true)
	case flow.ClosePull:
		if err := api.EditPull(ctx, forge.PullEdit{Number: step.Pull, Close: true}); err != nil {
			return fmt.Errorf("%s: %w", step, err)
		}
		s.pull(step.Pull).State = forge.PullClosed
	case flow.Merge:
		status := s.status(d)
		merge := forge.Merge{Pull: step.Pull, Head: step.Head, Title: s.pull(step.Pull).Title, Body: s.redact(status.MergeBody())}
		if step.Phase.IsDocument() {
			// A person may have put a closing keyword in the title.
			merge.Title = text.Plain(merge.Title)
		}
		if err := api.Merge(ctx, merge); errors.Is(err, forge.ErrQueued) {
			s.pull(step.Pull).Queued = true
			return s.note(ctx, item.Entry{Queued: &item.Published{Phase: step.Phase, Commit: step.Head}}, false)
		} else if err != nil {
			return fmt.Errorf("%s: %w", step, err)
		}
		s.pull(step.Pull).State, s.merged = forge.PullMerged, true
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

func (s *session) editPull(ctx context.Context, step flow.Step, pull *forge.Pull, body string, draft bool) error {
	edit := forge.PullEdit{Number: pull.Number, Body: &body}
	if draft != pull.Draft {
		edit.Draft = &draft
	}
	if err := s.line.Forge.EditPull(ctx, edit); err != nil {
		return fmt.Errorf("%s: %w", step, err)
	}
	pull.Body, pull.Draft = body, draft
	return nil
}

func (s *session) propose(ctx context.Context, d flow.Decision, step flow.Propose) error {
	status, draft := s.status(d), step.Evidence != flow.Complete
	if step.Pull != 0 {
		pull := s.pull(step.Pull)
		return s.editPull(ctx, step, pull, s.redact(status.PullBody(step, pull.Body)), draft)
	}
	snapshot := &s.seen.snapshot
	pull, err := s.line.openPull(ctx, forge.NewPull{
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

func (l *Line) openPull(ctx context.Context, proposed forge.NewPull) (forge.Pull, error) {
	if l.Opener != nil {
		pull, err := l.Opener.CreatePull(ctx, proposed)
		if _, refused := errors.AsType[*forge.RefusedError](err); !refused {
			return pull, err
		}
	}
	return l.Forge.CreatePull(ctx, proposed)
}

func (s *session) review(ctx context.Context, step flow.Review) error {
	poster := cmp.Or(s.line.Reviewer, s.line.Forge)
	post := func(anchors bool) error {
		review := render.Review(s.request.Issue, step, anchors)
		review.Body = s.redact(review.Body)
		return poster.Review(ctx, review)
	}
	err := post(true)
	if errors.Is(err, forge.ErrAnchor) {
		err = post(false)
	}
	if err != nil {
		return fmt.Errorf("%s: %w", step, err)
	}
	return s.note(ctx, item.Entry{Posted: &item.Posted{Pull: step.Pull, Commit: step.Round.Commit, Verdict: step.Verdict}}, false)
}
