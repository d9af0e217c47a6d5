package line

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/andon/andon/internal/config"
	"github.com/andon/andon/internal/flow"
	"github.com/andon/andon/internal/forge"
	"github.com/andon/andon/internal/item"
	"github.com/andon/andon/internal/render"
	"github.com/andon/andon/internal/stage"
	"github.com/andon/andon/internal/store"
)

// Under is the same repository as another installation configures it.
func (l *Line) Under(overrides []config.Source) *Line {
	return &Line{
		Forge: l.Forge, Mirror: l.Mirror, Store: l.Store, Overrides: overrides, Equip: l.Equip,
		Reporter: l.Reporter, Dir: l.Dir, Since: l.Since, Poll: l.Poll,
	}
}

// RunnerAt is what the configuration in a view gives.
func (l *Line) RunnerAt(ctx context.Context, view *store.View) (*stage.Runner, error) {
	return l.equip(ctx, view)
}

// Trusts reports whether a person's word counts.
func (l *Line) Trusts(ctx context.Context, who forge.Actor, cfg config.Config) (bool, error) {
	role, err := l.role(ctx, who.Login, cfg)
	return flow.Trusted(who, role, cfg), err
}

// Holds reports whether a run is at work under a ledger's lease.
func (l *Line) Holds(ledger item.Ledger, now time.Time) bool {
	return ledger.Lease != nil && ledger.Lease.Expires.After(now) && !l.died(ledger.Lease.Holder)
}

// Sighting is an issue that another installation is to work on.
type Sighting struct {
	render.Status
	// Taken means that a run has stored a ledger. Until then, Status is only what is due.
	Taken bool
	// Shown is the state that the installation itself has put on the issue.
	Shown flow.State
}

// Sight looks at an issue. It writes nothing.
func (l *Line) Sight(ctx context.Context, issue int) (Sighting, error) {
	_, seen, err := l.observe(ctx, Request{Issue: issue}, nil, false)
	if err != nil {
		return Sighting{}, err
	}
	sighting := Sighting{Status: seen.status(), Taken: seen.stored.Ledger.Started()}
	if comments := seen.snapshot.StatusComments(seen.stored.Ledger); len(comments) > 0 {
		sighting.Shown = flow.State(item.FindMarker(comments[0].Body).Stamp)
	}
	return sighting, nil
}

// Discard closes an issue and its pull requests, deletes its branches and
// archives its ledger. A run at work is given patience to notice, and then
// loses its lease. Each part is tried whatever becomes of the others.
func (l *Line) Discard(ctx context.Context, issue int, patience time.Duration) error {
	_, closing := l.Forge.EditIssue(ctx, forge.IssueEdit{Number: issue, Close: true})
	deadline := time.Now().Add(patience)
	for pause := lagPause; ; pause = min(2*pause, 5*time.Second) {
		view, seen, err := l.observe(ctx, Request{Issue: issue}, nil, false)
		if err != nil {
			return errors.Join(closing, err)
		}
		if closing != nil || !seen.snapshot.Busy && !seen.snapshot.Issue.Open || time.Now().After(deadline) {
			if err := l.clear(ctx, view, seen); !errors.Is(err, store.ErrStale) {
				return errors.Join(closing, err)
			}
		}
		if err := forge.Pause(ctx, pause); err != nil {
			return errors.Join(closing, err)
		}
	}
}

func (l *Line) clear(ctx context.Context, view *store.View, seen observation) (err error) {
	issue := seen.snapshot.Issue
	if ledger := seen.stored.Ledger; ledger.Started() && !seen.stored.Archived {
		ledger.Lease, ledger.ArchivedAt = nil, seen.snapshot.Now
		if _, err = l.Store.Save(ctx, view, store.Update{Ledger: ledger, Archive: true}); errors.Is(err, store.ErrStale) {
			return err
		}
	}
	for _, pull := range issue.Pulls {
		if pull.State == forge.PullOpen {
			err = errors.Join(err, l.Forge.EditPull(ctx, forge.PullEdit{Number: pull.Number, Close: true}))
		}
	}
	// Copilot opens a pull request before Andon adopts it, on a branch of its own naming.
	for _, closer := range issue.Closers {
		if closer.Author.Bot && !slices.ContainsFunc(issue.Pulls, func(p forge.Pull) bool { return p.Number == closer.Number }) {
			err = errors.Join(err, l.Forge.EditPull(ctx, forge.PullEdit{Number: closer.Number, Close: true}))
		}
	}
	branches := map[string]string{}
	for branch, commit := range seen.snapshot.Branches {
		if commit != "" {
			branches[store.BranchRef(branch)] = commit
		}
	}
	if err = errors.Join(err, l.Store.Remove(ctx, branches)); err == nil && seen.stored.Ledger.Started() {
		// This only brings the label and the comment up to date, as the installation's own next run would.
		_, _ = l.Advance(ctx, Request{Issue: issue.Number, Routine: true, Leave: append(config.AgentStages(), config.StageVerify)})
	}
	stage.DropCache(l.Dir, issue.Number)
	return err
}
