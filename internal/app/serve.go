package app

import (
	"context"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/andon/andon/internal/forge"
	"github.com/andon/andon/internal/forge/gitea"
	"github.com/andon/andon/internal/forge/github"
)

// Place is where a repository is.
type Place struct {
	// Forge is its kind of forge.
	Forge string
	// Address is its page on the forge, or for the local forge its folder.
	Address string
}

// Place says where the repository is.
func (a *App) Place(ctx context.Context) Place {
	switch f := a.Forge.(type) {
	case *github.Forge:
		return Place{GitHub, strings.TrimSuffix(f.Remote().URL, ".git")}
	case *gitea.Forge:
		return Place{Gitea, strings.TrimSuffix(f.Remote().URL, ".git")}
	}
	if top := a.clone.TopLevel(ctx); top != "" {
		return Place{Local, top}
	}
	return Place{Local, a.clone.Dir}
}

// KeepApart refuses to serve sites together if a token for one would be sent to another.
func KeepApart(places []Place, environ Environ) error {
	hosts := map[string]string{}
	for _, place := range places {
		if place.Forge == Local {
			continue
		}
		host := hostOf(place.Address)
		if other, ok := hosts[place.Forge]; ok && other != host {
			return Usage(fmt.Errorf("%s and %s would be sent the same token; run one server for each", other, host))
		}
		hosts[place.Forge] = host
	}
	for _, name := range []string{"ANDON_TOKEN", "ANDON_REVIEW_TOKEN", "ANDON_PUSH_TOKEN"} {
		if len(hosts) > 1 && environ.Get(name) != "" {
			return Usage(fmt.Errorf("%s would be sent to both %s and %s; use GH_TOKEN and GITEA_TOKEN alone, or run one server for each", name, hosts[GitHub], hosts[Gitea]))
		}
	}
	return nil
}

// CachedDirs lists this machine's folders for repositories on hosted forges.
func CachedDirs(environ Environ) []string {
	dirs, _ := filepath.Glob(filepath.Join(userCache(environ), "andon", "*", "*", "*"))
	return dirs
}

// ParseWebhook reads a delivery from a kind of forge.
func ParseWebhook(kind, name string, payload []byte) (forge.Event, error) {
	if kind == Gitea {
		return gitea.ParseEvent(name, payload)
	}
	return github.ParseEvent(name, payload)
}
