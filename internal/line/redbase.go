package line

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"github.com/andon/andon/internal/flow"
	"github.com/andon/andon/internal/forge"
	"github.com/andon/andon/internal/item"
	"github.com/andon/andon/internal/render"
	"github.com/andon/andon/internal/store"
)

// Mend looks at the base branch's CI now, as a sweep would.
func (l *Line) Mend(ctx context.Context, dryRun bool) (Turn, error) {
	found, err := l.surveyOf(ctx, nil)
	if err != nil {
		return Turn{}, err
	}
	if found.runner.Config.Paused {
		return Turn{}, ErrPaused
	}
	if dryRun {
		turn, _, err := l.planMending(ctx, found)
		return turn, err
	}
	return l.tendBase(ctx, found)
}

// tendBase pushes nothing unless there is something to do or to remember.
func (l *Line) tendBase(ctx context.Context, found *survey) (Turn, error) {
	turn, do, err := l.planMending(ctx, found)
	if do == nil || err != nil {
		return turn, err
	}
	err = l.takeTurn(ctx, found, chore{kind: item.ChoreRedBase, do: func(state *store.Chore) error {
		var memory flow.RedBase
		_ = json.Unmarshal([]byte(state.Note), &memory)
		last := state.Issue
		if err := do(state, &memory); err != nil {
			return err
		}
		if state.Issue != last {
			turn.Issue, turn.Opened = state.Issue, true
		}
		note, err := json.Marshal(memory)
		state.Note = string(note)
		return err
	}})
	return turn, err
}

type mending func(*store.Chore, *flow.RedBase) error

func (l *Line) planMending(ctx context.Context, found *survey) (Turn, mending, error) {
	ci, ok := l.Forge.(forge.CI)
	if !ok {
		return Turn{Why: "This forge runs no CI."}, nil, nil
	}
	base, commit, err := l.base(found)
	if err != nil {
		return Turn{}, nil, err
	}
	checks, err := l.baseChecks(ctx, ci, commit)
	if err != nil {
		return Turn{}, nil, err
	}
	var memory flow.RedBase
	last := found.view.Shared.Chores[item.ChoreRedBase]
	_ = json.Unmarshal([]byte(last.Note), &memory)
	once, twice := memory.Sort(checks)
	switch {
	case flow.Green(checks) && len(memory.Failed) == 0:
		return Turn{Why: "CI passes on the base branch."}, nil, nil
	case flow.Green(checks):
		return Turn{Why: "CI passes on the base branch again."}, func(_ *store.Chore, m *flow.RedBase) error { *m = flow.RedBase{}; return nil }, nil
	case len(once) > 0:
		return Turn{Why: "CI has failed on the base branch, and gets one more run."}, func(_ *store.Chore, m *flow.RedBase) error {
			m.Remember(once)
			_, err := rerun(ctx, ci, once)
			return err
		}, nil
	case len(twice) == 0:
		return Turn{Why: "CI on the base branch has no result yet, or no second one."}, nil, nil
	}
	turn, merged, err := l.pending(ctx, found, last.Issue)
	reported := Turn{Why: fmt.Sprintf("CI fails on the base branch, as #%d has reported.", last.Issue)}
	if err != nil || turn.Issue != 0 {
		return turn, nil, err
	} else if !memory.Unreported(twice) && !merged {
		return reported, nil, nil
	}
	failure, err := failureIn(ctx, ci, found.runner, twice)
	if failure == nil {
		failure = &item.Check{}
	}
	// After a repair has been merged, the same check may fail for a new reason.
	digest := fmt.Sprintf("%.8x", sha256.Sum256([]byte(strings.Join(strings.FieldsFunc(failure.Output, unicode.IsDigit), ""))))
	if err != nil || !memory.Unreported(twice) && digest == memory.Log {
		return reported, nil, err
	}
	return Turn{Why: "CI has failed twice on the base branch, which gets an issue."}, func(state *store.Chore, m *flow.RedBase) (err error) {
		var names []string
		for _, check := range twice {
			names = append(names, check.Name)
		}
		title, body := render.RedBaseIssue(base, commit, names, failure.Output)
		m.Reported, m.Log = slices.Compact(slices.Sorted(slices.Values(slices.Concat(m.Reported, names)))), digest
		issue, err := l.openOnce(ctx, found, *state, title, body)
		if err == nil {
			state.Issue = issue
		}
		return err
	}, nil
}

func (l *Line) baseChecks(ctx context.Context, ci forge.CI, commit string) ([]forge.Check, error) {
	own, err := l.ciAt(ctx, commit)
	if err != nil {
		return nil, err
	}
	checks, err := ci.Checks(ctx, commit)
	return flow.OutsideChecks(checks, own), err
}

// readBase tells the repair of a red base whether it is still needed.
func (l *Line) readBase(ctx context.Context, o *observation) error {
	ci, ok := l.Forge.(forge.CI)
	if issue := o.snapshot.Issue; !ok || !issue.Open || item.ChoreOf(issue.Body) != item.ChoreRedBase && o.stored.Ledger.Chore != item.ChoreRedBase {
		return nil
	}
	checks, err := l.baseChecks(ctx, ci, o.snapshot.BaseCommit)
	o.snapshot.BaseGreen = flow.Green(checks)
	return err
}
