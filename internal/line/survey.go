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
	"github.com/andon/andon/internal/stage"
	"github.com/andon/andon/internal/store"
)

// survey is the repository, and some of its issues, at one look.
type survey struct {
	view   *store.View
	runner *stage.Runner
	repo   forge.Repository
	seen   []observation
}

// survey observes every issue that is live or could start, in few requests.
func (l *Line) survey(ctx context.Context) (*survey, error) {
	view, err := l.Store.Fetch(ctx, store.Scope{})
	if err != nil {
		return nil, err
	}
	runner, err := l.equip(ctx, view)
	if err != nil {
		return nil, err
	}
	since := flow.NewSince(cmp.Or(l.Since, view.Shared.Installed), clock())
	numbers, err := l.Forge.Candidates(ctx, flow.SweptLabels(runner.Config), since)
	if err != nil {
		return nil, err
	}
	if lister, ok := l.Forge.(forge.PullLister); ok && runner.Config.Review.Others && !since.IsZero() {
		pulls, err := lister.OpenPulls(ctx, since)
		if err != nil {
			return nil, err
		}
		numbers = append(numbers, pulls...)
	}
	if slices.ContainsFunc(numbers, func(n int) bool { return view.Version(n) == "" }) {
		if view, err = l.Store.Fetch(ctx, store.Scope{Archive: true}); err == nil {
			err = l.Store.Load(ctx, view, numbers)
		}
		if err != nil {
			return nil, err
		}
	}
	numbers = slices.Compact(slices.Sorted(slices.Values(slices.Concat(numbers, view.Live()))))
	return l.read(ctx, view, l.ask(ctx, view, numbers))
}

// surveyOf observes the issues with these numbers, live or finished.
func (l *Line) surveyOf(ctx context.Context, numbers []int) (*survey, error) {
	view, err := l.Store.Fetch(ctx, store.Scope{Archive: len(numbers) > 0})
	if err == nil {
		err = l.Store.Load(ctx, view, numbers)
	}
	if err != nil {
		return nil, err
	}
	return l.read(ctx, view, l.ask(ctx, view, numbers))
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
	found, err := l.survey(ctx)
	if err != nil {
		return nil, err
	}
	if dueOnly {
		return found.statuses(observation.due)
	}
	return found.statuses(observation.inHand)
}

// StatusesOf is where some issues stand, live or finished. It writes nothing.
func (l *Line) StatusesOf(ctx context.Context, numbers []int) ([]render.Status, error) {
	found, err := l.surveyOf(ctx, numbers)
	if err != nil {
		return nil, err
	}
	return found.statuses(func(observation) bool { return true })
}

func (o observation) inHand() bool { return !o.stored.Archived && o.decide().State != flow.NotStarted }

func (s *survey) statuses(wanted func(observation) bool) (statuses []render.Status, err error) {
	for _, o := range s.seen {
		if newer, ok := errors.AsType[*item.NewerFormatError](o.stored.Unreadable); ok {
			err = errors.Join(err, fmt.Errorf("the ledger of #%d: %w", o.snapshot.Issue.Number, newer))
		} else if wanted(o) {
			statuses = append(statuses, o.status())
		}
	}
	return statuses, err
}

// Ledgers is every ledger that can be read, live or archived, by number.
func (l *Line) Ledgers(ctx context.Context) ([]store.Stored, error) { return l.Store.All(ctx) }
