package cli

import (
	"context"
	"fmt"
	"net"
	"os"
	"path/filepath"

	"github.com/kballard/go-shellquote"
	"golang.org/x/sync/errgroup"

	"github.com/andon/andon/internal/app"
	"github.com/andon/andon/internal/config"
	"github.com/andon/andon/internal/demo"
	"github.com/andon/andon/internal/item"
	"github.com/andon/andon/internal/line"
	"github.com/andon/andon/internal/render"
	"github.com/andon/andon/internal/server"
	"github.com/andon/andon/internal/stage"
)

const (
	demoNotice = "Demo: the agent is scripted and every cost is made up. No model is called. All else is real."
	// demoWorkers are fewer than the sample issues, so that some wait.
	demoWorkers = 3
)

func (p *program) demoBoard(ctx context.Context) error {
	if p.dryRun {
		_, err := fmt.Fprintln(p.stdout, "Would serve the board on loopback, with sample projects in a temporary folder.")
		return err
	}
	dir, release, err := server.Scratch(os.TempDir())
	if err != nil {
		return err
	}
	defer release()
	fmt.Fprintf(p.stderr, "%s\nPreparing the sample projects…\n", demoNotice)
	projects := demo.Projects()
	repos := make([]server.Repo, len(projects))
	preparing, prepared := errgroup.WithContext(ctx)
	for i, project := range projects {
		preparing.Go(func() (err error) {
			repos[i], err = p.demoRepo(prepared, project, filepath.Join(dir, project.Name))
			return err
		})
	}
	if err := preparing.Wait(); ctx.Err() != nil {
		return exit(exitInterrupted)
	} else if err != nil {
		return err
	}
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", "127.0.0.1:0")
	if err != nil {
		return err
	}
	if err := p.invite("http://"+listener.Addr().String(), repos[0]); err != nil {
		return err
	}
	return server.Run(ctx, listener, server.Options{Repos: repos, Workers: demoWorkers, Notice: demoNotice})
}

func (p *program) invite(address string, repo server.Repo) error {
	if p.json {
		return printJSON(p, struct {
			URL string `json:"url"`
		}{address})
	}
	terminal := p.terminal(p.stdout)
	_, err := fmt.Fprintf(p.stdout, `
The board is at %s

Each card that waits on you has a command. Type this one in another terminal, and watch the card move:

  %s

Ctrl-C ends the demo and removes its projects.
`, terminal.Paint(render.Bold, address), render.Typed(item.Approve, 1)+repo.Flags)
	return err
}

// demoRepo makes a project and opens its issues. The earlier ones are played
// out, and the rest are left for the server.
func (p *program) demoRepo(ctx context.Context, project demo.Project, dir string) (server.Repo, error) {
	self, err := os.Executable()
	if err != nil {
		return server.Repo{}, err
	}
	if err := project.Create(ctx, dir, []string{self, "demo", "--play"}, p.environ); err != nil {
		return server.Repo{}, err
	}
	// A server takes its agent from its operator, and never from a repository.
	operator, err := readConfig(filepath.Join(dir, config.Path))
	if err != nil {
		return server.Repo{}, err
	}
	a, err := app.Open(ctx, app.Options{Dir: dir, Forge: app.Local, Environ: p.environ, Overrides: []config.Source{operator}, Reporter: unreported{}})
	if err != nil {
		return server.Repo{}, err
	}
	for _, story := range project.Stories {
		request := line.Request{Start: true}
		if !story.Earlier {
			request.Leave = config.AgentStages()
		}
		if request.Issue, err = a.Forge.CreateIssue(ctx, story.Title, story.Body); err == nil {
			_, err = a.Advance(ctx, request)
		}
		if err == nil && story.PlanApproved {
			_, err = a.Say(ctx, request.Issue, item.Approve, "")
		}
		if err != nil {
			return server.Repo{}, fmt.Errorf("prepare the sample issue %q: %w", story.Title, err)
		}
	}
	return server.Repo{Name: "demo/" + project.Name, Flags: " --local --repo " + shellquote.Join(dir), App: a}, nil
}

// unreported is for work that nobody watches.
type unreported struct{}

func (unreported) Began(render.Status)       {}
func (unreported) Doing(stage.Progress)      {}
func (unreported) Recorded(item.Entry, bool) {}
