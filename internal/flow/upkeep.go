package flow

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/andon/andon/internal/forge"
	"github.com/andon/andon/internal/item"
)

const (
	// maxCIRepairs is how many repairs red CI gets before a person is asked.
	maxCIRepairs = 2
	// rerunPatience is how long a re-run may take to show up.
	rerunPatience = 10 * time.Minute
)

func (d *decider) update(state State, phase item.Phase) Decision {
	step := Update{Phase: phase, Head: d.h.Work(phase).Head, Onto: d.s.BaseCommit, Ships: d.brief(phase, Brief{}).Ships}
	return working(state, "Merging in the base branch, which has moved.", step)
}

// conflict gives the agent one try, unless the files are not its to write.
func (d *decider) conflict(phase item.Phase, w *item.Work) Decision {
	why := "The change conflicts with the base branch in these files. Merge the base into the branch and push."
	halt := waiting(NeedsHuman, why, item.Resume, "try again").withOutput(strings.Join(w.Conflict.Files, "\n"))
	switch {
	case phase.IsDocument(), d.learning(), w.Repairs[item.ForConflict] > 0, slices.ContainsFunc(w.Conflict.Files, d.cfg.IsProtected):
	case d.uninvited():
		halt.Next = Hint{item.Rebase, "have Andon resolve that"}
	default:
		return d.author(phase, item.ForConflict, "Resolving a conflict with the base branch.", Brief{Conflict: w.Conflict})
	}
	return halt
}

// upkeep keeps a finished change mergeable while it waits at its gate.
func (d *decider) upkeep(state State, w *item.Work, pull *forge.Pull) (Decision, bool) {
	if w.Base != d.s.BaseCommit && (d.s.Conflicting || pull.Behind) {
		return d.update(state, item.Implementation), true
	}
	var failed []forge.Check
	var ids []string
	for _, check := range OutsideChecks(pull.Checks, d.s.CI) {
		// A workflow cannot be run again until all its jobs have ended.
		if check.State == forge.CheckPending || pull.Head != w.Head {
			return Decision{}, false
		}
		if check.State == forge.CheckFailed {
			failed, ids = append(failed, check), append(ids, check.ID)
		}
	}
	if len(failed) == 0 {
		return Decision{}, false
	}
	slices.Sort(ids)
	look := Diagnose{Commit: w.Head, Base: d.s.BaseCommit, Failed: failed, IDs: ids, MendsBase: d.l.Chore == item.ChoreRedBase}
	diagnose := func() (Decision, bool) { return working(state, "CI failed. Finding out why.", look), true }
	last := w.Diagnosis
	switch {
	case last == nil || last.Commit != w.Head:
		look.Rerun = true
		return diagnose()
	case last.Found == item.CIRerun && slices.Equal(ids, last.Checks) && d.s.Now.Before(w.DiagnosedAt.Add(rerunPatience)):
		return Decision{State: state, WaitsOn: CI, Why: "CI failed, and is being run once more.", Recheck: d.s.Now.Add(ciRecheck)}, true
	case last.Found == item.CIOnBase && last.Base == d.s.BaseCommit:
		return waiting(state, "CI fails, and it fails on the base branch too, so nothing is spent on it. Andon looks again when the base moves.", "", "").
			withDetail(listChecks(failed, forge.CheckFailed)), true
	case last.Found == item.CIMended && w.Base != d.s.BaseCommit:
		return d.update(state, item.Implementation), true
	case last.Found == item.CIOpaque && slices.Equal(ids, last.Checks):
		return waiting(state, "CI failed, and Andon cannot read its log. It will not merge unless a re-run passes.", item.Revise, "have it repaired").
			withDetail(listChecks(failed, forge.CheckFailed)), true
	case last.Found != item.CILogged:
		look.WasOnBase = last.Found == item.CIOnBase
		return diagnose()
	case w.Repairs[item.ForCI] >= maxCIRepairs, w.Idle == item.ForCI:
		return waiting(NeedsHuman, fmt.Sprintf("CI still fails after %s.", Count(w.Repairs[item.ForCI], "repair")), item.Revise, "say how to mend it").
			withDetail(listChecks(failed, forge.CheckFailed)).withOutput(last.Failure.Output), true
	}
	return d.author(item.Implementation, item.ForCI, "Repairing what CI found.", Brief{Failure: last.Failure, InCI: true}), true
}

// readRedCI gets the log of a head that fails, for a repair that a person has asked for.
func (d *decider) readRedCI(w *item.Work) (Decision, bool) {
	pull := d.pull(item.Implementation)
	if pull == nil || pull.Head != w.Head || w.Diagnosis != nil && w.Diagnosis.Commit == w.Head {
		return Decision{}, false
	}
	look := Diagnose{Commit: w.Head, Base: d.s.BaseCommit, MendsBase: d.l.Chore == item.ChoreRedBase}
	for _, check := range OutsideChecks(pull.Checks, d.s.CI) {
		if check.State == forge.CheckFailed {
			look.Failed, look.IDs = append(look.Failed, check), append(look.IDs, check.ID)
		}
	}
	slices.Sort(look.IDs)
	return working(Implementing, "Reading why CI failed.", look), len(look.Failed) > 0
}

func listChecks(checks []forge.Check, state forge.CheckState) string {
	var lines []string
	for _, check := range checks {
		if check.State == state {
			lines = append(lines, strings.TrimSpace("- "+check.Name+" "+check.URL))
		}
	}
	return strings.Join(lines, "\n")
}
