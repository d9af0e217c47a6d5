package flow

import (
	"slices"
	"strings"
	"time"

	"github.com/andon/andon/internal/config"
	"github.com/andon/andon/internal/forge"
	"github.com/andon/andon/internal/item"
	"github.com/andon/andon/internal/text"
)

// remark is something that a trusted person wrote on a pull request.
type remark struct {
	forge.Comment
	// whole is what an agent is given.
	whole string
	// line is nil unless it is a line comment.
	line *forge.LineComment
}

// remarkSignals takes each remark for a request, where the repository wants that.
// A bot's is left out, since one that comments on every push would never let the work end.
func (d *decider) remarkSignals(pull forge.Pull, phase item.Phase) []item.Signal {
	if d.cfg.Trigger.OnComment != config.Revise || pull.State != forge.PullOpen {
		return nil
	}
	var signals []item.Signal
	for _, r := range d.remarks(&pull, "") {
		// Copilot acts on a mention wherever it stands.
		toSomeoneElse := strings.HasPrefix(strings.TrimSpace(r.Body), "@") || pull.Author.IsCopilot() && strings.Contains(strings.ToLower(r.Body), "@copilot")
		if r.Author.Bot || toSomeoneElse || d.passedOn(r) {
			continue
		}
		signal := item.Signal{ID: r.ID, Verb: item.Revise, By: r.Author.Login, At: r.At, Phase: phase, Text: text.Cut(r.whole, maxSignalText), FromReview: true, Remark: true}
		if r.line != nil {
			signal = d.lineRequest(pull, *r.line, signal)
		}
		signals = append(signals, signal)
	}
	return signals
}

// passedOn reports whether a later request has taken the remark with it.
func (d *decider) passedOn(r remark) bool {
	return slices.ContainsFunc(d.l.Journal, func(e item.Entry) bool {
		s := e.Signal
		return s != nil && !s.Remark && s.Ignored == "" && !s.At.Before(r.At) && strings.Contains(s.Text, r.whole)
	})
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
		quoted := strings.HasSuffix(request.Text, inReplyTo+r.Body)
		if !quoted && !r.At.Before(since) && !r.At.After(request.At) && !strings.Contains(told.String(), r.whole) {
			parts, passed = append(parts, r.whole), append(passed, r.ID)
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
		isRemark := (review.Verdict == forge.Commented || d.foreign()) && !review.Dismissed && review.ID != except && !isCommand(body)
		if isRemark {
			found = append(found, remark{Comment: forge.Comment{ID: review.ID, Body: body, Author: review.Author, At: review.At}, whole: body})
		}
		for _, line := range d.lines(review) {
			if isRemark || !cameWith(review, line) {
				found = append(found, remark{Comment: line.Comment(), whole: lineText(line), line: &line})
			}
		}
	}
	for _, comment := range pull.Comments {
		if d.trustedComment(comment) && item.FindMarker(comment.Body).Kind == "" {
			found = append(found, remark{Comment: comment, whole: strings.TrimSpace(comment.Body)})
		}
	}
	return slices.DeleteFunc(found, func(r remark) bool { return r.whole == "" || isCommand(r.Body) })
}
