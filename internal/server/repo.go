package server

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/andon/andon/internal/config"
	"github.com/andon/andon/internal/forge"
	"github.com/andon/andon/internal/line"
	"github.com/andon/andon/internal/stage"
)

// repo is a repository that is being served. It shares nothing with another but the queue.
type repo struct {
	Repo
	server *server
	log    *slog.Logger
	queue  *queueLine
	stop   context.CancelFunc
	view   view
	poller poller
	health healthCache
	// config is the latest that could be read.
	config atomic.Pointer[config.Config]

	// project is what the latest sweep left for upkeep, which alone uses the other two.
	project  atomic.Pointer[func(context.Context) error]
	recalled bool
	tidied   time.Time

	mu      sync.Mutex
	unsaved error
}

func (s *server) serve(ctx context.Context, given Repo) *repo {
	ctx, stop := context.WithCancel(ctx)
	r := &repo{Repo: given, server: s, log: s.Log.With("repo", given.Name), stop: stop, view: newView(s.news.announce)}
	r.config.Store(new(config.Default()))
	a, equip := r.App, r.App.Equip
	a.Watches, a.Configure = true, config.ParseWithin
	a.Equip = func(cfg config.Config) *stage.Runner {
		if last := r.config.Swap(&cfg); len(cfg.Overruled) > 0 && !slices.Equal(last.Overruled, cfg.Overruled) {
			r.log.Warn("the repository asks for more than --config allows", "keys", cfg.Overruled)
		}
		return equip(cfg)
	}
	r.log.Info("now served")
	if a.Notice != "" {
		r.log.Warn(a.Notice)
	}
	r.queue = s.queue.open(ctx, r.run)
	r.queue.notice(pollJob)
	return r
}

// close returns once the running work is saved.
func (r *repo) close() error {
	r.stop()
	r.queue.close()
	return r.unsaved
}

func (r *repo) run(t *turn) outcome {
	name, do, log := "item", r.advance, r.log.With("issue", t.job)
	switch t.job {
	case sweepJob:
		name, do, log = "sweep", r.sweep, r.log
	case upkeepJob:
		name, do, log = "upkeep", r.upkeep, r.log
	case pollJob:
		name, do, log = "poll", r.poll, r.log
	}
	var o outcome
	err := stage.Contain(func() (err error) {
		o, err = do(t)
		return err
	})
	if _, unsaved := errors.AsType[line.UnsavedError](err); unsaved && r.queue.ctx.Err() != nil {
		r.mu.Lock()
		defer r.mu.Unlock()
		r.unsaved = errors.Join(r.unsaved, fmt.Errorf("%s#%d: %s", r.Name, t.job, r.redact(err)))
	}
	if cause := context.Cause(t.ctx); errors.Is(cause, errHung) {
		err = cause
	} else if cause != nil {
		return outcome{}
	}
	fault := r.redact(err)
	// A fault that lasts is logged once.
	switch last := r.view.setFault(t.job, fault); {
	case fault != "" && fault != last:
		log.Error(name+" failed", "error", fault)
	case fault == "" && last != "":
		log.Info(name + " works again")
	}
	r.server.metrics.ran(r.Name, name, err)
	if limited, ok := errors.AsType[*forge.LimitedError](err); ok {
		return outcome{next: r.local(limited.Until)}
	}
	o.failed = err != nil
	return o
}

func (r *repo) redact(err error) string {
	if err == nil {
		return ""
	}
	return r.App.Scanner.Redact(err.Error())
}

// local is when to act on a time by the forge's clock, which shows whole
// seconds. If it has passed here and not there, the next poll is soon enough.
func (r *repo) local(at time.Time) time.Time {
	switch {
	case at.IsZero():
		return at
	case time.Until(at) < -time.Second:
		return time.Now().Add(min(r.pollEvery(), time.Minute))
	}
	return at.Add(time.Second)
}

func (r *repo) advance(t *turn) (outcome, error) {
	report := &reporter{repo: r, turn: t}
	defer r.view.endActivity(t.job)
	result, err := r.App.Advance(t.ctx, line.Request{
		Issue: t.job, Event: t.event, Routine: !t.asked, Admit: t.admit, Nudge: t.nudge, Reporter: report,
	})
	switch {
	// A branch or marker can name any number, and an issue can be deleted.
	case errors.Is(err, line.ErrNoIssue):
		r.view.forget(t.job)
		return outcome{}, nil
	case result.Limited:
		return outcome{}, &forge.LimitedError{Until: result.Recheck}
	case result.Issue != 0:
		r.view.show(result.Status)
	}
	if err != nil {
		return outcome{}, err
	}
	if result.Executed {
		r.log.Info("advanced", "issue", t.job, "state", result.State, "waits_on", result.WaitsOn, "cost_usd", result.CostUSD)
	}
	return outcome{needsWorker: result.Left != "", next: r.local(result.Recheck)}, nil
}
