package faults

import (
	"fmt"
	"slices"
	"sync/atomic"
	"testing"
	"time"

	"github.com/andon/andon/test/hub"
	"github.com/andon/andon/test/rig"
)

// failedTwice is a repository whose next sweep must open an issue for its red base.
func failedTwice(t *testing.T) (*walk, *hub.Hub) {
	w := newWalk(t, simulator, route{config: "red_base: {enabled: true}\n"})
	h := w.site.(simulated).Hub
	fail := func() {
		rig.Check(t, h.SetCheckRun(h.Branch(h.DefaultBranch()), hub.Check{Name: "build", Workflow: "ci.yml", State: "failure", Log: "FAIL\n"}))
	}
	fail()
	w.handle(t, rig.Sweep())
	fail()
	return w, h
}

func expectOneRepair(t *testing.T, w *walk, h *hub.Hub) {
	t.Helper()
	issues := h.Issues()
	if len(issues) != 1 || !slices.Contains(issues[0].Labels, "andon:review-approved") || len(w.agent.Calls("implement")) != 1 {
		t.Errorf("%d issues and %d calls of the implementer:\n%s", len(issues), len(w.agent.Calls("implement")), &w.log)
	}
}

func TestChoreIsDoneOnce(t *testing.T) {
	c := newCrowd(t)
	defer c.wait()
	c.run("sweeps race", func(t *testing.T) {
		count(t)
		w, h := failedTwice(t)
		w.together(t, slices.Repeat([]rig.Event{rig.Sweep()}, 6)...)
		expectOneRepair(t, w, h)
	})
	// The writes are the claim, the issue, and the record of the issue.
	for write := range int32(3) {
		c.run(fmt.Sprint("killed after write ", write+1), func(t *testing.T) {
			count(t)
			w, h := failedTwice(t)
			var writes atomic.Int32
			reached, killed := make(chan struct{}), make(chan struct{})
			w.intercept(func(r request) bool {
				if r.write && r.done && writes.Add(1) == write+1 {
					close(reached)
					<-killed
				}
				return false
			})
			sweep := w.start(t, rig.Sweep())
			sweep.reaches(t, reached)
			sweep.kill()
			sweep.wait(t)
			close(killed)
			w.pass(simulator.lease + time.Second)
			w.handle(t, rig.Sweep())
			expectOneRepair(t, w, h)
		})
	}
}
