// Package codex runs OpenAI's Codex as the agent.
package codex

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/andon/andon/internal/agent"
	"github.com/andon/andon/internal/proxy"
	"github.com/andon/andon/internal/sandbox"
)

// Engine runs Codex. Codex has no limit of its own on turns or spending, so it
// only ever runs behind the proxy.
type Engine struct {
	runner   agent.Runner
	versions agent.Checked
}

// New makes the engine.
func New(box *sandbox.Sandbox, p *proxy.Proxy) *Engine {
	return &Engine{runner: agent.Runner{Box: box, Proxy: cmp.Or(p, new(proxy.Proxy))}}
}

// preamble takes the place of Codex's own instructions, with the stage's after it.
const preamble = "Read and search with shell commands such as rg and sed, and edit with apply_patch if your task is to change files. " +
	"Your last message is your structured answer: one JSON object, with null for each optional field that does not apply.\n\n"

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
	form, err := readSchema(task.Schema)
	if err != nil {
		return agent.Result{}, fmt.Errorf("read the answer's schema: %w", err)
	}
	instructions, strict := preamble+task.System, form.strict()
	task.Tell(instructions, task.Prompt, strict)
	system, err := agent.WriteTemp(instructions)
	if err != nil {
		return agent.Result{}, fmt.Errorf("write the system prompt: %w", err)
	}
	defer os.Remove(system)
	schema, err := agent.WriteTemp(strict)
	if err != nil {
		return agent.Result{}, fmt.Errorf("write the answer's schema: %w", err)
	}
	defer os.Remove(schema)

	confined := e.runner.Box.Enabled()
	if !confined {
		// The user's own folder holds instructions and a login.
		home, err := os.MkdirTemp("", "andon-codex-")
		if err != nil {
			return agent.Result{}, fmt.Errorf("make a folder for Codex: %w", err)
		}
		defer os.RemoveAll(home)
		cmd.Env = append(cmd.Env, "CODEX_HOME="+home)
	}
	if !task.Edit {
		// Codex can read only through a shell, so that shell gets nothing else to act on.
		cmd.Offline, task.Place.Cache = true, ""
	}
	events := newStream(report, task)
	cmd.Argv, cmd.Read = slices.Concat(cmd.Argv, arguments(task, system, schema, confined)), append(cmd.Read, system, schema)
	cmd.Stdin = strings.NewReader(task.Prompt)
	report.Logf("Codex, model %s", task.Settings.Model)
	end, stderr, err := e.runner.Follow(ctx, task, vendor, agent.Program{Command: cmd, Provider: provider, Turns: task.Settings.MaxTurns}, report, events.take)

	result := end.Result
	switch {
	case err != nil:
		return result, err
	case events.completed:
		answer, err := agent.AnswerIn(events.lastMessage)
		if err == nil {
			result.Answer = form.withoutNulls(answer)
		}
		return result, err
	case end.ModelFailure != nil:
		return result, end.ModelFailure
	case events.failure != "":
		return result, fmt.Errorf("the run of Codex failed: %s", agent.Brief(events.failure, 400))
	}
	return result, stderr.Failure("Codex gave no result; it", end.Code)
}
