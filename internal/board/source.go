// Package board is the server's read-only pages: whose turn it is, what each
// item has been through, and how the line is doing.
package board

import (
	"context"
	"time"

	"github.com/andon/andon/internal/health"
	"github.com/andon/andon/internal/render"
)

// Source is what the board shows. Its methods are safe for concurrent use.
type Source interface {
	// Repos is what is known now, by name. It makes no request.
	Repos() []Repo
	Health(ctx context.Context, repo string) (health.Report, error)
	// Changed is closed when Repos would next give something new.
	Changed() <-chan struct{}
}

// Repo is one repository that is served.
type Repo struct {
	// Name is unique, such as acme/widgets. URL is its page on the forge, if it has one.
	Name, URL string
	// Flags are what a terminal command needs in order to act on it, such as " --local --repo /src/app".
	Flags string
	// Notice is a sentence for the top of every page, such as that this is a demo.
	Notice string
	// LookedAt is zero until it has been read. Fault is why the latest look failed.
	LookedAt time.Time
	Fault    string
	// Items are those in hand, and the latest that have finished.
	Items []Item
}

// Item is an issue, or someone else's pull request.
type Item struct {
	render.Status
	// Queued means that it waits for a free worker.
	Queued bool
	// Activity is what this server's agent or checks have been doing in the step
	// that is running, oldest first. StepUSD is what that step has cost so far.
	Activity []Moment
	StepUSD  float64
}

// Moment is one line of untrusted text about a running step.
type Moment struct {
	At    time.Time
	Doing string
}
