package contract

import (
	"fmt"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/andon/andon/internal/forge"
)

var issueCases = map[string]func(suite){
	"the repository can be read alone":      suite.readsRepository,
	"an issue reads back as it was opened":  suite.readsIssue,
	"issues come in the order asked":        suite.keepsOrder,
	"labels are made, added and removed":    suite.editsLabels,
	"labels ignore case":                    suite.foldsLabels,
	"comments are made, edited and deleted": suite.editsComments,
	"a body is replaced, open or closed":    suite.editsBody,
	"one edit can do everything":            suite.editsAtOnce,
	"a missing issue cannot be edited":      suite.missesIssue,
	"candidates are labelled or new":        suite.listsCandidates,
	"concurrent edits are all kept":         suite.editsConcurrently,
	"search finds any word in a title":      suite.searches,
	"foreseen labels are not added":         suite.foresees,
	"comments are acknowledged once":        suite.acknowledges,
}

// awkward is text that would not survive careless quoting.
const awkward = "<!-- andon:status -->\n\"Quoted\" \\ $x %s {y} `z` & <b>\n\n\tnaïve 日本語 🚦"

func (s suite) readsRepository() {
	repo := s.repository()
	equal(s, "default branch", repo.DefaultBranch, DefaultBranch)
	equal(s, "open pull requests", repo.OpenPulls, 0)
	if repo.Viewer == "" || time.Since(repo.Now).Abs() > time.Minute {
		s.Errorf("viewer = %q, now = %v", repo.Viewer, repo.Now)
	}
}

func (s suite) readsIssue() {
	number, err := s.Forge.CreateIssue(s.Context(), `Add "quotes" & 日本語`, awkward)
	s.ok(err)
	issue, repo := s.issue(number), s.repository()
	equal(s, "issue", issue, forge.Issue{
		Number: number, Title: `Add "quotes" & 日本語`, Body: awkward, Open: true,
		URL: issue.URL, CreatedAt: issue.CreatedAt, Author: forge.Actor{Login: repo.Viewer, Bot: issue.Author.Bot},
	})
	if repo.Now.Sub(issue.CreatedAt).Abs() > time.Minute {
		s.Errorf("created at %v, and it is now %v", issue.CreatedAt, repo.Now)
	}
}

func (s suite) keepsOrder() {
	first, second := s.open("First"), s.open("Second")
	_, issues, err := s.Forge.Issues(s.Context(), []forge.IssueQuery{{Number: second}, {Number: 999}, {Number: first}})
	s.ok(err)
	equal(s, "titles", each(issues, func(i forge.Issue) string { return i.Title }), []string{"Second", "First"})
}

func (s suite) editsLabels() {
	number, me := s.open("Labelled"), " "+s.repository().Viewer
	s.edit(forge.IssueEdit{Number: number, AddLabels: labels("andon:triaging")})
	s.edit(forge.IssueEdit{Number: number, AddLabels: labels("andon:triaging", "size: a/b")})
	for range 2 {
		s.edit(forge.IssueEdit{Number: number, RemoveLabels: []string{"never made", "andon:triaging"}})
	}
	issue := s.issue(number)
	equal(s, "labels", issue.Labels, []string{"size: a/b"})
	equal(s, "events", history(issue.LabelEvents), []string{"+andon:triaging" + me, "+size: a/b" + me, "-andon:triaging" + me})

	ids := each(issue.LabelEvents, func(e forge.LabelEvent) string { return e.ID })
	equal(s, "ids on a second read", each(s.issue(number).LabelEvents, func(e forge.LabelEvent) string { return e.ID }), ids)
	equal(s, "distinct ids", len(slices.Compact(slices.Sorted(slices.Values(ids)))), 3)
}

