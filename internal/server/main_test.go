package server

import (
	"context"
	"log/slog"
	"net"
	"os"
	"slices"
	"testing"

	"github.com/andon/andon/internal/app"
	"github.com/andon/andon/internal/config"
	"github.com/andon/andon/test/puppet"
	"github.com/andon/andon/test/rig"
	"github.com/andon/andon/test/tools"
)

// frugal keeps an issue to three calls of the agent.
const frugal = "review: {lenses: [bugs]}\nverify: {commands: ['true']}\n"

// project is a repository on the simulator, ready to be served.
type project struct {
	*rig.GitHub
	t      *testing.T
	person rig.Person
	repo   Repo
}

func newProject(t *testing.T, name, own string, agent *puppet.Server) *project {
	t.Helper()
	tools.Package(t, "@octokit/openapi")
	site, err := rig.NewGitHub(map[string]string{config.Path: own})
	rig.Check(t, err)
	t.Cleanup(func() { rig.Check(t, site.Close()) })
	site.Hub.Rename("acme", name)
	p := &project{GitHub: site, t: t, person: site.As(rig.Maintainer)}
	p.repo = Repo{Name: site.Hub.FullName(), URL: site.Hub.URL + "/" + site.Hub.FullName()}
	p.repo.App = openApp(t, app.Options{Repo: p.repo.URL, Environ: p.Env()}, agent)
	return p
}

func openApp(t *testing.T, o app.Options, agent *puppet.Server) *app.App {
	o.Environ, o.NoSandbox, o.Shared = tools.Env(t, o.Environ...), true, true
	o.Overrides = []config.Source{{Name: "limits.yml", Data: []byte(agent.Config(tools.Build(t, "test/puppet/agent")))}}
	a, err := app.Open(t.Context(), o)
	rig.Check(t, err)
	return a
}

func (p *project) openIssue() int {
	issue, err := p.person.OpenIssue("Add a feature", "It should do the thing.")
	rig.Check(p.t, err)
	return issue
}

func (p *project) is(issue int, state string) func() bool {
	return func() bool { return slices.Contains(p.Hub.Issue(issue).Labels, "andon:"+state) }
}

// running is a server in this process.
type running struct {
	rig.Endpoint
	t *testing.T
}

// start returns once each sound repository has had its first sweep.
func start(t *testing.T, o Options, sound ...Repo) running {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	rig.Check(t, err)
	o.Repos, o.Log = append(o.Repos, sound...), slog.New(slog.NewTextHandler(t.Output(), nil))
	ctx, stop := context.WithCancel(context.Background())
	ended := make(chan error)
	go func() { ended <- Run(ctx, listener, o) }()
	t.Cleanup(func() {
		stop()
		rig.Check(t, <-ended)
	})
	r := running{rig.Endpoint("http://" + listener.Addr().String()), t}
	for _, repo := range sound {
		tools.Eventually(t, "the first sweep", func() bool { return r.jobs(repo, "sweep") > 0 })
	}
	return r
}

func (r running) metric(name string, labels ...string) float64 {
	r.t.Helper()
	value, err := r.Metric(name, labels...)
	rig.Check(r.t, err)
	return value
}

func (r running) jobs(repo Repo, job string) float64 {
	return r.metric("andon_jobs_total", `repo="`+repo.Name+`"`, `kind="`+job+`"`, `result="ok"`)
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}
