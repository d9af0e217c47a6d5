package github

import (
	"context"
	"fmt"
	"slices"

	"github.com/andon/andon/internal/forge"
)

// Threads are read apart from their pull requests, once their number is known.
// GitHub charges for every thread that a page could hold, which in the main
// query would multiply the cost of each read tenfold.

// A request has at most this many pull requests and threads: some 100,000 nodes.
const (
	batchThreaded = 250
	batchThreads  = 5000
)

var (
	threadComments = list{"PullRequestReviewThread", "comments(%s)", commentFields + " state pullRequestReview { id }"}
	pullThreads    = list{"PullRequest", "reviewThreads(%s)", "...Thread"}
)

func threadFragment() string {
	return "fragment Thread on PullRequestReviewThread { id path originalLine originalStartLine diffSide isResolved resolvedBy " +
		actorFields + threadComments.page("first: 20") + " }\n"
}

type threadNode struct {
	ID, Path, DiffSide              string
	OriginalLine, OriginalStartLine int
	IsResolved                      bool
	ResolvedBy                      actorNode
	Comments                        page[threadCommentNode]
}

type threadCommentNode struct {
	commentNode
	State             string
	PullRequestReview struct{ ID string }
}

// threaded is a pull request whose threads are yet to be read.
type threaded struct {
	number  int
	id      string
	threads int
}

func (t threaded) firstPage() int { return min(t.threads, 100) }

func needsThreads(pull forge.Pull) bool {
	return pull.State == forge.PullOpen ||
		slices.ContainsFunc(pull.Reviews, func(r forge.Review) bool { return r.Verdict == forge.ChangesRequested })
}

func (r *reading) addThreads(ctx context.Context) error {
	threads, err := r.threads(ctx, r.threaded)
	for _, issue := range r.issues {
		for i, pull := range issue.Pulls {
			attach(&issue.Pulls[i], threads[pull.Number])
		}
	}
	return err
}

// threads reads the submitted comments of every thread, by pull request.
func (f *Forge) threads(ctx context.Context, pulls []threaded) (map[int][]threadNode, error) {
	all := map[int][]threadNode{}
	for len(pulls) > 0 {
		o, count := newOperation("query Threads"), 0
		o.fragments = threadFragment()
		for i, pull := range pulls {
			if count += pull.firstPage(); i == batchThreaded || count > batchThreads {
				break
			}
			o.add("t%d: node(id: %s) { ... on PullRequest { %s } }", i, o.id(pull.id), pullThreads.page(fmt.Sprint("first: ", pull.firstPage())))
		}
		var data map[string]struct{ ReviewThreads page[threadNode] }
		if err := f.query(ctx, o, &data); err != nil {
			return nil, err
		}
		for i, pull := range pulls[:len(o.fields)] {
			var err error
			if all[pull.number], err = f.wholeThreads(ctx, data[fmt.Sprint("t", i)].ReviewThreads, pull.id); err != nil {
				return nil, err
			}
		}
		pulls = pulls[len(o.fields):]
	}
	return all, nil
}

func (f *Forge) wholeThreads(ctx context.Context, threads page[threadNode], pullID string) ([]threadNode, error) {
	err := completeWith(ctx, f, &threads, pullID, func(o *operation) list {
		o.fragments = threadFragment()
		return pullThreads
	})
	if err != nil {
		return nil, err
	}
	var whole []threadNode
	for _, thread := range threads.Nodes {
		if err := complete(ctx, f, &thread.Comments, threadComments, thread.ID); err != nil {
			return nil, err
		}
		// Under a personal token, its owner's unsent comments are listed too.
		thread.Comments.Nodes = slices.DeleteFunc(thread.Comments.Nodes, func(c threadCommentNode) bool { return c.State != "SUBMITTED" })
		if len(thread.Comments.Nodes) > 0 {
			whole = append(whole, thread)
		}
	}
	return whole, nil
}

// attach gives a pull request its threads, and each review its line comments.
// Only a thread knows which side of the diff a comment is on.
func attach(pull *forge.Pull, threads []threadNode) {
	byReview := map[string][]forge.LineComment{}
	for _, node := range threads {
		comments := node.Comments.Nodes
		for _, comment := range comments {
			review := comment.PullRequestReview.ID
			byReview[review] = append(byReview[review], node.lineComment(comment))
		}
		thread := forge.Thread{ID: node.ID, First: comments[0].comment(), Last: comments[len(comments)-1].comment()}
		if node.IsResolved {
			thread.ResolvedBy = new(node.ResolvedBy.actor())
		}
		if pull.State == forge.PullOpen {
			pull.Threads = append(pull.Threads, thread)
		}
	}
	for i, review := range pull.Reviews {
		pull.Reviews[i].Comments = byReview[review.ID]
	}
}

// lineComment has the lines as they were first commented on, which no push changes.
func (t threadNode) lineComment(c threadCommentNode) forge.LineComment {
	said := c.comment()
	comment := forge.LineComment{
		ID: c.ID, Thread: t.ID, Author: said.Author, At: said.At, Edited: said.Edited,
		Path: t.Path, Line: t.OriginalLine, Old: t.DiffSide == "LEFT", Body: c.Body,
	}
	if first := t.Comments.Nodes[0]; first.ID != c.ID {
		comment.Answers = first.ID
	}
	if t.OriginalStartLine < t.OriginalLine {
		comment.StartLine = t.OriginalStartLine
	}
	return comment
}
