package gitea

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	sdk "code.gitea.io/sdk/gitea"

	"github.com/andon/andon/internal/forge"
)

var _ forge.Poller = (*Forge)(nil)

// pollOverlap covers a change that is dated some time before it can be read.
const pollOverlap = time.Minute

// Updated asks by time, since Gitea sends no ETag. An idle repository's answer is an empty list.
func (f *Forge) Updated(ctx context.Context, last forge.Updates) (forge.Updates, error) {
	asked, since := time.Now(), last.Settled
	if since.IsZero() {
		since = f.transport.onServer(asked)
	}
	issues, err := all(ctx, f, func(c *sdk.Client, page sdk.ListOptions) ([]*sdk.Issue, *sdk.Response, error) {
		return c.ListRepoIssues(f.opts.Owner, f.opts.Repo, sdk.ListIssueOption{ListOptions: page, State: sdk.StateAll, Since: since.Add(-pollOverlap)})
	})
	if err != nil {
		return last, f.explain("list the issues of "+f.name(), err)
	}
	updates := forge.Updates{Items: map[int]time.Time{}, Settled: f.transport.onServer(asked).Add(-clockSlack)}
	for _, issue := range issues {
		updates.Items[int(issue.Index)] = issue.Updated
	}
	return updates, nil
}

// ChecksTag is part of forge.Poller.
func (f *Forge) ChecksTag(ctx context.Context, commit, _ string) (string, error) {
	checks, err := f.Checks(ctx, commit)
	var states []string
	for _, check := range checks {
		states = append(states, fmt.Sprint(check.Name, " ", check.State))
	}
	slices.Sort(states)
	return strings.Join(states, "\n"), err
}
