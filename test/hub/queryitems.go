package hub

import (
	"slices"
	"strconv"
	"strings"
	"time"
)

func (i *Issue) graphQLState() string {
	switch {
	case i.Open:
		return "OPEN"
	case i.Pull != nil && i.Pull.Merged:
		return "MERGED"
	}
	return "CLOSED"
}

// text is what GraphQL's Comment interface is made from.
type text struct {
	body, author string
	at           time.Time
	edits        []Edit
}

func (v *view) textField(t text, name string, a *args) any {
	switch name {
	case "body":
		return t.body
	case "author":
		return v.author(t.author)
	case "authorAssociation":
		return v.hub.association(t.author)
	case "viewerDidAuthor":
		return t.author == v.actor.login
	case "createdAt":
		return t.at
	case "includesCreatedEdit":
		return len(t.edits) > 0
	case "lastEditedAt", "editor":
		if len(t.edits) == 0 {
			return nil
		}
		last := t.edits[len(t.edits)-1]
		if name == "editor" {
			return v.author(last.By)
		}
		return last.At
	case "userContentEdits":
		// Newest first. The first edit also adds the original text as a revision.
		var revisions []Edit
		if len(t.edits) > 0 {
			revisions = append([]Edit{{t.author, t.at}}, t.edits...)
			slices.Reverse(revisions)
		}
		return connection("UserContentEdit", a, revisions, func(e Edit) *object {
			return fields("UserContentEdit", map[string]any{"editedAt": e.At, "editor": v.author(e.By)})
		})
	}
	return errUnserved
}

// item is an Issue or a PullRequest.
func (v *view) item(i *Issue) *object {
	if err := v.actor.mayRead(i.scope()); err != nil {
		return failed(err)
	}
	kind := "Issue"
	if i.Pull != nil {
		kind = "PullRequest"
	}
	return &object{kind, func(name string, a *args) any {
		switch name {
		case "id":
			return i.nodeID()
		case "number":
			return i.Number
		case "url":
			return v.hub.issueURL(i)
		case "title":
			return i.Title
		case "state":
			return i.graphQLState()
		case "updatedAt":
			return i.UpdatedAt
		case "repository":
			return v.repository()
		case "closedByPullRequestsReferences":
			return v.closers(i, a)
		case "closingIssuesReferences":
			return connection("Issue", a, v.closedBy(i), v.item)
		case "mergeStateStatus":
			if i.Open && v.hub.isBehind(i.Pull) {
				return "BEHIND"
			}
			return "UNKNOWN" // the other states are not worked out
		case "closed":
			return !i.Open
		case "labels":
			return connection("Label", a, i.Labels, func(name string) *object { return labelObject(*v.label(name)) })
		case "comments":
			return connection("IssueComment", a, i.Comments, func(c Comment) *object { return v.issueComment(i, c) })
		case "timelineItems":
			return v.timeline(kind, i, a)
		}
		if i.Pull != nil {
			if value, ok := v.pullField(i.Pull, name, a); ok {
				return value
			}
		}
		return v.textField(text{i.Body, i.Author, i.CreatedAt, i.Edits}, name, a)
	}}
}

// closedBy lists the issues linked to a pull request, which takes the default branch as its base.
func (v *view) closedBy(pull *Issue) []*Issue {
	if pull.Pull.Base != v.hub.defaultBranch {
		return nil
	}
	return slices.DeleteFunc(v.hub.mentioned(v.state, pull.Body), func(i *Issue) bool { return i.Pull != nil })
}

// closers has merged pull requests as well as open ones.
func (v *view) closers(issue *Issue, a *args) any {
	if err := v.actor.mayRead("pull-requests"); err != nil {
		return err
	}
	reference := "#" + strconv.Itoa(issue.Number)
	found := v.where(func(i *Issue) bool {
		return i.Pull != nil && (i.Open || i.Pull.Merged) && strings.Contains(i.Body, reference) && slices.Contains(v.closedBy(i), issue)
	})
	return connection("PullRequest", a, found, v.item)
}

