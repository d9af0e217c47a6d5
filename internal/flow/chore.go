package flow

import (
	"github.com/andon/andon/internal/forge"
	"github.com/andon/andon/internal/item"
)

// baseGreenID is the signal by which Andon withdraws its repair of a red base.
const baseGreenID = "base-green"

// chore is the job that Andon opened this issue for, or "". Anyone can type a
// marker, so it counts only from Andon or from someone trusted.
func (d *decider) chore() item.ChoreKind {
	issue := d.s.Issue
	switch kind := item.ChoreOf(issue.Body); {
	case d.l.Started():
		return d.l.Chore
	case d.foreign(), kind != item.ChoreHealth && kind != item.ChoreLearn && kind != item.ChoreRedBase:
		return ""
	case d.s.Ours(d.l, issue.Author), d.trusted(issue.Author), kind == item.ChoreHealth && issue.Author.Bot:
		return kind
	}
	return ""
}

func (d *decider) learning() bool { return d.l.Chore == item.ChoreLearn }

// recordGreenBase gives up a repair that is no longer needed, once: a person
// who resumes it has their reasons.
func (d *decider) recordGreenBase() {
	if d.l.Chore == item.ChoreRedBase && d.s.BaseGreen && d.s.Issue.Open && !d.h.Handled[baseGreenID] && d.h.Work(item.Implementation).Merged == 0 {
		d.record(item.Entry{Signal: &item.Signal{ID: baseGreenID, Verb: item.Cancel, By: d.s.Viewer, At: d.s.Now}})
	}
}

// needless says why a chore's issue can be closed with nothing merged, or "".
func (d *decider) needless() string {
	switch w := d.h.Work(item.Implementation); {
	case d.h.Cancelled && d.h.Handled[baseGreenID]:
		return "CI passes on the base branch again, so this repair is withdrawn."
	case d.learning() && len(w.Calls) == 1 && w.Head == w.Base && len(w.Requests) == 0:
		return "No new mistake recurs often enough for a rule, so there is nothing to propose."
	case d.learning() && d.h.Rejected != 0 && d.pull(item.Implementation) != nil && d.pull(item.Implementation).State == forge.PullClosed:
		return "The pull request was closed, so these rules will not be proposed again."
	}
	return ""
}
