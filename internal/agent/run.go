package agent

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/andon/andon/internal/config"
	"github.com/andon/andon/internal/proxy"
	"github.com/andon/andon/internal/sandbox"
)

// Runner is the part that engines share: it runs a program in the sandbox and,
// if a credential is held, behind the model proxy.
type Runner struct {
	Box   *sandbox.Sandbox
	Proxy *proxy.Proxy
}

// Program is what an engine runs for a task.
type Program struct {
	// Command needs no place or model. Its Read is added to the task's.
	sandbox.Command
	Provider *proxy.Provider
	// KeyVariable is given the placeholder. Empty means the provider's own.
	KeyVariable string
	// Turns is for a program that cannot count its own.
	Turns int
}

// Ending is how a program ended.
type Ending struct {
	// Result has the metered cost and no answer.
	Result Result
	Code   int
	// ModelFailure is why the program's last request to the model failed, if it did.
	ModelFailure error
}

// Check says why the sandbox or the provider's credential cannot be had.
func (r Runner) Check(ctx context.Context, settings config.Agent) (*proxy.Provider, error) {
	if err := r.Box.Check(ctx); err != nil {
		return nil, err
	}
	provider, err := r.Proxy.Provider(settings.Provider)
	if err != nil {
		return nil, err
	}
	return provider, provider.Check(ctx)
}

// Run runs program for task. The error is ctx's, the proxy's reason for
// cutting the program off, or a failure to start it.
func (r Runner) Run(ctx context.Context, task Task, program Program, report *Reporter) (Ending, error) {
	cmd := program.Command
	cmd.Place, cmd.ReadOnly = task.Place, !task.Edit
	cmd.Read = slices.Concat(task.Place.Read, program.Read, NamedFiles(task.Settings.Command))
	provider := program.Provider
	if !provider.Held() {
		exit, err := r.Box.Run(ctx, cmd)
		return Ending{Result: Result{RefusedHosts: exit.RefusedHosts}, Code: exit.Code}, err
	}

	running, call := provider.Open(ctx, proxy.Limits{BudgetUSD: task.Settings.BudgetUSD, Turns: program.Turns}, report.Cost)
	cmd.Model, cmd.ModelURLVar = call, provider.URLVariable
	cmd.Env = slices.Concat(cmd.Env, provider.Env(), []string{cmp.Or(program.KeyVariable, provider.KeyVariable) + "=" + call.Placeholder()})
	exit, err := r.Box.Run(running, cmd)
	cutOff := context.Cause(running)
	call.Close()
	if ctx.Err() != nil {
		err = ctx.Err()
	} else if cutOff != nil {
		err = ModelError(cutOff)
	}
	return Ending{
		Result: Result{CostUSD: call.CostUSD(), RefusedHosts: exit.RefusedHosts},
		Code:   exit.Code, ModelFailure: ModelError(call.Failure()),
	}, err
}

// maxEvent bounds one line of output. A longer one is dropped as unreadable.
const maxEvent = 16 << 20

// Follow is Run for a vendor's program, which prints an event on each line.
// It logs standard error, and returns it to explain a failure.
func (r Runner) Follow(ctx context.Context, task Task, v Vendor, program Program, report *Reporter, each func(event []byte)) (Ending, *Stderr, error) {
	stdout := &Lines{Max: maxEvent, Each: each}
	stderr := NewStderr(func(line string) { report.Logf("%s", line) })
	program.Stdout, program.Stderr = stdout, stderr
	end, err := r.Run(ctx, task, program, report)
	stdout.Flush()
	stderr.Flush()
	if errors.Is(err, exec.ErrNotFound) {
		err = v.NotFound(program.Argv[0])
	}
	return end, stderr, err
}

// ModelError puts an error from the proxy in this package's terms.
func ModelError(err error) error {
	if err == nil {
		return nil
	}
	if budget, ok := errors.AsType[*proxy.BudgetError](err); ok {
		return &StopError{Stop: StopBudget, Detail: budget.Error()}
	}
	if turns, ok := errors.AsType[*proxy.TurnsError](err); ok {
		return &StopError{Stop: StopTurns, Detail: turns.Error()}
	}
	if throttle, ok := errors.AsType[*proxy.ThrottleError](err); ok {
		return &StopError{Stop: StopThrottled, Detail: Printable(throttle.Detail), RetryAfter: throttle.RetryAfter}
	}
	return errors.New(Printable(err.Error()))
}

// Malformed is a StopMalformed error.
func Malformed(format string, args ...any) error {
	return &StopError{Stop: StopMalformed, Detail: Printable(fmt.Sprintf(format, args...))}
}

// InCheckout reports whether a program is named by a relative path, and so
// cannot be looked for until there is a checkout.
func InCheckout(program string) bool {
	return strings.Contains(program, "/") && !filepath.IsAbs(program)
}

// NamedFiles are the words of a configured command that are files on this
// machine, such as an interpreter's script. Folders are left to sandbox.read.
func NamedFiles(argv []string) []string {
	return slices.DeleteFunc(slices.Clone(argv), func(word string) bool {
		info, err := os.Stat(word)
		return !filepath.IsAbs(word) || err != nil || !info.Mode().IsRegular() || strings.HasPrefix(filepath.Clean(word), "/proc/")
	})
}

// WriteTemp makes a file for what is too long to be an argument. The caller removes it.
func WriteTemp(text string) (string, error) {
	f, err := os.CreateTemp("", "andon-input-")
	if err != nil {
		return "", err
	}
	_, err = f.WriteString(text)
	if err = errors.Join(err, f.Close()); err != nil {
		os.Remove(f.Name())
		return "", err
	}
	return f.Name(), nil
}
