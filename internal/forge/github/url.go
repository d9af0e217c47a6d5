package github

import (
	"errors"
	"net/url"
	"strings"

	"github.com/andon/andon/internal/forge"
)

// ParseURL derives all the options but the token from a repository's URL, in
// git's https, ssh or scp form. Any host but github.com and *.ghe.com is taken
// to be GitHub Enterprise Server.
func ParseURL(address string) (Options, error) {
	// The address is left out of errors, since it may hold a password.
	errForm := errors.New("the repository's URL is not of the form https://HOST/OWNER/REPO or git@HOST:OWNER/REPO")
	if host, path, ok := strings.Cut(address, ":"); ok && !strings.Contains(address, "://") && !strings.Contains(host, "/") {
		address = "ssh://" + host + "/" + strings.TrimPrefix(path, "/")
	}
	u, err := url.Parse(address)
	if err != nil || u.Hostname() == "" {
		return Options{}, errForm
	}
	owner, repo, _ := strings.Cut(strings.TrimSuffix(strings.Trim(u.Path, "/"), ".git"), "/")
	if !forge.ValidName(owner) || !forge.ValidName(repo) {
		return Options{}, errForm
	}
	scheme, host := u.Scheme, strings.ToLower(u.Host)
	switch scheme {
	case "https":
		host = strings.TrimSuffix(host, ":443")
	case "http":
	case "ssh", "git+ssh", "git":
		scheme, host = "https", strings.TrimSuffix(host, ":"+u.Port())
	default:
		return Options{}, errForm
	}
	if host == "www.github.com" || host == "ssh.github.com" {
		host = "github.com"
	}
	opts := serverOptions(scheme, host)
	opts.Owner, opts.Repo = owner, repo
	return opts, nil
}

// ParseServer derives the URLs in the options from a server's.
func ParseServer(address string) (Options, error) {
	u, err := url.Parse(address)
	if err != nil || u.Hostname() == "" || u.Path != "" {
		return Options{}, errors.New("the GitHub server's URL is not of the form https://HOST")
	}
	return serverOptions(u.Scheme, strings.ToLower(u.Host)), nil
}

func serverOptions(scheme, host string) (opts Options) {
	if host == "github.com" || strings.HasSuffix(host, ".ghe.com") {
		opts.ServerURL, opts.APIURL, opts.GraphQLURL = "https://"+host, "https://api."+host, "https://api."+host+"/graphql"
	} else {
		server := scheme + "://" + host
		opts.ServerURL, opts.APIURL, opts.GraphQLURL = server, server+"/api/v3", server+"/api/graphql"
	}
	return opts
}
