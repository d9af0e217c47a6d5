package faults

import (
	"fmt"
	"slices"
	"testing"

	"github.com/andon/andon/test/rig"
)

// delivery is a way for one leg's events to reach Andon. past are those of the
// legs before.
type delivery struct {
	name    string
	deliver func(t *testing.T, w *walk, events, past []rig.Event)
}

var deliveries = []delivery{
	{"dropped", func(t *testing.T, w *walk, _, _ []rig.Event) {
		w.handle(t, rig.Sweep())
		w.Events()
	}},
	{"doubled", func(t *testing.T, w *walk, events, _ []rig.Event) {
		for ; len(events) > 0; events = w.Events() {
			for _, event := range events {
				w.handle(t, event)
				w.writesNothing(t, "a repeated event", func() { w.handle(t, event) })
			}
		}
	}},
	{"newest first", func(t *testing.T, w *walk, events, past []rig.Event) {
		for events = slices.Concat(past, events); len(events) > 0; events = w.Events() {
			slices.Reverse(events)
			w.handle(t, events...)
		}
	}},
}

// along walks a route, and requires each leg to end as it does undisturbed.
func (w *walk) along(t *testing.T, run func(t *testing.T, w *walk, events, past []rig.Event)) {
	stretches := baseline(t, w.host, w.route)
	// Only once Andon has run does a sweep take an issue for new.
	w.handle(t, rig.Sweep())
	var past []rig.Event
	for i, l := range w.route.legs {
		events := w.act(t, l)
		if !t.Run(l.name, func(t *testing.T) {
			count(t)
			run(t, w, events, past)
			w.expect(t, stretches[i].end)
		}) {
			return
		}
		past = append(past, events...)
	}
}

// No sweep follows an event that arrives: it must be enough by itself.
func TestEvents(t *testing.T) {
	c := newCrowd(t)
	defer c.wait()
	for _, d := range deliveries {
		walkWith := func(h host, r route) {
			c.run(fmt.Sprint(h.name, "-", r.name, " ", d.name), func(t *testing.T) {
				newWalk(t, h, r).along(t, d.deliver)
			})
		}
		for _, r := range someRoutes(quick) {
			walkWith(simulator, r)
		}
		walkWith(personal, repaired)
	}
}

// lag is how many reads each write is hidden from.
const lag = 2

// Each event comes twice, so that one run reads while another's writes are hidden.
func TestReadsLag(t *testing.T) {
	c := newCrowd(t)
	defer c.wait()
	for _, r := range someRoutes(large) {
		c.run(r.name, func(t *testing.T) {
			w := newWalk(t, simulator, r)
			w.site.(simulated).Hub.SetLag(lag)
			w.along(t, func(t *testing.T, w *walk, events, _ []rig.Event) {
				w.handle(t, slices.Concat(events, events)...)
				// This lets reads catch up with the writes so far.
				w.site.(simulated).Hub.SetLag(lag)
				w.sweep(t)
			})
		})
	}
}
