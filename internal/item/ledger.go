// Package item is what Andon knows about one issue: the snapshot read from the
// forge, the ledger kept in git, and the answers that agents gave. It is pure.
package item

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/andon/andon/internal/config"
)

// Format is the version of ledger.json that this program writes.
const Format = 1

// ErrDamaged is a stored ledger that cannot be read.
var ErrDamaged = errors.New("the ledger is damaged")

// NewerFormatError is stored data from a later version of Andon.
type NewerFormatError struct {
	Format int
}

func (e *NewerFormatError) Error() string {
	return fmt.Sprintf("it is stored in format %d and this Andon reads up to format %d; it was left untouched, so upgrade Andon", e.Format, Format)
}

// Ledger is the durable record of one issue. Only the lease and the calls in
// flight ever change; all else is derived from the journal by Replay.
type Ledger struct {
	Format int `json:"format"`
	Issue  int `json:"issue"`
	// Slug, Base and Folders are fixed at the start, so that they outlive a new title
	// or a changed configuration.
	Slug    string  `json:"slug"`
	Base    string  `json:"base"`
	Folders Folders `json:"folders,omitzero"`
	// Chore is set if Andon opened the issue for itself.
	Chore ChoreKind `json:"chore,omitempty"`
	// Foreign is set if the number is that of someone else's pull request.
	Foreign *Foreign `json:"foreign,omitempty"`
	// Logins are the identities that Andon has acted as on this issue.
	Logins []string `json:"logins"`
	// Run numbers the workflow run that last took the lease. It is 0 after any other run.
	Run int64 `json:"run,omitempty"`
	// ArchivedAt is when it was last archived.
	ArchivedAt time.Time `json:"archived_at,omitzero"`
	Lease      *Lease    `json:"lease,omitempty"`
	Journal    []Entry   `json:"journal"`
}

// Folders are where the issue's documents go, if not in the usual place.
type Folders struct {
	Specs string `json:"specs,omitempty"`
	Plans string `json:"plans,omitempty"`
}

// Lease is one run's claim on an issue.
type Lease struct {
	Holder  string    `json:"holder"`
	Expires time.Time `json:"expires"`
	// FirstCall is the ID of the holder's first call. An earlier call that
	// has no outcome never will.
	FirstCall int `json:"first_call"`
	// Marked is set by a contender: the holder must look again before it leaves.
	Marked bool `json:"marked,omitempty"`
}

// Entry is one thing that happened. Exactly one pointer is set.
type Entry struct {
	At           time.Time     `json:"at"`
	Signal       *Signal       `json:"signal,omitempty"`
	Call         *Call         `json:"call,omitempty"`
	Verification *Verification `json:"verification,omitempty"`
	// Evaluation is the evals alone, run on someone else's pull request.
	Evaluation *Verification `json:"evaluation,omitempty"`
	Scope      *Scope        `json:"scope,omitempty"`
	Posted     *Posted       `json:"posted,omitempty"`
	Replied    *Replied      `json:"replied,omitempty"`
	Conflict   *Conflict     `json:"conflict,omitempty"`
	Diagnosis  *Diagnosis    `json:"diagnosis,omitempty"`
	Move       *Move         `json:"move,omitempty"`
	Published  *Published    `json:"published,omitempty"`
	Queued     *Published    `json:"queued,omitempty"`
	Merged     *Merged       `json:"merged,omitempty"`
	Dropped    *Merged       `json:"dropped,omitempty"`
	Refusal    *Refusal      `json:"refusal,omitempty"`
	Rejected   *Rejected     `json:"rejected,omitempty"`
	Delegated  *Delegated    `json:"delegated,omitempty"`
	Handed     *Handed       `json:"handed,omitempty"`
}

// Move is a phase's head changing without an agent: the base was merged in,
// a person moved the branch, or the issue supplied the document.
type Move struct {
	Phase  Phase  `json:"phase"`
	Commit string `json:"commit"`
	Base   string `json:"base"`
	// Adopted is the head that a person left. Commit differs from it when
	// unpublished work was carried over onto theirs.
	Adopted string `json:"adopted,omitempty"`
	// Draft is unfinished work, carried over likewise.
	Draft string `json:"draft,omitempty"`
	// Delivery is set if Adopted is what Copilot was asked for.
	Delivery *Delivery `json:"delivery,omitempty"`
}

// Published is a commit pushed to a phase's branch, in the same push as this
// entry; or, as Entry.Queued, one that was put in the merge queue.
type Published struct {
	Phase  Phase  `json:"phase"`
	Commit string `json:"commit"`
}

