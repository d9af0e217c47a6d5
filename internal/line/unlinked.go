package line

import (
	"cmp"
	"context"
	"slices"

	"github.com/andon/andon/internal/config"
	"github.com/andon/andon/internal/forge"
	"github.com/andon/andon/internal/item"
	"github.com/andon/andon/internal/store"
)

// link adds the links between issues and pull requests that the forge does not
// make when the base is not the default branch.
func (l *Line) link(ctx context.Context, view *store.View, repo forge.Repository, issues []forge.Issue, cfg config.Config) error {
	api, ok := l.Forge.(forge.Unlinked)
	if !ok {
		return nil
	}
	var numbers []int
	for _, issue := range issues {
		ledger := view.Issue(issue.Number).Ledger
		switch {
		case issue.IsPull:
			pull := &issue.Pulls[0]
			pull.ClosesIssue = pull.ClosesIssue || pull.Base != repo.DefaultBranch && closedNumber(issue) != 0
		case issue.Open && cmp.Or(ledger.Base, cfg.Base, repo.DefaultBranch) != repo.DefaultBranch:
			// They matter only until there is a change, and while Copilot owes one.
			if work := ledger.Replay().Work(item.Implementation); work.Head == "" || work.Owed != nil {
				numbers = append(numbers, issue.Number)
			}
		}
	}
	unlinked, err := api.UnlinkedClosers(ctx, numbers)
	for i := range issues {
		issue := &issues[i]
		for _, closer := range unlinked[issue.Number] {
			// One of Andon's own is no rival, and merging it will not close the issue.
			if item.IssueOfBranch(closer.Branch) != issue.Number && !slices.Contains(issue.Closers, closer) {
				issue.Closers = append(issue.Closers, closer)
			}
		}
	}
	return err
}
