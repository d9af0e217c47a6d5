package contract

import "github.com/andon/andon/internal/forge"

var reviewCases = map[string]func(suite){
	"another account can approve and block":  suite.givesVerdicts,
	"requested changes have their lines":     suite.readsLineComments,
	"threads are answered and then resolved": suite.resolvesThreads,
}

func (s suite) reviewer() forge.Forge {
	s.Helper()
	s.need(s.As != nil, "second identity")
	s.person("reviewer", forge.RoleWrite)
	return s.As("reviewer")
}

func (s suite) givesVerdicts() {
	reviewer := s.reviewer()
	issue, pull := s.open("Wanted"), s.propose(branch, false)
	verdicts := []forge.Verdict{forge.ChangesRequested, forge.Approved}
	for _, verdict := range verdicts {
		review := forge.NewReview{Pull: pull.Number, Commit: pull.Head, Body: "Words", Verdict: verdict}
		s.refused(s.Forge.Review(s.Context(), review))
		s.ok(reviewer.Review(s.Context(), review))
	}
	equal(s, "verdicts", each(s.pull(issue).Reviews, func(r forge.Review) forge.Verdict { return r.Verdict }), verdicts)
}

func (s suite) readsLineComments() {
	reviewer := s.reviewer()
	s.Push(DefaultBranch, map[string]string{"work.txt": "one\nold\nolder\n"})
	issue, pull := s.open("Wanted"), s.propose(branch, false)
	comments := []forge.LineComment{{Path: "work.txt", Line: 1, Body: awkward}}
	if s.can(Ranges) {
		comments = append(comments, forge.LineComment{Path: "work.txt", StartLine: 1, Line: 2, Body: "A range"})
	}
	if s.can(OldLines) {
		comments = append(comments, forge.LineComment{Path: "work.txt", Line: 3, Old: true, Body: "Deleted"})
	}
	for _, lines := range [][]forge.LineComment{comments, nil} {
		s.ok(reviewer.Review(s.Context(), forge.NewReview{
			Pull: pull.Number, Commit: pull.Head, Body: "Change these", Verdict: forge.ChangesRequested, Comments: lines,
		}))
	}
	read := each(s.pull(issue).Reviews, func(r forge.Review) []forge.LineComment { return r.Comments })
	ids := map[string]bool{"": true}
	for i, comment := range read[0] {
		equal(s, "an ID that is new, and a thread", []bool{!ids[comment.ID], comment.Thread != ""}, []bool{true, s.can(Threads)})
		equal(s, "an author and a time", []bool{comment.Author == s.pull(issue).Reviews[0].Author, comment.At.IsZero()}, []bool{true, false})
		ids[comment.ID], read[0][i] = true, forge.LineComment{Path: comment.Path, Line: comment.Line, StartLine: comment.StartLine, Old: comment.Old, Body: comment.Body}
	}
	equal(s, "line comments", read, [][]forge.LineComment{comments, nil})
}

func (s suite) resolvesThreads() {
	s.needs(Threads)
	reviewer := s.reviewer()
	issue, pull, me := s.open("Wanted"), s.propose(branch, false), s.repository().Viewer
	s.ok(reviewer.Review(s.Context(), forge.NewReview{Pull: pull.Number, Commit: pull.Head, Body: "Two things", Comments: []forge.LineComment{
		{Path: "work.txt", Line: 1, Body: "First"}, {Path: "work.txt", Line: 2, Body: "Second"},
	}}))
	want := s.pull(issue).Threads
	equal(s, "threads", each(want, func(t forge.Thread) string { return t.First.Author.Login + ": " + t.First.Body }),
		[]string{"reviewer: First", "reviewer: Second"})
	equal(s, "an open thread", want[0], forge.Thread{ID: want[0].ID, First: want[0].First, Last: want[0].First})

	s.ok(s.Forge.EditPull(s.Context(), forge.PullEdit{Number: pull.Number, Replies: []forge.ThreadReply{
		{Thread: "999999", Body: "Gone", Resolve: true}, {Thread: want[0].ID, Body: "Heard"}, {Thread: want[1].ID, Body: "Fixed", Resolve: true},
	}}))
	threads := s.pull(issue).Threads
	last := threads[1].Last
	equal(s, "reply", last.Author.Login+": "+last.Body, me+": Fixed")
	equal(s, "reply in the thread that stays open", threads[0].Last.Body, "Heard")
	want[0].Last, want[1].Last, want[1].ResolvedBy = threads[0].Last, last, &last.Author
	equal(s, "threads", threads, want)
}
