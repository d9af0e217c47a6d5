package github

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"net/url"
	"path"
	"slices"
	"strings"

	rest "github.com/google/go-github/v93/github"

	"github.com/andon/andon/internal/forge"
)

var (
	_ forge.Inspector   = (*Forge)(nil)
	_ forge.LabelKeeper = (*Forge)(nil)
)

func (f *Forge) webPage(name string) string { return f.opts.ServerURL + "/" + f.name() + name }

// readOne is read for a request that gives a value.
func readOne[T any](ctx context.Context, f *Forge, send func() (T, *rest.Response, error)) (value T, err error) {
	err = f.read(ctx, func() (response *rest.Response, err error) {
		value, response, err = send()
		return response, err
	})
	return value, err
}

// forAdmins explains the failure of a read that GitHub keeps to administrators.
func (f *Forge) forAdmins(what string, err error) error {
	if answered(err, http.StatusForbidden) || answered(err, http.StatusNotFound) {
		return refused("GitHub shows %s only to an administrator's token", what)
	}
	return f.explain("read "+what, "administration: read", err)
}

// Closed is part of forge.Inspector.
func (f *Forge) Closed(ctx context.Context) (string, error) {
	repo, err := readOne(ctx, f, func() (*rest.Repository, *rest.Response, error) {
		return f.client.Repositories.Get(ctx, f.opts.Owner, f.opts.Repo)
	})
	switch {
	case err != nil:
		return "", f.explain("read "+f.name(), readsMetadata, err)
	case repo.GetArchived():
		return "it is archived; unarchive it at " + f.webPage("/settings"), nil
	case !repo.GetHasIssues():
		return "its issues are turned off; turn them on at " + f.webPage("/settings"), nil
	}
	return "", nil
}

// May relies on GitHub checking a token's permissions before a request's
// content. No endpoint lists those of a fine-grained token.
func (f *Forge) May(ctx context.Context, ability forge.Ability) error {
	const noBranch = "andon/no..branch" // git allows no such name
	owner, repo := f.opts.Owner, f.opts.Repo
	err := f.write(ctx, func() (response *rest.Response, err error) {
		switch ability {
		case forge.WriteIssues:
			_, response, err = f.client.Issues.Create(ctx, owner, repo, rest.CreateIssueRequest{})
		case forge.WritePulls:
			_, response, err = f.client.PullRequests.Create(ctx, owner, repo, rest.CreatePullRequest{Title: new("None"), Head: noBranch, Base: noBranch})
		case forge.WriteStatuses:
			_, response, err = f.client.Repositories.CreateStatus(ctx, owner, repo, strings.Repeat("0", 40), rest.RepoStatus{State: new("pending")})
		}
		return response, err
	}, nil)
	if answered(err, http.StatusUnprocessableEntity) {
		return nil
	}
	permission := map[forge.Ability]string{forge.WriteIssues: writesIssues, forge.WritePulls: writesPulls, forge.WriteStatuses: writesStatuses}[ability]
	if answered(err, http.StatusNotFound) {
		return lacking(permission)
	}
	return f.explain("write "+string(ability), permission, err)
}

// Actions is part of forge.Inspector.
func (f *Forge) Actions(ctx context.Context) (forge.Actions, error) {
	const what = "the settings of Actions"
	actions := forge.Actions{GitHub: true, Owner: f.opts.Owner, Settings: f.webPage("/settings/actions"), SecretsPage: f.webPage("/settings/secrets/actions")}
	policy, err := readOne(ctx, f, func() (*rest.ActionsPermissionsRepository, *rest.Response, error) {
		return f.client.Repositories.GetActionsPermissions(ctx, f.opts.Owner, f.opts.Repo)
	})
	if err != nil || !policy.Enabled {
		return actions, f.forAdmins(what, err)
	}
	actions.Enabled, actions.Pinned = true, policy.GetSHAPinningRequired()
	actions.OwnOnly, actions.Listed = policy.GetAllowedActions() == "local_only", policy.GetAllowedActions() == "selected"
	token, err := readOne(ctx, f, func() (*rest.DefaultWorkflowPermissionRepository, *rest.Response, error) {
		return f.client.Repositories.GetDefaultWorkflowPermissions(ctx, f.opts.Owner, f.opts.Repo)
	})
	// One box allows both creating and approving.
	actions.OpensPulls, actions.WritesByDefault = token.GetCanApprovePullRequestReviews(), token.GetDefaultWorkflowPermissions() == "write"
	return actions, f.forAdmins(what, err)
}

