package gitea

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	sdk "code.gitea.io/sdk/gitea"
	"github.com/sourcegraph/go-diff/diff"

	"github.com/andon/andon/internal/forge"
)

func verdict(state sdk.ReviewStateType) forge.Verdict {
	switch state {
	case sdk.ReviewStateApproved:
		return forge.Approved
	case sdk.ReviewStateRequestChanges:
		return forge.ChangesRequested
	}
	return forge.Commented
}

func (f *Forge) listReviews(ctx context.Context, number int) ([]*sdk.PullReview, error) {
	return call(ctx, f, func(c *sdk.Client) ([]*sdk.PullReview, *sdk.Response, error) {
		return c.ListPullReviews(f.opts.Owner, f.opts.Repo, int64(number), sdk.ListPullReviewsOptions{ListOptions: unpaged})
	})
}

// reviews follows the timeline, which says when each was submitted. The list
// gives the time at which it was begun.
func (r *reading) reviews(ctx context.Context, number int, entries timeline) ([]forge.Review, error) {
	submitted, dismissals := entries.of("review"), entries.of("dismiss_review")
	if len(submitted) == 0 {
		return nil, nil
	}
	listed, err := r.listReviews(ctx, number)
	if err != nil {
		return nil, err
	}
	edits := sync.OnceValues(func() (history, error) { return r.history(ctx, number) })
	var reviews []forge.Review
	for i, e := range submitted {
		at := slices.IndexFunc(listed, func(r *sdk.PullReview) bool { return r.ID == e.ReviewID })
		// One that was begun through the API is on the timeline from then on, and so twice.
		if at < 0 || listed[at].State == sdk.ReviewStatePending || slices.ContainsFunc(submitted[i+1:], func(later entry) bool { return later.ReviewID == e.ReviewID }) {
			continue
		}
		found := listed[at]
		// Reviews are numbered apart from comments, and both are signals.
		review := forge.Review{
			ID: "review-" + formatID(found.ID), Body: found.Body, Author: actor(e.Poster),
			Verdict: verdict(found.State), Commit: found.CommitID, At: e.Created.UTC(),
		}
		// Gitea also calls a review dismissed once its author has given another verdict.
		superseded := slices.ContainsFunc(listed[at+1:], func(later *sdk.PullReview) bool {
			return actor(later.Reviewer) == actor(found.Reviewer) && verdict(later.State) != forge.Commented
		})
		if found.Dismissed && (!superseded || slices.ContainsFunc(dismissals, func(d entry) bool { return d.ReviewID == found.ID })) {
			review.Verdict, review.Dismissed = forge.Commented, true
		}
		if found.CodeCommentsCount > 0 {
			h, err := edits()
			if err == nil {
				review.Comments, err = h.lineComments(ctx, number, found.ID)
			}
			if err != nil {
				return nil, err
			}
		}
		reviews = append(reviews, review)
	}
	return reviews, nil
}

// lineComments are a review's own, and anyone's replies to them.
func (h history) lineComments(ctx context.Context, number int, review int64) ([]forge.LineComment, error) {
	found, err := call(ctx, h.Forge, func(c *sdk.Client) ([]*sdk.PullReviewComment, *sdk.Response, error) {
		return c.ListPullReviewComments(h.opts.Owner, h.opts.Repo, int64(number), review)
	})
	slices.SortFunc(found, func(a, b *sdk.PullReviewComment) int { return cmp.Compare(a.ID, b.ID) })
	var comments []forge.LineComment
	for _, c := range found {
		said, err := h.comment(ctx, &sdk.Comment{ID: c.ID, Poster: c.Reviewer, Body: c.Body, Created: c.Created, Updated: c.Updated})
		if err != nil {
			return nil, err
		}
		line := forge.LineComment{
			ID: said.ID, Author: said.Author, At: said.At, Edited: said.Edited,
			Path: c.Path, Line: int(max(c.LineNum, c.OldLineNum)), Old: c.OldLineNum > 0, Body: c.Body,
		}
		if first := slices.IndexFunc(comments, func(earlier forge.LineComment) bool { return sameLine(earlier, line) }); first >= 0 {
			line.Answers = comments[first].ID
		}
		comments = append(comments, line)
	}
	return comments, err
}

func sameLine(a, b forge.LineComment) bool {
	return a.Path == b.Path && a.Line == b.Line && a.Old == b.Old
}

// Review is part of forge.Forge. A comment on a range goes on its last line.
func (f *Forge) Review(ctx context.Context, review forge.NewReview) error {
	return f.explain(fmt.Sprintf("review pull request #%d", review.Pull), f.review(ctx, review))
}