func (s suite) foldsLabels() {
	number := s.open("Labelled")
	s.edit(forge.IssueEdit{Number: number, AddLabels: labels("Bug")})
	s.edit(forge.IssueEdit{Number: number, AddLabels: labels("bug")})
	equal(s, "labels", s.issue(number).Labels, []string{"Bug"})
	s.edit(forge.IssueEdit{Number: number, RemoveLabels: []string{"BUG"}})
	equal(s, "labels", s.issue(number).Labels, nil)
}

func (s suite) editsComments() {
	number, me := s.open("Discussed"), s.repository().Viewer
	first := s.edit(forge.IssueEdit{Number: number, Comment: &forge.CommentEdit{Body: awkward}})
	second := s.edit(forge.IssueEdit{Number: number, Comment: &forge.CommentEdit{Body: "Second"}})
	equal(s, "comments", s.issue(number).Comments, []forge.Comment{first, second})
	equal(s, "new comment", []any{first.Body, first.Author.Login, first.Edited == nil}, []any{awkward, me, true})

	edited := s.edit(forge.IssueEdit{Number: number, Comment: &forge.CommentEdit{ID: first.ID, Body: "Edited"}})
	equal(s, "comments", s.issue(number).Comments, []forge.Comment{edited, second})
	if edited.ID != first.ID || edited.Body != "Edited" || edited.Edited == nil || edited.Edited.By.Login != me {
		s.Errorf("edited comment = %+v", edited)
	}

	for range 2 {
		s.edit(forge.IssueEdit{Number: number, DeleteComments: []string{first.ID}})
	}
	_, err := s.Forge.EditIssue(s.Context(), forge.IssueEdit{Number: number, Comment: &forge.CommentEdit{ID: first.ID, Body: "Late"}})
	s.fails(err, forge.ErrNotFound)
	equal(s, "comments", bodies(s.issue(number).Comments), []string{"Second"})
}

func (s suite) editsBody() {
	number := s.open("Rewritten")
	s.edit(forge.IssueEdit{Number: number, AddLabels: labels("kept"), Body: new(awkward)})
	equal(s, "body", s.issue(number).Body, awkward)
	s.edit(forge.IssueEdit{Number: number, Close: true})
	equal(s, "body after another edit", s.issue(number).Body, awkward)
	s.edit(forge.IssueEdit{Number: number, Body: new("Later")})
	issue := s.issue(number)
	equal(s, "issue", []any{issue.Title, issue.Body, issue.Labels, issue.Open}, []any{"Rewritten", "Later", []string{"kept"}, false})
	_, err := s.Forge.EditIssue(s.Context(), forge.IssueEdit{Number: 999, Body: new("Nowhere")})
	s.fails(err, forge.ErrNotFound)
}

func (s suite) editsAtOnce() {
	number, me := s.open("Finished"), " "+s.repository().Viewer
	old := s.edit(forge.IssueEdit{Number: number, AddLabels: labels("old"), Comment: &forge.CommentEdit{Body: "Old"}})
	s.edit(forge.IssueEdit{
		Number: number, AddLabels: labels("new"), Comment: &forge.CommentEdit{Body: "New"},
		RemoveLabels: []string{"old"}, DeleteComments: []string{old.ID}, Close: true,
	})
	s.edit(forge.IssueEdit{Number: number, Close: true})
	equal(s, "comment of an empty edit", s.edit(forge.IssueEdit{Number: number}), forge.Comment{})
	issue := s.issue(number)
	equal(s, "events", history(issue.LabelEvents), []string{"+old" + me, "+new" + me, "-old" + me})
	equal(s, "comments", bodies(issue.Comments), []string{"New"})
	equal(s, "open", issue.Open, false)
}

func (s suite) missesIssue() {
	_, err := s.Forge.EditIssue(s.Context(), forge.IssueEdit{Number: 999, Comment: &forge.CommentEdit{Body: "Hello"}})
	s.fails(err, forge.ErrNotFound)
}

