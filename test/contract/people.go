package contract

import (
	"fmt"
	"time"

	"github.com/andon/andon/internal/forge"
)

var peopleCases = map[string]func(suite){
	"roles are real":                         suite.readsRoles,
	"what people do has their name":          suite.namesPeople,
	"people's reviews have verdicts":         suite.readsVerdicts,
	"a fork's pull request is never ours":    suite.ignoresForks,
	"teams have members":                     suite.readsTeams,
	"closers are open and say so":            suite.readsClosers,
	"a merge that closed an issue is known":  suite.readsClosedBy,
	"a pull request can be read as an issue": suite.readsPullAsIssue,
}

func (s suite) person(login string, role forge.Role) Person {
	s.Helper()
	s.need(s.Person != nil, "other people")
	return s.Person(login, role)
}

func (s suite) readsRoles() {
	roles := map[string]forge.Role{"stranger": forge.RoleNone, "reader": forge.RoleRead, "writer": forge.RoleWrite, "owner": forge.RoleAdmin}
	for login, role := range roles {
		s.person(login, role)
	}
	roles["nobody"], roles[""] = forge.RoleNone, forge.RoleNone
	for login, want := range roles {
		got, err := s.Forge.Role(s.Context(), login)
		s.ok(err)
		// In a public repository, a stranger cannot be told from a reader.
		if got != want && (login != "stranger" || got != forge.RoleRead) {
			s.Errorf("role of %q = %d, want %d", login, got, want)
		}
	}
}

func (s suite) namesPeople() {
	stranger, writer := s.person("stranger", forge.RoleNone), s.person("writer", forge.RoleWrite)
	number := stranger.OpenIssue("Title", "Body")
	writer.Label(number, "andon")
	writer.Unlabel(number, "andon")
	writer.Comment(number, "/andon approve")
	stranger.Comment(number, "Thanks")("/andon cancel")
	equal(s, "edits before any", s.issue(number).Edits, nil)
	stranger.EditIssue(number, "Title", "New body")
	writer.EditIssue(number, "New title", "New body")

	issue := s.issue(number)
	equal(s, "issue", []any{issue.Author, issue.Title, issue.Body}, []any{forge.Actor{Login: "stranger"}, "New title", "New body"})
	equal(s, "label events", history(issue.LabelEvents), []string{"+andon writer", "-andon writer"})
	equal(s, "editors", each(issue.Edits, func(e forge.Edit) string { return e.By.Login }), []string{"stranger", "writer"})
	equal(s, "comments", each(issue.Comments, func(c forge.Comment) string {
		if c.Edited != nil {
			return c.Author.Login + ": " + c.Body + ", edited by " + c.Edited.By.Login
		}
		return c.Author.Login + ": " + c.Body
	}), []string{"writer: /andon approve", "stranger: /andon cancel, edited by stranger"})
}

func (s suite) readsVerdicts() {
	writer := s.person("writer", forge.RoleWrite)
	issue, pull := s.open("Wanted"), s.propose(branch, false)
	writer.Comment(pull.Number, "Looking")
	var want [][]string
	for _, verdict := range []forge.Verdict{forge.Commented, forge.ChangesRequested, forge.Approved} {
		writer.Review(pull.Number, verdict, "Words")
		want = append(want, []string{string(verdict), "writer", "Words", pull.Head})
	}
	pull = s.pull(issue)
	equal(s, "comments", bodies(pull.Comments), []string{"Looking"})
	equal(s, "reviews", each(pull.Reviews, func(r forge.Review) []string {
		return []string{string(r.Verdict), r.Author.Login, r.Body, r.Commit}
	}), want)
}

func (s suite) ignoresForks() {
	stranger := s.person("stranger", forge.RoleNone)
	issue := s.open("Wanted")
	stranger.OpenForkPull(branch)
	repo, issues, err := s.Forge.Issues(s.Context(), []forge.IssueQuery{{Number: issue, Branches: []string{branch}}})
	s.ok(err)
	equal(s, "issues", len(issues), 1)
	equal(s, "pull requests", issues[0].Pulls, nil)
	equal(s, "open pull requests", repo.OpenPulls, 0)
	equal(s, "ours, beside it", s.propose(branch, false).Number, s.pull(issue).Number)
}

func (s suite) readsTeams() {
	s.need(s.Team != nil, "teams")
	s.person("ann", forge.RoleWrite)
	s.person("anna", forge.RoleWrite)
	s.Team("core", "anna")
	for login, want := range map[string]bool{"anna": true, "Anna": true, "ann": false, "nobody": false, "": false} {
		member, err := s.Forge.InTeam(s.Context(), "core", login)
		s.ok(err)
		equal(s, "membership of "+login, member, want)
	}
	_, err := s.Forge.InTeam(s.Context(), "unseen", "anna")
	s.refused(err)
}

