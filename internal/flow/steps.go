package flow

import (
	"fmt"

	"github.com/andon/andon/internal/config"
	"github.com/andon/andon/internal/forge"
	"github.com/andon/andon/internal/item"
	"github.com/andon/andon/internal/review"
)

// Step is one thing to do, as data. Its String is what --dry-run prints. A
// step whose result must be seen (an agent, a check, a merge) is
// always a decision's last.
type Step interface {
	fmt.Stringer
	step()
}

// Record adds an entry to the ledger.
type Record struct{ Entry item.Entry }

// Work runs agent calls, in parallel if there are several.
type Work struct {
	Stage config.Stage
	// Calls are reserved in the ledger before they start.
	Calls []item.Call
	// Checkout is the commit to work in. A change to it becomes a child of
	// Parent. Base is the commit of the base branch that both include.
	Checkout, Parent, Base string
	// DayCapUSD must still hold once the calls are reserved.
	DayCapUSD float64
	// Head is the finished change that is being repaired, if there is one.
	Head  string
	Brief Brief
}

// Brief is all that an agent is told about the issue.
type Brief struct {
	Issue int
	URL   string
	Chore item.ChoreKind
	// Evidence is what the learn stage is to group.
	Evidence     item.Evidence
	Conversation Conversation
	Triage       *item.Triage
	// Insisted means that a maintainer wants work to go on despite triage.
	Insisted bool
	// Similar are other issues that triage may take this one to repeat.
	Similar []forge.Match
	// Documents are the paths of the agreed spec and plan, and Ships those of
	// them that Andon keeps. Document is the one to write. Plan has the checklist.
	Documents, Ships []string
	Document, Plan   string
	// Earlier are the author's accounts of the change so far, of which the
	// last Amends are in the commit that this call replaces.
	Earlier []item.Authored
	Amends  int
	// Unfinished means that the checkout holds an interrupted call's work.
	Unfinished bool
	// Malformed says, by lens, what was wrong with the previous answer.
	Malformed map[string]string

	// Since is the commit last reviewed, if only what followed is to be.
	Since string
	// Fixed and Dismissed are findings that have been settled.
	Fixed, Dismissed []review.Finding
	Concerns         []item.Concern

	// Failure is of Andon's own checks, or with InCI of the repository's CI.
	Failure             *item.Check
	InCI                bool
	Conflict            *item.Conflict
	Findings            []review.Finding
	Requests            []item.Signal
	Protected, Withheld []string
}

// Verify runs the checks that Base defines on a clean checkout of Commit.
// With Prove it also tries the change's tests on the base.
type Verify struct {
	Commit, Base string
	Prove        bool
	// Concerns are known already, and join those that it finds.
	Concerns []item.Concern
	// EvalsOnly is for someone else's pull request, whose own CI checks it.
	// With NoCommands none of its code may run.
	EvalsOnly, NoCommands bool
}

// Scope works out the round of review for Commit, whose files are at Head.
type Scope struct {
	Commit, Head, Base string
	// Since was last reviewed, and Fix means that only repairs followed it.
	Since string
	Fix   bool
	// Concerned are the lenses that have something open.
	Concerned []string
}

// Diagnose looks into red CI, and with Rerun may run it again.
type Diagnose struct {
	Commit, Base     string
	Failed           []forge.Check
	IDs              []string
	Rerun, WasOnBase bool
	// MendsBase means that a red base is no excuse, since the change is meant to repair it.
	MendsBase bool
}

// Resolve closes the threads of findings that are settled as of Commit.
type Resolve struct {
	Pull    int
	Commit  string
	Threads []Settled
}

// Reply tells of a revision that left the branch at Commit, and leaves people's threads open.
type Reply struct {
	Pull     int
	Commit   string
	Revision string
	Changed  bool
	// To has one comment of each thread, or on a forge without threads all of them.
	To []forge.LineComment
	// Excuse is the agent's reason for changing nothing. A comment goes On the
	// pull request or the issue, wherever the request was made.
	Excuse string
	On     int
}

