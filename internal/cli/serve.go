package cli

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"os"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/kballard/go-shellquote"
	"github.com/spf13/cobra"

	"github.com/andon/andon/internal/app"
	"github.com/andon/andon/internal/config"
	"github.com/andon/andon/internal/secret"
	"github.com/andon/andon/internal/server"
)

// minPoll keeps a slip of the unit from hammering a forge.
const minPoll = 100 * time.Millisecond

func (p *program) serveCommands() []*cobra.Command {
	var listen string
	var options server.Options
	cmd := &cobra.Command{
		Use:   "serve [REPO...]",
		Short: "Run the line for many repositories, with a board",
		Long: `Serve runs the line until it is stopped, and shows a board of whose turn it is.

Each REPO is a URL on GitHub or Gitea, or a folder for the local forge. With
none, it serves all that the GitHub App in ANDON_APP_CLIENT_ID and
ANDON_APP_PRIVATE_KEY is installed on, or else this checkout's repository.

It polls, so it needs no public address. ANDON_WEBHOOK_SECRET turns on /webhook,
which makes it faster. ANDON_BOARD_TOKEN guards the board and /metrics, and must
be set on any address but loopback. --config sets the limits on the sandbox, the
budgets and the agent, which a repository can only tighten.`,
		Example: `  andon serve https://github.com/acme/api https://github.com/acme/web
  andon serve --local`,
		RunE: func(cmd *cobra.Command, args []string) error {
			switch {
			case options.Workers < 1:
				return app.Usage(errors.New("--workers must be 1 or more"))
			case options.Poll < minPoll && cmd.Flags().Changed("poll"):
				return app.Usage(fmt.Errorf("--poll is under %s; give a time such as 20s", minPoll))
			}
			return p.serve(cmd.Context(), listen, args, options)
		},
	}
	cmd.Flags().StringVar(&listen, "listen", "127.0.0.1:7420", "the `address` of the board, /webhook, /metrics and /healthz")
	cmd.Flags().IntVar(&options.Workers, "workers", 4, "how many items may have an agent or a check running at once")
	cmd.Flags().DurationVar(&options.Poll, "poll", 0, "how often to ask each repository what has changed (default 20s, or 1s for a folder)")
	return []*cobra.Command{cmd}
}

func (p *program) serve(ctx context.Context, listen string, addresses []string, o server.Options) error {
	o.Log, o.WebhookSecret, o.BoardToken = p.logger(), p.environ.Get("ANDON_WEBHOOK_SECRET"), p.environ.Get("ANDON_BOARD_TOKEN")
	base, err := p.flagOptions()
	if err != nil {
		return err
	}
	// Left until a repository is read, its faults would look like the repository's.
	if _, err := config.Parse(base.Overrides...); err != nil {
		return err
	}
	if base.Dir, err = os.Getwd(); err != nil {
		return err
	}
	base.Environ, base.Shared, base.RateLimits = p.environ, true, &app.RateLimits{}
	if !p.dryRun {
		server.RemoveUnserved(app.CachedDirs(p.environ))
	}
	if p.repo != "" {
		addresses = append(addresses, p.repo)
	}
	if len(addresses) == 0 && p.environ.Get("ANDON_APP_PRIVATE_KEY") != "" && (base.Forge == "" || base.Forge == app.GitHub) {
		o.Installed = func(ctx context.Context) ([]string, error) { return app.Installed(ctx, p.environ) }
		o.Open = func(ctx context.Context, address string) (server.Repo, error) {
			repo, _, err := p.openServed(ctx, base, address)
			return repo, err
		}
	} else if o.Repos, err = p.openAllServed(ctx, base, addresses); err != nil {
		return err
	}
	if p.dryRun {
		return p.previewServe(ctx, o)
	}
	listener, err := net.Listen("tcp", listen)
	if err != nil {
		return app.Usage(fmt.Errorf("%w; give --listen a free address, such as 127.0.0.1:7421", err))
	}
	scratch, release, err := server.Scratch(os.TempDir())
	if err != nil {
		return err
	}
	defer release()
	if err := os.Setenv("TMPDIR", scratch); err != nil {
		return err
	}
	// Being told to stop is how a server ends, and no interruption.
	if err = server.Run(ctx, listener, o); err != nil && ctx.Err() != nil {
		p.complain(err)
		return exit(exitFailed)
	}
	return err
}

