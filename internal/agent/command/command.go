// Package command lets any program be the agent. The program reads one JSON
// object on standard input and prints another.
package command

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os/exec"
	"strings"

	"github.com/andon/andon/internal/agent"
	"github.com/andon/andon/internal/config"
	"github.com/andon/andon/internal/proxy"
	"github.com/andon/andon/internal/sandbox"
)

// Engine runs the program in agent.command.
type Engine struct{ runner agent.Runner }

// New makes the engine. If p holds a credential, the program can use the model.
func New(box *sandbox.Sandbox, p *proxy.Proxy) *Engine {
	return &Engine{runner: agent.Runner{Box: box, Proxy: cmp.Or(p, new(proxy.Proxy))}}
}

type request struct {
	Stage  config.Stage    `json:"stage"`
	Lens   string          `json:"lens"`
	System string          `json:"system"`
	Prompt string          `json:"prompt"`
	Schema json.RawMessage `json:"schema"`
}

var errNoCommand = errors.New("the command engine has no program; set agent.command to the program and its arguments")

// Check implements agent.Engine.
func (e *Engine) Check(ctx context.Context, settings config.Agent) error {
	if len(settings.Command) == 0 {
		return errNoCommand
	}
	if name := settings.Command[0]; !agent.InCheckout(name) {
		if _, err := e.runner.Box.LookPath(name); err != nil {
			return notFound(name)
		}
	}
	_, err := e.runner.Check(ctx, settings)
	return err
}

func notFound(name string) error {
	switch {
	case agent.InCheckout(name):
		return fmt.Errorf("the agent program %q is not an executable file in the repository; commit it with `chmod +x`, or correct agent.command", name)
	case strings.Contains(name, "/"):
		return fmt.Errorf("the agent program %q is not an executable file; correct agent.command", name)
	}
	return fmt.Errorf("the agent program %q is not on PATH; install it, or correct agent.command (a file in the repository is written ./%s)", name, name)
}

// Run implements agent.Engine.
func (e *Engine) Run(ctx context.Context, task agent.Task) (agent.Result, error) {
	report := agent.NewReporter(task)
	return report.Finish(e.run(ctx, task, report))
}

func (e *Engine) run(ctx context.Context, task agent.Task, report *agent.Reporter) (agent.Result, error) {
	argv := task.Settings.Command
	if len(argv) == 0 {
		return agent.Result{}, errNoCommand
	}
	provider, err := e.runner.Check(ctx, task.Settings)
	if err != nil {
		return agent.Result{}, err
	}
	task.Tell(task.System, task.Prompt, string(task.Schema))
	var stdin bytes.Buffer
	encoder := json.NewEncoder(&stdin)
	// Shell scripts match on this text, so < and > stay as they are.
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(request{Stage: task.Stage, Lens: task.Lens, System: task.System, Prompt: task.Prompt, Schema: task.Schema}); err != nil {
		return agent.Result{}, fmt.Errorf("encode the agent's input: %w", err)
	}

	running, stop := context.WithCancel(ctx)
	defer stop()
	stdout := &output{overflow: stop}
	stderr := agent.NewStderr(func(line string) {
		report.Doing(line)
		report.Logf("%s", line)
	})
	program := agent.Program{Command: sandbox.Command{Argv: argv, Stdin: &stdin, Stdout: stdout, Stderr: stderr}, Provider: provider, Turns: task.Settings.MaxTurns}
	if provider.Name == config.ProviderAnthropic {
		// Every SDK reads this one, whatever kind the real credential is.
		program.KeyVariable = proxy.VarAPIKey
	}
	end, err := e.runner.Run(running, task, program, report)
	stderr.Flush()

	said, malformed := parse(stdout.data)
	if len(said.log) > 0 {
		report.Logf("%s", said.log)
	}
	result := end.Result
	result.CostUSD = max(result.CostUSD, said.costUSD)
	switch {
	case ctx.Err() != nil:
		return result, ctx.Err()
	case stdout.overflowed:
		return result, agent.Malformed("the agent program printed more than %d MB; it should log to standard error", maxOutput>>20)
	case errors.Is(err, exec.ErrNotFound):
		return result, notFound(argv[0])
	case err != nil:
		return result, err
	case end.Code == 0 && malformed == nil:
		result.Answer = said.answer
		return result, nil
	case end.ModelFailure != nil && end.Code != 0:
		return result, errors.Join(end.ModelFailure, stderr.Failure("the agent program", end.Code))
	case end.Code != 0:
		return result, stderr.Failure("the agent program", end.Code)
	}
	return result, malformed
}
