package render

import (
	"fmt"
	"slices"

	"github.com/andon/andon/internal/flow"
	"github.com/andon/andon/internal/item"
	"github.com/andon/andon/internal/review"
)

// Track is the stages of the route, and which one is in hand. For an issue that
// is done, that is one past the last.
func (s Status) Track() (stops []string, at int) {
	phases := s.Phases
	if s.Triage == nil || len(phases) == 0 {
		phases = []item.Phase{item.Implementation}
	}
	switch {
	case s.Ledger.Chore == item.ChoreLearn:
		stops = []string{"learn"}
	case s.Ledger.Chore != "":
		stops = []string{"implement"}
	case !s.IsPull:
		stops = []string{"triage"}
		for _, phase := range phases {
			stops = append(stops, string(phase.Stage()))
		}
	}
	stops = append(stops, "review", "merge")
	switch {
	case s.State == flow.Done:
		return stops, len(stops)
	case s.State == flow.ReviewApproved:
		return stops, len(stops) - 1
	case s.Ledger.Chore == "" && (s.Triage == nil || s.State == flow.Triaged || s.Triage.Verdict != item.Ready):
		return stops, 0
	case slices.Contains([]flow.State{flow.InReview, flow.ReviewStuck, "failed:review"}, s.State):
		return stops, len(stops) - 2
	}
	return stops, max(slices.Index(stops, string(s.Phase.Stage())), 0)
}

// Typed is a command as it is typed in a terminal, less its flags.
func Typed(verb item.Verb, issue int) string {
	command := fmt.Sprintf("andon %s %d", verb, issue)
	if takesText(verb) {
		command += ` "..."`
	}
	return command
}

// Commented is a command as it is written in a comment.
func Commented(verb item.Verb) string {
	command := "/andon " + string(verb)
	if takesText(verb) {
		command += " …"
	}
	return command
}

// Round is the review of the change as it stands.
func (s Status) Round() review.Round { return s.round }

// Proof says what the change's own tests show, or that it has no checks; or "".
func (s Status) Proof() string {
	if s.Verification != nil && len(s.Verification.Checks) == 0 {
		return noChecks
	}
	return proof(s.Verification)
}

// Verdict says how the review passed, or "" if it has not.
func (s Status) Verdict() string {
	if !s.round.Passed() {
		return ""
	}
	return s.reviewEvidence(flow.Complete)
}
