package install

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/andon/andon/internal/config"
	"github.com/andon/andon/internal/forge"
	"github.com/andon/andon/internal/item"
	"github.com/andon/andon/internal/store"
	"github.com/andon/andon/internal/text"
)

// planRefs plans refs, branches and pull requests. It returns the labels that
// the issues which are left carry.
func (u Uninstaller) planRefs(ctx context.Context, r *Removal, view *store.View, cfg config.Config) (carried []string, _ error) {
	numbers := view.Live()
	for ref, commit := range view.Own() {
		// A branch that is not named as Andon names them is a person's.
		branch, isBranch := strings.CutPrefix(ref, store.BranchRef(""))
		if issue := item.IssueOfBranch(branch); issue != 0 {
			numbers = append(numbers, issue)
		} else if isBranch && !store.IsProbe(ref) {
			continue
		}
		r.commits[ref] = commit
	}
	var queries []forge.IssueQuery
	for _, number := range slices.Compact(slices.Sorted(slices.Values(numbers))) {
		queries = append(queries, forge.IssueQuery{Number: number, Branches: slices.Sorted(maps.Keys(view.Branches(number)))})
	}
	repo, issues, err := u.App.Forge.Issues(ctx, queries)
	if err != nil {
		return nil, err
	}
	if err := u.refuseRuns(view, repo.Now, cfg); err != nil {
		return nil, err
	}
	for _, query := range queries {
		// An issue that has been deleted can still have work.
		issue := forge.Issue{Number: query.Number}
		if at := slices.IndexFunc(issues, func(i forge.Issue) bool { return i.Number == query.Number }); at >= 0 {
			issue = issues[at]
		}
		labels, err := u.planIssue(ctx, r, view, issue)
		if err != nil {
			return nil, err
		}
		carried = append(carried, labels...)
	}
	all, err := u.App.Ledgers(ctx)
	for _, stored := range all {
		if issue := stored.Ledger.Issue; stored.Archived && hasUnpublished(stored) && u.holds(r, "#%d is closed or cancelled, and has unpublished work (andon diff %[1]d)", issue) {
			delete(r.commits, store.LedgerRef(issue, true))
		}
	}
	return carried, err
}

func (u Uninstaller) refuseRuns(view *store.View, now time.Time, cfg config.Config) error {
	for _, issue := range view.Live() {
		if ledger := view.Issue(issue).Ledger; u.App.Holds(ledger, now) {
			return fmt.Errorf("a run is at work on #%d, so nothing was removed; let it finish or end it with andon stop %[1]d (if it has died, its lease ends at %s)",
				issue, ledger.Lease.Expires.UTC().Format("15:04 UTC"))
		}
	}
	for kind, chore := range view.Shared.Chores {
		if chore.ClaimedAt.Add(cfg.Lease).After(now) {
			return fmt.Errorf("a run is doing the chore %q, so nothing was removed; try again in a few minutes", kind)
		}
	}
	return nil
}

func hasUnpublished(stored store.Stored) bool {
	tips, _ := stored.Ledger.Replay().Unpublished()
	return len(tips) > 0
}

func (u Uninstaller) planIssue(ctx context.Context, r *Removal, view *store.View, issue forge.Issue) (carried []string, _ error) {
	if stored := view.Issue(issue.Number); view.Version(issue.Number) != "" {
		standing := "is in hand"
		if stored.Unreadable != nil {
			standing = "has a ledger that cannot be read"
		} else if hasUnpublished(stored) {
			standing = fmt.Sprintf("is in hand, and has unpublished work (andon diff %d)", issue.Number)
		}
		if u.holds(r, "#%d %q %s", issue.Number, text.Line(issue.Title, 60), standing) {
			delete(r.commits, store.LedgerRef(issue.Number, false))
			carried = issue.Labels
		}
	}
	branches := view.Branches(issue.Number)
	for _, branch := range slices.Sorted(maps.Keys(branches)) {
		at := slices.IndexFunc(issue.Pulls, func(p forge.Pull) bool { return p.Branch == branch && p.State == forge.PullOpen })
		merged, err := u.App.Mirror.IsAncestor(ctx, branches[branch], view.Default())
		merged = merged || slices.ContainsFunc(issue.Pulls, func(p forge.Pull) bool { return p.State == forge.PullMerged && p.Head == branches[branch] })
		switch {
		case err != nil:
			return nil, err
		case at >= 0 && u.holds(r, "pull request #%d is open, from the branch %s", issue.Pulls[at].Number, branch):
			carried = slices.Concat(carried, issue.Pulls[at].Labels)
			delete(r.commits, store.BranchRef(branch))
		case at >= 0:
			r.Pulls = append(r.Pulls, issue.Pulls[at].Number)
		case !merged && u.holds(r, "the branch %s is not merged", branch):
			delete(r.commits, store.BranchRef(branch))
		}
	}
	return carried, nil
}
