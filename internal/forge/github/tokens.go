package github

import (
	"context"
	"time"

	"github.com/andon/andon/internal/forge"
)

const (
	// renewBefore leaves a token enough life for a long push.
	renewBefore = 10 * time.Minute
	// spreading is how long a new token may take to reach all of GitHub's servers.
	spreading = 15 * time.Second
)

// Credential gives tokens that reach one repository and no other. Each is
// minted when it is first needed.
func (a *App) Credential(owner, repo string) forge.Credential {
	t := &tokens{app: a, owner: owner, repo: repo, lock: make(chan struct{}, 1)}
	return func(ctx context.Context, rejected string) (string, error) {
		token, wait, err := t.next(ctx, rejected)
		if wait > 0 {
			err = forge.Pause(ctx, wait)
		}
		return token, err
	}
}

// tokens is an App's present token for one repository.
type tokens struct {
	app         *App
	owner, repo string

	lock    chan struct{}
	current string
	expires time.Time // on GitHub's clock
	// replaced is when a token was last minted because one had been turned down.
	replaced time.Time
}

// next is the token to send, and how long to wait before that.
func (t *tokens) next(ctx context.Context, rejected string) (string, time.Duration, error) {
	select {
	case t.lock <- struct{}{}:
		defer func() { <-t.lock }()
	case <-ctx.Done():
		return "", 0, ctx.Err()
	}
	turnedDown := rejected != "" && rejected == t.current
	if age := time.Since(t.replaced); turnedDown && age < spreading {
		// Yet another would be no better known than this one.
		return t.current, max(2*age, 6*t.app.api.opts.Backoff), nil
	}
	if !turnedDown && t.app.now().Add(renewBefore).Before(t.expires) {
		return t.current, 0, nil
	}
	fresh, err := t.app.mintFor(ctx, t.owner, t.repo)
	switch {
	case err == nil:
		t.current, t.expires = fresh.GetToken(), fresh.GetExpiresAt().Time
		if turnedDown {
			t.replaced = time.Now()
		}
	// While the old token works, a failure to renew it can wait for the next call.
	case turnedDown || !t.app.now().Before(t.expires):
		return "", 0, err
	}
	return t.current, 0, nil
}
