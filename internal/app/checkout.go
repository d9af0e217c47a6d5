package app

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/andon/andon/internal/forge/gitea"
	"github.com/andon/andon/internal/forge/github"
)

// Checkout is a working copy, and what its origin says of its forge.
type Checkout struct {
	Root, Forge string
	// These are empty for the local forge, and where there is no origin yet.
	ServerURL, APIURL, Owner, Repo string
}

// Link is a page under the repository's own on its forge, or "".
func (c Checkout) Link(page string) string {
	if c.ServerURL == "" {
		return ""
	}
	return strings.TrimSuffix(c.ServerURL+"/"+c.Owner+"/"+c.Repo+"/"+page, "/")
}

// HasHostedRunners reports whether GitHub supplies the runners.
func (c Checkout) HasHostedRunners() bool {
	host := hostOf(c.ServerURL)
	return c.Forge == GitHub && (host == "" || host == "github.com" || strings.HasSuffix(host, ".ghe.com"))
}

// FindCheckout needs no token, and makes no request.
func FindCheckout(ctx context.Context, o Options) (Checkout, error) {
	dir := o.Dir
	if o.Forge == Local {
		dir = cmp.Or(o.Repo, dir)
	}
	clone, err := findClone(ctx, dir, o.Environ, "run this inside one, or make one with git init")
	if err != nil {
		return Checkout{}, err
	}
	c := Checkout{Root: clone.TopLevel(ctx), Forge: o.Forge}
	address := cmp.Or(o.Repo, clone.Setting(ctx, "remote.origin.url"))
	switch {
	case c.Root == "":
		return c, Usage(errors.New("this repository is bare; run this in a checkout of it"))
	case c.Forge != "" && c.Forge != GitHub && c.Forge != Gitea && c.Forge != Local:
		return c, Usage(fmt.Errorf("there is no forge called %q; use %s, %s or %s", c.Forge, GitHub, Gitea, Local))
	case c.Forge == Local, c.Forge != "" && address == "":
		return c, nil
	case address == "":
		return c, Usage(errors.New("this repository has no origin; add --local to work on it here, or say where it will be with --forge github or --forge gitea"))
	}
	onGitHub, notGitHub := github.ParseURL(address)
	host := hostOf(onGitHub.ServerURL)
	known := notGitHub == nil && (isGitHub(host, o.Environ) || strings.HasSuffix(host, ".ghe.com"))
	switch {
	case c.Forge == Gitea, c.Forge == "" && !known && (isGitea(address, o.Environ) || hasGiteaFolder(c.Root)):
		onGitea, err := gitea.ParseURL(address, giteaServer(o.Environ))
		if err != nil {
			return c, Usage(err)
		}
		c.Forge, c.ServerURL, c.Owner, c.Repo = Gitea, onGitea.ServerURL, onGitea.Owner, onGitea.Repo
	case notGitHub != nil:
		return c, Usage(fmt.Errorf("%w; add --local to work without a forge", notGitHub))
	case c.Forge == "" && !known:
		return c, Usage(fmt.Errorf("it is not known what kind of forge %s is; add --forge github, --forge gitea (also for Forgejo) or --local", host))
	default:
		c.Forge, c.ServerURL, c.APIURL, c.Owner, c.Repo = GitHub, onGitHub.ServerURL, onGitHub.APIURL, onGitHub.Owner, onGitHub.Repo
	}
	return c, nil
}

func hasGiteaFolder(root string) bool {
	for _, name := range []string{".gitea", ".forgejo"} {
		if _, err := os.Stat(filepath.Join(root, name)); err == nil {
			return true
		}
	}
	return false
}
