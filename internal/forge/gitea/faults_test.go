package gitea_test

import (
	"errors"
	"fmt"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"
	"unicode/utf8"

	sdk "code.gitea.io/sdk/gitea"

	"github.com/andon/andon/internal/forge"
	"github.com/andon/andon/test/gitea"
	"github.com/andon/andon/test/rig"
	"github.com/andon/andon/test/tools"
)

// failOnce answers each distinct request with a 502 the first time.
func failOnce() func(gitea.Request) *gitea.Answer {
	var seen sync.Map
	return func(r gitea.Request) *gitea.Answer {
		if _, again := seen.LoadOrStore(r.Method+r.Path+string(r.Body), true); again {
			return nil
		}
		return &gitea.Answer{Status: http.StatusBadGateway}
	}
}

func TestNothingIsLostOrDoubledByA502(t *testing.T) {
	gitea.Shared(t)
	t.Parallel()
	for when, hooks := range map[string]gitea.Hooks{"before": {Before: failOnce()}, "after": {After: failOnce()}} {
		t.Run(when, func(t *testing.T) {
			s, ctx := parallel(t, gitea.RepoOptions{}), t.Context()
			s.Proxy().Hook(hooks)
			number, err := s.forge.CreateIssue(ctx, "Wanted", "Body")
			s.ok(err)
			s.edit(forge.IssueEdit{Number: number, AddLabels: []forge.Label{{Name: "old"}, {Name: "new"}}, Comment: &forge.CommentEdit{Body: "Once"}})
			pull := s.propose()
			s.ok(s.forge.Review(ctx, forge.NewReview{Pull: pull.Number, Commit: pull.Head, Body: "Review", Comments: []forge.LineComment{{Path: "work.txt", Line: 1, Body: "Here"}}}))
			s.ok(s.forge.Merge(ctx, forge.Merge{Pull: pull.Number, Head: pull.Head, Title: "Work"}))
			s.edit(forge.IssueEdit{Number: number, RemoveLabels: []string{"old"}, Close: true})

			issue, err := s.Issue(number)
			s.ok(err)
			equal(s, "issue", issue, rig.Issue{Labels: []string{"new"}, Comments: []string{"Once"}})
			pulls, err := s.Pulls()
			s.ok(err)
			equal(s, "pull requests", pulls, []rig.Pull{{
				Number: 2, State: "merged", Branch: branch, Base: rig.DefaultBranch, Title: "Work", Head: pull.Head,
				Reviews: []rig.Review{{Commit: pull.Head, Body: "Review", Comments: []rig.LineComment{{Path: "work.txt", Line: 1, Body: "Here"}}}},
			}})
			s.ok(s.forge.MakeLabels(ctx, []forge.Label{{Name: "NEW"}, {Name: "unused"}}))
			equal(s, "labels made", len(done(s.Root().ListRepoLabels(s.Owner, s.Name, sdk.ListLabelsOptions{}))(s)), 3)
			equal(s, "as read", s.issue(number).Pulls[0].State, forge.PullMerged)
		})
	}
}

func TestAReviewThatWasCutShortIsFinished(t *testing.T) {
	s := parallel(t, gitea.RepoOptions{})
	pull := s.propose()
	done(s.api(rig.Maintainer).CreatePullReview(s.Owner, s.Name, int64(pull.Number), sdk.CreatePullReviewOptions{
		State: sdk.ReviewStatePending, Body: "Review", Comments: []sdk.CreatePullReviewComment{{Path: "work.txt", NewLineNum: 1, Body: "First"}},
	}))(s)
	s.ok(s.forge.Review(t.Context(), forge.NewReview{Pull: pull.Number, Commit: pull.Head, Body: "Review", Comments: []forge.LineComment{
		{Path: "work.txt", Line: 1, Body: "First"}, {Path: "work.txt", StartLine: 1, Line: 2, Body: "Second"},
	}}))
	pulls, err := s.Pulls()
	s.ok(err)
	equal(s, "reviews", pulls[0].Reviews, []rig.Review{{Commit: pull.Head, Body: "Review", Comments: []rig.LineComment{
		{Path: "work.txt", Line: 1, Body: "First"}, {Path: "work.txt", Line: 2, Body: "Second"},
	}}})
	equal(s, "reviews as read", len(s.issue(pull.Number).Pulls[0].Reviews), 1)
}

