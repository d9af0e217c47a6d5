package flow_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/andon/andon/internal/config"
	"github.com/andon/andon/internal/flow"
	"github.com/andon/andon/internal/forge"
	"github.com/andon/andon/internal/item"
)

// proposedBy is someone else's pull request, where all such are reviewed.
func proposedBy(author forge.Actor) *world {
	w := newWorld(author)
	w.cfg.Review.Others, w.s.Issue.IsPull = true, true
	w.s.Issue.Pulls = []forge.Pull{{Number: 7, Branch: "theirs", State: forge.PullOpen}}
	w.setBranch("theirs", w.commit())
	return w
}

func TestABotsPullRequestMustCloseAnIssue(t *testing.T) {
	for name, test := range map[string]struct {
		act  func(*world)
		want flow.State
	}{
		"it is linked":         {func(w *world) { w.pull(7).ClosesIssue = true }, flow.ReviewApproved},
		"it only says so":      {func(w *world) { w.s.Issue.Body = "Fixes #9999" }, flow.NeedsHuman},
		"the bot is trusted":   {func(w *world) { w.cfg.Trigger.Bots = []string{"helper"} }, flow.ReviewApproved},
		"a maintainer resumes": {func(w *world) { w.comment(maintainer, "/andon resume") }, flow.ReviewApproved},
		"the bot resumes":      {func(w *world) { w.comment(otherBot, "/andon resume") }, flow.NeedsHuman},
		"a mistyped command":   {func(w *world) { w.comment(maintainer, "/andon resum") }, flow.NeedsHuman},
		"the bot pushes":       {func(w *world) { w.setBranch("theirs", w.commit()) }, flow.NeedsHuman},
	} {
		t.Run(name, func(t *testing.T) {
			w := proposedBy(otherBot)
			w.reaches(t, flow.NeedsHuman)
			test.act(w)
			w.reaches(t, test.want)
			if checks := w.pull(7).Checks; len(checks) != 1 || (checks[0].State == forge.CheckPassed) != (test.want == flow.ReviewApproved) {
				t.Errorf("the statuses are %+v", checks)
			}
		})
	}
	asked := proposedBy(otherBot)
	asked.comment(maintainer, "/andon review")
	asked.reaches(t, flow.ReviewApproved)
}

func TestOnlyCriteriaThatAreMetMergeUnseen(t *testing.T) {
	for grade, want := range map[item.Grade]flow.State{
		item.Met: flow.Done, "partial": flow.ReviewApproved, "drifted": flow.ReviewApproved, item.Missed: flow.ReviewStuck,
	} {
		t.Run(string(grade), func(t *testing.T) {
			w := newWorld(maintainer)
			w.cfg.Gates.Implementation, w.cfg.Review.MaxRounds = config.GateAuto, 0
			w.altering(func(call *item.Call, _ flow.Work) {
				if call.Lens == "compliance" {
					call.Review.Criteria = []item.Criterion{{Criterion: "It is blue", Grade: grade}}
				}
			})
			if d := w.reaches(t, want); strings.Contains(d.Why, "not fully met") != (want == flow.ReviewApproved) {
				t.Error(d.Why)
			}
		})
	}
}

func TestTheStopLabelOutlastsThePlansMerge(t *testing.T) {
	for _, implementer := range []string{"andon", "andon:copilot"} {
		w := newWorld(maintainer)
		w.label(maintainer, "andon:medium", true)
		w.label(maintainer, implementer, true)
		w.reaches(t, flow.PlanInReview)
		w.label(maintainer, "andon:blocked", true)
		w.merge(w.open())
		if d := w.reaches(t, flow.Implementing); d.WaitsOn != flow.Person {
			t.Errorf("%s: it waits on %s", implementer, d.WaitsOn)
		}
		w.wantCalls(t, config.StageImplement, 0)
		w.label(maintainer, "andon:blocked", false)
		if steps := w.decide().Steps; !slices.ContainsFunc(steps, isWriting) {
			t.Errorf("%s: without the label, the steps are %v", implementer, steps)
		}
	}
}

