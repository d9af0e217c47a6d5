package item

import "github.com/andon/andon/internal/forge"

// Scope is what one round of review looks at. Code works it out from the diff.
type Scope struct {
	Commit string `json:"commit"`
	// Since is the commit of the last complete round, if the lenses are shown
	// only what has changed after it.
	Since string `json:"since,omitempty"`
	// Lenses have something to judge.
	Lenses []string `json:"lenses"`
	// SetAside are lock and generated files, and Unread others that are not
	// text or did not fit. Reviewers are told their names only.
	SetAside []string `json:"set_aside,omitempty"`
	Unread   []string `json:"unread,omitempty"`
	// Own are the changed files that configure or instruct Andon.
	Own []string `json:"own,omitempty"`
}

// Posted is a round of review that is on a pull request. A review cannot be
// taken back, and a read that lags would not show it.
type Posted struct {
	Pull    int           `json:"pull"`
	Commit  string        `json:"commit"`
	Verdict forge.Verdict `json:"verdict"`
}

// Conflict is a merge of the base that git could not make.
type Conflict struct {
	Phase Phase    `json:"phase"`
	Onto  string   `json:"onto"`
	Files []string `json:"files"`
}

// What a look at red CI can find.
const (
	// CIRerun has been asked to run again.
	CIRerun = "rerun"
	// CIOnBase fails on the base too. CIMended did, and no longer does.
	CIOnBase = "on-base"
	CIMended = "mended"
	// CILogged has a log to repair from, and CIOpaque has none.
	CILogged = "logged"
	CIOpaque = "opaque"
)

// Diagnosis is what a look at a head's red CI found.
type Diagnosis struct {
	Commit string `json:"commit"`
	// Base is the tip of the base that it was compared with.
	Base string `json:"base"`
	// Checks are the ids of the failed checks.
	Checks  []string `json:"checks"`
	Found   string   `json:"found"`
	Failure *Check   `json:"failure,omitempty"`
}

// Foreign is someone else's pull request, which Andon only reviews and, when
// asked, repairs.
type Foreign struct {
	Branch string `json:"branch"`
}
