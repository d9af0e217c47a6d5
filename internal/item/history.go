package item

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/andon/andon/internal/config"
)

// History is where the journal leaves an issue.
type History struct {
	StartedAt time.Time
	// Vouch is the latest signal by which a trusted person accepted the text.
	Vouch              Signal
	TriageOnly         bool
	Stopped, Cancelled bool
	Handled            map[string]bool
	// Lifted lists the signals that lifted a cap.
	Lifted []Signal
	// Ignored is the latest signal, if it had no effect and nothing came after.
	Ignored *Signal

	// Triage is the answer that stands, or nil.
	Triage *Call
	// Insisted means that a person resumed after triage declined to go on.
	Insisted bool
	// UnvouchedTriages counts those run for a stranger since the last vouch.
	UnvouchedTriages int

	// Tries are the calls that gave no answer, since the work last moved on.
	Tries         []Call
	Reviews       []Call
	Verifications map[string]Verification
	Refusal       *Refusal

	work map[Phase]*Work
}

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
	Idle                Reason
	Protected, Withheld []string

	// Requests are people's, and not yet worked on.
	Requests []Signal
	served   []Signal
	Approval *Signal
	// Queued is the commit that was put in the merge queue on that approval.
	Queued string
	// Repairs counts calls by reason, since a person last stepped in.
	Repairs map[Reason]int
	// WantsBase asks for the base to be merged in before more is spent.
	WantsBase bool

	// Merged is the pull request that ended the phase.
	Merged int
	Past   Past
}

// Past is the latest pull requests of earlier goes at a phase. One that was
// closed can still be reopened and merged.
type Past struct {
	Closed, Merged int
}

// Work is the state of one phase.
func (h History) Work(phase Phase) *Work { return h.work[phase] }

// Replay derives the history from the journal.
func (l Ledger) Replay() History {
	h := History{Handled: map[string]bool{}, Verifications: map[string]Verification{}, work: map[Phase]*Work{}}
	for _, phase := range Phases() {
		h.work[phase] = &Work{Repairs: map[Reason]int{}}
	}
	for _, entry := range l.Journal {
		h.Ignored = nil
		switch {
		case entry.Signal != nil:
			h.signal(*entry.Signal)
		case entry.Call != nil:
			h.call(*entry.Call)
		case entry.Verification != nil:
			h.verification(*entry.Verification)
		case entry.Move != nil:
			h.Tries, h.Refusal = nil, nil
			h.work[entry.Move.Phase].move(*entry.Move, entry.At)
		case entry.Published != nil:
			h.work[entry.Published.Phase].publish(entry.Published.Commit, entry.At)
		case entry.Queued != nil:
			h.work[entry.Queued.Phase].Queued = entry.Queued.Commit
		case entry.Merged != nil:
			h.Tries, h.Refusal = nil, nil
			h.work[entry.Merged.Phase].Merged = entry.Merged.Pull
		case entry.Refusal != nil:
			h.Refusal = entry.Refusal
			for _, work := range h.work {
				work.Approval, work.WantsBase = nil, false
			}
		}
	}
	return h
}

// Unpublished lists the commits that exist nowhere but in the ledger's bundle,
// and those that the bundle can take for granted.
func (h History) Unpublished() (tips, bases []string) {
	for _, phase := range Phases() {
		w := h.work[phase]
		for _, commit := range []string{w.Head, w.Draft} {
			if w.Merged == 0 && commit != "" && commit != w.Published && commit != w.Base {
				tips, bases = append(tips, commit), append(bases, w.Base)
			}
		}
	}
	return tips, bases
}

func (h *History) signal(s Signal) {
	if len(h.Handled) == 0 {
		h.StartedAt, h.TriageOnly = s.At, s.TriageOnly
	}
	h.Handled[s.ID] = true
	if s.Ignored != "" {
		h.Ignored = &s
		return
	}
	if s.Vouches != "" {
		h.Vouch, h.UnvouchedTriages = s, 0
		h.TriageOnly = s.TriageOnly
		if h.Triage != nil {
			vouched := *h.Triage
			vouched.Unvouched = false
			h.Triage = &vouched
		}
	}
	switch s.Verb {
	case Stop:
		h.Stopped = true
	case Cancel:
		h.Cancelled = true
	case Approve:
		if work := h.work[s.Phase]; work != nil {
			h.Refusal, work.Approval, work.Queued = nil, &s, ""
		}
	case Resume:
		h.resume(s)
	case Revise:
		h.resume(s)
		h.revise(s)
	}
}

