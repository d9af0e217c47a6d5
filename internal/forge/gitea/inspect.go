package gitea

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"net/url"
	"path"
	"slices"
	"strings"

	sdk "code.gitea.io/sdk/gitea"
	"github.com/bmatcuk/doublestar/v4"

	"github.com/andon/andon/internal/forge"
)

var (
	_ forge.Inspector   = (*Forge)(nil)
	_ forge.LabelKeeper = (*Forge)(nil)
)

func (f *Forge) webPage(name string) string { return f.opts.ServerURL + "/" + f.name() + name }

// forOwners explains the failure of a read that Gitea keeps to a repository's owners.
func (f *Forge) forOwners(what string, err error) error {
	if hidden(err) {
		return refused("Gitea shows %s only to an owner's token", what)
	}
	return f.explain("read "+what, err)
}

// Closed is part of forge.Inspector.
func (f *Forge) Closed(ctx context.Context) (string, error) {
	repo, err := f.repository(ctx)
	var why string
	switch {
	case err != nil:
		return "", f.explain("read "+f.name(), err)
	case repo.Archived:
		why = "it is archived; unarchive it"
	case repo.Mirror:
		why = "it is a mirror; convert it to a regular repository"
	case !repo.HasIssues || repo.ExternalTracker != nil:
		why = "its own issues are turned off; turn them on"
	case !repo.HasPullRequests:
		why = "its pull requests are turned off; turn them on"
	default:
		return "", nil
	}
	return why + " at " + f.webPage("/settings"), nil
}

// May edits number 0, which nothing has: Gitea checks a token's scopes first.
func (f *Forge) May(ctx context.Context, ability forge.Ability) error {
	err := f.do(ctx, func(c *sdk.Client) (err error) {
		if ability == forge.WriteIssues {
			_, _, err = c.EditIssue(f.opts.Owner, f.opts.Repo, 0, sdk.EditIssueOption{})
		} else {
			_, _, err = c.EditPullRequest(f.opts.Owner, f.opts.Repo, 0, sdk.EditPullRequestOption{})
		}
		return err
	})
	return f.explain("write "+string(ability), unlessGone(err))
}

// Rules is part of forge.Inspector. Only administrators can list protections;
// others see part of the one on a branch that exists.
func (f *Forge) Rules(ctx context.Context, branch string) (forge.Rules, error) {
	listed, err := call(ctx, f, fetchJSON[[]sdk.BranchProtection](ctx, f, f.apiPath("/branch_protections")))
	if hidden(err) {
		return f.seenRules(ctx, branch)
	}
	// They come in order of priority, and the first that matches is the only one that counts.
	at := slices.IndexFunc(listed, func(p sdk.BranchProtection) bool {
		return strings.EqualFold(p.RuleName, branch) || matchesGlob(p.RuleName, branch)
	})
	if at < 0 {
		return forge.Rules{}, f.explain("read the protection of "+branch, err)
	}
	p := listed[at]
	rules := forge.Rules{
		NoDeletion: true, PullsOnly: !p.EnablePush || p.EnablePushWhitelist, Signatures: p.RequireSignedCommits,
		UpToDate: p.BlockOnOutdatedBranch, Approvals: int(p.RequiredApprovals),
	}
	if p.EnableStatusCheck {
		rules.Checks = p.StatusCheckContexts
	}
	if p.EnableMergeWhitelist {
		rules.Others = []string{"a merger who is on its list"}
	}
	return rules, nil
}

// matchesGlob reads ** as Gitea does: it crosses folders wherever it stands.
func matchesGlob(pattern, branch string) bool {
	return doublestar.MatchUnvalidated(strings.ReplaceAll(pattern, "**", "{*,*/**/*}"), branch)
}

func (f *Forge) seenRules(ctx context.Context, branch string) (forge.Rules, error) {
	const unseen = "Gitea shows the whole of branch protection only to an administrator's token"
	found, err := call(ctx, f, fetchJSON[sdk.Branch](ctx, f, f.apiPath("/branches/%s", url.PathEscape(branch))))
	switch {
	case answered(err, http.StatusNotFound):
		return forge.Rules{Unseen: unseen}, nil
	case err != nil || !found.Protected:
		return forge.Rules{}, f.explain("read the protection of "+branch, err)
	}
	rules := forge.Rules{NoDeletion: true, PullsOnly: !found.UserCanPush, Approvals: int(found.RequiredApprovals), Unseen: unseen}
	if found.EnableStatusCheck {
		rules.Checks = found.StatusCheckContexts
	}
	return rules, nil
}

