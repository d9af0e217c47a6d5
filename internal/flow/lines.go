package flow

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/andon/andon/internal/forge"
	"github.com/andon/andon/internal/item"
	"github.com/andon/andon/internal/text"
)

const inReplyTo = "\n\nIn reply to:\n"

// lines are the line comments of a review that trusted people wrote, and that
// are not Andon's. Each dates from when others could first see it.
func (d *decider) lines(review forge.Review) []forge.LineComment {
	var lines []forge.LineComment
	for _, line := range review.Comments {
		if line.At.Before(review.At) {
			line.At = review.At
		}
		if d.trustedComment(line.Comment()) && item.FindMarker(line.Body).Kind == "" {
			lines = append(lines, line)
		}
	}
	return lines
}

func isCommand(body string) bool {
	_, _, is := text.Command(body)
	return is
}

func lineText(line forge.LineComment) string {
	return strings.TrimSpace(fmt.Sprintf("On %s:\n%s", forge.Location(line.Path, line.Line), line.Body))
}

// lineSignals are the commands in a pull request's line comments.
func (d *decider) lineSignals(pull forge.Pull, phase item.Phase) []item.Signal {
	var signals []item.Signal
	for _, review := range pull.Reviews {
		for _, line := range d.lines(review) {
			signal, ok := command(line.Comment())
			switch {
			case !ok || pull.State != forge.PullOpen:
				continue
			case signal.Verb == item.Revise:
				signal = d.lineRequest(pull, line, signal)
			case signal.Verb != item.Stop && signal.Verb != item.Help:
				signal = ignored(signal, "only revise and stop count in a line comment; write it in the conversation")
			}
			signal.Phase = cmp.Or(signal.Phase, phase)
			signals = append(signals, signal)
		}
	}
	return signals
}

// lineRequest gives a reply the start of its thread, since it may say no more than "fix".
func (d *decider) lineRequest(pull forge.Pull, line forge.LineComment, signal item.Signal) item.Signal {
	bare := signal.Text == ""
	signal.Text, signal.Lines = lineText(line), []string{line.ID}
	all := pull.LineComments()
	at := slices.IndexFunc(all, func(c forge.LineComment) bool { return c.ID == line.Answers })
	if at < 0 {
		return signal
	}
	switch first := all[at].Comment(); {
	case d.trustedComment(first), d.s.Ours(d.l, first.Author) && (first.Edited == nil || first.Edited.By == first.Author || d.trusted(first.Edited.By)):
		signal.Text = text.Cut(signal.Text+inReplyTo+first.Body, maxSignalText)
	case bare:
		return ignored(signal, "it answers someone who is not a maintainer, whose words are not passed on; say after the command what to change")
	}
	return signal
}

// cameWith tells a review's own comments from the replies that are filed under it.
func cameWith(review forge.Review, line forge.LineComment) bool {
	return line.Author == review.Author && (line.Answers == "" || !line.At.After(review.At))
}
