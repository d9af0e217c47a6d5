package e2e

import (
	"os/exec"
	"slices"
	"testing"

	"github.com/andon/andon/test/puppet"
	"github.com/andon/andon/test/rig"
	"github.com/andon/andon/test/tools"
)

// workflowWorld runs any workflow under act, with the scripted agent.
type workflowWorld struct {
	actRunner
	agent *puppet.Server
}

func newWorkflowWorld(t *testing.T, config string) workflowWorld {
	tools.Program(t, "act")
	w, agent := newWorld(t, implementing(greet)), puppet.Start()
	t.Cleanup(agent.Close)
	files := map[string]string{".andon/config.yml": config + "verify: {commands: ['true']}\n" + agent.Config(tools.Build(t, "test/puppet/agent"))}
	return workflowWorld{newActRunner(w, w.github(files)), agent}
}

// deliver runs a workflow for the latest event of a name.
func (w workflowWorld) deliver(workflow, name string) actRun {
	t, hub := w.t, w.site.Hub
	t.Helper()
	events := slices.DeleteFunc(w.site.Events(), func(e rig.Event) bool { return e.Name != name })
	run := w.action.act(w.env, workflow, events[len(events)-1], "--platform=ubuntu-latest-8-cores=-self-hosted",
		"--secret=GITHUB_TOKEN="+w.site.RunnerToken, "--env=GITHUB_REPOSITORY="+hub.FullName(), "--env=GITHUB_SERVER_URL="+hub.URL,
		"--env=GITHUB_API_URL="+hub.APIURL(), "--env=GITHUB_GRAPHQL_URL="+hub.GraphQLURL())
	if run.err != nil {
		t.Fatalf("act %s: %v\n%s", name, run.err, run.log)
	}
	return run
}

func TestTheLargeRunnerStartsOnlyForCode(t *testing.T) {
	w := newWorkflowWorld(t, oneLens)
	split, maintainer := read(t, tools.Root(), "examples", "split.yml"), w.site.As(rig.Maintainer)
	w.agent.Queue("triage", puppet.Act{Answer: puppet.Triage("medium")})
	_, err := maintainer.OpenIssue("Add a greeting", "")
	must(t, err)
	// The outputs are those of the last job that ran, and a second would have done nothing.
	w.deliver(split, "issues").expect(t, map[string]string{"state": "plan-in-review", "executed": "true", "due": ""})

	must(t, maintainer.Merge(2))
	w.deliver(split, "pull_request").expect(t, map[string]string{"state": "review-approved", "stage": "review", "due": ""})
}

func TestATranslatedWorkflowStartsOnTheOldLabel(t *testing.T) {
	checkout := t.TempDir()
	must(t, rig.WriteFiles(checkout, map[string]string{
		".github/workflows/old.yml": "on: issues\njobs:\n  a:\n    steps:\n      - uses: ./.github/actions/issue-auto-implement\n",
	}))
	_, err := rig.Git(checkout, "init", "--quiet")
	must(t, err)
	cmd := exec.Command(tools.Andon(t), "init", "--forge=github", "--action=acme/andon@v1")
	cmd.Dir, cmd.Env = checkout, offline(t)
	must(t, cmd.Run())

	w := newWorkflowWorld(t, read(t, checkout, ".andon", "config.yml"))
	maintainer := w.site.As(rig.Maintainer)
	issue, err := maintainer.OpenIssue("Add a greeting", "")
	must(t, err)
	must(t, maintainer.Label(issue, "automation/auto-implement"))
	w.deliver(read(t, checkout, ".github", "workflows", "andon.yml"), "issues").expect(t, map[string]string{"state": "review-approved"})
	if got, err := w.site.Issue(issue); err != nil || !slices.Contains(got.Labels, "automation:review-approved") {
		t.Errorf("want the state under the old prefix, got %v (%v)", got.Labels, err)
	}
}
