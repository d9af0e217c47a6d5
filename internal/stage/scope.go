package stage

import (
	"context"
	"errors"
	"path"
	"slices"

	"github.com/andon/andon/internal/config"
	"github.com/andon/andon/internal/flow"
	"github.com/andon/andon/internal/item"
	"github.com/andon/andon/internal/review"
	"github.com/andon/andon/internal/workflow"
)

// smallFix is the most lines that a fix can change and still be spared the
// lenses that judge a change as a whole.
const smallFix = 50

// Scope works out what a round of review looks at, and through which lenses.
func (r *Runner) Scope(ctx context.Context, step flow.Scope, rules string) (item.Entry, error) {
	lenses, err := r.lenses(ctx, rules)
	if err == nil && len(lenses) == 0 {
		err = errors.New("none of review.lenses has anything to read; add one such as bugs")
	}
	if err != nil {
		return item.Entry{Refusal: &item.Refusal{Kind: item.RefusedLenses, Reason: r.Scanner.Redact(err.Error())}}, ctx.Err()
	}
	from, err := r.lastReviewed(ctx, step.Since, step.Base)
	if err != nil {
		return item.Entry{}, err
	}
	scope := &item.Scope{Commit: step.Commit, Lenses: []string{}}
	if from != step.Base {
		scope.Since = step.Since
	}
	changed, err := r.paths(ctx, from, step.Head)
	if err != nil {
		return item.Entry{}, err
	}
	whole, err := r.paths(ctx, step.Base, step.Head)
	if err != nil {
		return item.Entry{}, err
	}
	if scope.Own, err = r.own(ctx, whole, rules); err != nil {
		return item.Entry{}, err
	}
	diff, err := r.diff(ctx, from, step.Head)
	if err != nil {
		return item.Entry{}, err
	}
	shown := diff.Show()
	scope.SetAside, scope.Unread = shown.SetAside, shown.Unread
	small := scope.Since != "" && step.Fix && diff.Lines() <= smallFix
	for _, l := range lenses {
		if len(changed) > 0 && (slices.Contains(step.Concerned, l.name) || l.applies(changed) && (!small || !l.SkipSmallFixes)) {
			scope.Lenses = append(scope.Lenses, l.name)
		}
	}
	// New lines never go unseen, even if every lens would rather skip them.
	if len(changed) > 0 && len(scope.Lenses) == 0 {
		scope.Lenses = []string{lenses[0].name}
	}
	return item.Entry{Scope: scope}, nil
}

// own keeps the paths that decide how agents work or are judged, the workflow that runs Andon among them.
func (r *Runner) own(ctx context.Context, paths []string, rules string) ([]string, error) {
	touched := slices.DeleteFunc(workflow.Folders(), func(folder string) bool {
		return !slices.ContainsFunc(paths, func(name string) bool { return path.Dir(name) == folder })
	})
	workflows, err := workflow.Read(r.Mirror.FS(ctx, rules), touched...)
	return slices.DeleteFunc(paths, func(name string) bool {
		runsAndon := slices.ContainsFunc(workflows, func(w workflow.File) bool { return w.Path == name && len(w.AndonSteps()) > 0 })
		return !runsAndon && !r.Config.Instructs(name) && !config.GuidesAgents(name)
	}), err
}

// lastReviewed is the tree to show a change against: the commit last reviewed,
// with the base merged in so that other people's changes are not shown. It is
// the base if there was none, or a person has rewritten it away.
func (r *Runner) lastReviewed(ctx context.Context, since, base string) (string, error) {
	if since == "" {
		return base, nil
	}
	if commit, err := r.Mirror.Read(ctx, since); err != nil || commit[0] == nil {
		return base, err
	}
	tree, _, err := r.Mirror.MergeTree(ctx, since, base)
	return tree, err
}

func (r *Runner) paths(ctx context.Context, from, to string) ([]string, error) {
	changes, err := r.Mirror.Changes(ctx, from, to)
	paths := make([]string, len(changes))
	for i, change := range changes {
		paths[i] = change.Path
	}
	return paths, err
}

// knownDiff is the last diff that was made. The checks, the scope and the
// lenses all ask for the same one in turn.
type knownDiff struct {
	from, to string
	diff     review.Diff
}

func (r *Runner) diff(ctx context.Context, from, to string) (review.Diff, error) {
	if known := r.lastDiff.Load(); known != nil && known.from == from && known.to == to {
		return known.diff, nil
	}
	unified, err := r.Mirror.Diff(ctx, from, to)
	if err != nil {
		return review.Diff{}, err
	}
	diff, err := review.ParseDiff(unified)
	if err == nil {
		r.lastDiff.Store(&knownDiff{from: from, to: to, diff: diff})
	}
	return diff, err
}
