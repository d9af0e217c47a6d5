package gitea_test

import (
	"testing"
	"time"

	sdk "code.gitea.io/sdk/gitea"

	"github.com/andon/andon/internal/forge"
	"github.com/andon/andon/test/gitea"
	"github.com/andon/andon/test/rig"
)

type roles map[string]forge.Role

func (s site) wantRoles(what string, f forge.Forge, want roles) {
	s.t.Helper()
	got := roles{}
	for login := range want {
		role, err := f.Role(s.t.Context(), login)
		s.ok(err)
		got[login] = role
	}
	equal(s, what, got, want)
}

func TestRolesSeenByAWriter(t *testing.T) {
	s := parallel(t, gitea.RepoOptions{Private: true})
	for login, role := range map[string]string{"robot": "write", "writer": "write", "reader": "read", "stranger": ""} {
		s.ok(s.SetRole(login, role))
	}
	robot := s.acting(s.token("robot"))
	s.wantRoles("with collaborators alone", robot, roles{
		"writer": forge.RoleWrite, rig.Maintainer: forge.RoleWrite, gitea.Admin: forge.RoleAdmin,
		"reader": forge.RoleRead, "stranger": forge.RoleNone, "nobody": forge.RoleNone,
	})

	s.team("coders", "write", "coder")
	s.wantRoles("with a team that writes", robot, roles{"coder": forge.RoleWrite, "writer": forge.RoleWrite})
	s.wantRoles("and to an administrator", s.forge, roles{"coder": forge.RoleWrite})

	// Gitea now lists a reader beside the writers, and will not say which is which.
	s.team("guests", "read", "guest")
	s.wantRoles("with a team that reads", robot, roles{"guest": forge.RoleRead, "writer": forge.RoleRead, gitea.Admin: forge.RoleAdmin})
	s.wantRoles("and to an administrator", s.forge, roles{"guest": forge.RoleRead, "writer": forge.RoleWrite})

	s.team("staff", "write", "robot", "coder")
	s.wantRoles("to a member of their team", robot, roles{"guest": forge.RoleRead, "coder": forge.RoleWrite})
}

func TestRolesInAPersonsRepository(t *testing.T) {
	s := parallel(t, gitea.RepoOptions{Owner: rig.Maintainer})
	for login, role := range map[string]string{"robot": "write", "writer": "write", "stranger": ""} {
		s.ok(s.SetRole(login, role))
	}
	s.wantRoles("roles", s.acting(s.token("robot")), roles{
		rig.Maintainer: forge.RoleAdmin, "writer": forge.RoleWrite, "stranger": forge.RoleRead, "nobody": forge.RoleNone,
	})
	number := s.open("stranger", "Wanted")
	s.edit(forge.IssueEdit{Number: number, AddLabels: []forge.Label{{Name: "andon", Color: "336699"}}})
	equal(s, "labels, with no organization to ask", s.issue(number).Labels, []string{"andon"})
}

func TestTeams(t *testing.T) {
	s := parallel(t, gitea.RepoOptions{})
	ours, theirs := s.team("ours", "write", "robot", "coder"), s.team("theirs", "write", "coder")
	robot := s.acting(s.token("robot"))
	for login, want := range map[string]bool{"Coder": true, "stranger": false} {
		for _, team := range []string{ours, gitea.Org + "/" + ours} {
			got, err := robot.InTeam(t.Context(), team, login)
			s.ok(err)
			equal(s, login+" in "+team, got, want)
		}
	}
	for _, team := range []string{theirs, "no-such-team", "no-such-org/team"} {
		_, err := robot.InTeam(t.Context(), team, "coder")
		s.refused(err, "cannot see a team")
	}
}

func editors(issue forge.Issue) []string {
	return each(issue.Edits, func(e forge.Edit) string { return e.By.Login })
}

// nextSecond lets Gitea's clock, which shows whole seconds, move on.
func nextSecond() {
	time.Sleep(time.Until(time.Now().Truncate(time.Second).Add(1050 * time.Millisecond)))
}

func TestEditsInAPrivateRepositoryFallToTheAuthor(t *testing.T) {
	s := parallel(t, gitea.RepoOptions{Private: true})
	s.ok(s.SetRole("reader", "read"))
	reader := person{s, "reader"}
	number := reader.OpenIssue("Wanted", "As it was")
	editComment := reader.Comment(number, "Thanks")
	nextSecond()
	s.ok(s.As(rig.Maintainer).Label(number, "andon"))
	equal(s, "editors after a label", editors(s.issue(number)), nil)

	nextSecond()
	reader.EditIssue(number, "Wanted", "Something else")
	editComment("Changed")
	reader.Comment(number, "Nothing to see")
	issue := s.issue(number)
	equal(s, "editors", editors(issue), []string{"reader"})
	if len(issue.Edits) == 0 || !issue.Edits[0].At.After(issue.LabelEvents[0].At) || issue.Comments[0].Edited == nil || issue.Comments[1].Edited != nil {
		t.Errorf("issue = %+v", issue)
	}
}

