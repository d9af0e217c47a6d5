package contract

import (
	"slices"
	"time"

	"github.com/andon/andon/internal/forge"
)

var pullCases = map[string]func(suite){
	"a pull request reads back as it was opened": suite.readsPull,
	"a branch has one open pull request":         suite.refusesSecondPull,
	"a pull request needs its branch":            suite.needsBranch,
	"a pull request can be edited":               suite.editsPull,
	"only Andon's open pull requests count":      suite.countsPulls,
	"a review is bound to its commit":            suite.reviews,
	"a line outside the diff fails the review":   suite.refusesAnchor,
	"statuses belong to the head":                suite.setsStatuses,
	"check runs are reduced to three states":     suite.readsCheckRuns,
	"a merge brings the change to the base":      suite.merges,
	"a moved head is not merged":                 suite.refusesMovedHead,
	"a draft or a conflict is not merged":        suite.refusesMerge,
	"a queued pull request is not yet merged":    suite.queues,
	"a pull request has labels of its own":       suite.labelsPull,
	"open pull requests are listed":              suite.listsPulls,
	"a branch is behind only if that matters":    suite.readsBehind,
}

const branch = "andon/impl/1-work"

// propose opens a pull request that adds a file of two lines.
func (s suite) propose(from string, draft bool) forge.Pull {
	s.Helper()
	s.Push(from, map[string]string{"work.txt": "one\n" + from + "\n"})
	pull, err := s.Forge.CreatePull(s.Context(), forge.NewPull{Title: "Work", Body: awkward, Branch: from, Base: DefaultBranch, Draft: draft})
	s.ok(err)
	return pull
}

// pull reads the only pull request from branch.
func (s suite) pull(issue int) forge.Pull {
	s.Helper()
	pulls := s.issue(issue, branch).Pulls
	equal(s, "pull requests", len(pulls), 1)
	return pulls[0]
}

func (s suite) readsPull() {
	issue := s.open("Wanted")
	equal(s, "pull requests before", s.issue(issue, branch).Pulls, nil)
	s.propose("andon/impl/1-work-elsewhere", false)
	head := s.Push(branch, map[string]string{"a.txt": "a\n"})
	created, err := s.Forge.CreatePull(s.Context(), forge.NewPull{Title: "Work", Body: awkward, Branch: branch, Base: DefaultBranch, Draft: true})
	s.ok(err)
	equal(s, "created", created, forge.Pull{
		Number: created.Number, URL: created.URL, Title: "Work", Body: awkward,
		Branch: branch, Base: DefaultBranch, Head: head, State: forge.PullOpen, Draft: true, Author: created.Author,
	})
	equal(s, "read", s.pull(issue), created)
	equal(s, "with no branch asked for", s.issue(issue).Pulls, nil)

	head = s.Push(branch, map[string]string{"b.txt": "b\n"})
	equal(s, "head after a push", s.pull(issue).Head, head)
	s.DeleteBranch(branch)
	equal(s, "state without its branch", s.pull(issue).State, forge.PullClosed)
}

func (s suite) refusesSecondPull() {
	issue, first := s.open("Wanted"), s.propose(branch, false)
	again := forge.NewPull{Title: "Again", Branch: branch, Base: DefaultBranch}
	_, err := s.Forge.CreatePull(s.Context(), again)
	s.fails(err, forge.ErrExists)

	s.ok(s.Forge.EditPull(s.Context(), forge.PullEdit{Number: first.Number, Close: true}))
	_, err = s.Forge.CreatePull(s.Context(), again)
	s.ok(err)
	states := each(s.issue(issue, branch).Pulls, func(p forge.Pull) forge.PullState { return p.State })
	equal(s, "states", states, []forge.PullState{forge.PullClosed, forge.PullOpen})
}

func (s suite) needsBranch() {
	_, err := s.Forge.CreatePull(s.Context(), forge.NewPull{Title: "Work", Branch: branch, Base: DefaultBranch})
	s.fails(err, forge.ErrNotFound)
}

func (s suite) editsPull() {
	issue, want := s.open("Wanted"), s.propose(branch, true)
	edit := func(edit forge.PullEdit) {
		s.Helper()
		edit.Number = want.Number
		s.ok(s.Forge.EditPull(s.Context(), edit))
		equal(s, "pull request", s.pull(issue), want)
	}
	edit(forge.PullEdit{})
	want.Body, want.Draft = "Ready", false
	edit(forge.PullEdit{Body: new("Ready"), Draft: new(false)})
	edit(forge.PullEdit{Draft: new(false)})
	want.Draft = true
	edit(forge.PullEdit{Draft: new(true)})
	want.Body, want.State = "", forge.PullClosed
	edit(forge.PullEdit{Body: new(""), Close: true})
	s.fails(s.Forge.EditPull(s.Context(), forge.PullEdit{Number: 999, Close: true}), forge.ErrNotFound)
}

