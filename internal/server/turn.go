package server

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"github.com/andon/andon/internal/forge"
)

// seat is what a turn counts against.
type seat int

const (
	nowhere seat = iota
	// look is for all that needs no agent or check, which never waits for a worker.
	look
	worker
	// aside is for a turn that is slow between steps, as when its forge hangs.
	// It holds up no repository but its own.
	aside
	seats
)

const (
	// Looks are mostly waiting, so there are more of them than processors.
	maxLooks        = 16
	maxLooksPerLine = 4
	// maxAside is longer than the first fetch of a very large repository.
	maxAside = 30 * time.Minute
	// firstPlace is ahead of any that the queue's clock gives out.
	firstPlace = -1
)

var (
	errHung       = errors.New("it made no progress for half an hour")
	errLostWorker = errors.New("its worker was given to another item")
)

// turn is one run of a job.
type turn struct {
	ctx context.Context
	job int
	// asked is false for a turn that no delivery asked for.
	asked bool
	event forge.Event
	nudge chan struct{}

	line   *queueLine
	ticket *ticket
	cancel context.CancelCauseFunc
	seat   seat
	timer  *time.Timer
}

// dispatch fills the free seats, each from the repository that has the fewest.
func (q *queue) dispatch() {
	for q.working < q.workers {
		l := q.fairest(worker, wantsWorker)
		if l == nil {
			break
		}
		l.start(l.waiting[0], worker)
	}
	for q.looking < maxLooks {
		l := q.fairest(look, func(l *queueLine) bool {
			return len(l.ready) > 0 && (l.ready[0].job <= 0 || l.seated[look]+l.seated[aside] < maxLooksPerLine)
		})
		if l == nil {
			break
		}
		l.start(l.ready[0], look)
	}
}

func wantsWorker(l *queueLine) bool { return len(l.waiting) > 0 && l.seated[aside] == 0 }

func (q *queue) fairest(s seat, wants func(*queueLine) bool) (best *queueLine) {
	for _, l := range q.lines {
		if wants(l) && l.ctx.Err() == nil && (best == nil || cmp.Or(l.seated[s]-best.seated[s], l.served[s]-best.served[s]) < 0) {
			best = l
		}
	}
	return best
}

func (l *queueLine) start(t *ticket, s seat) {
	same := func(other *ticket) bool { return other == t }
	l.ready, l.waiting = slices.DeleteFunc(l.ready, same), slices.DeleteFunc(l.waiting, same)
	t.silence()
	ctx, cancel := context.WithCancelCause(l.ctx)
	u := &turn{ctx: ctx, cancel: cancel, job: t.job, asked: t.asked, event: t.event, nudge: make(chan struct{}, 1), line: l, ticket: t}
	t.turn, t.again, t.asked, t.event = u, false, false, forge.Event{}
	u.sit(s)
	l.turns.Go(func() {
		defer cancel(nil)
		o := l.run(u)
		if errors.Is(context.Cause(ctx), errLostWorker) {
			o = outcome{needsWorker: true}
		}
		var queued bool
		l.locked(func() {
			queued = t.place != 0
			u.sit(nowhere)
			t.turn = nil
			l.settle(t, o)
		})
		if o.needsWorker != queued {
			l.changed()
		}
	})
}

// sit moves the turn, and starts the time that it may stay.
func (u *turn) sit(s seat) {
	l := u.line
	count := func(n int) {
		if u.job > 0 {
			l.seated[u.seat] += n
		}
		switch u.seat {
		case look:
			l.looking += n
		case worker:
			l.working += n
		}
	}
	count(-1)
	u.seat = s
	count(1)
	l.clock++
	l.served[s] = l.clock
	switch u.stopTimer(); s {
	case look, worker:
		u.after(l.patience, func() { u.sit(aside) })
	case aside:
		u.after(maxAside, func() { u.cancel(errHung) })
	}
}

func (u *turn) after(d time.Duration, do func()) {
	var timer *time.Timer
	timer = time.AfterFunc(d, func() {
		u.line.locked(func() {
			if u.timer == timer {
				do()
			}
		})
	})
	u.timer = timer
}

func (u *turn) stopTimer() {
	if u.timer != nil {
		u.timer.Stop()
		u.timer = nil
	}
}

// admit takes a worker, if the turn has one or one is free. But a repository
// that has more than its share passes one on, and the item is then its next.
func (u *turn) admit() (admitted bool) {
	l := u.line
	l.locked(func() {
		if next := l.fairest(worker, wantsWorker); u.seat == worker && next != nil && next.seated[worker] < l.seated[worker]-1 {
			u.ticket.place = firstPlace
			u.sit(look)
			return
		}
		admitted = u.takeWorker()
	})
	return admitted
}

func (u *turn) takeWorker() bool {
	if u.seat != worker && u.line.working >= u.line.workers {
		return false
	}
	u.sit(worker)
	u.ticket.place = 0
	return true
}

// stepBegan keeps the worker for as long as the step takes. A turn that was so
// slow to get here that its worker has gone is ended, which costs nothing.
func (u *turn) stepBegan() {
	u.line.locked(func() {
		if u.takeWorker() {
			u.stopTimer()
		} else {
			u.cancel(errLostWorker)
		}
	})
}

func (u *turn) stepEnded() { u.line.locked(func() { u.sit(u.seat) }) }
