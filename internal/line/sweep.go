package line

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/andon/andon/internal/config"
	"github.com/andon/andon/internal/flow"
	"github.com/andon/andon/internal/forge"
	"github.com/andon/andon/internal/render"
	"github.com/andon/andon/internal/store"
)

// Tended is what a look over the whole repository found.
type Tended struct {
	// Due are the issues that need advancing. Merges and repairs to labels take
	// seconds, so they come before those that need an agent.
	Due []int
	// Statuses are those of the issues in hand.
	Statuses []render.Status
	// Project corrects the project's board. It is apart, so that a slow one delays no work.
	Project func(context.Context) error
}

// Tend does all of a sweep that belongs to no one issue, and says which are
// due. It runs no agent. What it returns holds even if there is an error.
func (l *Line) Tend(ctx context.Context) (Tended, error) {
	found, err := l.survey(ctx)
	if err != nil {
		return Tended{Project: func(context.Context) error { return nil }}, err
	}
	var quick, slow []int
	for _, o := range found.seen {
		switch {
		case !o.due():
		case o.decide().Runs() != "":
			slow = append(slow, o.snapshot.Issue.Number)
		default:
			quick = append(quick, o.snapshot.Issue.Number)
		}
	}
	if l.Watches && found.view.Shared.Installed.IsZero() {
		found.view, err = l.Store.Save(ctx, found.view, store.Update{Installed: clock()})
	}
	if maker, ok := l.Forge.(forge.LabelMaker); ok && l.Watches && !found.runner.Config.Paused {
		err = errors.Join(err, maker.MakeLabels(ctx, flow.Controls(found.runner.Config)))
	}
	err = errors.Join(err, l.archiveDeleted(ctx, found))
	opened, chores := l.doChores(ctx, found)
	// A ledger from a later version is told of when its issue is advanced.
	statuses, _ := found.statuses(observation.inHand)
	project := func(ctx context.Context) error { return l.tendProject(ctx, found) }
	return Tended{Due: slices.Concat(quick, opened, slow), Statuses: statuses, Project: project}, errors.Join(err, chores)
}

// Sweep advances every issue that is due, as far as it can go without the
// stages to leave. One that fails does not hold up the rest.
func (l *Line) Sweep(ctx context.Context, leave []config.Stage) (results []Result, err error) {
	tended, err := l.Tend(ctx)
	var placing errgroup.Group
	placing.Go(func() error { return tended.Project(ctx) })
	defer func() { err = errors.Join(err, placing.Wait()) }()
	for _, issue := range tended.Due {
		result, failure := l.Advance(ctx, Request{Issue: issue, Routine: true, Leave: leave})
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

// archiveDeleted lets go of the issues that have been deleted or transferred.
func (l *Line) archiveDeleted(ctx context.Context, found *survey) error {
	exists := map[int]bool{}
	for _, o := range found.seen {
		exists[o.snapshot.Issue.Number] = true
	}
	for _, issue := range found.view.Live() {
		ledger := found.view.Issue(issue).Ledger
		// One that is merely too new for a lagging read has a lease.
		if exists[issue] || !ledger.Started() || ledger.Lease != nil && ledger.Lease.Expires.After(clock()) {
			continue
		}
		if _, _, err := l.observe(ctx, Request{Issue: issue}, nil, false); !errors.Is(err, ErrNoIssue) {
			continue
		}
		ledger.Lease, ledger.ArchivedAt = nil, found.repo.Now
		if _, err := l.Store.Save(ctx, found.view, store.Update{Ledger: ledger, Archive: true}); err != nil && !errors.Is(err, store.ErrStale) {
			return err
		}
	}
	return nil
}
