package app

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"strconv"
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
		return runnerTarget(o)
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
		return giteaTarget(address, o)
	}
	return githubTarget(ctx, address, o)
}

func userCache(environ Environ) string {
	return cmp.Or(environ.Get("XDG_CACHE_HOME"), filepath.Join(cmp.Or(environ.Get("HOME"), os.TempDir()), ".cache"))
}

func runnerCache(environ Environ) string { return cmp.Or(environ.Get("RUNNER_TEMP"), os.TempDir()) }

func runnerTarget(o Options) (target, error) {
	find := githubRunnerTarget
	if jobAccount(o.Environ) != "" {
		find = giteaRunnerTarget
	}
	t, err := find(o)
	if err == nil {
		t.line.Watches = true
	}
	// Gitea's versions differ on which number a run's address has.
	if err == nil && jobAccount(o.Environ) == "" {
		t.line.Run, _ = strconv.ParseInt(o.Environ.Get("GITHUB_RUN_ID"), 10, 64)
	}
	return t, err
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

// uncommittedConfig warns a local user whose configuration would be passed over.
func (t *target) uncommittedConfig(ctx context.Context, o Options) string {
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
