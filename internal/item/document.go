package item

import (
	"strings"

	"github.com/andon/andon/internal/text"
)

// The values of status in a document's front matter.
const (
	Planned = "planned"
	Shipped = "shipped"
)

// CapMislaid holds back a phase while the base lacks a document that it should follow.
const CapMislaid Cap = "mislaid"

// Stamp is a document with status set in its front matter.
func Stamp(document, status string) string {
	matter, body := text.FrontMatter(document)
	if body == document {
		body = "\n" + body
	}
	var kept strings.Builder
	for field := range strings.Lines(matter) {
		if !strings.HasPrefix(field, "status:") {
			kept.WriteString(field)
		}
	}
	return "---\n" + kept.String() + "status: " + status + "\n---\n" + body
}

// Task is one box of a plan's checklist.
type Task struct {
	Text string `json:"text"`
	Done bool   `json:"done,omitempty"`
}
