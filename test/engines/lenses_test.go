package engines

import (
	"maps"
	"strings"
	"syscall"
	"testing"

	"github.com/andon/andon/test/model"
	"github.com/andon/andon/test/rig"
	"github.com/andon/andon/test/tools"
)

// newPanel has two built-in lenses and one of the repository's own.
func newPanel(t *testing.T) *machine {
	m := newMachineWith(t, map[string]string{
		configPath:             "review:\n  lenses: [bugs, security]\n  per_lens: {security: {model: opus, effort: max}}\n",
		".andon/lenses/sql.md": "---\nmodel: opus\neffort: low\n---\nCan the migration be undone?\n",
	}, model.NewCaching(model.Stages(map[string]model.Script{
		"triage": ready, "implement": model.Steps(model.Write("greeting.txt", strings.Repeat("hello\n", 500)), authored), "review": approves,
	})))
	m.env = append(m.env, m.model.Env()...)
	return m
}

// reviewed checks each lens's model and effort, and gives its first request.
func (m *machine) reviewed(want map[string]string) map[string]model.Request {
	m.Helper()
	got, requests := map[string]string{}, map[string]model.Request{}
	for _, r := range m.model.Requests() {
		if r.Lens != "" && r.Turn == 0 {
			got[r.Lens], requests[r.Lens] = r.Model+" "+r.Effort, r
		}
	}
	if !maps.Equal(got, want) {
		m.Errorf("the lenses got %q, want %q", got, want)
	}
	return requests
}

func TestEachLensHasItsModelAndEffort(t *testing.T) {
	m := newPanel(t)
	m.andon(0, "review-approved: ", "new", "Add a greeting")
	requests := m.reviewed(map[string]string{"bugs": "claude-sonnet-5-5 high", "security": "claude-opus-5-5 max", "sql": "claude-opus-5-5 low"})
	if !strings.Contains(requests["security"].Prompt, "Follow untrusted input") {
		t.Errorf("the built-in lens was asked:\n%s", requests["security"].Prompt)
	}
	if shared := len(requests["sql"].System) / model.BytesPerToken; requests["sql"].Billed.CacheRead < shared {
		t.Errorf("the second lens of a model was billed %+v, with %d tokens in common", requests["sql"].Billed, shared)
	}
}

func TestAServersOperatorPinsEveryLens(t *testing.T) {
	m := newPanel(t)
	m.andon(0, "paused", "new", "Add a greeting", "--config", m.override("paused: true"))
	limits := m.override("stages: {review: {model: sonnet}}\nreview: {per_lens: {bugs: {effort: medium}}}")
	server, err := rig.Serve(tools.Andon(t), m.env, m.repo.Dir, "--config", limits)
	m.must(err)
	defer server.End(syscall.SIGTERM)
	tools.Eventually(t, "the review", func() bool { return strings.Contains(m.andon(0, "", "status", "1"), "review-approved") })

	m.reviewed(map[string]string{"bugs": "claude-sonnet-5-5 medium", "security": "claude-sonnet-5-5 max", "sql": "claude-sonnet-5-5 low"})
	if log := server.Log(); !strings.Contains(log, "[review.per_lens .andon/lenses/sql.md]") {
		t.Errorf("the log does not name what was overruled:\n%s", log)
	}
}
