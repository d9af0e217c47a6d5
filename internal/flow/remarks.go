package flow

import (
	"slices"
	"strings"
	"time"

	"github.com/andon/andon/internal/forge"
	"github.com/andon/andon/internal/item"
	"github.com/andon/andon/internal/text"
)

// remarks are what trusted people have written on the pull request, leading up
// to a request for changes, that no earlier request has passed on.
func (d *decider) remarks(request item.Signal) string {
	pull := d.pull(request.Phase)
	if pull == nil {
		return ""
	}
	var told strings.Builder
	for _, entry := range d.l.Journal {
		if entry.Signal != nil && entry.Signal.Ignored == "" {
			told.WriteString(entry.Signal.Text + "\n")
		}
	}
	since := d.h.Work(request.Phase).PublishedAt.Truncate(time.Second)
	var found []string
	add := func(body, whole string, at time.Time) {
		_, _, isCommand := text.Command(body)
		if !isCommand && item.FindMarker(whole).Kind == "" && whole != "" && !at.Before(since) && !at.After(request.At) && !strings.Contains(told.String(), whole) {
			found = append(found, whole)
		}
	}
	for _, review := range pull.Reviews {
		if review.Verdict == forge.Commented && d.trusted(review.Author) && !ownReview(review) {
			add(review.Body, reviewText(review), review.At)
		}
	}
	for _, comment := range pull.Comments {
		if d.trustedComment(comment) {
			add(comment.Body, strings.TrimSpace(comment.Body), comment.At)
		}
	}
	return strings.Join(found, "\n\n")
}

// ownReview also covers the empty review in which GitHub wraps Andon's reply to a thread.
func ownReview(review forge.Review) bool {
	return item.FindMarker(review.Body).Kind != "" || slices.ContainsFunc(review.Comments, func(c forge.LineComment) bool { return item.FindMarker(c.Body).Kind != "" })
}
