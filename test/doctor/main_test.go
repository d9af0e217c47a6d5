// Package doctor runs andon doctor and andon uninstall against repositories in
// which one thing after another is wrong.
package doctor

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/andon/andon/test/gitea"
	"github.com/andon/andon/test/hub"
	"github.com/andon/andon/test/puppet"
	"github.com/andon/andon/test/rig"
	"github.com/andon/andon/test/tools"
)

const (
	configPath   = ".andon/config.yml"
	workflowPath = ".github/workflows/andon.yml"
	passing      = "verify: {commands: ['true']}\nreview: {lenses: [bugs]}\n"
	workflow     = `on:
  issues:
  issue_comment:
  pull_request: {types: [closed]}
  pull_request_review:
  pull_request_review_comment:
  schedule: [{cron: "17 */6 * * *"}]
permissions: {contents: write, issues: write, pull-requests: write, statuses: write, checks: read, actions: read}
jobs:
  andon:
    runs-on: ubuntu-latest
    steps:
      - uses: tools/andon@v1
        with:
          anthropic_api_key: ${{ secrets.ANTHROPIC_API_KEY }}
`
)

type files = map[string]string

// world is a repository, the scripted agent and a person's machine.
type world struct {
	t     *testing.T
	site  rig.Site
	agent *puppet.Server
	dir   string
	env   []string
	hub   *hub.Hub
}

func newWorld(t *testing.T, given files, open func(*world, files) (rig.Site, error)) *world {
	t.Parallel()
	tools.Program(t, "bwrap")
	w := &world{t: t, agent: puppet.Start(), dir: t.TempDir()}
	t.Cleanup(w.agent.Close)
	all := files{"README.md": "A project.\n"}
	maps.Copy(all, given)
	if all[configPath] = cmp.Or(all[configPath], passing); !strings.Contains(all[configPath], "agent:") {
		all[configPath] += w.agent.Config(tools.Build(t, "test/puppet/agent"))
	}
	var err error
	w.site, err = open(w, all)
	must(t, err)
	t.Cleanup(func() { must(t, w.site.Close()) })
	w.env = tools.Env(t, append(w.site.Env(), "GIT_CONFIG_NOSYSTEM=1")...)
	return w
}

func locally(t *testing.T, given files) *world {
	return newWorld(t, given, func(w *world, all files) (rig.Site, error) { return rig.NewLocal(w.dir, all) })
}

// onGitHub has an administrator at the terminal, and the secret that the workflow names.
func onGitHub(t *testing.T, given files) *world {
	tools.Package(t, "@octokit/openapi")
	return newWorld(t, given, func(w *world, all files) (rig.Site, error) {
		site, err := rig.NewGitHub(all)
		if err == nil {
			w.hub = site.Hub
			w.hub.AddUser(rig.Maintainer, "admin")
			w.hub.Administer(func(a *hub.Administration) { a.Secrets = []string{"ANTHROPIC_API_KEY"} })
		}
		return site, err
	})
}

func onGitea(t *testing.T, options gitea.RepoOptions, given files) *world {
	server := gitea.Shared(t)
	return newWorld(t, given, func(_ *world, all files) (rig.Site, error) { return rig.NewGiteaWith(server, options, all) })
}

func (w *world) setenv(variables ...string) { w.env = append(w.env, variables...) }

// clone makes the working directory a checkout of the hosted repository.
func (w *world) clone() {
	w.git(w.dir, "clone", "--quiet", w.site.PushURL(), ".")
	w.git(w.dir, "remote", "set-url", "origin", strings.TrimPrefix(w.site.Flag(), "--repo="))
}

func (w *world) git(dir string, args ...string) string {
	w.t.Helper()
	out, err := rig.Git(dir, args...)
	must(w.t, err)
	return out
}

// refs lists Andon's refs and branches.
func (w *world) refs() string {
	return w.git(w.site.GitDir(), "for-each-ref", "--format=%(refname)", "refs/andon", "refs/heads/andon")
}

// process is a command that has been started.
type process struct {
	*exec.Cmd
	t              *testing.T
	stdout, stderr strings.Builder
}

func (w *world) start(args ...string) *process {
	p := &process{t: w.t, Cmd: exec.CommandContext(w.t.Context(), tools.Andon(w.t), append(args, w.site.Flag())...)}
	p.Dir, p.Env, p.Stdout, p.Stderr = w.dir, w.env, &p.stdout, &p.stderr
	must(w.t, p.Start())
	return p
}

// exits waits for the code, and gives all that was printed.
func (p *process) exits(code int) string {
	p.t.Helper()
	err := p.Wait()
	if p.ProcessState.ExitCode() != code {
		p.t.Fatalf("%v: %v, want exit code %d\n%s%s", p.Args[1:], err, code, &p.stdout, &p.stderr)
	}
	return p.stdout.String() + p.stderr.String()
}

func (w *world) andon(code int, args ...string) string {
	w.t.Helper()
	return w.start(args...).exits(code)
}

// report has each finding of --json as a line: "about/check outcome: says => remedy".
func (p *process) report(code int) string {
	p.t.Helper()
	p.exits(code)
	var report struct {
		OK       bool
		Findings []struct{ About, Check, Outcome, Says, Output, Remedy string }
	}
	must(p.t, json.Unmarshal([]byte(p.stdout.String()), &report))
	var lines strings.Builder
	for _, f := range report.Findings {
		fmt.Fprintf(&lines, "%s/%s %s: %s => %s\n", f.About, f.Check, f.Outcome, strings.Join(strings.Fields(f.Says+" "+f.Output), " "), f.Remedy)
		if f.Outcome == "failed" && f.Remedy == "" {
			p.t.Errorf("the failure of %s has no remedy", f.Check)
		}
	}
	if report.OK != (code == 0) {
		p.t.Errorf("ok is %t with exit code %d", report.OK, code)
	}
	return lines.String()
}

func (w *world) doctor(code int, args ...string) string {
	w.t.Helper()
	return w.start(slices.Concat([]string{"doctor", "--json"}, args)...).report(code)
}

// shows checks that a text matches each pattern, and none that starts with "!".
func (w *world) shows(text string, patterns ...string) {
	w.t.Helper()
	var wrong []string
	for _, pattern := range patterns {
		if expression, absent := strings.CutPrefix(pattern, "!"); regexp.MustCompile("(?m)"+expression).MatchString(text) == absent {
			wrong = append(wrong, pattern)
		}
	}
	if len(wrong) > 0 {
		w.t.Errorf("these do not hold:\n  %s\nof:\n%s", strings.Join(wrong, "\n  "), text)
	}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
