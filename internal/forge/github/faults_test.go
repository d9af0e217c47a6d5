package github_test

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strconv"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/andon/andon/internal/forge"
	"github.com/andon/andon/test/hub"
)

// lifecycle makes every kind of call, and sums up what it left on GitHub.
func (r *rig) lifecycle() string {
	f, ctx := r.forge, r.Context()
	number := must(f.CreateIssue(ctx, "Wanted", "Please"))
	r.read()
	must(f.Candidates(ctx, []string{"andon"}, time.Time{}))
	role := must(f.Role(ctx, hub.Admin))
	status := must(f.EditIssue(ctx, forge.IssueEdit{Number: number, AddLabels: labels("a"), Comment: &forge.CommentEdit{Body: "Same"}}))
	extra := must(f.EditIssue(ctx, forge.IssueEdit{Number: number, Comment: &forge.CommentEdit{Body: "Same"}}))
	head := must(r.admin.Push(hub.Commit{Branch: branch, Files: map[string]string{"a": "a\n"}}))
	pull := must(f.CreatePull(ctx, forge.NewPull{Title: "Work", Branch: branch, Base: "trunk", Draft: true}))
	check(f.SetStatus(ctx, head, forge.Check{Name: "verify", State: forge.CheckPassed}))
	check(f.Review(ctx, forge.NewReview{Pull: pull.Number, Commit: head, Body: "Fine"}))
	check(f.EditPull(ctx, forge.PullEdit{Number: pull.Number, Body: new("Done"), Draft: new(false)}))
	check(f.Merge(ctx, forge.Merge{Pull: pull.Number, Head: pull.Head}))
	check(r.edit(forge.IssueEdit{
		AddLabels: labels("b"), Comment: &forge.CommentEdit{ID: status.ID, Body: "Merged"},
		RemoveLabels: []string{"a"}, DeleteComments: []string{extra.ID}, Close: true,
	}))
	issue, merged := r.hub.Issue(number), r.hub.Issue(pull.Number)
	return fmt.Sprint(role, len(r.hub.Issues()), len(r.hub.Pulls()), issue.Labels, issue.Open, len(issue.Timeline), len(issue.Comments),
		merged.Body, merged.Pull.Merged, len(merged.Pull.Reviews), must(r.hub.Git("rev-list", "--count", "trunk")))
}

// upkeep is lifecycle for the calls that look after someone's pull request.
func (r *rig) upkeep() string {
	f, ctx, head := r.forge, r.Context(), r.work()
	r.hub.Configure(func(s *hub.Settings) { s.MergeQueue = true })
	r.threads(1)
	job := r.job(head, "test", "failure", "FAIL\n")
	log := must(f.Log(ctx, job))
	check(f.Rerun(ctx, job))
	_, issue := r.read()
	must(f.EditIssue(ctx, forge.IssueEdit{Number: 2, Comment: &forge.CommentEdit{Body: "Status"}}))
	check(f.EditPull(ctx, forge.PullEdit{Number: 2, Replies: []forge.ThreadReply{{Thread: issue.Pulls[0].Threads[0].ID, Body: "Fixed", Resolve: true}}}))
	queued := errors.Is(f.Merge(ctx, forge.Merge{Pull: 2, Head: head}), forge.ErrQueued)
	pull := r.hub.Issue(2)
	thread := pull.Pull.Threads[0]
	return fmt.Sprint(log, len(r.hub.Reruns()), len(pull.Comments), len(thread.Comments), thread.ResolvedBy, queued, pull.Pull.Queued)
}

func TestAnyOneLostAnswerChangesNothing(t *testing.T) {
	t.Run("lifecycle", func(t *testing.T) { loseEachAnswer(t, (*rig).lifecycle) })
	t.Run("upkeep", func(t *testing.T) { loseEachAnswer(t, (*rig).upkeep) })
}

func loseEachAnswer(t *testing.T, run func(*rig) string) {
	clean := start(t)
	want := run(clean)
	for name, fault := range map[string]hub.Fault{"502": {Status: http.StatusBadGateway}, "dropped": {}} {
		for _, call := range clean.hub.Calls() {
			for _, done := range []bool{false, true} {
				t.Run(fmt.Sprintf("%s/%d/done=%t", name, call.Seq, done), func(t *testing.T) {
					t.Parallel()
					r := start(t)
					r.hub.SetHook(func(c hub.Call) *hub.Fault {
						if c.Seq == call.Seq && c.Done == done {
							return &fault
						}
						return nil
					})
					equal(t, "after a fault in "+call.Name, run(r), want)
				})
			}
		}
	}
}

// fail answers the next count calls with a fault.
func (r *rig) fail(count int, fault hub.Fault) {
	r.hub.ResetCounts()
	r.hub.SetHook(func(c hub.Call) *hub.Fault {
		if c.Seq <= count {
			return &fault
		}
		return nil
	})
}

func TestReadsAreRetriedAndThenGivenUp(t *testing.T) {
	r := start(t)
	r.work()
	for _, fault := range []hub.Fault{
		{Status: http.StatusServiceUnavailable},
		{Status: http.StatusOK, Body: `{"data":null,"errors":[{"message":"Something went wrong while executing your query."}]}`},
		{Status: http.StatusOK, Body: `{"data":{"vie`},
		{Status: http.StatusOK, Body: `{}`},
	} {
		r.fail(3, fault)
		r.read()
		r.fail(99, fault)
		_, _, err := r.forge.Issues(t.Context(), nil)
		if _, refused := errors.AsType[*forge.RefusedError](err); err == nil || refused {
			t.Errorf("after %+v, error = %v", fault, err)
		}
		r.requests("giving up", 4)
	}
}

