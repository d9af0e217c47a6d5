package item

import "strings"

// ChoreKind is a job that Andon sets itself.
type ChoreKind string

// The chores. Health's issue is only a page to read; the others' are worked on.
const (
	ChoreHealth  ChoreKind = "health"
	ChoreLearn   ChoreKind = "learn"
	ChoreRedBase ChoreKind = "red-base"
)

// Marker is the line by which a chore's issue is known.
func (k ChoreKind) Marker() Marker { return Marker{Kind: MarkChore, Stamp: string(k)} }

// ChoreOf is the chore whose marker an issue's body has, or "".
func ChoreOf(body string) ChoreKind {
	if marker := FindMarker(body); marker.Kind == MarkChore {
		return ChoreKind(strings.ToLower(marker.Stamp))
	}
	return ""
}
