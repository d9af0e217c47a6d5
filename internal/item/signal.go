package item

import "time"

// Verb is what a person asked for.
type Verb string

// The verbs. Help stands for a command that is none of the others.
const (
	Start   Verb = "run"
	Approve Verb = "approve"
	Revise  Verb = "revise"
	Reply   Verb = "reply"
	Stop    Verb = "stop"
	Resume  Verb = "resume"
	Cancel  Verb = "cancel"
	Examine Verb = "review"
	Dismiss Verb = "dismiss"
	Rebase  Verb = "rebase"
	Help    Verb = "help"
)

// Cap names a limit that a person can lift once.
type Cap string

// The caps.
const (
	CapIssue Cap = "issue_usd"
	CapDay   Cap = "day_usd"
	CapPulls Cap = "open_prs"
	// CapRival is someone else's pull request for the issue.
	CapRival Cap = "rival"
	// These hold back the review of someone else's pull request: it is a
	// draft, has had many rounds, or changes Andon's own files.
	CapDraft  Cap = "draft"
	CapRounds Cap = "rounds"
	CapOwn    Cap = "own"
)

// Signal is something that a person did, and what Andon made of it.
type Signal struct {
	// ID is that of the comment, review or label event.
	ID   string    `json:"id"`
	Verb Verb      `json:"verb"`
	By   string    `json:"by"`
	At   time.Time `json:"at"`
	Text string    `json:"text,omitempty"`
	// Ignored says why the signal had no effect.
	Ignored string `json:"ignored,omitempty"`

	// Phase and Commit are what it applied to.
	Phase  Phase  `json:"phase,omitempty"`
	Commit string `json:"commit,omitempty"`
	// FromReview is a request that came as a review or a remark. It adds to the
	// work, but is no answer to a stop, a cap or an edit.
	FromReview bool `json:"from_review,omitempty"`
	// Remark is a plain comment, which may ask for nothing.
	Remark bool `json:"remark,omitempty"`
	// Lines are the IDs of the line comments that Text holds.
	Lines []string `json:"lines,omitempty"`
	// Findings are the ids that it dismissed, in the review's Round.
	Findings []string `json:"findings,omitempty"`
	Round    int      `json:"round,omitempty"`
	// TriageOnly is a start that allows nothing beyond triage.
	TriageOnly bool `json:"triage_only,omitempty"`
	// Vouches is the digest of the title and body that the person had in view.
	Vouches string `json:"vouches,omitempty"`
	Lifts   Lift   `json:"lifts,omitzero"`
}

// Lift is what resuming does about the particular halt that it answers.
type Lift struct {
	Cap Cap `json:"cap,omitempty"`
	// Pull was closed unmerged, and is to be replaced.
	Pull int `json:"pull,omitempty"`
	// Branch was deleted, so the phase starts afresh.
	Branch bool `json:"branch,omitempty"`
	// Copilot is waited for no longer, in its first Sessions.
	Copilot  bool `json:"copilot,omitempty"`
	Sessions int  `json:"sessions,omitempty"`
	// Update merges the base first, in case the fault has been mended there.
	Update bool `json:"update,omitempty"`
}
