package flow_test

import (
	"slices"
	"testing"

	"github.com/andon/andon/internal/config"
	"github.com/andon/andon/internal/flow"
	"github.com/andon/andon/internal/forge"
	"github.com/andon/andon/internal/item"
)

// stuck is a change whose review has a blocker, with a thread of its own.
func stuck(t *testing.T) *world {
	w := newWorld(maintainer)
	w.cfg.Review.MaxRounds, w.cfg.Gates.Implementation = 0, config.GateApprove
	w.reporting([]item.Finding{{Path: "a.go", Line: 1, Title: "Wrong", Severity: item.Major, Confidence: 90}})
	w.reaches(t, flow.ReviewStuck)
	finding := forge.Comment{Author: bot, At: w.tick(), Body: item.Marker{Kind: item.MarkFinding, Issue: 7, Stamp: w.findings()[0].ID}.String()}
	w.open().Threads = []forge.Thread{{ID: w.id(), First: finding, Last: finding}}
	return w
}

func TestEveryWayInNeedsTrust(t *testing.T) {
	for name, act := range map[string]func(*world, forge.Actor){
		"a command":                    func(w *world, by forge.Actor) { w.comment(by, "/andon revise more") },
		"a request's label":            func(w *world, by forge.Actor) { w.label(by, "andon:revise", true) },
		"a route's label":              func(w *world, by forge.Actor) { w.label(by, "andon:large", true) },
		"the label that skips reviews": func(w *world, by forge.Actor) { w.label(by, "andon:skip-review", true) },
		"removing a halt's label":      func(w *world, by forge.Actor) { w.label(by, "andon:review-stuck", false) },
		"a request for changes":        func(w *world, by forge.Actor) { w.review(by, forge.ChangesRequested) },
		"an approval":                  func(w *world, by forge.Actor) { w.review(by, forge.Approved) },
		"resolving a thread":           func(w *world, by forge.Actor) { w.open().Threads[0].ResolvedBy = &by },
		"editing a maintainer's comment": func(w *world, by forge.Actor) {
			w.comment(maintainer, "/andon cancel")
			w.s.Issue.Comments[len(w.s.Issue.Comments)-1].Edited = &forge.Edit{By: by, At: w.tick()}
		},
	} {
		for _, by := range []forge.Actor{maintainer, stranger, otherBot} {
			w := stuck(t)
			act(w, by)
			if steps := w.decide().Steps; len(steps) > 0 != (by == maintainer) {
				t.Errorf("%s, by %s, leads to %v", name, by.Login, steps)
			}
		}
	}
}

func TestAMarkerCountsOnlyFromAndon(t *testing.T) {
	w := newWorld(maintainer)
	w.comment(stranger, item.Marker{Kind: item.MarkStatus, Issue: 7, Stamp: "done"}.String())
	w.reaches(t, flow.ReviewApproved)
	if shown := w.s.StatusComments(w.l); len(shown) != 1 || shown[0].Author != bot {
		t.Errorf("the status comments are %+v", shown)
	}
}

func TestAnEditHoldsAMergeThatWasApproved(t *testing.T) {
	w := awaitingCI(t)
	w.edit(stranger)
	w.green()
	w.reaches(t, flow.NeedsHuman)
}

func TestAHaltOutlivesItsDeletedLabel(t *testing.T) {
	w := newWorld(maintainer)
	w.ending(config.StageTriage, item.Failed)
	w.reaches(t, "failed:triage")
	w.s.Issue.Labels, w.s.Issue.LabelEvents = nil, nil
	w.reaches(t, "failed:triage")
	if w.wantCalls(t, config.StageTriage, 1); !slices.Equal(w.s.Issue.Labels, []string{"andon:failed:triage"}) {
		t.Errorf("the labels are %v", w.s.Issue.Labels)
	}
}

func TestABlockerOutlivesPeoplesPushes(t *testing.T) {
	w := stuck(t)
	for range 2 {
		w.setBranch(w.open().Branch, w.commit())
		w.reaches(t, flow.ReviewStuck)
	}
	w.wantCalls(t, config.StageReview, 12)
}

// verdicts goes on until the issue waits, and lists those of the reviews that are posted.
func (w *world) verdicts(t *testing.T) (posted []forge.Verdict) {
	for range 50 {
		steps := w.step().Steps
		if len(steps) == 0 {
			return posted
		}
		for _, step := range steps {
			if review, ok := step.(flow.Review); ok {
				posted = append(posted, review.Verdict)
				w.record(item.Entry{Posted: &item.Posted{Pull: review.Pull, Commit: review.Round.Commit, Verdict: review.Verdict}})
			}
		}
	}
	t.Fatal("the issue does not settle")
	return nil
}

// A forge refuses a verdict on one's own pull request.
func TestOnlyAnotherIdentityGivesAVerdict(t *testing.T) {
	for reviewer, want := range map[string]forge.Verdict{"": forge.Commented, bot.Login: forge.Commented, "reviewer[bot]": forge.Approved} {
		w := newWorld(maintainer)
		w.s.Reviewer = reviewer
		w.altering(func(call *item.Call, _ flow.Work) {
			if call.Review != nil {
				w.open().Author = bot
			}
		})
		if got := w.verdicts(t); !slices.Equal(got, []forge.Verdict{want}) {
			t.Errorf("with the reviewer %q it posted %v", reviewer, got)
		}
	}
}

func TestSomeoneElsesWorkIsNeverApproved(t *testing.T) {
	w := newWorld(maintainer)
	w.cfg.Review.Others, w.s.Issue.IsPull, w.s.Reviewer = true, true, "reviewer[bot]"
	w.s.Issue.Pulls = []forge.Pull{{Number: 7, Branch: "theirs", Author: maintainer, State: forge.PullOpen}}
	w.setBranch("theirs", w.commit())
	if got := w.verdicts(t); !slices.Equal(got, []forge.Verdict{forge.Commented}) {
		t.Errorf("it posted %v", got)
	}
}

// A terminal that lacks the second identity can only comment, which lifts nothing.
func TestABlockIsLiftedAfterARunThatCouldOnlyComment(t *testing.T) {
	w := newWorld(maintainer)
	w.cfg.Review.MaxRounds, w.s.Reviewer = 0, "reviewer[bot]"
	found := []item.Finding{{Path: "a.go", Line: 1, Title: "Wrong", Severity: item.Major, Confidence: 90}}
	w.altering(func(call *item.Call, _ flow.Work) {
		if call.Lens == "bugs" {
			call.Review.Findings, found = found, nil
		}
	})
	got := w.verdicts(t)
	w.comment(maintainer, "/andon fix")
	for _, w.s.Reviewer = range []string{"", "reviewer[bot]", "reviewer[bot]"} {
		got = append(got, w.verdicts(t)...)
	}
	if want := []forge.Verdict{forge.ChangesRequested, forge.Commented, forge.Approved}; !slices.Equal(got, want) {
		t.Errorf("it posted %v, want %v", got, want)
	}
}
