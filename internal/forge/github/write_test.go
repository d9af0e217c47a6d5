package github_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/andon/andon/internal/forge"
	"github.com/andon/andon/test/hub"
)

func TestLabelsThatChangedSinceTheRead(t *testing.T) {
	for name, c := range map[string]struct {
		meanwhile func(hub.Person) error
		want      []string
		requests  int
	}{
		"nothing":             {func(hub.Person) error { return nil }, []string{"known", "new"}, 2},
		"created":             {func(p hub.Person) error { return p.CreateLabel("NEW") }, []string{"known", "NEW"}, 3},
		"deleted":             {func(p hub.Person) error { return p.DeleteLabel("known") }, []string{"known", "new"}, 5},
		"renamed":             {func(p hub.Person) error { return p.RenameLabel("known", "other") }, []string{"other", "new", "known"}, 5},
		"the old one deleted": {func(p hub.Person) error { return p.DeleteLabel("old") }, []string{"known", "new"}, 4},
		"the old one made again": {
			func(p hub.Person) error { return errors.Join(p.DeleteLabel("old"), p.Label(1, "old")) }, []string{"known", "new"}, 4,
		},
	} {
		t.Run(name, func(t *testing.T) {
			r := start(t)
			must(r.admin.OpenIssue("Wanted", ""))
			check(errors.Join(r.admin.CreateLabel("known"), r.admin.Label(1, "old")))
			r.read()
			r.hub.ResetCounts()
			check(c.meanwhile(r.admin))
			check(r.edit(forge.IssueEdit{AddLabels: labels("known", "new"), Comment: &forge.CommentEdit{Body: "Once"}, RemoveLabels: []string{"old"}}))
			r.requests("EditIssue", c.requests)
			_, issue := r.read()
			equal(t, "labels", issue.Labels, c.want)
			equal(t, "comments", len(issue.Comments), 1)
		})
	}
}

func TestALabelRenamedBetweenReadsIsMadeAgain(t *testing.T) {
	r := start(t)
	must(r.admin.OpenIssue("Wanted", ""))
	check(r.admin.CreateLabel("known"))
	r.read()
	check(r.admin.RenameLabel("known", "other"))
	r.read()
	check(r.edit(forge.IssueEdit{AddLabels: labels("known")}))
	equal(t, "labels", r.hub.Issue(1).Labels, []string{"known"})
}

func TestRepositoryWithHundredsOfLabels(t *testing.T) {
	r := start(t)
	must(r.admin.OpenIssue("Wanted", ""))
	for i := range 250 {
		check(r.admin.CreateLabel(fmt.Sprint("Label ", i)))
	}
	check(r.admin.Label(1, "Label 1"))
	r.read()
	r.requests("Issues", 1)
	check(r.edit(forge.IssueEdit{AddLabels: labels("label 249"), RemoveLabels: []string{"label 1"}}))
	r.requests("labels that the read showed", 1)
	check(r.edit(forge.IssueEdit{AddLabels: labels("label 0", "new")}))
	r.requests("an old label and a new one", 3)
	equal(t, "labels", r.hub.Issue(1).Labels, []string{"Label 249", "Label 0", "new"})
}

func TestWritesWithNoEarlierRead(t *testing.T) {
	r := start(t)
	r.work()
	check(r.admin.CreateLabel("known"))
	check(r.edit(forge.IssueEdit{AddLabels: labels("known")}))
	r.requests("EditIssue", 2)
	check(r.forge.EditPull(t.Context(), forge.PullEdit{Number: 2, Body: new("New")}))
	r.requests("EditPull", 2)
	equal(t, "result", []string{r.hub.Issue(1).Labels[0], r.hub.Issue(2).Body}, []string{"known", "New"})
}

func TestIssueDeletedSinceTheRead(t *testing.T) {
	r := start(t)
	r.work()
	r.read()
	check(r.admin.DeleteIssue(1))
	if err := r.edit(forge.IssueEdit{AddLabels: labels("a")}); !errors.Is(err, forge.ErrNotFound) {
		t.Errorf("error = %v", err)
	}
	_, issues, err := r.forge.Issues(t.Context(), []forge.IssueQuery{{Number: 1}, {Number: -1}, {Number: 1 << 40}})
	check(err)
	equal(t, "issues", issues, nil)
}

