package flow_test

import (
	"testing"

	"github.com/andon/andon/internal/flow"
	"github.com/andon/andon/internal/forge"
)

func TestWhosePullRequestPausesAnIssue(t *testing.T) {
	copilot := forge.Actor{Login: "copilot-swe-agent[bot]", Bot: true}
	for name, test := range map[string]struct {
		closer    forge.Closer
		delegated bool
		want      flow.State
	}{
		"a stranger's":                {forge.Closer{Author: stranger}, false, flow.NeedsHuman},
		"another agent's":             {forge.Closer{Author: otherBot, Branch: "fix"}, true, flow.NeedsHuman},
		"Copilot's, for someone else": {forge.Closer{Author: copilot, Branch: "copilot/fix"}, false, flow.NeedsHuman},
		"Copilot's, for Andon":        {forge.Closer{Author: copilot, Branch: "copilot/fix"}, true, flow.Triaging},
		"Andon's own":                 {forge.Closer{Author: bot, Branch: "andon/impl/7-add"}, false, flow.Triaging},
	} {
		w := newWorld(maintainer)
		w.label(maintainer, "andon:copilot", test.delegated)
		w.s.Issue.Closers = []forge.Closer{test.closer}
		if d := w.decide(); d.State != test.want {
			t.Errorf("%s: %s (%s), want %s", name, d.State, d.Why, test.want)
		}
	}
}
