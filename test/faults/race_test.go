package faults

import (
	"fmt"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/andon/andon/test/rig"
	"github.com/andon/andon/test/tools"
)

// together starts a run for each event at once, and waits for them all.
func (w *walk) together(t *testing.T, events ...rig.Event) []rig.Run {
	t.Helper()
	var jobs []*job
	for _, event := range events {
		jobs = append(jobs, w.start(t, event))
	}
	var runs []rig.Run
	for _, j := range jobs {
		runs = append(runs, j.succeeds(t))
	}
	return runs
}

func TestRace(t *testing.T) {
	t.Parallel()
	for _, r := range someRoutes(repaired) {
		t.Run(r.name, func(t *testing.T) { race(t, simulator, r) })
	}
}

func race(t *testing.T, h host, r route) {
	newWalk(t, h, r).along(t, func(t *testing.T, w *walk, events, _ []rig.Event) {
		e := events[0]
		workers := 0
		for _, run := range w.together(t, e, e, e, rig.Sweep(), e, e, e, rig.Sweep()) {
			if run.Outputs["stage"] != "none" {
				workers++
			}
		}
		if workers > 1 {
			t.Errorf("%d runs did the work", workers)
		}
	})
}

// shortLease runs out in earnest. Moving the forge's clock would not do, since a
// holder that wakes goes by how long it has been on its own machine.
const shortLease = 6 * time.Second

// A holder is frozen while an agent works, and after each write under its lease.
func TestFrozenHolder(t *testing.T) {
	c := newCrowd(t)
	defer c.wait()
	for _, call := range []string{"triage#1", "implement#1", "review/bugs#1", "implement#3"} {
		c.run("during "+call, func(t *testing.T) { freezeDuring(t, simulator, repaired, call) })
	}
	for n, p := range baseline(t, simulator, quick)[0].points {
		if p.write && !passedOver(n, 2) {
			c.run(fmt.Sprint("after ", p.place), func(t *testing.T) { freezeAfter(t, quick, p) })
		}
	}
}

func freezeDuring(t *testing.T, h host, r route, call string) {
	w := newWalk(t, h, r)
	w.holdAt = call
	holder := w.startLeasing(t, w.act(t, r.legs[0])[0], shortLease)
	holder.reaches(t, w.agent.Held())
	if strings.HasPrefix(call, "review/") {
		// A lens that was reserved but had not started would start on waking, and look bought twice.
		tools.Eventually(t, "the other lens", func() bool { return len(w.agent.Calls("review/security")) > 0 })
	}
	holder.freeze(t)
	w.release(t)
	w.takeOver(t, holder)
}

func freezeAfter(t *testing.T, r route, p point) {
	w := newWalk(t, simulator, r)
	seen := tally{walk: w}
	reached, frozen := make(chan struct{}), make(chan struct{})
	answer := sync.OnceFunc(func() { close(frozen) })
	defer answer()
	w.intercept(func(r request) bool {
		if r.done && seen.next(r) == p.place {
			close(reached)
			<-frozen
		}
		return false
	})
	holder := w.startLeasing(t, w.act(t, r.legs[0])[0], shortLease)
	holder.reaches(t, reached)
	holder.freeze(t)
	answer()
	w.takeOver(t, holder)
}

// takeOver has a sweep finish a frozen holder's leg, and then wakes the holder.
func (w *walk) takeOver(t *testing.T, holder *job) {
	count(t)
	want := baseline(t, w.host, w.route)[0].end
	time.Sleep(shortLease + 2*time.Second)
	w.forfeit(t)
	held := w.ledger(t, theIssue).Lease != nil
	w.deliver(t, rig.Sweep())
	w.expect(t, want)

	// Near the end it has let go already, or what is left needs no lease. It
	// may then finish as any run may.
	ousted, refs := held && w.ledger(t, theIssue).Lease == nil, w.refs(t)
	for _, p := range w.watch(func() { holder.wake(); holder.wait(t) }) {
		// A push is fenced, so it may be tried.
		if ousted && p.write && p.name != "push" {
			t.Errorf("the holder wrote when it woke: %s", p.name)
		}
	}
	if diff := cmp.Diff(refs, w.refs(t)); ousted && diff != "" {
		t.Errorf("the holder pushed when it woke:\n%s", diff)
	}
	w.expect(t, want)
}
