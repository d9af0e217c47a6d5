package item

import (
	"time"

	"github.com/andon/andon/internal/config"
)

// Outcome is how an agent call ended. It is empty while the call runs, and
// stays so if its process dies.
type Outcome string

// The outcomes of a call.
const (
	Answered  Outcome = "answered"
	Malformed Outcome = "malformed"
	Failed    Outcome = "failed"
	// Unfinished ran out of turns or time.
	Unfinished Outcome = "unfinished"
	OverBudget Outcome = "over-budget"
	// Interrupted and Throttled are not the agent's fault and cost no attempt.
	Interrupted Outcome = "interrupted"
	Throttled   Outcome = "throttled"
)

// Reason is why an author was called again.
type Reason string

// The reasons for a repair. The first call of a phase has none.
const (
	ForCheck    Reason = "check"
	ForFindings Reason = "findings"
	ForRequest  Reason = "request"
	ForGuard    Reason = "guard"
	ForCI       Reason = "ci"
	ForConflict Reason = "conflict"
)

// Call is one agent call, recorded before it starts and again when it ends.
type Call struct {
	// ID counts from 1 within the ledger.
	ID     int          `json:"id"`
	Stage  config.Stage `json:"stage"`
	Lens   string       `json:"lens,omitempty"`
	Reason Reason       `json:"reason,omitempty"`
	// Input identifies what was asked: a digest of the conversation for
	// triage, and otherwise the commit that the call worked from.
	Input string `json:"input,omitempty"`
	// Unvouched means that it read a stranger's text that no trusted person
	// had vouched for, so its answer may not start any writing.
	Unvouched   bool    `json:"unvouched,omitempty"`
	ReservedUSD float64 `json:"reserved_usd"`

	Outcome      Outcome   `json:"outcome,omitempty"`
	CostUSD      float64   `json:"cost_usd"`
	Seconds      float64   `json:"seconds,omitempty"`
	Error        string    `json:"error,omitempty"`
	RetryAt      time.Time `json:"retry_at,omitzero"`
	RefusedHosts []string  `json:"refused_hosts,omitempty"`

	Triage   *Triage   `json:"triage,omitempty"`
	Authored *Authored `json:"authored,omitempty"`
	Review   *Review   `json:"review,omitempty"`
	Lessons  *Lessons  `json:"lessons,omitempty"`
	// Questions are those that a spec or plan leaves for a maintainer.
	Questions []string `json:"questions,omitempty"`
	// Checklist is the plan's, as the call left it.
	Checklist []Task `json:"checklist,omitempty"`
	// Missteps are drawn from the transcript, which only one machine has.
	Missteps []Misstep `json:"missteps,omitempty"`
	// Change is what an author left, whether or not it finished.
	Change *Change `json:"change,omitempty"`
}

// Misstep is a command that the implementer tried and the project lacks.
type Misstep struct {
	Command string `json:"command"`
	// Said is the line of its output that shows this.
	Said string `json:"said"`
}

// Spent is the call's cost. One that never reported counts in full.
func (c Call) Spent() float64 {
	if c.Outcome == "" {
		return c.ReservedUSD
	}
	return c.CostUSD
}

// Change is a commit that Andon made from an agent's files. Work that is not
// yet published is always one commit, so a repair replaces it.
type Change struct {
	// Commit equals Parent if the agent's files did not differ from it.
	Commit string `json:"commit"`
	Parent string `json:"parent"`
	// Base is the commit of the base branch that the work includes.
	Base string `json:"base"`
	// Protected paths were changed. Withheld ones were left out, for holding
	// a secret or for their size.
	Protected []string `json:"protected,omitempty"`
	Withheld  []string `json:"withheld,omitempty"`
	// Concerns are tests that a repair took out of the change itself, which no
	// diff against the base would show.
	Concerns []Concern `json:"concerns,omitempty"`
}
