package line

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/andon/andon/internal/forge"
	"github.com/andon/andon/internal/health"
	"github.com/andon/andon/internal/item"
	"github.com/andon/andon/internal/store"
)

// Health is the figures of the period that ends now. It writes nothing.
func (l *Line) Health(ctx context.Context) (health.Report, error) { return l.HealthOver(ctx, 0) }

// HealthOver is Health for a period of another length. Zero means health.every.
func (l *Line) HealthOver(ctx context.Context, period time.Duration) (health.Report, error) {
	found, err := l.survey(ctx)
	if err != nil {
		return health.Report{}, err
	}
	return l.measure(ctx, found, period)
}

// PublishHealth puts the report in its issue now, and says which issue that is.
func (l *Line) PublishHealth(ctx context.Context, period time.Duration) (report health.Report, issue int, err error) {
	found, err := l.survey(ctx)
	if err != nil {
		return report, 0, err
	}
	err = l.takeTurn(ctx, found, chore{kind: item.ChoreHealth, now: true, do: func(state *store.Chore) (err error) {
		report, err = l.publishHealth(ctx, found, period, state)
		issue = state.Issue
		return err
	}})
	return report, issue, err
}

func (l *Line) tendHealth(ctx context.Context, found *survey) error {
	settings := found.runner.Config.Health
	if !settings.Enabled {
		return nil
	}
	return l.takeTurn(ctx, found, chore{kind: item.ChoreHealth, every: settings.Every, do: func(state *store.Chore) error {
		_, err := l.publishHealth(ctx, found, 0, state)
		return err
	}})
}

func (l *Line) measure(ctx context.Context, found *survey, period time.Duration) (health.Report, error) {
	all, err := l.Ledgers(ctx)
	if err != nil {
		return health.Report{}, err
	}
	items := make([]health.Item, len(all))
	for i, stored := range all {
		items[i] = health.Item{Ledger: stored.Ledger, Archived: stored.Archived}
	}
	// A ledger from a later version is told of when its issue is advanced.
	inHand, _ := found.statuses(observation.inHand)
	// A forge's clock shows whole seconds, and what happened in this one counts.
	now, cfg := found.repo.Now.Truncate(time.Second).Add(time.Second), found.runner.Config
	report := health.Measure(items, inHand, cfg, now, cmp.Or(period, cfg.Health.Every))
	ci, err := l.ciAt(ctx, found.view.Default())
	if err != nil {
		return report, err
	}
	return report, errors.Join(l.countRuns(ctx, ci.Own, &report.Current), l.countRuns(ctx, ci.Own, &report.Previous))
}

// countRuns shows the runs that failed before they could write to a ledger, with
// the rest. A token that may not list them leaves the figure without data.
func (l *Line) countRuns(ctx context.Context, workflows []string, period *health.Period) error {
	counter, ok := l.Forge.(forge.RunCounter)
	if !ok {
		return nil
	}
	var ended, failures int
	for _, name := range workflows {
		passed, failed, err := counter.CountRuns(ctx, name, period.From, period.To)
		if _, refused := errors.AsType[*forge.RefusedError](err); err != nil && !refused && !errors.Is(err, forge.ErrNotFound) {
			return err
		}
		ended, failures = ended+passed+failed, failures+failed
	}
	period.FailedRuns = health.RatioOf(float64(failures), ended)
	return nil
}

// publishHealth keeps to one issue, open or closed. It opens another only if
// that is gone, or a person has rewritten it into something else.
func (l *Line) publishHealth(ctx context.Context, found *survey, period time.Duration, state *store.Chore) (health.Report, error) {
	report, err := l.measure(ctx, found, period)
	if err != nil {
		return report, err
	}
	body := found.runner.Scanner.Redact(report.Body())
	if state.Issue != 0 {
		_, issues, err := l.Forge.Issues(ctx, []forge.IssueQuery{{Number: state.Issue}})
		if err != nil {
			return report, err
		}
		if len(issues) == 1 && !issues[0].IsPull && item.ChoreOf(issues[0].Body) == item.ChoreHealth {
			_, err = l.Forge.EditIssue(ctx, forge.IssueEdit{Number: state.Issue, Body: &body})
			return report, err
		}
	}
	state.Issue, err = l.openOnce(ctx, found, *state, health.Title, body)
	return report, err
}
