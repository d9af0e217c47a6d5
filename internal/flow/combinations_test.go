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

// altering changes what the agents would answer.
func (w *world) altering(alter func(call *item.Call, work flow.Work)) {
	usual := w.answer
	w.answer = func(call *item.Call, work flow.Work) {
		usual(call, work)
		alter(call, work)
	}
}

// reporting makes the bugs lens report these findings, a list for each round, and resolve nothing.
func (w *world) reporting(rounds ...[]item.Finding) {
	w.altering(func(call *item.Call, _ flow.Work) {
		if call.Lens == "bugs" {
			call.Review = &item.Review{}
			if len(rounds) > 0 {
				call.Review.Findings, rounds = rounds[0], rounds[1:]
			}
		}
	})
}

// awaitingCI is an approved change that only CI holds back.
func awaitingCI(t *testing.T) *world {
	w := newWorld(maintainer)
	w.s.CI.Configured = true
	w.reaches(t, flow.ReviewApproved)
	w.comment(maintainer, "/andon approve")
	w.reaches(t, flow.ReviewApproved)
	return w
}

func (w *world) green() { w.check(w.open(), forge.Check{Name: "ci", State: forge.CheckPassed}) }

func TestAnEditIsAcceptedOnlyAfterItIsShown(t *testing.T) {
	for name, signal := range map[string]func(*world){
		"review":  func(w *world) { w.review(maintainer, forge.ChangesRequested) },
		"revise":  func(w *world) { w.comment(maintainer, "/andon revise more") },
		"resume":  func(w *world) { w.comment(maintainer, "/andon resume") },
		"approve": func(w *world) { w.comment(maintainer, "/andon approve") },
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(stranger)
			w.label(maintainer, "andon", true)
			w.reaches(t, flow.ReviewApproved)
			w.edit(stranger)
			signal(w)
			w.reaches(t, flow.NeedsHuman)
			w.wantCalls(t, config.StageImplement, 1)
			w.comment(maintainer, "/andon resume")
			w.reaches(t, flow.ReviewApproved)
		})
	}
}

func TestDismissingARemarkLeavesTheBlockerLikeIt(t *testing.T) {
	w := newWorld(maintainer)
	w.cfg.Review.MaxRounds = 0
	w.reporting([]item.Finding{
		{Path: "a.go", Line: 3, Title: "Error is ignored", Severity: item.Minor, Confidence: 90},
		{Path: "a.go", Line: 90, Title: "Error from checkToken is ignored", Severity: item.Critical, Confidence: 90},
	})
	w.reaches(t, flow.ReviewStuck)
	w.comment(maintainer, "/andon dismiss "+w.findings()[1].ID)
	w.reaches(t, flow.ReviewStuck)
	if left := w.findings(); len(left) != 1 || left[0].Line != 90 {
		t.Errorf("left %+v", left)
	}
}

func TestSameTitleElsewhereIsAnotherBlocker(t *testing.T) {
	w := newWorld(maintainer)
	at := func(line int) []item.Finding {
		return []item.Finding{{Path: "a.go", Line: line, Title: "Error is ignored", Severity: item.Major, Confidence: 90}}
	}
	w.reporting(at(50), at(100), at(100))
	if d := w.reaches(t, flow.ReviewStuck); !strings.Contains(d.Why, "2 blocking findings") {
		t.Error(d.Why)
	}
}

func TestRouteLabels(t *testing.T) {
	w := awaitingCI(t)
	w.label(maintainer, "andon:medium", true)
	w.reaches(t, flow.PlanInReview)
	if code := w.pull(100); !code.Draft {
		t.Error("the code is still ready while its plan is being written")
	}
	w.label(triager, "andon:medium", false)
	w.reaches(t, flow.PlanInReview)

	// Andon's own closing of the plan is not held against it later.
	w.label(maintainer, "andon:quick", true)
	w.reaches(t, flow.ReviewApproved)
	w.label(maintainer, "andon:medium", true)
	w.reaches(t, flow.PlanInReview)

	// Code written without the plan is revised, and its approval is void.
	w.merge(w.open())
	w.reaches(t, flow.ReviewApproved)
	w.wantCalls(t, config.StageImplement, 2)
	w.green()
	w.reaches(t, flow.ReviewApproved)
}

func TestDeclinedRequestHoldsBackAuto(t *testing.T) {
	w := newWorld(maintainer)
	w.cfg.Gates.Implementation, w.s.CI.Configured = config.GateAuto, true
	w.reaches(t, flow.ReviewApproved)
	w.altering(func(call *item.Call, work flow.Work) {
		call.Change.Commit, call.Authored.Summary = work.Head, "It is needed."
	})
	w.comment(maintainer, "/andon revise do not drop the table")
	w.green()
	if d := w.reaches(t, flow.ReviewApproved); d.Detail != "It is needed." {
		t.Errorf("%s %s", d.Why, d.Detail)
	}
}

