package server

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/andon/andon/internal/forge"
)

// floor is a queue with one worker on a fake clock, with a record of what happened when.
type floor struct {
	*queue
	t     *testing.T
	began time.Time

	recording sync.Mutex
	record    []string
}

func onFloor(t *testing.T, test func(*floor)) {
	t.Parallel()
	synctest.Test(t, func(t *testing.T) {
		test(&floor{queue: &queue{workers: 1, patience: patience, changed: func() {}}, t: t, began: time.Now()})
	})
}

func (f *floor) line(run func(*turn) outcome) *queueLine {
	l := f.open(f.t.Context(), run)
	f.t.Cleanup(l.close)
	return l
}

func (f *floor) note(what ...any) {
	f.recording.Lock()
	defer f.recording.Unlock()
	f.record = append(f.record, fmt.Sprint(what...)+"@"+time.Since(f.began).String())
}

func (f *floor) after(d time.Duration, want ...string) {
	f.t.Helper()
	time.Sleep(d)
	synctest.Wait()
	f.recording.Lock()
	defer f.recording.Unlock()
	if !slices.Equal(f.record, want) {
		f.t.Errorf("got  %q\nwant %q", f.record, want)
	}
	f.record = nil
}

func pause(u *turn, d time.Duration) {
	select {
	case <-time.After(d):
	case <-u.ctx.Done():
	}
}

// agent is a job whose one step takes a minute.
func (f *floor) agent(name string) func(*turn) outcome {
	return func(u *turn) outcome {
		if !u.admit() {
			return outcome{needsWorker: true}
		}
		u.stepBegan()
		f.note(name, u.job)
		pause(u, time.Minute)
		u.stepEnded()
		return outcome{}
	}
}

func TestEventsDuringWorkBringOneMoreLook(t *testing.T) {
	onFloor(t, func(f *floor) {
		l := f.line(func(u *turn) outcome {
			pause(u, time.Second)
			f.note(u.event.Kind, " nudges ", len(u.nudge))
			return outcome{}
		})
		l.deliver(7, forge.Event{Kind: forge.EventOpened})
		for range 100 {
			l.deliver(7, forge.Event{Kind: forge.EventCommented})
		}
		f.after(time.Hour, "opened nudges 1@1s", "commented nudges 0@2s")
		if len(l.tickets) > 0 {
			t.Errorf("%d tickets are left", len(l.tickets))
		}
	})
}

func TestFailuresBackOffUntilThereIsNews(t *testing.T) {
	onFloor(t, func(f *floor) {
		l := f.line(func(*turn) outcome {
			f.note()
			return outcome{failed: true}
		})
		l.notice(7)
		f.after(15*time.Second, "@0s", "@2s", "@6s", "@14s")
		l.notice(7)
		f.after(time.Second)
		l.deliver(7, forge.Event{})
		f.after(20*time.Minute, "@16s", "@48s", "@1m52s", "@4m0s", "@8m16s", "@13m16s", "@18m16s")
		l.forgive()
		f.after(3*time.Second, "@20m16s", "@20m18s")
	})
}

func TestTheEarliestRecheckIsHonoured(t *testing.T) {
	onFloor(t, func(f *floor) {
		due := f.began.Add(time.Hour)
		l := f.line(func(*turn) outcome {
			if f.note(); time.Now().Before(due) {
				return outcome{next: due}
			}
			return outcome{}
		})
		l.recheck(7, f.began.Add(time.Minute))
		l.recheck(7, f.began.Add(2*time.Minute))
		f.after(3*time.Hour, "@1m0s", "@1h0m0s")
	})
}

func TestRepositoriesTakeTurnsAtAWorker(t *testing.T) {
	onFloor(t, func(f *floor) {
		busy, quiet := f.line(f.agent("busy")), f.line(f.agent("quiet"))
		for _, next := range []struct {
			line *queueLine
			job  int
		}{{busy, 1}, {busy, 2}, {busy, 3}, {busy, 4}, {quiet, 1}, {quiet, 2}, {busy, 2}} {
			next.line.notice(next.job)
			synctest.Wait()
		}
		f.after(time.Hour, "busy1@0s", "quiet1@1m0s", "busy2@2m0s", "quiet2@3m0s", "busy3@4m0s", "busy4@5m0s")
	})
}

func TestHangingRepositoriesGiveUpTheirSeats(t *testing.T) {
	onFloor(t, func(f *floor) {
		for range maxLooks {
			hanging := f.line(func(u *turn) outcome {
				worked := u.admit()
				if <-u.ctx.Done(); worked && errors.Is(context.Cause(u.ctx), errHung) {
					f.note("ended")
				}
				return outcome{}
			})
			hanging.notice(1)
			synctest.Wait()
		}
		f.line(f.agent("sound")).notice(1)
		f.after(time.Hour, "sound1@20s", "ended@30m20s")
	})
}

func TestATurnThatLostItsWorkerRunsNoStep(t *testing.T) {
	onFloor(t, func(f *floor) {
		delay := 30 * time.Second
		f.line(func(u *turn) outcome {
			u.admit()
			pause(u, delay)
			delay = 0
			if u.stepBegan(); u.ctx.Err() == nil {
				f.note("slow")
			}
			return outcome{}
		}).notice(1)
		synctest.Wait()
		f.line(f.agent("other")).notice(1)
		f.after(time.Hour, "other1@20s", "slow@1m20s")
	})
}

func TestAFloodIsBoundedAndLeftToASweep(t *testing.T) {
	onFloor(t, func(f *floor) {
		l := f.line(func(u *turn) outcome {
			if u.job == sweepJob {
				f.note("sweep")
			}
			pause(u, time.Second)
			return outcome{}
		})
		for job := range 3 * maxReady {
			l.deliver(job+1, forge.Event{})
		}
		l.locked(func() {
			if len(l.tickets) > maxReady+maxLooksPerLine+1 {
				t.Errorf("the queue holds %d tickets", len(l.tickets))
			}
		})
		time.Sleep(time.Hour)
		synctest.Wait()
		if len(f.record) != 1 {
			t.Errorf("the sweeps were %v", f.record)
		}
	})
}

func TestALongWaitingListKeepsOutNoLook(t *testing.T) {
	onFloor(t, func(f *floor) {
		const merge = 2 * maxReady
		l := f.line(func(u *turn) outcome {
			if u.job == merge {
				f.note("merged")
				return outcome{}
			}
			return outcome{next: time.Now().Add(day)}
		})
		for job := range maxReady {
			l.notice(job + 1)
		}
		synctest.Wait()
		l.deliver(merge, forge.Event{})
		f.after(time.Second, "merged@0s")
	})
}

func TestARepositoryWithEveryWorkerPassesOneOnAfterAStep(t *testing.T) {
	onFloor(t, func(f *floor) {
		f.workers = 2
		left := []int{1: 3, 2: 1, 3: 1}
		busy := f.line(func(u *turn) outcome {
			for ; left[u.job] > 0; left[u.job]-- {
				if !u.admit() {
					return outcome{needsWorker: true}
				}
				u.stepBegan()
				f.note("busy", u.job)
				pause(u, map[bool]time.Duration{true: time.Hour, false: time.Minute}[u.job == 2])
				u.stepEnded()
			}
			return outcome{}
		})
		for job := range 3 {
			busy.notice(job + 1)
			synctest.Wait()
		}
		f.line(f.agent("quiet")).notice(1)
		f.after(2*time.Hour, "busy1@0s", "busy2@0s", "quiet1@1m0s", "busy1@2m0s", "busy1@3m0s", "busy3@4m0s")
	})
}
