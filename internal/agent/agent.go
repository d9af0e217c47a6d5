// Package agent is the contract between a stage and the engine that runs it.
package agent

import (
	"cmp"
	"context"
	"encoding/json"
	"io"
	"path/filepath"
	"time"

	"github.com/andon/andon/internal/config"
	"github.com/andon/andon/internal/sandbox"
)

// Engine runs one kind of agent program. It is safe for concurrent use.
type Engine interface {
	// Check says, without spending anything, why Run could not start: no
	// program, no credential, no sandbox. The error ends with the remedy.
	Check(ctx context.Context, settings config.Agent) error
	// Run returns when the program and all its children have ended. The result
	// holds the cost even when there is an error. An ended ctx gives its
	// error; a limit gives a *StopError.
	Run(ctx context.Context, task Task) (Result, error)
}

// Task is one agent call.
type Task struct {
	Stage config.Stage
	Lens  string
	// System is the same for every lens of a review, so that it can be cached.
	System string
	Prompt string
	// Schema is the JSON Schema of the answer.
	Schema json.RawMessage
	// Edit allows changing the checkout and running commands. Without it the
	// agent can only read.
	Edit bool
	// Settings.BudgetUSD is what this call has reserved. The caller enforces
	// Settings.Timeout through ctx.
	Settings config.Agent
	Place    sandbox.Place
	// Progress is told what the agent is doing, from any goroutine.
	Progress func(Progress)
	// Log receives a readable account of the call, in whole lines.
	Log io.Writer
	// Told receives all that the engine gives the agent, before that starts.
	Told io.Writer
}

// Dir is the checkout as a program names it, with no link on the way.
func (t Task) Dir() string {
	dir, _ := filepath.EvalSymlinks(t.Place.Dir)
	return cmp.Or(dir, t.Place.Dir)
}

// Progress is a moment in a running call.
type Progress struct {
	// Doing is one short line, such as "Edit cmd/main.go". It is untrusted text.
	Doing   string
	CostUSD float64
}

// Result is what a call gave and took. The caller validates Answer.
type Result struct {
	Answer       json.RawMessage
	CostUSD      float64
	RefusedHosts []string
}

// Stop is why a call ended without an answer.
type Stop int

// The reasons that callers tell apart. Any other error is a plain failure.
const (
	// StopMalformed is an answer that is missing or is not the JSON asked for.
	StopMalformed Stop = iota + 1
	StopTurns
	StopBudget
	// StopThrottled is the provider's rate limit, quota or overload.
	StopThrottled
)

// StopError is a call that ended for a known reason.
type StopError struct {
	Stop   Stop
	Detail string
	// RetryAfter is how long a throttled caller should wait.
	RetryAfter time.Duration
}

func (e *StopError) Error() string { return e.Detail }
