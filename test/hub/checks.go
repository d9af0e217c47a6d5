package hub

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

var (
	statusStates  = []string{"error", "failure", "pending", "success"}
	runningStates = []string{"queued", "in_progress", "waiting", "requested", "pending"}
	conclusions   = []string{
		"action_required", "cancelled", "failure", "neutral", "skipped", "stale", "startup_failure", "success", "timed_out",
	}
)

func (c Check) running() bool { return slices.Contains(runningStates, c.State) }
func (c Check) good() bool {
	return c.State == "success" || c.State == "neutral" || c.State == "skipped"
}

func (c Check) continues(old Check) bool {
	return c.Run && old.Run && old.Workflow == c.Workflow && old.Name == c.Name && old.running()
}

func (h *Hub) addCheck(commit string, check Check) (Check, error) {
	if !h.repo.has(commit) {
		return Check{}, invalid("No commit found for SHA: " + commit)
	}
	check.ID, check.At = h.nextID(), h.Now()
	// A run that has not ended is updated; one that has stays beside its repeat.
	kept := slices.DeleteFunc(slices.Clone(h.checks[commit]), func(old Check) bool {
		return check.continues(old) || check.Run && old.Run && old.Workflow == check.Workflow && old.Name == ""
	})
	if i := slices.IndexFunc(h.checks[commit], check.continues); i >= 0 {
		check.ID = h.checks[commit][i].ID
	}
	kept = append(kept, check)
	h.checks[commit] = kept
	return check, nil
}

func (h *Hub) setStatus(a actor, commit string, status Check) (Check, error) {
	if err := cmp.Or(a.mayWrite("statuses", "write"), atMost("Description", status.Description, 140)); err != nil {
		return Check{}, err
	}
	if strings.ContainsFunc(status.Description, func(r rune) bool { return r > 0xffff }) {
		return Check{}, invalid("Description doesn't accept 4-byte Unicode")
	}
	if !slices.Contains(statusStates, status.State) {
		return Check{}, invalid("State is not included in the list")
	}
	status.Name, status.By, status.Run = cmp.Or(status.Name, "default"), a.login, false
	status, err := h.addCheck(commit, status)
	if err == nil {
		h.emitStatus(a, commit, status)
	}
	return status, err
}

// SetCheckRun reports a check run on a commit, from a workflow if run names one
// and otherwise from an App. Once none of that source's runs is still going, it
// raises workflow_run or check_suite.
func (h *Hub) SetCheckRun(commit string, run Check) error {
	if !run.running() && !slices.Contains(conclusions, run.State) {
		return fmt.Errorf("%q is not the status or conclusion of a check run", run.State)
	}
	return h.write(func() error {
		run.Run, run.By = true, "ci[bot]"
		if _, err := h.addCheck(commit, run); err != nil {
			return err
		}
		if s := h.suite(commit, run.Workflow); !s.running() {
			h.emitSuite(actor{account: h.account(run.By)}, commit, s)
		}
		return nil
	})
}

// suite sums up the runs from one source, as a Check with no name.
func (s *state) suite(commit, workflow string) Check {
	sum := Check{Run: true, Workflow: workflow, State: "success"}
	latest := map[string]Check{}
	for _, run := range s.checks[commit] {
		if run.Run && run.Workflow == workflow {
			sum.ID = min(cmp.Or(sum.ID, run.ID), run.ID)
			latest[run.Name], sum.Event = run, cmp.Or(run.Event, sum.Event)
		}
	}
	for _, run := range s.checks[commit] {
		if latest[run.Name].ID == run.ID && !run.good() && !sum.running() {
			sum.State = run.State
		}
	}
	return sum
}

func (s *state) suites(commit string) []Check {
	var all []Check
	for _, run := range s.checks[commit] {
		if run.Run && !slices.ContainsFunc(all, func(c Check) bool { return c.Workflow == run.Workflow }) {
			all = append(all, s.suite(commit, run.Workflow))
		}
	}
	return all
}

// rollup is every check run, repeats included, and the last status of each name.
func (s *state) rollup(commit string) []Check {
	var all []Check
	for _, check := range s.checks[commit] {
		if !check.Run {
			all = slices.DeleteFunc(all, func(c Check) bool { return !c.Run && strings.EqualFold(c.Name, check.Name) })
		}
		if check.Name != "" {
			all = append(all, check)
		}
	}
	return all
}

func (s *state) passed(commit, name string) bool {
	for _, check := range slices.Backward(s.checks[commit]) {
		if check.Name == name {
			return check.good()
		}
	}
	return false
}
