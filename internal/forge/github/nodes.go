package github

import (
	"slices"
	"strings"
	"time"

	"github.com/andon/andon/internal/forge"
)

// Each selection here stands beside the type that it decodes into.

const actorFields = `{ __typename login }`

type actorNode struct {
	Type  string `json:"__typename"`
	Login string
}

// actor allows for the "[bot]" that GraphQL leaves off a Bot, but not off a bot
// in a field that can only hold a User.
func (a actorNode) actor() forge.Actor {
	if a.Type == "Bot" || strings.HasSuffix(a.Login, "[bot]") {
		return forge.Actor{Login: strings.TrimSuffix(a.Login, "[bot]") + "[bot]", Bot: true}
	}
	return forge.Actor{Login: a.Login}
}

const labelFields = `id name`

type labelNode struct{ ID, Name string }

const commentFields = `id body createdAt lastEditedAt viewerDidAuthor author ` + actorFields + ` editor ` + actorFields

type commentNode struct {
	ID, Body                string
	CreatedAt, LastEditedAt time.Time
	ViewerDidAuthor         bool
	Author, Editor          actorNode
}

func (c commentNode) comment() forge.Comment {
	comment := forge.Comment{ID: c.ID, Body: c.Body, Author: c.Author.actor(), At: c.CreatedAt}
	if !c.LastEditedAt.IsZero() {
		comment.Edited = &forge.Edit{By: c.Editor.actor(), At: c.LastEditedAt}
	}
	return comment
}

func comments(nodes []commentNode) []forge.Comment {
	var all []forge.Comment
	for _, node := range nodes {
		if node.ID != "" {
			all = append(all, node.comment())
		}
	}
	return all
}

const eventFields = `__typename
	... on LabeledEvent { id createdAt actor ` + actorFields + ` label { ` + labelFields + ` } }
	... on UnlabeledEvent { id createdAt actor ` + actorFields + ` label { ` + labelFields + ` } }
	... on ClosedEvent { closer { ... on PullRequest { id } ... on Commit { oid } } }
	... on RenamedTitleEvent { id createdAt actor ` + actorFields + ` }`

type eventNode struct {
	Type      string `json:"__typename"`
	ID        string
	CreatedAt time.Time
	Actor     actorNode
	Label     labelNode
	Closer    struct{ ID, OID string }
}

const revisionFields = `editedAt editor ` + actorFields

type revisionNode struct {
	EditedAt time.Time
	Editor   actorNode
}

// The lists that an Issue and a PullRequest both have.
func labelsOf(kind string) list    { return list{kind, "labels(%s)", labelFields} }
func commentsOf(kind string) list  { return list{kind, "comments(%s)", commentFields} }
func revisionsOf(kind string) list { return list{kind, "userContentEdits(%s)", revisionFields} }
func eventsOf(kind string) list {
	return list{kind, "timelineItems(%s, itemTypes: [LABELED_EVENT, UNLABELED_EVENT, RENAMED_TITLE_EVENT, CLOSED_EVENT])", eventFields}
}

const itemFields = `__typename id number url title body state createdAt viewerDidAuthor author ` + actorFields

func itemLists(kind string) string {
	return labelsOf(kind).first() + commentsOf(kind).first() + eventsOf(kind).first()
}

func editHistory(kind string) string { return " includesCreatedEdit " + revisionsOf(kind).first() }

// itemNode is what issues and pull requests share.
type itemNode struct {
	Type                                 string `json:"__typename"`
	ID, URL, Title, Body, State          string
	Number                               int
	CreatedAt                            time.Time
	IncludesCreatedEdit, ViewerDidAuthor bool
	Author                               actorNode
	Labels                               page[labelNode]
	Comments                             page[commentNode]
	UserContentEdits                     page[revisionNode]
	TimelineItems                        page[eventNode]
}

func (n *itemNode) issue() forge.Issue {
	issue := forge.Issue{
		Number: n.Number, URL: n.URL, Title: n.Title, Body: n.Body, Author: n.Author.actor(),
		Open: n.State == "OPEN", CreatedAt: n.CreatedAt, Comments: comments(n.Comments.Nodes),
	}
	for _, label := range n.Labels.Nodes {
		issue.Labels = append(issue.Labels, label.Name)
	}
	oldestFirst := func(a, b forge.Edit) int { return a.At.Compare(b.At) }
	for _, revision := range slices.Backward(n.UserContentEdits.Nodes) {
		issue.Edits = append(issue.Edits, forge.Edit{By: revision.Editor.actor(), At: revision.EditedAt})
	}
	// Once a body has been edited, its original text is listed as a revision too.
	if slices.SortStableFunc(issue.Edits, oldestFirst); n.IncludesCreatedEdit && len(issue.Edits) > 1 {
		issue.Edits = issue.Edits[1:]
	}
	for _, event := range n.TimelineItems.Nodes {
		switch {
		case event.Type == "RenamedTitleEvent":
			issue.Edits = append(issue.Edits, forge.Edit{By: event.Actor.actor(), At: event.CreatedAt})
		case event.Label.Name != "":
			issue.LabelEvents = append(issue.LabelEvents, forge.LabelEvent{
				ID: event.ID, Label: event.Label.Name, Added: event.Type == "LabeledEvent", By: event.Actor.actor(), At: event.CreatedAt,
			})
		}
	}
	slices.SortStableFunc(issue.Edits, oldestFirst)
	return issue
}

