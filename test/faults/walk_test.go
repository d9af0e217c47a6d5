package faults

import (
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/andon/andon/test/puppet"
	"github.com/andon/andon/test/rig"
	"github.com/andon/andon/test/tools"
)

// patience only keeps a case that has hung from holding up the rest.
const patience = 3 * time.Minute

// walk is one repository on its way along a route.
type walk struct {
	site
	host   host
	route  route
	agent  *puppet.Server
	runner rig.Runner

	mu sync.Mutex
	// bought counts the agent's calls by role, less those that were forfeited.
	bought map[string]int
	// scripted lists the calls so far that did something out of the ordinary.
	scripted []string
	// holdAt is the call that is to hold, as "role#n".
	holdAt string
	log    strings.Builder
}

func newWalk(t *testing.T, h host, r route) *walk {
	t.Helper()
	w := &walk{host: h, route: r, agent: puppet.Start(), bought: map[string]int{}}
	t.Cleanup(w.agent.Close)
	w.agent.Script = w.direct
	w.site = h.open(t, project())
	t.Cleanup(func() {
		if err := w.Close(); err != nil {
			t.Error(err)
		}
	})
	w.runner = rig.Runner{Site: w.site, Program: tools.Andon(t), Env: []string{"PATH=/usr/bin:/bin", "LANG=C.UTF-8"}}
	return w
}

func (w *walk) direct(call puppet.Call) (act puppet.Act) {
	w.mu.Lock()
	defer w.mu.Unlock()
	role := roleOf(call.Stage, call.Lens)
	w.bought[role]++
	n := w.bought[role]
	if script := w.route.script[role]; n <= len(script) {
		act = script[n-1]
		w.scripted = append(w.scripted, fmt.Sprint(role, act))
	}
	if w.holdAt == fmt.Sprint(role, "#", n) {
		act.Hold, w.holdAt = true, ""
	}
	return act
}

func (w *walk) calls() (total int) {
	w.mu.Lock()
	defer w.mu.Unlock()
	for _, n := range w.bought {
		total += n
	}
	return total
}

func roleOf(stage, lens string) string { return strings.TrimSuffix(stage+"/"+lens, "/") }

// forfeit allows the calls whose answers are not in the ledger to be made again.
func (w *walk) forfeit(t *testing.T) {
	t.Helper()
	answered := w.outcome(t).Answered
	w.mu.Lock()
	defer w.mu.Unlock()
	w.bought = answered
}

// release lets the agent that holds answer.
func (w *walk) release(t *testing.T) {
	t.Helper()
	select {
	case w.agent.Release() <- struct{}{}:
	case <-time.After(patience):
		t.Fatal("no agent is holding")
	}
}

// act does a leg's deed, and takes the events that it raises.
func (w *walk) act(t *testing.T, l leg) []rig.Event {
	t.Helper()
	// People take a while, and forges tell the time in whole seconds.
	w.pass(time.Second)
	rig.Check(t, l.act(w.site))
	return w.Events()
}

func (w *walk) start(t *testing.T, event rig.Event) *job {
	t.Helper()
	return w.startLeasing(t, event, w.host.lease)
}

func (w *walk) startLeasing(t *testing.T, event rig.Event, lease time.Duration) *job {
	t.Helper()
	// The agent's port is an input, so that every repository has the same files.
	config := fmt.Sprintf("INPUT_CONFIG=%slease: %s\n%s", w.agent.Config(tools.Build(t, "test/puppet/agent")), lease, w.route.config)
	runner := w.runner
	runner.Env = slices.Concat(runner.Env, []string{config})
	prepared, err := runner.Job(event)
	rig.Check(t, err)
	rig.Check(t, prepared.Cmd.Start())
	j := &job{process: prepared.Cmd.Process, ended: make(chan struct{})}
	hung := time.AfterFunc(patience, j.kill)
	go func() {
		defer close(j.ended)
		defer hung.Stop()
		j.run, j.err = prepared.Wait()
		w.mu.Lock()
		defer w.mu.Unlock()
		fmt.Fprintf(&w.log, "--- %s %s: exit %d\n%s", event.Name, event.Action, j.run.Exit, j.run.Log)
	}()
	t.Cleanup(func() {
		j.kill()
		<-j.ended
	})
	return j
}

// handle runs the workflow for each event in turn. No run may fail.
func (w *walk) handle(t *testing.T, events ...rig.Event) {
	t.Helper()
	for _, event := range events {
		w.start(t, event).succeeds(t)
	}
}

// deliver is handle, for the events that the runs raise as well.
func (w *walk) deliver(t *testing.T, events ...rig.Event) {
	t.Helper()
	for rounds := 0; len(events) > 0; rounds++ {
		if rounds == 20 {
			t.Fatalf("the workflow keeps starting itself, last on %s %s", events[0].Name, events[0].Action)
		}
		w.handle(t, events...)
		events = w.Events()
	}
}

// sweep lets any lease run out first.
func (w *walk) sweep(t *testing.T) {
	t.Helper()
	if w.ledger(t, theIssue).Lease != nil {
		w.pass(w.host.lease + 2*time.Second)
	}
	w.deliver(t, rig.Sweep())
}

// watch lists the requests that are made during do.
func (w *walk) watch(do func()) []point {
	var points []point
	seen := tally{walk: w}
	w.intercept(func(r request) bool {
		at := seen.next(r)
		w.mu.Lock()
		defer w.mu.Unlock()
		if !r.done {
			points = append(points, point{place: at, write: r.write, after: fmt.Sprint(sorted(w.scripted))})
		}
		return false
	})
	defer w.intercept(nil)
	do()
	w.mu.Lock()
	defer w.mu.Unlock()
	return points
}

// writesNothing fails if do makes an API write or a push.
func (w *walk) writesNothing(t *testing.T, what string, do func()) {
	t.Helper()
	for _, p := range w.watch(do) {
		if p.write {
			t.Errorf("%s wrote: %s", what, p.name)
		}
	}
}

func (w *walk) expect(t *testing.T, want outcome) {
	t.Helper()
	got := w.outcome(t)
	w.mu.Lock()
	defer w.mu.Unlock()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Fatalf("it ended otherwise than when undisturbed (-want +got):\n%s\n%s", diff, &w.log)
	}
	w.log.Reset()
}
