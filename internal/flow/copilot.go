package flow

import (
	"fmt"

	"github.com/andon/andon/internal/config"
	"github.com/andon/andon/internal/forge"
	"github.com/andon/andon/internal/item"
)

// delegates reports whether Copilot is to write a phase. Work that was begun on
// Andon's own branch stays with Andon.
func (d *decider) delegates(phase item.Phase) bool {
	w := d.h.Work(phase)
	wanted := d.labelHeld(labelCopilot) || d.cfg.AgentFor(config.StageImplement).Engine == config.EngineCopilot
	return wanted && phase == item.Implementation && !d.foreign() && d.l.Chore == "" && (d.l.Handed() != nil || w.Head == "" && w.Draft == "")
}

func (d *decider) delegate(reason item.Reason, why string, brief Brief) Decision {
	step := Delegate{Delegated: item.Delegated{Reason: reason}, Number: d.h.Delegations + 1, Base: d.s.Base, Brief: brief}
	if pull := d.pull(item.Implementation); pull != nil && pull.State == forge.PullOpen {
		step.Pull, step.Ended = pull.Number, d.s.Copilot.Ended
	}
	return working(Implementing, why, step)
}

// recordHandover finds the pull request that Copilot has opened for an assignment.
func (d *decider) recordHandover() {
	if owed := d.h.Work(item.Implementation).Owed; owed == nil || owed.Pull != 0 {
		return
	}
	for _, closer := range d.s.Issue.Closers {
		if closer.Author.IsCopilot() && config.IsBranchName(closer.Branch) {
			d.record(item.Entry{Handed: &item.Handed{Pull: closer.Number, Branch: closer.Branch}})
			return
		}
	}
}

// awaitCopilot holds the issue until the session that Andon asked for has ended.
func (d *decider) awaitCopilot(w *item.Work, tip string) Decision {
	sessions, patience := d.s.Copilot, d.cfg.AgentFor(config.StageImplement).Timeout
	ended := w.Awaited.Pull != 0 && tip != "" && sessions.Ended > w.Awaited.Ended && !sessions.Running
	const retry = "take what it has pushed, or ask it again"
	switch {
	case ended && sessions.Failed:
		return waiting(FailedIn(config.StageImplement), fmt.Sprintf("Copilot's session failed. #%d says why.", w.Awaited.Pull), item.Resume, retry)
	case ended:
		return d.takeDelivery(w, tip)
	case d.s.Now.After(w.AwaitedSince.Add(patience)):
		return waiting(NeedsHuman, "Copilot has not finished within `stages.implement.timeout`. Andon goes on if it does.", item.Resume, retry)
	}
	why := "Copilot is at work, on GitHub's machines. Andon's sandbox and budgets do not cover it."
	return Decision{State: Implementing, WaitsOn: Copilot, Why: why, Recheck: d.s.Now.Add(ciRecheck)}
}

func (d *decider) takeDelivery(w *item.Work, tip string) Decision {
	step := Adopt{Phase: item.Implementation, Theirs: tip, Parent: w.Published, Delivered: true, Flagged: w.Protected}
	return working(Implementing, "Taking over Copilot's commits.", step)
}

// issueOfPull is the issue that a pull request is the work on, or 0 if it is someone else's.
func issueOfPull(pull forge.Pull) int {
	if marker := item.FindMarker(pull.Body); pull.Author.IsCopilot() && marker.Kind == item.MarkPull {
		return marker.Issue
	}
	if pull.Fork {
		return 0
	}
	return item.IssueOfBranch(pull.Branch)
}
