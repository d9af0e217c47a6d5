package forge

import (
	"strconv"
	"time"
)

// Repository is what a read says about the repository as a whole.
type Repository struct {
	DefaultBranch string
	// Viewer is the login that Andon acts as.
	Viewer string
	// OpenPulls counts open pull requests from branches under BranchPrefix.
	OpenPulls int
	// RunsCI is false where no CI can ever report, as on the local forge.
	RunsCI bool
	// Now is the forge's clock at the time of the read.
	Now time.Time
}

// BranchPrefix starts the name of every branch that Andon makes.
const BranchPrefix = "andon/"

// Actor is whoever did something. A bot's login ends in "[bot]" however the
// forge spells it; a deleted account has an empty login.
type Actor struct {
	Login string
	Bot   bool
}

// Issue is an issue with all that hangs on it. Lists are complete, oldest first.
type Issue struct {
	Number      int
	URL         string
	Title, Body string
	Author      Actor
	Open        bool
	CreatedAt   time.Time
	// IsPull means that the number is a pull request's. Pulls then holds that
	// alone, fork or not, and its comments and labels are here, not there.
	IsPull bool
	// Edits are the changes to title and body since the issue was opened.
	Edits       []Edit
	Labels      []string
	LabelEvents []LabelEvent
	Comments    []Comment
	// Pulls come from the branches asked for, and never from a fork.
	Pulls []Pull
	// Closers are the open pull requests, anyone's, that say they close the
	// issue. One that only mentions it is not among them.
	Closers []Closer
	// ClosedBy is the pull request whose merge closed the issue, while it stays
	// closed. A forge need know it only if that is one of Pulls.
	ClosedBy int
}

// Closer is a pull request that would close an issue.
type Closer struct {
	Number int
	Author Actor
	// Branch is empty for a fork's.
	Branch string
}

// Match is an issue that a search found.
type Match struct {
	Number int
	Title  string
	Author Actor
	Open   bool
}

// Edit is one change to a text.
type Edit struct {
	By Actor
	At time.Time
}

// LabelEvent is a label being added or removed.
type LabelEvent struct {
	ID    string
	Label string
	Added bool
	By    Actor
	At    time.Time
}

// Comment is a comment in the conversation of an issue or pull request.
type Comment struct {
	ID     string
	Body   string
	Author Actor
	At     time.Time
	// Edited is the latest change to the body, or nil.
	Edited *Edit
}

// PullState is where a pull request stands.
type PullState string

// The states of a pull request.
const (
	PullOpen   PullState = "open"
	PullMerged PullState = "merged"
	PullClosed PullState = "closed"
)

// Pull is a pull request with its conversation and the checks on its head.
type Pull struct {
	Number       int
	URL          string
	Title, Body  string
	Branch, Base string
	Head         string
	State        PullState
	Draft        bool
	Author       Actor
	// Fork means that Branch is in another repository. Git has any pull
	// request's head as PullRef(Number).
	Fork bool
	// ClosesIssue means that the forge has linked it to an issue that it will
	// close. It is needed only where Issue.IsPull is set.
	ClosesIssue bool
	// Behind means that the forge will not merge it until it includes the base.
	Behind bool
	// Queued means that it waits in a merge queue.
	Queued      bool
	Labels      []string
	LabelEvents []LabelEvent
	Comments    []Comment
	Reviews     []Review
	// Threads are the review threads of an open pull request, on a forge that can resolve them.
	Threads []Thread
	Checks  []Check
}

// LineComments are those of all its reviews, whoever wrote them.
func (p Pull) LineComments() []LineComment {
	var lines []LineComment
	for _, review := range p.Reviews {
		lines = append(lines, review.Comments...)
	}
	return lines
}

// PullRef is the ref under which a forge serves a pull request's head.
func PullRef(number int) string { return "refs/pull/" + strconv.Itoa(number) + "/head" }

// Thread is a line comment and the replies to it.
type Thread struct {
	ID string
	// First and Last are the same comment if nobody has replied.
	First, Last Comment
	// ResolvedBy is nil while the thread is open.
	ResolvedBy *Actor
}

// Verdict is what a review asks for.
type Verdict string

// The verdicts of a review. A dismissed review counts as a comment.
const (
	Approved         Verdict = "approved"
	ChangesRequested Verdict = "changes_requested"
	Commented        Verdict = "commented"
)

// Review is a submitted review.
type Review struct {
	ID      string
	Body    string
	Author  Actor
	Verdict Verdict
	// Dismissed means that it had a verdict, which someone has set aside.
	Dismissed bool
	Commit    string
	At        time.Time
	// Edited is the latest change to the body, or nil.
	Edited *Edit
	// Comments are on lines of the diff.
	Comments []LineComment
}

// CheckState is the result of a check, reduced to what a merge depends on.
type CheckState string

// The states of a check. Skipped and neutral runs count as passed; a run that
// waits for approval is pending.
const (
	CheckPending CheckState = "pending"
	CheckPassed  CheckState = "passed"
	CheckFailed  CheckState = "failed"
)

// Check is the latest commit status or check run of one name.
type Check struct {
	// ID is the forge's own, and is new each time that the check runs or reports.
	ID          string
	Name        string
	State       CheckState
	Description string
	URL         string
	// Workflow is the file name of the workflow that ran it, if one did.
	Workflow string
	// Skipped counts as passed, but shows nothing.
	Skipped bool
	// Incidental is a run that the commit did not cause, such as one for a
	// comment or a schedule, which a forge files under the default branch's tip.
	Incidental bool
}

// IsIncidental reports whether a workflow's event is not about a commit.
func IsIncidental(event string) bool {
	return event != "" && event != "push" && event != "pull_request" && event != "merge_group"
}

// Role is a level of access. A greater role includes the lesser ones.
type Role int

// The roles, least first.
const (
	RoleNone Role = iota
	RoleRead
	RoleTriage
	RoleWrite
	RoleMaintain
	RoleAdmin
)

// ParseRole reads a role's usual name; any other name is RoleNone.
func ParseRole(name string) Role {
	return map[string]Role{
		"read": RoleRead, "triage": RoleTriage, "write": RoleWrite,
		"maintain": RoleMaintain, "admin": RoleAdmin,
	}[name]
}