// Merged is a phase's pull request seen merged; or, as Entry.Dropped, one that
// Andon itself is closing.
type Merged struct {
	Phase Phase `json:"phase"`
	Pull  int   `json:"pull"`
}

// Rejected is a pull request that a person closed unmerged, and their last word on it.
type Rejected struct {
	Phase Phase  `json:"phase"`
	Pull  int    `json:"pull"`
	Said  string `json:"said,omitempty"`
}

// RefusalKind is what was refused.
type RefusalKind string

// The kinds of refusal.
const (
	RefusedPush RefusalKind = "push"
	// RefusedWorkflows is a push refused because its workflow files differ
	// from the base's, which merging the base can mend.
	RefusedWorkflows RefusalKind = "workflows"
	RefusedWrite     RefusalKind = "write"
	RefusedMerge     RefusalKind = "merge"
	// These mean that the checks, or the review, could not be started at all.
	RefusedLenses RefusalKind = "lenses"
	RefusedChecks RefusalKind = "checks"
)

// Refusal is a step that the forge or git would not take.
type Refusal struct {
	Kind   RefusalKind `json:"kind"`
	Reason string      `json:"reason"`
}

// Started reports whether Andon has taken the issue on.
func (l Ledger) Started() bool { return len(l.Journal) > 0 }

// With is the ledger with entries appended. The receiver is left as it was.
func (l Ledger) With(entries ...Entry) Ledger {
	l.Journal = slices.Concat(l.Journal, entries)
	return l
}

// Settle is the ledger with the call of the same ID replaced.
func (l Ledger) Settle(call Call) Ledger {
	l.Journal = slices.Clone(l.Journal)
	for i, entry := range l.Journal {
		if entry.Call != nil && entry.Call.ID == call.ID {
			l.Journal[i].Call = &call
		}
	}
	return l
}

// Calls lists every agent call, oldest first.
func (l Ledger) Calls() []Call {
	var calls []Call
	for _, entry := range l.Journal {
		if entry.Call != nil {
			calls = append(calls, *entry.Call)
		}
	}
	return calls
}

// NextCall is the ID that the next call will have.
func (l Ledger) NextCall() int {
	next := 1
	for _, call := range l.Calls() {
		next = max(next, call.ID+1)
	}
	return next
}

// Spent is what the issue has cost so far.
func (l Ledger) Spent() float64 {
	var total float64
	for _, call := range l.Calls() {
		total += call.Spent()
	}
	return total
}

// SpentByDay is what the issue cost on each day, by when its calls began.
func (l Ledger) SpentByDay() map[string]float64 {
	days := map[string]float64{}
	for _, entry := range l.Journal {
		if entry.Call != nil {
			days[Day(entry.At)] += entry.Call.Spent()
		}
	}
	return days
}

// Day names the UTC day that a daily budget belongs to.
func Day(t time.Time) string { return t.UTC().Format(time.DateOnly) }

// CheckFormat tells stored JSON of a later format from damaged JSON.
func CheckFormat(data []byte) error {
	var header struct {
		Format int `json:"format"`
	}
	if err := json.Unmarshal(data, &header); err != nil || header.Format < 1 {
		return fmt.Errorf("%w: it is not JSON with a format", ErrDamaged)
	}
	if header.Format > Format {
		return &NewerFormatError{Format: header.Format}
	}
	return nil
}

// ParseLedger reads ledger.json. Any writer can change it, so whatever later
// reaches git or is dereferenced is checked here.
func ParseLedger(data []byte) (Ledger, error) {
	if err := CheckFormat(data); err != nil {
		return Ledger{}, err
	}
	var l Ledger
	if err := json.Unmarshal(data, &l); err != nil {
		return Ledger{}, fmt.Errorf("%w: %w", ErrDamaged, err)
	}
	if !l.Started() || !IsSlug(l.Slug) || !config.IsBranchName(l.Base) {
		return Ledger{}, fmt.Errorf("%w: it lacks a journal, slug or base", ErrDamaged)
	}
	if slices.ContainsFunc([]string{l.Folders.Specs, l.Folders.Plans}, func(f string) bool { return f != "" && !config.IsFolder(f) }) {
		return Ledger{}, fmt.Errorf("%w: its folders are not in the repository", ErrDamaged)
	}
	for i, entry := range l.Journal {
		if !entry.valid() {
			return Ledger{}, fmt.Errorf("%w: entry %d is not valid", ErrDamaged, i+1)
		}
	}
	return l, nil
}
