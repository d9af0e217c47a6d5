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

// CreateIssue is part of forge.Forge.
func (f *Forge) CreateIssue(ctx context.Context, title, body string) (int, error) {
	option := sdk.CreateIssueOption{Title: fitLine(title), Body: fitBody(body)}
	made, err := create(ctx, f, func(c *sdk.Client) (*sdk.Issue, *sdk.Response, error) {
		return c.CreateIssue(f.opts.Owner, f.opts.Repo, option)
	}, func(since time.Time) (*sdk.Issue, bool, error) {
		viewer, err := f.viewer(ctx)
		if err != nil {
			return nil, false, err
		}
		recent, err := all(ctx, f, f.listIssues(sdk.ListIssueOption{State: sdk.StateAll, Since: since}))
		for _, issue := range recent {
			if issue.Title == option.Title && issue.Body == option.Body && actor(issue.Poster) == viewer && !issue.Created.Before(since) {
				return issue, true, nil
			}
		}
		return nil, false, err
	})
	if err != nil {
		return 0, f.explain("open an issue in "+f.name(), err)
	}
	return int(made.Index), nil
}

// EditIssue is part of forge.Forge.
func (f *Forge) EditIssue(ctx context.Context, edit forge.IssueEdit) (forge.Comment, error) {
	written, err := f.editIssue(ctx, edit)
	return written, f.explain(fmt.Sprintf("edit issue #%d", edit.Number), err)
}

func (f *Forge) editIssue(ctx context.Context, edit forge.IssueEdit) (written forge.Comment, err error) {
	if edit.Body != nil {
		if err := f.patchIssue(ctx, edit.Number, sdk.EditIssueOption{Body: new(fitBody(*edit.Body))}); err != nil {
			return written, err
		}
	}
	if err := f.addLabels(ctx, edit.Number, edit.AddLabels); err != nil {
		return written, err
	}
	for _, change := range edit.PullLabels {
		if change.Remove {
			err = f.removeLabels(ctx, change.Pull, []string{change.Label.Name})
		} else {
			err = f.addLabels(ctx, change.Pull, []forge.Label{change.Label})
		}
		if err != nil {
			return written, err
		}
	}
	if edit.Comment != nil {
		if written, err = f.writeComment(ctx, edit.Number, *edit.Comment); err != nil {
			return written, err
		}
	}
	for _, id := range edit.Acknowledge {
		if err := f.acknowledge(ctx, id); err != nil {
			return written, err
		}
	}
	if err := f.removeLabels(ctx, edit.Number, edit.RemoveLabels); err != nil {
		return written, err
	}
	for _, id := range edit.DeleteComments {
		if err := f.do(ctx, func(c *sdk.Client) error {
			_, err := c.DeleteIssueComment(f.opts.Owner, f.opts.Repo, parseID(id))
			return unlessGone(err)
		}); err != nil {
			return written, err
		}
	}
	switch {
	case edit.Close:
		err = f.patchIssue(ctx, edit.Number, sdk.EditIssueOption{State: new(sdk.StateClosed)})
	case edit.Reopen:
		err = f.patchIssue(ctx, edit.Number, sdk.EditIssueOption{State: new(sdk.StateOpen)})
	}
	return written, err
}

func (f *Forge) patchIssue(ctx context.Context, number int, option sdk.EditIssueOption) error {
	return f.do(ctx, func(c *sdk.Client) error {
		_, _, err := c.EditIssue(f.opts.Owner, f.opts.Repo, int64(number), option)
		return err
	})
}

// acknowledge does without the reaction where a site has turned it off, or the issue is locked.
func (f *Forge) acknowledge(ctx context.Context, id string) error {
	err := f.do(ctx, func(c *sdk.Client) error {
		_, _, err := c.PostIssueCommentReaction(f.opts.Owner, f.opts.Repo, parseID(id), "eyes")
		return unlessGone(err)
	})
	if answered(err, http.StatusForbidden) && !lacksScope(err) {
		return nil
	}
	return err
}

func (f *Forge) writeComment(ctx context.Context, number int, edit forge.CommentEdit) (forge.Comment, error) {
	body := fitBody(edit.Body)
	viewer, err := f.viewer(ctx)
	if err != nil {
		return forge.Comment{}, err
	}
	if edit.ID != "" {
		changed, err := call(ctx, f, func(c *sdk.Client) (*sdk.Comment, *sdk.Response, error) {
			return c.EditIssueComment(f.opts.Owner, f.opts.Repo, parseID(edit.ID), sdk.EditIssueCommentOption{Body: body})
		})
		if err != nil {
			return forge.Comment{}, err
		}
		written := comment(changed)
		written.Edited = &forge.Edit{By: viewer, At: changed.Updated.UTC()}
		return written, nil
	}
	made, err := create(ctx, f, func(c *sdk.Client) (*sdk.Comment, *sdk.Response, error) {
		return c.CreateIssueComment(f.opts.Owner, f.opts.Repo, int64(number), sdk.CreateIssueCommentOption{Body: body})
	}, func(since time.Time) (*sdk.Comment, bool, error) {
		// Gitea answers 500 for a comment on an issue that does not exist.
		if _, err := f.labelsOn(ctx, number); err != nil {
			return nil, false, err
		}
		entries, err := f.timeline(ctx, number)
		for _, e := range slices.Backward(entries.of("comment")) {
			if e.Body == body && actor(e.Poster) == viewer && !e.Created.Before(since) {
				return &e.Comment, true, nil
			}
		}
		return nil, false, err
	})
	if err != nil {
		return forge.Comment{}, err
	}
	return comment(made), nil
}
