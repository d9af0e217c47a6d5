package github_test

import (
	"errors"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/andon/andon/internal/forge"
	"github.com/andon/andon/test/hub"
)

// job reports a job of ci.yml, and reads it back.
func (r *rig) job(commit, name, state, log string) forge.Check {
	check(r.hub.SetCheckRun(commit, hub.Check{Workflow: "ci.yml", Name: name, State: state, Log: log}))
	for _, c := range must(r.forge.Checks(r.Context(), commit)) {
		if c.Name == name {
			return c
		}
	}
	panic("no check named " + name)
}

func TestFailedJobsOfOneWorkflowAllRunAgainOnce(t *testing.T) {
	r := start(t)
	head, ctx := r.work(), t.Context()
	r.job(head, "lint", "success", "")
	linux := r.job(head, "linux", "failure", "")
	r.job(head, "macos", "in_progress", "")
	err := r.forge.Rerun(ctx, linux)
	if _, refused := errors.AsType[*forge.RefusedError](err); err == nil || refused {
		t.Errorf("while a job runs, error = %v", err)
	}
	macos := r.job(head, "macos", "timed_out", "")
	r.refused(r.adapter(r.hub.ActionsToken(hub.Permissions{"actions": "read"})).Rerun(ctx, linux), "actions: write")
	check(errors.Join(r.forge.Rerun(ctx, linux), r.forge.Rerun(ctx, macos), r.forge.Rerun(ctx, linux)))
	equal(t, "re-runs", r.hub.Reruns(), []hub.Rerun{{Commit: head, Workflow: "ci.yml", Name: "macos"}, {Commit: head, Workflow: "ci.yml", Name: "linux"}})
}

func TestOnlyActionsJobsRunAgain(t *testing.T) {
	r := start(t)
	head := r.work()
	check(r.hub.SetCheckRun(head, hub.Check{Name: "another App", State: "failure"}))
	check(r.hub.SetCheckRun(head, hub.Check{Workflow: "broken.yml", State: "startup_failure"}))
	checks := must(r.forge.Checks(t.Context(), head))
	equal(t, "checks", len(checks), 2)
	for _, c := range checks {
		equal(t, c.Name+" is unsupported", errors.Is(r.forge.Rerun(t.Context(), c), errors.ErrUnsupported), true)
	}
	_, err := r.forge.Checks(t.Context(), strings.Repeat("1", 40))
	equal(t, "an unknown commit is not found", errors.Is(err, forge.ErrNotFound), true)
}

// The simulator fails any test that sends its storage host a token.
func TestLogs(t *testing.T) {
	r := start(t)
	head, ctx := r.work(), t.Context()
	long := r.job(head, "long", "failure", strings.Repeat("é", 1_300_000)+"\nFAIL!\n")
	r.hub.Rename("elsewhere", "gadgets")
	log := must(r.forge.Log(ctx, long))
	if !strings.HasPrefix(log, "é") || !strings.HasSuffix(log, "é\nFAIL!\n") || len(log) > 1<<20 || len(log) < 1<<20-100 {
		t.Errorf("the log has %d bytes, from %q to %q", len(log), log[:10], log[len(log)-50:])
	}
	_, err := r.forge.Log(ctx, r.job(head, "expired", "failure", ""))
	equal(t, "an expired log is not found", errors.Is(err, forge.ErrNotFound), true)
	_, err = r.adapter(r.hub.ActionsToken(hub.Permissions{})).Log(ctx, long)
	r.refused(err, "actions: read")
}

func TestALogsSignedAddressStaysOutOfErrors(t *testing.T) {
	storage := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }))
	defer storage.Close()
	r := start(t)
	job := r.job(r.work(), "test", "failure", "FAIL\n")
	broken := hub.Fault{Status: http.StatusFound, Header: http.Header{"Location": {storage.URL + "/log?sig=signature"}}}
	r.fail(1, broken)
	equal(t, "log on a second try", must(r.forge.Log(t.Context(), job)), "FAIL\n")
	r.fail(99, broken)
	if _, err := r.forge.Log(t.Context(), job); err == nil || strings.Contains(err.Error(), "signature") {
		t.Errorf("error = %v", err)
	}
}
