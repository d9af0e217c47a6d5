package item

import (
	"strings"

	"github.com/andon/andon/internal/config"
)

func (e Entry) valid() bool {
	switch {
	case e.Signal != nil:
		return e.Signal.ID != "" && (e.Signal.Phase == "" || e.Signal.Phase.valid())
	case e.Call != nil:
		return e.Call.valid()
	case e.Verification != nil:
		return isCommit(e.Verification.Commit)
	case e.Evaluation != nil:
		return isCommit(e.Evaluation.Commit)
	case e.Handed != nil:
		return config.IsBranchName(e.Handed.Branch)
	case e.Scope != nil:
		return isCommit(e.Scope.Commit) && (e.Scope.Since == "" || isCommit(e.Scope.Since))
	case e.Conflict != nil:
		return e.Conflict.Phase.valid() && isCommit(e.Conflict.Onto)
	case e.Diagnosis != nil:
		return e.Diagnosis.Found != CILogged || e.Diagnosis.Failure != nil
	case e.Move != nil:
		m := e.Move
		return m.Phase.valid() && isCommit(m.Commit) && isCommit(m.Base) &&
			(m.Adopted == "" || isCommit(m.Adopted)) && (m.Draft == "" || isCommit(m.Draft))
	case e.Published != nil:
		return e.Published.Phase.valid() && isCommit(e.Published.Commit)
	case e.Queued != nil:
		return e.Queued.Phase.valid()
	case e.Dropped != nil:
		return e.Dropped.Phase.valid()
	case e.Merged != nil:
		return e.Merged.Phase.valid()
	default:
		return e.Refusal != nil || e.Posted != nil || e.Replied != nil || e.Rejected != nil || e.Delegated != nil
	}
}

func (c Call) valid() bool {
	if c.CostUSD < 0 || c.ReservedUSD < 0 {
		return false
	}
	if change := c.Change; change != nil && (!isCommit(change.Commit) || !isCommit(change.Parent) || !isCommit(change.Base)) {
		return false
	}
	answered := c.Outcome == Answered
	switch c.Stage {
	case config.StageTriage:
		return c.Change == nil && answered == (c.Triage != nil)
	case config.StageReview:
		return c.Change == nil && answered == (c.Review != nil)
	default:
		return PhaseOf(c.Stage).valid() && (!answered || c.Authored != nil && c.Change != nil)
	}
}

func isCommit(s string) bool {
	return (len(s) == 40 || len(s) == 64) && strings.Trim(s, "0123456789abcdef") == ""
}

// IsSlug reports whether s can end the name of a branch and of a document.
func IsSlug(s string) bool {
	return s != "" && strings.Trim(s, "abcdefghijklmnopqrstuvwxyz0123456789-") == ""
}
