package forge

import (
	"errors"
	"time"
)

// Errors that callers branch on.
var (
	ErrNotFound = errors.New("not found")
	ErrExists   = errors.New("already exists")
	ErrMoved    = errors.New("the branch has moved")
	ErrQueued   = errors.New("the pull request is in the merge queue")
	ErrAnchor   = errors.New("a line comment lies outside the diff")
)

// RefusedError is a refusal that trying again will not change, such as a
// missing permission or a branch rule. Reason ends with the remedy.
type RefusedError struct {
	Reason string
}

func (e *RefusedError) Error() string { return e.Reason }

// LimitedError is a rate limit that lasts too long to wait for.
type LimitedError struct {
	Until time.Time
}

func (e *LimitedError) Error() string {
	return "the forge's rate limit lasts until " + e.Until.UTC().Format("15:04:05 UTC")
}
