package e2e

import (
	"os/exec"
	"slices"
	"testing"

	"github.com/andon/andon/test/model"
	"github.com/andon/andon/test/rig"
	"github.com/andon/andon/test/tools"
)

func TestAnIssueOpenedWithGhIsDelivered(t *testing.T) {
	program := tools.Program(t, "gh")
	w := newWorld(t, implementing(greet))
	site := w.github(configured(oneLens + "trigger: {on_open: ignore}\n"))
	env := tools.Env(t, site.Hub.CLIEnv(t, rig.Maintainer)...)
	gh := func(args ...string) string {
		t.Helper()
		cmd := exec.CommandContext(t.Context(), program, args...)
		cmd.Dir, cmd.Env = t.TempDir(), env
		out, err := cmd.CombinedOutput()
		if err != nil {
			t.Fatalf("gh %v: %v\n%s", args, err, out)
		}
		return string(out)
	}

	must(t, site.Hub.As(rig.Maintainer).CreateLabel("andon"))
	shows(t, gh("issue", "create", "--title=Add a greeting", "--body=It should say hello.", "--label=andon"), `/issues/1$`)
	runner := rig.Runner{Site: site, Program: w.program, Env: append(w.env, "INPUT_ANTHROPIC_API_KEY="+model.Key)}
	_, err := runner.Deliver()
	must(t, err)

	shows(t, w.requests("implement")[0].Prompt, `It should say hello\.`)
	shows(t, gh("pr", "view", "2", "--json=state,isDraft,body"), `"state":"OPEN"`, `"isDraft":false`, `Closes #1`)
	if issue, err := site.Issue(1); err != nil || !slices.Contains(issue.Labels, "andon:review-approved") {
		t.Errorf("want the issue approved, got %+v (%v)", issue, err)
	}
}
