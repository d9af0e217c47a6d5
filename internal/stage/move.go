package stage

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/andon/andon/internal/flow"
	"github.com/andon/andon/internal/item"
)

// Update merges the base into a head. A conflict is an entry too.
func (r *Runner) Update(ctx context.Context, step flow.Update) (item.Entry, error) {
	move := &item.Move{Phase: step.Phase, Commit: step.Head, Base: step.Onto}
	if included, err := r.Mirror.IsAncestor(ctx, step.Onto, step.Head); included || err != nil {
		return item.Entry{Move: move}, err
	}
	tree, conflicts, err := r.Mirror.MergeTree(ctx, step.Head, step.Onto)
	if err != nil {
		return item.Entry{}, err
	}
	var documents []string
	conflicts = slices.DeleteFunc(conflicts, func(path string) bool {
		if slices.Contains(step.Ships, path) {
			documents = append(documents, path)
		}
		return slices.Contains(step.Ships, path)
	})
	if tree, err = r.stamp(ctx, tree, step.Onto, documents); err != nil {
		return item.Entry{}, err
	}
	if len(conflicts) > 0 {
		return item.Entry{Refusal: &item.Refusal{Kind: item.RefusedConflict, Reason: strings.Join(conflicts, "\n")}}, nil
	}
	move.Commit, err = r.Mirror.Commit(ctx, tree, "chore: merge the base branch\n", step.Head, step.Onto)
	return item.Entry{Move: move}, err
}

// Adopt takes a person's head for ours. Where our unpublished work conflicts
// with it, theirs wins.
func (r *Runner) Adopt(ctx context.Context, step flow.Adopt, baseTip string) (item.Entry, error) {
	fork, err := r.Mirror.MergeBase(ctx, step.Theirs, baseTip)
	move := &item.Move{Phase: step.Phase, Commit: step.Theirs, Adopted: step.Theirs, Base: cmp.Or(fork, baseTip)}
	if err != nil || step.Unpublished == "" {
		return item.Entry{Move: move}, err
	}
	carried, err := r.Mirror.Rebase(ctx, step.Parent, step.Unpublished, step.Theirs)
	if step.IsDraft {
		move.Draft = carried
	} else {
		move.Commit = cmp.Or(carried, step.Theirs)
	}
	return item.Entry{Move: move}, err
}
