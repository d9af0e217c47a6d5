package flow_test

import (
	"strings"
	"testing"

	"github.com/andon/andon/internal/config"
	"github.com/andon/andon/internal/flow"
	"github.com/andon/andon/internal/forge"
	"github.com/andon/andon/internal/item"
)

func TestADocumentIsRevisedAgainstTodaysBase(t *testing.T) {
	w := newWorld(maintainer)
	w.label(maintainer, "andon:medium", true)
	w.reaches(t, flow.PlanInReview)
	var base string
	w.altering(func(_ *item.Call, work flow.Work) { base = work.Base })
	w.s.BaseCommit = w.commit()
	w.label(maintainer, "andon:revise", true)
	if w.reaches(t, flow.PlanInReview); base != w.s.BaseCommit {
		t.Error("the planner read the code as it was")
	}
}

func TestAPullRequestThatAPersonMadeADraftIsNotMerged(t *testing.T) {
	w := awaitingCI(t)
	w.open().Draft = true
	w.green()
	w.reaches(t, flow.ReviewApproved)
	w.open().Draft = false
	w.reaches(t, flow.Done)
}

func TestASkippedReviewIsNotSaidToHavePassed(t *testing.T) {
	w := newWorld(maintainer)
	w.cfg.Review.Others, w.s.Issue.IsPull = true, true
	w.s.Issue.Pulls = []forge.Pull{{Number: 7, Branch: "theirs", State: forge.PullOpen}}
	w.setBranch("theirs", w.commit())
	w.label(maintainer, "andon:skip-review", true)
	if d := w.reaches(t, flow.ReviewApproved); !strings.Contains(d.Why, "skipped") {
		t.Error(d.Why)
	}
}

func TestADocumentsQuestionsHoldBackAuto(t *testing.T) {
	for name, answer := range map[string]func(*world){
		"a revision":  func(w *world) { w.comment(maintainer, "/andon revise Use UTC.") },
		"a push":      func(w *world) { w.setBranch(w.open().Branch, w.commit()) },
		"an approval": func(w *world) { w.comment(maintainer, "/andon approve") },
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(maintainer)
			w.cfg.Gates.Plan, w.cfg.Routes.Quick = config.GateAuto, []string{"plan"}
			w.altering(func(call *item.Call, work flow.Work) {
				if call.Stage == config.StagePlan && work.Head == "" {
					call.Questions = []string{"Which time zone?"}
				}
			})
			if d := w.reaches(t, flow.PlanInReview); d.Detail != "- Which time zone?" {
				t.Errorf("%s %s", d.Why, d.Detail)
			}
			answer(w)
			w.reaches(t, flow.ReviewApproved)
		})
	}
}

func TestAnIssueThatItsPlanClosedIsReopened(t *testing.T) {
	w := newWorld(maintainer)
	w.cfg.Routes.Quick = []string{"plan"}
	w.reaches(t, flow.PlanInReview)
	w.s.Issue.Open, w.s.Issue.ClosedBy, w.cfg.Paused = false, w.open().Number, true
	w.merge(w.open())
	w.comment(maintainer, "/andon revise --stage plan One more step.")
	if w.reaches(t, flow.Planning); w.s.Issue.Open {
		t.Error("it was reopened while Andon is paused")
	}
	w.cfg.Paused = false
	if w.reaches(t, flow.PlanInReview); !w.s.Issue.Open {
		t.Error("it stays closed")
	}
}
