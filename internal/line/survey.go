package line

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/andon/andon/internal/flow"
	"github.com/andon/andon/internal/forge"
	"github.com/andon/andon/internal/item"
	"github.com/andon/andon/internal/render"
	"github.com/andon/andon/internal/store"
)

// survey observes every issue that is live or could start, in few requests.
func (l *Line) survey(ctx context.Context) (*store.View, []observation, error) {
	view, err := l.Store.Fetch(ctx, store.Scope{})
	if err != nil {
		return nil, nil, err
	}
	runner, err := l.equip(ctx, view)
	if err != nil {
		return nil, nil, err
	}
	since := flow.NewSince(cmp.Or(l.Since, view.Shared.Installed), clock())
	numbers, err := l.Forge.Candidates(ctx, flow.SweptLabels(runner.Config), since)
	if err != nil {
		return nil, nil, err
	}
	if lister, ok := l.Forge.(forge.PullLister); ok && runner.Config.Review.Others && !since.IsZero() {
		pulls, err := lister.OpenPulls(ctx, since)
		if err != nil {
			return nil, nil, err
		}
		numbers = append(numbers, pulls...)
	}
	if slices.ContainsFunc(numbers, func(n int) bool { return view.Version(n) == "" }) {
		if view, err = l.Store.Fetch(ctx, store.Scope{Archive: true}); err == nil {
			err = l.Store.Load(ctx, view, numbers)
		}
		if err != nil {
			return nil, nil, err
		}
	}
	numbers = slices.Compact(slices.Sorted(slices.Values(slices.Concat(numbers, view.Live()))))
	return l.read(ctx, view, l.ask(ctx, view, numbers))
}

// archiveDeleted lets go of the issues that have been deleted or transferred.
func (l *Line) archiveDeleted(ctx context.Context, view *store.View, seen []observation) error {
	exists := map[int]bool{}
	for _, o := range seen {
		exists[o.snapshot.Issue.Number] = true
	}
	for _, issue := range view.Live() {
		ledger := view.Issue(issue).Ledger
		// One that is merely too new for a lagging read has a lease.
		if exists[issue] || !ledger.Started() || ledger.Lease != nil && ledger.Lease.Expires.After(clock()) {
			continue
		}
		if _, _, err := l.observe(ctx, Request{Issue: issue}, nil, false); !errors.Is(err, ErrNoIssue) {
			continue
		}
		ledger.Lease = nil
		if _, err := l.Store.Save(ctx, view, store.Update{Ledger: ledger, Archive: true}); err != nil && !errors.Is(err, store.ErrStale) {
			return err
		}
	}
	return nil
}

// due reports whether advancing the issue would do anything.
func (o observation) due() bool {
	d := o.decide()
	edit := o.display(d, "")
	return !o.snapshot.Busy && (len(d.Steps) > 0 || edit.Comment != nil || beyondComment(edit))
}

// Statuses is where every live issue stands, and those that are due to start.
// With dueOnly, it is what a sweep would advance. It writes nothing.
func (l *Line) Statuses(ctx context.Context, dueOnly bool) ([]render.Status, error) {
	_, seen, err := l.survey(ctx)
	var statuses []render.Status
	for _, o := range seen {
		if newer, ok := errors.AsType[*item.NewerFormatError](o.stored.Unreadable); ok {
			err = errors.Join(err, fmt.Errorf("the ledger of #%d: %w", o.snapshot.Issue.Number, newer))
		} else if status := o.status(); dueOnly && o.due() || !dueOnly && status.State != flow.NotStarted && !o.stored.Archived {
			statuses = append(statuses, status)
		}
	}
	return statuses, err
}

// Sweep advances every issue that is due. One that fails does not hold up the rest.
func (l *Line) Sweep(ctx context.Context) ([]Result, error) {
	view, seen, err := l.survey(ctx)
	if err != nil {
		return nil, err
	}
	// Merges and repairs to labels take seconds, so they go before the agents.
	var quick, slow []int
	for _, o := range seen {
		switch {
		case !o.due():
		case slices.ContainsFunc(o.decide().Steps, func(s flow.Step) bool { _, ok := s.(flow.Work); return ok }):
			slow = append(slow, o.snapshot.Issue.Number)
		default:
			quick = append(quick, o.snapshot.Issue.Number)
		}
	}
	if l.Watches && view.Shared.Installed.IsZero() {
		view, err = l.Store.Save(ctx, view, store.Update{Installed: clock()})
	}
	err = errors.Join(err, l.archiveDeleted(ctx, view, seen))
	var results []Result
	for _, issue := range slices.Concat(quick, slow) {
		result, failure := l.Advance(ctx, Request{Issue: issue, Routine: true})
		if failure != nil {
			err = errors.Join(err, fmt.Errorf("#%d: %w", issue, failure))
		}
		if result.Issue != 0 {
			results = append(results, result)
		}
		if result.Limited || ctx.Err() != nil {
			return results, err
		}
	}
	return results, errors.Join(err, l.Mirror.Tidy(ctx))
}
