package server

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/andon/andon/internal/board"
	"github.com/andon/andon/internal/health"
	"github.com/andon/andon/internal/item"
	"github.com/andon/andon/internal/render"
	"github.com/andon/andon/internal/stage"
)

// Repos is part of board.Source.
func (s *server) Repos() []board.Repo {
	var repos []board.Repo
	for _, r := range s.served() {
		repos = append(repos, r.view.fill(board.Repo{Name: r.Name, URL: r.URL, Flags: r.Flags, Notice: s.Notice}, r.queue.queued()))
	}
	return repos
}

// Changed is part of board.Source.
func (s *server) Changed() <-chan struct{} { return s.news.next() }

// healthLife keeps a page that is reloaded from reading every ledger each time.
const healthLife = time.Minute

type healthCache struct {
	mu     sync.Mutex
	report health.Report
	at     time.Time
}

// Health is part of board.Source.
func (s *server) Health(ctx context.Context, name string) (health.Report, error) {
	for _, r := range s.served() {
		if r.Name != name {
			continue
		}
		r.health.mu.Lock()
		defer r.health.mu.Unlock()
		if time.Since(r.health.at) > healthLife {
			report, err := r.App.Health(ctx)
			if err != nil {
				return report, errors.New(r.redact(err))
			}
			r.health.report, r.health.at = report, time.Now()
		}
		return r.health.report, nil
	}
	return health.Report{}, fmt.Errorf("%q is not served here", name)
}

// news tells any number of listeners of the next change.
type news struct {
	mu      sync.Mutex
	changed chan struct{}
}

func (n *news) next() <-chan struct{} {
	n.mu.Lock()
	defer n.mu.Unlock()
	if n.changed == nil {
		n.changed = make(chan struct{})
	}
	return n.changed
}

func (n *news) announce() {
	n.mu.Lock()
	defer n.mu.Unlock()
	if n.changed != nil {
		close(n.changed)
		n.changed = nil
	}
}

// reporter passes one turn's progress to the queue, the board, the log and the metrics.
type reporter struct {
	repo *repo
	turn *turn
}

func (p *reporter) Began(status render.Status) {
	p.turn.stepBegan()
	p.repo.view.beginActivity(status)
	p.repo.log.Info("step began", "issue", status.Issue, "state", status.State, "why", status.Why)
}

func (p *reporter) Doing(progress stage.Progress) { p.repo.view.addActivity(p.turn.job, progress) }

func (p *reporter) Recorded(entry item.Entry, _ bool) {
	p.turn.stepEnded()
	if call := entry.Call; call != nil {
		p.repo.server.metrics.called(p.repo.Name, *call)
	}
}

// Warned is part of line.Warner.
func (p *reporter) Warned(issue int, problem string) { p.repo.log.Warn(problem, "issue", issue) }
