package github

import (
	"context"
	"net/http"
	"strings"
	"time"

	rest "github.com/google/go-github/v93/github"

	"github.com/andon/andon/internal/forge"
)

var (
	// Newest first: where there are over a hundred, Andon's are likely to be among the last made.
	repositoryLabels = list{"Repository", "labels(%s, orderBy: {field: CREATED_AT, direction: DESC})", labelFields}
	openPulls        = list{"Repository", "pullRequests(%s, states: OPEN)", "headRefName isCrossRepository"}
	ownBranches      = list{
		"Repository", `refs(%s, refPrefix: "refs/heads/` + forge.BranchPrefix + `")`, "associatedPullRequests(states: OPEN) { totalCount }",
	}
)

func repositoryFields() string {
	return "id defaultBranchRef { name } squashMergeAllowed mergeCommitAllowed rebaseMergeAllowed " +
		repositoryLabels.first() + openPulls.first() + ownBranches.first()
}

type repositoryNode struct {
	ID                                                         string
	DefaultBranchRef                                           struct{ Name string }
	SquashMergeAllowed, MergeCommitAllowed, RebaseMergeAllowed bool
	Labels                                                     page[labelNode]
	PullRequests                                               page[pullNode]
	Refs                                                       page[struct{ AssociatedPullRequests struct{ TotalCount int } }]
}

func (f *Forge) repository(ctx context.Context, node repositoryNode, viewer string) (forge.Repository, error) {
	if node.DefaultBranchRef.Name == "" {
		return forge.Repository{}, refused("%s has no branch; push a first commit", f.name())
	}
	var methods []string
	for i, allowed := range []bool{node.SquashMergeAllowed, node.MergeCommitAllowed, node.RebaseMergeAllowed} {
		if allowed {
			methods = append(methods, mergeMethods[i])
		}
	}
	f.known.repositoryID.Store(&node.ID)
	f.known.mergeMethods.Store(&methods)
	f.known.learnLabels(node.Labels.Nodes...)
	repo := forge.Repository{
		DefaultBranch: node.DefaultBranchRef.Name, Viewer: viewer, RunsCI: true,
		Now: f.limit.onGitHub(time.Now()).Truncate(time.Second),
	}
	var err error
	repo.OpenPulls, err = f.countOpenPulls(ctx, node)
	return repo, err
}

// countOpenPulls has two ways to count, so that neither a thousand open pull
// requests nor a thousand merged branches left standing cost a request.
func (f *Forge) countOpenPulls(ctx context.Context, node repositoryNode) (int, error) {
	count := 0
	if node.PullRequests.PageInfo.HasNextPage && !node.Refs.PageInfo.HasNextPage {
		for _, ref := range node.Refs.Nodes {
			count += ref.AssociatedPullRequests.TotalCount
		}
		return count, nil
	}
	err := complete(ctx, f, &node.PullRequests, openPulls, node.ID)
	for _, pull := range node.PullRequests.Nodes {
		if !pull.IsCrossRepository && strings.HasPrefix(pull.HeadRefName, forge.BranchPrefix) {
			count++
		}
	}
	return count, err
}

// roleLifetime bounds how long someone who has lost a role keeps its powers.
const roleLifetime = time.Minute

// Role is a person's role. In a public repository GitHub gives everyone RoleRead.
func (f *Forge) Role(ctx context.Context, login string) (forge.Role, error) {
	if !validName(login) {
		return forge.RoleNone, nil // a deleted account or a bot, neither of which has a role
	}
	now := f.limit.onGitHub(time.Now())
	if known := f.known.roles.get(fold(login)); now.Sub(known.at).Abs() < roleLifetime {
		return known.role, nil
	}
	var level *rest.RepositoryPermissionLevel
	err := f.read(ctx, func() (response *rest.Response, err error) {
		level, response, err = f.client.Repositories.GetPermissionLevel(ctx, f.opts.Owner, f.opts.Repo, login)
		return response, err
	})
	if err != nil && !answered(err, http.StatusNotFound) {
		return forge.RoleNone, f.explain("read the role of "+login, readsMetadata, err)
	}
	role := roleOf(level)
	f.known.roles.set(fold(login), knownRole{role, f.limit.onGitHub(time.Now())})
	return role, nil
}

// roleOf looks past "permission", which rounds triage and maintain down. A
// custom role counts as the role that it builds on.
func roleOf(level *rest.RepositoryPermissionLevel) forge.Role {
	if role := forge.ParseRole(level.GetRoleName()); role != forge.RoleNone {
		return role
	}
	role := forge.ParseRole(level.GetPermission())
	switch can := level.GetUser().GetPermissions(); {
	case can.GetMaintain():
		return max(role, forge.RoleMaintain)
	case can.GetTriage():
		return max(role, forge.RoleTriage)
	}
	return role
}
