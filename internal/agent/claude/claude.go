// Package claude runs Claude Code as the agent.
package claude

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/andon/andon/internal/agent"
	"github.com/andon/andon/internal/proxy"
	"github.com/andon/andon/internal/sandbox"
)

// Engine runs Claude Code.
type Engine struct {
	runner           agent.Runner
	versions, logins agent.Checked
}

// New makes the engine. If p holds no credential and box is disabled, Claude
// Code uses its own login.
func New(box *sandbox.Sandbox, p *proxy.Proxy) *Engine {
	return &Engine{runner: agent.Runner{Box: box, Proxy: cmp.Or(p, new(proxy.Proxy))}}
}

// Run implements agent.Engine.
func (e *Engine) Run(ctx context.Context, task agent.Task) (agent.Result, error) {
	report := agent.NewReporter(task)
	return report.Finish(e.run(ctx, task, report))
}

func (e *Engine) run(ctx context.Context, task agent.Task, report *agent.Reporter) (agent.Result, error) {
	cmd, provider, err := e.prepare(ctx, task.Settings)
	if err != nil {
		return agent.Result{}, err
	}
	ownLogin := !provider.Held()
	if ownLogin && task.Settings.BudgetUSD <= 0 {
		return agent.Result{}, agent.ModelError(&proxy.BudgetError{})
	}
	// The system prompt can be larger than an argument may be.
	system, err := agent.WriteTemp(task.System)
	if err != nil {
		return agent.Result{}, fmt.Errorf("write the system prompt: %w", err)
	}
	defer os.Remove(system)
	task.Settings.Model = modelOn(provider, task.Settings.Model)
	if task.Schema, err = portable(task.Schema); err != nil {
		return agent.Result{}, err
	}
	task.Prompt = inert(task.Prompt)
	task.Tell(task.System, task.Prompt, string(task.Schema))

	running, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	events := newStream(report, task)
	if ownLogin {
		events.price, events.giveUp = e.runner.Proxy.CostUSD, stop
	}
	if !task.Edit {
		// A subscription would ask for the dearer one-hour cache, which only a long test run needs.
		cmd.Env = append(cmd.Env, "FORCE_PROMPT_CACHING_5M=1")
	}
	cmd.Argv, cmd.Read = slices.Concat(cmd.Argv, arguments(task, system, ownLogin)), append(cmd.Read, system)
	cmd.Stdin = strings.NewReader(task.Prompt)
	end, stderr, err := e.runner.Follow(running, task, vendor, agent.Program{Command: cmd, Provider: provider}, report, events.take)

	result := end.Result
	if ownLogin {
		result.CostUSD = events.costUSD()
	}
	switch {
	case ctx.Err() != nil:
		return result, ctx.Err()
	case running.Err() != nil:
		return result, context.Cause(running)
	case err != nil:
		return result, err
	case events.result == nil:
		return result, errors.Join(end.ModelFailure, stderr.Failure("Claude Code gave no result; it", end.Code))
	}
	result.Answer, err = events.outcome(end.ModelFailure)
	return result, err
}
