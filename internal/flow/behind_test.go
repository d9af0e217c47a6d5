package flow_test

import (
	"slices"
	"testing"

	"github.com/andon/andon/internal/config"
	"github.com/andon/andon/internal/flow"
	"github.com/andon/andon/internal/forge"
	"github.com/andon/andon/internal/item"
)

// outdated is someone's reviewed pull request, whose base has since moved under a rule that forbids that.
func outdated(t *testing.T, author forge.Actor) *world {
	w := newWorld(author)
	w.cfg.Review.Others, w.cfg.Review.UpdateOthers, w.s.Issue.IsPull = true, true, true
	w.s.Issue.Pulls = []forge.Pull{{Number: 7, Branch: "theirs", State: forge.PullOpen}}
	w.setBranch("theirs", w.commit())
	w.reaches(t, flow.ReviewApproved)
	w.s.BaseCommit, w.pull(7).Behind = w.commit(), true
	return w
}

func TestSomeoneElsesOutdatedBranch(t *testing.T) {
	for name, test := range map[string]struct {
		author  forge.Actor
		arrange func(*world)
		updated bool
		hint    item.Verb
	}{
		"a maintainer's":      {maintainer, func(*world) {}, true, ""},
		"by default":          {maintainer, func(w *world) { w.cfg.Review.UpdateOthers = false }, false, item.Rebase},
		"a stranger's":        {stranger, func(*world) {}, false, item.Rebase},
		"a draft":             {maintainer, func(w *world) { w.pull(7).Draft = true }, false, item.Rebase},
		"a fork":              {maintainer, func(w *world) { w.pull(7).Fork = true }, false, ""},
		"one in the queue":    {maintainer, func(w *world) { w.pull(7).Queued = true }, false, ""},
		"one that is refused": {maintainer, func(w *world) { w.passes = func(string) bool { return false } }, false, item.Resume},
	} {
		w := outdated(t, test.author)
		before := w.s.Branches["theirs"]
		test.arrange(w)
		d, err := w.settle()
		if updated := w.s.Branches["theirs"] != before; err != nil || updated != test.updated || d.Next.Verb != test.hint {
			t.Errorf("%s: updated is %t, and the hint %q: %s %v", name, updated, d.Next.Verb, d.Why, err)
		}
		if test.hint != item.Resume && slices.Contains(w.s.Issue.Labels, "andon:behind") == test.updated {
			t.Errorf("%s: the labels are %v", name, w.s.Issue.Labels)
		}
		w.wantCalls(t, config.StageImplement, 0)
		w.wantCalls(t, config.StageReview, 4)
	}
}

func TestAnUnaskedMergeGetsNoAgentUntilSomeoneAsks(t *testing.T) {
	for name, spoil := range map[string]func(*world){
		"a failed check": func(w *world) {
			w.passes = func(string) bool { return len(w.l.Replay().Work(item.Implementation).Calls) > 0 }
		},
		"a conflict": func(w *world) { w.conflicts = []string{"a.go"} },
	} {
		t.Run(name, func(t *testing.T) {
			w := outdated(t, maintainer)
			// What was said before the merge asked for no repair of it.
			w.comment(maintainer, "/andon stop")
			w.comment(maintainer, "/andon resume")
			spoil(w)
			halt := w.reaches(t, flow.NeedsHuman)
			w.wantCalls(t, config.StageImplement, 0)
			w.comment(maintainer, "/andon "+string(halt.Next.Verb))
			w.reaches(t, flow.ReviewApproved)
			w.wantCalls(t, config.StageImplement, 1)
		})
	}
}
