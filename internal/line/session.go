package line

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/andon/andon/internal/config"
	"github.com/andon/andon/internal/flow"
	"github.com/andon/andon/internal/forge"
	"github.com/andon/andon/internal/item"
	"github.com/andon/andon/internal/render"
	"github.com/andon/andon/internal/store"
)

const (
	// maxRounds is far more than any issue needs. It turns a fault that would
	// loop for ever into an error.
	maxRounds = 500
	// savingTime is how long a run that was told to stop may take to save its work.
	savingTime = time.Minute
)

// session is one run's work on one issue.
type session struct {
	line    *Line
	request Request
	holder  holder

	view *store.View
	seen observation
	// seenAt is when, by this machine's clock, the forge's clock was read.
	seenAt time.Time
	// ledger is ahead of the stored one by what this run has yet to push.
	ledger item.Ledger
	// held means that this run has the lease, and paid that an agent's result
	// is among what it has yet to push.
	held, paid bool
	// stale means that the world must be read again before the next decision.
	// aged is less pressing: a step has run for a while since the last read.
	stale, aged bool
	// handled are the comments whose commands are yet to be acknowledged.
	handled []string
	// awaited is what the next read must show: the event that woke this run,
	// and its own writes.
	awaited map[string]func(forge.Issue) bool

	// releases remove the checkouts that the run has kept.
	releases []func()

	executed, merged, rechecked bool
	stage, left                 config.Stage
	spent                       float64
}

func (s *session) run(ctx context.Context) error {
	s.awaited = map[string]func(forge.Issue) bool{"event": func(issue forge.Issue) bool { return flow.Visible(s.request.Event, issue) }}
	for range maxRounds {
		select {
		case <-s.request.Nudge:
			s.stale = true
		default:
		}
		if s.stale || s.aged && !s.onlyChecksAreDue() {
			if err := s.look(ctx); err != nil {
				return err
			}
		}
		var finished bool
		var err error
		if s.seen.snapshot.Busy {
			finished, err = true, s.mark(ctx)
		} else {
			finished, err = s.apply(ctx, s.decide())
		}
		switch {
		case errors.Is(err, store.ErrStale):
			s.stale = true
		case err != nil:
			return err
		case finished && !s.stale:
			return nil
		}
	}
	return fmt.Errorf("#%d did not settle after %d rounds; this is a fault in Andon", s.request.Issue, maxRounds)
}

// onlyChecksAreDue reports whether the next step spends and publishes nothing,
// and so need not wait for a read.
func (s *session) onlyChecksAreDue() bool {
	steps := s.decide().Steps
	if len(steps) != 1 {
		return false
	}
	_, checks := steps[0].(flow.Verify)
	return checks
}

// look reads the world again, waiting briefly for a read that lags.
func (s *session) look(ctx context.Context) error {
	for try := 1; ; try++ {
		view, seen, err := s.line.observe(ctx, s.request, s.view, s.held)
		lags := errors.Is(err, ErrNoIssue) && s.request.Event.Kind == forge.EventOpened
		for _, shows := range s.awaited {
			lags = lags || err == nil && !shows(seen.snapshot.Issue)
		}
		if !lags || try == lagTries {
			if err != nil {
				return err
			}
			return s.adopt(ctx, view, seen)
		}
		if err := forge.Pause(ctx, lagPause<<(try-1)); err != nil {
			return err
		}
	}
}

// adopt makes an observation the session's own.
func (s *session) adopt(ctx context.Context, view *store.View, seen observation) error {
	if seen.runner != s.seen.runner {
		s.releases = append(s.releases, seen.runner.Keep(s.request.Issue))
	}
	s.view, s.seen, s.seenAt, s.stale, s.aged = view, seen, time.Now(), false, false
	clear(s.awaited)
	snapshot := &s.seen.snapshot
	if s.stillHeld() {
		snapshot.Busy = false
		return nil
	}
	s.ledger = seen.stored.Ledger
	if snapshot.Busy {
		return nil
	}
	err := s.line.Store.Restore(ctx, seen.stored)
	if errors.Is(err, item.ErrDamaged) {
		// A closed issue needs its work no more, only its record.
		if snapshot.Issue.Open {
			s.ledger, snapshot.Damage = item.Ledger{}, err.Error()
		}
		return nil
	}
	if err == nil {
		s.inherit(ctx)
	}
	return err
}

// now is the forge's clock, which all who share a lease can read. It goes by
// the wall clock, since the monotonic one stands still while a machine sleeps.
func (s *session) now() time.Time {
	return s.seen.snapshot.Now.Add(time.Since(s.seenAt.Round(0))).UTC()
}

func (s *session) config() config.Config { return s.seen.runner.Config }

func (s *session) snapshot() item.Snapshot {
	snapshot := s.seen.snapshot
	snapshot.Now = s.now()
	snapshot.SpentToday = s.view.Shared.After(s.view.Issue(s.request.Issue).Ledger, s.ledger).Spent[item.Day(snapshot.Now)]
	return snapshot
}

func (s *session) decide() flow.Decision { return flow.Decide(s.snapshot(), s.ledger, s.config()) }

func (s *session) status(d flow.Decision) render.Status {
	return render.NewStatus(s.seen.snapshot, d, s.config())
}

func (s *session) redact(text string) string { return s.seen.runner.Scanner.Redact(text) }

// note adds a step's result to the ledger. Under the lease it rides with the
// next push; without, nothing else would keep it.
func (s *session) note(ctx context.Context, entry item.Entry, ofBase bool) error {
	entry.At = s.now()
	s.request.Reporter.Recorded(entry, ofBase)
	if s.held {
		s.ledger = s.ledger.With(entry)
		return nil
	}
	return s.save(ctx, store.Update{Ledger: s.ledger.With(entry)}, false)
}

// abandon saves what there is and lets go, when a run ends early.
func (s *session) abandon(ctx context.Context) error {
	if !s.held {
		return nil
	}
	interrupted := ctx.Err() != nil
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), savingTime)
	defer cancel()
	if err := s.save(ctx, store.Update{Ledger: s.withoutReservations()}, false); err != nil {
		return UnsavedError{fmt.Errorf("the latest work could not be saved: %w", err)}
	}
	// After a fault the snapshot may be out of date, and the next sweep shows the truth.
	if interrupted && len(s.seen.snapshot.StatusComments(s.ledger)) > 0 {
		_, _ = s.show(ctx, s.display(s.decide(), ""))
	}
	return nil
}

// withoutReservations is the ledger as if this run's open calls had cost nothing.
func (s *session) withoutReservations() item.Ledger {
	l := s.ledger
	for _, call := range l.Calls() {
		if call.Outcome == "" && s.held && call.ID >= l.Lease.FirstCall {
			call.Outcome = item.Interrupted
			l = l.Settle(call)
		}
	}
	return l
}
