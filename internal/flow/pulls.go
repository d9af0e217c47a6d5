package flow

import (
	"slices"

	"github.com/andon/andon/internal/forge"
	"github.com/andon/andon/internal/item"
)

func (d *decider) closePullsOutside(phases []item.Phase) []Step {
	var steps []Step
	for _, phase := range item.Phases() {
		if pull := d.pull(phase); pull != nil && pull.State == forge.PullOpen && !slices.Contains(phases, phase) {
			steps = append(steps, ClosePull{Phase: phase, Pull: pull.Number})
		}
	}
	return steps
}

func (d *decider) pull(phase item.Phase) *forge.Pull {
	return d.s.Pull(d.l.Branch(phase), d.h.Work(phase).Past)
}

// dequeue takes back a merge of Andon's that has been queued and may no longer happen.
func (d *decider) dequeue(decision Decision) []Step {
	var steps []Step
	for _, phase := range item.Phases() {
		pull, stands := d.pull(phase), phase == d.phase() && decision.merging && !decision.stopped
		if pull != nil && pull.Queued && d.h.Work(phase).Queued == pull.Head && !stands {
			steps = append(steps, Dequeue{Pull: pull.Number})
		}
	}
	return steps
}

// withdraw turns the pull requests of later phases back into drafts, while a
// document that they must follow is being written.
func (d *decider) withdraw() []Step {
	var steps []Step
	phases := d.phases()
	for _, phase := range phases[slices.Index(phases, d.phase())+1:] {
		pull := d.pull(phase)
		if pull == nil || pull.State != forge.PullOpen {
			continue
		}
		if marker := item.FindMarker(pull.Body); marker.Kind == item.MarkPull && marker.Stamp != Withdrawn {
			steps = append(steps, Withdraw{Pull: pull.Number})
		}
		if phase == item.Implementation && pull.Head == d.h.Work(phase).Head {
			steps = append(steps, d.status(forge.Check{Name: ReviewStatus, State: forge.CheckPending, Description: "Waits for the " + string(d.phase())})...)
		}
	}
	return steps
}