func TestDraftIsFinishedAfterAPersonPushes(t *testing.T) {
	w := newWorld(maintainer)
	w.altering(func(call *item.Call, work flow.Work) {
		if call.Change != nil && !work.Brief.Unfinished {
			call.Outcome, call.Authored = item.Interrupted, nil
			w.setBranch(w.l.Branch(item.Implementation), w.commit())
		}
	})
	w.reaches(t, flow.ReviewApproved)
	w.wantCalls(t, config.StageImplement, 2)
}

func TestApprovalEndsWithItsPullRequest(t *testing.T) {
	for name, end := range map[string]func(*world){
		"cancelled": func(w *world) { w.comment(maintainer, "/andon cancel") },
		"closed":    func(w *world) { w.open().State = forge.PullClosed },
	} {
		t.Run(name, func(t *testing.T) {
			w := awaitingCI(t)
			end(w)
			if _, err := w.settle(); err != nil {
				t.Fatal(err)
			}
			w.comment(maintainer, "/andon resume")
			w.reaches(t, flow.ReviewApproved)
			w.green()
			w.reaches(t, flow.ReviewApproved)
		})
	}
}

func TestGoingBackToASpecWhosePlanStands(t *testing.T) {
	w := newWorld(maintainer)
	w.label(maintainer, "andon:large", true)
	for _, state := range []flow.State{flow.SpecInReview, flow.PlanInReview} {
		w.reaches(t, state)
		w.merge(w.open())
	}
	w.reaches(t, flow.ReviewApproved)
	var asked []string
	w.altering(func(call *item.Call, work flow.Work) {
		if call.Stage == config.StagePlan {
			call.Change.Commit = work.Parent
		}
		for _, request := range work.Brief.Requests {
			if call.Stage == config.StageImplement {
				asked = append(asked, request.Text)
			}
		}
	})
	w.comment(maintainer, "/andon revise --stage spec a typo")
	w.reaches(t, flow.SpecInReview)
	w.comment(maintainer, "/andon revise --stage implement a name")
	w.merge(w.open())
	w.reaches(t, flow.ReviewApproved)
	if !slices.Equal(asked, []string{"a typo", "a name"}) {
		t.Errorf("the implementer was asked for %q", asked)
	}
}

func TestRebaseIsNotLost(t *testing.T) {
	for name, before := range map[string]func(*world){
		"after a refused merge": func(w *world) { w.record(item.Entry{Refusal: &item.Refusal{Kind: item.RefusedMerge}}) },
		"beside a push":         func(w *world) { w.setBranch(w.open().Branch, w.commit()) },
	} {
		t.Run(name, func(t *testing.T) {
			w := awaitingCI(t)
			before(w)
			w.s.BaseCommit = w.commit()
			w.comment(maintainer, "/andon rebase")
			if d := w.reaches(t, flow.ReviewApproved); d.Ledger.Replay().Work(item.Implementation).Base != w.s.BaseCommit {
				t.Error("the base was not merged in")
			}
		})
	}
}

func TestApprovingOnesOwnEditOfADocument(t *testing.T) {
	w := newWorld(maintainer)
	w.cfg.Gates.Plan = config.GateApprove
	w.label(maintainer, "andon:medium", true)
	w.reaches(t, flow.PlanInReview)
	w.setBranch(w.open().Branch, w.commit())
	w.review(maintainer, forge.Approved)
	w.reaches(t, flow.ReviewApproved)
}

func TestAReviewDoesNotUndoAStop(t *testing.T) {
	w := awaitingCI(t)
	w.comment(maintainer, "/andon stop")
	w.review(maintainer, forge.ChangesRequested)
	w.reaches(t, flow.Implementing)
	w.wantCalls(t, config.StageImplement, 1)
	w.comment(maintainer, "/andon run")
	w.reaches(t, flow.ReviewApproved)
	w.wantCalls(t, config.StageImplement, 2)
}

func TestRoundsOfAStrangersPullRequest(t *testing.T) {
	w := newWorld(stranger)
	w.cfg.Review.Others, w.s.Issue.IsPull = true, true
	w.s.Issue.Pulls = []forge.Pull{{Number: 7, Branch: "theirs", Fork: true, State: forge.PullOpen}}
	for push := range 10 {
		w.setBranch("theirs", w.commit())
		w.reaches(t, map[bool]flow.State{true: flow.ReviewApproved, false: flow.NeedsHuman}[push < 4])
	}
	w.comment(maintainer, "/andon review")
	w.reaches(t, flow.ReviewApproved)
	w.wantCalls(t, config.StageReview, 5*4)
}
