// Package server runs `andon serve` as an operator would.
package server

import (
	"os"
	"path/filepath"
	"slices"
	"syscall"
	"testing"

	"github.com/andon/andon/test/puppet"
	"github.com/andon/andon/test/rig"
	"github.com/andon/andon/test/tools"
)

// files keep an issue to three calls of the agent.
func files(config string) map[string]string {
	return map[string]string{".andon/config.yml": "review: {lenses: [bugs]}\n" + config}
}

func onGitHub(t *testing.T, config string) *rig.GitHub {
	t.Helper()
	tools.Package(t, "@octokit/openapi")
	site, err := rig.NewGitHub(files(config))
	rig.Check(t, err)
	t.Cleanup(func() { rig.Check(t, site.Close()) })
	return site
}

// machine is where servers run, one after another.
type machine struct {
	t         *testing.T
	home, tmp string
	env       []string
}

func newMachine(t *testing.T, agent *puppet.Server, limits string, env ...string) machine {
	m := machine{t: t, home: t.TempDir(), tmp: t.TempDir()}
	m.env = append(tools.Env(t, env...), "HOME="+m.home, "TMPDIR="+m.tmp)
	rig.Check(t, os.WriteFile(filepath.Join(m.home, "limits.yml"), []byte(limits+agent.Config(tools.Build(t, "test/puppet/agent"))), 0o600))
	return m
}

func (m machine) start(args ...string) *rig.Server {
	m.t.Helper()
	s, err := rig.Serve(tools.Andon(m.t), m.env, append(args, "--config", filepath.Join(m.home, "limits.yml"))...)
	rig.Check(m.t, err)
	m.t.Cleanup(func() {
		if s.End(syscall.SIGTERM); m.t.Failed() {
			m.t.Log(s.Log())
		}
	})
	return s
}

// serve returns once the first sweep is done.
func (m machine) serve(args ...string) *rig.Server {
	m.t.Helper()
	s := m.start(args...)
	tools.Eventually(m.t, "the first sweep", func() bool { return metric(m.t, s, "andon_jobs_total", `kind="sweep"`) > 0 })
	return s
}

func (m machine) leftovers() []string {
	found, _ := filepath.Glob(filepath.Join(m.tmp, "*", "*"))
	return found
}

func metric(t *testing.T, s *rig.Server, name string, labels ...string) float64 {
	t.Helper()
	value, err := s.Metric(name, labels...)
	rig.Check(t, err)
	return value
}

func openIssue(t *testing.T, site rig.Hosted) int {
	t.Helper()
	issue, err := site.As(rig.Maintainer).OpenIssue("Add a feature", "It should do the thing.")
	rig.Check(t, err)
	return issue
}

func awaitState(t *testing.T, site rig.Site, number int, state string) {
	t.Helper()
	tools.Eventually(t, state, func() bool {
		issue, err := site.Issue(number)
		rig.Check(t, err)
		return slices.Contains(issue.Labels, "andon:"+state)
	})
}
