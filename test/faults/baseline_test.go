package faults

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/andon/andon/test/rig"
)

// place names a request of a leg, in a way that depends neither on the order of
// those made side by side, nor on retries before the latest agent call.
type place struct {
	// calls is how many agent calls there have been.
	calls int
	name  string
	// nth counts requests of that name since then.
	nth int
}

func (p place) String() string { return fmt.Sprintf("%d:%s#%d", p.calls, p.name, p.nth) }

// point is one request of an undisturbed leg.
type point struct {
	place
	write bool
	// after tells apart routes whose agents have acted differently by then.
	after string
}

// tally places requests. It counts those that are done apart from those that are not.
type tally struct {
	walk *walk

	mu    sync.Mutex
	calls int
	seen  map[request]int
}

var ids = regexp.MustCompile(`/([0-9a-f]{40}|\d+)\b`)

func (c *tally) next(r request) place {
	c.mu.Lock()
	defer c.mu.Unlock()
	if calls := c.walk.calls(); c.seen == nil || calls != c.calls {
		c.calls, c.seen = calls, map[request]int{}
	}
	// A slash would divide a subtest's name.
	r.name = strings.ReplaceAll(ids.ReplaceAllString(r.name, ""), "/", ".")
	c.seen[r]++
	return place{calls: c.calls, name: r.name, nth: c.seen[r]}
}

// stretch is what a leg does when nothing disturbs it.
type stretch struct {
	points []point
	end    outcome
}

// memo is a route's baseline on one host, once it is known.
type memo struct {
	sync.Mutex
	stretches []stretch
}

var baselines sync.Map

// baseline walks a route undisturbed, once for all the tests.
func baseline(t *testing.T, h host, r route) []stretch {
	t.Helper()
	key := h.name + "/" + r.name
	stored, _ := baselines.LoadOrStore(key, &memo{})
	known := stored.(*memo)
	known.Lock()
	defer known.Unlock()
	if known.stretches != nil {
		return known.stretches
	}
	w := newWalk(t, h, r)
	var stretches []stretch
	for _, l := range r.legs {
		events := w.act(t, l)
		s := stretch{points: w.watch(func() { w.deliver(t, events...) }), end: w.outcome(t)}
		if flaw := s.end.flaw(l.state); flaw != "" {
			t.Fatalf("undisturbed, %s/%s %s:\n%+v\n%s", key, l.name, flaw, s.end, &w.log)
		}
		w.writesNothing(t, "a sweep with nothing due", func() { w.handle(t, rig.Sweep()) })
		stretches = append(stretches, s)
	}
	known.stretches = stretches
	return stretches
}

// flaw holds the undisturbed run itself to the promises, since every other run
// is only compared with it.
func (o outcome) flaw(state string) string {
	repeats := func(list []string) bool { return len(slices.Compact(sorted(list))) != len(list) }
	statuses := slices.DeleteFunc(slices.Clone(o.Comments), func(c string) bool { return !strings.Contains(c, "andon:status") })
	var branches []string
	for _, pull := range o.Pulls {
		if branches = append(branches, pull.Branch); repeats(pull.Reviews) {
			return "reviews a head twice"
		}
	}
	switch {
	case !slices.Contains(o.Labels, "andon:"+state):
		return "does not end in " + state
	case len(statuses) != 1:
		return "does not have one status comment"
	case repeats(branches):
		return "has two pull requests for a phase"
	case !cmp.Equal(o.Bought, o.Answered), o.Unaccounted != 0:
		return "does not record all that it buys"
	}
	return ""
}
