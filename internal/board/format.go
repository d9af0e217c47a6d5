package board

import (
	"fmt"
	"html/template"
	"net/url"
	"strings"
	"time"

	"github.com/andon/andon/internal/flow"
	"github.com/andon/andon/internal/forge"
	"github.com/andon/andon/internal/health"
	"github.com/andon/andon/internal/render"
	"github.com/andon/andon/internal/text"
)

const (
	maxLine  = 300
	maxBlock = 16 << 10
)

// formats are the templates' functions. The templates escape all text; line,
// lines and prose also bound it, and drop characters that hide or reverse it.
func formats() template.FuncMap {
	return template.FuncMap{
		"line":     func(s string) string { return text.Line(s, maxLine) },
		"lines":    func(s string) string { return text.Lines(s, maxBlock) },
		"prose":    prose,
		"web":      web,
		"money":    render.Money,
		"seconds":  render.Seconds,
		"count":    flow.Count,
		"location": forge.Location,
		"age":      func(t time.Time) string { return span(time.Since(t)) },
		"ago":      ago,
		"until":    func(t time.Time) string { return span(time.Until(t)) },
		"stamp":    func(t time.Time) string { return t.UTC().Format(time.RFC3339) },
		"state":    stateName,
		"laneID":   laneID,
		"itemPath": itemPath,
	}
}

// piece is a run of text, or of code that was between backticks.
type piece struct {
	Text string
	Code bool
}

func prose(untrusted string) []piece {
	var pieces []piece
	for rest := text.Lines(untrusted, maxBlock); rest != ""; {
		before, opened, _ := strings.Cut(rest, "`")
		code, after, closed := strings.Cut(opened, "`")
		switch {
		case !closed:
			return append(pieces, piece{Text: rest})
		case code == "" || strings.Contains(code, "\n"):
			// A fence, or a stray backtick, stays as it was written.
			pieces, rest = append(pieces, piece{Text: before + "`"}), opened
		default:
			pieces, rest = append(pieces, piece{Text: before}, piece{Text: code, Code: true}), after
		}
	}
	return pieces
}

// web is an address if it is that of a web page, and otherwise "".
func web(address string) string {
	if u, err := url.Parse(address); err == nil && (u.Scheme == "https" || u.Scheme == "http") && u.Host != "" {
		return address
	}
	return ""
}

// span is a duration to the minute, so that pages need not tick.
func span(d time.Duration) string {
	if d < time.Minute {
		return "under a minute"
	}
	return health.Span(d.Truncate(time.Minute).Seconds())
}

func ago(t time.Time) string {
	if time.Since(t) < time.Minute {
		return "just now"
	}
	return span(time.Since(t)) + " ago"
}

func stateName(s flow.State) string {
	return strings.Replace(strings.ReplaceAll(string(s), "-", " "), ":", " in ", 1)
}

func laneID(lane flow.Lane) string {
	return strings.ToLower(strings.ReplaceAll(string(lane), " ", "-"))
}

func itemPath(repo string, number int) string {
	return fmt.Sprintf("/item/%d?repo=%s", number, url.QueryEscape(repo))
}
