package hub

import (
	"cmp"
	"slices"
)

// Thread is a line comment and the replies to it.
type Thread struct {
	ID int64
	// Anchor is the first comment, as its review sent it.
	Anchor     LineComment
	Comments   []ThreadComment
	ResolvedBy string // "" while it is open
}

// ThreadComment is a comment in a thread, and the review that it came with.
type ThreadComment struct {
	Comment
	Review int64
}

func (h *Hub) openThreads(pull *Pull, review Review) {
	for _, anchor := range review.Comments {
		first := ThreadComment{Comment{ID: h.nextID(), Body: anchor.Body, Author: review.Author, At: review.At}, review.ID}
		pull.Threads = append(pull.Threads, Thread{ID: h.nextID(), Anchor: anchor, Comments: []ThreadComment{first}})
	}
}

func (s *state) thread(id int64) (*Issue, *Thread) {
	for _, issue := range s.issues {
		if issue == nil || issue.Pull == nil {
			continue
		}
		if thread := find(issue.Pull.Threads, func(t Thread) bool { return t.ID == id }); thread != nil {
			return issue, thread
		}
	}
	return nil, nil
}

// lineComment is one to change, since a thread's comments are shared with its copies.
func (s *state) lineComment(id int64) (*Issue, *Comment) {
	for _, issue := range s.issues {
		for i := 0; issue != nil && issue.Pull != nil && i < len(issue.Pull.Threads); i++ {
			thread := &issue.Pull.Threads[i]
			if at := slices.IndexFunc(thread.Comments, func(c ThreadComment) bool { return c.ID == id }); at >= 0 {
				thread.Comments = slices.Clone(thread.Comments)
				return issue, &thread.Comments[at].Comment
			}
		}
	}
	return nil, nil
}

func (h *Hub) reply(a actor, issue *Issue, thread *Thread, body string) error {
	if err := cmp.Or(a.mayWrite("pull-requests", ""), filled("Body", body, maxBody)); err != nil {
		return err
	}
	review := Review{ID: h.nextID(), State: "COMMENTED", Author: a.login, Commit: issue.Pull.Head, At: h.Now(), Reply: true}
	issue.Pull.Reviews = append(issue.Pull.Reviews, review)
	comment := Comment{ID: h.nextID(), Body: body, Author: a.login, At: review.At}
	thread.Comments = append(slices.Clip(thread.Comments), ThreadComment{comment, review.ID})
	h.emitReview(a, issue, review, "submitted")
	return nil
}

// resolve raises no event, as none can start a workflow.
func resolve(a actor, issue *Issue, thread *Thread) error {
	// A token needs contents: write as well, which GitHub does not document.
	if err := cmp.Or(a.mayChange(issue, issue.Author, "write"), a.need("contents", "write")); err != nil {
		return err
	}
	thread.ResolvedBy = cmp.Or(thread.ResolvedBy, a.login)
	return nil
}

func (p Person) onThread(id int64, change func(*Issue, *Thread) error) error {
	return p.hub.write(func() error {
		issue, thread := p.hub.thread(id)
		if thread == nil {
			return notFound()
		}
		return change(issue, thread)
	})
}

// Reply adds a comment to a thread.
func (p Person) Reply(thread int64, body string) error {
	return p.onThread(thread, func(i *Issue, t *Thread) error { return p.hub.reply(p.actor, i, t, body) })
}

// EditLineComment rewrites the comment that began a thread.
func (p Person) EditLineComment(thread int64, body string) error {
	return p.onThread(thread, func(i *Issue, t *Thread) error {
		t.Comments = slices.Clone(t.Comments)
		first := &t.Comments[0]
		if err := p.actor.mayChange(i, first.Author, "write"); err != nil {
			return err
		}
		first.Body, first.Edits = body, append(slices.Clip(first.Edits), Edit{p.actor.login, p.hub.Now()})
		return nil
	})
}

// EditLastReview rewrites the text of a pull request's last review.
func (p Person) EditLastReview(number int, body string) error {
	return p.hub.write(func() error {
		issue := p.hub.issues[slices.IndexFunc(p.hub.issues, func(i *Issue) bool { return i != nil && i.Number == number })]
		last := &issue.Pull.Reviews[len(issue.Pull.Reviews)-1]
		if err := p.actor.mayChange(issue, last.Author, "write"); err != nil {
			return err
		}
		last.Body, last.Edits = body, append(slices.Clip(last.Edits), Edit{p.actor.login, p.hub.Now()})
		return nil
	})
}

// Resolve marks a thread resolved.
func (p Person) Resolve(thread int64) error {
	return p.onThread(thread, func(i *Issue, t *Thread) error { return resolve(p.actor, i, t) })
}

func (v *view) mutateThread(name string, in *args) (string, *object, error) {
	replying, argument := name == "addPullRequestReviewThreadReply", "threadId"
	if replying {
		argument = "pullRequestReviewThreadId"
	}
	id := in.string(argument)
	issue, thread := v.thread(key(id, "PRRT"))
	switch {
	case thread == nil:
		return "", nil, noNode(id)
	case replying:
		return "", nil, v.hub.reply(v.actor, issue, thread, in.string("body"))
	}
	return "", nil, resolve(v.actor, issue, thread)
}

func (p *Pull) pending(c ThreadComment) bool {
	return slices.ContainsFunc(p.Reviews, func(r Review) bool { return r.ID == c.Review && r.State == "PENDING" })
}

func (v *view) threads(p *Pull, a *args) any {
	visible := slices.DeleteFunc(slices.Clone(p.Threads), func(t Thread) bool {
		return t.Comments[0].Author != v.actor.login && p.pending(t.Comments[0])
	})
	return connection("PullRequestReviewThread", a, visible, func(t Thread) *object { return v.reviewThread(p, t) })
}

func (v *view) reviewThread(p *Pull, t Thread) *object {
	return &object{"PullRequestReviewThread", func(name string, a *args) any {
		switch name {
		case "id":
			return nodeID("PRRT", t.ID)
		case "path":
			return t.Anchor.Path
		case "diffSide":
			return cmp.Or(t.Anchor.Side, "RIGHT")
		case "originalLine":
			return t.Anchor.Line
		case "originalStartLine":
			return orNull(t.Anchor.StartLine)
		case "isResolved":
			return t.ResolvedBy != ""
		case "resolvedBy":
			if t.ResolvedBy == "" || v.hub.account(t.ResolvedBy).deleted {
				return nil
			}
			return fields("User", map[string]any{"login": t.ResolvedBy}) // even for a bot
		case "comments":
			return connection("PullRequestReviewComment", a, t.Comments, func(c ThreadComment) *object { return v.threadComment(p, c) })
		}
		return errUnserved
	}}
}

func (v *view) threadComment(p *Pull, c ThreadComment) *object {
	return &object{"PullRequestReviewComment", func(name string, a *args) any {
		switch name {
		case "id":
			return nodeID("PRRC", c.ID)
		case "state":
			if p.pending(c) {
				return "PENDING"
			}
			return "SUBMITTED"
		case "pullRequestReview":
			return v.review(*find(p.Reviews, func(r Review) bool { return r.ID == c.Review }))
		}
		return v.textField(text{c.Body, c.Author, c.At, c.Edits}, name, a)
	}}
}
