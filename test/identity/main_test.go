// Package identity runs the real program as each identity, and looks at which
// token or signature reached the forge.
package identity

import (
	"crypto/rand"
	"crypto/rsa"
	"crypto/x509"
	"encoding/pem"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/andon/andon/test/hub"
	"github.com/andon/andon/test/puppet"
	"github.com/andon/andon/test/rig"
	"github.com/andon/andon/test/tools"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// Keys are slow to make, so the tests share two.
var mainKey, otherKey = sync.OnceValue(newKey), sync.OnceValue(newKey)

func newKey() *rsa.PrivateKey { return must(rsa.GenerateKey(rand.Reader, 2048)) }

func inPEM(kind string, der []byte) string {
	return string(pem.EncodeToMemory(&pem.Block{Type: kind, Bytes: der}))
}

func pkcs1(key *rsa.PrivateKey) string {
	return inPEM("RSA PRIVATE KEY", x509.MarshalPKCS1PrivateKey(key))
}

// project is a repository whose agent is scripted.
type project struct {
	*testing.T
	site  rig.Site
	agent *puppet.Server
	dir   string
	// env has no credential.
	env []string
}

func newProject(t *testing.T, open func(dir string, files map[string]string) (rig.Site, error)) *project {
	t.Parallel()
	tools.Program(t, "bwrap")
	p := &project{T: t, agent: puppet.Start(), dir: t.TempDir(), env: tools.Env(t)}
	t.Cleanup(p.agent.Close)
	p.site = must(open(p.dir, map[string]string{
		"README.md":         "A project.\n",
		".andon/config.yml": "verify: {commands: ['true']}\n" + p.agent.Config(tools.Build(t, "test/puppet/agent")),
	}))
	t.Cleanup(func() {
		if err := p.site.Close(); err != nil {
			t.Error(err)
		}
	})
	return p
}

type githubProject struct {
	*project
	github *rig.GitHub
	hub    *hub.Hub
}

// onGitHub has issue 1 open, and not yet started.
func onGitHub(t *testing.T) githubProject {
	tools.Package(t, "@octokit/openapi")
	p := newProject(t, func(_ string, files map[string]string) (rig.Site, error) { return rig.NewGitHub(files) })
	g := p.site.(*rig.GitHub)
	p.env = append(p.env, "GH_HOST="+strings.TrimPrefix(g.Hub.URL, "http://"))
	must(g.As(rig.Maintainer).OpenIssue("Add a feature", "Please."))
	return githubProject{p, g, g.Hub}
}

// app is installed on the repository and on another.
func (p githubProject) app(slug string, key *rsa.PrivateKey) *hub.App {
	app := p.hub.RegisterApp(slug, &key.PublicKey, nil)
	app.PrivateKey = pkcs1(key)
	app.Install(p.hub.FullName(), "acme/payroll")
	return app
}

func appEnv(app *hub.App) []string {
	return []string{"ANDON_APP_CLIENT_ID=" + app.ClientID, "ANDON_APP_PRIVATE_KEY=" + app.PrivateKey}
}

// andon runs a command, which must end with the code, and gives all that it printed.
func (p *project) andon(code int, env []string, args ...string) string {
	p.Helper()
	cmd := exec.Command(tools.Andon(p), append([]string{p.site.Flag()}, args...)...)
	cmd.Dir, cmd.Env = p.dir, slices.Concat(p.env, env)
	out, _ := cmd.CombinedOutput()
	if got := cmd.ProcessState.ExitCode(); got != code {
		p.Fatalf("andon %s ended with %d, not %d:\n%s", strings.Join(args, " "), got, code, out)
	}
	return string(out)
}

// workflow runs the Action for the issue's opening.
func (p githubProject) workflow(env ...string) rig.Run {
	p.Helper()
	run := must(rig.Runner{Site: p.github, Program: tools.Andon(p), Env: append([]string{"PATH=/usr/bin:/bin"}, env...)}.Handle(p.github.Events()[0]))
	if run.Exit != 0 {
		p.Fatalf("the Action ended with %d:\n%s", run.Exit, run.Log)
	}
	return run
}

// actedAs checks who made the calls of a kind. A call whose token was turned down has no login.
func (p githubProject) actedAs(kind hub.Kind, want ...string) {
	p.Helper()
	var got []string
	for _, call := range p.hub.Calls() {
		if call.Kind == kind && call.Login != "" {
			got = append(got, call.Login)
		}
	}
	slices.Sort(got)
	if got = slices.Compact(got); !slices.Equal(got, want) {
		p.Errorf("the %s calls were made as %q, not %q", kind, got, want)
	}
}

func (p *project) readyPull() rig.Pull {
	p.Helper()
	pulls := must(p.site.Pulls())
	if len(pulls) == 0 || pulls[len(pulls)-1].State != "open" {
		p.Fatalf("there is no ready pull request: %+v", pulls)
	}
	return pulls[len(pulls)-1]
}

func says(t testing.TB, out string, phrases ...string) {
	t.Helper()
	for _, phrase := range phrases {
		if !strings.Contains(out, phrase) {
			t.Errorf("%q is missing from:\n%s", phrase, out)
		}
	}
}

func omits(t testing.TB, out string, phrases ...string) {
	t.Helper()
	for _, phrase := range phrases {
		if strings.Contains(out, phrase) {
			t.Errorf("%q is in:\n%s", phrase, out)
		}
	}
}

// keyLine is one from the middle of a key in PEM.
func keyLine(key string) string { return strings.Split(key, "\n")[3] }
