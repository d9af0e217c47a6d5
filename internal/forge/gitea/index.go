package gitea

import (
	"context"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	sdk "code.gitea.io/sdk/gitea"

	"github.com/andon/andon/internal/forge"
)

// pullIndex finds pull requests by branch, which Gitea cannot. It reads them
// newest first, as far back as anyone asks. They are read as one list, since
// one that closed between two lists would be in neither.
type pullIndex struct {
	next func(number, before int) (page[*sdk.PullRequest], error)
	open func() ([]*sdk.PullRequest, error)

	mu       sync.Mutex
	pulls    []*sdk.PullRequest
	pages    int
	complete bool
}

func newPullIndex(ctx context.Context, f *Forge) *pullIndex {
	x := &pullIndex{next: func(number, before int) (page[*sdk.PullRequest], error) {
		return readPage(ctx, f, f.listPulls(sdk.StateAll, ""), number, before)
	}}
	x.open = sync.OnceValues(func() ([]*sdk.PullRequest, error) {
		pulls, complete, err := x.since(f.transport.onServer(time.Now()).Add(time.Hour))
		if err == nil && !complete {
			pulls, err = all(ctx, f, f.listPulls(sdk.StateOpen, ""))
		}
		return slices.DeleteFunc(oldestFirst(pulls), func(p *sdk.PullRequest) bool { return state(p) != forge.PullOpen }), err
	})
	return x
}

func (f *Forge) listPulls(state sdk.StateType, sort string) listing[*sdk.PullRequest] {
	return func(c *sdk.Client, page sdk.ListOptions) ([]*sdk.PullRequest, *sdk.Response, error) {
		pulls, response, err := c.ListRepoPullRequests(f.opts.Owner, f.opts.Repo, sdk.ListPullRequestsOptions{ListOptions: page, State: state, Sort: sort})
		if err == nil && slices.ContainsFunc(pulls, incomplete) {
			err = errIncomplete
		}
		return pulls, response, err
	}
}

// since has every pull request that was opened at or after a time, and at least the newest page.
func (x *pullIndex) since(opened time.Time) (pulls []*sdk.PullRequest, complete bool, err error) {
	x.mu.Lock()
	defer x.mu.Unlock()
	for !x.complete && (x.pages == 0 || !x.pulls[len(x.pulls)-1].Created.Before(opened)) {
		p, err := x.next(x.pages+1, len(x.pulls))
		if err != nil {
			return nil, false, err
		}
		x.pulls, x.pages, x.complete = append(x.pulls, p.items...), x.pages+1, p.last
	}
	return slices.Clip(x.pulls), x.complete, nil
}

// from lists the pull requests from some branches of the repository itself.
func (x *pullIndex) from(branches []string, opened time.Time) ([]*sdk.PullRequest, error) {
	recent, _, err := x.since(opened)
	if err != nil {
		return nil, err
	}
	open, err := x.open()
	var found []*sdk.PullRequest
	for _, list := range [][]*sdk.PullRequest{recent, open} {
		for _, p := range list {
			if !fork(p) && slices.Contains(branches, p.Head.Name) {
				found = append(found, p)
			}
		}
	}
	return oldestFirst(found), err
}

// oldestFirst also drops repeats, which a list has when it grows between pages.
func oldestFirst(pulls []*sdk.PullRequest) []*sdk.PullRequest {
	sorted := slices.SortedStableFunc(slices.Values(pulls), func(a, b *sdk.PullRequest) int { return int(a.Index - b.Index) })
	return slices.CompactFunc(sorted, func(a, b *sdk.PullRequest) bool { return a.Index == b.Index })
}

func (x *pullIndex) countOurs() (int, error) {
	open, err := x.open()
	count := 0
	for _, p := range open {
		if !fork(p) && strings.HasPrefix(p.Head.Name, forge.BranchPrefix) {
			count++
		}
	}
	return count, err
}

// closers starts from Gitea's own references, which pass over quoted code. It
// records a closing keyword only from someone who may close the issue, so the
// others' are read from their text.
func (x *pullIndex) closers(issue *sdk.Issue, entries timeline) ([]forge.Closer, error) {
	references := entries.of("pull_ref")
	if len(references) == 0 {
		return nil, nil
	}
	open, err := x.open()
	var closers []forge.Closer
	for _, p := range open {
		if !slices.ContainsFunc(references, func(e entry) bool {
			return e.RefIssue != nil && e.RefIssue.HTMLURL == p.HTMLURL &&
				(e.RefAction == "closes" || e.RefAction == "none" && slices.Contains(closes(p), issue.Index))
		}) {
			continue
		}
		closer := forge.Closer{Number: int(p.Index), Author: actor(p.Poster)}
		if !fork(p) {
			closer.Branch = p.Head.Name
		}
		closers = append(closers, closer)
	}
	return closers, err
}

// closedBy infers what Gitea does not record. A merge closes an issue at once.
func closedBy(issue *sdk.Issue, entries timeline, pulls []*sdk.PullRequest) int {
	closings := entries.of("close")
	for _, p := range pulls {
		if issue.State == sdk.StateOpen || p.Merged == nil || !slices.Contains(closes(p), issue.Index) {
			continue
		}
		// A keyword in the merge's message can take effect before Gitea has noted the merge.
		merged := *p.Merged
		for _, e := range entries.of("commit_ref") {
			if p.MergedCommitID != nil && e.RefCommit == *p.MergedCommitID && e.Created.Before(merged) {
				merged = e.Created
			}
		}
		first := slices.IndexFunc(closings, func(e entry) bool { return !e.Created.Before(merged) })
		if first >= 0 && first == len(closings)-1 && closings[first].Created.Sub(*p.Merged) < time.Minute {
			return int(p.Index)
		}
	}
	return 0
}

var closingWords = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?i)(?:^|[\s(\[])(?:close[sd]?|fix(?:e[sd])?|resolve[sd]?):? #(\d+)\b`)
})

// closes lists the issues that a pull request says it closes, in Gitea's default words.
func closes(p *sdk.PullRequest) []int64 {
	var numbers []int64
	for _, match := range closingWords().FindAllStringSubmatch(p.Title+"\n"+p.Body, -1) {
		if number, err := strconv.ParseInt(match[1], 10, 64); err == nil {
			numbers = append(numbers, number)
		}
	}
	return numbers
}

// OpenPulls is part of forge.PullLister.
func (f *Forge) OpenPulls(ctx context.Context, since time.Time) ([]int, error) {
	var numbers []int
	for p, err := range pages(ctx, f, f.listPulls(sdk.StateOpen, "recentupdate")) {
		if err != nil {
			return nil, f.explain("list the pull requests of "+f.name(), err)
		}
		older := false
		for _, found := range p.items {
			if older = found.Updated.Before(since); !older && !pull(found).Draft {
				numbers = append(numbers, int(found.Index))
			}
		}
		if older {
			break
		}
	}
	return slices.Compact(slices.Sorted(slices.Values(numbers))), nil
}
