package item

import (
	"strings"

	"github.com/andon/andon/internal/config"
)

// ChoreKind is a job that Andon sets itself.
type ChoreKind string

// The chores. Health's issue is only a page to read; the others' are worked on.
const (
	ChoreHealth  ChoreKind = "health"
	ChoreLearn   ChoreKind = "learn"
	ChoreRedBase ChoreKind = "red-base"
	// ChoreSmoke is an ordinary issue, except that Andon never merges it.
	ChoreSmoke ChoreKind = "smoke"
)

// The files that lessons are written to.
const (
	RulesFile       = "AGENTS.md"
	LearningsFolder = ".learnings"
	EvalsFolder     = ".evals"
)

// Protects reports whether an agent on this chore, or on none, may not change
// a file. Work on lessons may change their files and nothing else.
func (k ChoreKind) Protects(cfg config.Config, path string) bool {
	if k != ChoreLearn {
		return cfg.IsProtected(path)
	}
	return path != RulesFile && !strings.HasPrefix(path, LearningsFolder+"/") && !strings.HasPrefix(path, EvalsFolder+"/")
}

// Marker is the line by which a chore's issue is known.
func (k ChoreKind) Marker() Marker { return Marker{Kind: MarkChore, Stamp: string(k)} }

// ChoreOf is the chore whose marker an issue's body has, or "".
func ChoreOf(body string) ChoreKind {
	if marker := FindMarker(body); marker.Kind == MarkChore {
		return ChoreKind(strings.ToLower(marker.Stamp))
	}
	return ""
}
