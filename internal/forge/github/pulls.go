package github

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"slices"
	"time"

	rest "github.com/google/go-github/v93/github"

	"github.com/andon/andon/internal/forge"
)

// CreatePull opens a pull request.
func (f *Forge) CreatePull(ctx context.Context, proposed forge.NewPull) (forge.Pull, error) {
	title, body := fitLine(proposed.Title, maxTitle), fitBody(proposed.Body)
	var node pullNode
	landed := func(since func() time.Time) (bool, error) {
		o := newOperation("query OpenPull")
		open := list{"Repository", "pullRequests(%s, states: OPEN, headRefName: " + o.text(proposed.Branch) + ")", pullFields}
		var data struct {
			Pulls struct{ PullRequests page[pullNode] }
		}
		err := f.query(ctx, f.inRepository(o, "pulls", open.first()), &data)
		for _, found := range data.Pulls.PullRequests.Nodes {
			if found.ViewerDidAuthor && !found.IsCrossRepository && found.BaseRefName == proposed.Base &&
				!found.CreatedAt.Before(since()) && f.known.pulls.get(found.Number) == "" {
				node = found
				return true, nil
			}
		}
		return false, err
	}
	err := f.write(ctx, func() (*rest.Response, error) {
		pull, response, err := f.client.PullRequests.Create(ctx, f.opts.Owner, f.opts.Repo, rest.CreatePullRequest{
			Title: &title, Body: &body, Head: proposed.Branch, Base: proposed.Base, Draft: &proposed.Draft,
		})
		node = pullNode{
			itemNode: itemNode{
				ID: pull.GetNodeID(), Number: pull.GetNumber(), URL: pull.GetHTMLURL(), Title: pull.GetTitle(), Body: pull.GetBody(),
				State: pull.GetState(), Author: actorNode{Type: pull.GetUser().GetType(), Login: pull.GetUser().GetLogin()},
			},
			HeadRefName: pull.GetHead().GetRef(), HeadRefOID: pull.GetHead().GetSHA(), BaseRefName: pull.GetBase().GetRef(),
			IsDraft: pull.GetDraft(),
		}
		return response, err
	}, landed)
	switch {
	case err == nil:
		f.known.pulls.set(node.Number, node.ID)
		return node.pull(), nil
	case answered(err, http.StatusUnprocessableEntity, "already exists"):
		err = forge.ErrExists
	case answered(err, http.StatusUnprocessableEntity, "head is invalid"):
		err = fmt.Errorf("branch %s: %w", proposed.Branch, forge.ErrNotFound)
	case answered(err, http.StatusUnprocessableEntity, "base is invalid"):
		err = fmt.Errorf("branch %s: %w", proposed.Base, forge.ErrNotFound)
	}
	return forge.Pull{}, f.explain("open a pull request from "+proposed.Branch, writesPulls, err)
}

// pullNow reads a pull request, with none of its lists but those in extra.
func (f *Forge) pullNow(ctx context.Context, number int, extra string) (pullNode, error) {
	var data struct {
		Pulls struct{ PullRequest pullNode }
	}
	field := fmt.Sprintf("pullRequest(number: %d) { %s %s }", number, pullFields, extra)
	if err := f.query(ctx, f.inRepository(newOperation("query Pull"), "pulls", field), &data); err != nil {
		return pullNode{}, err
	}
	f.known.learnPull(&data.Pulls.PullRequest)
	return data.Pulls.PullRequest, nil
}

// Review posts a review.
func (f *Forge) Review(ctx context.Context, review forge.NewReview) error {
	request := &rest.PullRequestReviewRequest{CommitID: &review.Commit, Body: new(fitBody(review.Body)), Event: new("COMMENT")}
	switch review.Verdict {
	case forge.Approved:
		request.Event = new("APPROVE")
	case forge.ChangesRequested:
		request.Event = new("REQUEST_CHANGES")
	}
	for _, comment := range review.Comments {
		request.Comments = append(request.Comments, draftComment(comment))
	}
	err := f.write(ctx, func() (*rest.Response, error) {
		_, response, err := f.client.PullRequests.CreateReview(ctx, f.opts.Owner, f.opts.Repo, review.Pull, request)
		return response, err
	}, func(since func() time.Time) (bool, error) {
		now, err := f.pullNow(ctx, review.Pull, pullReviews.page("last: 100"))
		return slices.ContainsFunc(now.Reviews.Nodes, func(r reviewNode) bool {
			return r.ViewerDidAuthor && r.Commit.OID == review.Commit && !r.SubmittedAt.Before(since()) &&
				r.review().Verdict == cmp.Or(review.Verdict, forge.Commented) && forge.SameText(r.Body, *request.Body)
		}), err
	})
	switch {
	case answered(err, http.StatusUnprocessableEntity, "your own pull request"):
		err = refused("GitHub lets no one approve or block their own pull request; review with another account's or App's token")
	// GitHub has worded this in several ways.
	case answered(err, http.StatusUnprocessableEntity, "could not be resolved", "part of the diff", "hunk", "must precede", "path is invalid", "too large") &&
		len(review.Comments) > 0:
		err = forge.ErrAnchor
	}
	return f.explain(fmt.Sprintf("review pull request #%d", review.Pull), writesPulls, err)
}

func draftComment(comment forge.LineComment) *rest.DraftReviewComment {
	draft := &rest.DraftReviewComment{Path: &comment.Path, Line: &comment.Line, Side: new("RIGHT"), Body: new(fitBody(comment.Body))}
	if comment.Old {
		draft.Side = new("LEFT")
	}
	// GitHub refuses a range of one line.
	if comment.StartLine != 0 && comment.StartLine != comment.Line {
		draft.StartLine, draft.StartSide = &comment.StartLine, draft.Side
	}
	return draft
}

// SetStatus sets a commit status. A repeat is harmless, as only the last of a name counts.
func (f *Forge) SetStatus(ctx context.Context, commit string, status forge.Check) error {
	request := rest.RepoStatus{Context: &status.Name, State: new("pending"), Description: new(fitStatus(status.Description))}
	switch status.State {
	case forge.CheckPassed:
		request.State = new("success")
	case forge.CheckFailed:
		request.State = new("failure")
	}
	if status.URL != "" {
		request.TargetURL = &status.URL
	}
	err := f.write(ctx, func() (*rest.Response, error) {
		_, response, err := f.client.Repositories.CreateStatus(ctx, f.opts.Owner, f.opts.Repo, commit, request)
		return response, err
	}, nil)
	return f.explain("set the status "+status.Name, writesStatuses, err)
}
