package flow

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/andon/andon/internal/config"
	"github.com/andon/andon/internal/forge"
	"github.com/andon/andon/internal/item"
)

// advance takes a phase from nothing to its gate. Documents and code go the
// same way, except that only code is checked and reviewed.
func (d *decider) advance(phase item.Phase) Decision {
	w := d.h.Work(phase)
	if held, ok := d.respectPeople(phase, w); ok {
		return held
	}
	refusal := d.h.Refusal
	behind := w.Head != "" && w.Draft == "" && w.Base != d.s.BaseCommit
	protected := slices.DeleteFunc(slices.Clone(w.Protected), func(path string) bool { return !d.l.Chore.Protects(d.cfg, path) })
	guarded := len(protected)+len(w.Withheld) > 0
	switch {
	case behind && refusal != nil && refusal.Kind == item.RefusedWorkflows, behind && refusal == nil && w.WantsBase && !guarded:
		return d.update(writing(phase), phase)
	case refusal != nil:
		return refused(*refusal)
	case w.Conflict != nil:
		return d.conflict(phase, w)
	case len(w.Requests) > 0:
		feedback := Brief{Requests: w.Requests, Protected: protected}
		if phase == item.Implementation && w.Head != "" {
			if due, ok := d.readRedCI(w); ok {
				return due
			}
			feedback.Findings = d.round().Blockers()
			if ci := w.Diagnosis; ci != nil && ci.Commit == w.Head {
				feedback.Failure, feedback.InCI = ci.Failure, true
			}
		}
		return d.author(phase, item.ForRequest, "Making the changes that were asked for.", feedback)
	case d.foreign() && w.Head == w.Published && !guarded:
		if due, ok := d.evaluate(w); ok {
			return due
		}
		// Their own CI checks it. None of its code runs here unless Andon is asked to change it.
		return d.review(w, len(d.h.Verifications[w.Head].Checks) > 0)
	case w.Empty:
		return waiting(NeedsHuman, "Copilot has changed nothing. Its pull request may say why.", item.Revise, "say what is missing")
	case w.Head == "", w.Head == w.Base && len(w.Calls) == 0:
		if supplied, ok := d.takeSupplied(phase); ok {
			return supplied
		}
		return d.author(phase, "", fmt.Sprintf("Writing the %s.", noun(phase)), Brief{})
	case w.Draft != "" && len(w.Calls) == 0:
		return d.author(phase, "", "Finishing the change, on top of what was pushed to the branch.", Brief{})
	case guarded:
		return d.guard(phase, protected, w.Withheld)
	case w.Head == w.Base:
		why := "The agent found nothing to change, so there is no pull request. Close the issue if you agree."
		return waiting(NeedsHuman, why, item.Revise, "say what is missing").withDetail(w.Account())
	case phase.IsDocument():
		return d.atGate(phase, d.publish(phase, Complete))
	}
	return d.verify(w)
}

// respectPeople deals with whatever someone else did to the branch or its
// pull request. None of it is ever undone.
func (d *decider) respectPeople(phase item.Phase, w *item.Work) (Decision, bool) {
	tip := d.s.Branches[d.l.Branch(phase)]
	var lift item.Lift
	if pull := d.pull(phase); pull != nil && pull.State == forge.PullClosed {
		lift.Pull = pull.Number
	}
	lift.Branch = tip == "" && w.Published != ""
	switch {
	case d.foreign() && tip == "":
		return Decision{State: InReview, WaitsOn: CI, Why: "The review waits for the forge to serve the commits.", Recheck: d.s.Now.Add(ciRecheck)}, true
	case lift.Branch:
		why := fmt.Sprintf("The branch `%s` was deleted. Restoring it picks up the work where it stopped.", d.l.Branch(phase))
		return waiting(NeedsHuman, why, item.Resume, fmt.Sprintf("write the %s afresh", noun(phase))).lifting(lift), true
	case lift.Pull != 0:
		why := fmt.Sprintf("Pull request #%d was closed without being merged. Reopening it picks up the work where it stopped.", lift.Pull)
		return waiting(NeedsHuman, why, item.Resume, "open a new one").lifting(lift), true
	}
	if held, ok := d.followCopilot(phase, tip); ok {
		return held, true
	}
	if tip != w.Published {
		adopt := Adopt{Phase: phase, Theirs: tip, Parent: w.Parent, IsDraft: w.Draft != ""}
		if ours := cmp.Or(w.Draft, w.Head); ours != w.Parent {
			adopt.Unpublished = ours
		}
		state := writing(phase)
		if d.foreign() {
			state = InReview
		}
		return working(state, "Taking over the commits that were pushed to the branch.", adopt), true
	}
	return Decision{}, false
}

func refused(refusal item.Refusal) Decision {
	halt := waiting(NeedsHuman, "The forge refused a change. The work is saved.", item.Resume, "try again")
	switch refusal.Kind {
	case item.RefusedPush, item.RefusedWorkflows:
		halt.Why = "The push was refused. The work is saved."
	case item.RefusedChecks:
		halt.State, halt.Why = FailedIn(config.StageVerify), "The checks could not be run. The work is saved."
	case item.RefusedMerge:
		halt.Why, halt.Next.Verb = "The merge was refused.", item.Approve
	case item.RefusedLenses:
		halt.State, halt.Why = FailedIn(config.StageReview), "The review could not start. The work is saved."
	}
	return halt.withOutput(refusal.Reason)
}

