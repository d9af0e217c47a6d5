package flow_test

import (
	"regexp"
	"slices"
	"testing"

	"github.com/andon/andon/internal/config"
	"github.com/andon/andon/internal/flow"
	"github.com/andon/andon/internal/forge"
	"github.com/andon/andon/internal/item"
)

func TestWhichApprovingReviewsShip(t *testing.T) {
	approve := func(w *world) { w.review(maintainer, forge.Approved) }
	for name, test := range map[string]struct {
		gate string
		act  func(*world)
		want flow.State
	}{
		"a maintainer's":         {config.GateApprove, approve, flow.Done},
		"where a person merges":  {config.GateMerge, approve, flow.ReviewApproved},
		"a stranger's":           {config.GateApprove, func(w *world) { w.review(stranger, forge.Approved) }, flow.ReviewApproved},
		"a bot's":                {config.GateApprove, func(w *world) { w.review(otherBot, forge.Approved) }, flow.ReviewApproved},
		"one from before a push": {config.GateApprove, func(w *world) { approve(w); w.setBranch(w.open().Branch, w.commit()) }, flow.ReviewApproved},
		"one that is taken back": {config.GateApprove, func(w *world) { approve(w); w.review(maintainer, forge.ChangesRequested) }, flow.ReviewApproved},
		"with a failed status": {config.GateApprove, func(w *world) {
			w.check(w.open(), forge.Check{Name: "deploy", State: forge.CheckFailed})
			approve(w)
		}, flow.ReviewApproved},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(maintainer)
			w.cfg.Gates.Implementation = test.gate
			w.reaches(t, flow.ReviewApproved)
			test.act(w)
			w.reaches(t, test.want)
		})
	}
}

func TestANewCommitIsNotShownAsApproved(t *testing.T) {
	w := newWorld(maintainer)
	w.reaches(t, flow.ReviewApproved)
	w.ending(config.StageReview, item.Throttled)
	w.setBranch(w.open().Branch, w.commit())
	w.reaches(t, flow.InReview)
	if !w.open().Draft || slices.Contains(w.s.Issue.Labels, "andon:review-approved") {
		t.Errorf("draft: %t, labels %v", w.open().Draft, w.s.Issue.Labels)
	}
}

func TestRemovingSkipReviewBringsTheReviewBack(t *testing.T) {
	w := newWorld(maintainer)
	w.label(maintainer, "andon:skip-review", true)
	w.reaches(t, flow.ReviewApproved)
	w.wantCalls(t, config.StageReview, 0)
	w.label(maintainer, "andon:skip-review", false)
	w.reaches(t, flow.ReviewApproved)
	w.wantCalls(t, config.StageReview, 4)
}

func TestAPushIsNotReviewedOnceSomethingIsClosed(t *testing.T) {
	for want, end := range map[flow.State]func(*world){
		flow.Closed:     func(w *world) { w.s.Issue.Open = false },
		flow.NeedsHuman: func(w *world) { w.open().State = forge.PullClosed },
	} {
		w := newWorld(maintainer)
		w.reaches(t, flow.ReviewApproved)
		w.setBranch(w.open().Branch, w.commit())
		end(w)
		w.reaches(t, want)
		w.wantCalls(t, config.StageReview, 4)
	}
}

func TestAnIssueThatIsHeldFromTheFirstStartsOnceItIsFree(t *testing.T) {
	for name, hold := range map[string]func(w *world, on bool){
		"closed":  func(w *world, on bool) { w.s.Issue.Open = !on },
		"blocked": func(w *world, on bool) { w.label(maintainer, "andon:blocked", on) },
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(maintainer)
			hold(w, true)
			w.reaches(t, flow.NotStarted)
			w.wantCalls(t, config.StageTriage, 0)
			hold(w, false)
			w.reaches(t, flow.ReviewApproved)
		})
	}
}

func TestRemovingTheLabelOfFailedChecksTriesAgain(t *testing.T) {
	w := newWorld(maintainer)
	w.passes = func(string) bool { return false }
	w.reaches(t, "failed:verify")
	w.passes = func(string) bool { return true }
	w.label(maintainer, "andon:failed:verify", false)
	w.reaches(t, flow.ReviewApproved)
}

func TestEveryStatesLabelSaysWhatItMeans(t *testing.T) {
	colour := regexp.MustCompile(`^[0-9a-f]{6}$`)
	for _, state := range flow.States() {
		// GitHub takes a description of at most 100 characters.
		if label, ok := flow.StateLabel(state); !ok || !colour.MatchString(label.Color) || label.Description == "" || len(label.Description) > 100 {
			t.Errorf("%s has the label %+v", state, label)
		}
	}
}