// Actions is part of forge.Inspector.
func (f *Forge) Actions(ctx context.Context) (forge.Actions, error) {
	repo, err := f.repository(ctx)
	actions := forge.Actions{Enabled: err == nil && repo.HasActions, Owner: f.opts.Owner, Settings: f.webPage("/settings"), SecretsPage: f.webPage("/settings/actions/secrets")}
	return actions, f.explain("read "+f.name(), err)
}

// Secrets has the repository's and its organization's. A person's own cannot be listed.
func (f *Forge) Secrets(ctx context.Context) ([]string, error) {
	own, err := all(ctx, f, func(c *sdk.Client, page sdk.ListOptions) ([]*sdk.Secret, *sdk.Response, error) {
		return c.ListRepoActionSecret(f.opts.Owner, f.opts.Repo, sdk.ListRepoActionSecretOption{ListOptions: page})
	})
	if err != nil {
		return nil, f.forOwners("the names of secrets", err)
	}
	shared, err := all(ctx, f, func(c *sdk.Client, page sdk.ListOptions) ([]*sdk.Secret, *sdk.Response, error) {
		return c.ListOrgActionSecret(f.opts.Owner, sdk.ListOrgActionSecretOption{ListOptions: page})
	})
	var names []string
	for _, secret := range append(own, shared...) {
		names = append(names, secret.Name)
	}
	if answered(err, http.StatusNotFound) {
		return names, refused("Gitea does not list the secrets of %s's own account", f.opts.Owner)
	}
	return names, f.forOwners("the names of an organization's secrets", err)
}

// Disabled is part of forge.Inspector.
func (f *Forge) Disabled(ctx context.Context, workflow string) (string, error) {
	known, err := f.workflows(ctx)
	at := slices.IndexFunc(known, func(w *sdk.ActionWorkflow) bool { return w.ID == path.Base(workflow) })
	switch {
	case err != nil:
		return "", f.explain("list the workflows", err)
	case at < 0:
		return "", refused("Gitea does not list %s among the workflows; it reads .github/workflows only where there is no .gitea/workflows", workflow)
	case known[at].State != "active":
		return fmt.Sprintf("someone disabled it; enable it at %s", f.webPage("/actions?workflow="+url.QueryEscape(known[at].ID))), nil
	}
	return "", nil
}

// Runs is part of forge.Inspector.
func (f *Forge) Runs(ctx context.Context, workflow string) ([]forge.Run, error) {
	found, err := call(ctx, f, fetchJSON[struct {
		Runs []sdk.ActionWorkflowRun `json:"workflow_runs"`
	}](ctx, f, f.apiPath("/actions/runs?page=1&limit=%d", pageSize)))
	var runs []forge.Run
	for _, run := range found.Runs {
		if file, _, _ := strings.Cut(run.Path, "@"); path.Base(file) == path.Base(workflow) {
			runs = append(runs, forge.Run{URL: run.HTMLURL, Ended: run.Status == "completed", State: cmp.Or(run.Conclusion, run.Status)})
		}
	}
	return runs, f.forOwners("the runs of workflows", err)
}

// Labels is part of forge.LabelKeeper.
func (f *Forge) Labels(ctx context.Context) ([]string, error) {
	labels, err := f.repoLabels(ctx)
	return labelNames(labels), f.explain("list the labels of "+f.name(), err)
}

// DeleteLabels is part of forge.LabelKeeper.
func (f *Forge) DeleteLabels(ctx context.Context, names []string) error {
	labels, err := f.repoLabels(ctx)
	for _, name := range names {
		for _, label := range named(labels, name) {
			if err := f.do(ctx, func(c *sdk.Client) error {
				_, err := c.DeleteLabel(f.opts.Owner, f.opts.Repo, label.ID)
				return unlessGone(err)
			}); err != nil {
				return f.explain("delete the label "+name, err)
			}
		}
	}
	return f.explain("list the labels of "+f.name(), err)
}
