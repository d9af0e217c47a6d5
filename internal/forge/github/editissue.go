package github

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	rest "github.com/google/go-github/v93/github"

	"github.com/andon/andon/internal/forge"
)

// CreateIssue opens an issue.
func (f *Forge) CreateIssue(ctx context.Context, title, body string) (int, error) {
	title, body = fitLine(title, maxTitle), fitBody(body)
	var number int
	var id string
	err := f.write(ctx, func() (*rest.Response, error) {
		issue, response, err := f.client.Issues.Create(ctx, f.opts.Owner, f.opts.Repo, rest.CreateIssueRequest{Title: title, Body: &body})
		number, id = issue.GetNumber(), issue.GetNodeID()
		return response, err
	}, func(since func() time.Time) (bool, error) {
		var data struct {
			Repository struct{ Issues page[issueNode] }
		}
		newest := list{"Repository", "issues(%s, orderBy: {field: CREATED_AT, direction: DESC})", "id number title body createdAt viewerDidAuthor"}
		err := f.query(ctx, f.inRepository(newOperation("query NewIssues"), "repository", newest.first()), &data)
		for _, issue := range data.Repository.Issues.Nodes {
			if issue.ViewerDidAuthor && !issue.CreatedAt.Before(since()) && f.known.issues.get(issue.Number) == "" &&
				forge.SameText(issue.Title, title) && forge.SameText(issue.Body, body) {
				number, id = issue.Number, issue.ID
				return true, nil
			}
		}
		return false, err
	})
	if err != nil {
		return 0, f.explain("open an issue", writesIssues, err)
	}
	f.known.issues.set(number, id)
	return number, nil
}

// EditIssue sends the whole edit as one request. GitHub runs its parts in order
// but does not stop at one that fails: when the comment is gone, the rest of
// the edit has still been made.
func (f *Forge) EditIssue(ctx context.Context, edit forge.IssueEdit) (forge.Comment, error) {
	e := issueEdit{Forge: f, left: edit}
	err := e.send(ctx)
	if len(e.stale) > 0 {
		// Someone deleted or renamed a label since it was read.
		again := issueEdit{Forge: f, left: forge.IssueEdit{
			Number: edit.Number, AddLabels: edit.AddLabels, PullLabels: edit.PullLabels, RemoveLabels: edit.RemoveLabels,
		}}
		if againErr := again.send(ctx); againErr != nil {
			err = againErr
		} else if len(again.stale) > 0 {
			err = fmt.Errorf("the label %q keeps changing", again.stale[0])
		}
	}
	if f.known.pulls.get(edit.Number) != "" {
		return e.comment, f.explain("edit pull request #"+strconv.Itoa(edit.Number), writesPulls, err)
	}
	return e.comment, f.explain("edit issue #"+strconv.Itoa(edit.Number), writesIssues, err)
}

// issueEdit is an edit under way.
type issueEdit struct {
	*Forge
	// left is what has not been seen to take effect.
	left     forge.IssueEdit
	issueID  string
	labelIDs map[string]string
	comment  forge.Comment
	// stale are the labels whose ids turned out to be out of date.
	stale []string
}

// editPart is the answer to any one part of an edit.
type editPart struct {
	Labelable    struct{ Labels page[labelNode] }
	CommentEdge  struct{ Node commentNode }
	IssueComment commentNode
}

func pullLabelAlias(i int) string { return fmt.Sprint("pullLabel", i) }

func (e *issueEdit) send(ctx context.Context) error {
	if err := e.learnIDs(ctx, e.left); err != nil {
		return err
	}
	// Copied, since a concurrent edit may forget them.
	e.issueID, e.labelIDs = e.known.itemID(e.left.Number), map[string]string{}
	names := append(labelNames(e.left.AddLabels), e.left.RemoveLabels...)
	for _, change := range e.left.PullLabels {
		if names = append(names, change.Label.Name); e.known.pulls.get(change.Pull) == "" {
			return fmt.Errorf("pull request #%d: %w", change.Pull, forge.ErrNotFound)
		}
	}
	for _, name := range names {
		e.labelIDs[name] = e.known.labels.get(fold(name))
	}
	var data map[string]editPart
	err := e.write(ctx, func() (*rest.Response, error) {
		if o := e.mutation(); len(o.fields) > 0 {
			return e.post(ctx, o, &data)()
		}
		return nil, nil
	}, func(since func() time.Time) (bool, error) {
		// Only a new comment would be doubled. The other parts are simply sent again.
		return false, e.findComment(ctx, since)
	})
	for _, node := range []commentNode{data["create"].CommentEdge.Node, data["update"].IssueComment} {
		if node.ID != "" {
			e.comment = node.comment()
		}
	}
	if id := data["create"].CommentEdge.Node.ID; id != "" {
		e.known.lastComments.set(e.left.Number, id)
	}
	e.confirm(data["add"], labelNames(e.left.AddLabels)...)
	for i, change := range e.left.PullLabels {
		e.confirm(data[pullLabelAlias(i)], change.Label.Name)
	}
	return ignoring(err, e.absorb)
}

// confirm looks for added labels in the result. A renamed label keeps its id,
// so nothing else shows that it is another label now.
func (e *issueEdit) confirm(result editPart, names ...string) {
	now := result.Labelable.Labels.Nodes
	for _, name := range names {
		if len(now) > 0 && !slices.ContainsFunc(now, func(l labelNode) bool { return fold(l.Name) == fold(name) }) {
			e.forget(name)
		}
	}
}

