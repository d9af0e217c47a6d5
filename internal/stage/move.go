package stage

import (
	"bytes"
	"cmp"
	"context"
	"slices"

	"github.com/andon/andon/internal/flow"
	"github.com/andon/andon/internal/item"
)

const mergeMessage = "chore: merge the base branch\n"

// Update merges the base into a head, or finds what conflicts.
func (r *Runner) Update(ctx context.Context, step flow.Update) (item.Entry, error) {
	move := &item.Move{Phase: step.Phase, Commit: step.Head, Base: step.Onto}
	if err := r.Mirror.Deepen(ctx); err != nil {
		return item.Entry{}, err
	}
	if included, err := r.Mirror.IsAncestor(ctx, step.Onto, step.Head); included || err != nil {
		return item.Entry{Move: move}, err
	}
	merged, conflicts, err := r.merge(ctx, step.Head, step.Onto, step.Ships)
	if len(conflicts) > 0 {
		return item.Entry{Conflict: &item.Conflict{Phase: step.Phase, Onto: step.Onto, Files: conflicts}}, err
	}
	move.Commit = merged
	return item.Entry{Move: move}, err
}

// merge makes a merge commit, with markers in the files that conflict.
func (r *Runner) merge(ctx context.Context, head, onto string, ships []string) (commit string, conflicts []string, err error) {
	tree, all, err := r.Mirror.MergeTree(ctx, head, onto)
	if err != nil {
		return "", nil, err
	}
	var documents []string
	for _, path := range all {
		if slices.Contains(ships, path) {
			documents = append(documents, path)
		} else {
			conflicts = append(conflicts, path)
		}
	}
	if tree, err = r.stamp(ctx, tree, onto, documents); err != nil {
		return "", nil, err
	}
	commit, err = r.Mirror.Commit(ctx, tree, mergeMessage, head, onto)
	return commit, conflicts, err
}

// resolution makes the agent's files the merge commit. One that leaves markers
// or oversteps counts as no change, since a merge cannot be amended away.
func (j *Job) resolution(ctx context.Context, tree string, withheld []string, finished bool) (*item.Change, error) {
	r, work := j.runner, j.work
	unchanged := &item.Change{Commit: work.Head, Parent: work.Parent, Base: work.Base}
	edited, err := r.paths(ctx, j.merged, tree)
	if !finished {
		if err != nil || len(edited) == 0 {
			return nil, err
		}
		draft, err := r.Mirror.Commit(ctx, tree, mergeMessage, work.Head, work.Brief.Conflict.Onto)
		return &item.Change{Commit: draft, Parent: work.Head, Base: work.Brief.Conflict.Onto}, err
	}
	if err != nil || len(withheld) > 0 || len(edited) == 0 || slices.ContainsFunc(edited, r.Config.IsProtected) {
		return unchanged, err
	}
	for _, path := range work.Brief.Conflict.Files {
		content, err := r.Mirror.Read(ctx, tree+":"+path)
		if err != nil || bytes.Contains(content[0], []byte("<<<<<<< "+work.Head)) || bytes.Contains(content[0], []byte(">>>>>>> "+work.Brief.Conflict.Onto)) {
			return unchanged, err
		}
	}
	commit, err := r.Mirror.Commit(ctx, tree, mergeMessage, work.Head, work.Brief.Conflict.Onto)
	if err != nil {
		return nil, err
	}
	// With its markers the merge has the tests of both sides.
	dropped, err := r.droppedTests(ctx, j.merged, commit)
	return &item.Change{Commit: commit, Parent: commit, Base: work.Brief.Conflict.Onto, Concerns: dropped}, err
}

// Adopt takes a person's head for ours. Where our unpublished work conflicts
// with it, theirs wins.
func (r *Runner) Adopt(ctx context.Context, step flow.Adopt, baseTip string) (item.Entry, error) {
	fork, err := r.Mirror.MergeBase(ctx, step.Theirs, baseTip)
	move := &item.Move{Phase: step.Phase, Commit: step.Theirs, Adopted: step.Theirs, Base: cmp.Or(fork, baseTip)}
	if err == nil && step.Delivery != nil {
		move.Delivery, err = r.delivery(ctx, step, move.Base)
	}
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

// delivery applies the guards to Copilot's commits. What was on the branch
// before it was asked is not its to answer for.
func (r *Runner) delivery(ctx context.Context, step flow.Adopt, base string) (*item.Delivery, error) {
	whole, err := r.paths(ctx, base, step.Theirs)
	if err != nil {
		return nil, err
	}
	// A branch that was rewritten has lost the commit to compare with.
	from := base
	if before, _ := r.Mirror.Read(ctx, step.Parent); len(before) > 0 && before[0] != nil {
		from = step.Parent
	}
	latest, err := r.paths(ctx, from, step.Theirs)
	delivery := &item.Delivery{Sessions: step.Delivery.Sessions, Empty: len(whole) == 0}
	if err == nil && from != base {
		delivery.Concerns, err = r.droppedTests(ctx, from, step.Theirs)
	}
	for _, path := range whole {
		if r.Config.IsProtected(path) && (slices.Contains(latest, path) || slices.Contains(step.Delivery.Protected, path)) {
			delivery.Protected = append(delivery.Protected, path)
		}
	}
	return delivery, err
}
