package gitea

import (
	"context"
	"fmt"
	"net/http"
	"slices"
	"time"

	sdk "code.gitea.io/sdk/gitea"
	"golang.org/x/sync/errgroup"

	"github.com/andon/andon/internal/forge"
)

// Gitea answers null for a pull request when git fails under it.
var errIncomplete = &reply{status: http.StatusInternalServerError}

func incomplete(p *sdk.PullRequest) bool {
	return p == nil || p.Head == nil || p.Base == nil || p.Created == nil || p.Updated == nil
}

// fork also holds for a pull request pushed by AGit, which has no branch.
func fork(p *sdk.PullRequest) bool { return p.Head.RepoID != p.Base.RepoID || p.Head.Name == "" }

func state(p *sdk.PullRequest) forge.PullState {
	switch {
	case p.HasMerged:
		return forge.PullMerged
	// Gitea closes a pull request some time after its branch is deleted. Until
	// then the only sign is that Ref is no longer the branch.
	case p.State != sdk.StateOpen, !fork(p) && p.Head.Ref != p.Head.Name:
		return forge.PullClosed
	}
	return forge.PullOpen
}

func pull(p *sdk.PullRequest) forge.Pull {
	title, draft := cutDraft(p.Title)
	return forge.Pull{
		Number: int(p.Index), URL: p.HTMLURL, Title: title, Body: p.Body, Branch: p.Head.Name, Base: p.Base.Name, Head: p.Head.Sha,
		State: state(p), Draft: draft || p.Draft, Author: actor(p.Poster), Fork: fork(p), Labels: labelNames(p.Labels),
	}
}

// pullNow has the tip of the branch for its head. A list has forge.PullRef
// instead, which Gitea moves some time after a push.
func (f *Forge) pullNow(ctx context.Context, number int) (*sdk.PullRequest, error) {
	return call(ctx, f, func(c *sdk.Client) (*sdk.PullRequest, *sdk.Response, error) {
		p, response, err := c.GetPullRequest(f.opts.Owner, f.opts.Repo, int64(number))
		if err == nil && incomplete(p) {
			err = errIncomplete
		}
		return p, response, err
	})
}

// tips maps the refs that start with prefix to their commits, straight from git.
func (f *Forge) tips(ctx context.Context, prefix string) (map[string]string, error) {
	refs, err := call(ctx, f, func(c *sdk.Client) ([]*sdk.Reference, *sdk.Response, error) {
		return c.GetRepoRefs(f.opts.Owner, f.opts.Repo, prefix)
	})
	tips := map[string]string{}
	for _, ref := range refs {
		if ref.Object != nil {
			tips[ref.Ref] = ref.Object.SHA
		}
	}
	return tips, unlessGone(err)
}

// takenIn waits until Gitea's own copy of a pull request has caught up with its branch.
func (f *Forge) takenIn(ctx context.Context, p *sdk.PullRequest) error {
	ref := forge.PullRef(int(p.Index))
	return f.settle(ctx, func() (bool, error) {
		tips, err := f.tips(ctx, ref)
		if err != nil || tips[ref] == p.Head.Sha {
			return true, err
		}
		now, err := f.pullNow(ctx, int(p.Index))
		return err != nil || now.Head.Sha != p.Head.Sha || state(now) != forge.PullOpen, err
	})
}

func (r *reading) wholePulls(ctx context.Context, listed []*sdk.PullRequest) ([]forge.Pull, error) {
	if len(listed) == 0 {
		return nil, nil
	}
	pulls := make([]forge.Pull, len(listed))
	group, ctx := errgroup.WithContext(ctx)
	for i, p := range listed {
		pulls[i] = pull(p)
		var talk forge.Pull
		both, ctx := errgroup.WithContext(ctx)
		both.Go(func() (err error) {
			talk, err = r.conversation(ctx, int(p.Index))
			return err
		})
		both.Go(func() error { return r.readHead(ctx, &pulls[i]) })
		group.Go(func() error {
			err := both.Wait()
			pulls[i].LabelEvents, pulls[i].Comments, pulls[i].Reviews = talk.LabelEvents, talk.Comments, talk.Reviews
			return err
		})
	}
	return pulls, group.Wait()
}

// readHead brings a listed pull request up to date, and adds its checks.
func (r *reading) readHead(ctx context.Context, p *forge.Pull) (err error) {
	if p.State == forge.PullOpen {
		tips, err := r.tips()
		if err != nil {
			return err
		}
		if tips["refs/heads/"+p.Branch] != p.Head {
			now, err := r.pullNow(ctx, p.Number)
			if err != nil {
				return err
			}
			*p = pull(now)
		}
		if p.Behind, err = r.behind(ctx, *p); err != nil {
			return err
		}
	}
	p.Checks, err = r.checks(ctx, p.Head, r.workflows)
	return err
}

