package item

import (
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
	// Ignored is the latest signal, if it had no effect and nothing has been published since.
	Ignored *Signal

	// Triage is the answer that stands, or nil.
	Triage *Call
	// Insisted means that a person resumed after triage declined to go on.
	Insisted bool
	// UnvouchedTriages counts those run for a stranger since the last vouch.
	UnvouchedTriages int

	// Tries are the calls that gave no answer, since the work last moved on.
	Tries   []Call
	Scopes  []Scope
	Reviews []Call
	Posted  []Posted
	Replied []Replied
	// Dismissals are the signals that set findings aside.
	Dismissals    []Signal
	Verifications map[string]Verification
	Evaluations   map[string]Verification
	Refusal       *Refusal
	// Rejected is the latest pull request that a person closed unmerged.
	Rejected int
	// Delegations counts the requests to Copilot.
	Delegations int

	work map[Phase]*Work
}

// Work is the state of one phase.
func (h History) Work(phase Phase) *Work { return h.work[phase] }

// Replay derives the history from the journal.
func (l Ledger) Replay() History {
	h := History{Handled: map[string]bool{}, Verifications: map[string]Verification{}, Evaluations: map[string]Verification{}, work: map[Phase]*Work{}}
	for _, phase := range Phases() {
		h.work[phase] = &Work{Repairs: map[Reason]int{}}
	}
	for _, entry := range l.Journal {
		if entry.Signal != nil || entry.Published != nil || entry.Merged != nil {
			h.Ignored = nil
		}
		switch {
		case entry.Signal != nil:
			h.signal(*entry.Signal)
		case entry.Call != nil:
			h.call(*entry.Call)
		case entry.Verification != nil:
			h.verification(*entry.Verification)
		case entry.Evaluation != nil:
			h.Evaluations[entry.Evaluation.Commit] = *entry.Evaluation
		case entry.Rejected != nil:
			h.Rejected = entry.Rejected.Pull
		case entry.Delegated != nil:
			h.Delegations++
			h.work[Implementation].delegate(*entry.Delegated, entry.At)
		case entry.Handed != nil:
			if owed := h.work[Implementation].Owed; owed != nil {
				owed.Pull = entry.Handed.Pull
			}
		case entry.Scope != nil:
			h.Scopes = append(h.Scopes, *entry.Scope)
		case entry.Posted != nil:
			h.Posted = append(h.Posted, *entry.Posted)
		case entry.Replied != nil:
			h.Replied = append(h.Replied, *entry.Replied)
		case entry.Conflict != nil:
			work := h.work[entry.Conflict.Phase]
			work.mergeBase()
			h.Refusal, work.Conflict = nil, entry.Conflict
		case entry.Diagnosis != nil:
			h.work[Implementation].Diagnosis, h.work[Implementation].DiagnosedAt = entry.Diagnosis, entry.At
		case entry.Move != nil:
			h.Tries, h.Refusal = nil, nil
			h.work[entry.Move.Phase].move(*entry.Move, entry.At)
		case entry.Published != nil:
			h.work[entry.Published.Phase].publish(entry.Published.Commit, entry.At)
		case entry.Queued != nil:
			h.work[entry.Queued.Phase].Queued = entry.Queued.Commit
		case entry.Merged != nil:
			h.Tries, h.Refusal = nil, nil
			h.merged(*entry.Merged)
		case entry.Dropped != nil:
			work := h.work[entry.Dropped.Phase]
			work.Past.Closed, work.Approval = max(work.Past.Closed, entry.Dropped.Pull), nil
		case entry.Refusal != nil:
			h.Refusal = entry.Refusal
			for _, work := range h.work {
				work.Approval, work.WantsBase = nil, false
			}
		}
	}
	return h
}

// Evals are the results on a commit, from whichever run gave them.
func (h History) Evals(commit string) []Eval {
	if evaluation, ok := h.Evaluations[commit]; ok {
		return evaluation.Evals
	}
	return h.Verifications[commit].Evals
}

