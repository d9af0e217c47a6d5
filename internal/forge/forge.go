// Package forge holds the forge-neutral types and the interface that every
// forge adapter implements. Reads return aggregates; files, diffs and
// conflicts come from git, not from here.
package forge

import (
	"context"
	"time"
)

// Forge is one repository on one forge. Its methods are safe for concurrent use.
type Forge interface {
	// Issues reads each issue whole, in the order asked. A number that is not
	// an issue (a pull request, deleted, transferred) is left out.
	Issues(ctx context.Context, queries []IssueQuery) (Repository, []Issue, error)
	// Candidates lists the open issues that carry label or were opened at or
	// after since. A zero since lists by label alone.
	Candidates(ctx context.Context, label string, since time.Time) ([]int, error)
	// Role is a person's real role in the repository; RoleNone for a stranger.
	Role(ctx context.Context, login string) (Role, error)

	CreateIssue(ctx context.Context, title, body string) (number int, err error)
	// EditIssue applies edit in the order of its fields, and returns the
	// comment that it wrote, if any.
	EditIssue(ctx context.Context, edit IssueEdit) (Comment, error)

	// CreatePull fails with ErrExists if the branch has an open pull request.
	CreatePull(ctx context.Context, pull NewPull) (Pull, error)
	EditPull(ctx context.Context, edit PullEdit) error
	// Review posts one review that neither approves nor blocks. If a line
	// comment lies outside the diff, it posts nothing and fails with ErrAnchor.
	Review(ctx context.Context, review NewReview) error
	SetStatus(ctx context.Context, commit string, status Check) error
	// Merge merges by a method that the repository allows. It fails with
	// ErrMoved unless the pull request still ends at merge.Head.
	Merge(ctx context.Context, merge Merge) error
}

// Remote says how git reaches a repository.
type Remote struct {
	URL string
	// Authorization is the value of the HTTP header, sent to URL alone.
	Authorization string
	// DefaultRef is the name under which the remote serves its default branch.
	DefaultRef string
	// ObjectFormat is "sha256" for a repository that does not use SHA-1.
	ObjectFormat string
}

// IssueQuery names an issue, and the branches whose pull requests belong to it.
type IssueQuery struct {
	Number   int
	Branches []string
}

// IssueEdit is a set of changes to one issue, which a forge may send together.
// The order matters after a crash: a state that the comment names is always
// one whose label is on the issue.
type IssueEdit struct {
	Number int
	// AddLabels creates any label that the repository lacks.
	AddLabels []Label
	// Comment replaces the comment with this ID, or is a new one if it has
	// none. A comment that has been deleted gives ErrNotFound.
	Comment *CommentEdit
	// RemoveLabels and DeleteComments ignore what is already gone.
	RemoveLabels   []string
	DeleteComments []string
	Close          bool
}

// CommentEdit is the text of a new or existing comment.
type CommentEdit struct {
	ID   string
	Body string
}

// Label is a label and the looks that it gets when it has to be created.
type Label struct {
	Name        string
	Color       string // six hex digits
	Description string
}

// NewPull opens a pull request between two branches of the repository.
type NewPull struct {
	Title, Body  string
	Branch, Base string
	Draft        bool
}

// PullEdit changes the fields of a pull request that are set.
type PullEdit struct {
	Number int
	Body   *string
	Draft  *bool
	Close  bool
}

// NewReview is a review of one commit of a pull request.
type NewReview struct {
	Pull     int
	Commit   string
	Body     string
	Comments []LineComment
}

// LineComment is attached to a line of the new side of the diff.
type LineComment struct {
	Path string
	Line int
	Body string
}

// Merge names the pull request to merge and the commit that was approved.
type Merge struct {
	Pull        int
	Head        string
	Title, Body string
}
