package github

import (
	"context"
	"fmt"
	"slices"

	"github.com/andon/andon/internal/forge"
)

// A full batch asks for some 235,000 of the 500,000 nodes that GitHub allows.
const (
	batchIssues   = 50
	batchBranches = 150
	// firstPulls is small because GitHub charges for a full page of pull
	// requests, each with its lists, however few there are.
	firstPulls = "first: 2"
)

// Issues reads a batch of issues, and the repository, in one request. Review threads
// take one more, as does a list that overflows its first page.
func (f *Forge) Issues(ctx context.Context, queries []forge.IssueQuery) (forge.Repository, []forge.Issue, error) {
	var repo forge.Repository
	r := reading{Forge: f}
	most := batchIssues
	for first := true; first || len(queries) > 0; {
		batch := nextBatch(queries, most)
		var data batchData
		err := ignoring(f.query(ctx, f.batchQuery(batch, first), &data), unreadable)
		if err != nil && ctx.Err() == nil && transient(err) && len(batch) > 1 {
			// GitHub gives up on a query after ten seconds; a smaller one may do.
			most = max(1, len(batch)/5)
			continue
		}
		if err == nil && first {
			repo, err = f.repository(ctx, data.Repository, data.Viewer.Login)
		}
		if err == nil {
			err = r.addBatch(ctx, batch, data)
		}
		if err != nil {
			return forge.Repository{}, nil, f.explain("read "+f.name(), readsIssues, err)
		}
		queries, first = queries[len(batch):], false
	}
	if err := r.addThreads(ctx); err != nil {
		return forge.Repository{}, nil, f.explain("read review threads in "+f.name(), readsPulls, err)
	}
	return repo, r.issues, nil
}

// reading is a call of Issues under way.
type reading struct {
	*Forge
	issues   []forge.Issue
	threaded []threaded
}

// unreadable is an issue that is gone, or a closer in a repository that the token cannot see.
func unreadable(p problem) bool {
	return p.Type == "NOT_FOUND" && len(p.Path) == 2 && (p.step(0) == "issues" || p.step(0) == "numbered") ||
		p.Type == "FORBIDDEN" && p.step(2) == "closers" && p.step(3) == "nodes"
}

func nextBatch(queries []forge.IssueQuery, most int) []forge.IssueQuery {
	branches := 0
	for i, query := range queries {
		if branches += len(query.Branches); i == most || i > 0 && branches > batchBranches {
			return queries[:i]
		}
	}
	return queries
}

type batchData struct {
	Viewer     struct{ Login string }
	Repository repositoryNode
	Issues     map[string]*issueNode
	Numbered   map[string]*pullNode
	Pulls      map[string]*page[pullNode]
}

func issueAlias(issue int) string         { return fmt.Sprint("i", issue) }
func pullsAlias(issue, branch int) string { return fmt.Sprintf("i%db%d", issue, branch) }

func byNumber(number int) string {
	// GraphQL's Int has 32 bits, and no issue has a greater number.
	if number != int(int32(number)) {
		number = 0
	}
	return fmt.Sprintf("issueOrPullRequest(number: %d)", number)
}

func branchPulls(o *operation, branch string) list {
	o.fragments = pullFragment()
	return list{"Repository", "pullRequests(%s, headRefName: " + o.text(branch) + ", orderBy: {field: CREATED_AT, direction: ASC})", "...Pull"}
}

func (f *Forge) batchQuery(batch []forge.IssueQuery, withRepository bool) *operation {
	o := newOperation("query Issues")
	if withRepository {
		f.inRepository(o.add("viewer { login }"), "repository", repositoryFields(f.known.busy.Load()))
	}
	var issues, numbered, pulls []string
	for i, query := range batch {
		// Asked for twice, as one selection cannot hold both types' "state".
		field := issueAlias(i) + ": " + byNumber(query.Number)
		issues, numbered = append(issues, field+" { ...Issue }"), append(numbered, field+" { ...PullAsIssue }")
		for b, branch := range query.Branches {
			pulls = append(pulls, pullsAlias(i, b)+": "+branchPulls(o, branch).page(firstPulls))
		}
	}
	if len(issues) > 0 {
		f.inRepository(o, "issues", issues...)
		f.inRepository(o, "numbered", numbered...)
		o.fragments = issueFragment() + pullFragment() + pullAsIssueFragment()
	}
	if len(pulls) > 0 {
		f.inRepository(o, "pulls", pulls...)
	}
	return o
}

