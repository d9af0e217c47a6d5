// Package github is the forge adapter for github.com, GitHub Enterprise Cloud
// and GitHub Enterprise Server. It spends few requests: reads and compound
// edits are GraphQL, and single writes are REST, whose refusals are more exact.
package github

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"time"

	rest "github.com/google/go-github/v93/github"

	"github.com/andon/andon/internal/forge"
	"github.com/andon/andon/internal/redirect"
)

// Options say where a repository is and how to act on it.
type Options struct {
	// The URLs are as in GITHUB_SERVER_URL, GITHUB_API_URL and GITHUB_GRAPHQL_URL.
	ServerURL, APIURL, GraphQLURL string
	Owner, Repo                   string
	Token                         string
	// Credential, if set, takes the place of Token.
	Credential forge.Credential
	// Limits, if set, has the repositories of one Account wait out a rate limit together.
	Limits  *Limits
	Account string

	// MaxWait is how long one call may wait for rate limits before it gives a
	// *forge.LimitedError instead. The default, 75 s, covers GitHub's usual minute.
	MaxWait time.Duration
	// Backoff is the pause before the first retry, and grows threefold. The default is 250 ms.
	Backoff time.Duration
}

// Forge is one repository on GitHub.
type Forge struct {
	opts   Options
	client *rest.Client
	limit  *limit
	// writing is held during a write, as GitHub asks that they be sent one at a time.
	writing chan struct{}
	known   known
}

var (
	_ forge.Forge      = (*Forge)(nil)
	_ forge.CI         = (*Forge)(nil)
	_ forge.PullLister = (*Forge)(nil)
)

const requestTimeout = time.Minute

// New makes no request.
func New(opts Options) (*Forge, error) {
	if !forge.ValidName(opts.Owner) || !forge.ValidName(opts.Repo) {
		return nil, fmt.Errorf("%q is not the owner and name of a repository", opts.Owner+"/"+opts.Repo)
	}
	if opts.Credential == nil {
		if !forge.ValidToken(opts.Token) {
			return nil, errors.New("the GitHub token is empty, or has a space or line break in it; set it again")
		}
		opts.Credential = forge.FixedToken(opts.Token)
	}
	return connect(opts)
}

// connect makes a client for the server, whether or not opts name a repository.
func connect(opts Options) (_ *Forge, err error) {
	var origins []string
	for _, address := range []*string{&opts.ServerURL, &opts.APIURL, &opts.GraphQLURL} {
		*address = strings.TrimRight(*address, "/")
		u, err := url.Parse(*address)
		if err != nil || u.Host == "" || u.Scheme != "https" && u.Scheme != "http" {
			return nil, fmt.Errorf("%q is not the URL of a GitHub server", *address)
		}
		origins = append(origins, redirect.Origin(u))
	}
	if origins[1] != origins[2] {
		return nil, fmt.Errorf("the REST API is on %s and the GraphQL API on %s; they must share a host", origins[1], origins[2])
	}
	opts.MaxWait = cmp.Or(opts.MaxWait, 75*time.Second)
	opts.Backoff = cmp.Or(opts.Backoff, 250*time.Millisecond)
	f := &Forge{opts: opts, limit: opts.Limits.of(opts.APIURL, opts.Account), writing: make(chan struct{}, 1)}
	f.client, err = rest.NewClient(
		rest.WithHTTPClient(&http.Client{Transport: authorizer{origins[1], opts.Credential, f.limit}, Timeout: requestTimeout, CheckRedirect: checkRedirect}),
		rest.WithURLs(&opts.APIURL, &opts.APIURL),
		rest.WithUserAgent("andon"),
		rest.WithDisableRateLimitCheck(), // limit covers GraphQL too, and uses GitHub's clock
	)
	if err != nil {
		return nil, err
	}
	return f, nil
}

// Remote says how git reaches the repository.
func (f *Forge) Remote() forge.Remote {
	return forge.HostedRemote(f.opts.ServerURL, f.name(), f.opts.Credential)
}

func (f *Forge) name() string { return f.opts.Owner + "/" + f.opts.Repo }

// checkRedirect follows a renamed repository, but never to another host, and
// never by turning a write into a read that would look like success.
func checkRedirect(next *http.Request, via []*http.Request) error {
	if next.Response.StatusCode == http.StatusFound && strings.HasSuffix(via[0].URL.Path, "/logs") {
		return http.ErrUseLastResponse // Log follows this one itself, without the token
	}
	if first := via[0]; redirect.Origin(next.URL) != redirect.Origin(first.URL) || next.Method != first.Method || len(via) > 5 {
		return refused("GitHub redirected the request to %s%s; if the repository has moved, use its new URL", redirect.Origin(next.URL), next.URL.Path)
	}
	return nil
}
