// Package stage does the steps that need a checkout: agent calls, checks and
// merges. One runner serves every stage. Agents only propose; the guards here
// decide what becomes a commit.
package stage

import (
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"sync/atomic"
	"time"

	"github.com/andon/andon/internal/agent"
	"github.com/andon/andon/internal/config"
	"github.com/andon/andon/internal/flow"
	"github.com/andon/andon/internal/git"
	"github.com/andon/andon/internal/sandbox"
	"github.com/andon/andon/internal/secret"
	"github.com/andon/andon/internal/verify"
	"github.com/andon/andon/internal/workspace"
)

// Runner runs stages under one configuration.
type Runner struct {
	Config   config.Config
	Mirror   *git.Mirror
	Scanner  *secret.Scanner
	Engines  map[string]agent.Engine
	Verifier *verify.Runner
	// Prepare, if set, installs what Check is about to look for.
	Prepare func(context.Context) error
	// Dir keeps each issue's logs and dependency caches on this machine.
	Dir string

	spares   workspace.Spares
	lastDiff atomic.Pointer[knownDiff]
}

// Progress is a moment in a running step.
type Progress struct {
	// Doing is one redacted line of untrusted text.
	Doing   string
	CostUSD float64
}

// NotReadyError means that no agent can run on this machine as it is set up.
type NotReadyError struct{ error }

// NotReady marks an error as one of set-up, not of a stage.
func NotReady(err error) error { return NotReadyError{err} }

func (e NotReadyError) Unwrap() error { return e.error }

// Check finds, before anything is spent, what would stop a stage from starting.
// Those that are left to another machine are not its concern.
func (r *Runner) Check(ctx context.Context, left []config.Stage) error {
	if r.Prepare != nil {
		if err := r.Prepare(ctx); err != nil {
			return NotReady(err)
		}
	}
	for _, stage := range config.AgentStages() {
		settings := r.agentFor(stage)
		if slices.Contains(left, stage) || stage == config.StageLearn && !r.Config.Learn.Enabled {
			continue
		}
		if err := r.Engines[settings.Engine].Check(ctx, settings); err != nil {
			return NotReady(err)
		}
	}
	return nil
}

// agentFor never gives Copilot. What it is not handed, such as a chore or a fix
// to someone else's pull request, falls to the general agent.
func (r *Runner) agentFor(stage config.Stage) config.Agent {
	cfg := r.Config
	if cfg.Stages.Implement.Engine == config.EngineCopilot {
		cfg.Stages.Implement.Engine, cfg.Stages.Implement.Model = "", ""
	}
	return cfg.AgentFor(stage)
}

// LogTime is the layout of the time that starts a log's name.
const LogTime = "20060102T150405.000000Z"

// LogDir is where an issue's logs are kept, one file per call or run of the
// checks, named so that they sort by time.
func LogDir(dir string, issue int) string { return filepath.Join(dir, "logs", strconv.Itoa(issue)) }

// Keep has an issue's stages share one checkout, until release is called.
func (r *Runner) Keep(issue int) (release func()) { return r.spares.Keep(issue) }

// Foresee starts on the checkout that a step will need, while the step is being recorded and shown.
func (r *Runner) Foresee(issue int, step flow.Step) {
	var commit string
	switch step := step.(type) {
	case flow.Work:
		commit = step.Checkout
	case flow.Verify:
		commit = step.Commit
	}
	Aside(r.spares.Foresee(r.Mirror, issue, commit))
}

// open makes a checkout, and the place in which agents may work on it.
func (r *Runner) open(ctx context.Context, issue int, commit string) (*workspace.Checkout, sandbox.Place, error) {
	cache := cachesOf(r.Dir, issue).agents()
	if err := os.MkdirAll(cache, 0o700); err != nil {
		return nil, sandbox.Place{}, err
	}
	return r.openWith(ctx, issue, commit, cache)
}

func (r *Runner) openWith(ctx context.Context, issue int, commit, cache string) (*workspace.Checkout, sandbox.Place, error) {
	checkout, err := r.spares.Open(ctx, r.Mirror, issue, commit)
	if err != nil {
		return nil, sandbox.Place{}, err
	}
	return checkout, sandbox.Place{Dir: checkout.Dir, Cache: cache, Read: []string{r.Mirror.Objects()}}, nil
}

// logged runs do with a new log, which is redacted as it is written.
func (r *Runner) logged(issue int, name string, do func(log io.Writer) error) error {
	dir := LogDir(r.Dir, issue)
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	file, err := os.Create(filepath.Join(dir, fmt.Sprintf("%s_%s.log", time.Now().UTC().Format(LogTime), name)))
	if err != nil {
		return err
	}
	defer file.Close()
	log := r.Scanner.Writer(file)
	defer log.Close()
	return do(log)
}
