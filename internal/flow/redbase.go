package flow

import (
	"slices"

	"github.com/andon/andon/internal/forge"
	"github.com/andon/andon/internal/item"
)

// RedBase is what sweeps remember of the base branch's CI, until it is green.
type RedBase struct {
	// Failed has the id of each check's first failure, by its name.
	Failed map[string]string `json:"failed,omitempty"`
	// Reported are the checks that an issue has been opened for, and Log a digest of their output.
	Reported []string `json:"reported,omitempty"`
	Log      string   `json:"log,omitempty"`
}

// OutsideChecks are those of the repository's own CI.
func OutsideChecks(checks []forge.Check, ci item.CI) []forge.Check {
	return slices.DeleteFunc(slices.Clone(checks), func(c forge.Check) bool {
		return c.Name == VerifyStatus || c.Name == ReviewStatus || slices.Contains(ci.Own, c.Workflow)
	})
}

// Green reports whether CI has run, and passed.
func Green(checks []forge.Check) bool {
	return len(checks) > 0 && !slices.ContainsFunc(checks, func(c forge.Check) bool { return c.State != forge.CheckPassed })
}

// Sort tells the checks that have failed for the first time, and are to be run
// again, from those that have failed twice. While any runs, both wait.
func (r RedBase) Sort(checks []forge.Check) (once, twice []forge.Check) {
	for _, check := range checks {
		switch first, known := r.Failed[check.Name]; {
		case check.State == forge.CheckPending:
			return nil, nil
		case check.State != forge.CheckFailed:
		case !known:
			once = append(once, check)
		case first != check.ID:
			twice = append(twice, check)
		}
	}
	return once, twice
}

// Remember notes first failures.
func (r *RedBase) Remember(failed []forge.Check) {
	if r.Failed == nil {
		r.Failed = map[string]string{}
	}
	for _, check := range failed {
		r.Failed[check.Name] = check.ID
	}
}

// Unreported reports whether any of the checks has had no issue.
func (r RedBase) Unreported(checks []forge.Check) bool {
	return slices.ContainsFunc(checks, func(c forge.Check) bool { return !slices.Contains(r.Reported, c.Name) })
}
