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

func (w *world) remark(by forge.Actor, body string) {
	if pull := w.open(); pull != nil {
		pull.Comments = append(pull.Comments, forge.Comment{ID: w.id(), Body: body, Author: by, At: w.tick()})
	}
}

// reviewSaying is a review with a comment on each of the first lines of a.go.
func (w *world) reviewSaying(verdict forge.Verdict, body string, lines ...string) *forge.Review {
	w.review(maintainer, verdict)
	review := &w.open().Reviews[len(w.open().Reviews)-1]
	review.Body = body
	for i, line := range lines {
		review.Comments = append(review.Comments, forge.LineComment{ID: w.id(), Author: maintainer, At: review.At, Path: "a.go", Line: i + 1, Body: line})
	}
	return review
}

// rounds collects what each later call of the implementer is asked for.
func (w *world) rounds() *[]string {
	var asked []string
	w.altering(func(call *item.Call, work flow.Work) {
		if call.Stage == config.StageImplement {
			var texts []string
			for _, request := range work.Brief.Requests {
				texts = append(texts, request.Text)
			}
			asked = append(asked, strings.Join(texts, " | "))
		}
	})
	return &asked
}

func TestWhichCommentsRevise(t *testing.T) {
	for name, test := range map[string]struct {
		act  func(*world)
		want []string
	}{
		"a comment": {func(w *world) { w.remark(maintainer, "Rename it.") }, []string{"Rename it."}},
		"a review and its lines, in one round": {func(w *world) { w.reviewSaying(forge.Commented, "Two things.", "This.", "That.") },
			[]string{"Two things. | On a.go:1:\nThis. | On a.go:2:\nThat."}},
		"a request for changes, once": {func(w *world) { w.reviewSaying(forge.ChangesRequested, "No.", "This.") }, []string{"No.\n\nOn a.go:1:\nThis."}},
		"a comment and a command, once": {func(w *world) { w.remark(maintainer, "Rename it."); w.remark(maintainer, "/andon revise Now.") },
			[]string{"Rename it. | Now."}},
		"the same words again": {func(w *world) {
			w.remark(maintainer, "Shorter.")
			w.reaches(t, flow.ReviewApproved)
			w.remark(maintainer, "Shorter.")
		}, []string{"Shorter.", "Shorter."}},
		"one that a command took before the setting was on": {func(w *world) {
			w.cfg.Trigger.OnComment = config.Ignore
			w.remark(maintainer, "Rename it.")
			w.remark(maintainer, "/andon revise")
			w.reaches(t, flow.ReviewApproved)
			w.cfg.Trigger.OnComment = config.Revise
		}, []string{"Rename it."}},
		"by default":           {func(w *world) { w.cfg = config.Default(); w.remark(maintainer, "Rename it.") }, nil},
		"an approval":          {func(w *world) { w.reviewSaying(forge.Approved, "Good.", "A nit.") }, nil},
		"a dismissed approval": {func(w *world) { w.reviewSaying(forge.Commented, "Good.", "A nit.").Dismissed = true }, nil},
		"a stranger's":         {func(w *world) { w.remark(stranger, "Rename it.") }, nil},
		"a trusted bot's":      {func(w *world) { w.cfg.Trigger.Bots = []string{"helper"}; w.remark(otherBot, "Coverage fell.") }, nil},
		"one to someone else":  {func(w *world) { w.remark(maintainer, " @anna is this right?") }, nil},
		"one on the issue":     {func(w *world) { w.comment(maintainer, "Rename it.") }, nil},
		"one that Copilot hears itself": {func(w *world) {
			w.open().Author = forge.Actor{Login: "Copilot[bot]", Bot: true}
			w.remark(maintainer, "Rename it, @Copilot.")
		}, nil},
		"one that was answered, after a push": {func(w *world) {
			answer := w.answer
			w.answer = func(call *item.Call, work flow.Work) {
				if answer(call, work); call.Change != nil {
					call.Change.Commit = work.Head
				}
			}
			w.remark(maintainer, "Why?")
			w.reaches(t, flow.ReviewApproved)
			w.setBranch(w.open().Branch, w.commit())
		}, []string{"Why?"}},
		"one after a cancel":      {func(w *world) { w.comment(maintainer, "/andon cancel"); w.remark(maintainer, "Not needed.") }, nil},
		"a review after a cancel": {func(w *world) { w.comment(maintainer, "/andon cancel"); w.reviewSaying(forge.ChangesRequested, "No.") }, nil},
		"one while stopped":       {func(w *world) { w.comment(maintainer, "/andon stop"); w.remark(maintainer, "Rename it.") }, nil},
	} {
		w := newWorld(maintainer)
		w.cfg.Trigger.OnComment = config.Revise
		w.reaches(t, flow.ReviewApproved)
		asked := w.rounds()
		test.act(w)
		if _, err := w.settle(); err != nil || !slices.Equal(*asked, test.want) {
			t.Errorf("%s: the rounds were %q, want %q: %v", name, *asked, test.want, err)
		}
	}
}
