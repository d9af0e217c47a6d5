package e2e

import (
	"fmt"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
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

func TestGhsLoginStandsInForAToken(t *testing.T) {
	program := tools.Program(t, "gh")
	w := newWorld(t, implementing(greet))
	site, settings := w.github(nil), t.TempDir()
	host := strings.TrimPrefix(site.Hub.URL, "http://")
	status := func() (string, error) {
		cmd := exec.CommandContext(t.Context(), w.program, "status", site.Flag())
		cmd.Dir, cmd.Env = t.TempDir(), offline(t, "PATH="+filepath.Dir(program)+":/usr/bin:/bin", "GH_CONFIG_DIR="+settings, "GH_HOST="+host, "GH_TELEMETRY=0")
		out, err := cmd.CombinedOutput()
		return string(out), err
	}
	out, _ := status()
	shows(t, out, "no token for")

	must(t, rig.WriteFiles(settings, map[string]string{
		"config.yml": "version: \"1\"\n",
		"hosts.yml":  fmt.Sprintf("%q: {user: %s, oauth_token: %s}\n", host, rig.Maintainer, site.Hub.PersonalToken(rig.Maintainer, nil)),
	}))
	if out, err := status(); err != nil {
		t.Errorf("%v\n%s", err, out)
	}
}
