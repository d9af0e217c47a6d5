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

// declining makes the first triage end with a verdict.
func (w *world) declining(verdict item.Verdict) {
	w.altering(func(call *item.Call, _ flow.Work) {
		if call.Triage != nil {
			call.Triage.Verdict, verdict = verdict, item.Ready
		}
	})
}

func TestRemovingAHaltsLabelGoesOn(t *testing.T) {
	blocked := func(w *world) {
		w.cfg.Review.MaxRounds = 1
		w.altering(func(call *item.Call, _ flow.Work) {
			if call.Lens == "bugs" && len(w.l.Replay().Work(item.Implementation).Calls) < 3 {
				call.Review = &item.Review{Findings: []item.Finding{{Path: "a.go", Line: 1, Title: "Wrong", Severity: item.Major, Confidence: 90}}}
			}
		})
	}
	for state, arrange := range map[flow.State]func(*world){
		flow.AwaitingInfo:  func(w *world) { w.declining(item.NeedsInfo) },
		flow.NeedsHuman:    func(w *world) { w.declining(item.Spam) },
		flow.ReviewStuck:   blocked,
		"failed:spec":      func(w *world) { w.ending(config.StageSpec, item.Failed); w.cfg.Routes.Quick = []string{"spec"} },
		"failed:implement": func(w *world) { w.ending(config.StageImplement, item.Failed) },
		"failed:review":    func(w *world) { w.ending(config.StageReview, item.Failed) },
	} {
		t.Run(string(state), func(t *testing.T) {
			w, label := newWorld(maintainer), "andon:"+string(state)
			w.cfg.Gates.Spec = config.GateAuto
			arrange(w)
			w.reaches(t, state)
			w.label(triager, label, false)
			w.reaches(t, state)
			w.label(maintainer, label, false)
			w.reaches(t, flow.ReviewApproved)
		})
	}
}

func TestAFailedRevisionIsRetriedWithItsRequest(t *testing.T) {
	w := newWorld(maintainer)
	w.reaches(t, flow.ReviewApproved)
	var asked []item.Signal
	w.altering(func(_ *item.Call, work flow.Work) { asked = append(asked, work.Brief.Requests...) })
	w.ending(config.StageImplement, item.Failed)
	w.comment(maintainer, "/andon revise a name")
	w.reaches(t, "failed:implement")
	w.label(maintainer, "andon:failed:implement", false)
	w.reaches(t, flow.ReviewApproved)
	if len(asked) != 1 || asked[0].Text != "a name" {
		t.Errorf("the implementer was asked for %+v", asked)
	}
}

func TestWhatAnswersAQuestion(t *testing.T) {
	for name, test := range map[string]struct {
		act  func(*world)
		want flow.State
	}{
		"a plain comment": {func(w *world) { w.comment(maintainer, "Blue.") }, flow.ReviewApproved},
		"an edit":         {func(w *world) { w.edit(maintainer) }, flow.ReviewApproved},
		"a bot":           {func(w *world) { w.comment(otherBot, "This issue is stale.") }, flow.AwaitingInfo},
		"a passer-by":     {func(w *world) { w.comment(stranger, "Blue.") }, flow.AwaitingInfo},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(maintainer)
			w.declining(item.NeedsInfo)
			w.reaches(t, flow.AwaitingInfo)
			test.act(w)
			w.reaches(t, test.want)
			if asking := slices.Contains(w.s.Issue.Labels, "andon:awaiting-info"); asking != (test.want == flow.AwaitingInfo) {
				t.Errorf("the labels are %v", w.s.Issue.Labels)
			}
		})
	}
}

func TestANewTitleKeepsTheBranchesNames(t *testing.T) {
	w := newWorld(maintainer)
	w.label(maintainer, "andon:medium", true)
	w.reaches(t, flow.PlanInReview)
	w.s.Issue.Title = "Another name"
	w.merge(w.open())
	w.reaches(t, flow.ReviewApproved)
	if branch := w.open().Branch; branch != "andon/impl/7-add-a-flag" {
		t.Errorf("the branch is %s", branch)
	}
}

func TestTheReviseLabelWritesADocumentAgainOnce(t *testing.T) {
	w := newWorld(maintainer)
	w.label(maintainer, "andon:large", true)
	w.reaches(t, flow.SpecInReview)
	w.label(maintainer, "andon:revise", true)
	w.reaches(t, flow.SpecInReview)
	w.wantCalls(t, config.StageSpec, 2)
	if slices.Contains(w.s.Issue.Labels, "andon:revise") || len(w.s.Issue.Pulls) != 1 {
		t.Errorf("labels %v, and %d pull requests", w.s.Issue.Labels, len(w.s.Issue.Pulls))
	}
}

func TestOnlyAMaintainerSkipsTheReviewFromThePullRequest(t *testing.T) {
	for by, want := range map[forge.Actor]flow.State{maintainer: flow.ReviewApproved, triager: flow.ReviewStuck} {
		w := newWorld(maintainer)
		w.cfg.Review.MaxRounds = 0
		w.reporting([]item.Finding{{Path: "a.go", Line: 1, Title: "Wrong", Severity: item.Major, Confidence: 90}})
		w.reaches(t, flow.ReviewStuck)
		pull := w.open()
		pull.Labels = []string{"andon:skip-review"}
		pull.LabelEvents = []forge.LabelEvent{{ID: w.id(), Label: "andon:skip-review", Added: true, By: by, At: w.tick()}}
		w.reaches(t, want)
	}
}

func TestAnUnclearSuppliedPlanGoesToAPerson(t *testing.T) {
	for body, want := range map[string]string{
		"Andon-Plan: missing.md":                      "the base branch does not have it",
		"Andon-Plan: plan.md\n\n## Andon plan\n\nGo.": "both a plan and the path of a plan",
	} {
		w := newWorld(maintainer)
		w.s.Issue.Body, w.s.Files = body, []string{"plan.md"}
		if d := w.reaches(t, flow.NeedsHuman); !strings.Contains(d.Why, want) {
			t.Errorf("%q: %s", body, d.Why)
		}
		w.wantCalls(t, config.StagePlan, 0)
	}
}

func TestSomeoneElsesDraftIsReviewedOnceItIsReady(t *testing.T) {
	w := newWorld(maintainer)
	w.cfg.Review.Others, w.s.Issue.IsPull = true, true
	w.s.Issue.Pulls = []forge.Pull{{Number: 7, Branch: "theirs", Draft: true, State: forge.PullOpen}}
	w.setBranch("theirs", w.commit())
	w.reaches(t, flow.NotStarted)
	w.pull(7).Draft = false
	if woken := flow.Wakes(forge.Event{Kind: forge.EventReady, Number: 7, OnPull: true, Branch: "theirs"}, w.cfg); woken != 7 {
		t.Errorf("the event wakes %d", woken)
	}
	w.reaches(t, flow.ReviewApproved)
	w.wantCalls(t, config.StageReview, 4)
}
