package stage

import (
	"testing"

	"github.com/andon/andon/internal/config"
	"github.com/andon/andon/internal/flow"
	"github.com/andon/andon/internal/item"
	"github.com/andon/andon/internal/secret"
)

func TestEverySubjectIsAConventionalCommit(t *testing.T) {
	typed := func(kind item.Kind) flow.Work { return flow.Work{Brief: flow.Brief{Triage: &item.Triage{Type: kind}}} }
	spec := flow.Work{Stage: config.StageSpec, Brief: flow.Brief{Document: "spec.md"}}
	for _, test := range []struct {
		work        flow.Work
		title, want string
	}{
		{typed(item.Feature), "add it", "feat: add it"},
		{typed(item.Bug), "mend it", "fix: mend it"},
		{typed(item.Chore), "tidy it", "chore: tidy it"},
		{typed(item.Bug), "Perf(db)!: index it", "perf(db)!: index it"},
		{typed(item.Feature), "note: add it", "feat: note: add it"},
		{flow.Work{Head: "earlier"}, "mend it", "fix: mend it"},
		{flow.Work{Brief: flow.Brief{Conversation: flow.Conversation{Title: "Add a flag"}}}, "", "feat: Add a flag"},
		{spec, "describe it", "docs(spec): describe it"},
		{spec, "docs(api): describe it", "docs(api): describe it"},
		{spec, "feat(api)!: drop version 1", "docs(spec): drop version 1"},
	} {
		job := Job{runner: &Runner{Scanner: secret.New(nil)}, work: test.work}
		if got := job.conventional(item.Authored{Title: test.title}).Title; got != test.want {
			t.Errorf("%q became %q, want %q", test.title, got, test.want)
		}
	}
}
