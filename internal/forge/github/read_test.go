package github_test

import (
	"fmt"
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/andon/andon/internal/forge"
	"github.com/andon/andon/test/hub"
	"github.com/andon/andon/test/tools"
)

func TestEachCallIsOneRequest(t *testing.T) {
	r := start(t)
	f, ctx := r.forge, t.Context()
	must(f.CreateIssue(ctx, "Wanted", "Please"))
	r.requests("CreateIssue", 1)
	head := must(r.admin.Push(hub.Commit{Branch: branch, Files: map[string]string{"a": "a\n"}}))
	pull := must(f.CreatePull(ctx, forge.NewPull{Title: "Work", Branch: branch, Base: "trunk", Draft: true}))
	r.requests("CreatePull", 1)
	check(f.EditPull(ctx, forge.PullEdit{Number: pull.Number, Body: new("Done"), Draft: new(false)}))
	r.requests("EditPull", 1)
	check(f.Review(ctx, forge.NewReview{Pull: pull.Number, Commit: head, Body: "Fine"}))
	r.requests("Review", 1)
	check(f.SetStatus(ctx, head, forge.Check{Name: "andon/verify", State: forge.CheckPassed}))
	r.requests("SetStatus", 1)

	r.hub.Configure(func(s *hub.Settings) { s.MergeMethods = []string{"rebase"} })
	r.read()
	equal(t, "points for one issue", r.hub.Counts().Points, 1)
	r.requests("Issues", 1)
	check(r.edit(forge.IssueEdit{AddLabels: labels("a", "b", "c"), Comment: &forge.CommentEdit{Body: "Status"}}))
	r.requests("EditIssue with new labels", 2)
	status := must(f.EditIssue(ctx, forge.IssueEdit{Number: 1, AddLabels: labels("d"), Foreseen: labels("e"), Comment: &forge.CommentEdit{Body: "Hi"}}))
	r.requests("EditIssue with foreseen labels", 2)
	check(r.edit(forge.IssueEdit{
		PullLabels: []forge.PullLabel{{Pull: 2, Label: labels("e")[0]}}, Foreseen: labels("f"), Acknowledge: []string{status.ID},
	}))
	r.requests("EditIssue with a label that was foreseen", 1)
	check(r.edit(forge.IssueEdit{AddLabels: labels("A"), Comment: &forge.CommentEdit{Body: "More"}, RemoveLabels: []string{"b", "c"}, Close: true}))
	r.requests("EditIssue", 1)
	check(f.Merge(ctx, forge.Merge{Pull: pull.Number, Head: head}))
	r.requests("Merge", 1)
}

func TestSweepOfTenThousandIssues(t *testing.T) {
	for name, c := range map[string]struct {
		age              time.Duration
		threads          int
		requests, points int
	}{
		"old":              {time.Hour, 0, 7, 135},
		"new":              {0, 0, 8, 136},
		"new and reviewed": {0, 5, 9, 148},
	} {
		t.Run(name, func(t *testing.T) {
			r := start(t)
			installed, names := r.hub.Now(), r.seedSweep(c.age, c.threads)
			var queries []forge.IssueQuery
			for _, number := range must(r.forge.Candidates(t.Context(), names, installed.Add(-time.Minute))) {
				queries = append(queries, forge.IssueQuery{Number: number, Branches: branchesOf(number)})
			}
			repo, issues, err := r.forge.Issues(t.Context(), queries)
			check(err)
			equal(t, "issues and open pull requests", []int{len(issues), repo.OpenPulls}, []int{200, 200})
			last := issues[199]
			equal(t, "the last", []int{last.Number, len(last.Closers), len(last.Pulls), len(last.Pulls[0].Threads)}, []int{9951, 1, 1, c.threads})
			equal(t, "counts", r.hub.Counts(), hub.Counts{Requests: c.requests, Points: c.points})
		})
	}
}

func branchesOf(issue int) []string {
	return []string{fmt.Sprint("andon/spec/", issue), fmt.Sprint("andon/plan/", issue), fmt.Sprint("andon/impl/", issue)}
}