var issueClosers = list{"Issue", "closedByPullRequestsReferences(%s)", "number state headRefName isCrossRepository repository { id } author " + actorFields}

func issueFragment() string {
	return "fragment Issue on Issue { " + itemFields + "\n" + itemLists("Issue") + editHistory("Issue") +
		" closers: " + issueClosers.page("first: 10") + " }\n"
}

type issueNode struct {
	itemNode
	Closers page[closerNode]
}

type closerNode struct {
	Number             int
	State, HeadRefName string
	IsCrossRepository  bool
	Repository         struct{ ID string }
	Author             actorNode
}

// closers leaves out pull requests to other repositories, whose numbers mean nothing here.
func (n *issueNode) closers(repositoryID string) []forge.Closer {
	var closers []forge.Closer
	for _, node := range n.Closers.Nodes {
		if node.State != "OPEN" || node.Repository.ID != repositoryID {
			continue
		}
		closer := forge.Closer{Number: node.Number, Author: node.Author.actor()}
		if !node.IsCrossRepository {
			closer.Branch = node.HeadRefName
		}
		closers = append(closers, closer)
	}
	slices.SortFunc(closers, func(a, b forge.Closer) int { return a.Number - b.Number })
	return closers
}

// closedBy allows for a keyword in the merge's message, which makes the commit the closer.
func (n *issueNode) closedBy(pull pullNode) bool {
	for _, event := range slices.Backward(n.TimelineItems.Nodes) {
		if event.Type == "ClosedEvent" {
			return n.State != "OPEN" && (event.Closer.ID == pull.ID || event.Closer.OID != "" && event.Closer.OID == pull.MergeCommit.OID)
		}
	}
	return false
}

const reviewFields = commentFields + ` state submittedAt commit { oid }`

type reviewNode struct {
	commentNode
	State       string
	SubmittedAt time.Time
	Commit      struct{ OID string }
}

func (r reviewNode) review() forge.Review {
	verdict := forge.Commented
	switch r.State {
	case "APPROVED":
		verdict = forge.Approved
	case "CHANGES_REQUESTED":
		verdict = forge.ChangesRequested
	}
	return forge.Review{
		ID: r.ID, Body: r.Body, Author: r.Author.actor(), Verdict: verdict, Dismissed: r.State == "DISMISSED",
		Commit: r.Commit.OID, At: r.SubmittedAt, Edited: r.comment().Edited,
	}
}

var pullReviews = list{"PullRequest", "reviews(%s)", reviewFields}

const pullFields = itemFields + ` isDraft isCrossRepository isInMergeQueue isMergeQueueEnabled headRefName headRefOid baseRefName mergeCommit { oid }`

func pullFragment() string {
	return `fragment Pull on PullRequest { ` + pullFields + "\n" + itemLists("PullRequest") + pullReviews.first() +
		` mergeStateStatus reviewThreads { totalCount } commits(last: 1) { nodes { commit { ` + commitFields() + " } } } }\n"
}

// pullAsIssueFragment is for a pull request that was asked for by its number.
func pullAsIssueFragment() string {
	return "fragment PullAsIssue on PullRequest { ...Pull" + editHistory("PullRequest") + " closingIssuesReferences { totalCount } }\n"
}

type pullNode struct {
	itemNode
	HeadRefName, HeadRefOID, BaseRefName   string
	MergeStateStatus                       string
	MergeCommit                            struct{ OID string }
	IsDraft, IsCrossRepository             bool
	IsInMergeQueue, IsMergeQueueEnabled    bool
	Reviews                                page[reviewNode]
	Commits                                page[struct{ Commit commitNode }]
	ReviewThreads, ClosingIssuesReferences struct{ TotalCount int }
}

// pull leaves out the checks and the threads.
func (n *pullNode) pull() forge.Pull {
	item := n.issue()
	pull := forge.Pull{
		Number: n.Number, URL: n.URL, Title: n.Title, Body: n.Body, Branch: n.HeadRefName, Base: n.BaseRefName,
		Head: n.HeadRefOID, State: forge.PullState(strings.ToLower(n.State)), Draft: n.IsDraft, Author: item.Author,
		Fork: n.IsCrossRepository, ClosesIssue: n.ClosingIssuesReferences.TotalCount > 0, Queued: n.IsInMergeQueue,
		Behind: n.MergeStateStatus == "BEHIND", Labels: item.Labels, LabelEvents: item.LabelEvents, Comments: item.Comments,
	}
	for _, review := range n.Reviews.Nodes {
		if review.ID != "" && review.State != "PENDING" {
			pull.Reviews = append(pull.Reviews, review.review())
		}
	}
	// GitHub lists reviews by when they were begun.
	slices.SortStableFunc(pull.Reviews, func(a, b forge.Review) int { return a.At.Compare(b.At) })
	return pull
}
