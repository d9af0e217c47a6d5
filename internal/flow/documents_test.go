package flow_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/andon/andon/internal/config"
	"github.com/andon/andon/internal/flow"
	"github.com/andon/andon/internal/item"
)

// briefs collects what each call of a stage is told.
func (w *world) briefs(stage config.Stage) *[]flow.Brief {
	var told []flow.Brief
	w.altering(func(call *item.Call, work flow.Work) {
		if call.Stage == stage {
			told = append(told, work.Brief)
		}
	})
	return &told
}

func TestASuppliedFileReachesEveryLaterAgent(t *testing.T) {
	w := newWorld(maintainer)
	w.s.Issue.Body, w.s.Files = "Andon-Spec: what.md\nAndon-Plan: how.md", []string{"what.md", "how.md"}
	w.label(maintainer, "andon:large", true)
	implementers, reviewers := w.briefs(config.StageImplement), w.briefs(config.StageReview)
	w.reaches(t, flow.ReviewApproved)
	w.comment(maintainer, "/andon revise more")
	w.reaches(t, flow.ReviewApproved)
	w.wantCalls(t, config.StageImplement, 2)
	for _, brief := range slices.Concat(*implementers, *reviewers) {
		if !slices.Equal(brief.Documents, w.s.Files) || brief.Plan != "how.md" {
			t.Errorf("an agent was given %q, and the plan %q", brief.Documents, brief.Plan)
		}
	}
	if len(w.s.Issue.Pulls) != 1 {
		t.Errorf("%d pull requests", len(w.s.Issue.Pulls))
	}
}

func TestWhichSectionsOfAnIssueAreDocuments(t *testing.T) {
	for body, want := range map[string][]string{
		"## Andon spec\n\nWhat.":                             {"spec: What."},
		"## Andon Spec\r\nWhat.\r\n### Andon plan\r\nHow.":   {"spec: What."},
		"Words.\n\n## Andon plan\n\n## Steps\n\nHow.":        {"plan: ## Steps\n\nHow."},
		"### Andon plan\n\n_No response_":                    nil,
		"```\n## Andon plan\n\nHow.\nAndon-Spec: x.md\n```":  nil,
		"<!--\n## Andon plan\n\nHow.\nAndon-Spec: x.md\n-->": nil,
	} {
		w := newWorld(maintainer)
		w.s.Issue.Body = body
		var got []string
		for range 10 {
			for _, step := range w.step().Steps {
				if supply, ok := step.(flow.Supply); ok {
					got = append(got, string(supply.Phase)+": "+supply.Markdown)
				}
			}
		}
		if got = slices.Compact(got); !slices.Equal(got, want) {
			t.Errorf("%q supplies %q, want %q", body, got, want)
		}
	}
}

func TestAMislaidDocumentHoldsBackWhatFollows(t *testing.T) {
	for name, test := range map[string]struct {
		act  func(*world)
		want flow.State
	}{
		"put back":      {func(w *world) { w.s.Mislaid = nil }, flow.PlanInReview},
		"done without":  {func(w *world) { w.comment(maintainer, "/andon resume") }, flow.PlanInReview},
		"written again": {func(w *world) { w.comment(maintainer, "/andon revise --stage spec") }, flow.SpecInReview},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(maintainer)
			w.label(maintainer, "andon:large", true)
			w.reaches(t, flow.SpecInReview)
			w.merge(w.open())
			w.s.Mislaid = []item.Phase{item.Spec}
			if d := w.reaches(t, flow.NeedsHuman); d.Output != "docs/andon/specs/7-add-a-flag.md" {
				t.Errorf("%s %s", d.Why, d.Output)
			}
			w.wantCalls(t, config.StagePlan, 0)
			test.act(w)
			w.reaches(t, test.want)
		})
	}
}

func TestARevisedDocumentIsGivenTheIssueAsItNowStands(t *testing.T) {
	w := newWorld(maintainer)
	w.label(maintainer, "andon:medium", true)
	w.reaches(t, flow.PlanInReview)
	told := w.briefs(config.StagePlan)
	w.edit(maintainer)
	w.comment(maintainer, "Use the new parser.")
	w.label(maintainer, "andon:revise", true)
	w.reaches(t, flow.PlanInReview)
	if c := (*told)[0].Conversation; !strings.HasSuffix(c.Body, "more") || len(c.Remarks) != 1 || c.Remarks[0].Text != "Use the new parser." {
		t.Errorf("the planner read %+v", c)
	}
}

func TestAFailedPlanIsRetriedByItsLabel(t *testing.T) {
	w := newWorld(maintainer)
	w.label(maintainer, "andon:medium", true)
	w.ending(config.StagePlan, item.Failed)
	w.reaches(t, "failed:plan")
	w.label(maintainer, "andon:failed:plan", false)
	w.reaches(t, flow.PlanInReview)
}
