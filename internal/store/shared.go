package store

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/andon/andon/internal/item"
)

// keptDays is how many days of spending the shared ref remembers.
const keptDays = 7

// Shared is what belongs to the repository rather than to one issue.
type Shared struct {
	Format int `json:"format"`
	// Installed is when Andon began to watch for new issues.
	Installed time.Time `json:"installed,omitzero"`
	// Spent is in dollars, by item.Day.
	Spent  map[string]float64       `json:"spent"`
	Chores map[item.ChoreKind]Chore `json:"chores,omitempty"`
}

// Chore is where a job of the whole repository stands.
type Chore struct {
	DoneAt time.Time `json:"done_at,omitzero"`
	// Claim names the turn that is under way, and ClaimedAt is when it began.
	Claim     string    `json:"claim,omitempty"`
	ClaimedAt time.Time `json:"claimed_at,omitzero"`
	// Since is when the first turn began that has not been finished.
	Since time.Time `json:"since,omitzero"`
	// Issue is the latest that it opened. Note is the chore's own to write.
	Issue int    `json:"issue,omitempty"`
	Note  string `json:"note,omitempty"`
}

// ChoreMove replaces a chore's state, unless another run has done so first.
type ChoreMove struct {
	Kind     item.ChoreKind
	From, To Chore
}

func (c Chore) equal(other Chore) bool {
	return c.Claim == other.Claim && c.DoneAt.Equal(other.DoneAt) && c.Issue == other.Issue && c.Note == other.Note
}

// readShared takes damaged data for none: that forgets at most one day's
// spending, where refusing it would stop every issue for good.
func (s *Store) readShared(ctx context.Context, commit string) (Shared, error) {
	if commit == "" {
		return Shared{}, nil
	}
	contents, err := s.mirror.Read(ctx, commit+":"+sharedFile)
	if err != nil {
		return Shared{}, err
	}
	if newer, ok := errors.AsType[*item.NewerFormatError](item.CheckFormat(contents[0])); ok {
		return Shared{}, fmt.Errorf("read %s: %w", sharedRef, newer)
	}
	var shared Shared
	_ = json.Unmarshal(contents[0], &shared)
	return shared, nil
}

// After is the shared state once an issue's ledger has gone from one version
// to the next.
func (s Shared) After(from, to item.Ledger) Shared {
	next := Shared{Format: item.Format, Installed: s.Installed, Spent: map[string]float64{}, Chores: map[item.ChoreKind]Chore{}}
	maps.Copy(next.Chores, s.Chores)
	maps.Copy(next.Spent, s.Spent)
	before := from.SpentByDay()
	for day, spent := range to.SpentByDay() {
		if spent != before[day] {
			next.Spent[day] = max(0, next.Spent[day]+spent-before[day])
		}
	}
	days := slices.Sorted(maps.Keys(next.Spent))
	for _, day := range days[:max(0, len(days)-keptDays)] {
		delete(next.Spent, day)
	}
	return next
}

func (s Shared) equal(other Shared) bool {
	return s.Installed.Equal(other.Installed) && maps.Equal(s.Spent, other.Spent)
}

type sharedVersion struct {
	commit string
	shared Shared
}

// maxFollowed is far more than the pushes that can pass between two looks at an issue.
const maxFollowed = 1000

// caughtUp is a view with this process's later pushes to the shared ref, so
// that its issues need no failed push and fetch to learn of one another.
func (s *Store) caughtUp(v *View) *View {
	next := v.clone()
	for later, ok := s.followed[v.refs[sharedRef]]; ok; later, ok = s.followed[later.commit] {
		next.refs[sharedRef], next.Shared = later.commit, later.shared
	}
	return next
}

func (s *Store) follow(before, after *View) {
	if len(s.followed) > maxFollowed {
		clear(s.followed)
	}
	// No ref at all is a state that can come back, when Andon is uninstalled.
	if from, to := before.refs[sharedRef], after.refs[sharedRef]; from != to && from != "" {
		s.followed[from] = sharedVersion{commit: to, shared: after.Shared}
	}
}
