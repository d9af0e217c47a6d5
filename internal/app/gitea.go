package app

import (
	"cmp"
	"errors"
	"fmt"
	"strings"

	"github.com/andon/andon/internal/forge"
	"github.com/andon/andon/internal/forge/gitea"
)

// jobAccount is who a workflow's own token acts as inside Gitea's or Forgejo's
// Actions, and empty anywhere else. Both also set GitHub's variables.
func jobAccount(environ Environ) string {
	switch {
	case environ.Get("FORGEJO_ACTIONS") == "true":
		return "forgejo-actions"
	case environ.Get("GITEA_ACTIONS") == "true":
		return "gitea-actions"
	}
	return ""
}

// workflowServer is the Gitea whose workflow this is, or "".
func workflowServer(environ Environ) string {
	if jobAccount(environ) == "" {
		return ""
	}
	return environ.Get("GITHUB_SERVER_URL")
}

// giteaServer is the site that the environment says is a Gitea, or "".
func giteaServer(environ Environ) string {
	return cmp.Or(environ.Get("GITEA_SERVER_URL"), workflowServer(environ))
}

func isGitea(address string, environ Environ) bool {
	server := giteaServer(environ)
	options, err := gitea.ParseURL(address, server)
	return err == nil && hostOf(options.ServerURL) == hostOf(server)
}

// giteaToken passes over a token of GitHub's, whichever variable it is in.
func giteaToken(environ Environ, variables ...string) string {
	for _, name := range append([]string{"ANDON_TOKEN", "GITEA_TOKEN", "FORGEJO_TOKEN"}, variables...) {
		if token := environ.Get(name); token != "" && !isGitHubs(token) {
			return token
		}
	}
	return ""
}

func giteaTarget(address string, o Options) (target, error) {
	environ := o.Environ
	options, err := gitea.ParseURL(address, giteaServer(environ))
	if err != nil {
		return target{}, Usage(err)
	}
	host := hostOf(options.ServerURL)
	if host == "github.com" {
		return target{}, Usage(errors.New("github.com is not a Gitea; name a repository with --repo URL, or leave out --forge"))
	}
	if own := hostOf(environ.Get("GITEA_SERVER_URL")); own != "" && own != host {
		return target{}, Usage(fmt.Errorf("GITEA_SERVER_URL says that the token is for %s, so nothing was sent to %s; set both for that site", own, host))
	}
	if options.Token = giteaToken(environ); options.Token == "" {
		return target{}, Usage(fmt.Errorf("no token for %s; make one at %s/user/settings/applications and set GITEA_TOKEN (a GitHub token is never sent there)", host, options.ServerURL))
	}
	options.JobAccount = jobAccount(environ)
	return openGitea(options, o, userCache(environ))
}

func giteaRunnerTarget(o Options) (target, error) {
	environ := o.Environ
	owner, repo, _ := strings.Cut(environ.Get("GITHUB_REPOSITORY"), "/")
	// Here GITHUB_TOKEN is the job's own.
	options := gitea.Options{ServerURL: workflowServer(environ), Owner: owner, Repo: repo, Token: giteaToken(environ, "GITHUB_TOKEN"), JobAccount: jobAccount(environ)}
	switch {
	case repo == "" || options.ServerURL == "":
		return target{}, Usage(errors.New("GITHUB_REPOSITORY and GITHUB_SERVER_URL must be set; andon action runs inside a workflow"))
	case options.Token == "":
		return target{}, Usage(errors.New("no Gitea token; set the github_token input to the token of an account on this Gitea with write access"))
	}
	return openGitea(options, o, runnerCache(environ))
}

func openGitea(options gitea.Options, o Options, cache string) (target, error) {
	f, err := gitea.New(options)
	if err != nil {
		return target{}, Usage(err)
	}
	// Two sites can share a host, under different paths.
	_, site, _ := strings.Cut(strings.TrimRight(options.ServerURL, "/"), "://")
	l, err := hostedLine(cache, site, options.Owner, options.Repo)
	t := target{forge: f, remote: f.Remote(), token: options.Token, identity: identityOf(options.Token, o), line: l}
	t.withToken = func(token string) (forge.Forge, error) {
		other := options
		other.Token = token
		return gitea.New(other)
	}
	t.withholds = func(token string) string {
		if isGitHubs(token) {
			return "a GitHub token is never sent to Gitea"
		}
		return ""
	}
	return t, err
}
