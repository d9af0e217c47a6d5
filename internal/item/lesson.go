package item

import "time"

// Lessons is what one call of the learn stage made of recent mistakes.
type Lessons struct {
	// Seen are the ids of the mistakes that it was shown, grouped or not.
	Seen     []string  `json:"seen"`
	Patterns []Pattern `json:"patterns,omitempty"`
}

// Pattern is one kind of mistake.
type Pattern struct {
	Key     string `json:"key"`
	Summary string `json:"summary"`
	Rule    string `json:"rule"`
	// Sightings are those that this call added.
	Sightings []Sighting `json:"sightings"`
	// Promoted means that this call's change proposes the rule.
	Promoted bool `json:"promoted,omitempty"`
}

// Sighting is one time that a mistake was made.
type Sighting struct {
	ID    string    `json:"id"`
	Issue int       `json:"issue"`
	At    time.Time `json:"at"`
}

// Mistake is a sighting with what went wrong. What is in Andon's own words, and
// Text is not.
type Mistake struct {
	Sighting
	What, Text string
}

// Evidence is what the learn stage works from.
type Evidence struct {
	// Fresh have not been shown to it before.
	Fresh []Mistake
	// Known has each earlier pattern once, with all its sightings.
	Known []Pattern
	Now   time.Time
}
