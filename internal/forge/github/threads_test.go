package github_test

import (
	"fmt"
	"testing"

	"github.com/andon/andon/internal/forge"
	"github.com/andon/andon/test/hub"
)

// threads opens that many on pull request 2.
func (r *rig) threads(count int) []hub.Thread {
	review := hub.NewReview{Event: "COMMENT"}
	for i := range count {
		review.Comments = append(review.Comments, hub.LineComment{Path: "work.txt", Line: 1, Body: fmt.Sprint(i)})
	}
	must(r.admin.Review(2, review))
	return r.hub.Issue(2).Pull.Threads
}

func TestThreadsArePaginated(t *testing.T) {
	t.Parallel()
	r := start(t)
	r.work()
	last := r.threads(101)[100].ID
	for i := range 25 {
		check(r.admin.Reply(last, fmt.Sprint("Reply ", i)))
	}
	check(r.admin.Resolve(last))
	_, issue := r.read()
	threads := issue.Pulls[0].Threads
	equal(t, "threads", len(threads), 101)
	equal(t, "the last", []string{threads[100].First.Body, threads[100].Last.Body, threads[100].ResolvedBy.Login}, []string{"100", "Reply 24", hub.Admin})
}

func TestUnsentCommentsAreNoThread(t *testing.T) {
	r := start(t)
	r.work()
	r.connect(r.hub.PersonalToken(hub.Admin, nil))
	must(r.admin.Review(2, hub.NewReview{Comments: []hub.LineComment{{Path: "work.txt", Line: 1, Body: "Half written"}}}))
	_, issue := r.read()
	equal(t, "threads", issue.Pulls[0].Threads, nil)
}

func TestAClosedPullKeepsItsRequestedChanges(t *testing.T) {
	r := start(t)
	head := r.work()
	line := forge.LineComment{Path: "work.txt", StartLine: 1, Line: 1, Body: "Here"}
	check(r.forge.Review(t.Context(), forge.NewReview{Pull: 2, Commit: head, Verdict: forge.ChangesRequested, Comments: []forge.LineComment{line}}))
	check(r.admin.Close(2))
	_, issue := r.read()
	read := issue.Pulls[0].Reviews[0].Comments
	line.StartLine, line.ID, line.Thread, line.Author, line.At = 0, read[0].ID, read[0].Thread, read[0].Author, read[0].At
	equal(t, "line comments", read, []forge.LineComment{line})
	equal(t, "threads", issue.Pulls[0].Threads, nil)
}

func TestResolvingIsPartOfOneRequest(t *testing.T) {
	r := start(t)
	r.work()
	r.threads(2)
	_, issue := r.read()
	r.hub.ResetCounts()
	threads := issue.Pulls[0].Threads
	edit := forge.PullEdit{Number: 2, Body: new("Done"), Replies: []forge.ThreadReply{{Thread: threads[0].ID, Body: "Fixed", Resolve: true}, {Thread: threads[1].ID, Resolve: true}}}
	check(r.forge.EditPull(t.Context(), edit))
	r.requests("EditPull", 1)
	var got []string
	for _, thread := range r.hub.Issue(2).Pull.Threads {
		got = append(got, fmt.Sprintln(len(thread.Comments), thread.ResolvedBy))
	}
	equal(t, "comments and resolver", got, []string{"2 github-actions[bot]\n", "1 github-actions[bot]\n"})

	r.connect(r.hub.ActionsToken(hub.Permissions{"pull-requests": "write"}))
	r.refused(r.forge.EditPull(t.Context(), edit), "contents: write")
}
