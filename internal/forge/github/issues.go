package github

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/andon/andon/internal/forge"
)

// A full batch asks for some 130,000 of the 500,000 nodes that GitHub allows.
const (
	batchIssues   = 25
	batchBranches = 100
	// firstPulls is small because GitHub charges for a full page of pull
	// requests, each with its lists, however few there are.
	firstPulls = "first: 3"
)

// Issues reads a batch of issues, and the repository, in one request. Only a
// list that overflows its first page takes more.
func (f *Forge) Issues(ctx context.Context, queries []forge.IssueQuery) (forge.Repository, []forge.Issue, error) {
	var repo forge.Repository
	var issues []forge.Issue
	most := batchIssues
	for first := true; first || len(queries) > 0; {
		batch := nextBatch(queries, most)
		var data batchData
		err := ignoring(f.query(ctx, f.batchQuery(batch, first), &data), func(p problem) bool {
			return p.Type == "NOT_FOUND" && p.step(0) == "issues" && len(p.Path) == 2
		})
		if err != nil && ctx.Err() == nil && transient(err) && len(batch) > 1 {
			// GitHub gives up on a query after ten seconds; a smaller one may do.
			most = max(1, len(batch)/5)
			continue
		}
		if err == nil && first {
			repo, err = f.repository(ctx, data.Repository, data.Viewer.Login)
		}
		if err == nil {
			issues, err = f.appendIssues(ctx, issues, batch, data)
		}
		if err != nil {
			return forge.Repository{}, nil, f.explain("read "+f.name(), readsIssues, err)
		}
		queries, first = queries[len(batch):], false
	}
	return repo, issues, nil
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
	Pulls      map[string]*page[pullNode]
}

func issueAlias(issue int) string         { return fmt.Sprint("i", issue) }
func pullsAlias(issue, branch int) string { return fmt.Sprintf("i%db%d", issue, branch) }

func branchPulls(o *operation, branch string) list {
	o.fragments = pullFragment()
	return list{"Repository", "pullRequests(%s, headRefName: " + o.text(branch) + ", orderBy: {field: CREATED_AT, direction: ASC})", "...Pull"}
}

func (f *Forge) batchQuery(batch []forge.IssueQuery, withRepository bool) *operation {
	o := newOperation("query Issues")
	if withRepository {
		f.inRepository(o.add("viewer { login }"), "repository", repositoryFields())
	}
	var issues, pulls []string
	for i, query := range batch {
		// GraphQL's Int has 32 bits, and no issue has a greater number.
		number := query.Number
		if number != int(int32(number)) {
			number = 0
		}
		issues = append(issues, fmt.Sprintf("%s: issue(number: %d) { ...Issue }", issueAlias(i), number))
		for b, branch := range query.Branches {
			pulls = append(pulls, pullsAlias(i, b)+": "+branchPulls(o, branch).page(firstPulls))
		}
	}
	if len(issues) > 0 {
		f.inRepository(o, "issues", issues...).fragments += issueFragment()
	}
	if len(pulls) > 0 {
		f.inRepository(o, "pulls", pulls...)
	}
	return o
}

func (f *Forge) appendIssues(ctx context.Context, issues []forge.Issue, batch []forge.IssueQuery, data batchData) ([]forge.Issue, error) {
	for i, query := range batch {
		node := data.Issues[issueAlias(i)]
		if node == nil {
			continue
		}
		issue, err := f.wholeIssue(ctx, node)
		if err != nil {
			return nil, err
		}
		for b, branch := range query.Branches {
			pulls, err := f.wholePulls(ctx, branch, data.Pulls[pullsAlias(i, b)])
			if err != nil {
				return nil, err
			}
			issue.Pulls = append(issue.Pulls, pulls...)
		}
		slices.SortFunc(issue.Pulls, func(a, b forge.Pull) int { return a.Number - b.Number })
		issue.Pulls = slices.CompactFunc(issue.Pulls, func(a, b forge.Pull) bool { return a.Number == b.Number })
		issues = append(issues, issue)
	}
	return issues, nil
}

