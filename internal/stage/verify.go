package stage

import (
	"context"
	"slices"

	"github.com/andon/andon/internal/flow"
	"github.com/andon/andon/internal/git"
	"github.com/andon/andon/internal/item"
	"github.com/andon/andon/internal/review"
	"github.com/andon/andon/internal/text"
	"github.com/andon/andon/internal/verify"
)

// These bound what one call or run of the checks adds to the ledger.
const (
	maxHosts    = 10
	maxConcerns = 100
)

// Verify runs the project's checks on a clean checkout, and gathers what else
// code can say about the change. Evals are read at the commit rules.
func (r *Runner) Verify(ctx context.Context, issue int, step flow.Verify, rules string, progress func(Progress)) (item.Verification, error) {
	evaluation := Evaluation{Issue: issue, Commit: step.Commit, Base: step.Base, Rules: rules, NoCommands: step.NoCommands}
	if step.EvalsOnly {
		evals, err := r.Evaluate(ctx, evaluation)
		return item.Verification{Commit: step.Commit, Evals: evals}, err
	}
	plan := r.plan(ctx, step.Base, step.Commit)
	checked := r.tree(ctx, issue, step.Commit)
	checked.isBase = step.Commit == step.Base
	result, err := r.check(checked, plan, "verify", progress)
	if err != nil || checked.isBase {
		return result, err
	}
	if r.Config.Evals.Enabled && result.Failure() == nil {
		if result.Evals, err = r.Evaluate(ctx, evaluation); err != nil {
			return result, err
		}
		result.Checks = append(result.Checks, regression(result.Evals)...)
	}
	found, err := r.concerns(ctx, step.Base, step.Commit, plan.Checks)
	if err != nil {
		return result, err
	}
	for _, concern := range slices.Concat(found, step.Concerns) {
		if !slices.Contains(result.Concerns, concern) && len(result.Concerns) < maxConcerns {
			result.Concerns = append(result.Concerns, concern)
		}
	}
	if step.Prove && len(result.Checks) > 0 && result.Failure() == nil {
		result.Proof, err = r.prove(ctx, issue, step, plan, progress)
	}
	return result, err
}

func (r *Runner) concerns(ctx context.Context, from, to string, checks []string) ([]item.Concern, error) {
	diff, err := r.diff(ctx, from, to)
	concerns := diff.Concerns(checks)
	concerns = concerns[:min(len(concerns), maxConcerns)]
	for i := range concerns {
		concerns[i].Detail = text.Line(r.Scanner.Redact(concerns[i].Detail), 120)
	}
	return concerns, err
}

// droppedTests are those that a repair deletes.
func (r *Runner) droppedTests(ctx context.Context, before, after string) ([]item.Concern, error) {
	concerns, err := r.concerns(ctx, before, after, nil)
	return slices.DeleteFunc(concerns, func(c item.Concern) bool { return c.Kind != item.DeletedTest }), err
}

func (r *Runner) check(t *tree, plan verify.Plan, name string, progress func(Progress)) (item.Verification, error) {
	defer t.close()
	if len(plan.Checks) == 0 {
		// A read that was cut short must not pass for a project with no checks.
		return item.Verification{Commit: t.commit}, t.ctx.Err()
	}
	result, err := t.verify(plan, name, func(command string) {
		progress(Progress{Doing: text.Line(r.Scanner.Redact(command), 120)})
	})
	result.Commit, result.RefusedHosts = t.commit, r.hosts(result.RefusedHosts)
	for i := range result.Checks {
		check := &result.Checks[i]
		check.Command, check.Output = r.Scanner.Redact(check.Command), r.Scanner.Redact(check.Output)
	}
	return result, err
}

// prove runs the checks on the base with only the change's tests added. Tests
// that pass there too say nothing about the change.
func (r *Runner) prove(ctx context.Context, issue int, step flow.Verify, plan verify.Plan, progress func(Progress)) (*item.Proof, error) {
	changes, err := r.Mirror.Changes(ctx, step.Base, step.Commit)
	if err != nil {
		return nil, err
	}
	var tests []git.File
	for _, change := range changes {
		if review.IsTest(change.Path) && change.NewBlob != "" {
			tests = append(tests, git.File{Path: change.Path, Blob: change.NewBlob, Mode: change.NewMode})
		}
	}
	if len(tests) == 0 || !slices.ContainsFunc(changes, func(c git.Change) bool { return !review.IsTest(c.Path) }) {
		return nil, nil
	}
	mixed, err := r.Mirror.CommitFiles(ctx, step.Base, "The base, with the change's tests\n", tests...)
	if err != nil {
		return nil, err
	}
	plan.Setup = r.plan(ctx, step.Base, step.Base).Setup
	result, err := r.check(r.tree(ctx, issue, mixed), plan, "tests-on-base", progress)
	failure := result.Failure()
	if err != nil || failure != nil && failure.Setup {
		return nil, err
	}
	return &item.Proof{TestFiles: len(tests), FailOnBase: failure != nil}, nil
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

// Excerpt is the part of a CI log that tells why it failed.
func (r *Runner) Excerpt(log string) string { return r.Scanner.Redact(verify.Excerpt(log)) }