func (r *reading) addBatch(ctx context.Context, batch []forge.IssueQuery, data batchData) error {
	for i, query := range batch {
		var err error
		switch issue, pull := data.Issues[issueAlias(i)], data.Numbered[issueAlias(i)]; {
		case issue != nil && issue.ID != "":
			err = r.addIssue(ctx, issue, query.Branches, func(b int) *page[pullNode] { return data.Pulls[pullsAlias(i, b)] })
		case pull != nil && pull.ID != "":
			err = r.addPullAsIssue(ctx, pull)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (r *reading) addIssue(ctx context.Context, node *issueNode, branches []string, pullsFrom func(branch int) *page[pullNode]) error {
	if err := r.completeItem(ctx, &node.itemNode); err != nil {
		return err
	}
	if err := complete(ctx, r.Forge, &node.Closers, issueClosers, node.ID); err != nil {
		return err
	}
	issue := node.issue()
	issue.Closers = node.closers(*r.known.repositoryID.Load())
	for b, branch := range branches {
		pulls, err := r.wholePulls(ctx, branch, pullsFrom(b))
		if err != nil {
			return err
		}
		issue.Pulls = append(issue.Pulls, pulls...)
		if at := slices.IndexFunc(pullsFrom(b).Nodes, node.closedBy); at >= 0 {
			issue.ClosedBy = pullsFrom(b).Nodes[at].Number
		}
	}
	slices.SortFunc(issue.Pulls, func(a, b forge.Pull) int { return a.Number - b.Number })
	issue.Pulls = slices.CompactFunc(issue.Pulls, func(a, b forge.Pull) bool { return a.Number == b.Number })
	r.issues = append(r.issues, issue)
	return nil
}

func (r *reading) addPullAsIssue(ctx context.Context, node *pullNode) error {
	pull, err := r.wholePull(ctx, node)
	if err != nil {
		return err
	}
	pull.Labels, pull.LabelEvents, pull.Comments = nil, nil, nil
	issue := node.issue()
	issue.IsPull, issue.Pulls = true, []forge.Pull{pull}
	r.issues = append(r.issues, issue)
	return nil
}

func (f *Forge) completeItem(ctx context.Context, node *itemNode) error {
	// GitHub allows an issue 100 labels, so those never overflow.
	if err := complete(ctx, f, &node.Comments, commentsOf(node.Type), node.ID); err != nil {
		return err
	}
	if err := complete(ctx, f, &node.UserContentEdits, revisionsOf(node.Type), node.ID); err != nil {
		return err
	}
	if err := complete(ctx, f, &node.TimelineItems, eventsOf(node.Type), node.ID); err != nil {
		return err
	}
	f.known.learnItem(node)
	return nil
}

func (r *reading) wholePulls(ctx context.Context, branch string, nodes *page[pullNode]) ([]forge.Pull, error) {
	if nodes == nil {
		return nil, fmt.Errorf("GitHub's answer left out the pull requests from %s", branch)
	}
	err := completeWith(ctx, r.Forge, nodes, *r.known.repositoryID.Load(), func(o *operation) list { return branchPulls(o, branch) })
	if err != nil {
		return nil, err
	}
	var pulls []forge.Pull
	for _, node := range nodes.Nodes {
		// Anyone can give a branch in their fork the same name.
		if node.IsCrossRepository || node.HeadRefName != branch {
			continue
		}
		pull, err := r.wholePull(ctx, &node)
		if err != nil {
			return nil, err
		}
		pulls = append(pulls, pull)
	}
	return pulls, nil
}

// wholePull lacks only the threads, which it notes for later.
func (r *reading) wholePull(ctx context.Context, node *pullNode) (forge.Pull, error) {
	if err := r.completeItem(ctx, &node.itemNode); err != nil {
		return forge.Pull{}, err
	}
	if err := complete(ctx, r.Forge, &node.Reviews, pullReviews, node.ID); err != nil {
		return forge.Pull{}, err
	}
	r.known.learnPull(node)
	pull := node.pull()
	if node.ReviewThreads.TotalCount > 0 && needsThreads(pull) {
		r.threaded = append(r.threaded, threaded{node.Number, node.ID, node.ReviewThreads.TotalCount})
	}
	var err error
	pull.Checks, err = r.headChecks(ctx, node)
	return pull, err
}