func (s suite) countsPulls() {
	s.propose("andon/impl/1", true)
	s.propose("feature/andon/2", false)
	closed := s.propose("andon/plan/3", false)
	equal(s, "open", s.repository().OpenPulls, 2)
	s.ok(s.Forge.EditPull(s.Context(), forge.PullEdit{Number: closed.Number, Close: true}))
	equal(s, "open after closing one", s.repository().OpenPulls, 1)
}

func (s suite) reviews() {
	issue, pull := s.open("Wanted"), s.propose(branch, true)
	s.ok(s.Forge.Review(s.Context(), forge.NewReview{Pull: pull.Number, Commit: pull.Head, Body: awkward}))
	head := s.Push(branch, map[string]string{"more.txt": "more\n"})
	s.ok(s.Forge.Review(s.Context(), forge.NewReview{
		Pull: pull.Number, Commit: head, Body: "Second", Comments: []forge.LineComment{{Path: "work.txt", Line: 2, Body: "Here"}},
	}))
	reviews, me := s.pull(issue).Reviews, s.repository().Viewer
	equal(s, "reviews",
		each(reviews, func(r forge.Review) []string { return []string{r.Commit, r.Author.Login, string(r.Verdict)} }),
		[][]string{{pull.Head, me, "commented"}, {head, me, "commented"}})
	equal(s, "body", reviews[0].Body, awkward)
	if reviews[0].ID == reviews[1].ID || reviews[0].At.IsZero() {
		s.Errorf("reviews = %+v", reviews)
	}
}

func (s suite) refusesAnchor() {
	s.need(s.ChecksAnchors, "rule on where line comments go")
	issue, pull := s.open("Wanted"), s.propose(branch, false)
	for _, outside := range []forge.LineComment{{Path: "work.txt", Line: 99, Body: "Out"}, {Path: "other.txt", Line: 1, Body: "Out"}} {
		s.fails(s.Forge.Review(s.Context(), forge.NewReview{
			Pull: pull.Number, Commit: pull.Head, Body: "Review", Comments: []forge.LineComment{{Path: "work.txt", Line: 1, Body: "In"}, outside},
		}), forge.ErrAnchor)
	}
	equal(s, "reviews", s.pull(issue).Reviews, nil)
}

// results writes each check as "workflow/name state description", in order.
func results(pull forge.Pull) []string {
	return slices.Sorted(slices.Values(each(pull.Checks, func(c forge.Check) string {
		return c.Workflow + "/" + c.Name + " " + string(c.State) + " " + c.Description
	})))
}

func (s suite) setsStatuses() {
	issue, pull := s.open("Wanted"), s.propose(branch, false)
	for _, status := range []forge.Check{
		{Name: "a", State: forge.CheckFailed, Description: "old"}, {Name: "b", State: forge.CheckFailed, Description: "bad"},
		{Name: "c", State: forge.CheckPending, Description: "soon"}, {Name: "a", State: forge.CheckPassed, Description: "new"},
	} {
		s.ok(s.Forge.SetStatus(s.Context(), pull.Head, status))
	}
	equal(s, "checks", results(s.pull(issue)), []string{"/a passed new", "/b failed bad", "/c pending soon"})
	s.Push(branch, map[string]string{"more.txt": "more\n"})
	equal(s, "checks on a new head", results(s.pull(issue)), nil)
}

func (s suite) readsCheckRuns() {
	s.need(s.CheckRun != nil, "check runs")
	issue, pull := s.open("Wanted"), s.propose(branch, false)
	for _, run := range []forge.Check{
		{Workflow: "ci.yml", Name: "test", State: forge.CheckFailed}, {Workflow: "docs.yml", Name: "test", State: forge.CheckFailed},
		{Workflow: "ci.yml", Name: "lint", State: forge.CheckPending}, {Workflow: "ci.yml", Name: "test", State: forge.CheckPassed},
	} {
		s.CheckRun(pull.Head, run)
	}
	equal(s, "checks", results(s.pull(issue)), []string{"ci.yml/lint pending ", "ci.yml/test passed ", "docs.yml/test failed "})
	equal(s, "runs CI", s.repository().RunsCI, true)
}

func (s suite) merge(pull forge.Pull) error {
	return s.Forge.Merge(s.Context(), forge.Merge{Pull: pull.Number, Head: pull.Head, Title: "feat: work", Body: "Because."})
}

func (s suite) merges() {
	issue, pull := s.open("Wanted"), s.propose(branch, false)
	s.Push(DefaultBranch, map[string]string{"theirs.txt": "theirs\n"})
	s.ok(s.merge(pull))
	s.ok(s.merge(pull)) // as after a crash
	equal(s, "files", s.Read(DefaultBranch, "work.txt")+s.Read(DefaultBranch, "theirs.txt"), "one\n"+branch+"\ntheirs\n")
	merged := s.pull(issue)
	equal(s, "state", merged.State, forge.PullMerged)
	equal(s, "head", merged.Head, pull.Head)
	equal(s, "open pull requests", s.repository().OpenPulls, 0)
}

