// Package app finds the repository and the credentials, and wires the line to
// its adapters. It alone imports them.
package app

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/andon/andon/internal/agent"
	"github.com/andon/andon/internal/config"
	"github.com/andon/andon/internal/forge"
	"github.com/andon/andon/internal/git"
	"github.com/andon/andon/internal/line"
	"github.com/andon/andon/internal/sandbox"
	"github.com/andon/andon/internal/secret"
	"github.com/andon/andon/internal/stage"
	"github.com/andon/andon/internal/store"
)

// Init must be the first call of any program that uses this package: inside
// the sandbox, the same binary runs as a helper.
func Init() {
	sandbox.Init()
	// After a sleep or a change of network, every retry would otherwise wait on the same dead connection.
	http.DefaultTransport.(*http.Transport).HTTP2 = &http.HTTP2Config{SendPingTimeout: 15 * time.Second}
}

// Environ is a process's environment, as NAME=value.
type Environ []string

// Get is the value of a variable, less the stray space that pasting leaves.
func (e Environ) Get(name string) string {
	for _, variable := range slices.Backward(e) {
		if value, ok := strings.CutPrefix(variable, name+"="); ok {
			return strings.TrimSpace(value)
		}
	}
	return ""
}

// With is the environment with a variable set, unless the value is empty.
func (e Environ) With(name, value string) Environ {
	if value == "" {
		return e
	}
	return append(e.Without(name), name+"="+value)
}

// Without is the environment less some variables.
func (e Environ) Without(names ...string) Environ {
	return slices.DeleteFunc(slices.Clone(e), func(variable string) bool {
		name, _, _ := strings.Cut(variable, "=")
		return slices.Contains(names, name)
	})
}

// Options say which repository to work on, and how.
type Options struct {
	// Dir is the working directory.
	Dir     string
	Environ Environ
	// Repo is a URL, or for the local forge a folder. Forge is a kind of forge.
	Repo, Forge string
	Overrides   []config.Source
	NoSandbox   bool
	Reporter    line.Reporter
	// OnRunner means that this is a workflow run: the repository is the
	// workflow's, and what an agent needs is installed when one is due.
	OnRunner bool
	// Shared means that other repositories are served from the same environment,
	// so a repository's configuration is not the operator's.
	Shared bool
	// RateLimits, if set, are shared with the other repositories that are opened with them.
	RateLimits *RateLimits
	// Engine, if set, stands in for every engine.
	Engine agent.Engine
}

// UsageError is a mistake in how Andon was started. It ends with the remedy.
type UsageError struct{ error }

func (e UsageError) Unwrap() error { return e.error }

// Usage marks an error as a mistake in how Andon was started.
func Usage(err error) error { return UsageError{err} }

// App is Andon, set up for one repository.
type App struct {
	*line.Line
	Scanner *secret.Scanner
	clone   *git.Clone
	// Identity is the kind of credential that Andon acts with.
	Identity Identity
	// Notice is something that the user should know before the work starts, or "".
	Notice string
}

// target is a repository on its forge.
type target struct {
	forge  forge.Forge
	remote forge.Remote
	line   *line.Line
	clone  *git.Clone
	// identity and token are the main identity's. An App has no one token.
	identity Identity
	token    string
	// minted holds what Apps are issued. It is nil where there can be no App.
	minted  *secret.Scanner
	notices []string

	// withToken and withApp open the repository as someone else, where the forge allows.
	withToken func(token string) (forge.Forge, error)
	withApp   func(appVariables) (forge.Forge, error)
	// withholds says why a token may not go to this forge, or gives "".
	withholds func(token string) string
}

// Open sets Andon up. It makes no request.
func Open(ctx context.Context, o Options) (*App, error) {
	t, err := locate(ctx, o)
	if err != nil {
		return nil, err
	}
	t.minted = cmp.Or(t.minted, secret.New(nil))
	held, err := o.modelSecrets()
	if err != nil {
		return nil, err
	}
	if err := t.addIdentities(o.Environ); err != nil {
		return nil, err
	}
	author, err := commitAuthor(o.Environ)
	if err != nil {
		return nil, err
	}
	mirror, err := git.OpenMirror(ctx, filepath.Join(t.line.Dir, "mirror.git"), t.remote, o.Environ)
	if err != nil {
		return nil, fmt.Errorf("prepare %s: %w", t.line.Dir, err)
	}
	mirror.SetAuthor(author)
	if o.OnRunner {
		mirror.StartShallow()
	}
	if t.clone != nil {
		t.clone.SetAuthor(author)
	} else if author.Key != nil && author.Email == "" {
		t.notices = append(t.notices, unverifiedNotice)
	}
	if notice := t.uncommittedConfig(ctx, o); notice != "" {
		t.notices = append(t.notices, notice)
	}
	held = append(held, t.token)
	for _, name := range config.Credentials() {
		held = append(held, o.Environ.Get(name))
	}
	l := t.line
	l.Forge, l.Mirror, l.Store, l.Overrides, l.Reporter = t.forge, mirror, store.New(mirror), o.Overrides, o.Reporter
	l.Equip = func(cfg config.Config) *stage.Runner {
		runner := o.equip(cfg, l, held)
		runner.Scanner.Follow(t.minted)
		return runner
	}
	scanner := secret.New(held)
	scanner.Follow(t.minted)
	return &App{Line: l, Scanner: scanner, clone: t.clone, Identity: t.identity, Notice: strings.Join(t.notices, "\n")}, nil
}

// Close ends the processes that are kept for reading git.
func (a *App) Close() {
	a.Mirror.Close()
	if a.clone != nil {
		a.clone.Close()
	}
}

// IsUsage reports whether an error is the user's to mend, rather than a failure.
func IsUsage(err error) bool {
	_, usage := errors.AsType[UsageError](err)
	_, badConfig := errors.AsType[*config.Error](err)
	_, notReady := errors.AsType[stage.NotReadyError](err)
	return usage || badConfig || notReady || errors.Is(err, line.ErrNoIssue)
}
