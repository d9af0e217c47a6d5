// Package health runs the real program's health report, audit trail and
// project board against the GitHub simulator.
package health

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/andon/andon/test/hub"
	"github.com/andon/andon/test/puppet"
	"github.com/andon/andon/test/rig"
	"github.com/andon/andon/test/tools"
)

// repo is a repository, a scripted agent and a maintainer's machine.
type repo struct {
	*testing.T
	site   *rig.GitHub
	hub    *hub.Hub
	agent  *puppet.Server
	person hub.Person
	home   string
	// env inherits nothing.
	env []string
}

func start(t *testing.T) *repo {
	t.Parallel()
	tools.Package(t, "@octokit/openapi")
	r := &repo{T: t, agent: puppet.Start(), home: t.TempDir(), env: []string{"PATH=/usr/bin:/bin", "GIT_CONFIG_NOSYSTEM=1"}}
	t.Cleanup(r.agent.Close)
	var err error
	r.site, err = rig.NewGitHub(map[string]string{
		".andon/config.yml": "verify: {commands: ['true']}\nreview: {lenses: [bugs]}\n" + r.agent.Config(tools.Build(t, "test/puppet/agent")),
	})
	r.ok(err)
	t.Cleanup(func() { r.ok(r.site.Close()) })
	r.hub, r.person = r.site.Hub, r.site.Hub.As(rig.Maintainer)
	r.configure("")
	return r
}

func (r *repo) ok(err error) {
	r.Helper()
	if err != nil {
		r.Fatal(err)
	}
}

func (r *repo) configure(config string) {
	r.ok(os.WriteFile(filepath.Join(r.home, "config.yml"), []byte(config), 0o600))
}

func (r *repo) command(home string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(r.Context(), tools.Andon(r), append(args, r.site.Flag(), "--no-sandbox", "--config", filepath.Join(r.home, "config.yml"))...)
	cmd.Dir, cmd.Env = home, slices.Concat(r.site.Env(), r.env, []string{"HOME=" + home})
	return cmd
}

// exits runs a command, and gives all that it printed.
func (r *repo) exits(code int, args ...string) string {
	r.Helper()
	cmd := r.command(r.home, args...)
	out, _ := cmd.CombinedOutput()
	if cmd.ProcessState.ExitCode() != code {
		r.Fatalf("andon %v: %v, want exit %d:\n%s", args, cmd.ProcessState, code, out)
	}
	return string(out)
}

func (r *repo) andon(args ...string) string {
	r.Helper()
	return r.exits(0, args...)
}

func (r *repo) open(title string) string {
	r.Helper()
	number, err := r.person.OpenIssue(title, "Please.")
	r.ok(err)
	return strconv.Itoa(number)
}

func (r *repo) willAsk() {
	r.agent.Queue("triage", puppet.Act{Answer: `{"verdict": "needs_info", "summary": "Unclear.", "questions": ["Which one?"]}`})
}

// writes counts the requests and pushes that changed something while do ran.
func (r *repo) writes(do func()) int {
	r.hub.ResetCounts()
	do()
	return r.hub.Counts().Writes + r.hub.Counts().Pushes
}

func (r *repo) shows(out string, patterns ...string) {
	r.Helper()
	for _, pattern := range patterns {
		if !regexp.MustCompile(pattern).MatchString(out) {
			r.Errorf("no %q in:\n%s", pattern, out)
		}
	}
}

func equal[T any](r *repo, what string, got, want T) {
	r.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		r.Errorf("%s (-want +got):\n%s", what, diff)
	}
}
