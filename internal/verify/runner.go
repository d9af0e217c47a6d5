package verify

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/andon/andon/internal/config"
	"github.com/andon/andon/internal/item"
	"github.com/andon/andon/internal/sandbox"
)

// Runner runs plans. It is safe for concurrent use on different checkouts.
type Runner struct {
	box     *sandbox.Sandbox
	setup   config.Setup
	timeout time.Duration
	// secrets are the variables of setup.env that are set, as NAME=value, and
	// missing names the rest.
	secrets, missing []string
}

// New makes a runner. environ is Andon's own, and supplies setup.env.
func New(box *sandbox.Sandbox, cfg config.Config, environ []string) *Runner {
	r := &Runner{box: box, setup: cfg.Setup, timeout: cfg.Verify.Timeout}
	values := map[string]string{}
	for _, entry := range environ {
		name, value, _ := strings.Cut(entry, "=")
		values[name] = value
	}
	for _, name := range cfg.Setup.Env {
		// A workflow gives an empty value for a secret that does not exist.
		if values[name] == "" {
			r.missing = append(r.missing, name)
		} else {
			r.secrets = append(r.secrets, name+"="+values[name])
		}
	}
	return r
}

// Setup prepares a checkout for an agent. A command that fails is in the
// result; an error means that the commands could not be run.
func (r *Runner) Setup(ctx context.Context, plan Plan, place sandbox.Place, log io.Writer) (item.Verification, error) {
	if len(plan.Setup) == 0 {
		return item.Verification{Discovered: plan.Discovered}, nil
	}
	before := installedFolders(place.Dir)
	defer ignoreInstalled(place.Dir, before)
	plan.Checks = nil
	return r.Verify(ctx, plan, place, log, nil)
}

// Verify runs setup and then the checks, up to the first failure. started, if
// set, is told of each command. The caller fills in the result's Commit.
func (r *Runner) Verify(ctx context.Context, plan Plan, place sandbox.Place, log io.Writer, started func(command string)) (item.Verification, error) {
	result := item.Verification{Discovered: plan.Discovered}
	if log == nil {
		log = io.Discard
	}
	if len(plan.Setup) > 0 {
		if err := r.beginSetup(place); err != nil {
			return result, err
		}
	}
	for i, command := range slices.Concat(plan.Setup, plan.Checks) {
		if started != nil {
			started(command)
		}
		check, refused, err := r.run(ctx, item.Check{Command: command, Setup: i < len(plan.Setup)}, place, log)
		result.RefusedHosts = slices.Compact(slices.Sorted(slices.Values(append(result.RefusedHosts, refused...))))
		if err != nil {
			return result, fmt.Errorf("run `%s`: %w", command, err)
		}
		if !check.Setup || !check.Passed {
			result.Checks = append(result.Checks, check)
		}
		if !check.Passed {
			break
		}
	}
	return result, nil
}

func (r *Runner) beginSetup(place sandbox.Place) error {
	if len(r.missing) > 0 {
		return fmt.Errorf("setup.env needs %s, which Andon's environment lacks; set it there (in a workflow, under the step's env) or take it off the list", strings.Join(r.missing, ", "))
	}
	if place.Cache == "" {
		return errors.New("setup needs a cache folder")
	}
	// These lead PATH, and an agent may have changed them. They must neither
	// see setup's secrets nor decide what the checks say.
	if err := os.RemoveAll(place.Tools()); err != nil {
		return fmt.Errorf("clear the tools of an earlier setup: %w", err)
	}
	return nil
}

// run fills in the outcome of check.
func (r *Runner) run(ctx context.Context, check item.Check, place sandbox.Place, log io.Writer) (_ item.Check, refused []string, _ error) {
	fmt.Fprintf(log, "$ %s\n", check.Command)
	clean := newCleaner(place, r.secrets)
	digest := &digest{}
	lines := &lineWriter{clean: clean, each: func(line string) {
		fmt.Fprintln(log, line)
		digest.add(line)
	}}
	cmd := sandbox.Command{
		Place: place,
		Argv:  []string{"/bin/sh", "-ec", check.Command},
		// CI makes test runners run once instead of watching.
		Env:    []string{"CI=true", "NO_COLOR=1"},
		Stdout: lines,
		Stderr: lines,
	}
	if check.Setup {
		// Corepack downloads with Node's fetch, which uses a proxy only if told.
		cmd.Env, cmd.Hosts = slices.Concat(cmd.Env, []string{"NODE_USE_ENV_PROXY=1"}, r.secrets), r.setup.Hosts
	}
	limited := ctx
	if r.timeout > 0 {
		var cancel context.CancelFunc
		limited, cancel = context.WithTimeout(ctx, r.timeout)
		defer cancel()
	}

	start := time.Now()
	exit, err := r.box.Run(limited, cmd)
	check.Seconds = time.Since(start).Round(10 * time.Millisecond).Seconds()
	lines.flush()
	for _, host := range exit.RefusedHosts {
		refused = append(refused, clean.redact(host))
	}
	var ending string
	switch {
	case errors.Is(err, context.DeadlineExceeded) && ctx.Err() == nil:
		ending = fmt.Sprintf("timed out after %s (verify.timeout)", r.timeout)
	case err != nil:
		return check, refused, err
	case exit.Code == 0:
		check.Passed = true
		return check, refused, nil
	default:
		ending = fmt.Sprintf("exit status %d", exit.Code)
	}
	fmt.Fprintf(log, "[%s]\n", ending)
	check.Output, check.Fingerprint = digest.excerpt.text()+"["+ending+"]", digest.fingerprint(ending)
	return check, refused, nil
}
