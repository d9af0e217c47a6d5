package github

import (
	"context"
	"strings"
	"time"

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

// repositoryFields has the branches only if they are needed, as they cost a point.
func repositoryFields(busy bool) string {
	fields := "id nameWithOwner defaultBranchRef { name } squashMergeAllowed mergeCommitAllowed rebaseMergeAllowed " +
		repositoryLabels.first() + openPulls.first()
	if busy {
		fields += ownBranches.first()
	}
	return fields
}

type repositoryNode struct {
	ID, NameWithOwner                                          string
	DefaultBranchRef                                           struct{ Name string }
	SquashMergeAllowed, MergeCommitAllowed, RebaseMergeAllowed bool
	Labels                                                     page[labelNode]
	PullRequests                                               page[pullNode]
	Refs                                                       *page[struct{ AssociatedPullRequests struct{ TotalCount int } }]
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
	f.known.fullName.Store(&node.NameWithOwner)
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
	count, pulls := 0, &node.PullRequests
	f.known.busy.Store(pulls.PageInfo.HasNextPage)
	if pulls.PageInfo.HasNextPage && node.Refs == nil {
		o := newOperation("query OwnBranches")
		f.inRepository(o, "repository", ownBranches.first(), openPulls.page("first: 100, after: "+o.text(pulls.PageInfo.EndCursor)))
		var data struct{ Repository repositoryNode }
		if err := f.query(ctx, o, &data); err != nil {
			return 0, err
		}
		more := data.Repository.PullRequests
		node.Refs, pulls.Nodes, pulls.PageInfo = data.Repository.Refs, append(pulls.Nodes, more.Nodes...), more.PageInfo
	}
	if pulls.PageInfo.HasNextPage && node.Refs != nil && !node.Refs.PageInfo.HasNextPage {
		for _, ref := range node.Refs.Nodes {
			count += ref.AssociatedPullRequests.TotalCount
		}
		return count, nil
	}
	err := complete(ctx, f, pulls, openPulls, node.ID)
	for _, pull := range pulls.Nodes {
		if !pull.IsCrossRepository && strings.HasPrefix(pull.HeadRefName, forge.BranchPrefix) {
			count++
		}
	}
	return count, err
}
