package item

import (
	"cmp"
	"slices"
	"time"
)

// Work is where one phase stands.
type Work struct {
	// Head is the latest finished change and Draft unfinished work on top of
	// it. The next change becomes a child of Parent. All include Base.
	Head, Draft, Parent, Base string
	// Origin is Head before any clean merges of the base. Reviews and
	// approvals are bound to it, so that such a merge costs neither.
	Origin      string
	Published   string
	PublishedAt time.Time
	// Calls are the answered calls that wrote it; those from Unpublished on
	// have not reached the branch.
	Calls       []Call
	Unpublished int
	// Idle is the reason for the latest call if that changed nothing.
	Idle Reason
	// Declined means that a person asked for a change to it, and none was made.
	Declined            bool
	Protected, Withheld []string
	// Questions are those that a document's author has left for a person, until one pushes.
	Questions []string
	// Concerns are those of all its repairs.
	Concerns []Concern

	// Requests are people's, and not yet worked on.
	Requests []Signal
	served   []Signal
	// Revisions are the answers to those that need a reply.
	Revisions []Revision
	Approval  *Signal
	// Queued is the commit that was put in the merge queue on that approval.
	Queued string
	// Repairs counts calls by reason, since a person last stepped in.
	Repairs map[Reason]int
	// WantsBase asks for the base to be merged in before more is spent.
	WantsBase bool
	// UnaskedMerge means that the base is being merged in, and nobody has asked for that or for a repair.
	UnaskedMerge bool
	// Conflict is what came of a merge, until it is resolved. Conflicted are its files after.
	Conflict   *Conflict
	Conflicted []string
	// Resolving is an unfinished try at a conflict. It is kept apart from
	// Draft, since it has markers in it that no other repair should start from.
	Resolving *Change
	// Diagnosis is the latest look at red CI.
	Diagnosis   *Diagnosis
	DiagnosedAt time.Time

	// Owed is the request to Copilot whose commits have not been taken in.
	// Awaited is the same, until a person says to wait no longer.
	Owed, Awaited *Delegated
	AwaitedSince  time.Time
	// owedRequests is how many of Requests Copilot was told of.
	owedRequests int
	// Sessions counts Copilot's whose commits have been taken in, and Abandoned
	// those that a person has said not to wait for.
	Sessions, Abandoned int
	// Empty means that Copilot's branch has no change.
	Empty bool
	// Merged is the pull request that ended the phase.
	Merged int
	Past   Past
}

// Past is the latest pull requests of earlier goes at a phase. One that was
// closed can still be reopened and merged.
type Past struct {
	Closed, Merged int
}

// Account is the author's latest word on the change, or "".
func (w *Work) Account() string {
	if len(w.Calls) == 0 {
		return ""
	}
	return w.Calls[len(w.Calls)-1].Authored.Summary
}

func (w *Work) delegate(d Delegated, at time.Time) {
	w.Owed, w.Awaited, w.AwaitedSince = &d, &d, at
	if d.Reason == ForRequest {
		w.owedRequests = len(w.Requests)
	}
	if d.Pull == 0 {
		w.Sessions, w.Abandoned = 0, 0
	}
	w.Repairs[d.Reason]++
}

// deliver takes in Copilot's commits. Unlike a person's, they give no loop a
// fresh allowance.
func (w *Work) deliver(m Move, at time.Time) {
	told := min(w.owedRequests, len(w.Requests))
	w.revise(w.Requests[:told], m.Commit, "")
	if w.Owed != nil {
		w.Idle = w.Owed.Reason
	}
	if m.Commit != w.Head {
		w.Idle, w.Origin, w.Approval, w.PublishedAt = "", m.Commit, nil, at
	}
	if w.Conflict != nil && m.Base != w.Base {
		w.Conflict = nil
		delete(w.Repairs, ForConflict)
	}
	w.Declined = m.Commit == w.Head && (w.Declined || w.owedRequests > 0)
	w.Head, w.Parent, w.Published, w.Base, w.Draft = m.Commit, m.Commit, m.Commit, m.Base, ""
	w.Protected, w.Empty, w.Sessions = m.Delivery.Protected, m.Delivery.Empty, m.Delivery.Sessions
	w.Concerns = append(w.Concerns, m.Delivery.Concerns...)
	w.Requests = w.Requests[told:]
	w.Owed, w.Awaited, w.owedRequests = nil, nil, 0
	w.showRevisions()
}