func isWriting(step flow.Step) bool {
	switch step.(type) {
	case flow.Work, flow.Delegate:
		return true
	}
	return false
}

func TestNoLabelButARoutesPassesThePlansGate(t *testing.T) {
	for _, label := range []string{"andon", "andon:planning", "andon:implementing", "andon:copilot", "andon:skip-review"} {
		t.Run(label, func(t *testing.T) {
			w := newWorld(maintainer)
			w.label(maintainer, "andon:medium", true)
			w.reaches(t, flow.PlanInReview)
			w.label(maintainer, label, true)
			w.reaches(t, flow.PlanInReview)
			w.wantCalls(t, config.StageImplement, 0)
		})
	}
}

func TestAnApprovingReviewStartsNoWork(t *testing.T) {
	w := newWorld(maintainer)
	w.reaches(t, flow.ReviewApproved)
	w.review(maintainer, forge.Approved)
	w.reaches(t, flow.ReviewApproved)
	w.wantCalls(t, config.StageImplement, 1)
}

func TestTheBaseIsNeverMergedIntoAFork(t *testing.T) {
	for _, fork := range []bool{false, true} {
		w := proposedBy(maintainer)
		w.pull(7).Fork = fork
		w.reaches(t, flow.ReviewApproved)
		head := w.s.Branches["theirs"]
		w.s.BaseCommit = w.commit()
		w.label(maintainer, "andon:needs-rebase", true)
		w.reaches(t, flow.ReviewApproved)
		if moved := w.s.Branches["theirs"] != head; moved == fork {
			t.Errorf("fork: %t, moved: %t", fork, moved)
		}
	}
}

func TestNoAgentResolvesAConflictInAProtectedFile(t *testing.T) {
	for file, resolves := range map[string]bool{"a.go": true, ".github/workflows/ci.yml": false} {
		w := newWorld(maintainer)
		w.reaches(t, flow.ReviewApproved)
		w.s.BaseCommit = w.commit()
		w.record(item.Entry{Conflict: &item.Conflict{Phase: item.Implementation, Onto: w.s.BaseCommit, Files: []string{file}}})
		d := w.decide()
		if slices.ContainsFunc(d.Steps, isWriting) != resolves || !resolves && (d.State != flow.NeedsHuman || d.Output != file) {
			t.Errorf("%s: %s, with steps %v and output %q", file, d.State, d.Steps, d.Output)
		}
	}
}

func TestCopilotIsAssignedAgainIfItNeverBegan(t *testing.T) {
	w := newWorld(maintainer)
	w.label(maintainer, "andon:copilot", true)
	w.step()
	assigns := func(want bool) {
		t.Helper()
		if steps := w.decide().Steps; slices.ContainsFunc(steps, func(s flow.Step) bool { d, ok := s.(flow.Delegate); return ok && d.Pull == 0 }) != want {
			t.Fatalf("the steps are %v", steps)
		}
	}
	assigns(true)
	w.record(item.Entry{Delegated: &item.Delegated{}})
	w.label(maintainer, "andon", true)
	assigns(false)
	w.s.Now = w.s.Now.Add(2 * w.cfg.AgentFor(config.StageImplement).Timeout)
	w.reaches(t, flow.NeedsHuman)
	w.comment(maintainer, "/andon resume")
	assigns(true)
}

func TestLanes(t *testing.T) {
	for want, arrange := range map[flow.Lane]func(*world){
		flow.LaneWaiting:  func(*world) {},
		flow.LaneBuilding: func(w *world) { w.comment(maintainer, "/andon revise more") },
		flow.LaneYourTurn: func(w *world) { w.label(maintainer, "andon:blocked", true) },
		flow.LaneDone:     func(w *world) { w.label(maintainer, "andon:blocked", true); w.s.Issue.Open = false },
	} {
		w := awaitingCI(t)
		arrange(w)
		if got := w.decide().WaitsOn.Lane(); got != want {
			t.Errorf("the lane is %s, want %s", got, want)
		}
	}
}