func TestOutagesAndLimits(t *testing.T) {
	s := parallel(t, gitea.RepoOptions{})
	var sent atomic.Int32
	answer := func(times int32, status int, header http.Header) {
		sent.Store(0)
		s.Proxy().Hook(gitea.Hooks{Before: func(gitea.Request) *gitea.Answer {
			if sent.Add(1) > times {
				return nil
			}
			return &gitea.Answer{Status: status, Header: header}
		}})
	}
	ask := func() error {
		_, err := s.forge.Role(t.Context(), rig.Maintainer)
		return err
	}

	answer(99, http.StatusServiceUnavailable, nil)
	err := ask()
	if _, refusal := errors.AsType[*forge.RefusedError](err); err == nil || refusal || sent.Load() != 4 {
		t.Errorf("an outage gave %v after %d requests", err, sent.Load())
	}

	answer(1, http.StatusTooManyRequests, http.Header{"Retry-After": {"1"}})
	start := time.Now()
	if s.ok(ask()); time.Since(start) < time.Second {
		t.Error("a short limit was not waited for")
	}

	// The time is on the server's clock, which is a day ahead.
	there := time.Now().Add(24 * time.Hour).UTC()
	answer(1, http.StatusTooManyRequests, http.Header{"Retry-After": {"3600"}, "Date": {there.Format(http.TimeFormat)}})
	if limit, ok := errors.AsType[*forge.LimitedError](ask()); !ok || limit.Until.Sub(there.Add(time.Hour)).Abs() > time.Minute {
		t.Errorf("a long limit gave %v", limit)
	}

	answer(1, http.StatusMovedPermanently, http.Header{"Location": {s.URL + "/api/v1/user"}})
	s.refused(ask(), "use its new URL")

	answer(1, http.StatusOK, nil)
	s.refused(ask(), "does not answer as Gitea does")
}

func TestRefusalsNameTheRemedy(t *testing.T) {
	s := parallel(t, gitea.RepoOptions{})
	number := s.open(rig.Maintainer, "Wanted")
	label := func(token string) error {
		_, err := s.acting(token).EditIssue(t.Context(), forge.IssueEdit{Number: number, AddLabels: []forge.Label{{Name: "a"}}})
		return err
	}
	s.refused(label(strings.Repeat("0", 40)), "wrong or has expired")
	s.refused(label(s.token(rig.Maintainer, "read:issue")), "also has write:issue")
	s.refused(label(s.token("stranger")), "an account with write access")

	options := s.options(s.token(rig.Maintainer, "write:issue", "write:repository"))
	options.JobAccount = "gitea-actions"
	_, _, err := s.with(options).Issues(t.Context(), nil)
	s.refused(err, "also has read:user")

	options = s.options(s.token(rig.Maintainer))
	options.Repo = "missing"
	_, _, err = s.with(options).Issues(t.Context(), []forge.IssueQuery{{Number: 1}})
	s.refused(err, "has no repository acme/missing")
	_, err = s.with(options).Candidates(t.Context(), nil, time.Time{})
	s.refused(err, "has no repository acme/missing")
}

func TestARenamedRepositoryIsFollowed(t *testing.T) {
	s := parallel(t, gitea.RepoOptions{})
	number := s.open(rig.Maintainer, "Wanted")
	s.Name = done(s.Root().EditRepo(s.Owner, s.Name, sdk.EditRepoOption{Name: new(s.Name + "-renamed")}))(s).Name
	s.edit(forge.IssueEdit{Number: number, AddLabels: []forge.Label{{Name: "a"}}, Comment: &forge.CommentEdit{Body: "Written"}, Close: true})
	issue, err := s.Issue(number)
	s.ok(err)
	equal(s, "issue", issue, rig.Issue{Labels: []string{"a"}, Comments: []string{"Written"}})
	equal(s, "as read", s.issue(number).Labels, issue.Labels)
}

func TestLongTextsAreCut(t *testing.T) {
	s := parallel(t, gitea.RepoOptions{})
	number, err := s.forge.CreateIssue(t.Context(), strings.Repeat("é", 300), strings.Repeat("日本語 ", 100_000))
	s.ok(err)
	issue := s.issue(number)
	equal(s, "title", issue.Title, strings.Repeat("é", 249)+"…")
	if len(issue.Body) > 256<<10 || strings.ContainsRune(issue.Body, utf8.RuneError) || !strings.HasSuffix(issue.Body, "(cut from 1000000 bytes)") {
		t.Errorf("a body of %d bytes ends %q", len(issue.Body), issue.Body[len(issue.Body)-40:])
	}
}

func TestNoCharacterIsGarbled(t *testing.T) {
	s := parallel(t, gitea.RepoOptions{})
	number := s.open(rig.Maintainer, "Wanted")
	// Between them these put every byte of each character at the end of a piece.
	for shift := range 32 {
		body := strings.Repeat("x", shift) + strings.Repeat("é日🚦<\n", 700)
		written, err := s.forge.EditIssue(t.Context(), forge.IssueEdit{Number: number, Comment: &forge.CommentEdit{Body: body}})
		if s.ok(err); written.Body != body {
			t.Errorf("after %d letters, %d bytes came back as %d", shift, len(body), len(written.Body))
		}
	}
}

