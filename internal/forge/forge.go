// Package forge holds the forge-neutral types and the interface that every
// forge adapter implements. Reads return aggregates; files, diffs and
// conflicts come from git, not from here.
package forge

import (
	"context"
	"strconv"
	"time"
)

// Forge is one repository on one forge. Its methods are safe for concurrent use.
type Forge interface {
	// Issues reads each issue whole, in the order asked. A number that has been
	// deleted or transferred is left out. One that is a pull request's is read
	// as an issue with IsPull set.
	Issues(ctx context.Context, queries []IssueQuery) (Repository, []Issue, error)
	// Candidates lists the open issues that carry any of the labels or were
	// opened at or after since. A zero since lists by label alone.
	Candidates(ctx context.Context, labels []string, since time.Time) ([]int, error)
	// Search finds some issues, open or closed, whose title has any of the words.
	Search(ctx context.Context, words []string) ([]Match, error)
	// Role is a person's real role in the repository. A stranger has RoleRead
	// if it is public, and otherwise RoleNone.
	Role(ctx context.Context, login string) (Role, error)
	// InTeam reports whether a person belongs to "team" in the repository's
	// organization, or to "organization/team". A token that cannot see the
	// team gives a *RefusedError, not a no.
	InTeam(ctx context.Context, team, login string) (bool, error)

	CreateIssue(ctx context.Context, title, body string) (number int, err error)
	// EditIssue applies edit in the order of its fields, and returns the
	// comment that it wrote, if any.
	EditIssue(ctx context.Context, edit IssueEdit) (Comment, error)

	// CreatePull fails with ErrExists if the branch has an open pull request.
	CreatePull(ctx context.Context, pull NewPull) (Pull, error)
	EditPull(ctx context.Context, edit PullEdit) error
	// Review posts one review. If a line comment lies outside the diff, it
	// posts nothing and fails with ErrAnchor.
	Review(ctx context.Context, review NewReview) error
	SetStatus(ctx context.Context, commit string, status Check) error
	// Merge merges by a method that the repository allows. It fails with
	// ErrMoved unless the pull request still ends at merge.Head. Where the base
	// has a merge queue it joins that instead, and gives ErrQueued.
	Merge(ctx context.Context, merge Merge) error
}

// CI is a forge that has CI of its own.
type CI interface {
	// Checks are those on any commit.
	Checks(ctx context.Context, commit string) ([]Check, error)
	// Rerun runs a failed check again. It and Log fail with
	// errors.ErrUnsupported for a check that the forge did not run.
	Rerun(ctx context.Context, check Check) error
	// Log is the last megabyte at most of what a check printed.
	Log(ctx context.Context, check Check) (string, error)
}

// PullLister is a forge where other people open pull requests.
type PullLister interface {
	// OpenPulls lists the open ones, drafts aside, that were updated at or after since.
	OpenPulls(ctx context.Context, since time.Time) ([]int, error)
}

// RunCounter is a forge that can count a workflow's runs.
type RunCounter interface {
	// CountRuns counts those of a workflow file that began after from and up to to, and that passed or failed.
	CountRuns(ctx context.Context, workflow string, from, to time.Time) (passed, failed int, err error)
}

// LabelMaker is a forge where people choose labels from those that exist.
type LabelMaker interface {
	// MakeLabels creates those that the repository lacks.
	MakeLabels(ctx context.Context, labels []Label) error
}

// Remote says how git reaches a repository.
type Remote struct {
	URL string
	// Credential, if there is one, is sent to URL alone. PushCredential, if
	// set, takes its place in pushes.
	Credential, PushCredential Credential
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
	// Body replaces the issue's own text.
	Body *string
	// AddLabels creates any label that the repository lacks.
	AddLabels []Label
	// Foreseen labels will be needed later. If any label has to be created now,
	// a forge that can make these in the same request does so.
	Foreseen []Label
	// PullLabels go on the issue's pull requests, and are created likewise.
	PullLabels []PullLabel
	// Comment replaces the comment with this ID, or is a new one if it has
	// none. A comment that has been deleted gives ErrNotFound.
	Comment *CommentEdit
	// Acknowledge puts the "eyes" reaction on comments of the issue or of its
	// pull requests. It, RemoveLabels and DeleteComments ignore what is gone.
	Acknowledge    []string
	RemoveLabels   []string
	DeleteComments []string
	Close, Reopen  bool
}

// PullLabel is a label to add to a pull request, or to take off it.
type PullLabel struct {
	Pull   int
	Label  Label
	Remove bool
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
	// Dequeue takes it out of the merge queue.
	Dequeue bool
	// Replies go in threads. One that is gone is ignored.
	Replies []ThreadReply
	Close   bool
}

// ThreadReply is a reply in a thread, which with Resolve is then marked resolved.
type ThreadReply struct {
	Thread, Body string
	Resolve      bool
}

// NewReview is a review of one commit of a pull request.
type NewReview struct {
	Pull   int
	Commit string
	Body   string
	// Verdict is Commented if empty. Nobody may give another on their own pull request.
	Verdict  Verdict
	Comments []LineComment
}

// LineComment is attached to a line of the diff.
type LineComment struct {
	// These are set on one that was read. Thread is empty if the forge cannot
	// answer in one, and Answers is the ID of the comment that began it, if another did.
	ID, Thread, Answers string
	// Author need not be the review's: Gitea files a reply under the review that it answers.
	Author Actor
	At     time.Time
	Edited *Edit

	Path string
	Line int
	// StartLine, if set, makes it a range that ends at Line.
	StartLine int
	// Old means that the lines are numbered as in the old version of the file.
	Old  bool
	Body string
}

// Comment is the line comment without its place.
func (c LineComment) Comment() Comment {
	return Comment{ID: c.ID, Body: c.Body, Author: c.Author, At: c.At, Edited: c.Edited}
}

// Location is a place in a file, as people write it. Line 0 is the whole file.
func Location(path string, line int) string {
	if line > 0 {
		return path + ":" + strconv.Itoa(line)
	}
	return path
}

// Merge names the pull request to merge and the commit that was approved.
type Merge struct {
	Pull        int
	Head        string
	Title, Body string
}
