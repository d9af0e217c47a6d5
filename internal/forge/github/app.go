package github

import (
	"context"
	"crypto/rsa"
	"errors"
	"fmt"
	"net/http"
	"time"

	"github.com/golang-jwt/jwt/v5"
	rest "github.com/google/go-github/v93/github"

	"github.com/andon/andon/internal/forge"
)

// GitHub takes a JWT for ten minutes at most, and none from the future.
const jwtLife, jwtBackdate = 8 * time.Minute, time.Minute

// AppKey is what a GitHub App proves itself with.
type AppKey struct {
	// ClientID may also be the App's number.
	ClientID string
	Key      *rsa.PrivateKey
	// Issued is told of each JWT and token before it is used, and how long it lasts.
	Issued func(credential string, life time.Duration)
}

// App is a GitHub App on one server.
type App struct {
	key AppKey
	// api has no repository, and sends the App's JWT.
	api *Forge
}

// NewApp takes the server from opts. It makes no request.
func NewApp(opts Options, key AppKey) (_ *App, err error) {
	a := &App{key: key}
	opts.Credential = a.sign
	a.api, err = connect(opts)
	return a, err
}

func (a *App) now() time.Time { return a.api.limit.onGitHub(time.Now()) }

func (a *App) sign(_ context.Context, rejected string) (string, error) {
	now := a.now()
	signed, err := jwt.NewWithClaims(jwt.SigningMethodRS256, jwt.RegisteredClaims{
		Issuer: a.key.ClientID, IssuedAt: jwt.NewNumericDate(now.Add(-jwtBackdate)), ExpiresAt: jwt.NewNumericDate(now.Add(jwtLife)),
	}).SignedString(a.key.Key)
	if err != nil {
		return "", refused("the App's private key cannot sign (%v); generate a new one in the App's settings", err)
	}
	if signed == rejected {
		return "", nil
	}
	a.key.Issued(signed, jwtLife)
	return signed, nil
}

// Installation is the App's installation on a repository.
func (a *App) Installation(ctx context.Context, owner, repo string) (installation *rest.Installation, err error) {
	err = a.api.read(ctx, func() (response *rest.Response, err error) {
		installation, response, err = a.api.client.Apps.GetRepositoryInstallation(ctx, owner, repo)
		return response, err
	})
	if answered(err, http.StatusNotFound) && !answered(err, http.StatusNotFound, unknownApp) {
		return nil, refused("the App %s is not installed on %s/%s; check the name, then add the repository under Install App in the App's settings", a.key.ClientID, owner, repo)
	}
	return installation, a.explain("find the App's installation", err)
}

// mintFor looks for the installation each time, since reinstalling makes a new one.
func (a *App) mintFor(ctx context.Context, owner, repo string) (*rest.InstallationToken, error) {
	installation, err := a.Installation(ctx, owner, repo)
	if err != nil {
		return nil, err
	}
	return a.mint(ctx, installation, rest.InstallationTokenOptions{Repositories: []string{repo}})
}

func (a *App) mint(ctx context.Context, installation *rest.Installation, scope rest.InstallationTokenOptions) (token *rest.InstallationToken, err error) {
	err = a.api.read(ctx, func() (response *rest.Response, err error) {
		token, response, err = a.api.client.Apps.CreateInstallationToken(ctx, installation.GetID(), &scope)
		return response, err
	})
	switch {
	case answered(err, http.StatusForbidden, "suspended"):
		return nil, refused("the App %s is suspended for %s; unsuspend it at %s", a.key.ClientID, installation.GetAccount().GetLogin(), installation.GetHTMLURL())
	case answered(err, http.StatusUnprocessableEntity, "repository that does not exist"):
		return nil, refused("the App %s has no access to a repository of that name; if the repository has moved, use its new URL", a.key.ClientID)
	case err != nil:
		return nil, a.explain("mint the App's token", err)
	}
	a.key.Issued(token.GetToken(), token.GetExpiresAt().Sub(a.now()))
	return token, nil
}

// unknownApp is GitHub's word, with a 404, for a JWT whose issuer it does not know.
const unknownApp = "Integration not found"

func (a *App) explain(doing string, err error) error {
	if answered(err, http.StatusUnauthorized) || answered(err, http.StatusNotFound, unknownApp) {
		return refused("%s did not accept the private key for the App %s; check that the client id and the key are the same App's, and that the key has not been deleted",
			a.api.opts.ServerURL, a.key.ClientID)
	}
	return a.api.explain(doing, readsMetadata, err)
}

// Repositories lists the URLs of those that the App can work on. An
// installation that cannot be read is in the error, and hides no other.
func (a *App) Repositories(ctx context.Context) ([]string, error) {
	installations, err := allPages(ctx, a.api, func(page *rest.ListOptions) ([]*rest.Installation, *rest.Response, error) {
		return a.api.client.Apps.ListInstallations(ctx, page)
	})
	if err != nil {
		return nil, a.explain("list the App's installations", err)
	}
	var urls []string
	var failures []error
	for _, installation := range installations {
		if installation.SuspendedAt != nil {
			continue
		}
		repos, err := a.repositoriesOf(ctx, installation)
		if err != nil {
			failures = append(failures, fmt.Errorf("%s: %w", installation.GetAccount().GetLogin(), err))
		}
		for _, repo := range repos {
			if !repo.GetArchived() && !repo.GetDisabled() {
				urls = append(urls, a.api.opts.ServerURL+"/"+repo.GetFullName())
			}
		}
	}
	return urls, errors.Join(failures...)
}

func (a *App) repositoriesOf(ctx context.Context, installation *rest.Installation) ([]*rest.Repository, error) {
	// This token reaches every repository, so it may read their names and no more.
	token, err := a.mint(ctx, installation, rest.InstallationTokenOptions{Permissions: &rest.InstallationPermissions{Metadata: new("read")}})
	if err != nil {
		return nil, err
	}
	opts := a.api.opts
	opts.Credential = forge.FixedToken(token.GetToken())
	api, err := connect(opts)
	if err != nil {
		return nil, err
	}
	repos, err := allPages(ctx, api, func(page *rest.ListOptions) ([]*rest.Repository, *rest.Response, error) {
		listed, response, err := api.client.Apps.ListRepos(ctx, page)
		return listed.GetRepositories(), response, err
	})
	return repos, api.explain("list the App's repositories", readsMetadata, err)
}

// allPages reads the whole of a REST list.
func allPages[T any](ctx context.Context, f *Forge, list func(*rest.ListOptions) ([]T, *rest.Response, error)) (all []T, err error) {
	for next := 1; next != 0 && err == nil; {
		err = f.read(ctx, func() (*rest.Response, error) {
			some, response, err := list(&rest.ListOptions{Page: next, PerPage: 100})
			if err == nil {
				all, next = append(all, some...), response.NextPage
			}
			return response, err
		})
	}
	return all, err
}
