package github

import (
	"context"
	"slices"
	"strings"
	"time"
)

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

// OpenPulls gives the numbers in order.
func (f *Forge) OpenPulls(ctx context.Context, since time.Time) ([]int, error) {
	recent := list{"Repository", "pullRequests(%s, states: OPEN, orderBy: {field: UPDATED_AT, direction: DESC})", "number isDraft updatedAt"}
	since = since.Truncate(time.Second)
	var numbers []int
	var cursor *string
	for more := true; more; {
		var data struct {
			Pulls struct {
				PullRequests page[struct {
					Number    int
					IsDraft   bool
					UpdatedAt time.Time
				}]
			}
		}
		o := newOperation("query OpenPulls")
		f.inRepository(o, "pulls", recent.page("first: 100, after: "+o.variable("String", cursor)))
		if err := f.query(ctx, o, &data); err != nil {
			return nil, f.explain("list the pull requests of "+f.name(), readsPulls, err)
		}
		page := data.Pulls.PullRequests
		more, cursor = page.PageInfo.HasNextPage, &page.PageInfo.EndCursor
		for _, pull := range page.Nodes {
			switch {
			case pull.Number == 0:
			case pull.UpdatedAt.Before(since):
				more = false
			case !pull.IsDraft:
				numbers = append(numbers, pull.Number)
			}
		}
	}
	slices.Sort(numbers)
	return slices.Compact(numbers), nil
}
