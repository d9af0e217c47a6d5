package github

import (
	"context"
	"fmt"
	"net/http"
	"strings"
	"time"

	rest "github.com/google/go-github/v93/github"

	"github.com/andon/andon/internal/forge"
)

var _ forge.Poller = (*Forge)(nil)

const updatesPage = 50

// Updated uses REST, where an unchanged answer costs nothing against the rate limit.
func (f *Forge) Updated(ctx context.Context, last forge.Updates) (forge.Updates, error) {
	var page []struct {
		Number    int
		UpdatedAt time.Time `json:"updated_at"`
	}
	asked := time.Now()
	tag, changed, err := f.getIfChanged(ctx, fmt.Sprint("issues?state=all&sort=updated&direction=desc&per_page=", updatesPage), last.Tag, &page)
	if err != nil {
		return last, f.explain("list the issues of "+f.name(), readsIssues, err)
	}
	updates := forge.Updates{Items: last.Items, Tag: tag, Settled: f.limit.onGitHub(asked).Add(-clockSlack)}
	if changed {
		updates.Items = map[int]time.Time{}
		for _, issue := range page {
			updates.Items[issue.Number] = issue.UpdatedAt
		}
		updates.Partial = len(page) == updatesPage && !page[len(page)-1].UpdatedAt.Before(last.Settled)
	}
	return updates, nil
}

// ChecksTag joins two tags, since check runs and statuses are listed apart.
func (f *Forge) ChecksTag(ctx context.Context, commit, last string) (string, error) {
	runs, statuses, _ := strings.Cut(last, "\n")
	runs, _, err := f.getIfChanged(ctx, "commits/"+commit+"/check-runs?per_page=100", runs, nil)
	if err == nil {
		statuses, _, err = f.getIfChanged(ctx, "commits/"+commit+"/statuses", statuses, nil)
	}
	if err != nil {
		return last, f.explain(fmt.Sprintf("read the checks on %.7s", commit), readsChecks+" and statuses: read", err)
	}
	return runs + "\n" + statuses, nil
}

// getIfChanged reads a path of the repository, unless it still has the ETag last.
func (f *Forge) getIfChanged(ctx context.Context, path, last string, into any) (tag string, changed bool, err error) {
	err = f.read(ctx, func() (*rest.Response, error) {
		get, err := f.client.NewRequest(ctx, http.MethodGet, "repos/"+f.name()+"/"+path, nil)
		if err != nil {
			return nil, err
		}
		if last != "" {
			get.Header.Set("If-None-Match", last)
		}
		response, err := f.client.Do(get, into)
		switch {
		case response != nil && response.StatusCode == http.StatusNotModified:
			tag = last
			return response, nil
		case err == nil:
			tag, changed = response.Header.Get("ETag"), true
		}
		return response, err
	})
	return tag, changed, err
}