func (s suite) listsCandidates() {
	plain, labelled, closed := s.open("Plain"), s.open("Labelled"), s.open("Closed")
	candidates := func(since time.Time) []int {
		numbers, err := s.Forge.Candidates(s.Context(), []string{"andon"}, since)
		s.ok(err)
		return slices.Sorted(slices.Values(numbers))
	}
	equal(s, "before the label exists", candidates(time.Time{}), nil)
	s.edit(forge.IssueEdit{Number: labelled, AddLabels: labels("andon")})
	s.edit(forge.IssueEdit{Number: closed, AddLabels: labels("andon"), Close: true})
	s.propose("andon/impl/1", false)

	opened := s.issue(plain).CreatedAt
	equal(s, "by label alone", candidates(time.Time{}), []int{labelled})
	equal(s, "since the first was opened", candidates(opened), []int{plain, labelled})
	equal(s, "since later", candidates(opened.Add(time.Hour)), []int{labelled})
}

func (s suite) editsConcurrently() {
	number := s.open("Busy")
	var group errgroup.Group
	for i := range 6 {
		group.Go(func() error {
			_, err := s.Forge.EditIssue(s.Context(), forge.IssueEdit{
				Number: number, AddLabels: labels("shared"), Comment: &forge.CommentEdit{Body: fmt.Sprint(i)},
			})
			return err
		})
	}
	s.ok(group.Wait())
	issue := s.issue(number)
	equal(s, "labels", issue.Labels, []string{"shared"})
	equal(s, "comments", slices.Sorted(slices.Values(bodies(issue.Comments))), []string{"0", "1", "2", "3", "4", "5"})
}

func (s suite) searches() {
	s.needs(Search)
	crash, slow := s.open("Parser crashes"), s.open("Slow startup")
	s.edit(forge.IssueEdit{Number: slow, Close: true})
	s.open("Unrelated")
	s.propose(branch, false)
	search := func(words ...string) []forge.Match {
		matches, err := s.Forge.Search(s.Context(), words)
		s.ok(err)
		return slices.SortedFunc(slices.Values(matches), func(a, b forge.Match) int { return a.Number - b.Number })
	}
	me := s.issue(crash).Author
	// "Work" is the pull request's title, and "About" is in every body.
	equal(s, "matches", search("parser", "startup", "work", "about"), []forge.Match{
		{Number: crash, Title: "Parser crashes", Author: me, Open: true}, {Number: slow, Title: "Slow startup", Author: me},
	})
	equal(s, "matches of no words", search(), nil)
}

func (s suite) foresees() {
	number := s.open("Labelled")
	s.edit(forge.IssueEdit{Number: number, AddLabels: labels("now"), Foreseen: labels("later", "now", "later")})
	equal(s, "labels", s.issue(number).Labels, []string{"now"})
	s.edit(forge.IssueEdit{Number: number, AddLabels: labels("later"), RemoveLabels: []string{"now"}})
	equal(s, "labels", s.issue(number).Labels, []string{"later"})
}

func (s suite) acknowledges() {
	s.need(s.Eyes != nil, "reactions")
	writer := s.person("writer", forge.RoleWrite)
	number, pull := s.open("Wanted"), s.propose(branch, false).Number
	gone := s.edit(forge.IssueEdit{Number: number, Comment: &forge.CommentEdit{Body: "Gone"}})
	s.edit(forge.IssueEdit{Number: number, DeleteComments: []string{gone.ID}})
	writer.Comment(number, "/andon stop")
	writer.Comment(number, "Thanks")
	writer.Comment(pull, "/andon resume")
	issue := s.issue(number, branch)
	stop, thanks, resume := issue.Comments[0].ID, issue.Comments[1].ID, issue.Pulls[0].Comments[0].ID
	for range 2 {
		s.edit(forge.IssueEdit{Number: number, Acknowledge: []string{gone.ID, stop, resume}})
	}
	equal(s, "eyes", []int{s.Eyes(number, stop), s.Eyes(number, thanks), s.Eyes(pull, resume)}, []int{1, 0, 1})
}
