package flow

import (
	"cmp"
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
			signals = append(signals, slices.Concat(d.reviewSignals(pull, ""), d.lineSignals(pull, ""))...)
		}
		for _, phase := range item.Phases() {
			if pull.Branch == d.l.Branch(phase) && !d.foreign() {
				signals = slices.Concat(signals, d.commentSignals(pull.Comments, phase), d.reviewSignals(pull, phase), d.lineSignals(pull, phase), d.remarkSignals(pull, phase))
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

// reviewBody is "" unless trusted people wrote all of it.
func (d *decider) reviewBody(review forge.Review) string {
	if !d.trustedComment(forge.Comment{Author: review.Author, Edited: review.Edited}) || item.FindMarker(review.Body).Kind != "" {
		return ""
	}
	return strings.TrimSpace(review.Body)
}

// withLines makes one request of a review's words and the line comments that came
// with them. A command among those is a signal of its own.
func (d *decider) withLines(signal item.Signal, words string, review forge.Review) item.Signal {
	parts := []string{words}
	for _, line := range d.lines(review) {
		if !isCommand(line.Body) && cameWith(review, line) {
			parts, signal.Lines = append(parts, lineText(line)), append(signal.Lines, line.ID)
		}
	}
	signal.Text = text.Cut(strings.TrimSpace(strings.Join(parts, "\n\n")), maxSignalText)
	return signal
}

func (d *decider) reviewSignals(pull forge.Pull, phase item.Phase) []item.Signal {
	if pull.State != forge.PullOpen {
		return nil
	}
	var signals []item.Signal
	for _, review := range pull.Reviews {
		signal, body := item.Signal{ID: review.ID, By: review.Author.Login, At: review.At, Phase: phase, Commit: review.Commit}, d.reviewBody(review)
		typed, commands := command(forge.Comment{ID: review.ID, Body: body, Author: review.Author, At: review.At})
		switch {
		case !d.trusted(review.Author) || item.FindMarker(review.Body).Kind != "":
			continue
		case commands && (review.Verdict != forge.ChangesRequested || d.foreign()):
			signal.Verb, signal.Phase = typed.Verb, cmp.Or(typed.Phase, phase)
			signal = d.withLines(signal, typed.Text, review)
		// A verdict on someone else's work is not addressed to Andon.
		case d.foreign():
			continue
		case review.Verdict == forge.ChangesRequested:
			signal.Verb, signal.FromReview = item.Revise, true
			signal = d.withLines(signal, body, review)
		case review.Verdict == forge.Approved && d.gate(phase) == config.GateApprove:
			signal.Verb = item.Approve
		default:
			continue
		}
		signals = append(signals, signal)
	}
	return signals
}