func (f *Forge) review(ctx context.Context, review forge.NewReview) error {
	option := sdk.CreatePullReviewOptions{State: sdk.ReviewStateComment, Body: fitBody(review.Body), CommitID: review.Commit}
	switch review.Verdict {
	case forge.Approved:
		option.State = sdk.ReviewStateApproved
	case forge.ChangesRequested:
		option.State = sdk.ReviewStateRequestChanges
	}
	if err := f.checkAnchors(ctx, review); err != nil {
		return err
	}
	viewer, err := f.viewer(ctx)
	if err != nil {
		return err
	}
	// Gitea adds the comments to a pending review one by one, and then submits
	// that. An attempt that was cut short has left some, which are not sent again.
	resume := func(listed []*sdk.PullReview) (err error) {
		var left []forge.LineComment
		if at := slices.IndexFunc(listed, func(r *sdk.PullReview) bool { return r.State == sdk.ReviewStatePending && actor(r.Reviewer) == viewer }); at >= 0 {
			left, err = history{Forge: f}.lineComments(ctx, review.Pull, listed[at].ID)
		}
		option.Comments = unsent(review.Comments, left)
		return err
	}
	before, err := f.listReviews(ctx, review.Pull)
	if err == nil {
		err = resume(before)
	}
	if err != nil {
		return err
	}
	_, err = create(ctx, f, func(c *sdk.Client) (*sdk.PullReview, *sdk.Response, error) {
		return c.CreatePullReview(f.opts.Owner, f.opts.Repo, int64(review.Pull), option)
	}, func(time.Time) (*sdk.PullReview, bool, error) {
		same := func(r *sdk.PullReview) bool {
			return r.State == option.State && r.Body == option.Body && actor(r.Reviewer) == viewer
		}
		after, err := f.listReviews(ctx, review.Pull)
		if landed := count(after, same) > count(before, same); landed || err != nil {
			return nil, landed, err
		}
		return nil, false, resume(after)
	})
	return err
}

func count[T any](list []T, matches func(T) bool) (n int) {
	for _, element := range list {
		if matches(element) {
			n++
		}
	}
	return n
}

func unsent(comments, sent []forge.LineComment) []sdk.CreatePullReviewComment {
	var options []sdk.CreatePullReviewComment
	for _, c := range comments {
		c.Body = fitBody(c.Body)
		switch {
		case slices.ContainsFunc(sent, func(s forge.LineComment) bool { return sameLine(s, c) && s.Body == c.Body }):
		case c.Old:
			options = append(options, sdk.CreatePullReviewComment{Path: c.Path, Body: c.Body, OldLineNum: int64(c.Line)})
		default:
			options = append(options, sdk.CreatePullReviewComment{Path: c.Path, Body: c.Body, NewLineNum: int64(c.Line)})
		}
	}
	return options
}

// checkAnchors does what Gitea does not: it would take a comment on any line,
// and then show it beside no code.
func (f *Forge) checkAnchors(ctx context.Context, review forge.NewReview) error {
	if len(review.Comments) == 0 {
		return nil
	}
	now, err := f.pullNow(ctx, review.Pull)
	if err == nil {
		err = f.takenIn(ctx, now)
	}
	if err != nil {
		return err
	}
	unified, err := call(ctx, f, func(c *sdk.Client) ([]byte, *sdk.Response, error) {
		return c.GetPullRequestDiff(f.opts.Owner, f.opts.Repo, now.Index, sdk.PullRequestDiffOptions{})
	})
	if err != nil {
		return err
	}
	files, err := diff.ParseMultiFileDiff(unified)
	if err != nil {
		return fmt.Errorf("%w: %w", forge.ErrAnchor, err)
	}
	hunks := map[string][]*diff.Hunk{}
	for _, file := range files {
		path, kept := strings.CutPrefix(file.NewName, "b/")
		if !kept {
			path = strings.TrimPrefix(file.OrigName, "a/")
		}
		hunks[path] = file.Hunks
	}
	for _, c := range review.Comments {
		if !slices.ContainsFunc(hunks[c.Path], func(h *diff.Hunk) bool {
			first, lines := int(h.NewStartLine), int(h.NewLines)
			if c.Old {
				first, lines = int(h.OrigStartLine), int(h.OrigLines)
			}
			return first <= cmp.Or(c.StartLine, c.Line) && c.Line < first+lines
		}) {
			return forge.ErrAnchor
		}
	}
	return nil
}
