package faults

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/andon/andon/test/puppet"
	"github.com/andon/andon/test/rig"
)

// Each call costs the dollar that is reserved for it, and an issue takes three.
const (
	crowdSize   = 5
	crowdCalls  = 3 * crowdSize
	dayBudget   = 8
	crowdConfig = `budget: {day_usd: 8}
review: {lenses: [bugs]}
stages: {triage: {budget_usd: 1}, implement: {budget_usd: 1}, review: {budget_usd: 1}}
`
)

func TestIssuesShareTheDaysBudget(t *testing.T) {
	t.Parallel()
	count(t)
	dollars := slices.Repeat([]puppet.Act{{CostUSD: 1}}, crowdSize)
	w := newWalk(t, simulator, route{config: crowdConfig, script: map[string][]puppet.Act{"triage": dollars, "implement": dollars, "review/bugs": dollars}})
	for range crowdSize {
		rig.Check(t, open(w.site))
	}
	w.together(t, w.Events()...)
	w.accounted(t, dayBudget)
	for version := range strings.FieldsSeq(w.git(t, "rev-list", "refs/andon/shared")) {
		if spent := w.spent(t, version); spent > dayBudget {
			t.Errorf("$%.2f was reserved at one time", spent)
		}
	}

	w.pass(24 * time.Hour)
	w.together(t, rig.Sweep(), rig.Sweep(), rig.Sweep())
	w.accounted(t, crowdCalls)

	// They all move the archive at once, too.
	rig.Check(t, merge(w.site))
	w.together(t, w.Events()...)
	w.accounted(t, crowdCalls)
	for n := 1; n <= crowdSize; n++ {
		w.shows(t, n, "done")
	}
	if live := w.git(t, "for-each-ref", "refs/andon/issue"); live != "" {
		t.Errorf("not archived:\n%s", live)
	}
}

// accounted requires the agent, the ledgers and the shared ref to agree on what was spent.
func (w *walk) accounted(t *testing.T, want float64) {
	t.Helper()
	var recorded float64
	for n := 1; n <= crowdSize; n++ {
		recorded += w.ledger(t, n).Spent()
	}
	bought, shared := float64(len(w.agent.Calls(""))), w.spent(t, "refs/andon/shared")
	if bought != want || recorded != want || shared != want {
		t.Fatalf("$%g was spent, the ledgers have $%g and the shared ref $%g; want $%g\n%s", bought, recorded, shared, want, &w.log)
	}
}
