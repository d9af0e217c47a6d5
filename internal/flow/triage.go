package flow

import (
	"fmt"
	"slices"
	"strings"

	"github.com/andon/andon/internal/config"
	"github.com/andon/andon/internal/item"
)

// maxUnvouchedTriages bounds what a stranger can make Andon spend on one issue.
const maxUnvouchedTriages = 3

// triage holds the issue until triage has found it ready and a trusted person
// stands behind its text.
func (d *decider) triage() (held Decision, ok bool) {
	call := d.h.Triage
	asking := call != nil && call.Triage.Verdict == item.NeedsInfo
	conversation := d.conversation(asking || d.h.Insisted)
	switch {
	case d.editedByStranger() && !asking:
		held = waiting(NeedsHuman, "The issue was edited after it was started, by someone who is not a maintainer.", item.Resume, "accept the text as it now stands")
		held.asksVouch = true
	case call == nil:
		held = d.runTriage(conversation)
	case asking && call.Input != conversation.digest() && (!conversation.unvouched || d.h.UnvouchedTriages < maxUnvouchedTriages):
		held = d.runTriage(conversation)
	case call.Triage.Verdict != item.Ready:
		held = declined(*call.Triage)
	case call.Unvouched || d.h.TriageOnly:
		held = waiting(Triaged, "Triage is done. Nothing is written until a maintainer has read the issue and says so.", item.Start, "start the work")
		held.asksVouch = true
	default:
		return Decision{}, false
	}
	held.takesStart = held.asksVouch || d.h.TriageOnly || conversation.unvouched
	return held, true
}

func (d *decider) runTriage(conversation Conversation) Decision {
	work := Work{
		Stage: config.StageTriage, Checkout: d.s.BaseCommit, Base: d.s.BaseCommit,
		Calls: []item.Call{{Input: conversation.digest(), Unvouched: conversation.unvouched}},
		Brief: Brief{Issue: d.l.Issue, Conversation: conversation, Insisted: d.h.Insisted},
	}
	if d.h.Triage != nil {
		work.Brief.Triage = d.h.Triage.Triage
	}
	return d.spend(Triaging, "Reading the issue and the code.", work)
}

func declined(answer item.Triage) Decision {
	if answer.Verdict == item.NeedsInfo {
		var questions strings.Builder
		for i, question := range answer.Questions {
			fmt.Fprintf(&questions, "%d. %s\n", i+1, strings.Join(strings.Fields(question), " "))
		}
		return waiting(AwaitingInfo, "Triage has questions.", item.Reply, "answer them").withDetail(questions.String())
	}
	why := map[item.Verdict]string{
		item.NoChange:  "Triage found that no change is needed.",
		item.Duplicate: "Triage takes this for a duplicate.",
		item.Spam:      "Triage takes this for spam.",
	}[answer.Verdict]
	return waiting(NeedsHuman, why+" Close the issue if you agree.", item.Resume, "go ahead anyway")
}

// route is the one that a trusted person labelled last, or else triage's.
func (d *decider) route() item.Route {
	if d.foreign() {
		return ""
	}
	if d.l.Chore != "" {
		return item.Quick
	}
	var route item.Route
	if call := d.h.Triage; call != nil && call.Triage.Verdict == item.Ready {
		route = call.Triage.Route
	}
	latest := -1
	for _, candidate := range routes() {
		if at, ok := d.held(d.onIssue(), d.label(string(candidate))); ok && at > latest {
			route, latest = candidate, at
		}
	}
	return route
}

func routes() []item.Route { return []item.Route{item.Quick, item.Medium, item.Large} }

// phases lists the phases of the issue's route.
func (d *decider) phases() []item.Phase {
	if d.l.Chore != "" {
		return []item.Phase{item.Implementation}
	}
	documents := map[item.Route][]string{
		item.Quick: d.cfg.Routes.Quick, item.Medium: d.cfg.Routes.Medium, item.Large: d.cfg.Routes.Large,
	}[d.route()]
	return slices.DeleteFunc(item.Phases(), func(p item.Phase) bool {
		// A supplied document joins the route, unless a person has chosen another.
		_, supplied := d.supplied[p]
		joins := supplied && d.h.Triage != nil && d.h.Triage.Triage.Route == d.route()
		return p.IsDocument() && (!slices.Contains(documents, string(p)) && !joins || d.suppliedFile(p) != "")
	})
}

// phase is the first of the route's phases that is not merged.
func (d *decider) phase() item.Phase {
	for _, phase := range d.phases() {
		if d.h.Work(phase).Merged == 0 && d.h.Work(item.Implementation).Merged == 0 {
			return phase
		}
	}
	return item.Implementation
}