func TestLabelsOfOneNameAreOneLabel(t *testing.T) {
	s := parallel(t, gitea.RepoOptions{})
	number := s.open(rig.Maintainer, "Wanted")
	ids := each([]string{"twice", "twice", "TWICE"}, func(name string) int64 {
		return done(s.Root().CreateLabel(s.Owner, s.Name, sdk.CreateLabelOption{Name: name, Color: "#336699"}))(s).ID
	})
	done(s.Root().AddIssueLabels(s.Owner, s.Name, int64(number), sdk.IssueLabelsOption{Labels: ids}))(s)
	equal(s, "labels", len(s.issue(number).Labels), 1)
	s.edit(forge.IssueEdit{Number: number, RemoveLabels: []string{"twice"}})
	equal(s, "labels left", s.issue(number).Labels, nil)

	shared := done(s.Root().CreateOrgLabel(gitea.Org, sdk.CreateOrgLabelOption{Name: "shared-" + s.Name, Color: "336699"}))(s)
	s.edit(forge.IssueEdit{Number: number, AddLabels: []forge.Label{{Name: shared.Name}}})
	equal(s, "the organization's label", done(s.Root().GetIssue(s.Owner, s.Name, int64(number)))(s).Labels[0].ID, shared.ID)
}

func TestListsLongerThanAPage(t *testing.T) {
	tools.Slow(t, "it fills several pages of a real Gitea")
	s, ctx := parallel(t, gitea.RepoOptions{}), t.Context()
	old, pull := s.open(rig.Maintainer, "A needle"), s.propose()
	s.ok(s.forge.EditPull(ctx, forge.PullEdit{Number: pull.Number, Close: true}))
	for i := range 52 {
		s.open(rig.Maintainer, "Hay")
		s.ok(s.As(rig.Maintainer).Comment(old, fmt.Sprint(i)))
		s.ok(s.forge.SetStatus(ctx, pull.Head, forge.Check{Name: fmt.Sprint(i), State: forge.CheckPassed}))
		s.open(rig.Maintainer, "More hay")
	}
	s.edit(forge.IssueEdit{Number: old, AddLabels: []forge.Label{{Name: "andon"}}})
	issue := s.issue(old)
	equal(s, "comments and checks", []int{len(issue.Comments), len(issue.Pulls[0].Checks)}, []int{52, 52})

	candidates := func(since time.Time, labels ...string) []int {
		numbers, err := s.forge.Candidates(ctx, labels, since)
		s.ok(err)
		return numbers
	}
	equal(s, "by Gitea's filter", candidates(time.Time{}, "Andon"), []int{old})
	equal(s, "by a label that does not exist", candidates(time.Time{}, "unknown"), nil)
	equal(s, "by reading them all", candidates(time.Time{}, "andon", "unknown"), []int{old})
	equal(s, "new ones", len(candidates(issue.CreatedAt, "andon")), 105)
	done(s.Root().CreateLabel(s.Owner, s.Name, sdk.CreateLabelOption{Name: "andon", Color: "#336699"}))(s)
	equal(s, "by a name that two labels have", candidates(time.Time{}, "andon"), []int{old})

	matches, err := s.forge.Search(ctx, []string{"NEEDLE", "absent"})
	s.ok(err)
	equal(s, "matches", matches, []forge.Match{{Number: old, Title: "A needle", Author: forge.Actor{Login: rig.Maintainer}, Open: true}})
}

func TestMergeTakesAnAllowedStyleAndObeysBranchRules(t *testing.T) {
	s := parallel(t, gitea.RepoOptions{AllHooks: true})
	done(s.Root().EditRepo(s.Owner, s.Name, sdk.EditRepoOption{HasPullRequests: new(true), AllowSquash: new(false), AllowMerge: new(false)}))(s)
	done(s.Root().CreateBranchProtection(s.Owner, s.Name, sdk.CreateBranchProtectionOption{RuleName: rig.DefaultBranch, RequiredApprovals: 1}))(s)
	pull := s.propose()
	merge := forge.Merge{Pull: pull.Number, Head: s.push(branch, map[string]string{"more.txt": "more\n"})}
	s.refused(s.forge.Merge(t.Context(), merge), "approvals")
	s.ok(s.SetRole("writer", "write"))
	s.ok(s.As("writer").Review(pull.Number, "approve", "Yes"))
	s.ok(s.forge.Merge(t.Context(), merge))
	tip, err := rig.Git(s.GitDir(), "rev-parse", rig.DefaultBranch)
	s.ok(err)
	equal(s, "the base, after a rebase", tip, merge.Head)
}