func (v *view) issueComment(i *Issue, c Comment) *object {
	return &object{"IssueComment", func(name string, a *args) any {
		switch name {
		case "id":
			return nodeID("IC", c.ID)
		case "fullDatabaseId":
			return strconv.FormatInt(c.ID, 10)
		case "url":
			return v.hub.commentURL(i, c)
		case "updatedAt":
			return c.updatedAt()
		}
		return v.textField(text{c.Body, c.Author, c.At, c.Edits}, name, a)
	}}
}

var timelineTypes = map[string]string{
	"LABELED_EVENT": "LabeledEvent", "UNLABELED_EVENT": "UnlabeledEvent", "RENAMED_TITLE_EVENT": "RenamedTitleEvent",
	"CLOSED_EVENT": "ClosedEvent", "REOPENED_EVENT": "ReopenedEvent",
}

func (v *view) timeline(kind string, i *Issue, a *args) any {
	var wanted []string
	for _, name := range a.strings("itemTypes") {
		wanted = append(wanted, timelineTypes[name])
	}
	if len(wanted) == 0 || slices.Contains(wanted, "") {
		return errUnserved
	}
	events := slices.DeleteFunc(slices.Clone(i.Timeline), func(e TimelineEvent) bool { return !slices.Contains(wanted, e.Kind) })
	return connection(kind+"TimelineItems", a, events, func(e TimelineEvent) *object {
		values := map[string]any{
			"id": nodeID("E", e.ID), "actor": v.author(e.By), "createdAt": e.At, "previousTitle": e.From, "currentTitle": e.To,
		}
		if values["closer"] = nil; e.Closer.Pull != 0 {
			values["closer"] = v.item(v.issue(e.Closer.Pull))
		} else if e.Closer.Commit != "" {
			values["closer"] = v.commit(e.Closer.Commit)
		}
		if e.Kind == "LabeledEvent" || e.Kind == "UnlabeledEvent" {
			label := v.label(e.Label)
			if label == nil {
				return nil // the label has been deleted
			}
			values["label"] = labelObject(*label)
		}
		return fields(e.Kind, values)
	})
}

func (v *view) pullField(p *Pull, name string, a *args) (any, bool) {
	switch name {
	case "headRefName":
		return p.Branch, true
	case "baseRefName":
		return p.Base, true
	case "headRefOid":
		return p.Head, true
	case "baseRefOid":
		return p.BaseSHA, true
	case "isDraft":
		return p.Draft, true
	case "merged":
		return p.Merged, true
	case "isCrossRepository":
		return p.Fork, true
	case "isInMergeQueue":
		return p.Queued, true
	case "isMergeQueueEnabled":
		return v.hub.hasQueue(p), true
	case "reviewThreads":
		return v.threads(p, a), true
	case "mergeCommit":
		return v.commit(p.MergeCommit), true
	case "statusCheckRollup":
		return v.statusRollup(p.Head), true
	case "reviews":
		visible := slices.DeleteFunc(slices.Clone(p.Reviews), func(r Review) bool { return r.State == "PENDING" && r.Author != v.actor.login })
		return connection("PullRequestReview", a, visible, v.review), true
	case "commits":
		return v.pullCommits(p, a), true
	}
	return nil, false
}

func (v *view) pullCommits(p *Pull, a *args) any {
	commits := []string{p.Head}
	// A sweep asks for the last commit of hundreds of pull requests: that needs no git.
	if a.int("last") != 1 {
		out, err := v.hub.repo.git("rev-list", "--reverse", p.BaseSHA+".."+p.Head)
		if err != nil {
			return err
		}
		commits = strings.Fields(out)
	}
	return connection("PullRequestCommit", a, commits, func(oid string) *object {
		return fields("PullRequestCommit", map[string]any{"commit": v.commit(oid)})
	})
}

func (v *view) review(r Review) *object {
	return &object{"PullRequestReview", func(name string, a *args) any {
		switch name {
		case "id":
			return nodeID("PRR", r.ID)
		case "state":
			return r.State
		case "commit":
			return v.commit(r.Commit)
		case "submittedAt":
			if r.State == "PENDING" {
				return nil
			}
			return r.At
		}
		return v.textField(text{r.Body, r.Author, r.At, r.Edits}, name, a)
	}}
}
