package github

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	rest "github.com/google/go-github/v93/github"

	"github.com/andon/andon/internal/forge"
)

// EditPull sends the whole edit as one request.
func (f *Forge) EditPull(ctx context.Context, edit forge.PullEdit) error {
	return f.explain(fmt.Sprintf("edit pull request #%d", edit.Number), writesPulls, f.editPull(ctx, edit))
}

func (f *Forge) editPull(ctx context.Context, edit forge.PullEdit) error {
	if f.known.pulls.get(edit.Number) == "" {
		if _, err := f.pullNow(ctx, edit.Number, ""); err != nil {
			return err
		}
	}
	err := f.write(ctx, func() (*rest.Response, error) {
		if o := pullMutation(f.known.pulls.get(edit.Number), edit); len(o.fields) > 0 {
			return f.post(ctx, o, &struct{}{})()
		}
		return nil, nil
	}, func(since func() time.Time) (bool, error) {
		left, err := f.leftOf(ctx, edit, since)
		edit = left
		return err == nil && len(pullMutation("", left).fields) == 0, err
	})
	return ignoring(err, func(p problem) bool {
		return p.Type == "NOT_FOUND" && (strings.HasPrefix(p.step(0), "reply") || strings.HasPrefix(p.step(0), "resolve"))
	})
}

func pullMutation(id string, edit forge.PullEdit) *operation {
	o := newOperation("mutation EditPull")
	if edit.Dequeue {
		o.add("dequeue: dequeuePullRequest(input: {id: %s}) { clientMutationId }", o.id(id))
	}
	if edit.Body != nil {
		o.add("body: updatePullRequest(input: {pullRequestId: %s, body: %s}) { clientMutationId }", o.id(id), o.text(fitBody(*edit.Body)))
	}
	if edit.Draft != nil {
		mutation := "markPullRequestReadyForReview"
		if *edit.Draft {
			mutation = "convertPullRequestToDraft"
		}
		o.add("draft: %s(input: {pullRequestId: %s}) { clientMutationId }", mutation, o.id(id))
	}
	for i, reply := range edit.Replies {
		thread := o.id(reply.Thread)
		if reply.Body != "" {
			o.add("reply%d: addPullRequestReviewThreadReply(input: {pullRequestReviewThreadId: %s, body: %s}) { clientMutationId }",
				i, thread, o.text(fitBody(reply.Body)))
		}
		if reply.Resolve {
			o.add("resolve%d: resolveReviewThread(input: {threadId: %s}) { clientMutationId }", i, thread)
		}
	}
	if edit.Close {
		o.add("close: closePullRequest(input: {pullRequestId: %s}) { clientMutationId }", o.id(id))
	}
	return o
}

// leftOf is an edit without the parts that have taken effect.
func (f *Forge) leftOf(ctx context.Context, edit forge.PullEdit, since func() time.Time) (forge.PullEdit, error) {
	now, err := f.pullNow(ctx, edit.Number, "")
	if err != nil {
		return edit, err
	}
	if edit.Body != nil && forge.SameText(now.Body, fitBody(*edit.Body)) {
		edit.Body = nil
	}
	if edit.Draft != nil && now.IsDraft == *edit.Draft {
		edit.Draft = nil
	}
	edit.Close = edit.Close && now.State == "OPEN"
	if len(edit.Replies) == 0 {
		return edit, nil
	}
	threads, err := f.threads(ctx, []threaded{{edit.Number, now.ID, 100}})
	if err != nil {
		return edit, err
	}
	var left []forge.ThreadReply
	for _, reply := range edit.Replies {
		i := slices.IndexFunc(threads[edit.Number], func(t threadNode) bool { return t.ID == reply.Thread })
		if i < 0 {
			continue
		}
		thread := threads[edit.Number][i]
		if slices.ContainsFunc(thread.Comments.Nodes[1:], func(c threadCommentNode) bool {
			return c.ViewerDidAuthor && !c.CreatedAt.Before(since()) && forge.SameText(c.Body, fitBody(reply.Body))
		}) {
			reply.Body = ""
		}
		if reply.Body != "" || reply.Resolve && !thread.IsResolved {
			left = append(left, reply)
		}
	}
	edit.Replies = left
	return edit, nil
}
