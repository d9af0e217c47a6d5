package flow

import (
	"maps"
	"slices"
	"strings"

	"github.com/andon/andon/internal/forge"
	"github.com/andon/andon/internal/item"
)

// maxReports is how many issues one check can get before it has passed again.
const maxReports = 2

// RedBase is what sweeps remember of the checks that fail on the base branch,
// each by its key, until it passes.
type RedBase map[string]Redness

// Redness is one check's first failure, and what has been done about it.
type Redness struct {
	Commit string `json:"commit"`
	ID     string `json:"id"`
	// Reports counts its issues. Log is a digest of the output in the latest.
	Reports int    `json:"reports,omitempty"`
	Log     string `json:"log,omitempty"`
}

// Sweeps reports whether an event that names no item calls for a sweep. The end
// of CI on one of the repository's own branches does, where it could show a red
// base or be the second run that confirms one.
func Sweeps(e forge.Event, watchesBase bool) bool {
	return e.Kind == forge.EventSweep || watchesBase && e.Kind == forge.EventChecked && e.Branch != "" && !strings.HasPrefix(e.Branch, forge.CopilotBranches)
}

// CheckKey tells apart jobs of one name in two workflows.
func CheckKey(c forge.Check) string { return c.Workflow + "/" + c.Name }

// OutsideChecks are those of the repository's own CI.
func OutsideChecks(checks []forge.Check, ci item.CI) []forge.Check {
	return slices.DeleteFunc(slices.Clone(checks), func(c forge.Check) bool {
		return c.Name == VerifyStatus || c.Name == ReviewStatus || slices.Contains(ci.Own, c.Workflow)
	})
}

// BaseChecks are those that tell of a commit on the base branch. A run that a
// stranger's comment started could put their words in its log.
func BaseChecks(checks []forge.Check, ci item.CI) []forge.Check {
	return slices.DeleteFunc(OutsideChecks(checks, ci), func(c forge.Check) bool { return c.Incidental || c.Skipped })
}

// Without is the memory less the checks that have passed.
func (r RedBase) Without(checks []forge.Check) RedBase {
	left := RedBase{}
	maps.Copy(left, r)
	for _, check := range checks {
		if check.State == forge.CheckPassed {
			delete(left, CheckKey(check))
		}
	}
	return left
}

// Mended reports whether CI passes, with every check that was reported among those that ran.
func (r RedBase) Mended(checks []forge.Check) bool {
	return len(checks) > 0 && !slices.ContainsFunc(checks, func(c forge.Check) bool { return c.State != forge.CheckPassed }) &&
		!slices.ContainsFunc(slices.Collect(maps.Values(r.Without(checks))), func(red Redness) bool { return red.Reports > 0 })
}

// Sort tells the checks that have failed for the first time, and are to be run
// again, from those that have failed twice. While any runs, both wait.
func (r RedBase) Sort(checks []forge.Check) (once, twice []forge.Check) {
	for _, check := range checks {
		switch first, known := r[CheckKey(check)]; {
		case check.State == forge.CheckPending:
			return nil, nil
		case check.State != forge.CheckFailed:
		case !known:
			once = append(once, check)
		case first.ID != check.ID:
			twice = append(twice, check)
		}
	}
	return once, twice
}

// Deserves reports whether checks that have failed twice get an issue. Once
// they have had one, that takes a merged repair and then a different log.
func (r RedBase) Deserves(checks []forge.Check, repaired bool, log string) bool {
	return slices.ContainsFunc(checks, func(c forge.Check) bool {
		red := r[CheckKey(c)]
		return red.Reports == 0 || repaired && red.Reports < maxReports && red.Log != log
	})
}
