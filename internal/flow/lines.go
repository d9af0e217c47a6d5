package flow

import (
	"slices"
	"strings"

	"github.com/andon/andon/internal/forge"
	"github.com/andon/andon/internal/item"
	"github.com/andon/andon/internal/text"
)

// asksOnALine reports whether a line comment of the review says revise, the
// one command that is about a line.
func asksOnALine(review forge.Review) bool { return slices.ContainsFunc(review.Comments, saysRevise) }

func saysRevise(comment forge.LineComment) bool {
	signal, _ := command(forge.Comment{Body: comment.Body})
	return signal.Verb == item.Revise
}

// lineRequest is such a review's text. A command that is a reply may say no
// more than "fix", so it brings the start of its thread, unless that is a stranger's.
func (d *decider) lineRequest(pull forge.Pull, review forge.Review) string {
	said := []string{reviewText(review)}
	for _, thread := range pull.Threads {
		asks := func(c forge.LineComment) bool {
			return c.Thread == thread.ID && c.ID != thread.First.ID && saysRevise(c)
		}
		if slices.ContainsFunc(review.Comments, asks) && (d.isFinding(thread) || d.trustedComment(thread.First)) {
			said = append(said, "In reply to:\n"+thread.First.Body)
		}
	}
	return text.Cut(strings.Join(said, "\n\n"), maxSignalText)
}

// foreignLineRequests are all that is addressed to Andon in the reviews of someone else's work.
func (d *decider) foreignLineRequests(pull forge.Pull) []item.Signal {
	var signals []item.Signal
	for _, review := range pull.Reviews {
		if asksOnALine(review) && d.trusted(review.Author) && !ownReview(review) {
			signals = append(signals, item.Signal{ID: review.ID, Verb: item.Revise, By: review.Author.Login, At: review.At, Text: d.lineRequest(pull, review)})
		}
	}
	return signals
}