// conversation fills in a pull request's label events, comments and reviews.
func (r *reading) conversation(ctx context.Context, number int) (talk forge.Pull, err error) {
	entries, err := r.timeline(ctx, number)
	if err != nil {
		return talk, err
	}
	talk.LabelEvents = entries.labelEvents()
	if len(entries.of("comment")) > 0 {
		h, err := r.history(ctx, number)
		if err == nil {
			talk.Comments, err = h.comments(ctx, entries)
		}
		if err != nil {
			return talk, err
		}
	}
	talk.Reviews, err = r.reviews(ctx, number, entries)
	return talk, err
}

// pullItself reads a pull request that was asked for as an issue.
func (r *reading) pullItself(ctx context.Context, number int, entries timeline) ([]forge.Pull, error) {
	found, err := r.pullNow(ctx, number)
	if err != nil {
		return nil, err
	}
	p := pull(found)
	p.Labels, p.ClosesIssue = nil, len(closes(found)) > 0
	if p.State == forge.PullOpen {
		// Its head will be fetched from forge.PullRef.
		if err = r.takenIn(ctx, found); err == nil {
			p.Behind, err = r.behind(ctx, p)
		}
	}
	if err == nil {
		p.Checks, err = r.checks(ctx, p.Head, r.workflows)
	}
	if err == nil {
		p.Reviews, err = r.reviews(ctx, number, entries)
	}
	return []forge.Pull{p}, err
}

// CreatePull is part of forge.Forge.
func (f *Forge) CreatePull(ctx context.Context, p forge.NewPull) (forge.Pull, error) {
	option := sdk.CreatePullRequestOption{Head: p.Branch, Base: p.Base, Title: pullTitle(p.Title, p.Draft), Body: fitBody(p.Body)}
	made, err := create(ctx, f, func(c *sdk.Client) (*sdk.PullRequest, *sdk.Response, error) {
		made, response, err := c.CreatePullRequest(f.opts.Owner, f.opts.Repo, option)
		if err == nil && incomplete(made) {
			err = errIncomplete
		}
		return made, response, err
	}, func(since time.Time) (*sdk.PullRequest, bool, error) {
		pulls, err := newPullIndex(ctx, f).from([]string{p.Branch}, since)
		at := slices.IndexFunc(pulls, func(found *sdk.PullRequest) bool {
			return state(found) == forge.PullOpen && !found.Created.Before(since) && found.Body == option.Body
		})
		if at < 0 {
			return nil, false, err
		}
		return pulls[at], true, nil
	})
	switch {
	case answered(err, http.StatusConflict):
		err = forge.ErrExists
	// Gitea 1.25 answers 403, or in a private repository 404.
	case hidden(err) && f.isJob(ctx):
		err = refused("Gitea does not let a workflow's own token open a pull request; set the github_token input to the token of an account with write access")
	}
	if err != nil {
		return forge.Pull{}, f.explain("open a pull request from "+p.Branch, err)
	}
	return pull(made), nil
}

// EditPull is part of forge.Forge. Gitea's API cannot resolve a thread, so no
// read gives one, and there is never any to resolve.
func (f *Forge) EditPull(ctx context.Context, edit forge.PullEdit) error {
	return f.explain(fmt.Sprintf("edit pull request #%d", edit.Number), f.editPull(ctx, edit))
}

func (f *Forge) editPull(ctx context.Context, edit forge.PullEdit) error {
	var option sdk.EditPullRequestOption
	if edit.Body != nil {
		option.Body = new(fitBody(*edit.Body))
	}
	if edit.Close {
		option.State = new(sdk.StateClosed)
	}
	if edit.Draft != nil {
		now, err := f.pullNow(ctx, edit.Number)
		if err != nil {
			return err
		}
		if pull(now).Draft != *edit.Draft {
			if option.Title = pullTitle(now.Title, *edit.Draft); option.Title == now.Title || option.Title == "" {
				return refused("the title of #%d marks it as work in progress; give it one that does not", edit.Number)
			}
		}
	}
	if option.Body == nil && option.State == nil && option.Title == "" {
		return nil
	}
	return f.do(ctx, func(c *sdk.Client) error {
		_, _, err := c.EditPullRequest(f.opts.Owner, f.opts.Repo, int64(edit.Number), option)
		return err
	})
}
