package flow

import (
	"fmt"
	"slices"

	"github.com/andon/andon/internal/config"
	"github.com/andon/andon/internal/forge"
	"github.com/andon/andon/internal/item"
	"github.com/andon/andon/internal/text"
)

// delegates reports whether Copilot is to write a phase. Work that was begun on
// Andon's own branch, or that its agent has not published, stays with Andon.
func (d *decider) delegates(phase item.Phase) bool {
	w := d.h.Work(phase)
	wanted := d.labelHeld(labelCopilot) || d.cfg.AgentFor(config.StageImplement).Engine == config.EngineCopilot
	return wanted && phase == item.Implementation && !d.foreign() && d.l.Chore == "" && w.Draft == "" && w.Unpublished == len(w.Calls) && (d.l.Handed() != nil || w.Head == "")
}

func (d *decider) delegate(reason item.Reason, why string, brief Brief) Decision {
	step := Delegate{Delegated: item.Delegated{Reason: reason}, Number: d.h.Delegations + 1, Base: d.s.Base, Brief: brief}
	if pull := d.pull(item.Implementation); pull != nil && pull.State == forge.PullOpen {
		step.Pull, step.Sessions = pull.Number, d.s.Copilot.Started
	}
	// It can only mend a merge of the base that it can see.
	if w := d.h.Work(item.Implementation); w.Head != w.Published {
		return working(Implementing, why, Publish{Phase: item.Implementation, Branch: d.l.Branch(item.Implementation), Commit: w.Head, Expect: w.Published}, step)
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

// followCopilot holds the issue while Copilot works, whoever asked it to, and
// then takes in what it has pushed.
func (d *decider) followCopilot(phase item.Phase, tip string) (Decision, bool) {
	w, sessions := d.h.Work(phase), d.s.Copilot
	running := phase == item.Implementation && sessions.Running && sessions.Started > w.Abandoned
	answered := w.Awaited != nil && tip != "" && sessions.Started > w.Awaited.Sessions && !running
	unread := w.Owed != nil && w.Owed.Pull != 0 && d.pull(phase) == nil
	halt := func(state State, why string) (Decision, bool) {
		return waiting(state, why, item.Resume, "take what it has pushed, or ask it again").lifting(item.Lift{Copilot: true, Sessions: sessions.Started}), true
	}
	switch deadline := d.s.Now.Add(-d.cfg.AgentFor(config.StageImplement).Timeout); {
	case answered && sessions.Failed:
		return halt(FailedIn(config.StageImplement), fmt.Sprintf("Copilot's session failed. #%d says why.", w.Awaited.Pull))
	case answered:
	case (running || w.Awaited != nil) && w.AwaitedSince.Before(deadline) && sessions.StartedAt.Before(deadline):
		return halt(NeedsHuman, "Copilot has not finished within `stages.implement.timeout`. Andon goes on if it does.")
	case running, w.Awaited != nil, unread:
		why := "Copilot is at work, on GitHub's machines. Andon's sandbox and budgets do not cover it."
		return Decision{State: Implementing, WaitsOn: Copilot, Why: why, Recheck: d.s.Now.Add(ciRecheck)}, true
	case phase != item.Implementation, tip == w.Published, w.Owed == nil && sessions.Started <= w.Sessions:
		return Decision{}, false
	}
	step := Adopt{Phase: phase, Theirs: tip, Parent: w.Published, Delivery: &item.Delivery{Sessions: sessions.Started, Protected: w.Protected}}
	return working(Implementing, "Taking over Copilot's commits.", step), true
}

// issueOfPull is the issue that a pull request is the work on, or 0 if it is someone else's.
func issueOfPull(issue forge.Issue) int {
	switch pull := issue.Pulls[0]; {
	case pull.Fork:
		return 0
	case pull.Author.IsCopilot():
		return issueByMarks(pull.Body, issue.Labels)
	default:
		return item.IssueOfBranch(pull.Branch)
	}
}

// issueByMarks goes by Andon's marker or, since Copilot rewrites a body, by Andon's label.
func issueByMarks(body string, labels []string) int {
	if marker := item.FindMarker(body); marker.Kind == item.MarkPull {
		return marker.Issue
	}
	if slices.ContainsFunc(labels, func(name string) bool { return anyPrefixWord(name) == string(item.Implementation) }) {
		return text.LastClosed(body, "")
	}
	return 0
}