func TestABatchThatTimesOutIsSplit(t *testing.T) {
	r := start(t)
	r.hub.Seed(25, func(int) hub.Issue { return hub.Issue{Title: "Long", Open: true} })
	var queries []forge.IssueQuery
	for i := range 25 {
		queries = append(queries, forge.IssueQuery{Number: i + 1})
	}
	r.fail(4, hub.Fault{Status: http.StatusGatewayTimeout})
	repo, issues, err := r.forge.Issues(t.Context(), queries)
	check(err)
	equal(t, "read", fmt.Sprint(repo.DefaultBranch, len(issues)), "trunk25")
	r.requests("four attempts and five batches", 9)
}

func TestAWriteIsNotRepeatedBlindly(t *testing.T) {
	r := start(t)
	r.hub.SetHook(func(c hub.Call) *hub.Fault {
		if c.Done {
			return &hub.Fault{Status: http.StatusBadGateway}
		}
		return nil
	})
	if _, err := r.forge.CreateIssue(t.Context(), "Once", ""); err == nil {
		t.Error("no error, though no answer came")
	}
	equal(t, "issues", len(r.hub.Issues()), 1)
}

func TestAnOlderTwinIsNotTakenForALostWrite(t *testing.T) {
	r := start(t)
	r.work()
	comment := forge.IssueEdit{Comment: &forge.CommentEdit{Body: "/andon approve"}}
	check(r.edit(comment))
	r.hub.Advance(time.Minute)
	r.connect(r.hub.ActionsToken(nil))
	check(r.edit(forge.IssueEdit{}))
	r.fail(1, hub.Fault{Status: http.StatusBadGateway})
	check(r.edit(comment))
	equal(t, "comments", len(r.hub.Issue(1).Comments), 2)
}

func TestAShortRateLimitIsWaitedOut(t *testing.T) {
	t.Parallel()
	r := start(t)
	r.fail(1, hub.Fault{Status: http.StatusForbidden, RetryAfter: time.Second})
	began := time.Now()
	must(r.forge.CreateIssue(t.Context(), "Wanted", ""))
	if waited := time.Since(began); waited < time.Second {
		t.Errorf("waited %v", waited)
	}
	r.requests("a limited write", 2)

	r.fail(1, hub.Fault{Status: http.StatusTooManyRequests})
	ctx, cancel := context.WithTimeout(t.Context(), 200*time.Millisecond)
	defer cancel()
	if _, err := r.forge.Role(ctx, hub.Admin); !errors.Is(err, context.DeadlineExceeded) {
		t.Errorf("error = %v, want the wait to end with its context", err)
	}
}

func TestALongRateLimitStopsEveryCall(t *testing.T) {
	r := start(t)
	r.hub.Advance(-5 * time.Hour)
	reset := r.hub.Now().Add(time.Hour)
	spent := http.Header{"X-Ratelimit-Remaining": {"0"}, "X-Ratelimit-Reset": {strconv.FormatInt(reset.Unix(), 10)}}
	for _, fault := range []hub.Fault{
		{Status: http.StatusForbidden, RetryAfter: time.Hour},
		{Status: http.StatusForbidden, Header: spent},
		{Status: http.StatusOK, Header: spent, Body: `{"errors":[{"type":"RATE_LIMITED","message":"API rate limit exceeded"}]}`},
		{Status: http.StatusOK, Header: spent, Body: `{"errors":[{"type":"RATE_LIMIT","message":"API rate limit already exceeded"}]}`},
	} {
		r.connect(r.hub.ActionsToken(nil))
		r.fail(1, fault)
		_, _, readErr := r.forge.Issues(t.Context(), nil)
		_, writeErr := r.forge.CreateIssue(t.Context(), "Wanted", "")
		for _, err := range []error{readErr, writeErr} {
			if limited, ok := errors.AsType[*forge.LimitedError](err); !ok || limited.Until.Sub(reset).Abs() > time.Minute {
				t.Errorf("after %+v, error = %v, want a limit until %v", fault, err, reset)
			}
		}
		r.requests("two calls", 1)
	}
}

func TestWritesGoOneAtATime(t *testing.T) {
	r := start(t)
	head := r.work()
	var underWay atomic.Int32
	r.hub.SetHook(func(call hub.Call) *hub.Fault {
		switch {
		case call.Write && call.Done:
			underWay.Add(-1)
		case call.Write:
			if underWay.Add(1) > 1 {
				t.Error("two writes were under way at once")
			}
			// A read need not wait, and gives the other writes time to arrive.
			must(r.forge.Search(t.Context(), []string{"wanted"}))
		}
		return nil
	})
	var writers sync.WaitGroup
	for i := range 4 {
		writers.Go(func() { check(r.forge.SetStatus(t.Context(), head, forge.Check{Name: strconv.Itoa(i)})) })
	}
	writers.Wait()
	equal(t, "statuses", len(r.hub.Checks(head)), 4)
}

func TestRedirectsStayOnTheHostAndKeepTheMethod(t *testing.T) {
	var visits atomic.Int32
	other := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { visits.Add(1) }))
	defer other.Close()
	r := start(t)
	for status, location := range map[int]string{
		http.StatusTemporaryRedirect: other.URL + "/api/v3/repos/acme/widgets/issues",
		http.StatusMovedPermanently:  r.hub.APIURL() + "/repos/acme/widgets",
	} {
		r.fail(1, hub.Fault{Status: status, Header: http.Header{"Location": {location}}})
		_, err := r.forge.CreateIssue(t.Context(), "Wanted", "")
		r.refused(err, "use its new URL")
	}
	equal(t, "visits to the other host", visits.Load(), 0)
}