// resume gives every bounded loop a fresh allowance.
func (h *History) resume(s Signal) {
	h.Stopped, h.Cancelled, h.Tries, h.Refusal = false, false, nil, nil
	if h.Triage != nil && h.Triage.Triage.Verdict != Ready {
		h.Triage, h.Insisted = nil, true
	}
	if s.Lifts.Cap != "" {
		h.Lifted = append(h.Lifted, s)
	}
	maps.DeleteFunc(h.Verifications, func(_ string, v Verification) bool { return v.Failure() != nil })
	work := h.work[s.Phase]
	if work == nil {
		return
	}
	clear(work.Repairs)
	work.Idle, work.WantsBase = "", s.Lifts.Update
	work.Past.Closed = max(work.Past.Closed, s.Lifts.Pull)
	if s.Lifts.Branch || work.Head == work.Base && work.Draft == "" {
		h.restart(s.Phase)
	}
}

// revise reopens the phase that was asked for, and every later one that was
// built on it.
func (h *History) revise(s Signal) {
	if s.Phase == "" {
		return
	}
	for _, phase := range Phases()[slices.Index(Phases(), s.Phase):] {
		work := h.work[phase]
		if phase != s.Phase && work.Head == "" {
			continue
		}
		if work.Merged != 0 {
			h.restart(phase)
		}
		work.Requests, work.Approval = append(work.Requests, s), nil
		work.WantsBase = work.WantsBase || phase != s.Phase
	}
}

func (h *History) restart(phase Phase) {
	work := h.work[phase]
	*work = Work{Repairs: map[Reason]int{}, Requests: work.Requests, Past: Past{Closed: work.Past.Closed, Merged: max(work.Past.Merged, work.Merged)}}
	if phase == Implementation {
		h.Reviews = nil
	}
}

func (h *History) call(c Call) {
	work := h.work[PhaseOf(c.Stage)]
	switch {
	case c.Outcome != Answered:
		h.Tries = append(h.Tries, c)
		if c.Change != nil {
			work.Draft, work.Parent, work.Base = c.Change.Commit, c.Change.Parent, c.Change.Base
		}
	case c.Stage == config.StageReview:
		// The other lenses' tries still count.
		h.Reviews = append(h.Reviews, c)
	case c.Stage == config.StageTriage:
		h.Triage, h.Tries = &c, nil
		if c.Unvouched {
			h.UnvouchedTriages++
		}
	default:
		h.Tries = nil
		work.author(c)
	}
}

func (h *History) verification(v Verification) {
	h.Verifications[v.Commit] = v
	if work := h.work[Implementation]; v.Commit == work.Head {
		work.WantsBase = false
		if v.Failure() == nil {
			delete(work.Repairs, ForCheck)
		}
	}
}

func (w *Work) author(c Call) {
	change := c.Change
	w.Idle = c.Reason
	if change.Commit != w.Head {
		w.Idle, w.Origin, w.Approval = "", change.Commit, nil
	}
	w.Head, w.Draft, w.Parent, w.Base = change.Commit, "", change.Parent, change.Base
	w.Protected, w.Withheld = change.Protected, change.Withheld
	w.Calls = append(w.Calls, c)
	w.served, w.Requests = append(w.served, w.Requests...), nil
	w.WantsBase = false
	w.Repairs[c.Reason]++
	if w.Head == w.Published {
		w.Unpublished = len(w.Calls)
	}
}

func (w *Work) move(m Move, at time.Time) {
	w.Head, w.Base, w.Draft, w.WantsBase = m.Commit, m.Base, m.Draft, false
	if m.Adopted == "" {
		w.Parent, w.Origin = m.Commit, cmp.Or(w.Origin, m.Commit)
		return
	}
	w.Origin, w.Parent, w.Published, w.PublishedAt = m.Commit, m.Adopted, m.Adopted, at
	w.Approval, w.Idle = nil, ""
	clear(w.Repairs)
	if m.Commit == m.Adopted {
		// Our unpublished change is not in theirs, so what it answered is open again.
		w.Requests, w.served = slices.Concat(w.served, w.Requests), nil
		w.Calls, w.Protected, w.Withheld = w.Calls[:w.Unpublished], nil, nil
	}
}

func (w *Work) publish(commit string, at time.Time) {
	w.Published, w.PublishedAt, w.Parent = commit, at, commit
	w.Unpublished, w.served = len(w.Calls), nil
}
