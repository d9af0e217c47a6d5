package health

import (
	"time"

	"github.com/andon/andon/internal/config"
	"github.com/andon/andon/internal/item"
)

// story is one journal, retold as the things that are counted.
type story struct {
	machine, people []spell
	spending        []expense
	failures        []failure
	// merges are the indexes of the entries that record the implementation's.
	merges    []int
	published bool
	// firstCheck is the first run of the checks on a change, or nil.
	firstCheck *item.Entry
	// quiet is since when nothing has moved the item on. Keeping a waiting
	// change up to date does not, so it only takes its own time off the wait.
	quiet time.Time

	// stage is that of the latest agent call.
	stage           config.Stage
	delegated       time.Time
	asked, approved bool
	bases, redInCI  map[string]bool
}

// spell is time that went into a stage. It belongs to the period that has at.
type spell struct {
	at      time.Time
	stage   config.Stage
	seconds float64
}

type expense struct {
	at    time.Time
	stage config.Stage
	usd   float64
}

type failure struct {
	at    time.Time
	cause string
}

func tell(l item.Ledger, gates config.Gates, now time.Time) *story {
	s := &story{bases: map[string]bool{}, redInCI: map[string]bool{}}
	for i, entry := range l.Journal {
		switch {
		case i == 0 && entry.Signal != nil:
			s.quiet = entry.At
		case entry.Signal != nil:
			s.signal(*entry.Signal)
		case entry.Call != nil:
			lease := l.Lease
			s.call(entry.At, *entry.Call, lease != nil && lease.Expires.After(now) && entry.Call.ID >= lease.FirstCall)
		case entry.Verification != nil:
			s.verification(&l.Journal[i])
		case entry.Move != nil:
			s.move(entry.At, *entry.Move)
		case entry.Delegated != nil:
			s.stage, s.delegated = config.StageImplement, entry.At
			s.moved(entry.At)
		case entry.Rejected != nil:
			s.personActed(entry.At)
		case entry.Published != nil:
			s.published = s.published || entry.Published.Phase == item.Implementation
		case entry.Merged != nil:
			s.merged(i, entry, gates)
		case entry.Conflict != nil:
			s.fail(entry.At, "a change conflicted with the base")
		case entry.Diagnosis != nil && !s.redInCI[entry.Diagnosis.Commit]:
			s.redInCI[entry.Diagnosis.Commit] = true
			s.fail(entry.At, "CI failed")
		case entry.Refusal != nil:
			s.fail(entry.At, refusalCause(entry.Refusal.Kind))
			s.moved(entry.At)
		}
	}
	return s
}

func (s *story) moved(at time.Time) {
	if at.After(s.quiet) {
		s.quiet = at
	}
}

func (s *story) fail(at time.Time, cause string) {
	s.failures = append(s.failures, failure{at, cause})
}

// personActed ends a wait. What a person did while an agent ran kept nobody waiting.
func (s *story) personActed(at time.Time) {
	if s.stage != "" && s.delegated.IsZero() && at.After(s.quiet) {
		s.people = append(s.people, spell{at, s.stage, at.Sub(s.quiet).Seconds()})
	}
	s.moved(at)
	s.asked = false
}

func (s *story) signal(signal item.Signal) {
	switch {
	case signal.Ignored != "":
	case signal.Verb == item.Stop:
		s.moved(signal.At)
	default:
		s.approved = s.approved || signal.Verb == item.Approve
		s.personActed(signal.At)
	}
}

func (s *story) move(at time.Time, move item.Move) {
	s.bases[move.Base] = true
	switch {
	case move.Delivery != nil && !s.delegated.IsZero():
		s.machine = append(s.machine, spell{at, config.StageImplement, at.Sub(s.delegated).Seconds()})
		s.published, s.approved, s.delegated = true, false, time.Time{}
		s.moved(at)
	case move.Adopted != "":
		s.personActed(at)
	}
}

func (s *story) merged(index int, entry item.Entry, gates config.Gates) {
	phase := entry.Merged.Phase
	gate := map[item.Phase]string{item.Spec: gates.Spec, item.Plan: gates.Plan, item.Implementation: gates.Implementation}[phase]
	if !s.approved && gate != config.GateAuto {
		s.personActed(entry.At)
	}
	s.moved(entry.At)
	if phase == item.Implementation {
		s.merges = append(s.merges, index)
	}
}

func (s *story) call(at time.Time, call item.Call, leased bool) {
	// An answer to triage's questions is a plain comment, which the journal does not have.
	if s.asked {
		s.personActed(at)
	}
	s.stage, s.approved, s.delegated = call.Stage, false, time.Time{}
	s.asked = call.Triage != nil && call.Triage.Verdict == item.NeedsInfo
	s.moved(at.Add(duration(call.Seconds)))
	if call.Change != nil {
		s.bases[call.Change.Base] = true
	}
	if call.Outcome == "" && leased {
		s.spending = append(s.spending, expense{at, call.Stage, call.CostUSD})
		return
	}
	s.spending = append(s.spending, expense{at, call.Stage, call.Spent()})
	if cause := callCause(call); cause != "" {
		s.fail(at, cause)
	}
	// The lenses of a round start together, and take as long as the slowest.
	switch last := len(s.machine) - 1; {
	case call.Outcome == "":
	case last >= 0 && call.Stage == config.StageReview && s.machine[last].stage == call.Stage && at.Sub(s.machine[last].at) < time.Second:
		s.machine[last].seconds = max(s.machine[last].seconds, call.Seconds)
	default:
		s.machine = append(s.machine, spell{at, call.Stage, call.Seconds})
	}
}

func (s *story) verification(entry *item.Entry) {
	v := entry.Verification
	if len(v.Checks) == 0 {
		return
	}
	var seconds float64
	for _, check := range v.Checks {
		seconds += check.Seconds
	}
	s.machine = append(s.machine, spell{entry.At, config.StageVerify, seconds})
	s.quiet = s.quiet.Add(duration(seconds))
	if s.firstCheck == nil && !s.bases[v.Commit] {
		s.firstCheck = entry
	}
	switch failed := v.Failure(); {
	case failed == nil:
	case s.bases[v.Commit]:
		s.fail(entry.At, "the base branch failed the checks")
	case failed.Setup:
		s.fail(entry.At, "setup failed")
	default:
		s.fail(entry.At, "a change failed the checks")
	}
}

func duration(seconds float64) time.Duration { return time.Duration(seconds * float64(time.Second)) }

// callCause is what went wrong with a call, or "". Being stopped is no failure.
func callCause(call item.Call) string {
	switch call.Outcome {
	case "":
		return "a run died during an agent call"
	case item.Failed:
		return "an agent failed"
	case item.Malformed:
		return "an agent's answer was malformed"
	case item.Unfinished:
		return "an agent ran out of turns or time"
	case item.OverBudget:
		return "an agent ran out of budget"
	case item.Throttled:
		return "the model's provider throttled a call"
	case item.Answered:
		if call.Change != nil && len(call.Change.Protected)+len(call.Change.Withheld) > 0 {
			return "a guard held a change back"
		}
	}
	return ""
}

func refusalCause(kind item.RefusalKind) string {
	switch kind {
	case item.RefusedPush, item.RefusedWorkflows:
		return "the forge refused a push"
	case item.RefusedMerge:
		return "the forge refused a merge"
	case item.RefusedChecks, item.RefusedLenses:
		return "checks or a review could not start"
	}
	return "the forge refused a write"
}