func (s suite) refusesMovedHead() {
	issue, pull := s.open("Wanted"), s.propose(branch, false)
	s.Push(branch, map[string]string{"unseen.txt": "unseen\n"})
	s.fails(s.merge(pull), forge.ErrMoved)
	pull.Head = ""
	s.fails(s.merge(pull), forge.ErrMoved)
	equal(s, "state", s.pull(issue).State, forge.PullOpen)
	equal(s, "file on the base", s.Read(DefaultBranch, "work.txt"), "")
}

func (s suite) refusesMerge() {
	issue, pull := s.open("Wanted"), s.propose(branch, true)
	s.refused(s.merge(pull))
	s.ok(s.Forge.EditPull(s.Context(), forge.PullEdit{Number: pull.Number, Draft: new(false)}))
	s.Push(DefaultBranch, map[string]string{"work.txt": "theirs\n"})
	s.refused(s.merge(pull))
	equal(s, "state", s.pull(issue).State, forge.PullOpen)
	equal(s, "file on the base", s.Read(DefaultBranch, "work.txt"), "theirs\n")
}

func (s suite) queues() {
	s.need(s.MergeQueue != nil, "merge queue")
	leave := s.MergeQueue()
	issue, pull := s.open("Wanted"), s.propose(branch, false)
	stands := func(state forge.PullState, queued bool) {
		s.Helper()
		now := s.pull(issue)
		equal(s, "state", now.State, state)
		equal(s, "queued", now.Queued, queued)
	}
	head := s.Push(branch, map[string]string{"more.txt": "more\n"})
	s.fails(s.merge(pull), forge.ErrMoved)
	stands(forge.PullOpen, false)

	pull.Head = head
	for range 2 {
		s.fails(s.merge(pull), forge.ErrQueued)
		stands(forge.PullOpen, true)
	}
	leave(pull.Number, false)
	stands(forge.PullOpen, false)
	equal(s, "file on the base", s.Read(DefaultBranch, "more.txt"), "")

	s.fails(s.merge(pull), forge.ErrQueued)
	leave(pull.Number, true)
	stands(forge.PullMerged, false)
	equal(s, "file on the base", s.Read(DefaultBranch, "more.txt"), "more\n")
	s.ok(s.merge(pull))
}

func (s suite) readsBehind() {
	s.need(s.RequireUpToDate != nil, "rule that branches be up to date")
	issue, pull := s.open("Wanted"), s.propose(branch, false)
	s.Push(DefaultBranch, map[string]string{"theirs.txt": "theirs\n"})
	equal(s, "behind with no rule", s.pull(issue).Behind, false)
	s.RequireUpToDate()
	equal(s, "behind", s.pull(issue).Behind, true)
	equal(s, "behind, read as an issue", s.issue(pull.Number).Pulls[0].Behind, true)
	s.refused(s.merge(pull))
	s.propose("fresh", false)
	equal(s, "a fresh branch is behind", s.issue(issue, "fresh").Pulls[0].Behind, false)
}

func (s suite) labelsPull() {
	issue, number, me := s.open("Wanted"), s.propose(branch, false).Number, " "+s.repository().Viewer
	change := func(name string, remove bool) forge.PullLabel {
		return forge.PullLabel{Pull: number, Label: labels(name)[0], Remove: remove}
	}
	s.edit(forge.IssueEdit{Number: issue, PullLabels: []forge.PullLabel{change("revise", false)}})
	for range 2 {
		s.edit(forge.IssueEdit{
			Number: issue, AddLabels: labels("state"),
			PullLabels: []forge.PullLabel{change("kind", false), change("revise", true), change("never made", true)},
		})
	}
	pull := s.pull(issue)
	equal(s, "the issue's labels", s.issue(issue).Labels, []string{"state"})
	equal(s, "labels", pull.Labels, []string{"kind"})
	equal(s, "events", history(pull.LabelEvents), []string{"+revise" + me, "+kind" + me, "-revise" + me})
}

func (s suite) listsPulls() {
	lister, ok := s.Forge.(forge.PullLister)
	s.need(ok, "pull requests of other people")
	began := s.repository().Now.Add(-time.Second)
	s.open("Not a pull request")
	s.propose("draft", true)
	open, closed := s.propose("open", false), s.propose("closed", false)
	s.ok(s.Forge.EditPull(s.Context(), forge.PullEdit{Number: closed.Number, Close: true}))
	for since, want := range map[time.Time][]int{{}: {open.Number}, began: {open.Number}, began.Add(time.Hour): nil} {
		numbers, err := lister.OpenPulls(s.Context(), since)
		s.ok(err)
		equal(s, "open since "+since.String(), numbers, want)
	}
}
