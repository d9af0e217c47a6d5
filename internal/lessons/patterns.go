package lessons

import (
	"slices"
	"time"

	"github.com/andon/andon/internal/item"
)

func answers(ledgers []item.Ledger) []item.Lessons {
	var all []item.Lessons
	for _, l := range ledgers {
		if l.Chore != item.ChoreLearn {
			continue
		}
		for _, call := range l.Calls() {
			if call.Lessons != nil {
				all = append(all, *call.Lessons)
			}
		}
	}
	return all
}

// known merges every call's patterns by key. One that was ever proposed stays
// promoted, so that it is not proposed again whatever became of it.
func known(ledgers []item.Ledger) []item.Pattern {
	var patterns []item.Pattern
	for _, lessons := range answers(ledgers) {
		for _, pattern := range lessons.Patterns {
			patterns = merge(patterns, pattern)
		}
	}
	return patterns
}

func merge(patterns []item.Pattern, next item.Pattern) []item.Pattern {
	at := slices.IndexFunc(patterns, func(p item.Pattern) bool { return p.Key == next.Key })
	if at < 0 {
		return append(patterns, next)
	}
	sightings := slices.Clone(patterns[at].Sightings)
	for _, sighting := range next.Sightings {
		if !slices.ContainsFunc(sightings, func(s item.Sighting) bool { return s.ID == sighting.ID }) {
			sightings = append(sightings, sighting)
		}
	}
	if !patterns[at].Promoted {
		patterns[at] = next
	}
	patterns[at].Sightings = sightings
	return patterns
}

// Trend says whether a rule that was merged has worked.
type Trend struct {
	Key     string    `json:"key"`
	Rule    string    `json:"rule"`
	Adopted time.Time `json:"adopted"`
	// Before and Since count sightings, up to the learn stage's latest call.
	Before int `json:"before"`
	Since  int `json:"since"`
}

// Trends has one trend for each rule that was merged by now, oldest first.
func Trends(ledgers []item.Ledger, now time.Time) []Trend {
	var trends []Trend
	all := known(ledgers)
	for _, l := range ledgers {
		merged := slices.IndexFunc(l.Journal, func(e item.Entry) bool { return e.Merged != nil && !e.At.After(now) })
		if merged < 0 {
			continue
		}
		for _, proposed := range known([]item.Ledger{l}) {
			if !proposed.Promoted {
				continue
			}
			trend := Trend{Key: proposed.Key, Rule: proposed.Rule, Adopted: l.Journal[merged].At}
			for _, sighting := range all[slices.IndexFunc(all, func(p item.Pattern) bool { return p.Key == proposed.Key })].Sightings {
				if sighting.At.After(trend.Adopted) {
					trend.Since++
				} else {
					trend.Before++
				}
			}
			trends = append(trends, trend)
		}
	}
	return trends
}
