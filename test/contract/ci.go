package contract

import (
	"errors"

	"github.com/andon/andon/internal/forge"
)

var ciCases = map[string]func(suite){
	"any commit has checks":                  suite.readsAnyChecks,
	"a failed job has a log, and runs again": suite.rerunsJob,
}

func (s suite) ci() forge.CI {
	s.Helper()
	ci, ok := s.Forge.(forge.CI)
	s.need(ok, "CI of its own")
	return ci
}

func (s suite) onlyCheck(commit string) forge.Check {
	s.Helper()
	checks, err := s.ci().Checks(s.Context(), commit)
	s.ok(err)
	equal(s, "checks", len(checks), 1)
	return checks[0]
}

func (s suite) readsAnyChecks() {
	ci, commit := s.ci(), s.Push(DefaultBranch, map[string]string{"a.txt": "a\n"})
	checks, err := ci.Checks(s.Context(), commit)
	s.ok(err)
	equal(s, "checks before any", checks, nil)

	status := forge.Check{Name: "elsewhere", State: forge.CheckFailed}
	s.ok(s.Forge.SetStatus(s.Context(), commit, status))
	first := s.onlyCheck(commit)
	status.ID = first.ID
	equal(s, "check", s.onlyCheck(commit), status)
	s.ok(s.Forge.SetStatus(s.Context(), commit, status))
	if s.onlyCheck(commit).ID == first.ID {
		s.Errorf("a second report has the first's id, %q", first.ID)
	}
	s.fails(ci.Rerun(s.Context(), first), errors.ErrUnsupported)
	_, err = ci.Log(s.Context(), first)
	s.fails(err, errors.ErrUnsupported)
}

func (s suite) rerunsJob() {
	s.need(s.FailJob != nil, "jobs that can be run again")
	ci, issue, head := s.ci(), s.open("Wanted"), s.propose(branch, false).Head
	job := forge.Check{Workflow: "ci.yml", Name: "test"}
	s.FailJob(head, job, "first\nFAIL é\n")
	first := s.pull(issue).Checks[0]
	equal(s, "the check, read by its commit", s.onlyCheck(head), first)
	s.ok(ci.Rerun(s.Context(), first))
	equal(s, "state", s.onlyCheck(head).State, forge.CheckPending)

	s.FailJob(head, job, "second\n")
	second := s.onlyCheck(head)
	equal(s, "state", second.State, forge.CheckFailed)
	for check, want := range map[forge.Check]string{first: "first\nFAIL é\n", second: "second\n"} {
		log, err := ci.Log(s.Context(), check)
		s.ok(err)
		equal(s, "log", log, want)
	}
	if second.ID == first.ID {
		s.Errorf("a second run has the first's id, %q", first.ID)
	}
}
