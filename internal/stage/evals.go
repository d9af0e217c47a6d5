package stage

import (
	"context"
	"io"
	"slices"
	"strings"

	"github.com/andon/andon/internal/evals"
	"github.com/andon/andon/internal/item"
	"github.com/andon/andon/internal/sandbox"
	"github.com/andon/andon/internal/text"
	"github.com/andon/andon/internal/verify"
	"github.com/andon/andon/internal/workspace"
)

// maxEvalDetail bounds what one eval adds to the ledger.
const maxEvalDetail = 2 << 10

// Evaluation is a change to run the evals on.
type Evaluation struct {
	Issue int
	// Commit was made from Base. The cases are read at Rules.
	Commit, Base, Rules string
	NoCommands          bool
}

// Evaluate runs the evals, whether or not they are turned on.
func (r *Runner) Evaluate(ctx context.Context, e Evaluation) ([]item.Eval, error) {
	change := r.tree(ctx, e.Issue, e.Commit)
	defer change.close()
	cases, err := evals.Load(r.Mirror.FS(ctx, e.Rules))
	if err != nil {
		return nil, err
	}
	judging := evals.Judging{Change: change, NoCommands: e.NoCommands}
	if e.Base != e.Commit {
		base := r.tree(ctx, e.Issue, e.Base)
		defer base.close()
		judging.Base = base
	}
	var results []item.Eval
	for _, c := range cases {
		result, err := judging.Judge(c)
		if err != nil {
			return nil, err
		}
		result.Rule, result.Detail = r.Scanner.Redact(result.Rule), text.Cut(r.Scanner.Redact(result.Detail), maxEvalDetail)
		results = append(results, result)
	}
	return results, nil
}

// regression is the evals that failed, as a check for the implementer to repair.
func regression(results []item.Eval) []item.Check {
	var ids, details []string
	for _, failed := range item.Regressions(results) {
		ids, details = append(ids, failed.ID), append(details, strings.TrimSpace(failed.ID+": "+failed.Rule)+"\n"+failed.Detail)
	}
	if len(ids) == 0 {
		return nil
	}
	return []item.Check{{Command: "evals (" + strings.Join(ids, ", ") + ")", Eval: true, Output: text.Cut(strings.Join(details, "\n\n"), 4*maxEvalDetail)}}
}

// tree is a commit as the evals see it. It is checked out and set up only if
// something has to run in it.
type tree struct {
	ctx    context.Context
	runner *Runner
	issue  int
	commit string
	// isBase means that no agent wrote any of it.
	isBase bool

	paths    []string
	checkout *workspace.Checkout
	place    sandbox.Place
}

func (r *Runner) tree(ctx context.Context, issue int, commit string) *tree {
	return &tree{ctx: ctx, runner: r, issue: issue, commit: commit}
}

func (t *tree) Paths() (_ []string, err error) {
	if t.paths == nil {
		t.paths, err = t.runner.Mirror.Paths(t.ctx, t.commit)
	}
	return t.paths, err
}

func (t *tree) Read(paths []string) ([][]byte, error) {
	names := slices.Clone(paths)
	for i := range names {
		names[i] = t.commit + ":" + names[i]
	}
	return t.runner.Mirror.Read(t.ctx, names...)
}

func (t *tree) Run(script string) (passed bool, output string, err error) {
	plan := verify.Plan{Checks: []string{script}}
	if t.checkout == nil {
		plan.Setup = t.runner.plan(t.ctx, t.commit, t.commit).Setup
	}
	result, err := t.verify(plan, "eval", nil)
	if failure := result.Failure(); failure != nil {
		return false, failure.Output, err
	}
	return true, "", err
}

// verify runs a plan in the checkout.
func (t *tree) verify(plan verify.Plan, logName string, started func(command string)) (result item.Verification, err error) {
	if t.checkout == nil {
		if err := t.open(); err != nil {
			return result, err
		}
	}
	err = t.runner.logged(t.issue, logName, func(log io.Writer) (err error) {
		result, err = t.runner.Verifier.Verify(t.ctx, plan, t.place, log, started)
		return err
	})
	return result, err
}

func (t *tree) open() error {
	cache, err := cachesOf(t.runner.Dir, t.issue).forChecks()
	if err != nil {
		return err
	}
	if t.checkout, t.place, err = t.runner.openWith(t.ctx, t.issue, t.commit, cache); err != nil {
		workspace.Remove(cache)
	}
	return err
}

func (t *tree) close() {
	if t.checkout != nil {
		t.checkout.Close()
		cachesOf(t.runner.Dir, t.issue).giveUp(t.place, t.isBase && t.ctx.Err() == nil)
		t.checkout = nil
	}
}
