package app

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os/exec"
	"strings"

	"github.com/andon/andon/internal/config"
	"github.com/andon/andon/internal/forge"
	"github.com/andon/andon/internal/forge/github"
	"github.com/andon/andon/internal/secret"
)

// RateLimits are those that repositories served together have in common.
type RateLimits = github.Limits

// githubSite is a repository on GitHub, and which credentials may go there.
type githubSite struct {
	options github.Options
	environ Environ
	cache   string
	// named means that the user has said that the host is GitHub. One that is merely
	// in an address, which may be a stranger's link, is offered no token of Andon's.
	named bool
	// appHost is the only one that Apps' credentials are sent to.
	appHost string
	minted  *secret.Scanner
}

func (s githubSite) host() string { return hostOf(s.options.ServerURL) }

func githubTarget(ctx context.Context, address string, o Options) (target, error) {
	options, err := github.ParseURL(address)
	if err != nil {
		return target{}, Usage(fmt.Errorf("%w; add --local to work without a forge", err))
	}
	host := hostOf(options.ServerURL)
	known := isGitHub(host, o.Environ)
	site := githubSite{options: options, environ: o.Environ, cache: userCache(o.Environ), named: known || o.Forge != "", appHost: hostOf(appServer(o.Environ))}
	return site.open(o, func() (string, error) {
		switch token := usersToken(ctx, o.Environ, host); {
		case token != "":
			return token, nil
		case known:
			return "", Usage(fmt.Errorf("no token for %s; set GH_TOKEN or run gh auth login, or add --local to work without a forge", host))
		}
		return "", Usage(fmt.Errorf("%s is not known to be GitHub, so no token was sent to it; for GitHub Enterprise Server set GH_HOST=%s and GH_TOKEN, for Gitea or Forgejo add --forge gitea, or add --local to work without a forge", host, host))
	})
}

func githubRunnerTarget(o Options) (target, error) {
	environ := o.Environ
	owner, repo, _ := strings.Cut(environ.Get("GITHUB_REPOSITORY"), "/")
	options := github.Options{ServerURL: environ.Get("GITHUB_SERVER_URL"), APIURL: environ.Get("GITHUB_API_URL"), Owner: owner, Repo: repo}
	if repo == "" || options.ServerURL == "" || options.APIURL == "" {
		return target{}, Usage(errors.New("GITHUB_REPOSITORY, GITHUB_SERVER_URL and GITHUB_API_URL must be set; andon action runs inside a workflow"))
	}
	options.GraphQLURL = cmp.Or(environ.Get("GITHUB_GRAPHQL_URL"), strings.TrimSuffix(options.APIURL, "/v3")+"/graphql")
	site := githubSite{options: options, environ: environ, cache: runnerCache(environ), named: true, appHost: hostOf(options.ServerURL)}
	return site.open(o, func() (string, error) {
		if token := cmp.Or(environ.Get("GH_TOKEN"), environ.Get("GITHUB_TOKEN")); token != "" {
			return token, nil
		}
		return "", Usage(errors.New("no GitHub token; leave the github_token input at its default, or give it a token"))
	})
}

// open acts with the first of a ready-made token, an App and the usual token.
func (s githubSite) open(o Options, usualToken func() (string, error)) (t target, err error) {
	s.minted, s.options.Limits = secret.New(nil), o.RateLimits
	var f *github.Forge
	ready := s.environ.Get("ANDON_TOKEN")
	if ready != "" && !s.named {
		t.notices = append(t.notices, "ANDON_TOKEN is not used: "+s.withholds(ready)+".")
	}
	switch {
	case ready != "" && s.named:
		t.identity, t.token = ReadyToken, ready
		f, err = s.withToken(ready)
	case mainApp.given(s.environ):
		t.identity = GitHubApp
		f, err = s.withApp(mainApp)
	default:
		if t.token, err = usualToken(); err == nil {
			t.identity = identityOf(t.token, o)
			f, err = s.withToken(t.token)
		}
	}
	if err != nil {
		return target{}, err
	}
	if t.identity == DefaultToken && o.OnRunner {
		t.notices = append(t.notices, defaultTokenNotice)
	}
	t.forge, t.remote, t.minted, t.withholds = f, f.Remote(), s.minted, s.withholds
	t.withToken = func(token string) (forge.Forge, error) { return s.withToken(token) }
	t.withApp = func(v appVariables) (forge.Forge, error) { return s.withApp(v) }
	t.line, err = hostedLine(s.cache, s.host(), s.options.Owner, s.options.Repo)
	return t, err
}

func (s githubSite) withholds(string) string {
	if s.named {
		return ""
	}
	return "set GH_HOST=" + s.host() + " if it is for that host"
}

func (s githubSite) withToken(token string) (*github.Forge, error) {
	s.options.Token, s.options.Account = token, token
	return s.connect()
}

func (s githubSite) withApp(v appVariables) (*github.Forge, error) {
	if s.host() != s.appHost {
		return nil, Usage(fmt.Errorf("the App in %s%s is taken to be on %s, so nothing was sent to %s; if it is registered there set GH_HOST=%[4]s, and otherwise unset it and its key",
			v.variable, clientID, s.appHost, s.host()))
	}
	app, err := v.open(s.environ, s.options, s.minted)
	if err != nil {
		return nil, err
	}
	s.options.Credential = app.Credential(s.options.Owner, s.options.Repo)
	// An App is limited by installation, and has one for each owner.
	s.options.Account = v.get(s.environ, clientID) + "/" + strings.ToLower(s.options.Owner)
	return s.connect()
}

func (s githubSite) connect() (*github.Forge, error) {
	f, err := github.New(s.options)
	if err != nil {
		return nil, Usage(err)
	}
	return f, nil
}

// isGitHub reports whether the GitHub token in the environment is for host.
func isGitHub(host string, environ Environ) bool {
	return host == "github.com" || strings.EqualFold(host, environ.Get("GH_HOST")) ||
		jobAccount(environ) == "" && (host == hostOf(environ.Get("GITHUB_SERVER_URL")) || host == hostOf(environ.Get("GITHUB_API_URL")))
}

// usersToken is the one that gh would use for host, or "".
func usersToken(ctx context.Context, env Environ, host string) string {
	if isGitHub(host, env) {
		token := cmp.Or(env.Get("GH_TOKEN"), env.Get("GITHUB_TOKEN"))
		if host != "github.com" {
			token = cmp.Or(env.Get("GH_ENTERPRISE_TOKEN"), env.Get("GITHUB_ENTERPRISE_TOKEN"), token)
		}
		if token != "" {
			return token
		}
	}
	gh := exec.CommandContext(ctx, "gh", "auth", "token", "--hostname", host)
	gh.Env = env.Without(config.Credentials()...)
	out, _ := gh.Output()
	return strings.TrimSpace(string(out))
}
