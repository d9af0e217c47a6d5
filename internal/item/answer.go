package item

// Verdict is what triage concluded.
type Verdict string

// The verdicts of triage.
const (
	Ready     Verdict = "ready"
	NeedsInfo Verdict = "needs_info"
	NoChange  Verdict = "no_change"
	Duplicate Verdict = "duplicate"
	Spam      Verdict = "spam"
)

// Route is the way that an issue takes through the line.
type Route string

// The routes.
const (
	Quick  Route = "quick"
	Medium Route = "medium"
	Large  Route = "large"
)

// Kind is the type of an issue.
type Kind string

// The types of issue.
const (
	Feature     Kind = "feature"
	Bug         Kind = "bug"
	Improvement Kind = "improvement"
	Chore       Kind = "chore"
)

// Size is a rough measure of a change.
type Size string

// Severity says whether a finding blocks: all but Minor do.
type Severity string

// The severities, gravest first.
const (
	Critical Severity = "critical"
	Major    Severity = "major"
	Minor    Severity = "minor"
)

// Triage is the triage agent's answer.
type Triage struct {
	Verdict   Verdict  `json:"verdict"`
	Route     Route    `json:"route,omitempty" jsonschema:"Required when the verdict is ready."`
	Type      Kind     `json:"type,omitempty"`
	Size      Size     `json:"size,omitempty"`
	Summary   string   `json:"summary" jsonschema:"One to three sentences for the maintainer: what is asked and why this verdict."`
	Questions []string `json:"questions,omitempty" jsonschema:"Required when the verdict is needs_info."`
	Cause     *Cause   `json:"cause,omitempty" jsonschema:"For a bug: the likeliest cause that you found in the code."`
}

// Cause is where triage suspects a bug to be.
type Cause struct {
	Path        string `json:"path"`
	Line        int    `json:"line"`
	Explanation string `json:"explanation"`
}

// Authored is what an author says of its change, be that code or a document.
type Authored struct {
	Title   string `json:"title" jsonschema:"A Conventional Commit subject for what you changed, at most 72 characters."`
	Summary string `json:"summary" jsonschema:"For the reviewer: what changed and why. If you changed nothing, the reason."`
}

// Review is one lens's answer.
type Review struct {
	Summary  string      `json:"summary" jsonschema:"One or two sentences: what you checked and what you concluded."`
	Findings []Finding   `json:"findings" jsonschema:"New problems only. Empty if there are none."`
	Resolved []string    `json:"resolved,omitempty" jsonschema:"The ids of open findings that the code now fixes."`
	Criteria []Criterion `json:"criteria,omitempty" jsonschema:"From the compliance lens only."`
}

// Grade is how far a criterion is met.
type Grade string

// The grades that Andon acts on. The others are partial and drifted.
const (
	Met    Grade = "met"
	Missed Grade = "missed"
)

// Criterion is one thing that the change must do.
type Criterion struct {
	Criterion string `json:"criterion"`
	Grade     Grade  `json:"grade"`
	Note      string `json:"note,omitempty" jsonschema:"Where it is met, or what is lacking."`
}

// Finding is one problem that a lens reported.
type Finding struct {
	Path       string   `json:"path,omitempty" jsonschema:"Relative to the repository root."`
	Line       int      `json:"line,omitempty" jsonschema:"As numbered in the diff. For a range, its last line."`
	StartLine  int      `json:"start_line,omitempty" jsonschema:"The first line of a range."`
	Deleted    bool     `json:"deleted,omitempty" jsonschema:"True if the lines are ones that the change removes."`
	Title      string   `json:"title" jsonschema:"The problem, in one line."`
	Body       string   `json:"body,omitempty" jsonschema:"What goes wrong, with which input, and how to fix it."`
	Suggestion string   `json:"suggestion,omitempty" jsonschema:"Exact text to replace the lines with, indentation included, if that is the whole fix."`
	Severity   Severity `json:"severity"`
	Confidence int      `json:"confidence" jsonschema:"From 0 to 100: how sure you are that the problem is real."`
	// InDiff is set by Andon: the forge will accept a comment on this line.
	InDiff bool `json:"in_diff,omitempty"`
}
