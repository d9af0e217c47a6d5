package github

import (
	"context"
	"slices"

	"github.com/andon/andon/internal/forge"
	"github.com/andon/andon/internal/text"
)

var _ forge.Unlinked = (*Forge)(nil)

type mentionNode struct {
	Source struct {
		closerNode
		Body string
	}
}

// UnlinkedClosers reads the pull requests that mention each issue, a batch of issues in one request.
func (f *Forge) UnlinkedClosers(ctx context.Context, issues []int) (map[int][]forge.Closer, error) {
	found := map[int][]forge.Closer{}
	for batch := range slices.Chunk(issues, batchIssues) {
		if err := f.addUnlinked(ctx, batch, found); err != nil {
			return nil, f.explain("read the pull requests that mention issues in "+f.name(), readsPulls, err)
		}
	}
	return found, nil
}

func (f *Forge) addUnlinked(ctx context.Context, batch []int, found map[int][]forge.Closer) error {
	mentions := list{
		"Issue", "timelineItems(%s, itemTypes: [CROSS_REFERENCED_EVENT])",
		"... on CrossReferencedEvent { source { ... on PullRequest { body " + issueClosers.nodes + " } } }",
	}
	var fields []string
	for i, number := range batch {
		fields = append(fields, issueAlias(i)+": "+byNumber(number)+" { ... on Issue { id closers: "+mentions.first()+" } }")
	}
	var data struct {
		Repository struct{ ID, NameWithOwner string }
		Issues     map[string]struct {
			ID      string
			Closers page[mentionNode]
		}
	}
	o := f.inRepository(newOperation("query Mentions"), "repository", "id nameWithOwner")
	if err := ignoring(f.query(ctx, f.inRepository(o, "issues", fields...), &data), unreadable); err != nil {
		return err
	}
	for i, number := range batch {
		issue := data.Issues[issueAlias(i)]
		if err := complete(ctx, f, &issue.Closers, mentions, issue.ID); err != nil {
			return err
		}
		var claimed issueNode
		for _, mention := range issue.Closers.Nodes {
			if slices.Contains(text.Closed(mention.Source.Body, data.Repository.NameWithOwner), number) {
				claimed.Closers.Nodes = append(claimed.Closers.Nodes, mention.Source.closerNode)
			}
		}
		found[number] = claimed.closers(data.Repository.ID)
	}
	return nil
}
