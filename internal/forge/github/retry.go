package github

import (
	"context"
	"errors"
	"math/rand/v2"
	"net/http"
	"strconv"
	"strings"
	"sync"
	"time"

	rest "github.com/google/go-github/v93/github"

	"github.com/andon/andon/internal/forge"
)

// clockSlack allows for timestamps in whole seconds, from more than one server.
const clockSlack = 2 * time.Second

// request makes one HTTP request.
type request func() (*rest.Response, error)

// lookup reports whether a write, sent no earlier than since() on GitHub's
// clock, took effect. Call since after reading, which sets that clock.
type lookup func(since func() time.Time) (bool, error)

// read sends a request that is safe to repeat.
func (f *Forge) read(ctx context.Context, send request) error { return f.retry(ctx, send, nil) }

// write sends a request and, if the answer is lost, repeats it only once landed
// has said that it took no effect. A nil landed means that a repeat is harmless.
func (f *Forge) write(ctx context.Context, send request, landed lookup) error {
	return f.retry(ctx, func() (*rest.Response, error) {
		select {
		case f.writing <- struct{}{}:
			defer func() { <-f.writing }()
			// On a machine that has just woken, the context's timer may not have fired yet.
			if deadline, ok := ctx.Deadline(); ok && time.Now().After(deadline) {
				<-ctx.Done()
				return nil, ctx.Err()
			}
			return send()
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}, landed)
}

func (f *Forge) retry(ctx context.Context, send request, landed lookup) error {
	var look func() (bool, error)
	if start := time.Now(); landed != nil {
		look = func() (bool, error) {
			return landed(func() time.Time { return f.limit.onGitHub(start).Add(-clockSlack) })
		}
	}
	retry := forge.Retry{Backoff: f.opts.Backoff + rand.N(f.opts.Backoff/4+1), Transient: transient}
	return retry.Do(ctx, func() error { return f.withinLimits(ctx, send) }, look)
}

// withinLimits sends a request as soon as rate limits allow. A limited request
// had no effect, so even a write is simply sent again.
func (f *Forge) withinLimits(ctx context.Context, send request) error {
	budget := f.opts.MaxWait
	for {
		if until := f.limit.end(); time.Now().Before(until) {
			if budget -= time.Until(until); budget < 0 {
				return &forge.LimitedError{Until: f.limit.onGitHub(until)}
			}
			if err := forge.Pause(ctx, time.Until(until)); err != nil {
				return err
			}
		}
		response, err := send()
		if unsent, ok := errors.AsType[credentialError](err); ok {
			return unsent.error
		}
		if response == nil {
			return err
		}
		f.limit.setClock(response.Header)
		if !limited(response.Response, err) {
			return err
		}
		f.limit.impose(response.Header)
	}
}

func limited(response *http.Response, err error) bool {
	if err == nil {
		return false
	}
	if problems, ok := errors.AsType[problems](err); ok {
		return problems.limited()
	}
	return response.StatusCode == http.StatusTooManyRequests || response.StatusCode == http.StatusForbidden &&
		(response.Header.Get("Retry-After") != "" || response.Header.Get(rest.HeaderRateRemaining) == "0" ||
			strings.Contains(err.Error(), "rate limit"))
}

// transient reports whether a request may do better next time. It may also have
// taken effect.
func transient(err error) bool {
	if reply, ok := errors.AsType[*rest.ErrorResponse](err); ok {
		// Two merges at once fail like this, though neither is at fault.
		return reply.Response.StatusCode >= http.StatusInternalServerError || strings.HasPrefix(reply.Message, "Base branch was modified")
	}
	if problems, ok := errors.AsType[problems](err); ok {
		return problems.transient()
	}
	_, refused := errors.AsType[*forge.RefusedError](err)
	_, limited := errors.AsType[*forge.LimitedError](err)
	return !refused && !limited && !errors.Is(err, forge.ErrNotFound)
}

// Limits has the rate limit of each account. GitHub counts requests by account,
// and may ban one that goes on while it is limited.
type Limits struct {
	mu     sync.Mutex
	shared map[[2]string]*limit
}

func (l *Limits) of(server, account string) *limit {
	if l == nil || account == "" {
		return &limit{}
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.shared == nil {
		l.shared = map[[2]string]*limit{}
	}
	key := [2]string{server, account}
	if l.shared[key] == nil {
		l.shared[key] = &limit{}
	}
	return l.shared[key]
}

// limit is the rate limit that every call shares, and GitHub's clock, on which
// it is stated.
type limit struct {
	mu    sync.Mutex
	until time.Time
	skew  time.Duration
}

func (l *limit) end() time.Time {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.until
}

func (l *limit) setClock(header http.Header) {
	if date, err := http.ParseTime(header.Get("Date")); err == nil {
		l.mu.Lock()
		defer l.mu.Unlock()
		l.skew = time.Until(date)
	}
}

// onGitHub converts a time from this machine's clock.
func (l *limit) onGitHub(t time.Time) time.Time {
	l.mu.Lock()
	defer l.mu.Unlock()
	return t.Add(l.skew).UTC()
}

// impose follows GitHub's advice: Retry-After, else the reset of a spent quota,
// else a minute.
func (l *limit) impose(header http.Header) {
	wait := time.Minute
	if seconds, err := strconv.Atoi(header.Get("Retry-After")); err == nil {
		wait = time.Duration(seconds) * time.Second
	} else if reset, err := strconv.ParseInt(header.Get(rest.HeaderRateReset), 10, 64); err == nil && header.Get(rest.HeaderRateRemaining) == "0" {
		wait = time.Unix(reset, 0).Sub(l.onGitHub(time.Now()))
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	if until := time.Now().Add(max(wait, time.Second)); until.After(l.until) {
		l.until = until
	}
}