// Secrets has the repository's, and those that its organization shares with it.
func (f *Forge) Secrets(ctx context.Context) (names []string, _ error) {
	add := func(list func(context.Context, string, string, *rest.ListOptions) (*rest.Secrets, *rest.Response, error)) error {
		secrets, err := allPages(ctx, f, func(page *rest.ListOptions) ([]*rest.Secret, *rest.Response, error) {
			found, response, err := list(ctx, f.opts.Owner, f.opts.Repo, page)
			return found.GetSecrets(), response, err
		})
		for _, secret := range secrets {
			names = append(names, secret.Name)
		}
		return err
	}
	if err := add(f.client.Actions.ListRepoSecrets); err != nil {
		return nil, f.forAdmins("the names of secrets", err)
	}
	err := add(f.client.Actions.ListRepoOrgSecrets)
	if answered(err, http.StatusUnprocessableEntity) { // a person's repository
		return names, nil
	}
	return names, f.forAdmins("the names of an organization's secrets", err)
}

// Disabled is part of forge.Inspector.
func (f *Forge) Disabled(ctx context.Context, workflow string) (string, error) {
	file := url.PathEscape(path.Base(workflow))
	found, err := readOne(ctx, f, func() (*rest.Workflow, *rest.Response, error) {
		return f.client.Actions.GetWorkflowByFileName(ctx, f.opts.Owner, f.opts.Repo, file)
	})
	if err != nil || found.GetState() == "active" {
		return "", f.explain("read the state of "+workflow, readsActions, err)
	}
	why := map[string]string{
		"disabled_manually":   "someone disabled it",
		"disabled_inactivity": "GitHub disabled it after 60 days without activity in the repository",
		"disabled_fork":       "workflows start disabled in a fork",
	}[found.GetState()]
	return fmt.Sprintf("%s; enable it at %s", cmp.Or(why, "it is "+found.GetState()), f.webPage("/actions/workflows/"+file)), nil
}

// Runs is part of forge.Inspector.
func (f *Forge) Runs(ctx context.Context, workflow string) ([]forge.Run, error) {
	found, err := readOne(ctx, f, func() (*rest.WorkflowRuns, *rest.Response, error) {
		return f.client.Actions.ListWorkflowRunsByFileName(ctx, f.opts.Owner, f.opts.Repo, url.PathEscape(path.Base(workflow)), nil)
	})
	if err != nil {
		return nil, f.explain("list the runs of "+workflow, readsActions, err)
	}
	var runs []forge.Run
	for _, run := range found.WorkflowRuns {
		runs = append(runs, forge.Run{URL: run.GetHTMLURL(), Ended: run.GetStatus() == "completed", State: cmp.Or(run.GetConclusion(), run.GetStatus())})
	}
	return runs, nil
}

// Labels is part of forge.LabelKeeper.
func (f *Forge) Labels(ctx context.Context) ([]string, error) {
	labels, err := allPages(ctx, f, func(page *rest.ListOptions) ([]*rest.Label, *rest.Response, error) {
		return f.client.Issues.ListLabels(ctx, f.opts.Owner, f.opts.Repo, page)
	})
	var names []string
	for _, label := range labels {
		names = append(names, label.GetName())
	}
	return names, f.explain("list the labels of "+f.name(), readsIssues, err)
}

// DeleteLabels is part of forge.LabelKeeper.
func (f *Forge) DeleteLabels(ctx context.Context, names []string) error {
	gone := false
	for _, name := range names {
		err := f.write(ctx, func() (*rest.Response, error) {
			return f.client.Issues.DeleteLabel(ctx, f.opts.Owner, f.opts.Repo, url.PathEscape(name))
		}, nil)
		if f.known.labels.forget(fold(name)); answered(err, http.StatusNotFound) {
			gone = true
		} else if err != nil {
			return f.explain("delete the label "+name, writesIssues, err)
		}
	}
	if !gone {
		return nil
	}
	// GitHub says "not found" to someone without the write role too.
	left, err := f.Labels(ctx)
	for _, name := range left {
		if slices.Contains(names, name) {
			return forbidden("it kept the label "+name, writesIssues)
		}
	}
	return err
}