func (p *program) openAllServed(ctx context.Context, base app.Options, addresses []string) ([]server.Repo, error) {
	if len(addresses) == 0 {
		addresses = []string{""}
	}
	var repos []server.Repo
	var places []app.Place
	for _, address := range addresses {
		repo, place, err := p.openServed(ctx, base, address)
		if err != nil {
			return nil, err
		}
		if slices.ContainsFunc(repos, func(r server.Repo) bool { return strings.EqualFold(r.App.Dir, repo.App.Dir) }) {
			continue
		}
		if slices.ContainsFunc(repos, func(r server.Repo) bool { return r.Name == repo.Name }) {
			repo.Name = strings.TrimPrefix(strings.TrimPrefix(place.Address, "https://"), "http://")
		}
		repos, places = append(repos, repo), append(places, place)
	}
	return repos, app.KeepApart(places, p.environ)
}

func (p *program) openServed(ctx context.Context, o app.Options, address string) (server.Repo, app.Place, error) {
	o.Repo = address
	// A URL has a colon, in any of git's forms.
	if _, err := os.Stat(address); err == nil {
		o.Forge = app.Local
	} else if address != "" && !strings.Contains(address, ":") {
		return server.Repo{}, app.Place{}, app.Usage(fmt.Errorf("%s is not a folder or a URL; give a checkout, or an address such as https://github.com/acme/api", address))
	}
	a, err := app.Open(ctx, o)
	if err != nil {
		return server.Repo{}, app.Place{}, err
	}
	place := a.Place(ctx)
	repo, flags := server.Repo{Name: path.Base(place.Address), App: a}, []string{"--local"}
	if place.Forge != app.Local {
		repo.Name, repo.URL = path.Base(path.Dir(place.Address))+"/"+repo.Name, place.Address
		flags = []string{"--forge", place.Forge}
	}
	flags = append(flags, "--repo", place.Address)
	// A verb goes on to advance its issue, and on this machine needs the server's agent for that.
	if place.Forge == app.Local && p.configFile != "" {
		flags = append(flags, "--config", absolute(p.configFile, o.Dir))
	}
	repo.Flags = " " + shellquote.Join(flags...)
	return repo, place, nil
}

func absolute(name, dir string) string {
	if path.IsAbs(name) {
		return name
	}
	return path.Join(dir, name)
}

func (p *program) previewServe(ctx context.Context, o server.Options) (err error) {
	names := []string{}
	if o.Installed != nil {
		names, err = o.Installed(ctx)
	}
	for _, repo := range o.Repos {
		names = append(names, repo.App.Place(ctx).Address)
	}
	if p.json {
		return errors.Join(err, printJSON(p, names))
	}
	for _, name := range names {
		fmt.Fprintln(p.stdout, "Would serve", name)
	}
	return err
}

// logger writes to standard error, and never a credential.
func (p *program) logger() *slog.Logger {
	var held []string
	for _, name := range config.Credentials() {
		held = append(held, p.environ.Get(name))
	}
	scanner := secret.New(held)
	options := &slog.HandlerOptions{ReplaceAttr: func(_ []string, a slog.Attr) slog.Attr {
		if _, isError := a.Value.Any().(error); isError || a.Value.Kind() == slog.KindString {
			a.Value = slog.StringValue(scanner.Redact(a.Value.String()))
		}
		return a
	}}
	if p.json {
		return slog.New(slog.NewJSONHandler(p.stderr, options))
	}
	return slog.New(slog.NewTextHandler(p.stderr, options))
}