func TestAnEditIsNotCoveredByWhatFollows(t *testing.T) {
	s := parallel(t, gitea.RepoOptions{})
	number := s.open("stranger", "Wanted")
	s.ok(s.As("stranger").EditBody(number, "Something else"))
	comment := done(s.api("stranger").CreateIssueComment(s.Owner, s.Name, int64(number), sdk.CreateIssueCommentOption{Body: "Rude"}))(s)
	done(s.api(rig.Maintainer).EditIssueComment(s.Owner, s.Name, comment.ID, sdk.EditIssueCommentOption{Body: "Polite"}))(s)
	s.ok(s.As(rig.Maintainer).Comment(number, "Later"))
	issue := s.issue(number)
	equal(s, "editors", editors(issue), []string{"stranger"})
	if edit := issue.Comments[0].Edited; edit == nil || edit.By.Login != rig.Maintainer {
		t.Errorf("the comment's edit = %+v", edit)
	}
}

func TestReviewsOfPeople(t *testing.T) {
	s := parallel(t, gitea.RepoOptions{})
	s.ok(s.SetRole("writer", "write"))
	number, pull, writer := s.open("writer", "Wanted"), s.propose(), s.As("writer")
	s.ok(writer.Review(pull.Number, "request-changes", "No", rig.LineComment{Path: "work.txt", Line: 2, Body: "Here"}))
	s.ok(writer.Review(pull.Number, "approve", "Yes"))
	s.ok(writer.Label(pull.Number, "andon:revise"))
	verdicts := func() []forge.Verdict {
		return each(s.issue(number).Pulls[0].Reviews, func(r forge.Review) forge.Verdict { return r.Verdict })
	}
	equal(s, "verdicts", verdicts(), []forge.Verdict{forge.ChangesRequested, forge.Approved})
	read := s.issue(number).Pulls[0]
	equal(s, "line comments", each(read.Reviews[0].Comments, func(c forge.LineComment) string {
		return c.Author.Login + " " + forge.Location(c.Path, c.Line) + " " + c.Body
	}), []string{"writer work.txt:2 Here"})
	equal(s, "labellers", each(read.LabelEvents, func(e forge.LabelEvent) string { return e.Label + " " + e.By.Login }), []string{"andon:revise writer"})

	listed := done(s.Root().ListPullReviews(s.Owner, s.Name, int64(pull.Number), sdk.ListPullReviewsOptions{}))(s)
	_, err := s.Root().DismissPullReview(s.Owner, s.Name, int64(pull.Number), listed[1].ID, sdk.DismissPullReviewOptions{Message: "Not yet"})
	s.ok(err)
	equal(s, "verdicts after a dismissal", verdicts(), []forge.Verdict{forge.ChangesRequested, forge.Commented})
}

func TestOtherPeoplesPulls(t *testing.T) {
	s := parallel(t, gitea.RepoOptions{})
	closed, mentioned := s.open(rig.Maintainer, "Closed by it"), s.open(rig.Maintainer, "Mentioned by it")
	theirs := person{s, "stranger"}.forkPull("fix", "Fixes #1, and is like #2.")
	equal(s, "closers", s.issue(closed).Closers, []forge.Closer{{Number: theirs, Author: forge.Actor{Login: "stranger"}}})
	equal(s, "closers of the other", s.issue(mentioned).Closers, nil)

	s.ok(s.As(rig.Maintainer).Comment(theirs, "Thanks"))
	read := s.issue(theirs)
	if p := read.Pulls[0]; !read.IsPull || len(read.Comments) != 1 || !p.Fork || !p.ClosesIssue || p.Author.Login != "stranger" || p.Comments != nil {
		t.Errorf("read as an issue: %+v", read)
	}
	open := func(since time.Time) []int {
		numbers, err := s.forge.OpenPulls(t.Context(), since)
		s.ok(err)
		return numbers
	}
	equal(s, "open", open(read.CreatedAt), []int{theirs})
	equal(s, "updated later", open(read.CreatedAt.Add(time.Hour)), nil)
	done(s.api("stranger").EditIssue(s.Owner, s.Name, int64(theirs), sdk.EditIssueOption{Title: "[wip] Theirs", Body: new("Nothing")}))(s)
	equal(s, "open, less drafts", open(read.CreatedAt), nil)
	equal(s, "closers once it no longer says so", s.issue(closed).Closers, nil)
}
