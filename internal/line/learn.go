package line

import (
	"context"
	"time"

	"github.com/andon/andon/internal/item"
	"github.com/andon/andon/internal/lessons"
	"github.com/andon/andon/internal/render"
	"github.com/andon/andon/internal/stage"
	"github.com/andon/andon/internal/store"
)

// Learn opens the issue that proposes lessons, if there is anything to learn.
func (l *Line) Learn(ctx context.Context) (Turn, error) {
	found, err := l.surveyOf(ctx, nil)
	if err != nil {
		return Turn{}, err
	}
	if found.runner.Config.Paused {
		return Turn{}, ErrPaused
	}
	return l.tendLessons(ctx, found, true)
}

// Evidence is what Learn would work from. It writes nothing.
func (l *Line) Evidence(ctx context.Context) (item.Evidence, error) {
	found, err := l.surveyOf(ctx, nil)
	if err != nil {
		return item.Evidence{}, err
	}
	return l.evidenceIn(ctx, found)
}

func (l *Line) tendLessons(ctx context.Context, found *survey, now bool) (turn Turn, err error) {
	err = l.takeTurn(ctx, found, chore{kind: item.ChoreLearn, every: found.runner.Config.Learn.Every, now: now, do: func(state *store.Chore) (err error) {
		if turn, _, err = l.pending(ctx, found, state.Issue); turn.Issue != 0 || err != nil {
			return err
		}
		evidence, err := l.evidenceIn(ctx, found)
		switch {
		case err != nil:
			return err
		case len(evidence.Fresh) == 0:
			turn.Why = "Nothing new has gone wrong."
			return nil
		case !lessons.Worthwhile(evidence):
			turn.Why = "Too little has gone wrong for any mistake to have recurred."
			return nil
		}
		title, body := render.LearnIssue(evidence)
		issue, err := l.openOnce(ctx, found, *state, title, body)
		if err == nil {
			state.Issue, turn = issue, Turn{Issue: issue, Opened: true, Why: "There are new mistakes to group."}
		}
		return err
	}})
	return turn, err
}

func (l *Line) evidenceIn(ctx context.Context, found *survey) (item.Evidence, error) {
	_, commit, err := l.base(found)
	if err != nil {
		return item.Evidence{}, err
	}
	return l.evidence(ctx, found.runner, commit, found.repo.Now)
}

func (l *Line) evidence(ctx context.Context, runner *stage.Runner, base string, now time.Time) (item.Evidence, error) {
	all, err := l.Store.All(ctx)
	if err != nil {
		return item.Evidence{}, err
	}
	ledgers := make([]item.Ledger, len(all))
	for i, stored := range all {
		ledgers[i] = stored.Ledger
	}
	return runner.Evidence(ctx, ledgers, base, now)
}
