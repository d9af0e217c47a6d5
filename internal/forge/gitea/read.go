package gitea

import (
	"context"
	"errors"
	"net/http"
	"slices"
	"sync"
	"time"

	sdk "code.gitea.io/sdk/gitea"
	"golang.org/x/sync/errgroup"

	"github.com/andon/andon/internal/forge"
)

// reading is one call of Issues, and what its issues share.
type reading struct {
	*Forge
	repo      func() (*sdk.Repository, error)
	tips      func() (map[string]string, error)
	workflows func() ([]*sdk.ActionWorkflow, error)
	rules     func() ([]*sdk.BranchProtection, error)
	index     *pullIndex
}

// Issues is part of forge.Forge.
func (f *Forge) Issues(ctx context.Context, queries []forge.IssueQuery) (forge.Repository, []forge.Issue, error) {
	group, ctx := errgroup.WithContext(ctx)
	r := &reading{
		Forge: f, index: newPullIndex(ctx, f),
		repo:      sync.OnceValues(func() (*sdk.Repository, error) { return f.repository(ctx) }),
		tips:      sync.OnceValues(func() (map[string]string, error) { return f.tips(ctx, "refs/heads/"+forge.BranchPrefix) }),
		workflows: sync.OnceValues(func() ([]*sdk.ActionWorkflow, error) { return f.workflows(ctx) }),
	}
	r.rules = sync.OnceValues(func() ([]*sdk.BranchProtection, error) { return r.readRules(ctx) })
	repo := forge.Repository{RunsCI: true}
	group.SetLimit(2 * maxRequests)
	group.Go(func() error {
		found, err := r.repo()
		if err == nil {
			repo.DefaultBranch = found.DefaultBranch
		}
		return err
	})
	group.Go(func() error {
		viewer, err := f.viewer(ctx)
		repo.Viewer = viewer.Login
		return r.afterRepo(err)
	})
	group.Go(func() (err error) {
		repo.OpenPulls, err = r.index.countOurs()
		return r.afterRepo(err)
	})
	issues := make([]forge.Issue, len(queries))
	for i, query := range queries {
		group.Go(func() (err error) {
			issues[i], err = r.issue(ctx, query)
			return r.afterRepo(err)
		})
	}
	if err := group.Wait(); err != nil {
		return forge.Repository{}, nil, f.explain("read the issues of "+f.name(), err)
	}
	repo.Now = f.transport.onServer(time.Now())
	return repo, slices.DeleteFunc(issues, func(issue forge.Issue) bool { return issue.Number == 0 }), nil
}

// afterRepo puts a fault with the whole repository before the faults that it causes.
func (r *reading) afterRepo(err error) error {
	if _, fault := r.repo(); fault != nil {
		return fault
	}
	return err
}

// issue is the zero Issue if there is none of that number.
func (r *reading) issue(ctx context.Context, query forge.IssueQuery) (forge.Issue, error) {
	var found *sdk.Issue
	var entries timeline
	errGone := errors.New("gone")
	group, both := errgroup.WithContext(ctx)
	group.Go(func() (err error) {
		found, err = call(both, r.Forge, func(c *sdk.Client) (*sdk.Issue, *sdk.Response, error) {
			return c.GetIssue(r.opts.Owner, r.opts.Repo, int64(query.Number))
		})
		if answered(err, http.StatusNotFound) {
			return errGone // and so stop retrying its timeline, which answers 500
		}
		return err
	})
	var timelineErr error
	group.Go(func() error {
		entries, timelineErr = r.timeline(both, query.Number)
		return nil
	})
	switch err := group.Wait(); {
	case errors.Is(err, errGone):
		return forge.Issue{}, nil
	case err != nil:
		return forge.Issue{}, err
	case timelineErr != nil:
		return forge.Issue{}, timelineErr
	}

	issue := forge.Issue{
		Number: query.Number, URL: found.HTMLURL, Title: found.Title, Body: found.Body, Author: author(found.Poster, found.OriginalAuthor),
		Open: found.State == sdk.StateOpen, CreatedAt: found.Created.UTC(), IsPull: found.PullRequest != nil,
		Labels: labelNames(found.Labels), LabelEvents: entries.labelEvents(),
	}
	if issue.IsPull {
		issue.Title, _ = cutDraft(issue.Title)
	}
	group, ctx = errgroup.WithContext(ctx)
	// The history is read after the texts, so that it has every edit that they show.
	group.Go(func() error {
		h, err := r.history(ctx, query.Number)
		if err == nil {
			issue.Comments, err = h.comments(ctx, entries)
		}
		if err == nil {
			issue.Edits, err = h.edits(ctx, found, entries)
		}
		return err
	})
	group.Go(func() (err error) {
		if issue.IsPull {
			issue.Pulls, err = r.pullItself(ctx, query.Number, entries)
			return err
		}
		if issue.Closers, err = r.index.closers(found, entries); err != nil || len(query.Branches) == 0 {
			return err
		}
		listed, err := r.index.from(query.Branches, entries.began(found.Created))
		if err == nil {
			issue.ClosedBy = closedBy(found, entries, listed)
			issue.Pulls, err = r.wholePulls(ctx, listed)
		}
		return err
	})
	err := group.Wait()
	return issue, err
}

// author is nobody for a text imported from another site, which Gitea files
// under whoever imported it.
func author(poster *sdk.User, original string) forge.Actor {
	if original != "" {
		return forge.Actor{}
	}
	return actor(poster)
}
