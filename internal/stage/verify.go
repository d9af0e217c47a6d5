package stage

import (
	"context"
	"io"

	"github.com/andon/andon/internal/flow"
	"github.com/andon/andon/internal/item"
	"github.com/andon/andon/internal/text"
	"github.com/andon/andon/internal/verify"
)

// maxHosts bounds how many refused hosts one call or run reports.
const maxHosts = 10

// Verify runs the project's checks on a clean checkout.
func (r *Runner) Verify(ctx context.Context, issue int, step flow.Verify, progress func(Progress)) (item.Verification, error) {
	result := item.Verification{Commit: step.Commit}
	plan := r.plan(ctx, step.Base, step.Commit)
	if len(plan.Checks) == 0 {
		// A read that was cut short must not pass for a project with no checks.
		return result, ctx.Err()
	}
	checkout, place, err := r.open(ctx, issue, step.Commit)
	if err != nil {
		return result, err
	}
	defer checkout.Close()
	err = r.logged(issue, "verify", func(log io.Writer) (err error) {
		result, err = r.Verifier.Verify(ctx, plan, place, log, func(command string) {
			progress(Progress{Doing: text.Line(r.Scanner.Redact(command), 120)})
		})
		return err
	})
	result.Commit, result.RefusedHosts = step.Commit, r.hosts(result.RefusedHosts)
	for i := range result.Checks {
		check := &result.Checks[i]
		check.Command, check.Output = r.Scanner.Redact(check.Command), r.Scanner.Redact(check.Output)
	}
	return result, err
}

// plan takes the checks from the base, so that a change cannot remove its own.
// Only if the base has none do those that the change brings count. Setup
// follows the change, which may have added the first dependency.
func (r *Runner) plan(ctx context.Context, base, commit string) verify.Plan {
	plan := verify.Discover(r.Mirror.FS(ctx, commit), r.Config)
	if commit != base {
		if inherited := verify.Discover(r.Mirror.FS(ctx, base), r.Config); len(inherited.Checks) > 0 {
			plan.Checks, plan.Discovered = inherited.Checks, inherited.Discovered
		}
	}
	return plan
}

// hosts makes names that a program chose fit to publish.
func (r *Runner) hosts(refused []string) []string {
	var hosts []string
	for _, host := range refused[:min(len(refused), maxHosts)] {
		hosts = append(hosts, text.Line(r.Scanner.Redact(host), 100))
	}
	return hosts
}
