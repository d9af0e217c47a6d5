package flow

import (
	"slices"
	"strings"

	"github.com/andon/andon/internal/forge"
	"github.com/andon/andon/internal/item"
)

// labelled is the issue or one of its open pull requests.
type labelled struct {
	labels []string
	events []forge.LabelEvent
	// pull and phase are zero for the issue.
	pull  int
	phase item.Phase
}

func (l labelled) has(name string) bool {
	return slices.ContainsFunc(l.labels, func(label string) bool { return strings.EqualFold(label, name) })
}

func (d *decider) onIssue() labelled {
	return labelled{labels: d.s.Issue.Labels, events: d.s.Issue.LabelEvents}
}

// places lists where a person's label counts, the issue first.
func (d *decider) places() []labelled {
	places := []labelled{d.onIssue()}
	for _, phase := range item.Phases() {
		if pull := d.pull(phase); pull != nil && pull.State == forge.PullOpen && !d.foreign() {
			places = append(places, labelled{labels: pull.Labels, events: pull.LabelEvents, pull: pull.Number, phase: phase})
		}
	}
	return places
}

func (d *decider) hasLabel(name string) bool { return d.onIssue().has(name) }

// held is the event by which a trusted person put a label here, if that still
// stands. Only they or Andon can take it back. A label that is deleted from the
// repository leaves no event, and is not held.
func (d *decider) held(place labelled, name string) (at int, ok bool) {
	removedByStranger := false
	for at, event := range slices.Backward(place.events) {
		switch {
		case !strings.EqualFold(event.Label, name):
		case d.trusted(event.By):
			return at, event.Added && (place.has(name) || removedByStranger)
		case !event.Added && d.s.Ours(d.l, event.By):
			return 0, false
		case !event.Added:
			removedByStranger = true
		}
	}
	return 0, false
}

// labelHeld reports whether a label is held on the issue or an open pull request.
func (d *decider) labelHeld(word string) bool {
	return slices.ContainsFunc(d.places(), func(place labelled) bool {
		_, ok := d.held(place, d.label(word))
		return ok
	})
}
