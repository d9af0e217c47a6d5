package forge

import (
	"context"
	"strings"
	"time"
)

// Copilot is a forge whose own coding agent can be given an issue.
type Copilot interface {
	// AssignCopilot fails with a *RefusedError unless the assignment can be
	// read back. It changes nothing if Copilot is assigned, except with Again.
	AssignCopilot(ctx context.Context, assignment Assignment) error
	CopilotSessions(ctx context.Context, pull int) (Sessions, error)
}

// Assignment gives an issue to Copilot.
type Assignment struct {
	Issue              int
	Base, Instructions string
	// Again starts a new session, though the issue was assigned before.
	Again bool
}

// Sessions is how Copilot's work on a pull request stands.
type Sessions struct {
	Started int
	// The rest is about the latest.
	StartedAt       time.Time
	Running, Failed bool
}

// CopilotBranches starts the name of every branch that Copilot makes.
const CopilotBranches = "copilot/"

// IsCopilot reports whether an actor is GitHub's coding agent, which REST and
// GraphQL name differently.
func (a Actor) IsCopilot() bool {
	return a.Bot && (a.Login == "copilot-swe-agent[bot]" || strings.EqualFold(a.Login, "Copilot[bot]"))
}
