package line

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/andon/andon/internal/config"
	"github.com/andon/andon/internal/flow"
	"github.com/andon/andon/internal/forge"
	"github.com/andon/andon/internal/item"
	"github.com/andon/andon/internal/stage"
	"github.com/andon/andon/internal/store"
)

// doChores does those that are due, and lists the issues that they opened for work.
func (l *Line) doChores(ctx context.Context, found *survey) (opened []int, err error) {
	if found.runner.Config.Paused {
		return nil, nil
	}
	cfg := found.runner.Config
	var red, learn Turn
	var mending, learning error
	if cfg.RedBase.Enabled {
		red, mending = l.tendBase(ctx, found)
	}
	if cfg.Learn.Enabled {
		learn, learning = l.tendLessons(ctx, found, false)
	}
	for _, turn := range []Turn{red, learn} {
		if turn.Opened {
			opened = append(opened, turn.Issue)
		}
	}
	return opened, errors.Join(mending, learning, l.tendHealth(ctx, found))
}

// Turn is what came of a chore that works through an issue.
type Turn struct {
	// Issue is the chore's, if one is in hand. Opened means that it is yet to be started.
	Issue  int    `json:"issue,omitempty"`
	Opened bool   `json:"opened"`
	Why    string `json:"why"`
}

// pending is a chore's latest issue, if that is still open and unfinished.
func (l *Line) pending(ctx context.Context, found *survey, issue int) (turn Turn, merged bool, err error) {
	if issue == 0 {
		return Turn{}, false, nil
	}
	at := slices.IndexFunc(found.seen, func(o observation) bool { return o.snapshot.Issue.Number == issue })
	var o observation
	if at >= 0 {
		o = found.seen[at]
	} else if _, o, err = l.observe(ctx, Request{Issue: issue}, nil, false); errors.Is(err, ErrNoIssue) {
		return Turn{}, false, nil
	} else if err != nil {
		return Turn{}, false, err
	}
	d := o.decide()
	if d.WaitsOn == flow.Nobody {
		return Turn{}, d.State == flow.Done, nil
	}
	return Turn{Issue: issue, Opened: at < 0 && !o.stored.Ledger.Started(), Why: fmt.Sprintf("#%d is in hand.", issue)}, false, nil
}

// base is the branch that new work starts from, and its tip.
func (l *Line) base(found *survey) (name, commit string, err error) {
	o, err := l.assemble(found.view, found.repo, forge.Issue{}, found.runner)
	return o.snapshot.Base, o.snapshot.BaseCommit, err
}

// ErrPaused refuses a chore that a person asks for while Andon is paused.
var ErrPaused = stage.NotReady(errors.New("the repository has paused: true in " + config.Path + "; take that out first"))

// chore is a job of the whole repository, done once in each period however
// many sweeps race.
type chore struct {
	kind  item.ChoreKind
	every time.Duration
	// now means that a person has asked for it, so it need not be due.
	now bool
	// do is given what the last turn left, and changes it for the next.
	do func(state *store.Chore) error
}

// ErrChoreTaken means that another run is doing the chore that was asked for.
var ErrChoreTaken = errors.New("another run is doing that now; try again in a few minutes")

// takeTurn claims a chore if it is due, does it, and records that. A run that
// dies in between holds it up for the length of a lease.
func (l *Line) takeTurn(ctx context.Context, found *survey, c chore) (err error) {
	now, last := found.repo.Now, found.view.Shared.Chores[c.kind]
	switch taken := last.ClaimedAt.Add(found.runner.Config.Lease).After(now); {
	case taken && c.now:
		return ErrChoreTaken
	case taken, !c.now && last.ClaimedAt.IsZero() && last.DoneAt.Add(c.every).After(now):
		return nil
	}
	claimed := last
	claimed.ClaimedAt, claimed.Claim = now, rand.Text()
	if claimed.Since.IsZero() {
		claimed.Since = now
	}
	save := func(ctx context.Context, from, to store.Chore) (err error) {
		found.view, err = l.Store.Save(ctx, found.view, store.Update{Chore: &store.ChoreMove{Kind: c.kind, From: from, To: to}})
		return err
	}
	switch err := save(ctx, last, claimed); {
	case errors.Is(err, store.ErrStale) && c.now:
		return ErrChoreTaken
	case errors.Is(err, store.ErrStale):
		return nil
	case err != nil:
		return err
	}
	state := claimed
	if err = c.do(&state); err == nil {
		state.DoneAt, state.Since = now, time.Time{}
	}
	state.ClaimedAt, state.Claim = time.Time{}, ""
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), savingTime)
	defer cancel()
	if err = errors.Join(err, save(ctx, claimed, state)); err != nil {
		return fmt.Errorf("%s: %w", c.kind, err)
	}
	return nil
}

// openOnce opens a chore's issue, unless a turn that died before it could say
// so has opened it already. The body must have the chore's marker.
func (l *Line) openOnce(ctx context.Context, found *survey, state store.Chore, title, body string) (int, error) {
	if state.Since.Before(state.ClaimedAt) {
		numbers, err := l.Forge.Candidates(ctx, flow.SweptLabels(found.runner.Config), state.Since)
		if err != nil {
			return 0, err
		}
		_, issues, err := l.ask(ctx, found.view, numbers)()
		if err != nil {
			return 0, err
		}
		if at := slices.IndexFunc(issues, func(issue forge.Issue) bool {
			return issue.Author.Login == found.repo.Viewer && !issue.CreatedAt.Before(state.Since) && item.FindMarker(issue.Body) == item.FindMarker(body)
		}); at >= 0 {
			return issues[at].Number, nil
		}
	}
	return l.Forge.CreateIssue(ctx, title, found.runner.Scanner.Redact(body))
}
