package gitea

import (
	"context"
	"fmt"
	"net/http"
	"slices"
	"time"

	sdk "code.gitea.io/sdk/gitea"

	"github.com/andon/andon/internal/forge"
)

// mergeStyles are in order of preference: a squash keeps repairs out of the base's history.
var mergeStyles = [...]sdk.MergeStyle{sdk.MergeStyleSquash, sdk.MergeStyleMerge, sdk.MergeStyleRebase, sdk.MergeStyleRebaseMerge, "fast-forward-only"}

// Merge merges a pull request. One that is already merged at merge.Head is a success.
func (f *Forge) Merge(ctx context.Context, merge forge.Merge) error {
	return f.explain(fmt.Sprintf("merge pull request #%d", merge.Pull), f.merge(ctx, merge))
}

func (f *Forge) merge(ctx context.Context, merge forge.Merge) error {
	// Gitea gives this one answer both while it looks for conflicts and once it has found some.
	checking := func(err error) bool { return answered(err, http.StatusMethodNotAllowed, "try again later") }
	err := f.settle(ctx, func() (bool, error) {
		err := f.tryMerge(ctx, merge)
		return !checking(err), err
	})
	switch {
	case checking(err):
		return refused("Gitea says that it conflicts with its base, or is still checking that after %s; resolve any conflict, then try again", f.opts.Settle)
	case answered(err, http.StatusConflict, "head out of date"):
		return forge.ErrMoved
	case answered(err, http.StatusMethodNotAllowed, "already merged"):
		return f.tryMerge(ctx, merge)
	}
	return err
}

func (f *Forge) tryMerge(ctx context.Context, merge forge.Merge) error {
	now, err := f.pullNow(ctx, merge.Pull)
	switch {
	case err != nil:
		return err
	case merge.Head == "" || now.Head.Sha != merge.Head:
		return forge.ErrMoved
	case now.HasMerged:
		return nil
	case state(now) != forge.PullOpen:
		return refused("it is closed; reopen it")
	}
	// Merged any sooner, it would name an older commit as its head for good.
	if err := f.takenIn(ctx, now); err != nil {
		return err
	}
	for _, style := range mergeStyles {
		_, err = create(ctx, f, func(c *sdk.Client) (bool, *sdk.Response, error) {
			return c.MergePullRequest(f.opts.Owner, f.opts.Repo, now.Index, sdk.MergePullRequestOption{
				Style: style, HeadCommitId: merge.Head, Title: fitLine(merge.Title), Message: fitBody(merge.Body),
			})
		}, func(time.Time) (bool, bool, error) {
			after, err := f.pullNow(ctx, merge.Pull)
			return true, err == nil && after.HasMerged && after.Head.Sha == merge.Head, err
		})
		if !answered(err, http.StatusMethodNotAllowed, "allowed merge style") {
			break
		}
	}
	return err
}

// readRules reads those on branches. Only a repository's administrators are shown any.
func (r *reading) readRules(ctx context.Context) ([]*sdk.BranchProtection, error) {
	if repo, err := r.repo(); err != nil || repo.Permissions == nil || !repo.Permissions.Admin {
		return nil, err
	}
	return call(ctx, r.Forge, func(c *sdk.Client) ([]*sdk.BranchProtection, *sdk.Response, error) {
		return c.ListBranchProtections(r.opts.Owner, r.opts.Repo, sdk.ListBranchProtectionsOptions{ListOptions: unpaged})
	})
}

// behind reports whether a rule keeps a pull request from merging until it includes its base.
func (r *reading) behind(ctx context.Context, p forge.Pull) (bool, error) {
	rules, err := r.rules()
	if !slices.ContainsFunc(rules, func(rule *sdk.BranchProtection) bool { return rule.BlockOnOutdatedBranch }) {
		return false, err
	}
	base, err := call(ctx, r.Forge, func(c *sdk.Client) (*sdk.Branch, *sdk.Response, error) {
		return c.GetRepoBranch(r.opts.Owner, r.opts.Repo, p.Base)
	})
	if err != nil || !slices.ContainsFunc(rules, func(rule *sdk.BranchProtection) bool {
		return rule.BlockOnOutdatedBranch && rule.RuleName == base.EffectiveBranchProtectionName
	}) {
		return false, unlessGone(err)
	}
	// The pull request's own merge base lags behind a push.
	missing, err := call(ctx, r.Forge, func(c *sdk.Client) (*sdk.Compare, *sdk.Response, error) {
		return c.CompareCommits(r.opts.Owner, r.opts.Repo, p.Head, base.Commit.ID)
	})
	return err == nil && missing.TotalCommits > 0, err
}
