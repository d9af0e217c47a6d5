package line

import (
	"cmp"
	"context"
	"errors"

	"github.com/andon/andon/internal/flow"
	"github.com/andon/andon/internal/git"
	"github.com/andon/andon/internal/item"
	"github.com/andon/andon/internal/stage"
)

// Evaluate runs the base branch's evals on an item's change. It writes nothing.
func (l *Line) Evaluate(ctx context.Context, issue int) ([]item.Eval, error) {
	_, seen, err := l.observe(ctx, Request{Issue: issue}, nil, false)
	if err != nil {
		return nil, err
	}
	from, to, err := l.change(ctx, seen)
	if err != nil || to == "" {
		return nil, cmp.Or(err, stage.NotReady(errors.New("it has no change yet; leave out the number to run the evals on this checkout")))
	}
	s := seen.snapshot
	return seen.runner.Evaluate(ctx, stage.Evaluation{Issue: issue, Commit: to, Base: from, Rules: s.BaseCommit, NoCommands: !flow.MayRun(s, seen.runner.Config)})
}

// EvaluateCheckout runs them on a person's checkout, uncommitted work included.
func (l *Line) EvaluateCheckout(ctx context.Context, clone *git.Clone) ([]item.Eval, error) {
	found, err := l.surveyOf(ctx, nil)
	if err != nil {
		return nil, err
	}
	_, tip, err := l.base(found)
	if err != nil {
		return nil, err
	}
	from := cmp.Or(clone.ForkPoint(ctx, tip), tip)
	to, err := l.Mirror.Snapshot(ctx, clone.TopLevel(ctx), from)
	if err != nil {
		return nil, err
	}
	defer stage.DropCache(l.Dir, 0)
	return found.runner.Evaluate(ctx, stage.Evaluation{Commit: to, Base: from, Rules: tip})
}
