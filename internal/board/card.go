package board

import (
	"fmt"
	"net/url"

	"github.com/andon/andon/internal/config"
	"github.com/andon/andon/internal/flow"
	"github.com/andon/andon/internal/item"
	"github.com/andon/andon/internal/render"
)

// card is an item in its repository.
type card struct {
	*Item
	Repo *Repo
}

// ID lets the script follow a card from lane to lane.
func (c card) ID() string { return fmt.Sprintf("item-%s-%d", url.QueryEscape(c.Repo.Name), c.Issue) }

// Now is the latest thing that its agent or checks did, or "".
func (c card) Now() string {
	if len(c.Activity) == 0 {
		return ""
	}
	return c.Activity[len(c.Activity)-1].Doing
}

// underWay reports whether a call is running, rather than lost with its process.
func (c card) underWay(call *item.Call) bool {
	lease := c.Ledger.Lease
	return call != nil && call.Outcome == "" && lease != nil && call.ID >= lease.FirstCall && c.WaitsOn == flow.Andon
}

// reserved is what the ledger has set aside for running calls, and counts as
// spent until they report. An empty stage means all.
func (c card) reserved(stage config.Stage) float64 {
	var total float64
	for _, entry := range c.Ledger.Journal {
		if c.underWay(entry.Call) && (stage == "" || stage == entry.Call.Stage) {
			total += entry.Call.ReservedUSD
		}
	}
	return total
}

// Cost is what has really been spent so far.
func (c card) Cost() float64 { return max(c.CostUSD-c.reserved(""), 0) + c.StepUSD }

type stop struct {
	Name            string
	Passed, Current bool
}

// Stops is the stage track; none for an item that left the line unfinished.
func (c card) Stops() []stop {
	if c.WaitsOn == flow.Nobody && c.State != flow.Done {
		return nil
	}
	names, at := c.Track()
	stops := make([]stop, len(names))
	for i, name := range names {
		stops[i] = stop{Name: name, Passed: i < at, Current: i == at}
	}
	return stops
}

// action is where a person acts on an item: a page of the forge, or failing
// that a terminal.
type action struct {
	URL, Place string
	// Command is a comment to leave there, or with Flags a command to type. It
	// is "" if there is nothing to say.
	Command, Flags, Does string
}

func (c card) Action() action {
	var a action
	switch {
	case web(c.PRURL) != "" && (c.Next == nil || c.Next.Verb != item.Reply):
		a.URL, a.Place = c.PRURL, fmt.Sprintf("Pull request #%d", c.PR)
	case web(c.URL) != "" && c.IsPull:
		a.URL, a.Place = c.URL, fmt.Sprintf("Pull request #%d", c.Issue)
	case web(c.URL) != "":
		a.URL, a.Place = c.URL, fmt.Sprintf("Issue #%d", c.Issue)
	}
	switch {
	case c.Next == nil:
	case a.URL != "":
		a.Command, a.Does = render.Commented(c.Next.Verb), c.Next.Does
	default:
		a.Command, a.Flags, a.Does = render.Typed(c.Next.Verb, c.Issue), c.Repo.Flags, c.Next.Does
	}
	return a
}