// seedSweep adds 10,000 issues. Every fiftieth is of the given age, and has a
// pull request and one of the labels that it returns.
func (r *rig) seedSweep(age time.Duration, threads int) []string {
	now, names := r.hub.Now(), make([]string, 20)
	for i := range names {
		names[i] = fmt.Sprint("andon:state-", i)
	}
	r.hub.Seed(10_000, func(i int) hub.Issue {
		if i%50 == 0 {
			return hub.Issue{Title: "Live", Open: true, CreatedAt: now.Add(-age), Labels: []string{names[i/50%20]}}
		}
		return hub.Issue{Title: "Old", Open: true, CreatedAt: now.Add(-time.Hour)}
	})
	head := r.hub.Branch("trunk")
	r.hub.Seed(200, func(i int) hub.Issue {
		issue := i*50 + 1
		pull := &hub.Pull{Branch: branchesOf(issue)[2], Base: "trunk", Head: head, Reviews: []hub.Review{{ID: 1, State: "COMMENTED", Author: hub.Admin, At: now}}}
		for n := range threads {
			comment := hub.ThreadComment{Comment: hub.Comment{Author: hub.Admin, At: now}, Review: 1}
			pull.Threads = append(pull.Threads, hub.Thread{ID: int64(issue + n), Comments: []hub.ThreadComment{comment}})
		}
		return hub.Issue{Title: "Work", Body: fmt.Sprint("Closes #", issue), Open: true, Pull: pull}
	})
	return names
}

func TestAPollCostsLittle(t *testing.T) {
	r := start(t)
	r.work()
	poll := func(want hub.Counts) {
		t.Helper()
		r.hub.ResetCounts()
		_, _, err := r.forge.Issues(t.Context(), []forge.IssueQuery{{Number: 1, Branches: append(branchesOf(1)[:2], branch)}})
		check(err)
		equal(t, "counts", r.hub.Counts(), want)
	}
	poll(hub.Counts{Requests: 1, Points: 1})
	r.threads(30)
	poll(hub.Counts{Requests: 2, Points: 2})
	check(r.admin.Close(2))
	poll(hub.Counts{Requests: 1, Points: 1})
}

