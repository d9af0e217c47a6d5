package line

import (
	"context"
	"slices"
	"time"

	"github.com/andon/andon/internal/config"
	"github.com/andon/andon/internal/forge"
	"github.com/andon/andon/internal/item"
	"github.com/andon/andon/internal/store"
)

// lagTries and lagPause bound the wait for a read that lags behind a write.
const (
	lagTries = 5
	lagPause = 200 * time.Millisecond
)

// headRef is where git has the head of someone else's pull request. A fork's
// branch is never fetched by name, which anyone can choose.
func headRef(pull forge.Pull) string {
	if pull.Fork {
		return forge.PullRef(pull.Number)
	}
	return store.BranchRef(pull.Branch)
}

// catchUp completes a first look. It links the issues, and fetches again if a base
// branch is missing from the view, or a pull request has changed since it was taken.
func (l *Line) catchUp(ctx context.Context, view *store.View, repo forge.Repository, issues []forge.Issue, cfg config.Config) (*store.View, error) {
	if err := l.link(ctx, view, repo, issues, cfg); err != nil {
		return nil, err
	}
	scope, behind := view.Scope, false
	needRef := func(ref string) {
		if !slices.Contains(scope.Refs, ref) {
			scope.Refs, behind = append(slices.Clone(scope.Refs), ref), true
		}
	}
	need := func(base string) {
		if base != "" && base != repo.DefaultBranch {
			needRef(store.BranchRef(base))
		}
	}
	need(cfg.Base)
	var numbers []int
	for _, issue := range issues {
		numbers = append(numbers, issue.Number)
		ledger := view.Issue(issue.Number).Ledger
		need(ledger.Base)
		if handed := ledger.Handed(); handed != nil && !view.Issue(issue.Number).Archived {
			need(handed.Branch)
		}
		if issue.IsPull {
			pull := issue.Pulls[0]
			need(pull.Base)
			needRef(headRef(pull))
			behind = behind || issue.Open && pull.Head != view.Ref(headRef(pull))
			continue
		}
		history := ledger.Replay()
		for _, phase := range item.Phases() {
			work := history.Work(phase)
			if pull := (item.Snapshot{Issue: issue}).Pull(ledger.Branch(phase), work.Past); pull != nil && work.Merged == 0 {
				behind = behind || pull.State == forge.PullMerged && phase.IsDocument() || pull.State == forge.PullOpen && pull.Head != view.Branch(pull.Branch)
			}
		}
	}
	if !behind {
		return view, nil
	}
	view, err := l.Store.Fetch(ctx, scope)
	if err != nil {
		return nil, err
	}
	return view, l.Store.Load(ctx, view, numbers)
}
