package server

import (
	"context"
	"slices"
	"sync"
	"time"

	"github.com/andon/andon/internal/forge"
)

// A job is the number of an item, or one of these.
const (
	sweepJob = 0
	pollJob  = -1
	// upkeepJob is the part of a sweep that no work waits for.
	upkeepJob = -2
)

const (
	// maxReady bounds the looks that one repository has due. A sweep finds what did
	// not fit. Items that wait for a worker or a time do not count: they could keep
	// out the very merge that they wait for.
	maxReady = 1000
	// firstRetry doubles with each failure, up to lastRetry.
	firstRetry = 2 * time.Second
	lastRetry  = 5 * time.Minute
	// rest keeps a flood of deliveries from running a repository's own jobs back to back.
	rest = time.Second
)

// queue says when each job runs. A job has at most one ticket and one turn,
// however often it is asked for.
type queue struct {
	workers int
	// patience is how long a turn keeps its seat while no agent or check of its runs.
	patience time.Duration
	// changed is told when an item starts or stops waiting for a worker.
	changed func()

	mu               sync.Mutex
	lines            []*queueLine
	looking, working int
	// clock orders tickets and lines by when they were last served.
	clock int
}

// queueLine is one repository's part of the queue.
type queueLine struct {
	*queue
	ctx context.Context
	run func(*turn) outcome

	tickets map[int]*ticket
	// ready tickets are due a look, and waiting ones a worker. A ticket can be in both.
	ready, waiting []*ticket
	// seated counts the turns of items, and served is when a seat was last taken.
	seated [seats]int
	served [seats]int
	turns  sync.WaitGroup
}

type ticket struct {
	job int
	// asked means that a delivery asked for the next turn, with this event.
	asked bool
	event forge.Event
	turn  *turn
	// again means that something happened during the turn.
	again bool
	// place is the ticket's in the wait for a worker, which a look does not lose.
	place int

	failures  int
	notBefore time.Time
	alarm     *time.Timer
	alarmAt   time.Time
}

// outcome is how a turn ended.
type outcome struct {
	failed, needsWorker bool
	// next is when to run again even if nothing happens; zero if never.
	next time.Time
}

// open adds a line, whose jobs run until ctx ends.
func (q *queue) open(ctx context.Context, run func(*turn) outcome) *queueLine {
	q.mu.Lock()
	defer q.mu.Unlock()
	l := &queueLine{queue: q, ctx: ctx, run: run, tickets: map[int]*ticket{}}
	q.lines = append(q.lines, l)
	return l
}

// close waits for the turns of a line whose context has ended.
func (l *queueLine) close() {
	l.locked(func() {
		l.lines = slices.DeleteFunc(l.lines, func(other *queueLine) bool { return other == l })
		for _, t := range l.tickets {
			t.silence()
		}
	})
	l.turns.Wait()
}

// locked makes a change, and starts whatever that has made possible.
func (q *queue) locked(change func()) {
	q.mu.Lock()
	defer q.mu.Unlock()
	change()
	q.dispatch()
}

// deliver is a webhook's event. It is news, so it does not wait out a back-off.
func (l *queueLine) deliver(job int, event forge.Event) {
	l.withTicket(job, func(t *ticket) {
		// Only its opening tells a run to wait for an item that cannot be read yet.
		if t.event.Kind != forge.EventOpened {
			t.event = event
		}
		t.asked, t.notBefore = true, time.Time{}
		l.wake(t)
	})
}

// notice is a sign that something may have changed.
func (l *queueLine) notice(job int) { l.withTicket(job, l.wake) }

// remind is notice, except for an item that is already known to need a worker.
func (l *queueLine) remind(job int) {
	l.withTicket(job, func(t *ticket) {
		if t.place == 0 {
			l.wake(t)
		}
	})
}

// recheck runs a job at a time, unless it runs before then.
func (l *queueLine) recheck(job int, at time.Time) {
	l.withTicket(job, func(t *ticket) {
		if t.turn == nil && t.place == 0 && !slices.Contains(l.ready, t) {
			l.setAlarm(t, at)
		}
	})
}

// forgive ends every back-off, when their cause may have been mended.
func (l *queueLine) forgive() {
	l.locked(func() {
		for _, t := range l.tickets {
			if t.failures > 0 && t.turn == nil {
				t.failures, t.notBefore = 0, time.Time{}
				l.wake(t)
			}
		}
	})
}

func (l *queueLine) withTicket(job int, change func(*ticket)) {
	l.locked(func() {
		if l.tickets[job] == nil && job > 0 && len(l.ready) >= maxReady {
			job, change = sweepJob, func(t *ticket) { l.setAlarm(t, time.Now().Add(time.Minute)) }
		}
		if l.tickets[job] == nil {
			l.tickets[job] = &ticket{job: job}
		}
		change(l.tickets[job])
	})
}

func (l *queueLine) wake(t *ticket) {
	switch {
	case t.turn != nil:
		t.again = true
		select {
		case t.turn.nudge <- struct{}{}:
		default:
		}
	case time.Now().Before(t.notBefore):
		l.setAlarm(t, t.notBefore)
	case !slices.Contains(l.ready, t):
		// A repository's own jobs go first, so that a flood of items cannot starve them.
		if t.job <= 0 {
			l.ready = slices.Insert(l.ready, 0, t)
		} else {
			l.ready = append(l.ready, t)
		}
	}
}

// setAlarm keeps the earlier of two.
func (l *queueLine) setAlarm(t *ticket, at time.Time) {
	if t.alarm != nil && !at.Before(t.alarmAt) || l.ctx.Err() != nil {
		return
	}
	t.silence()
	var alarm *time.Timer
	alarm = time.AfterFunc(time.Until(at), func() {
		l.locked(func() {
			if t.alarm == alarm {
				t.alarm = nil
				l.wake(t)
			}
		})
	})
	t.alarm, t.alarmAt = alarm, at
}

func (t *ticket) silence() {
	if t.alarm != nil {
		t.alarm.Stop()
		t.alarm = nil
	}
}

// settle decides what follows a turn.
func (l *queueLine) settle(t *ticket, o outcome) {
	switch {
	case o.failed:
		t.notBefore = time.Now().Add(min(firstRetry<<min(t.failures, 10), lastRetry))
		t.failures, t.again = t.failures+1, true
		if t.asked {
			t.notBefore = time.Now().Add(rest)
		}
	case t.job <= 0:
		t.failures, t.notBefore = 0, time.Now().Add(min(rest, time.Until(o.next)))
	default:
		t.failures = 0
	}
	if !o.needsWorker {
		t.place = 0
	} else {
		if t.place == 0 {
			l.clock++
			t.place = l.clock
		}
		at, _ := slices.BinarySearchFunc(l.waiting, t, func(a, b *ticket) int { return a.place - b.place })
		l.waiting = slices.Insert(l.waiting, at, t)
	}
	if !o.next.IsZero() && !o.failed {
		l.setAlarm(t, o.next)
	}
	if t.again {
		l.wake(t)
	} else if t.alarm == nil && t.place == 0 {
		delete(l.tickets, t.job)
	}
}

// queued lists the items that wait for a worker.
func (l *queueLine) queued() map[int]bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	items := map[int]bool{}
	for job, t := range l.tickets {
		if t.place != 0 {
			items[job] = true
		}
	}
	return items
}

func (q *queue) busy() int {
	q.mu.Lock()
	defer q.mu.Unlock()
	return q.working
}
