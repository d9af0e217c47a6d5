package server

import (
	"context"
	"errors"
	"log/slog"
	"testing"
	"time"

	"github.com/andon/andon/internal/app"
	"github.com/andon/andon/internal/flow"
	"github.com/andon/andon/internal/forge"
	"github.com/andon/andon/internal/render"
	"github.com/andon/andon/internal/secret"
	"github.com/andon/andon/test/rig"
)

// someChecks refuses to read those of any other commit.
type someChecks struct {
	forge.Poller
	tags map[string]string
}

func (f someChecks) ChecksTag(_ context.Context, commit, _ string) (string, error) {
	if tag, ok := f.tags[commit]; ok {
		return tag, nil
	}
	return "", errors.New("refused")
}

func TestUnreadableChecksHoldUpNoOthers(t *testing.T) {
	onFloor(t, func(f *floor) {
		r := &repo{Repo: Repo{App: &app.App{Scanner: secret.New(nil)}}, log: slog.New(slog.DiscardHandler), view: newView(func() {})}
		r.queue = f.line(func(u *turn) outcome {
			pause(u, time.Duration(u.job)*time.Second)
			f.note(u.job)
			return outcome{}
		})
		r.view.show(render.Status{Issue: 1, State: flow.ReviewApproved, WaitsOn: flow.CI, Head: "unreadable"})
		r.view.show(render.Status{Issue: 2, State: flow.ReviewApproved, WaitsOn: flow.CI, Head: "sound"})
		poll := func(tag string, want ...string) {
			f.t.Helper()
			rig.Check(f.t, r.pollChecks(f.t.Context(), someChecks{tags: map[string]string{"sound": tag}}))
			f.after(time.Minute, want...)
		}
		poll("pending", "1@1s", "2@2s")
		poll("pending")
		poll("passed", "2@2m2s")
	})
}
