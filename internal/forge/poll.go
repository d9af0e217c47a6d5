package forge

import (
	"context"
	"slices"
	"time"
)

// Poller is a forge that can say cheaply what has changed.
type Poller interface {
	// Updated lists the issues and pull requests that were updated lately, open
	// or closed. Last is its previous answer, or zero.
	Updated(ctx context.Context, last Updates) (Updates, error)
	// ChecksTag changes whenever a check on the commit does. Last is its previous answer, or "".
	ChecksTag(ctx context.Context, commit, last string) (string, error)
}

// Updates is when some items were last updated, by the forge's clock.
type Updates struct {
	Items map[int]time.Time
	// Settled allows for a coarse clock: an item that was updated at or after it
	// may change again and keep its time.
	Settled time.Time
	// Partial means that more has changed since the last list than this one holds.
	Partial bool
	// Tag makes the next request a conditional one.
	Tag string
}

// Since lists the items that may have changed since an earlier list.
func (u Updates) Since(last Updates) []int {
	var numbers []int
	for number, at := range u.Items {
		if !at.Equal(last.Items[number]) || !at.Before(last.Settled) {
			numbers = append(numbers, number)
		}
	}
	slices.Sort(numbers)
	return numbers
}