func (e *issueEdit) mutation() *operation {
	o, edit := newOperation("mutation EditIssue"), e.left
	issue := func() string { return o.id(e.issueID) }
	if edit.Body != nil && e.known.pulls.get(edit.Number) != "" {
		o.add("body: updatePullRequest(input: {pullRequestId: %s, body: %s}) { clientMutationId }", issue(), o.text(fitBody(*edit.Body)))
	} else if edit.Body != nil {
		o.add("body: updateIssue(input: {id: %s, body: %s}) { clientMutationId }", issue(), o.text(fitBody(*edit.Body)))
	}
	var ids []string
	for _, label := range edit.AddLabels {
		ids = append(ids, o.id(e.labelIDs[label.Name]))
	}
	if len(ids) > 0 {
		o.add("add: %s", addLabels(issue(), ids...))
	}
	for i, change := range edit.PullLabels {
		pull, label := e.known.pulls.get(change.Pull), e.labelIDs[change.Label.Name]
		if !change.Remove {
			o.add("%s: %s", pullLabelAlias(i), addLabels(o.id(pull), o.id(label)))
		} else if label != "" {
			o.add("%s: %s", pullLabelAlias(i), removeLabel(o.id(pull), o.id(label)))
		}
	}
	switch comment := edit.Comment; {
	case comment == nil:
	case comment.ID == "":
		o.add("create: addComment(input: {subjectId: %s, body: %s}) { commentEdge { node { %s } } }",
			issue(), o.text(fitBody(comment.Body)), commentFields)
	default:
		o.add("update: updateIssueComment(input: {id: %s, body: %s}) { issueComment { %s } }",
			o.id(comment.ID), o.text(fitBody(comment.Body)), commentFields)
	}
	for i, id := range edit.Acknowledge {
		o.add("react%d: addReaction(input: {subjectId: %s, content: EYES}) { clientMutationId }", i, o.id(id))
	}
	// One at a time, so that a label that is gone does not keep the others on.
	for i, name := range edit.RemoveLabels {
		if id := e.labelIDs[name]; id != "" {
			o.add("remove%d: %s", i, removeLabel(issue(), o.id(id)))
		}
	}
	for i, id := range edit.DeleteComments {
		o.add("delete%d: deleteIssueComment(input: {id: %s}) { clientMutationId }", i, o.id(id))
	}
	switch {
	case edit.Close && e.known.pulls.get(edit.Number) != "":
		o.add("close: closePullRequest(input: {pullRequestId: %s}) { clientMutationId }", issue())
	case edit.Close:
		o.add("close: closeIssue(input: {issueId: %s}) { clientMutationId }", issue())
	case edit.Reopen:
		o.add("reopen: reopenIssue(input: {issueId: %s}) { clientMutationId }", issue())
	}
	return o
}

func addLabels(item string, labels ...string) string {
	return fmt.Sprintf("addLabelsToLabelable(input: {labelableId: %s, labelIds: [%s]}) { labelable { %s } }",
		item, strings.Join(labels, ", "), labelsOf("Labelable").first())
}

func removeLabel(item, label string) string {
	return fmt.Sprintf("removeLabelsFromLabelable(input: {labelableId: %s, labelIds: [%s]}) { clientMutationId }", item, label)
}

// absorb deals with the parts that failed because a label or comment is gone.
func (e *issueEdit) absorb(p problem) bool {
	if p.Type != "NOT_FOUND" {
		return false
	}
	part := p.step(0)
	if index, ok := strings.CutPrefix(part, "remove"); ok {
		if i, err := strconv.Atoi(index); err == nil && i >= 0 && i < len(e.left.RemoveLabels) {
			e.forget(e.left.RemoveLabels[i])
			return true
		}
	}
	for i, change := range e.left.PullLabels {
		if part == pullLabelAlias(i) {
			e.forget(change.Label.Name)
			return true
		}
	}
	if part == "add" {
		e.forget(labelNames(e.left.AddLabels)...)
		return true
	}
	return strings.HasPrefix(part, "delete") || strings.HasPrefix(part, "react")
}

func (e *issueEdit) forget(labels ...string) {
	for _, name := range labels {
		e.known.labels.forget(fold(name))
	}
	// The next attempt then starts with a look-up, which also shows whether the issue is what is gone.
	e.known.issues.forget(e.left.Number)
	e.stale = append(e.stale, labels...)
}

// findComment takes a new comment out of the edit if it is already on the issue.
func (e *issueEdit) findComment(ctx context.Context, since func() time.Time) error {
	if e.left.Comment == nil || e.left.Comment.ID != "" {
		return nil
	}
	var data struct{ Repository struct{ Issue issueNode } }
	newest := commentsOf("Issue").page("last: 100")
	field := fmt.Sprintf("issue: %s { ... on Issue { %s } ... on PullRequest { %[2]s } }", byNumber(e.left.Number), newest)
	if err := e.query(ctx, e.inRepository(newOperation("query NewComments"), "repository", field), &data); err != nil {
		return err
	}
	body := fitBody(e.left.Comment.Body)
	for _, node := range slices.Backward(data.Repository.Issue.Comments.Nodes) {
		if node.ID == e.known.lastComments.get(e.left.Number) {
			break
		}
		if node.ViewerDidAuthor && !node.CreatedAt.Before(since()) && forge.SameText(node.Body, body) {
			e.known.lastComments.set(e.left.Number, node.ID)
			e.comment, e.left.Comment = node.comment(), nil
			break
		}
	}
	return nil
}
