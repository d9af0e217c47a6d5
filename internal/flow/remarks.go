package flow

import (
	"slices"
	"strings"
	"time"

	"github.com/andon/andon/internal/forge"
	"github.com/andon/andon/internal/item"
	"github.com/andon/andon/internal/text"
)

// remark is something that a trusted person wrote on a pull request.
type remark struct {
	body, whole string
	at          time.Time
	// line is its ID, if it is a line comment.
	line string
}

// withRemarks completes a request with what led up to it, and that no earlier
// request has passed on. A line comment that is cut off does not count as passed on.
func (d *decider) withRemarks(request item.Signal) item.Signal {
	var told strings.Builder
	for _, entry := range d.l.Journal {
		if entry.Signal != nil && entry.Signal.Ignored == "" {
			told.WriteString(entry.Signal.Text + "\n")
		}
	}
	since := d.h.Work(request.Phase).PublishedAt.Truncate(time.Second)
	parts, passed := []string{request.Text}, slices.Clone(request.Lines)
	for _, r := range d.remarks(d.pull(request.Phase), request.ID) {
		quoted := strings.HasSuffix(request.Text, inReplyTo+r.body)
		if r.whole != "" && !isCommand(r.body) && !quoted && !r.at.Before(since) && !r.at.After(request.At) && !strings.Contains(told.String(), r.whole) {
			parts, passed = append(parts, r.whole), append(passed, r.line)
		}
	}
	request.Text, request.Lines = text.Cut(strings.TrimSpace(strings.Join(parts, "\n\n")), maxSignalText), nil
	for _, pull := range d.s.Issue.Pulls {
		for _, line := range pull.LineComments() {
			if slices.Contains(passed, line.ID) && strings.Contains(request.Text, lineText(line)) {
				request.Lines = append(request.Lines, line.ID)
			}
		}
	}
	return request
}

func (d *decider) remarks(pull *forge.Pull, except string) (found []remark) {
	if pull == nil {
		return nil
	}
	for _, review := range pull.Reviews {
		body := d.reviewBody(review)
		// On Andon's own pull request a verdict speaks for itself, as a command does anywhere.
		isRemark := (review.Verdict == forge.Commented || d.foreign()) && review.ID != except && !isCommand(body)
		if isRemark {
			found = append(found, remark{body: body, whole: body, at: review.At})
		}
		for _, line := range d.lines(review) {
			if isRemark || !cameWith(review, line) {
				found = append(found, remark{body: line.Body, whole: lineText(line), at: line.At, line: line.ID})
			}
		}
	}
	for _, comment := range pull.Comments {
		if d.trustedComment(comment) && item.FindMarker(comment.Body).Kind == "" {
			found = append(found, remark{body: comment.Body, whole: strings.TrimSpace(comment.Body), at: comment.At})
		}
	}
	return found
}
