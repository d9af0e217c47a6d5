package flow

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/andon/andon/internal/config"
	"github.com/andon/andon/internal/forge"
	"github.com/andon/andon/internal/item"
	"github.com/andon/andon/internal/text"
)

// maxSignalText bounds what one signal adds to the ledger and to a prompt.
const maxSignalText = 32 << 10

// readSignals lists all that trusted people have done, oldest first.
func (d *decider) readSignals() []item.Signal {
	signals := d.commentSignals(d.s.Issue.Comments, "")
	for _, place := range d.places() {
		signals = append(signals, d.labelSignals(place)...)
	}
	for _, pull := range d.s.Issue.Pulls {
		signals = append(signals, d.threadSignals(pull)...)
		if d.foreign() {
			signals = append(signals, d.foreignLineRequests(pull)...)
		}
		for _, phase := range item.Phases() {
			// People's reviews of someone else's work are not addressed to Andon.
			if pull.Branch == d.l.Branch(phase) && !d.foreign() {
				signals = slices.Concat(signals, d.commentSignals(pull.Comments, phase), d.reviewSignals(pull, phase))
			}
		}
	}
	if d.s.Asked != "" {
		// Forges keep whole seconds, and their times are compared with this one.
		at := d.s.Now.Truncate(time.Second)
		signals = append(signals, item.Signal{ID: askedID + d.s.Now.Format(time.RFC3339Nano), Verb: item.Start, By: d.s.Asked, At: at})
	}
	slices.SortStableFunc(signals, func(a, b item.Signal) int { return a.At.Compare(b.At) })
	return signals
}

const askedID = "asked:"

func isAsked(s item.Signal) bool { return strings.HasPrefix(s.ID, askedID) }

// Verbs lists the commands that a comment can give.
func Verbs() []item.Verb {
	return []item.Verb{item.Start, item.Approve, item.Revise, item.Reply, item.Stop, item.Resume, item.Cancel, item.Examine, item.Dismiss, item.Rebase}
}

// command reads the verb and text of a comment, whoever wrote it.
func command(c forge.Comment) (item.Signal, bool) {
	word, argument, ok := text.Command(c.Body)
	if !ok || item.FindMarker(c.Body).Kind != "" {
		return item.Signal{}, false
	}
	signal := item.Signal{ID: c.ID, Verb: item.Verb(word), By: c.Author.Login, At: c.At, Text: text.Cut(argument, maxSignalText)}
	switch {
	case word == "fix":
		signal.Verb = item.Revise
	case word == "retry":
		signal.Verb = item.Resume
	case word == "start":
		signal.Verb = item.Start
	case !slices.Contains(Verbs(), signal.Verb):
		signal.Verb, signal.Text = item.Help, text.Line(word, 40)
	}
	if signal.Verb == item.Revise {
		signal.Phase, signal.Text = stageOption(signal.Text)
	}
	return signal, true
}

// IsPhaseName reports whether revise's --stage option takes name.
func IsPhaseName(name string) bool {
	phase, rest := stageOption("--stage " + name)
	return phase != "" && rest == ""
}

// stageOption takes a leading "--stage NAME" off a revise command.
func stageOption(argument string) (item.Phase, string) {
	for _, phase := range item.Phases() {
		for _, name := range []string{string(phase), string(phase.Stage())} {
			for _, option := range []string{"--stage " + name, "--stage=" + name} {
				if len(argument) >= len(option) && strings.EqualFold(argument[:len(option)], option) {
					return phase, strings.TrimSpace(argument[len(option):])
				}
			}
		}
	}
	return "", argument
}

func (d *decider) commentSignals(comments []forge.Comment, phase item.Phase) []item.Signal {
	var signals []item.Signal
	for _, comment := range comments {
		if signal, ok := command(comment); ok && d.trustedComment(comment) {
			if signal.Phase == "" {
				signal.Phase = phase
			}
			signals = append(signals, signal)
		}
	}
	return signals
}

// labelSignals reads each label's latest event only: an earlier one has been
// taken back.
func (d *decider) labelSignals(place labelled) []item.Signal {
	shown, _ := d.shown()
	var signals []item.Signal
	seen := map[string]bool{}
	for _, event := range slices.Backward(place.events) {
		name := strings.ToLower(event.Label)
		if seen[name] || !d.trusted(event.By) {
			continue
		}
		seen[name] = true
		signal := item.Signal{ID: event.ID, By: event.By.Login, At: event.At, Phase: place.phase}
		word, _ := labelWord(name, d.cfg)
		switch present := place.has(name); {
		case event.Added && present && strings.EqualFold(name, d.cfg.Trigger.Label):
			signal.Verb = item.Start
		case event.Added && present && word == labelRevise:
			signal.Verb = item.Revise
		case event.Added && present && word == labelRebase:
			signal.Verb = item.Rebase
		// Andon removes a state's label only after its comment has moved on,
		// so this removal is a person's even if the two share a login.
		case !event.Added && !present && shown.Halted() && State(word) == shown:
			signal.Verb = item.Resume
		default:
			continue
		}
		signals = append(signals, signal)
	}
	return signals
}

// threadSignals takes resolving a finding's thread for dismissing it.
func (d *decider) threadSignals(pull forge.Pull) []item.Signal {
	var signals []item.Signal
	for _, thread := range pull.Threads {
		if id := d.findingOf(thread); id != "" && thread.ResolvedBy != nil && d.trusted(*thread.ResolvedBy) {
			// A forge does not say when a thread was resolved.
			signals = append(signals, item.Signal{ID: threadID + thread.ID, Verb: item.Dismiss, By: thread.ResolvedBy.Login, At: thread.Last.At, Text: id})
		}
	}
	return signals
}

const threadID = "thread:"

// reviewText is a review with all its line comments, which make one request.
func reviewText(review forge.Review) string {
	parts := []string{review.Body}
	for _, comment := range review.Comments {
		parts = append(parts, lineText(comment))
	}
	return strings.TrimSpace(strings.Join(parts, "\n\n"))
}

func lineText(comment forge.LineComment) string {
	return strings.TrimSpace(fmt.Sprintf("On %s:\n%s", forge.Location(comment.Path, comment.Line), comment.Body))
}

func (d *decider) reviewSignals(pull forge.Pull, phase item.Phase) []item.Signal {
	if pull.State != forge.PullOpen {
		return nil
	}
	var signals []item.Signal
	for _, review := range pull.Reviews {
		signal := item.Signal{ID: review.ID, By: review.Author.Login, At: review.At, Phase: phase, Commit: review.Commit}
		typed, isCommand := command(forge.Comment{ID: review.ID, Body: review.Body, Author: review.Author, At: review.At})
		switch {
		case !d.trusted(review.Author) || item.FindMarker(review.Body).Kind != "":
			continue
		case isCommand && review.Verdict != forge.ChangesRequested:
			review.Body = typed.Text
			signal.Verb, signal.Text, signal.Phase = typed.Verb, text.Cut(reviewText(review), maxSignalText), cmp.Or(typed.Phase, phase)
		case review.Verdict == forge.ChangesRequested:
			signal.Verb, signal.Text, signal.FromReview = item.Revise, text.Cut(reviewText(review), maxSignalText), true
		case asksOnALine(review):
			signal.Verb, signal.Text = item.Revise, d.lineRequest(pull, review)
		case review.Verdict == forge.Approved && d.gate(phase) == config.GateApprove:
			signal.Verb = item.Approve
		default:
			continue
		}
		signals = append(signals, signal)
	}
	return signals
}
