package flow

import (
	"slices"
	"strings"
	"time"

	"github.com/andon/andon/internal/config"
	"github.com/andon/andon/internal/item"
)

// State is where an issue stands. It is also the name of its label.
type State string

// The states. FailedIn makes the rest.
const (
	Triaging       State = "triaging"
	Triaged        State = "triaged"
	AwaitingInfo   State = "awaiting-info"
	Specifying     State = "specifying"
	SpecInReview   State = "spec-in-review"
	Planning       State = "planning"
	PlanInReview   State = "plan-in-review"
	Implementing   State = "implementing"
	InReview       State = "in-review"
	ReviewApproved State = "review-approved"
	ReviewStuck    State = "review-stuck"
	NeedsHuman     State = "needs-human"
	Done           State = "done"
	Closed         State = "closed"
	Cancelled      State = "cancelled"

	// NotStarted has no label.
	NotStarted State = "not-started"
)

// FailedIn is the state of an issue whose stage has failed.
func FailedIn(stage config.Stage) State { return State("failed:" + stage) }

// States lists every state that has a label, in the order of the line.
func States() []State {
	states := []State{
		Triaging, Triaged, AwaitingInfo, Specifying, SpecInReview, Planning, PlanInReview,
		Implementing, InReview, ReviewApproved, ReviewStuck, NeedsHuman,
	}
	for _, stage := range append(config.AgentStages(), config.StageVerify) {
		states = append(states, FailedIn(stage))
	}
	return append(states, Done, Closed, Cancelled)
}

// Failed reports whether a stage has failed.
func (s State) Failed() bool { return strings.HasPrefix(string(s), "failed:") }

// Halted reports whether removing the state's label resumes the issue.
func (s State) Halted() bool {
	return s.Failed() || s == AwaitingInfo || s == ReviewStuck || s == NeedsHuman
}

// CallsForSomeone reports whether the issue is held, with no pull request to tell of it.
func (s State) CallsForSomeone() bool { return s.Halted() || s == Triaged }

// UnderReview reports whether the state is one in which a pull request is open
// for people to read.
func (s State) UnderReview() bool {
	return s == SpecInReview || s == PlanInReview || s == InReview || s == ReviewApproved || s == ReviewStuck
}

// Party is who or what an issue waits on.
type Party string

// The parties.
const (
	Andon   Party = "andon"
	Person  Party = "person"
	CI      Party = "ci"
	Copilot Party = "copilot"
	Clock   Party = "clock"
	Nobody  Party = "nobody"
)

// Lane is a column of a board.
type Lane string

// The lanes.
const (
	LaneYourTurn Lane = "Your turn"
	LaneBuilding Lane = "Building"
	LaneWaiting  Lane = "Waiting"
	LaneDone     Lane = "Done"
)

// Lane is where an item that waits on the party belongs.
func (p Party) Lane() Lane {
	return map[Party]Lane{Person: LaneYourTurn, Andon: LaneBuilding, Copilot: LaneBuilding, CI: LaneWaiting, Clock: LaneWaiting, Nobody: LaneDone}[p]
}

// Decision is where an issue stands and what to do about it. Labels, the
// status comment, `andon status` and --dry-run all show this one value.
type Decision struct {
	State   State
	WaitsOn Party
	// Why is Andon's own sentence. Detail is someone else's Markdown and
	// Output a program's; both are untrusted.
	Why, Detail, Output string
	// Next is the one thing that a person can do, if there is one.
	Next Hint
	// Recheck is when to look again even if nothing happens; zero if never.
	Recheck time.Time
	Steps   []Step

	Route item.Route
	// Phases are those of the route, and Phase the one in hand.
	Phases []item.Phase
	Phase  item.Phase
	// Ledger includes the entries that Steps record.
	Ledger item.Ledger

	// lifts is what resuming would do about this halt.
	lifts item.Lift
	// asksVouch is a halt that asks a person to accept the text.
	// takesStart means that an explicit start would do so, asked for or not.
	asksVouch, takesStart bool
	// merging means that nothing stands against the merge.
	atGate, merging, stopped bool
}

// Runs is the stage whose agent or checks the decision starts, or "".
func (d Decision) Runs() config.Stage {
	for _, step := range d.Steps {
		switch step := step.(type) {
		case Work:
			return step.Stage
		case Verify:
			return config.StageVerify
		}
	}
	return ""
}

// Hint is a command and what it would do.
type Hint struct {
	Verb item.Verb
	Does string
}

func working(state State, why string, steps ...Step) Decision {
	return Decision{State: state, WaitsOn: Andon, Why: why, Steps: steps}
}

func waiting(state State, why string, verb item.Verb, does string) Decision {
	return Decision{State: state, WaitsOn: Person, Why: why, Next: Hint{Verb: verb, Does: does}}
}

func (d Decision) withDetail(detail string) Decision {
	d.Detail = detail
	return d
}

func (d Decision) withOutput(output string) Decision {
	d.Output = output
	return d
}

func (d Decision) lifting(lift item.Lift) Decision {
	d.lifts = lift
	return d
}

// after puts steps ahead of the decision's own.
func (d Decision) after(steps ...Step) Decision {
	d.Steps = slices.Concat(steps, d.Steps)
	return d
}
