package flow

import (
	"slices"
	"strings"
	"time"

	"github.com/andon/andon/internal/forge"
	"github.com/andon/andon/internal/item"
	"github.com/andon/andon/internal/text"
)

// withRemarks completes a request, and notes which line comments it passes on.
// One that is cut off is not among them.
func (d *decider) withRemarks(request item.Signal) item.Signal {
	remarks, reviews := d.remarks(request)
	request.Text = text.Cut(strings.TrimSpace(request.Text+"\n\n"+remarks), maxSignalText)
	for _, pull := range d.s.Issue.Pulls {
		for _, review := range pull.Reviews {
			if review.ID != request.ID && !slices.Contains(reviews, review.ID) {
				continue
			}
			for _, comment := range review.Comments {
				if strings.Contains(request.Text, lineText(comment)) {
					request.Lines = append(request.Lines, comment.ID)
				}
			}
		}
	}
	return request
}

// remarks are what trusted people have written on the pull request, leading up
// to a request for changes, that no earlier request has passed on; and the IDs
// of the reviews among them.
func (d *decider) remarks(request item.Signal) (said string, reviews []string) {
	pull := d.pull(request.Phase)
	if pull == nil {
		return "", nil
	}
	var told strings.Builder
	for _, entry := range d.l.Journal {
		if entry.Signal != nil && entry.Signal.Ignored == "" {
			told.WriteString(entry.Signal.Text + "\n")
		}
	}
	since := d.h.Work(request.Phase).PublishedAt.Truncate(time.Second)
	var found []string
	isNews := func(body, whole string, at time.Time) bool {
		_, _, isCommand := text.Command(body)
		return !isCommand && item.FindMarker(whole).Kind == "" && whole != "" && !at.Before(since) && !at.After(request.At) && !strings.Contains(told.String(), whole)
	}
	for _, review := range pull.Reviews {
		// On Andon's own pull request, a review that asks for changes is a request itself.
		isRemark := (review.Verdict == forge.Commented || d.foreign()) && review.ID != request.ID
		if whole := reviewText(review); isRemark && d.trusted(review.Author) && !ownReview(review) && isNews(review.Body, whole, review.At) {
			found, reviews = append(found, whole), append(reviews, review.ID)
		}
	}
	for _, comment := range pull.Comments {
		if whole := strings.TrimSpace(comment.Body); d.trustedComment(comment) && isNews(comment.Body, whole, comment.At) {
			found = append(found, whole)
		}
	}
	return strings.Join(found, "\n\n"), reviews
}

// ownReview also covers the empty review in which GitHub wraps Andon's reply to a thread.
func ownReview(review forge.Review) bool {
	return item.FindMarker(review.Body).Kind != "" || slices.ContainsFunc(review.Comments, func(c forge.LineComment) bool { return item.FindMarker(c.Body).Kind != "" })
}
