package item

import (
	"strings"
)

// The values of status in a document's front matter.
const (
	Planned = "planned"
	Shipped = "shipped"
)

// Stamp is a document with status set in its front matter.
func Stamp(document, status string) string {
	line := "status: " + status + "\n"
	rest, opened := strings.CutPrefix(strings.ReplaceAll(document, "\r\n", "\n"), "---\n")
	matter, body, closed := strings.Cut(rest, "\n---\n")
	if !opened || !closed {
		return "---\n" + line + "---\n\n" + document
	}
	var kept strings.Builder
	for field := range strings.Lines(matter + "\n") {
		if !strings.HasPrefix(field, "status:") {
			kept.WriteString(field)
		}
	}
	return "---\n" + kept.String() + line + "---\n" + body
}

// Task is one box of a plan's checklist.
type Task struct {
	Text string `json:"text"`
	Done bool   `json:"done,omitempty"`
}
