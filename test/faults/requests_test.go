package faults

import (
	"flag"
	"fmt"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/andon/andon/test/rig"
)

var apart = flag.Bool("apart", false, "give every 502 a run of its own, which takes twice as long")

// fault is something that can befall a request.
type fault struct {
	name string
	// done means that it strikes after the request has taken effect.
	done, kills bool
}

var requestFaults = []fault{
	{name: "kill after", done: true, kills: true},
	{name: "502 before"},
	{name: "502 after", done: true},
}

// blow is one case: a fault at a place.
type blow struct {
	fault
	at place
}

func (b blow) String() string { return fmt.Sprint(b.name, " ", b.at) }

// volley is the cases of one pass through a leg: a kill, or else 502s with an
// agent call between each and the next. A run that has come to that call has
// got over the last one.
type volley []blow

// volleys lists each leg's cases, less those in covered: a route need not repeat
// the start that it shares with an earlier one.
func volleys(r route, stretches []stretch, covered map[string]bool) [][]volley {
	byLeg := make([][]volley, len(stretches))
	prefix := r.config
	for i, s := range stretches {
		prefix += r.legs[i].name
		for _, p := range s.points {
			if prefix += p.String() + p.after; covered[prefix] {
				continue
			}
			covered[prefix] = true
			for _, f := range requestFaults {
				if p.write || !f.kills {
					byLeg[i] = load(byLeg[i], blow{f, p.place})
				}
			}
		}
	}
	return byLeg
}

// load puts a case in the first volley that has room for it.
func load(volleys []volley, b blow) []volley {
	for i, v := range volleys {
		if last := v[len(v)-1]; !*apart && !b.kills && !last.kills && last.at.calls != b.at.calls {
			volleys[i] = append(v, b)
			return volleys
		}
	}
	return append(volleys, volley{b})
}

func TestEveryRequest(t *testing.T) {
	c := newCrowd(t)
	defer c.wait()
	covered := map[string]bool{}
	for _, r := range routes() {
		strikeRoute(c, simulator, r, volleys(r, baseline(t, simulator, r), covered))
	}
}

// strikeRoute runs the volleys. One walk takes one from each leg: a leg that
// has ended as the undisturbed one does is as good a start for the next,
// so hardly any run is made only to reach a later one.
func strikeRoute(c *crowd, h host, r route, byLeg [][]volley) {
	stretches := baseline(c.t, h, r)
	for n := 0; ; n++ {
		for len(byLeg) > 0 && n >= len(byLeg[len(byLeg)-1]) {
			byLeg = byLeg[:len(byLeg)-1]
		}
		if len(byLeg) == 0 {
			return
		}
		if (r.name != quick.name || h.name != simulator.name) && passedOver(n, 4) {
			continue
		}
		legs := byLeg
		c.run(fmt.Sprint(r.name, "-", n), func(t *testing.T) {
			w := newWalk(t, h, r)
			for i, volleys := range legs {
				events := w.act(t, r.legs[i])
				if n < len(volleys) && !t.Run(fmt.Sprint(r.legs[i].name, volleys[n]), func(t *testing.T) {
					countAs(t, len(volleys[n]))
					w.strike(t, volleys[n], events)
					w.converge(t, stretches[i].end)
					events = nil
				}) {
					return
				}
				// They are left if the leg has no case, or -run has passed it over.
				w.deliver(t, events...)
			}
		})
	}
}

// converge sweeps, unless the issue is already where the baseline found that a
// sweep does nothing.
func (w *walk) converge(t *testing.T, want outcome) {
	t.Helper()
	if !cmp.Equal(want, w.outcome(t)) {
		w.sweep(t)
		w.expect(t, want)
	}
}

// progressPause is a little less than the time after which a running step first
// reports its progress.
const progressPause = 4 * time.Second

// strike runs the workflow for the events, and deals a volley.
func (w *walk) strike(t *testing.T, v volley, events []rig.Event) {
	t.Helper()
	var mu sync.Mutex
	var running *job
	var killed, midStep bool
	pending, seen, heard := slices.Clone(v), tally{walk: w}, time.Now()
	w.intercept(func(r request) bool {
		mu.Lock()
		defer mu.Unlock()
		if !r.done && !killed {
			midStep, heard = time.Since(heard) > progressPause, time.Now()
		}
		if at := seen.next(r); len(pending) == 0 || at != pending[0].at || r.done != pending[0].done {
			return false
		}
		if killed = pending[0].kills; killed {
			running.kill()
		}
		pending = pending[1:]
		return true
	})
	defer w.intercept(nil)
	for _, event := range events {
		mu.Lock()
		j := w.start(t, event)
		running = j
		mu.Unlock()
		// One bad answer is no reason for a run to fail.
		if j.wait(t); !v[0].kills {
			j.succeeds(t)
		}
	}
	mu.Lock()
	defer mu.Unlock()
	if len(pending) > 0 {
		t.Fatalf("the run never came to %s:\n%s", pending[0], &w.log)
	}
	// On a crowded machine the write may have been a progress report, and only
	// then can an answer be in hand and not yet recorded.
	if killed && midStep {
		w.forfeit(t)
	}
}