func TestLongTextIsCutAtACharacter(t *testing.T) {
	r := start(t)
	long := "<!-- marker -->\n\xff\n```\n" + strings.Repeat("🚦é", 40_000)
	must(r.forge.CreateIssue(t.Context(), strings.Repeat("é", 300), long))
	check(r.edit(forge.IssueEdit{
		AddLabels: []forge.Label{{Name: "a", Description: strings.Repeat("é", 300)}}, Comment: &forge.CommentEdit{Body: long},
	}))
	head := must(r.admin.Push(hub.Commit{Branch: branch, Files: map[string]string{"a": "a\n"}}))
	must(r.forge.CreatePull(t.Context(), forge.NewPull{Title: strings.Repeat("é", 300), Body: long, Branch: branch, Base: "trunk"}))
	check(r.forge.EditPull(t.Context(), forge.PullEdit{Number: 2, Body: new(long + "more")}))
	check(r.forge.Review(t.Context(), forge.NewReview{Pull: 2, Commit: head, Body: long, Comments: []forge.LineComment{{Path: "a", Line: 1, Body: long}}}))
	check(r.forge.SetStatus(t.Context(), head, forge.Check{Name: "a", Description: strings.Repeat("🚦é", 300)}))

	issue, pull := r.hub.Issue(1), r.hub.Issue(2)
	review := pull.Pull.Reviews[0]
	for i, body := range []string{issue.Body, issue.Comments[0].Body, pull.Body, review.Body, review.Comments[0].Body} {
		if !strings.HasPrefix(body, "<!-- marker -->") || !strings.HasSuffix(body, "\n```\n\n*Cut short to fit GitHub's limit on length.*") ||
			strings.Count(body, "\uFFFD") != 1 || utf8.RuneCountInString(body) != 65536 {
			t.Errorf("body %d has %d characters and ends %q", i, utf8.RuneCountInString(body), body[len(body)-70:])
		}
	}
	equal(t, "status", r.hub.Checks(head)[0].Description, strings.Repeat("é", 139)+"…")
	r.refused(r.edit(forge.IssueEdit{AddLabels: labels(strings.Repeat("x", 51))}), "maximum is 50")
}

func TestMergeUsesAnAllowedMethod(t *testing.T) {
	for _, c := range []struct{ allowed, subject string }{
		{"merge squash rebase", "feat: work"}, {"merge", "feat: work"}, {"rebase", "Change some files"},
	} {
		r := start(t)
		head := r.work()
		r.read()
		r.hub.Configure(func(s *hub.Settings) { s.MergeMethods = strings.Fields(c.allowed) })
		check(r.forge.Merge(t.Context(), forge.Merge{Pull: 2, Head: head, Title: "feat: work"}))
		equal(t, "subject", must(r.hub.Git("log", "-1", "--format=%s", "trunk")), c.subject)
		equal(t, "a merge commit", must(r.hub.Git("rev-list", "--merges", "trunk")) != "", c.allowed == "merge")
	}
}

func TestAQueueThatChangedSinceTheRead(t *testing.T) {
	for queue, want := range map[bool]error{true: forge.ErrQueued, false: nil} {
		r := start(t)
		head := r.work()
		r.hub.Configure(func(s *hub.Settings) { s.MergeQueue = !queue })
		r.read()
		r.hub.Configure(func(s *hub.Settings) { s.MergeQueue = queue })
		if err := r.forge.Merge(t.Context(), forge.Merge{Pull: 2, Head: head}); !errors.Is(err, want) {
			t.Errorf("error = %v, want %v", err, want)
		}
		pull := r.hub.Issue(2).Pull
		equal(t, "queued and merged", []bool{pull.Queued, pull.Merged}, []bool{queue, !queue})
	}
}

func TestAPullsLabelThatChangedSinceTheRead(t *testing.T) {
	for _, to := range []string{"renamed", ""} {
		r := start(t)
		r.work()
		check(r.admin.CreateLabel("kind"))
		r.read()
		check(r.admin.RenameLabel("kind", to))
		check(r.edit(forge.IssueEdit{PullLabels: []forge.PullLabel{{Pull: 2, Label: labels("kind")[0]}}}))
		equal(t, "labels", r.hub.Issue(2).Labels, strings.Fields(to+" kind"))
	}
}

