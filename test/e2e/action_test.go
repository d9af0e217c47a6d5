package e2e

import (
	"encoding/json"
	"os/exec"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/andon/andon/test/model"
	"github.com/andon/andon/test/puppet"
	"github.com/andon/andon/test/rig"
	"github.com/andon/andon/test/tools"
)

// usesAndon finds the Action in a workflow, whatever location stands there.
var usesAndon = regexp.MustCompile(`uses: \S+/andon@\S+`)

// actRun is what a workflow run showed.
type actRun struct {
	started      bool
	outputs      map[string]string
	log, summary string
	err          error
}

// act runs a workflow on this machine, with the Action from p.
func (p *published) act(env []string, workflow string, event rig.Event, flags ...string) actRun {
	t, dir := p.t, p.t.TempDir()
	must(t, rig.WriteFiles(dir, map[string]string{
		".github/workflows/andon.yml": usesAndon.ReplaceAllString(workflow, "uses: acme/andon@v1"), "event.json": string(event.Payload),
	}))
	act := exec.CommandContext(t.Context(), tools.Program(t, "act"), append(flags, event.Name, "--eventpath=event.json", "--json",
		"--platform=ubuntu-latest=-self-hosted", "--container-daemon-socket=-", "--action-offline-mode",
		"--no-cache-server", "--cache-server-addr=127.0.0.1", "--artifact-server-addr=127.0.0.1",
		"--local-repository=acme/andon@v1="+p.dir, "--env=RUNNER_ENVIRONMENT=self-hosted")...)
	act.Dir, act.Env = dir, append(slices.Clip(env), "ACT_DISABLE_VERSION_CHECK=1")
	out, err := act.CombinedOutput()
	run := actRun{outputs: map[string]string{}, err: err}
	for line := range strings.Lines(string(out)) {
		var entry struct{ Msg, Step, Command, Name, Arg, Content string }
		if json.Unmarshal([]byte(line), &entry) != nil {
			entry.Msg = line
		}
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

// actRunner runs the sample workflow, with the built program as the Action's release.
type actRunner struct {
	*world
	site   *rig.GitHub
	action *published
}

func newActRunner(w *world, site *rig.GitHub) actRunner {
	action := newPublished(w.t)
	action.release(read(w.t, w.program))
	return actRunner{world: w, site: site, action: action}
}

// on runs the workflow for a waiting event, and drops the others.
func (r actRunner) on(name string) actRun {
	t, hub := r.t, r.site.Hub
	t.Helper()
	events := r.site.Events()
	at := slices.IndexFunc(events, func(e rig.Event) bool { return e.Name == name })
	if at < 0 {
		t.Fatalf("no %s event would start the workflow", name)
	}
	run := r.action.act(r.env, read(t, tools.Root(), "examples", "andon.yml"), events[at],
		"--secret=GITHUB_TOKEN="+r.site.RunnerToken, "--secret=ANTHROPIC_API_KEY="+model.Key,
		"--env=GITHUB_REPOSITORY="+hub.FullName(), "--env=GITHUB_SERVER_URL="+hub.URL,
		"--env=GITHUB_API_URL="+hub.APIURL(), "--env=GITHUB_GRAPHQL_URL="+hub.GraphQLURL())
	if run.err != nil {
		t.Fatalf("act %s: %v\n%s", name, run.err, run.log)
	}
	return run
}

func (run actRun) expect(t *testing.T, outputs map[string]string) {
	t.Helper()
	for name, want := range outputs {
		if got, set := run.outputs[name]; !set || got != want {
			t.Fatalf("the outputs are %v, want %s=%s\n%s", run.outputs, name, want, run.log)
		}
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
		"stage": "review", "due": "", "executed": "true", "result": "success", "state": "review-approved", "issue": "1", "pr_number": "2", "cost_usd": "0.0270",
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

func TestWorkflowTakesTheLargeRoute(t *testing.T) {
	tools.Slow(t, "the quick route also runs under act")
	tools.Program(t, "act")
	document := func(markdown string) model.Script {
		return model.Steps(model.Answer(`{"title": "add a greeting", "summary": "About the greeting.", "markdown": "` + markdown + `"}`))
	}
	w := newWorld(t, model.Stages(map[string]model.Script{
		"triage":    model.Steps(model.Answer(puppet.Triage("large"))),
		"spec":      document(`# Spec\n\nThe greeting is in lower case.`),
		"plan":      document(`# Plan\n\n- [ ] Write greeting.txt`),
		"implement": greet, "review": model.Steps(approved),
	}))
	site := w.github(configured(oneLens + "verify: {commands: [grep hello greeting.txt]}"))
	runner, maintainer := newActRunner(w, site), site.As(rig.Maintainer)

	_, err := maintainer.OpenIssue("Add a greeting", "It should say hello.")
	must(t, err)
	run := runner.on("issues")
	for i, state := range []string{"spec-in-review", "plan-in-review", "review-approved"} {
		run.expect(t, map[string]string{"result": "success", "state": state, "pr_number": strconv.Itoa(i + 2)})
		must(t, maintainer.Merge(i+2))
		run = runner.on("pull_request")
	}
	run.expect(t, map[string]string{"result": "success", "state": "done"})

	// Each run began on an empty disk, and still had what the earlier ones wrote.
	shows(t, w.requests("plan")[0].Prompt, `The greeting is in lower case`)
	shows(t, w.requests("implement")[0].Prompt, `Write greeting.txt`)
	greeting, err := site.Hub.Git("show", rig.DefaultBranch+":greeting.txt")
	must(t, err)
	shows(t, greeting, `^hello$`)
}
