package line

import (
	"cmp"
	"context"
	"slices"

	"github.com/andon/andon/internal/config"
	"github.com/andon/andon/internal/flow"
	"github.com/andon/andon/internal/forge"
	"github.com/andon/andon/internal/item"
	"github.com/andon/andon/internal/render"
)

// readCopilot adds how Copilot's work stands, where it has a pull request open.
func (l *Line) readCopilot(ctx context.Context, o *observation) (err error) {
	copilot, ok := l.Forge.(forge.Copilot)
	handed := o.stored.Ledger.Handed()
	if !ok || handed == nil {
		return nil
	}
	if pull := o.snapshot.Pull(handed.Branch, item.Past{}); pull != nil && pull.State == forge.PullOpen {
		o.snapshot.Copilot, err = copilot.CopilotSessions(ctx, pull.Number)
	}
	return err
}

// delegate asks Copilot as a person, since it heeds no bot. A run that dies
// before this is recorded does not ask twice.
func (s *session) delegate(ctx context.Context, step flow.Delegate) (item.Entry, error) {
	entry, user := item.Entry{Delegated: &step.Delegated}, cmp.Or(s.line.CopilotUser, s.line.Forge)
	copilot, ok := user.(forge.Copilot)
	if !ok {
		return entry, &forge.RefusedError{Reason: "Copilot works on GitHub alone; take off the copilot label, or choose another stages.implement.engine"}
	}
	if step.Pull != 0 {
		body := s.redact(render.Feedback(step))
		if slices.ContainsFunc(s.pull(step.Pull).Comments, func(c forge.Comment) bool { return forge.SameText(c.Body, body) }) {
			// The session that the comment started may be over already.
			step.Sessions = s.ledger.Replay().Work(item.Implementation).Sessions
			return entry, nil
		}
		_, err := user.EditIssue(ctx, forge.IssueEdit{Number: step.Pull, Comment: &forge.CommentEdit{Body: body}})
		return entry, err
	}
	plan, checks := s.seen.runner.Orders(ctx, s.seen.snapshot.BaseCommit, step.Brief.Plan)
	instructions := s.redact(render.Instructions(step, plan, checks))
	if err := s.seen.runner.LogPrompt(s.request.Issue, config.EngineCopilot, instructions); err != nil {
		return entry, err
	}
	return entry, copilot.AssignCopilot(ctx, forge.Assignment{Issue: s.request.Issue, Base: step.Base, Instructions: instructions, Again: step.Number > 1})
}