func (f *Forge) wholeIssue(ctx context.Context, node *issueNode) (forge.Issue, error) {
	// GitHub allows an issue 100 labels, so those never overflow.
	if err := complete(ctx, f, &node.Comments, issueComments, node.ID); err != nil {
		return forge.Issue{}, err
	}
	if err := complete(ctx, f, &node.UserContentEdits, issueRevisions, node.ID); err != nil {
		return forge.Issue{}, err
	}
	if err := complete(ctx, f, &node.TimelineItems, issueEvents, node.ID); err != nil {
		return forge.Issue{}, err
	}
	f.known.issues.set(node.Number, node.ID)
	f.known.learnLabels(node.Labels.Nodes...)
	for _, event := range node.TimelineItems.Nodes {
		if f.known.labels.get(fold(event.Label.Name)) == "" {
			f.known.learnLabels(event.Label)
		}
	}
	issue := node.issue()
	if n := len(issue.Comments); n > 0 {
		f.known.lastComments.set(issue.Number, issue.Comments[n-1].ID)
	}
	return issue, nil
}

func (f *Forge) wholePulls(ctx context.Context, branch string, nodes *page[pullNode]) ([]forge.Pull, error) {
	if nodes == nil {
		return nil, fmt.Errorf("GitHub's answer left out the pull requests from %s", branch)
	}
	err := completeWith(ctx, f, nodes, *f.known.repositoryID.Load(), func(o *operation) list { return branchPulls(o, branch) })
	if err != nil {
		return nil, err
	}
	var pulls []forge.Pull
	for _, node := range nodes.Nodes {
		// Anyone can give a branch in their fork the same name.
		if node.IsCrossRepository || node.HeadRefName != branch {
			continue
		}
		if err := complete(ctx, f, &node.Comments, pullComments, node.ID); err != nil {
			return nil, err
		}
		if err := complete(ctx, f, &node.Reviews, pullReviews, node.ID); err != nil {
			return nil, err
		}
		pull := node.pull()
		if pull.Checks, err = f.checks(ctx, &node); err != nil {
			return nil, err
		}
		f.known.pulls.set(node.Number, node.ID)
		pulls = append(pulls, pull)
	}
	return pulls, nil
}

type candidate struct {
	Number    int
	CreatedAt time.Time
}

// Candidates pages through both of its lists at once, and gives the numbers in order.
func (f *Forge) Candidates(ctx context.Context, labels []string, since time.Time) ([]int, error) {
	var numbers []int
	// The lists that have more to give, and where each has got to.
	cursors := map[string]*string{}
	if len(labels) > 0 {
		cursors["labelled"] = nil
	}
	if !since.IsZero() {
		cursors["recent"] = nil
	}
	since = since.Truncate(time.Second) // as GitHub's times are
	for len(cursors) > 0 {
		o := newOperation("query Candidates")
		var fields []string
		for alias, cursor := range cursors {
			field := "issues(%s, states: OPEN, orderBy: {field: CREATED_AT, direction: DESC}"
			if alias == "labelled" {
				names := make([]string, len(labels))
				for i, label := range labels {
					names[i] = o.text(label)
				}
				field += ", labels: [" + strings.Join(names, ", ") + "]"
			}
			issues := list{"Repository", field + ")", "number createdAt"}
			fields = append(fields, alias+": "+issues.page("first: 100, after: "+o.variable("String", cursor)))
		}
		var data struct{ Repository map[string]page[candidate] }
		if err := f.query(ctx, f.inRepository(o, "repository", fields...), &data); err != nil {
			return nil, f.explain("list the issues of "+f.name(), readsIssues, err)
		}
		clear(cursors)
		for alias, page := range data.Repository {
			more := page.PageInfo.HasNextPage
			for _, issue := range page.Nodes {
				switch {
				case issue.Number == 0:
				case alias == "recent" && issue.CreatedAt.Before(since):
					more = false
				default:
					numbers = append(numbers, issue.Number)
				}
			}
			if more {
				cursors[alias] = &page.PageInfo.EndCursor
			}
		}
	}
	slices.Sort(numbers)
	return slices.Compact(numbers), nil
}
