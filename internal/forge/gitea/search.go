package gitea

import (
	"context"
	"slices"
	"strings"
	"time"

	sdk "code.gitea.io/sdk/gitea"
	"golang.org/x/sync/errgroup"

	"github.com/andon/andon/internal/forge"
)

// listIssues is newest first, without pull requests.
func (f *Forge) listIssues(filter sdk.ListIssueOption) listing[*sdk.Issue] {
	return func(c *sdk.Client, page sdk.ListOptions) ([]*sdk.Issue, *sdk.Response, error) {
		option := filter
		option.ListOptions, option.Type = page, sdk.IssueTypeIssue
		return c.ListRepoIssues(f.opts.Owner, f.opts.Repo, option)
	}
}

// Candidates is part of forge.Forge.
func (f *Forge) Candidates(ctx context.Context, labels []string, since time.Time) ([]int, error) {
	issues, err := f.gather(ctx, labels, since)
	if err != nil {
		if _, fault := f.repository(ctx); fault != nil && hidden(err) {
			err = fault
		}
		return nil, f.explain("list the issues of "+f.name(), err)
	}
	var numbers []int
	for _, issue := range issues {
		if !since.IsZero() && !issue.Created.Before(since) ||
			slices.ContainsFunc(labels, func(name string) bool { return len(named(issue.Labels, name)) > 0 }) {
			numbers = append(numbers, int(issue.Index))
		}
	}
	return slices.Compact(slices.Sorted(slices.Values(numbers))), nil
}

// gather reads some open issues, the candidates among them. Gitea filters by
// one label at a time, so a short list is cheaper to read whole.
func (f *Forge) gather(ctx context.Context, labels []string, since time.Time) ([]*sdk.Issue, error) {
	var issues []*sdk.Issue
	filterable := true
	for p, err := range pages(ctx, f, f.listIssues(sdk.ListIssueOption{State: sdk.StateOpen})) {
		if issues = append(issues, p.items...); err != nil || p.last {
			return issues, err
		}
		pastNew := since.IsZero() || issues[len(issues)-1].Created.Before(since)
		if filterable && pastNew && p.total-len(issues) > len(labels)*len(p.items) {
			var labelled []*sdk.Issue
			if labelled, filterable, err = f.labelled(ctx, labels); filterable || err != nil {
				return append(issues, labelled...), err
			}
		}
	}
	return issues, nil
}

// labelled lists the open issues with any of the labels, if Gitea can. It
// ignores a filter whose name the repository lacks, an organization's label
// included, and where two labels have the name it wants both.
func (f *Forge) labelled(ctx context.Context, labels []string) (issues []*sdk.Issue, possible bool, err error) {
	own, err := f.repoLabels(ctx)
	if err != nil {
		return nil, false, err
	}
	shared, err := f.orgLabels(ctx)
	if err != nil {
		return nil, false, err
	}
	var filters []sdk.ListIssueOption
	for _, name := range labels {
		switch found := named(own, name); {
		case len(found) > 1, len(named(shared, name)) > 0, strings.Contains(name, ","):
			return nil, false, nil
		case len(found) == 1:
			filters = append(filters, sdk.ListIssueOption{State: sdk.StateOpen, Labels: []string{found[0].Name}})
		}
	}
	issues, err = inParallel(ctx, filters, func(ctx context.Context, filter sdk.ListIssueOption) ([]*sdk.Issue, error) {
		return all(ctx, f, f.listIssues(filter))
	})
	return issues, true, err
}

// Search gives the first page for each word, since Gitea would want them all at once.
func (f *Forge) Search(ctx context.Context, words []string) ([]forge.Match, error) {
	issues, err := inParallel(ctx, words, func(ctx context.Context, word string) ([]*sdk.Issue, error) {
		p, err := readPage(ctx, f, f.listIssues(sdk.ListIssueOption{State: sdk.StateAll, KeyWord: word}), 1, 0)
		// It also searches bodies and comments.
		return slices.DeleteFunc(p.items, func(issue *sdk.Issue) bool {
			return !strings.Contains(strings.ToLower(issue.Title), strings.ToLower(word))
		}), err
	})
	var matches []forge.Match
	for _, issue := range issues {
		match := forge.Match{Number: int(issue.Index), Title: issue.Title, Author: author(issue.Poster, issue.OriginalAuthor), Open: issue.State == sdk.StateOpen}
		if !slices.Contains(matches, match) {
			matches = append(matches, match)
		}
	}
	return matches, f.explain("search the issues of "+f.name(), err)
}

func inParallel[In, Out any](ctx context.Context, inputs []In, list func(context.Context, In) ([]Out, error)) ([]Out, error) {
	lists := make([][]Out, len(inputs))
	group, ctx := errgroup.WithContext(ctx)
	for i, input := range inputs {
		group.Go(func() (err error) {
			lists[i], err = list(ctx, input)
			return err
		})
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}
	return slices.Concat(lists...), nil
}
