package app

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"github.com/andon/andon/internal/config"
	"github.com/andon/andon/internal/forge"
	"github.com/andon/andon/internal/forge/gitea"
	"github.com/andon/andon/internal/forge/github"
	"github.com/andon/andon/internal/forge/local"
	"github.com/andon/andon/internal/git"
	"github.com/andon/andon/internal/line"
)

// The kinds of forge.
const (
	GitHub = "github"
	Gitea  = "gitea"
	Local  = "local"
)

// A running step looks for a stop this often: within half a minute on a hosted
// forge, whose requests are rationed.
const (
	hostedPoll = 20 * time.Second
	localPoll  = time.Second
)

func locate(ctx context.Context, o Options) (target, error) {
	switch {
	case o.OnRunner:
		return runnerTarget(o.Environ)
	case o.Forge == Local:
		return localTarget(ctx, o)
	case o.Forge == GitHub, o.Forge == Gitea, o.Forge == "":
		return hostedTarget(ctx, o)
	}
	return target{}, Usage(fmt.Errorf("there is no forge called %q; use %s, %s or %s", o.Forge, GitHub, Gitea, Local))
}

func findClone(ctx context.Context, dir string, environ Environ, remedy string) (*git.Clone, error) {
	if info, err := os.Stat(dir); err != nil || !info.IsDir() {
		return nil, Usage(fmt.Errorf("%s is not a folder; %s", dir, remedy))
	}
	clone, err := git.Find(ctx, dir, environ)
	if errors.Is(err, git.ErrNoRepository) {
		return nil, Usage(fmt.Errorf("%s is not a git repository; %s", dir, remedy))
	}
	return clone, err
}

func localTarget(ctx context.Context, o Options) (target, error) {
	clone, err := findClone(ctx, cmp.Or(o.Repo, o.Dir), o.Environ, "run Andon inside one, or make one with git init and a first commit")
	if err != nil {
		return target{}, err
	}
	f, err := local.Open(ctx, clone)
	if _, refused := errors.AsType[*forge.RefusedError](err); refused {
		return target{}, Usage(err)
	} else if err != nil {
		return target{}, err
	}
	// Every local issue was opened in order to be run.
	return target{forge: f, remote: f.Remote(), clone: clone, line: &line.Line{Dir: filepath.Join(clone.Dir, "andon"), Since: time.Unix(1, 0), Poll: localPoll}}, nil
}

func hostedTarget(ctx context.Context, o Options) (target, error) {
	address := o.Repo
	if address == "" {
		clone, err := findClone(ctx, o.Dir, o.Environ, "run Andon inside one, or name a repository with --repo URL")
		if err != nil {
			return target{}, err
		}
		if address = clone.Setting(ctx, "remote.origin.url"); address == "" {
			return target{}, Usage(errors.New("this repository has no origin; add --local to work on it here, or name a repository with --repo URL"))
		}
	}
	if o.Forge == Gitea || o.Forge == "" && isGitea(address, o.Environ) {
		return giteaTarget(address, o.Environ)
	}
	options, err := github.ParseURL(address)
	if err != nil {
		return target{}, Usage(fmt.Errorf("%w; add --local to work without a forge", err))
	}
	host := hostOf(options.ServerURL)
	if options.Token = findToken(ctx, o, host); options.Token == "" {
		if isGitHub(host, o.Environ) {
			return target{}, Usage(fmt.Errorf("no token for %s; set GH_TOKEN or run gh auth login, or add --local to work without a forge", host))
		}
		return target{}, Usage(fmt.Errorf("%s is not known to be GitHub, so no token was sent to it; for GitHub Enterprise Server set GH_HOST=%s and GH_TOKEN, for Gitea or Forgejo add --forge gitea, or add --local to work without a forge", host, host))
	}
	return githubTarget(options, userCache(o.Environ))
}

func userCache(environ Environ) string {
	return cmp.Or(environ.Get("XDG_CACHE_HOME"), filepath.Join(cmp.Or(environ.Get("HOME"), os.TempDir()), ".cache"))
}

func runnerCache(environ Environ) string { return cmp.Or(environ.Get("RUNNER_TEMP"), os.TempDir()) }

func runnerTarget(environ Environ) (target, error) {
	find := githubRunnerTarget
	if jobAccount(environ) != "" {
		find = giteaRunnerTarget
	}
	t, err := find(environ)
	if err == nil {
		t.line.Watches = true
	}
	return t, err
}