func (s suite) readsClosers() {
	s.needs(Closers)
	stranger := s.person("stranger", forge.RoleNone)
	issue, other := s.open("Wanted"), s.open("Other")
	say := func(from, format string) forge.Pull {
		pull := s.propose(from, false)
		s.ok(s.Forge.EditPull(s.Context(), forge.PullEdit{Number: pull.Number, Body: new(fmt.Sprintf(format, issue))}))
		return pull
	}
	closer, closed := say("fix", "Closes #%d"), say("closed", "Closes #%d")
	say("mention", "See #%d")
	s.ok(s.Forge.EditPull(s.Context(), forge.PullEdit{Number: closed.Number, Close: true}))
	fork := stranger.OpenForkPull("theirs")
	stranger.EditIssue(fork, "Mine", fmt.Sprintf("Fixes #%d", issue))
	equal(s, "closers", s.issue(issue).Closers, []forge.Closer{
		{Number: closer.Number, Author: s.issue(issue).Author, Branch: "fix"}, {Number: fork, Author: forge.Actor{Login: "stranger"}},
	})
	equal(s, "closers of another issue", s.issue(other).Closers, nil)
}

func (s suite) readsClosedBy() {
	s.need(s.Person != nil, "other people to write a keyword")
	byBody, byTitle := s.open("Wanted"), s.open("Other")
	s.Push(branch, map[string]string{"plan.md": "A plan.\n"})
	pull, err := s.Forge.CreatePull(s.Context(), forge.NewPull{Title: fmt.Sprintf("Plan: fixes #%d", byTitle), Body: fmt.Sprintf("Closes #%d", byBody), Branch: branch, Base: DefaultBranch})
	s.ok(err)
	s.ok(s.Forge.Merge(s.Context(), forge.Merge{Pull: pull.Number, Head: pull.Head, Title: pull.Title}))
	for _, number := range []int{byBody, byTitle} {
		for deadline := time.Now().Add(time.Minute); s.issue(number).Open && time.Now().Before(deadline); {
			time.Sleep(50 * time.Millisecond) // Gitea reads commits in the background
		}
		equal(s, "closed by", s.issue(number, branch).ClosedBy, pull.Number)
		s.edit(forge.IssueEdit{Number: number, Reopen: true})
		equal(s, "open again", s.issue(number).Open, true)
		equal(s, "closed by, once open", s.issue(number, branch).ClosedBy, 0)
		s.edit(forge.IssueEdit{Number: number, Close: true})
		equal(s, "closed by, once closed by hand", s.issue(number, branch).ClosedBy, 0)
	}
}

func (s suite) readsPullAsIssue() {
	s.needs(PullsAsIssues)
	stranger := s.person("stranger", forge.RoleNone)
	wanted, number := s.open("Wanted"), stranger.OpenForkPull("theirs")
	stranger.Comment(number, "Please look")
	status := s.edit(forge.IssueEdit{Number: number, AddLabels: labels("old"), Comment: &forge.CommentEdit{Body: "Looking"}})
	s.edit(forge.IssueEdit{
		Number: number, AddLabels: labels("new"), Comment: &forge.CommentEdit{ID: status.ID, Body: "Looked"}, RemoveLabels: []string{"old"},
	})
	issue, author := s.issue(number), forge.Actor{Login: "stranger"}
	equal(s, "is a pull request, and open", []bool{s.issue(wanted).IsPull, issue.IsPull, issue.Open}, []bool{false, true, true})
	equal(s, "author", issue.Author, author)
	equal(s, "labels", issue.Labels, []string{"new"})
	equal(s, "comments", bodies(issue.Comments), []string{"Please look", "Looked"})
	equal(s, "pull requests", len(issue.Pulls), 1)
	pull := issue.Pulls[0]
	equal(s, "pull request", pull, forge.Pull{
		Number: number, URL: pull.URL, Title: issue.Title, Body: issue.Body, Branch: "theirs", Base: DefaultBranch,
		Head: pull.Head, State: forge.PullOpen, Author: author, Fork: true,
	})
	equal(s, "one of the repository's own is a fork", s.issue(s.propose(branch, false).Number).Pulls[0].Fork, false)

	stranger.EditIssue(number, issue.Title, fmt.Sprintf("Closes #%d", wanted))
	equal(s, "closes an issue", s.issue(number).Pulls[0].ClosesIssue, s.can(Closers))
	s.edit(forge.IssueEdit{Number: number, Close: true})
	equal(s, "state", s.issue(number).Pulls[0].State, forge.PullClosed)
}
