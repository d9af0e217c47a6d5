package gitea

import (
	"errors"
	"net/url"
	"path"
	"strings"

	"github.com/andon/andon/internal/forge"
)

// ParseURL derives the server, owner and name from a repository's URL, in git's
// https, ssh or scp form. An ssh remote does not say where the site is: it is
// server if that has the same host name, and otherwise the host's https root.
func ParseURL(address, server string) (Options, error) {
	// The address is left out of errors, since it may hold a password.
	errForm := errors.New("the repository's URL is not of the form https://HOST[/PATH]/OWNER/REPO or git@HOST:OWNER/REPO")
	if host, rest, ok := strings.Cut(address, ":"); ok && !strings.Contains(address, "://") && !strings.Contains(host, "/") {
		address = "ssh://" + host + "/" + strings.TrimPrefix(rest, "/")
	}
	u, err := url.Parse(address)
	if err != nil || u.Hostname() == "" {
		return Options{}, errForm
	}
	parent, repo := path.Split(strings.TrimSuffix(strings.TrimRight(u.Path, "/"), ".git"))
	subPath, owner := path.Split(strings.TrimSuffix(parent, "/"))
	if !forge.ValidName(owner) || !forge.ValidName(repo) {
		return Options{}, errForm
	}
	site := url.URL{Scheme: u.Scheme, Host: strings.ToLower(u.Host), Path: strings.TrimRight(subPath, "/")}
	switch u.Scheme {
	case "https":
		site.Host = strings.TrimSuffix(site.Host, ":443")
	case "http":
	case "ssh", "git+ssh":
		site = url.URL{Scheme: "https", Host: strings.TrimSuffix(site.Host, ":"+u.Port())}
		if named, err := url.Parse(strings.TrimRight(server, "/")); err == nil && strings.EqualFold(named.Hostname(), u.Hostname()) {
			site = *named
		}
	default:
		return Options{}, errForm
	}
	return Options{ServerURL: site.String(), Owner: owner, Repo: repo}, nil
}
