package line

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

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
		m, err := l.planMending(ctx, found)
		return m.Turn, err
	}
	return l.tendBase(ctx, found)
}

// mending is the next thing to do about the base's CI, and the memory after it.
type mending struct {
	Turn
	memory flow.RedBase
	rerun  []forge.Check
	// title and body are those of the issue to open, if any.
	title, body string
}

func redBaseIn(view *store.View) flow.RedBase {
	memory := flow.RedBase{}
	_ = json.Unmarshal([]byte(view.Shared.Chores[item.ChoreRedBase].Note), &memory)
	return memory
}

// tendBase pushes nothing unless there is something to do or to remember.
func (l *Line) tendBase(ctx context.Context, found *survey) (Turn, error) {
	m, err := l.planMending(ctx, found)
	if err != nil || maps.Equal(m.memory, redBaseIn(found.view)) {
		return m.Turn, err
	}
	err = l.takeTurn(ctx, found, chore{kind: item.ChoreRedBase, do: func(state *store.Chore) error {
		if _, err := rerun(ctx, l.Forge.(forge.CI), m.rerun); err != nil {
			return err
		}
		if m.title != "" {
			issue, err := l.openOnce(ctx, found, *state, m.title, m.body)
			if err != nil {
				return err
			}
			state.Issue, m.Issue, m.Opened = issue, issue, true
		}
		note, err := json.Marshal(m.memory)
		state.Note = string(note)
		return err
	}})
	return m.Turn, err
}

func (l *Line) planMending(ctx context.Context, found *survey) (m mending, err error) {
	m.memory = redBaseIn(found.view)
	ci, ok := l.Forge.(forge.CI)
	if !ok || !found.repo.RunsCI {
		m.Why = "This forge runs no CI."
		return m, nil
	}
	base, commit, err := l.base(found)
	if err != nil {
		return m, err
	}
	checks, err := l.baseChecks(ctx, ci, commit)
	if err == nil {
		m.memory, err = forgetFlakes(ctx, ci, m.memory.Without(checks), commit)
	}
	if err != nil {
		return m, err
	}
	once, twice := m.memory.Sort(checks)
	switch {
	case m.memory.Mended(checks):
		m.Why = "CI passes on the base branch."
	case len(once) > 0:
		m.Why, m.rerun = "CI has failed on the base branch, and gets one more run.", once
		for _, check := range once {
			m.memory[flow.CheckKey(check)] = flow.Redness{Commit: commit, ID: check.ID}
		}
	case len(twice) == 0:
		m.Why = "CI on the base branch has no result yet, or no second one."
	default:
		err = l.planReport(ctx, found, &m, render.Failing{Base: base, Commit: commit, Checks: twice})
	}
	return m, err
}

// forgetFlakes looks back at the re-runs that the base has moved on from.
func forgetFlakes(ctx context.Context, ci forge.CI, memory flow.RedBase, tip string) (flow.RedBase, error) {
	looked := map[string]bool{tip: true}
	for _, red := range maps.Clone(memory) {
		if red.Reports > 0 || looked[red.Commit] {
			continue
		}
		looked[red.Commit] = true
		checks, err := ci.Checks(ctx, red.Commit)
		if err != nil && !beyondUs(err) {
			return memory, err
		}
		memory = memory.Without(slices.DeleteFunc(checks, func(c forge.Check) bool { return memory[flow.CheckKey(c)].Commit != red.Commit }))
	}
	return memory, nil
}

func (l *Line) planReport(ctx context.Context, found *survey, m *mending, failing render.Failing) error {
	last := found.view.Shared.Chores[item.ChoreRedBase].Issue
	turn, merged, err := l.pending(ctx, found, last)
	if m.Turn = turn; err != nil || turn.Issue != 0 {
		return err
	}
	m.Why = fmt.Sprintf("CI fails on the base branch, as #%d has reported.", last)
	if !m.memory.Deserves(failing.Checks, merged, "") {
		return nil
	}
	failure, err := failureIn(ctx, l.Forge.(forge.CI), found.runner, failing.Checks)
	if failure != nil {
		failing.Log = failure.Output
	}
	// Times, hashes and temporary names differ between two runs that fail alike.
	words := slices.DeleteFunc(strings.Fields(failing.Log), func(word string) bool { return strings.ContainsAny(word, "0123456789") })
	digest := fmt.Sprintf("%.8x", sha256.Sum256([]byte(strings.Join(words, " "))))
	if err != nil || !m.memory.Deserves(failing.Checks, merged, digest) {
		return err
	}
	m.Why = "CI has failed twice on the base branch, which gets an issue."
	m.title, m.body = render.RedBaseIssue(failing)
	for _, check := range failing.Checks {
		red := m.memory[flow.CheckKey(check)]
		red.Reports, red.Log = red.Reports+1, digest
		m.memory[flow.CheckKey(check)] = red
	}
	return nil
}

func (l *Line) baseChecks(ctx context.Context, ci forge.CI, commit string) ([]forge.Check, error) {
	own, err := l.ciAt(ctx, commit)
	if err != nil {
		return nil, err
	}
	checks, err := ci.Checks(ctx, commit)
	return flow.BaseChecks(checks, own), err
}

// readBase tells the repair of a red base whether it is still needed.
func (l *Line) readBase(ctx context.Context, view *store.View, o *observation) error {
	ci, ok := l.Forge.(forge.CI)
	if issue := o.snapshot.Issue; !ok || !issue.Open || item.ChoreOf(issue.Body) != item.ChoreRedBase && o.stored.Ledger.Chore != item.ChoreRedBase {
		return nil
	}
	checks, err := l.baseChecks(ctx, ci, o.snapshot.BaseCommit)
	o.snapshot.BaseGreen = redBaseIn(view).Mended(checks)
	return err
}
