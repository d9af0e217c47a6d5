package local

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/andon/andon/internal/forge"
)

// labelLog is the labels of an issue or pull request, as the events that made them.
type labelLog []storedLabel

func (log labelLog) has(name string) bool {
	for _, event := range slices.Backward(log) {
		if strings.EqualFold(event.Name, name) {
			return event.Added
		}
	}
	return false
}

func (log *labelLog) set(name string, added bool, by string) {
	if log.has(name) != added {
		*log = append(*log, storedLabel{Name: name, Added: added, By: by, At: time.Now()})
	}
}

// read gives the labels and their events. owner makes the events' ids unique.
func (log labelLog) read(owner string) (labels []string, events []forge.LabelEvent) {
	for i, event := range log {
		labels = slices.DeleteFunc(labels, func(name string) bool { return strings.EqualFold(name, event.Name) })
		if event.Added {
			labels = append(labels, event.Name)
		}
		events = append(events, forge.LabelEvent{
			ID: fmt.Sprintf("%s-label-%d", owner, i+1), Label: event.Name, Added: event.Added, By: forge.Actor{Login: event.By}, At: event.At,
		})
	}
	return labels, events
}
