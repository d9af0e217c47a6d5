package contract

import "github.com/andon/andon/internal/forge"

var peopleCases = map[string]func(suite){
	"roles are real":                      suite.readsRoles,
	"what people do has their name":       suite.namesPeople,
	"people's reviews have verdicts":      suite.readsVerdicts,
	"a fork's pull request is never ours": suite.ignoresForks,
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
	equal(s, "label events", history(issue), []string{"+andon writer", "-andon writer"})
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