// guard gives the agent one chance to take back what it may not publish.
func (d *decider) guard(phase item.Phase, protected, withheld []string) Decision {
	if d.h.Work(phase).Repairs[item.ForGuard] == 0 {
		return d.author(phase, item.ForGuard, "Undoing changes that may not be published.", Brief{Protected: protected, Withheld: withheld})
	}
	if len(protected) > 0 {
		why := "The change touches protected paths, so it is saved but goes no further. To allow one, add `!path` to `protected`."
		return waiting(NeedsHuman, why, item.Resume, "go on").withOutput(strings.Join(protected, "\n"))
	}
	why := "These files hold what looks like a secret, are too large, or need Git LFS or encryption, so they were left out and nothing is published."
	return waiting(NeedsHuman, why, item.Resume, "let it try again").withOutput(strings.Join(withheld, "\n"))
}

// author calls the agent that writes a phase. Every repair is this, with feedback.
func (d *decider) author(phase item.Phase, reason item.Reason, why string, feedback Brief) Decision {
	w := d.h.Work(phase)
	if held, ok := d.tooManyPulls(w); ok {
		return held
	}
	if d.delegates(phase) {
		return d.delegate(reason, why, d.brief(phase, feedback))
	}
	work := Work{
		Stage: phase.Stage(), Calls: []item.Call{{Reason: reason, Input: w.Head}}, Head: w.Head,
		Checkout: cmp.Or(w.Draft, w.Head, d.s.BaseCommit),
		Parent:   cmp.Or(w.Parent, d.s.BaseCommit),
		Base:     cmp.Or(w.Base, d.s.BaseCommit),
		Brief:    d.brief(phase, feedback),
	}
	work.Brief.Unfinished = w.Draft != ""
	if d.learning() && w.Head == "" {
		work.Stage, why = config.StageLearn, "Looking for mistakes that recur."
	}
	if reason == item.ForConflict {
		if work.Brief.Unfinished = w.Resolving != nil && w.Resolving.Base == w.Conflict.Onto; work.Brief.Unfinished {
			work.Checkout = w.Resolving.Commit
		}
	}
	if w.Head != w.Parent {
		work.Brief.Amends = len(w.Calls) - w.Unpublished
	}
	return d.spend(writing(phase), why, work)
}

// brief adds what every agent after triage is told.
func (d *decider) brief(phase item.Phase, b Brief) Brief {
	b.Issue, b.URL, b.Chore, b.Conversation = d.l.Issue, d.s.Issue.URL, d.l.Chore, d.conversation(false)
	if d.h.Triage != nil {
		b.Triage = d.h.Triage.Triage
	}
	for _, earlier := range item.Phases()[:slices.Index(item.Phases(), phase)] {
		path := d.suppliedFile(earlier)
		if d.h.Work(earlier).Merged != 0 {
			path = d.l.Document(earlier)
			b.Ships = append(b.Ships, path)
		}
		if path != "" {
			b.Documents = append(b.Documents, path)
		}
		if earlier == item.Plan {
			b.Plan = path
		}
	}
	if phase.IsDocument() {
		b.Document = d.l.Document(phase)
	}
	if phase == item.Plan {
		b.Plan = b.Document
	}
	for _, call := range d.h.Work(phase).Calls {
		b.Earlier = append(b.Earlier, *call.Authored)
	}
	return b
}

// publish lists what is missing for the forge to show the phase's head.
func (d *decider) publish(phase item.Phase, evidence Evidence) []Step {
	w := d.h.Work(phase)
	var steps []Step
	if w.Head != w.Published {
		steps = append(steps, Publish{Phase: phase, Branch: d.l.Branch(phase), Commit: w.Head, Expect: w.Published})
	}
	propose := Propose{Phase: phase, Commit: w.Head, Evidence: evidence}
	pull := d.pull(phase)
	if pull != nil {
		propose.Pull = pull.Number
	}
	if !d.foreign() && (pull == nil || item.FindMarker(pull.Body).Stamp != propose.Stamp()) {
		steps = append(steps, propose)
	}
	return steps
}

// status sets a commit status on the implementation's head, unless it is set.
func (d *decider) status(check forge.Check) []Step {
	head := d.h.Work(item.Implementation).Head
	if pull := d.pull(item.Implementation); pull != nil && pull.Head == head &&
		slices.ContainsFunc(pull.Checks, func(c forge.Check) bool { return c.Name == check.Name && c.State == check.State }) {
		return nil
	}
	return []Step{Status{Commit: head, Check: check}}
}

func writing(phase item.Phase) State {
	return map[item.Phase]State{item.Spec: Specifying, item.Plan: Planning, item.Implementation: Implementing}[phase]
}

func noun(phase item.Phase) string {
	if phase.IsDocument() {
		return string(phase)
	}
	return "change"
}