func githubRunnerTarget(environ Environ) (target, error) {
	owner, repo, _ := strings.Cut(environ.Get("GITHUB_REPOSITORY"), "/")
	options := github.Options{
		ServerURL: environ.Get("GITHUB_SERVER_URL"), APIURL: environ.Get("GITHUB_API_URL"), GraphQLURL: environ.Get("GITHUB_GRAPHQL_URL"),
		Owner: owner, Repo: repo, Token: cmp.Or(environ.Get("ANDON_TOKEN"), environ.Get("GH_TOKEN"), environ.Get("GITHUB_TOKEN")),
	}
	switch {
	case repo == "" || options.ServerURL == "" || options.APIURL == "":
		return target{}, Usage(errors.New("GITHUB_REPOSITORY, GITHUB_SERVER_URL and GITHUB_API_URL must be set; andon action runs inside a workflow"))
	case options.Token == "":
		return target{}, Usage(errors.New("no GitHub token; leave the github_token input at its default, or give it a token"))
	}
	options.GraphQLURL = cmp.Or(options.GraphQLURL, strings.TrimSuffix(options.APIURL, "/v3")+"/graphql")
	return githubTarget(options, runnerCache(environ))
}

func githubTarget(options github.Options, cache string) (target, error) {
	f, err := github.New(options)
	if err != nil {
		return target{}, Usage(err)
	}
	l, err := hostedLine(cache, hostOf(options.ServerURL), options.Owner, options.Repo)
	return target{forge: f, remote: f.Remote(), token: options.Token, line: l}, err
}

func hostedLine(cache, site, owner, repo string) (*line.Line, error) {
	dir, err := filepath.Abs(filepath.Join(cache, "andon", strings.NewReplacer(":", "_", "/", "_").Replace(site), owner, repo))
	return &line.Line{Dir: dir, Poll: hostedPoll}, err
}

func hostOf(address string) string {
	parsed, err := url.Parse(address)
	if err != nil {
		return ""
	}
	return strings.ToLower(parsed.Host)
}

// isGitHub reports whether the GitHub token in the environment is for host.
func isGitHub(host string, environ Environ) bool {
	return host == "github.com" || strings.EqualFold(host, environ.Get("GH_HOST")) ||
		jobAccount(environ) == "" && (host == hostOf(environ.Get("GITHUB_SERVER_URL")) || host == hostOf(environ.Get("GITHUB_API_URL")))
}

// findToken never offers a token to a host that merely happens to be origin.
func findToken(ctx context.Context, o Options, host string) string {
	env, known := o.Environ, isGitHub(host, o.Environ)
	var token string
	if known || o.Repo != "" || o.Forge != "" {
		token = env.Get("ANDON_TOKEN")
	}
	if known && host != "github.com" {
		token = cmp.Or(token, env.Get("GH_ENTERPRISE_TOKEN"), env.Get("GITHUB_ENTERPRISE_TOKEN"))
	}
	if known {
		token = cmp.Or(token, env.Get("GH_TOKEN"), env.Get("GITHUB_TOKEN"))
	}
	if token != "" {
		return token
	}
	gh := exec.CommandContext(ctx, "gh", "auth", "token", "--hostname", host)
	gh.Env = env.Without(config.Credentials()...)
	out, _ := gh.Output()
	return strings.TrimSpace(string(out))
}

// uncommittedConfig warns a local user whose configuration would be passed over.
func (t target) uncommittedConfig(ctx context.Context, o Options) string {
	if t.clone == nil || len(o.Overrides) > 0 {
		return ""
	}
	onDisk, err := os.ReadFile(filepath.Join(t.clone.TopLevel(ctx), config.Path))
	if err != nil {
		return ""
	}
	committed, err := t.clone.Read(ctx, t.remote.DefaultRef+":"+config.Path)
	if err != nil || bytes.Equal(bytes.Join(bytes.Fields(onDisk), nil), bytes.Join(bytes.Fields(committed[0]), nil)) {
		return ""
	}
	return fmt.Sprintf("%s is read from the branch %s, and yours differs. Commit it there, or pass --config %s.",
		config.Path, strings.TrimPrefix(t.remote.DefaultRef, "refs/heads/"), config.Path)
}

// ParseEvent reads the payload of a workflow run.
func ParseEvent(environ Environ, name string, payload []byte) (forge.Event, error) {
	if jobAccount(environ) != "" {
		return gitea.ParseEvent(name, payload)
	}
	return github.ParseEvent(name, payload)
}
