package line

import (
	"context"
	"errors"
	"sync/atomic"
	"time"

	"github.com/andon/andon/internal/config"
	"github.com/andon/andon/internal/flow"
	"github.com/andon/andon/internal/item"
	"github.com/andon/andon/internal/render"
	"github.com/andon/andon/internal/stage"
	"github.com/andon/andon/internal/store"
)

// Progress reaches the status comment soon after a step starts, and then at a
// pace that a forge's limits on writes allow for hours.
const (
	firstProgress = 5 * time.Second
	laterProgress = 30 * time.Second
	// patience keeps a slow forge from holding up the next renewal.
	patience = time.Minute
)

// task is a step that takes a while.
type task struct {
	run func(ctx context.Context)
	// checkpoint puts what the step has so far into the ledger.
	checkpoint func(ctx context.Context)
	progress   atomic.Pointer[stage.Progress]
	// news has a value when progress has changed.
	news chan struct{}
}

func newTask() *task {
	return &task{news: make(chan struct{}, 1), checkpoint: func(context.Context) {}}
}

func (t *task) report(p stage.Progress) {
	if last := t.progress.Load(); last != nil && p.Doing == "" {
		p.Doing = last.Doing
	}
	t.progress.Store(&p)
	select {
	case t.news <- struct{}{}:
	default:
	}
}

func (s *session) work(ctx context.Context, d flow.Decision, step flow.Work) error {
	if err := s.announce(ctx, d, step.Stage); err != nil {
		return err
	}
	if step.Stage == config.StageTriage {
		step.Brief.Similar = s.similar(ctx)
	}
	if s.seen.snapshot.Issue.IsPull {
		step.Brief.Conversation.Remarks = append(step.Brief.Conversation.Remarks, s.closedIssue(ctx)...)
		step.Brief.Documents = s.closedDocuments(ctx)
	}
	if step.Stage == config.StageLearn {
		var err error
		if step.Brief.Evidence, err = s.line.evidence(ctx, s.seen.runner, s.seen.snapshot.BaseCommit, s.now()); err != nil {
			return err
		}
	}
	if s.lapsed() {
		return store.ErrStale
	}
	t := newTask()
	job := s.seen.runner.Job(step, s.seen.snapshot.BaseCommit, t.report)
	t.run = job.Run
	t.checkpoint = func(ctx context.Context) {
		for _, call := range job.Calls(ctx) {
			s.ledger = s.ledger.Settle(call)
		}
	}
	err := s.supervise(ctx, d, t)
	if s.held {
		t.checkpoint(ctx)
		s.paid = true
	}
	for _, call := range job.Calls(ctx) {
		s.spent += call.CostUSD
		s.request.Reporter.Recorded(item.Entry{Call: &call}, false)
	}
	return err
}

func (s *session) verify(ctx context.Context, d flow.Decision, step flow.Verify) error {
	t, runner, rules := newTask(), s.seen.runner, s.seen.snapshot.BaseCommit
	var result item.Verification
	var failure error
	t.run = func(ctx context.Context) {
		failure = stage.Contain(func() (err error) {
			result, err = runner.Verify(ctx, s.request.Issue, step, rules, t.report)
			return err
		})
	}
	if err := s.announce(ctx, d, config.StageVerify); err != nil {
		return err
	}
	switch err := s.supervise(ctx, d, t); {
	case err != nil:
		return err
	case !s.held, errors.Is(failure, context.Canceled):
		return store.ErrStale
	case failure != nil:
		return s.refuse(ctx, item.RefusedChecks, failure.Error())
	case step.EvalsOnly:
		return s.note(ctx, item.Entry{Evaluation: &result}, false)
	}
	return s.note(ctx, item.Entry{Verification: &result}, step.Commit == step.Base)
}

// announce shows a new state at once. A new sentence in the same state can
// wait for the first progress report, which a quick step never needs.
func (s *session) announce(ctx context.Context, d flow.Decision, name config.Stage) error {
	s.stage = name
	s.request.Reporter.Began(s.status(d))
	edit, comments := s.display(d, ""), s.seen.snapshot.StatusComments(d.Ledger)
	if !beyondComment(edit) && len(comments) > 0 && flow.State(item.FindMarker(comments[0].Body).Stamp) == d.State {
		return nil
	}
	_, err := s.show(ctx, edit)
	return err
}

// supervise runs a task while it renews the lease, reports progress and
// watches for a reason to stop. The task has ended when it returns.
func (s *session) supervise(ctx context.Context, d flow.Decision, t *task) error {
	running, stop := context.WithCancel(ctx)
	defer stop()
	done := make(chan struct{})
	go func() {
		defer close(done)
		t.run(running)
	}()
	began, lease := time.Now(), s.config().Lease
	renew := time.NewTimer(s.ledger.Lease.Expires.Sub(s.now()) - lease*2/3)
	progress, poll := time.NewTimer(firstProgress), time.NewTimer(s.line.Poll-time.Since(s.seenAt))
	if s.stale {
		poll.Reset(0)
	}
	var failure error
	for running.Err() == nil {
		select {
		case <-done:
			stop()
		case <-running.Done():
		case <-t.news:
			s.request.Reporter.Doing(*t.progress.Load())
		case <-renew.C:
			t.checkpoint(running)
			err := s.save(running, store.Update{Ledger: s.ledger}, true)
			if err != nil && (!s.held || s.ledger.Lease.Expires.Sub(s.now()) < lease/2) {
				failure = err
				stop()
			}
			renew.Reset(lease / 3)
		case <-s.request.Nudge:
			poll.Reset(0)
		case <-poll.C:
			if s.interrupted(running) {
				stop()
			}
			poll.Reset(s.line.Poll)
		case <-progress.C:
			s.report(running, d, t, time.Since(began))
			progress.Reset(laterProgress)
		}
	}
	<-done
	s.aged, s.stale = true, s.stale || !s.held
	return errors.Join(failure, ctx.Err())
}

// report puts progress in the status comment. It is a courtesy, and the next
// report makes up for one that fails.
func (s *session) report(ctx context.Context, d flow.Decision, t *task, elapsed time.Duration) {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	t.checkpoint(ctx)
	d.Ledger = s.withoutReservations()
	_, _ = s.show(ctx, s.display(d, t.doing(elapsed)))
}

// interrupted looks for a stop, or for another run having taken over.
func (s *session) interrupted(ctx context.Context) bool {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	err := s.look(ctx)
	return errors.Is(err, ErrNoIssue) || err == nil && (!s.held || flow.Interrupts(s.snapshot(), s.ledger, s.config()))
}

func (t *task) doing(elapsed time.Duration) string {
	summary := render.Seconds(elapsed.Round(time.Second).Seconds())
	if p := t.progress.Load(); p != nil {
		if p.CostUSD > 0 {
			summary += ", " + render.Money(p.CostUSD)
		}
		return p.Doing + " (" + summary + ")"
	}
	return "working (" + summary + ")"
}
