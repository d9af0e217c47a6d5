package item

import "slices"

// Verification is one run of the project's checks on a clean checkout.
type Verification struct {
	Commit string `json:"commit"`
	// Discovered means that the commands were not configured.
	Discovered bool `json:"discovered,omitempty"`
	// Checks ran in this order and stopped at the first failure. Setup
	// commands are listed only when they fail. None means that the project
	// has no checks.
	Checks       []Check   `json:"checks,omitempty"`
	RefusedHosts []string  `json:"refused_hosts,omitempty"`
	Concerns     []Concern `json:"concerns,omitempty"`
	Evals        []Eval    `json:"evals,omitempty"`
	// Proof is nil unless the change has both tests and other files.
	Proof *Proof `json:"proof,omitempty"`
}

// EvalOutcome is how one eval went.
type EvalOutcome string

// The outcomes of an eval.
const (
	EvalPassed  EvalOutcome = "pass"
	EvalFailed  EvalOutcome = "fail"
	EvalSkipped EvalOutcome = "skip"
)

// Eval is one case's result. Detail says why it failed or was skipped.
type Eval struct {
	ID      string      `json:"id"`
	Outcome EvalOutcome `json:"outcome"`
	Rule    string      `json:"rule,omitempty"`
	Detail  string      `json:"detail,omitempty"`
}

// Regressions lists the evals that failed.
func Regressions(evals []Eval) []Eval {
	return slices.DeleteFunc(slices.Clone(evals), func(e Eval) bool { return e.Outcome != EvalFailed })
}

// The kinds of concern.
const (
	DeletedTest   = "deleted test"
	AddedSkip     = "added skip"
	ChangedChecks = "changed check"
)

// Concern is a way in which a change may have made its checks easier to pass.
type Concern struct {
	Kind   string `json:"kind"`
	Path   string `json:"path"`
	Detail string `json:"detail,omitempty"`
}

// Proof is how the checks went on the base, with the change's test files alone.
type Proof struct {
	TestFiles  int  `json:"test_files"`
	FailOnBase bool `json:"fail_on_base"`
}

// Check is one command's result.
type Check struct {
	Command string `json:"command"`
	Setup   bool   `json:"setup,omitempty"`
	// Eval means that this is no command, but the evals that failed.
	Eval    bool    `json:"eval,omitempty"`
	Passed  bool    `json:"passed"`
	Seconds float64 `json:"seconds"`
	// Output is an excerpt, kept for a failure only.
	Output string `json:"output,omitempty"`
	// Fingerprint is equal for two runs that failed in the same way.
	Fingerprint string `json:"fingerprint,omitempty"`
}

// Failure is the check that failed, or nil.
func (v Verification) Failure() *Check {
	for i, check := range v.Checks {
		if !check.Passed {
			return &v.Checks[i]
		}
	}
	return nil
}

// FailsLike reports whether both runs failed, and in the same way.
func (v Verification) FailsLike(other Verification) bool {
	ours, theirs := v.Failure(), other.Failure()
	return ours != nil && theirs != nil && ours.Command == theirs.Command && ours.Fingerprint == theirs.Fingerprint
}