func TestARangeMustLieInOneHunk(t *testing.T) {
	r := start(t)
	lines := strings.Repeat("same\n", 20)
	must(r.admin.Push(hub.Commit{Files: map[string]string{"a": "old\n" + lines + "old\n"}}))
	head := must(r.admin.Push(hub.Commit{Branch: branch, Files: map[string]string{"a": "new\n" + lines + "new\n"}}))
	pull := must(r.admin.OpenPull(hub.NewPull{Title: "Work", Branch: branch}))
	for start, want := range map[int]error{21: nil, 1: forge.ErrAnchor, 23: forge.ErrAnchor} {
		comments := []forge.LineComment{{Path: "a", StartLine: start, Line: 22, Body: "Here"}}
		if err := r.forge.Review(t.Context(), forge.NewReview{Pull: pull, Commit: head, Comments: comments}); !errors.Is(err, want) {
			t.Errorf("from line %d, error = %v, want %v", start, err, want)
		}
	}
}

func TestRefusalsNameTheRemedy(t *testing.T) {
	r := start(t)
	head, ctx := r.work(), t.Context()
	check(r.hub.SetCheckRun(head, hub.Check{Workflow: "ci.yml", Name: "test", State: "success"}))
	check(r.admin.SetStatus(head, hub.Check{Name: "other", State: "success"}))
	must(r.admin.Push(hub.Commit{Branch: "second"}))
	read := func() error {
		_, _, err := r.forge.Issues(ctx, []forge.IssueQuery{{Number: 1, Branches: []string{branch}}})
		return err
	}
	propose := func() error {
		_, err := r.forge.CreatePull(ctx, forge.NewPull{Title: "Second", Branch: "second", Base: "trunk"})
		return err
	}
	merge := func() error { return r.forge.Merge(ctx, forge.Merge{Pull: 2, Head: head}) }
	for _, c := range []struct {
		missing string
		call    func() error
	}{
		{"issues: read", read}, {"pull-requests: read", read}, {"contents: read", read},
		{"checks: read", read}, {"statuses: read", read}, {"actions: read", read},
		{"issues: write", func() error { return r.edit(forge.IssueEdit{AddLabels: labels("new")}) }},
		{"issues: write", func() error { return r.edit(forge.IssueEdit{Comment: &forge.CommentEdit{Body: "Hello"}}) }},
		{"pull-requests: write", propose},
		{"pull-requests: write", func() error {
			return r.edit(forge.IssueEdit{PullLabels: []forge.PullLabel{{Pull: 2, Label: labels("a")[0]}}})
		}},
		{"pull-requests: write", func() error { return r.forge.Review(ctx, forge.NewReview{Pull: 2, Commit: head, Body: "Fine"}) }},
		{"statuses: write", func() error { return r.forge.SetStatus(ctx, head, forge.Check{Name: "a"}) }},
		{"contents: write", func() error { return r.forge.EditPull(ctx, forge.PullEdit{Number: 2, Draft: new(true)}) }},
		{"contents: write", merge},
	} {
		permissions := workflowPermissions()
		scope, level, _ := strings.Cut(c.missing, ": ")
		permissions[scope] = map[string]string{"write": "read", "read": "none"}[level]
		r.connect(r.hub.ActionsToken(permissions))
		r.refused(c.call(), c.missing)
	}

	token := r.hub.ActionsToken(nil)
	r.connect(token)
	r.hub.Configure(func(s *hub.Settings) {
		s.ActionsCreatePulls, s.RequiredChecks, s.Private = false, []string{"deploy"}, true
	})
	r.refused(propose(), `"Allow GitHub Actions to create and approve pull requests" at `+r.hub.URL+"/acme/widgets/settings/actions")
	r.refused(merge(), `Required status check "deploy"`)
	r.hub.Revoke(token)
	r.refused(read(), "expired")
	r.connect(r.hub.PersonalToken("stranger", nil))
	r.refused(read(), "no repository acme/widgets that this token can see")
}

func TestRenamedRepository(t *testing.T) {
	r := start(t)
	head := r.work()
	r.hub.Rename("elsewhere", "gadgets")
	r.read()
	equal(t, "role", must(r.forge.Role(t.Context(), hub.Admin)), forge.RoleAdmin)
	check(r.edit(forge.IssueEdit{AddLabels: labels("a")}))
	check(r.forge.SetStatus(t.Context(), head, forge.Check{Name: "a", State: forge.CheckPassed}))
	check(r.forge.Merge(t.Context(), forge.Merge{Pull: 2, Head: head}))
	equal(t, "done", []bool{len(r.hub.Issue(1).Labels) == 1, len(r.hub.Checks(head)) == 1, r.hub.Issue(2).Pull.Merged}, []bool{true, true, true})
}
