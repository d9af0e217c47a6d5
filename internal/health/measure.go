package health

import (
	"cmp"
	"slices"
	"time"

	"github.com/andon/andon/internal/config"
	"github.com/andon/andon/internal/flow"
	"github.com/andon/andon/internal/item"
	"github.com/andon/andon/internal/lessons"
	"github.com/andon/andon/internal/render"
)

// stuckAfter is how long an item that has not halted may stand still.
const stuckAfter = 48 * time.Hour

// Item is a ledger that has been started, and whether its item has ended.
type Item struct {
	Ledger   item.Ledger
	Archived bool
}

// Measure reports on the period that ends now, from every item that there has
// been and the statuses of those in hand.
func Measure(items []Item, inHand []render.Status, cfg config.Config, now time.Time, period time.Duration) Report {
	now = now.UTC()
	from := now.Add(-period)
	current, previous := newTally(from, now), newTally(from.Add(-period), from)
	ledgers := make([]item.Ledger, len(items))
	for i, it := range items {
		s := tell(it.Ledger, cfg.Gates, now)
		current.add(it, s, cfg.Review)
		previous.add(it, s, cfg.Review)
		ledgers[i] = it.Ledger
	}
	return Report{
		States: countStates(inHand), Stuck: findStuck(inHand, cfg, now), Current: current.finish(), Previous: previous.finish(),
		Patterns: append([]lessons.Trend{}, lessons.Trends(ledgers, now)...),
	}
}

func countStates(inHand []render.Status) []StateCount {
	items := map[flow.State]int{}
	for _, status := range inHand {
		items[status.State]++
	}
	counts := []StateCount{}
	for _, state := range flow.States() {
		if items[state] > 0 {
			counts = append(counts, StateCount{State: state, Items: items[state]})
		}
	}
	return counts
}

func findStuck(inHand []render.Status, cfg config.Config, now time.Time) []Stuck {
	all := []Stuck{}
	for _, status := range inHand {
		// Andon has no more to do for someone else's pull request, whatever its review found.
		reviewed := status.IsPull && status.State.UnderReview() && status.WaitsOn == flow.Person
		if status.Running || status.WaitsOn == flow.Nobody || reviewed {
			continue
		}
		stuck := Stuck{Issue: status.Issue, Title: status.Title, State: status.State, WaitsOn: status.WaitsOn, Why: status.Why}
		if journal := status.Ledger.Journal; len(journal) > 0 {
			stuck.Since = tell(status.Ledger, cfg.Gates, now).quiet.UTC()
			if start := journal[0].Signal; start != nil {
				stuck.StartedBy = start.By
			}
		}
		if status.State.Halted() || !stuck.Since.IsZero() && now.Sub(stuck.Since) >= stuckAfter {
			all = append(all, stuck)
		}
	}
	slices.SortFunc(all, func(a, b Stuck) int { return cmp.Or(a.Since.Compare(b.Since), a.Issue-b.Issue) })
	return all
}