// Settled is the thread of a finding that was fixed, or dismissed.
type Settled struct {
	Thread, Finding string
	Dismissed       bool
}

// Update merges the base branch, at Onto, into a phase's head.
type Update struct {
	Phase      item.Phase
	Head, Onto string
	// Ships are documents in which the base's text wins a conflict: the branch
	// has only stamped and ticked them.
	Ships []string
}

// Supply commits a document that the issue brought with it.
type Supply struct {
	Phase                item.Phase
	Path, Markdown, Base string
}

// Reopen undoes the closing of the issue by the merge of a document's Pull.
type Reopen struct {
	Pull int
}

// Point tells someone who commented on the issue that the work is in Pull.
type Point struct {
	Pull   int
	Commit string
}

// Adopt takes over a head that a person moved. If Unpublished is set, the
// change from Parent to it is carried over where it applies cleanly.
type Adopt struct {
	Phase               item.Phase
	Theirs              string
	Parent, Unpublished string
	IsDraft             bool
	// Delivery is set if Copilot pushed it, and so the guards apply. It has the
	// protected paths that were found before.
	Delivery *item.Delivery
}

// Delegate assigns the issue to Copilot or, if Pull is set, sends it feedback there.
type Delegate struct {
	item.Delegated
	// Number counts the issue's requests, from 1.
	Number int
	Base   string
	Brief  Brief
}

// Publish moves a branch from Expect to Commit, in one push with the ledger.
type Publish struct {
	Phase                  item.Phase
	Branch, Commit, Expect string
}

// DeleteBranch removes a merged branch, if it is still at Expect.
type DeleteBranch struct{ Branch, Expect string }

// Propose opens a phase's pull request, or if Pull is set brings it up to date.
type Propose struct {
	Phase    item.Phase
	Pull     int
	Commit   string
	Evidence Evidence
}

// Evidence is how far a pull request's head has come.
type Evidence string

// The levels of evidence. A pull request is a draft below Complete.
const (
	Failing  Evidence = "failing"
	Verified Evidence = "verified"
	Complete Evidence = "complete"
)

// Stamp is what the pull request's marker says once the step is done.
func (s Propose) Stamp() string { return s.Commit + "-" + string(s.Evidence) }

// Status sets a commit status on the implementation's head.
type Status struct {
	Commit string
	Check  forge.Check
}

// Review posts a round as one review of Commit.
type Review struct {
	Pull    int
	Commit  string
	Round   review.Round
	Verdict forge.Verdict
	// Again means that the round is posted, and only its verdict has changed.
	Again bool
	// Unlinked is a bot's pull request that closes no issue.
	Unlinked    bool
	Regressions []item.Eval
}

// Merge merges a pull request, if it still ends at Head.
type Merge struct {
	Phase item.Phase
	Pull  int
	Head  string
}

// ClosePull closes a pull request that is no longer wanted.
type ClosePull struct {
	Phase item.Phase
	Pull  int
}

// Dequeue takes a pull request out of the merge queue.
type Dequeue struct{ Pull int }

// Withdraw makes a pull request a draft, and stamps its marker Withdrawn.
type Withdraw struct{ Pull int }

// Withdrawn is the stamp of a pull request whose evidence is out of date.
const Withdrawn = "withdrawn"

// Archive folds the ledger into the archive, after closing the issue if asked.
type Archive struct{ CloseIssue bool }

func (Record) step()       {}
func (Work) step()         {}
func (Verify) step()       {}
func (Update) step()       {}
func (Supply) step()       {}
func (Point) step()        {}
func (Reopen) step()       {}
func (Scope) step()        {}
func (Diagnose) step()     {}
func (Resolve) step()      {}
func (Reply) step()        {}
func (Dequeue) step()      {}
func (Withdraw) step()     {}
func (Adopt) step()        {}
func (Delegate) step()     {}
func (Publish) step()      {}
func (DeleteBranch) step() {}
func (Propose) step()      {}
func (Status) step()       {}
func (Review) step()       {}
func (Merge) step()        {}
func (ClosePull) step()    {}
func (Archive) step()      {}
