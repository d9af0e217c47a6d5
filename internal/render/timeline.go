package render

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"github.com/andon/andon/internal/config"
	"github.com/andon/andon/internal/item"
)

// Happening is an entry of the ledger, in plain words.
type Happening struct {
	item.Entry
	OK    bool
	Stage string
	What  string
}

// Timeline is what has happened to the issue, oldest first.
func (s Status) Timeline() []Happening {
	var timeline []Happening
	bases := map[string]bool{}
	for _, e := range s.Ledger.Journal {
		if e.Call != nil && e.Call.Change != nil {
			bases[e.Call.Change.Base] = true
		} else if e.Move != nil {
			bases[e.Move.Base] = true
		}
		ok, stage, what := Terminal{}.tell(e, e.Verification != nil && bases[e.Verification.Commit])
		if stage == "" {
			ok, stage, what = aside(e)
		}
		if stage != "" {
			timeline = append(timeline, Happening{Entry: e, OK: ok, Stage: stage, What: what})
		}
	}
	return timeline
}

// tell puts a piece of work in words. The stage is "" for any other entry.
func (t Terminal) tell(e item.Entry, ofBase bool) (ok bool, stage, what string) {
	switch {
	case e.Call != nil:
		ok, what = t.call(*e.Call)
		return ok, string(e.Call.Stage), what
	case e.Verification != nil:
		var results []string
		for _, check := range e.Verification.Checks {
			results = append(results, t.check(check))
		}
		what = cmp.Or(strings.Join(results, "; "), "the project has no checks")
		if ofBase {
			what = "on the base branch: " + what
		}
		return e.Verification.Failure() == nil, string(config.StageVerify), what
	case e.Evaluation != nil && len(e.Evaluation.Evals) > 0:
		return len(item.Regressions(e.Evaluation.Evals)) == 0, "evals", evalCounts(e.Evaluation.Evals)
	case e.Delegated != nil:
		return true, "copilot", map[bool]string{true: "assigned", false: "sent feedback"}[e.Delegated.Pull == 0]
	case e.Move != nil && e.Move.Delivery != nil:
		return true, "adopt", fmt.Sprintf("%.7s, from Copilot", e.Move.Adopted)
	case e.Move != nil && e.Move.Adopted != "":
		return true, "adopt", fmt.Sprintf("%.7s, which a person committed", e.Move.Adopted)
	case e.Move != nil && e.Move.Phase.IsDocument():
		return true, string(e.Move.Phase), "brought up to date with no agent"
	case e.Move != nil:
		return true, "update", "merged the base branch in"
	case e.Conflict != nil:
		return false, "update", "conflicts in " + oneLine(strings.Join(e.Conflict.Files, ", "), maxLineText)
	case e.Merged != nil:
		return true, "merge", "the " + string(e.Merged.Phase) + " is merged"
	}
	return false, "", ""
}

// aside puts in words what people and the forge did.
func aside(e item.Entry) (ok bool, stage, what string) {
	switch {
	case e.Signal != nil && e.Signal.Ignored != "":
		return false, oneLine(ignoredVerb(e.Signal), 40), oneLine(fmt.Sprintf("from %s had no effect: %s", e.Signal.By, e.Signal.Ignored), maxLineText)
	case e.Signal != nil:
		return true, oneLine(string(e.Signal.Verb), 40), oneLine("from "+e.Signal.By, maxLineText)
	case e.Published != nil:
		return true, "publish", fmt.Sprintf("pushed the %s as %.7s", e.Published.Phase, e.Published.Commit)
	case e.Queued != nil:
		return true, "merge", fmt.Sprintf("put %.7s in the merge queue", e.Queued.Commit)
	case e.Dropped != nil:
		return true, "close", fmt.Sprintf("#%d is no longer wanted", e.Dropped.Pull)
	case e.Rejected != nil:
		return false, "close", fmt.Sprintf("#%d was closed unmerged", e.Rejected.Pull)
	case e.Diagnosis != nil:
		return false, "ci", fmt.Sprintf("failed on %.7s", e.Diagnosis.Commit)
	case e.Refusal != nil:
		return false, "refused", oneLine(e.Refusal.Reason, maxLineText)
	}
	return false, "", ""
}

// Began is when the issue was started; zero if it has not been.
func (s Status) Began() time.Time {
	if !s.Ledger.Started() {
		return time.Time{}
	}
	return s.Ledger.Journal[0].At
}

// Moved is when something last happened to the issue; zero if nothing has.
func (s Status) Moved() time.Time {
	if !s.Ledger.Started() {
		return time.Time{}
	}
	last := s.Ledger.Journal[len(s.Ledger.Journal)-1]
	if s.Ledger.ArchivedAt.After(last.At) {
		return s.Ledger.ArchivedAt
	}
	if last.Call != nil {
		return last.At.Add(time.Duration(last.Call.Seconds * float64(time.Second)))
	}
	return last.At
}
