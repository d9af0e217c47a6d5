package item

import (
	"fmt"
	"strconv"
	"strings"
)

// MarkerKind is the kind of text that a marker labels.
type MarkerKind string

// The kinds of marker.
const (
	MarkStatus  MarkerKind = "status"  // Stamp is the state shown
	MarkPull    MarkerKind = "pull"    // Stamp changes when the evidence does
	MarkReview  MarkerKind = "review"  // Stamp is the commit reviewed
	MarkPointer MarkerKind = "pointer" // Stamp is the pull request's head
	MarkFinding MarkerKind = "finding" // Stamp is the finding's id
	MarkSettled MarkerKind = "settled" // Stamp is the finding's id
	MarkReply   MarkerKind = "reply"   // Stamp is the revision's ID
	MarkCopilot MarkerKind = "copilot" // Stamp counts the requests
	MarkChore   MarkerKind = "chore"   // Stamp is the kind of chore, and there is no Issue
)

const markerStart = "<!-- andon:"

// Marker is the hidden line by which Andon knows its own text again. Anyone
// can type one, so it counts only together with the text's author.
type Marker struct {
	Kind  MarkerKind
	Issue int
	Stamp string
}

func (m Marker) String() string {
	return fmt.Sprintf("%s%s %d %s -->", markerStart, m.Kind, m.Issue, m.Stamp)
}

// FindMarker is the first marker that starts a line of body, or the zero
// Marker. One that is quoted in a reply does not start its line.
func FindMarker(body string) Marker {
	for line := range strings.Lines(body) {
		rest, ok := strings.CutPrefix(line, markerStart)
		if fields := strings.Fields(rest); ok && len(fields) == 4 && fields[3] == "-->" {
			if issue, err := strconv.Atoi(fields[1]); err == nil && (issue > 0 || MarkerKind(fields[0]) == MarkChore) {
				return Marker{Kind: MarkerKind(fields[0]), Issue: issue, Stamp: fields[2]}
			}
		}
	}
	return Marker{}
}
