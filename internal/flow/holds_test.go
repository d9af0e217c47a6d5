package flow_test

import (
	"strings"
	"testing"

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
