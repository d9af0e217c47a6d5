package line

import (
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

func (s *session) resolve(ctx context.Context, step flow.Resolve) error {
	replies := render.Settlements(s.request.Issue, step)
	if err := s.line.Forge.EditPull(ctx, forge.PullEdit{Number: step.Pull, Replies: replies}); err != nil {
		return fmt.Errorf("%s: %w", step, err)
	}
	pull := s.pull(step.Pull)
	pull.Threads = slices.DeleteFunc(pull.Threads, func(t forge.Thread) bool {
		return slices.ContainsFunc(replies, func(r forge.ThreadReply) bool { return r.Thread == t.ID })
	})
	return nil
}

// reply is a courtesy, so a forge that refuses it does not halt the work.
func (s *session) reply(ctx context.Context, step flow.Reply) error {
	var err error
	replies, comment := render.Replies(s.request.Issue, step)
	if len(replies) > 0 {
		err = s.line.Forge.EditPull(ctx, forge.PullEdit{Number: step.Pull, Replies: replies})
	}
	if comment != "" && err == nil {
		_, err = s.line.Forge.EditIssue(ctx, forge.IssueEdit{Number: step.On, Comment: &forge.CommentEdit{Body: s.redact(comment)}})
	}
	replied := item.Replied{Pull: step.Pull, Revision: step.Revision}
	if refusal, ok := errors.AsType[*forge.RefusedError](err); ok {
		replied.Refused = text.Line(s.redact(refusal.Reason), 500)
	} else if err != nil {
		return fmt.Errorf("%s: %w", step, err)
	}
	return s.note(ctx, item.Entry{Replied: &replied}, false)
}
