package gitea

import (
	"context"
	"fmt"
	"net/http"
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
