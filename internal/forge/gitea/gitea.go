// Package gitea is the forge adapter for Gitea and Forgejo. Their API has no
// aggregate reads, so an issue is put together from requests sent in parallel.
package gitea

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"sync/atomic"
	"time"

	sdk "code.gitea.io/sdk/gitea"

	"github.com/andon/andon/internal/forge"
)

// Options say where a repository is and how to act on it.
type Options struct {
	// ServerURL is the site's root, with its sub-path if it has one.
	ServerURL   string
	Owner, Repo string
	Token       string
	// JobAccount names the account behind a workflow's own token, for servers
	// that will not say who that is. It is empty outside a workflow.
	JobAccount string

	// MaxWait is how long one call may wait for a rate limit before it gives a
	// *forge.LimitedError instead. The default is 75 s.
	MaxWait time.Duration
	// Backoff is the pause before the first retry, and grows threefold. The default is 250 ms.
	Backoff time.Duration
	// Settle is how long Gitea is given to take in a push and to check a pull
	// request for conflicts. The default is 45 s.
	Settle time.Duration
}

// Forge is one repository on Gitea.
type Forge struct {
	opts      Options
	transport *transport
	http      *http.Client
	self      atomic.Pointer[forge.Actor]
}

var (
	_ forge.Forge      = (*Forge)(nil)
	_ forge.CI         = (*Forge)(nil)
	_ forge.PullLister = (*Forge)(nil)
)

// New makes no request.
func New(opts Options) (*Forge, error) {
	if !forge.ValidName(opts.Owner) || !forge.ValidName(opts.Repo) {
		return nil, fmt.Errorf("%q is not the owner and name of a repository", opts.Owner+"/"+opts.Repo)
	}
	if !forge.ValidToken(opts.Token) {
		return nil, errors.New("the Gitea token is empty, or has a space or line break in it; set it again")
	}
	opts.ServerURL = strings.TrimRight(opts.ServerURL, "/")
	if u, err := url.Parse(opts.ServerURL); err != nil || u.Host == "" || u.User != nil || u.Scheme != "https" && u.Scheme != "http" {
		return nil, errors.New("the Gitea server's URL is not of the form https://HOST[/PATH]")
	}
	opts.MaxWait = cmp.Or(opts.MaxWait, 75*time.Second)
	opts.Backoff = cmp.Or(opts.Backoff, 250*time.Millisecond)
	opts.Settle = cmp.Or(opts.Settle, 45*time.Second)
	t := newTransport(opts.Token)
	return &Forge{opts: opts, transport: t, http: &http.Client{Transport: t}}, nil
}

// Remote says how git reaches the repository.
func (f *Forge) Remote() forge.Remote {
	return forge.HostedRemote(f.opts.ServerURL, f.name(), forge.FixedToken(f.opts.Token))
}

func (f *Forge) name() string { return f.opts.Owner + "/" + f.opts.Repo }

// Gitea's built-in accounts have negative IDs.
const (
	ghostID   = -1
	actionsID = -2
)

func actor(user *sdk.User) forge.Actor {
	switch {
	case user == nil, user.ID == ghostID:
		return forge.Actor{}
	case user.ID == actionsID:
		return bot(user.UserName)
	}
	return forge.Actor{Login: user.UserName}
}

func bot(name string) forge.Actor { return forge.Actor{Login: name + "[bot]", Bot: true} }

// viewer is the account that the token belongs to.
func (f *Forge) viewer(ctx context.Context) (forge.Actor, error) {
	if known := f.self.Load(); known != nil {
		return *known, nil
	}
	user, err := call(ctx, f, (*sdk.Client).GetMyUserInfo)
	self := actor(user)
	switch {
	case f.opts.JobAccount != "" && hidden(err) && !lacksScope(err):
		// A token that is simply wrong fails the reads beside this one.
		self = bot(f.opts.JobAccount)
	case err != nil:
		return self, err
	}
	f.self.Store(&self)
	return self, nil
}

// isJob reports whether the token is a workflow's own.
func (f *Forge) isJob(ctx context.Context) bool {
	viewer, _ := f.viewer(ctx)
	return viewer.Bot
}

func (f *Forge) repository(ctx context.Context) (*sdk.Repository, error) {
	repo, err := call(ctx, f, func(c *sdk.Client) (*sdk.Repository, *sdk.Response, error) {
		return c.GetRepo(f.opts.Owner, f.opts.Repo)
	})
	if answered(err, http.StatusNotFound) {
		return nil, refused("%s has no repository %s that this token can see; check the URL, and the account's access to it", f.opts.ServerURL, f.name())
	}
	return repo, err
}