func (w *Work) author(c Call) {
	change := c.Change
	w.Idle = c.Reason
	declines := change.Commit == w.Head && slices.ContainsFunc(w.Requests, func(s Signal) bool { return s.Phase == PhaseOf(c.Stage) })
	w.Declined = declines || change.Commit == w.Head && w.Declined
	if change.Commit != w.Head {
		w.Idle, w.Origin, w.Approval = "", change.Commit, nil
		if w.Conflict != nil {
			w.Conflict, w.Conflicted = nil, w.Conflict.Files
		}
	}
	if c.Reason == ForRequest {
		var excuse string
		if declines && w.Published != "" {
			excuse = c.Authored.Summary
		}
		w.revise(w.Requests, change.Commit, excuse)
		w.served, w.Requests = append(w.served, w.Requests...), nil
	}
	w.Head, w.Draft, w.Parent, w.Base = change.Commit, "", change.Parent, change.Base
	w.Protected, w.Withheld, w.Questions = change.Protected, change.Withheld, c.Questions
	w.Calls, w.Concerns = append(w.Calls, c), append(w.Concerns, change.Concerns...)
	w.WantsBase, w.Resolving, w.Empty, w.Owed = false, nil, false, nil
	w.Repairs[c.Reason]++
	if w.Head == w.Published || c.Reason == ForConflict {
		w.Unpublished = len(w.Calls)
	}
	if w.Head == w.Published {
		w.served = nil
		w.showRevisions()
	}
}

// mergeBase notes a try at merging the base in, before what came of it.
func (w *Work) mergeBase() {
	w.UnaskedMerge = !w.WantsBase && (w.UnaskedMerge || w.Head == w.Published)
	w.WantsBase = false
}

func (w *Work) move(m Move, at time.Time) {
	if m.Delivery != nil {
		w.deliver(m, at)
		return
	}
	w.Empty = w.Empty && m.Adopted == ""
	if m.Adopted == "" {
		w.mergeBase()
	}
	w.Head, w.Base, w.Draft, w.Conflict = m.Commit, m.Base, m.Draft, nil
	w.Resolving = nil
	if m.Adopted == "" {
		w.Parent, w.Origin = m.Commit, cmp.Or(w.Origin, m.Commit)
		return
	}
	w.Origin, w.Parent, w.Published, w.PublishedAt = m.Commit, m.Adopted, m.Adopted, at
	w.Approval, w.Idle, w.Declined, w.Questions = nil, "", false, nil
	w.WantsBase, w.UnaskedMerge = false, false
	clear(w.Repairs)
	if m.Commit == m.Adopted {
		// Our unpublished change is not in theirs, so what it answered is open again.
		w.Requests, w.served = slices.Concat(w.served, w.Requests), nil
		w.Calls, w.Protected, w.Withheld = w.Calls[:w.Unpublished], nil, nil
		w.dropUnpushedRevisions()
	}
	// An unfinished repair was for a commit that is no longer the head.
	if len(w.Calls) > 0 && len(w.Requests) == 0 {
		w.Draft = ""
	}
}

func (w *Work) publish(commit string, at time.Time) {
	w.Published, w.PublishedAt, w.Parent = commit, at, commit
	w.Unpublished, w.served, w.UnaskedMerge = len(w.Calls), nil, false
	w.showRevisions()
	delete(w.Repairs, ForConflict)
}