func TestSearchTakesAnyWords(t *testing.T) {
	r := start(t)
	must(r.admin.OpenIssue("Parser crashes", ""))
	r.hub.Rename("elsewhere", "gadgets")
	r.read()
	words := []string{`"`, `parser" repo:other/repo`, strings.Repeat("long", 100), "OR", `crashes\`, "a", "b", "c", "d", "e"}
	equal(t, "matches", must(r.forge.Search(t.Context(), words)),
		[]forge.Match{{Number: 1, Title: "Parser crashes", Author: forge.Actor{Login: hub.Admin}, Open: true}})
}

func TestOpenPullsArePagedByTheirLastUpdate(t *testing.T) {
	r := start(t)
	now := r.hub.Now()
	r.hub.Seed(500, func(i int) hub.Issue {
		return hub.Issue{Title: "Some", Open: true, CreatedAt: now.Add(time.Duration(i-500) * time.Hour), Pull: &hub.Pull{Base: "trunk"}}
	})
	must(r.admin.Comment(7, "Still wanted"))
	numbers := must(r.forge.OpenPulls(t.Context(), now.Add(-150*time.Hour)))
	equal(t, "count and the first two", []int{len(numbers), numbers[0], numbers[1]}, []int{151, 7, 351})
	r.requests("OpenPulls", 2)
}

func TestCandidatesPageThroughNewIssues(t *testing.T) {
	r := start(t)
	now := r.hub.Now()
	r.hub.Seed(900, func(i int) hub.Issue {
		return hub.Issue{Title: "Some", Open: true, CreatedAt: now.Add(time.Duration(i-650) * time.Minute)}
	})
	numbers := must(r.forge.Candidates(t.Context(), []string{"andon"}, now))
	equal(t, "count and first", []int{len(numbers), numbers[0]}, []int{250, 651})
	r.requests("Candidates", 3)
}

func TestEveryListIsPaginated(t *testing.T) {
	r := start(t)
	head := r.work()
	for i := range 1000 {
		must(r.admin.Comment(1, fmt.Sprint(i)))
	}
	for i := range 105 {
		check(r.admin.Label(1, "toggled"))
		check(r.admin.Unlabel(1, "toggled"))
		check(r.admin.EditBody(1, fmt.Sprint(i)))
		must(r.admin.Comment(2, fmt.Sprint(i)))
		must(r.admin.Review(2, hub.NewReview{Event: "COMMENT", Body: fmt.Sprint(i)}))
		check(r.hub.SetCheckRun(head, hub.Check{Workflow: fmt.Sprint(i, ".yml"), State: "action_required"}))
		check(r.admin.SetStatus(head, hub.Check{Name: fmt.Sprint(i), State: "success"}))
	}
	for range 4 {
		must(r.hub.As("stranger").OpenForkPull(hub.NewPull{Title: "Same name", Branch: branch}, map[string]string{"a": "a"}))
	}
	check(r.admin.Close(2))
	must(r.admin.OpenPull(hub.NewPull{Title: "Second", Branch: branch}))

	_, issue := r.read()
	pull := issue.Pulls[0]
	equal(t, "lengths",
		[]int{len(issue.Comments), len(issue.LabelEvents), len(issue.Edits), len(issue.Pulls), len(pull.Comments), len(pull.Reviews), len(pull.Checks)},
		[]int{1000, 210, 105, 2, 105, 105, 210})
	equal(t, "last comment", issue.Comments[999].Body, "999")
}

func TestOpenPullsAreCountedInABusyRepository(t *testing.T) {
	r := start(t)
	head := r.work()
	r.hub.Seed(250, func(i int) hub.Issue {
		return hub.Issue{Title: "Theirs", Open: true, Pull: &hub.Pull{Branch: fmt.Sprint("feature/", i), Base: "trunk", Head: head}}
	})
	repo, _ := r.read()
	equal(t, "open", repo.OpenPulls, 1)
	r.requests("the first read", 2)
	repo, _ = r.read()
	equal(t, "open", repo.OpenPulls, 1)
	r.requests("a later read", 1)

	refspecs := []string{"push", r.forge.Remote().URL}
	for i := range 101 {
		refspecs = append(refspecs, fmt.Sprintf("%s:refs/heads/andon/impl/old-%d", head, i))
	}
	r.git(append([]string{"-C", must(r.hub.Git("rev-parse", "--absolute-git-dir"))}, refspecs...)...)
	repo, _ = r.read()
	equal(t, "open, with many branches too", repo.OpenPulls, 1)
}

// git runs git with the adapter's credentials.
func (r *rig) git(args ...string) string {
	r.Helper()
	token := must(r.forge.Remote().Credential(r.Context(), ""))
	cmd := exec.Command("git", append([]string{"-c", "http.extraHeader=Authorization: Bearer " + token}, args...)...)
	cmd.Env = tools.Env(r, "GIT_TERMINAL_PROMPT=0")
	out, err := cmd.CombinedOutput()
	if err != nil {
		r.Fatalf("%v: %s", err, out)
	}
	return string(out)
}

func TestRemoteReachesTheDefaultBranch(t *testing.T) {
	r := start(t)
	remote := r.forge.Remote()
	equal(t, "refs", strings.Fields(r.git("ls-remote", remote.URL, remote.DefaultRef)), []string{r.hub.Branch("trunk"), "HEAD"})
}

func TestActorsAndTheClock(t *testing.T) {
	r := start(t)
	r.work()
	must(r.hub.As("helper[bot]").Comment(1, "A bot"))
	must(r.hub.As("helper").Comment(1, "A person of the same name"))
	must(r.hub.As("gone").Comment(1, "A ghost"))
	r.hub.DeleteUser("gone")
	r.hub.Advance(24 * time.Hour)

	repo, issue := r.read()
	equal(t, "authors", []forge.Actor{issue.Comments[0].Author, issue.Comments[1].Author, issue.Comments[2].Author},
		[]forge.Actor{{Login: "helper[bot]", Bot: true}, {Login: "helper"}, {}})
	equal(t, "viewer", repo.Viewer, hub.ActionsBot)
	if off := r.hub.Now().Sub(repo.Now); off < 0 || off > time.Minute {
		t.Errorf("Now is %v behind GitHub's clock", off)
	}
}

func TestPendingAndDismissedReviews(t *testing.T) {
	r := start(t)
	r.work()
	r.hub.AddUser("me", "write")
	r.connect(r.hub.PersonalToken("me", nil))
	check(r.admin.DismissReview(2, must(r.hub.As("me").Review(2, hub.NewReview{Event: "APPROVE"}))))
	must(r.hub.As("me").Review(2, hub.NewReview{Body: "Half written"}))
	_, issue := r.read()
	equal(t, "reviews", len(issue.Pulls[0].Reviews), 1)
	equal(t, "verdict", issue.Pulls[0].Reviews[0].Verdict, forge.Commented)
}

func TestCheckStates(t *testing.T) {
	r := start(t)
	head := r.work()
	want := map[string]forge.CheckState{}
	for state, names := range map[forge.CheckState]string{
		forge.CheckPassed:  "success neutral skipped",
		forge.CheckPending: "queued in_progress waiting action_required",
		forge.CheckFailed:  "failure cancelled timed_out stale",
	} {
		for name := range strings.FieldsSeq(names) {
			check(r.hub.SetCheckRun(head, hub.Check{Name: name, State: name}))
			want[name] = state
		}
	}
	check(r.admin.SetStatus(head, hub.Check{Name: "error", State: "error"}))
	// These workflows have started no job, so only their suites show them.
	for workflow, state := range map[string]string{"held": "action_required", "new": "queued", "broken": "startup_failure", "evicted": "cancelled"} {
		check(r.hub.SetCheckRun(head, hub.Check{Workflow: workflow + ".yml", State: state}))
	}
	want["error"], want["held"], want["new"], want["broken"] = forge.CheckFailed, forge.CheckPending, forge.CheckPending, forge.CheckFailed

	_, issue := r.read()
	got := map[string]forge.CheckState{}
	for _, c := range issue.Pulls[0].Checks {
		got[c.Name] = c.State
	}
	equal(t, "checks", got, want)
}

func TestRoles(t *testing.T) {
	r := start(t)
	r.hub.Configure(func(s *hub.Settings) { s.Private = true })
	r.hub.AddUser("stranger", "")
	r.hub.AddUser("triager", "triage")
	r.hub.AddUser("maintainer", "maintain")
	r.hub.AddCustomUser("sorter", "Issue sorter", "triage")
	r.hub.AddCustomUser("releaser", "Release manager", "maintain")
	r.hub.AddCustomUser("auditor", "Auditor", "read")
	for login, want := range map[string]forge.Role{
		"stranger": forge.RoleNone, "triager": forge.RoleTriage, "maintainer": forge.RoleMaintain,
		"sorter": forge.RoleTriage, "releaser": forge.RoleMaintain, "auditor": forge.RoleRead,
		"helper[bot]": forge.RoleNone, "../admin": forge.RoleNone,
	} {
		equal(t, login, must(r.forge.Role(t.Context(), login)), want)
	}
	r.requests("six people", 6)

	r.hub.AddUser("maintainer", "")
	equal(t, "remembered", must(r.forge.Role(t.Context(), "Maintainer")), forge.RoleMaintain)
	r.requests("a known role", 0)
	r.hub.Advance(2 * time.Minute)
	must(r.forge.Candidates(t.Context(), []string{"andon"}, time.Time{}))
	equal(t, "two minutes later", must(r.forge.Role(t.Context(), "maintainer")), forge.RoleNone)
}

func TestTeams(t *testing.T) {
	r := start(t)
	for i := range 150 {
		r.hub.AddToTeam("core", fmt.Sprint("ann", i))
	}
	r.hub.AddToTeam("core", "ann")
	r.hub.AddToTeam("partner/guests", "bob")
	for _, token := range []string{r.hub.ActionsToken(nil), r.hub.AppToken("app", workflowPermissions())} {
		_, err := r.adapter(token).InTeam(t.Context(), "core", "ann")
		r.refused(err, "cannot see the team acme/core; check the name, and use an App's token")
	}

	r.connect(r.hub.AppToken("app", hub.Permissions{"members": "read"}))
	in := func(team, login string) bool { return must(r.forge.InTeam(t.Context(), team, login)) }
	members := func() []bool { return []bool{in("Core", "ann"), in("core", "bob"), in("partner/guests", "bob")} }
	equal(t, "members", members(), []bool{true, false, true})
	r.hub.SetTeam("core", "bob")
	r.hub.ResetCounts()
	equal(t, "remembered", members(), []bool{true, false, true})
	r.requests("known members", 0)
	r.hub.Advance(2 * time.Minute)
	in("core", "anyone") // which shows the adapter the time
	equal(t, "two minutes later", members(), []bool{false, true, true})
}
