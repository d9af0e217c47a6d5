package e2e

import (
	"encoding/json"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/andon/andon/test/model"
	"github.com/andon/andon/test/rig"
	"github.com/andon/andon/test/tools"
)

// actRunner runs the sample workflow and action.yml with act, on this machine.
type actRunner struct {
	*world
	site *rig.GitHub
	// action is the part of the source tree that the Action needs.
	action string
}

func newActRunner(w *world, site *rig.GitHub) actRunner {
	t, action := w.t, w.t.TempDir()
	for _, dir := range []string{"cmd", "internal"} {
		must(t, os.CopyFS(filepath.Join(action, dir), os.DirFS(filepath.Join(tools.Root(), dir))))
	}
	for _, name := range []string{"action.yml", "go.mod", "go.sum"} {
		content, err := os.ReadFile(filepath.Join(tools.Root(), name))
		must(t, err)
		must(t, os.WriteFile(filepath.Join(action, name), content, 0o644))
	}
	goEnv, err := exec.Command("go", "env", "GOROOT", "GOCACHE", "GOMODCACHE").Output()
	must(t, err)
	folders := strings.Split(string(goEnv), "\n")
	w.addToPath(filepath.Join(folders[0], "bin", "go"))
	w.setenv("GOCACHE="+folders[1], "GOMODCACHE="+folders[2], "GOPROXY=off", "ACT_DISABLE_VERSION_CHECK=1")
	return actRunner{world: w, site: site, action: action}
}

// actRun is what a workflow run showed.
type actRun struct {
	started      bool
	outputs      map[string]string
	log, summary string
}

// on runs the workflow for a waiting event, and drops the others.
func (r actRunner) on(name string) actRun {
	t, hub, dir := r.t, r.site.Hub, r.t.TempDir()
	t.Helper()
	events := r.site.Events()
	at := slices.IndexFunc(events, func(e rig.Event) bool { return e.Name == name })
	if at < 0 {
		t.Fatalf("no %s event would start the workflow", name)
	}
	event := events[at]
	workflow, err := os.ReadFile(filepath.Join(tools.Root(), "examples", "andon.yml"))
	must(t, err)
	must(t, rig.WriteFiles(dir, map[string]string{".github/workflows/andon.yml": string(workflow), "event.json": string(event.Payload)}))
	act := exec.CommandContext(t.Context(), tools.Program(t, "act"), event.Name, "--eventpath=event.json", "--json",
		"--platform=ubuntu-latest=-self-hosted", "--container-daemon-socket=-", "--action-offline-mode",
		"--no-cache-server", "--cache-server-addr=127.0.0.1", "--artifact-server-addr=127.0.0.1",
		"--local-repository=andon/andon@main="+r.action,
		"--secret=GITHUB_TOKEN="+r.site.RunnerToken, "--secret=ANTHROPIC_API_KEY="+model.Key,
		"--env=GITHUB_REPOSITORY="+hub.FullName(), "--env=GITHUB_SERVER_URL="+hub.URL,
		"--env=GITHUB_API_URL="+hub.APIURL(), "--env=GITHUB_GRAPHQL_URL="+hub.GraphQLURL(), "--env=RUNNER_ENVIRONMENT=self-hosted")
	act.Dir, act.Env = dir, r.env
	out, err := act.CombinedOutput()
	if err != nil {
		t.Fatalf("act %s: %v\n%s", event.Name, err, out)
	}
	run := actRun{outputs: map[string]string{}}
	for line := range strings.Lines(string(out)) {
		var entry struct{ Msg, Step, Command, Name, Arg, Content string }
		_ = json.Unmarshal([]byte(line), &entry)
		run.log += entry.Msg + "\n"
		run.started = run.started || entry.Step != ""
		switch entry.Command {
		case "set-output":
			run.outputs[entry.Name] = entry.Arg
		case "summary":
			run.summary += entry.Content
		}
	}
	return run
}

func (run actRun) expect(t *testing.T, outputs map[string]string) {
	t.Helper()
	if !maps.Equal(run.outputs, outputs) {
		t.Fatalf("the outputs are %v, want %v\n%s", run.outputs, outputs, run.log)
	}
}

func TestWorkflowTakesAnIssueToDone(t *testing.T) {
	tools.Program(t, "act")
	w := newWorld(t, implementing(greet))
	site := w.github(configured("verify: {commands: [grep hello greeting.txt]}"))
	runner, maintainer := newActRunner(w, site), site.As(rig.Maintainer)

	_, err := maintainer.OpenIssue("Add a greeting", "It should say hello.")
	must(t, err)
	run := runner.on("issues")
	run.expect(t, map[string]string{
		"stage": "review", "executed": "true", "result": "success", "state": "review-approved", "issue": "1", "pr_number": "2", "cost_usd": "0.0270",
	})
	shows(t, run.summary, `^## Issue 1: Add a greeting$`, "`grep hello greeting.txt` \\| passed", `/pull/2$`)
	pulls, err := site.Pulls()
	must(t, err)
	if len(pulls) != 1 || pulls[0].State != "open" || !slices.Equal(slices.Sorted(slices.Values(pulls[0].Statuses)), []string{"andon/review success", "andon/verify success"}) {
		t.Fatalf("want one ready pull request with both statuses, got %+v", pulls)
	}
	shows(t, pulls[0].Body, `^Closes #1$`)

	other, err := site.As("stranger").OpenIssue("A question", "")
	must(t, err)
	must(t, maintainer.Comment(other, "Thanks, I will look."))
	if run := runner.on("issue_comment"); run.started {
		t.Errorf("a plain comment started the job:\n%s", run.log)
	}

	must(t, maintainer.Merge(2))
	run = runner.on("pull_request")
	run.expect(t, map[string]string{
		"stage": "none", "executed": "true", "result": "success", "state": "done", "issue": "1", "pr_number": "2", "cost_usd": "0.0000",
	})
	if issue, err := site.Issue(1); err != nil || issue.Open || !slices.Contains(issue.Labels, "andon:done") || site.Hub.Branch(pulls[0].Branch) != "" {
		t.Errorf("want the issue done and its branch gone, got %+v (%v)", issue, err)
	}
}

func TestExamplesPassActionlint(t *testing.T) {
	t.Parallel()
	workflows, err := filepath.Glob(filepath.Join(tools.Root(), "examples", "*.y*ml"))
	if must(t, err); len(workflows) == 0 {
		t.Fatal("examples has no workflow")
	}
	for _, path := range workflows {
		content, err := os.ReadFile(path)
		must(t, err)
		// Gitea names an action by its whole URL, which is all that sets it apart.
		workflow := strings.ReplaceAll(string(content), "uses: https://github.com/", "uses: ")
		// Named by its path, the Action is checked too, and the inputs given to it.
		dir := t.TempDir()
		action, err := os.ReadFile(filepath.Join(tools.Root(), "action.yml"))
		must(t, err)
		must(t, rig.WriteFiles(dir, map[string]string{
			".git/HEAD": "", "action/action.yml": string(action),
			".github/workflows/published.yml": workflow,
			".github/workflows/local.yml":     strings.ReplaceAll(workflow, "andon/andon@main", "./action"),
		}))
		lint := exec.Command(tools.Program(t, "actionlint"))
		lint.Dir, lint.Env = dir, tools.Env(t)
		if out, err := lint.CombinedOutput(); err != nil {
			t.Errorf("%s: %v\n%s", filepath.Base(path), err, out)
		}
	}
}