// Unpublished lists the commits that exist nowhere but in the ledger's bundle,
// and those that the bundle can take for granted.
func (h History) Unpublished() (tips, bases []string) {
	for _, phase := range Phases() {
		w := h.work[phase]
		if w.Resolving != nil && w.Merged == 0 {
			tips, bases = append(tips, w.Resolving.Commit), append(bases, w.Resolving.Base)
		}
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
	case Dismiss:
		h.Dismissals = append(h.Dismissals, s)
	case Rebase:
		if work := h.work[s.Phase]; work != nil {
			h.Refusal, work.WantsBase, work.Conflict, work.UnaskedMerge = nil, true, nil, false
			delete(work.Repairs, ForConflict)
		}
	case Resume:
		h.resume(s)
	case Revise:
		stopped, cancelled := h.Stopped, h.Cancelled
		h.resume(s)
		h.revise(s)
		h.Stopped, h.Cancelled = stopped && s.FromReview, cancelled && s.FromReview
	}
}

// resume gives every bounded loop a fresh allowance.
func (h *History) resume(s Signal) {
	// A round that could not finish is scoped afresh, under today's lenses.
	if last := len(h.Scopes) - 1; last >= 0 && slices.ContainsFunc(h.Scopes[last].Lenses, func(lens string) bool {
		return !slices.ContainsFunc(h.Reviews, func(c Call) bool { return c.Input == h.Scopes[last].Commit && c.Lens == lens })
	}) {
		h.Scopes = h.Scopes[:last]
	}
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
	if s.Lifts.Copilot {
		work.Awaited, work.Abandoned = nil, s.Lifts.Sessions
	}
	work.Idle, work.WantsBase, work.Conflict, work.UnaskedMerge = "", s.Lifts.Update, nil, false
	if work.Diagnosis != nil && work.Diagnosis.Found != CILogged {
		work.Diagnosis = nil
	}
	if s.Lifts.Pull != 0 {
		work.Past.Closed, work.Approval = max(work.Past.Closed, s.Lifts.Pull), nil
	}
	if s.Lifts.Branch || work.Head == work.Base && work.Draft == "" && work.Owed == nil {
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
		if phase == s.Phase || h.work[phase].Head != "" {
			h.reopen(phase, s)
		}
	}
}

// merged ends a phase. Work that was written without its document, before the
// route changed, is reopened in the light of it.
func (h *History) merged(m Merged) {
	h.work[m.Phase].Merged = m.Pull
	for _, phase := range Phases()[slices.Index(Phases(), m.Phase)+1:] {
		if work := h.work[phase]; work.Head != "" && len(work.Requests) == 0 && h.work[Implementation].Merged == 0 {
			h.reopen(phase, Signal{Verb: Revise, Phase: m.Phase, Text: "The " + string(m.Phase) + " has been agreed since this was written. Bring the work into line with it."})
		}
	}
}

func (h *History) reopen(phase Phase, request Signal) {
	work := h.work[phase]
	if work.Merged != 0 {
		h.restart(phase)
	}
	work.Requests, work.Approval = append(work.Requests, request), nil
	work.WantsBase = work.WantsBase || phase != request.Phase || phase.IsDocument()
}

func (h *History) restart(phase Phase) {
	work := h.work[phase]
	*work = Work{Repairs: map[Reason]int{}, Requests: work.Requests, Past: Past{Closed: work.Past.Closed, Merged: max(work.Past.Merged, work.Merged)}}
	if phase == Implementation {
		h.Scopes, h.Reviews, h.Dismissals = nil, nil, nil
	}
}

func (h *History) call(c Call) {
	work := h.work[PhaseOf(c.Stage)]
	switch {
	case c.Outcome != Answered:
		h.Tries = append(h.Tries, c)
		if c.Change != nil && c.Reason == ForConflict {
			work.Resolving = c.Change
		} else if c.Change != nil {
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
		// A document that was reopened and needs no change stands as it was merged.
		if PhaseOf(c.Stage).IsDocument() && work.Head == work.Base {
			work.Merged = work.Past.Merged
		}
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
