package e2e

import (
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/andon/andon/test/model"
	"github.com/andon/andon/test/rig"
)

func TestNoCredential(t *testing.T) {
	c := newCheckout(t, configured(oneLens), implementing(greet))
	c.setenv("ANTHROPIC_API_KEY=")
	shows(t, c.andon(2, "new", "Add a greeting"), `no model credential.*set ANTHROPIC_API_KEY`)
	shows(t, c.andon(0, "status"), `No issue is in hand`)
	if n := len(c.model.Requests()); n != 0 {
		t.Errorf("%d requests were made", n)
	}
}

func TestWrongKey(t *testing.T) {
	const wrong = "sk-ant-api03-made-up-and-wrong"
	c := newCheckout(t, configured(oneLens), implementing(greet))
	c.setenv("ANTHROPIC_API_KEY=" + wrong)
	out := c.andon(1, "new", "Add a greeting")
	shows(t, out, `^failed:triage: `, `ANTHROPIC_API_KEY`, `andon resume 1 --local`)
	if strings.Contains(out+c.andon(0, "logs", "1"), wrong) {
		t.Error("the key was shown")
	}
	if n, cost := len(c.model.Requests()), c.expect("failed:triage").CostUSD; n != 1 || cost != 0 {
		t.Errorf("%d requests and $%g, want 1 and nothing", n, cost)
	}

	c.setenv("ANTHROPIC_API_KEY=" + model.Key)
	c.andon(0, "resume", "1")
	c.expect("review-approved")
}

// finishing can succeed only on top of the file that an earlier call left.
var finishing = model.Steps(model.Bash("cp half.txt rest.txt"), authored)

func (c checkout) expectBothHalves() {
	c.t.Helper()
	shows(c.t, c.git("diff", "--name-only", rig.DefaultBranch, c.expect("review-approved").Branch), `\Ahalf.txt\nrest.txt\z`)
}

func TestTurnLimit(t *testing.T) {
	endless := model.Steps(model.Write("half.txt", "half\n"), model.Read("half.txt"))
	c := newCheckout(t, configured(oneLens+"stages: {implement: {max_turns: 3}}"), implementing(inTurn(endless, finishing)))
	shows(t, c.andon(0, "new", "Add a greeting"), `✗ implement unfinished`)
	c.expectBothHalves()
	shows(t, c.requests("implement")[3].Prompt, `An earlier run was cut short`)
}

func TestBudgetCutsACallOff(t *testing.T) {
	// Each reply costs $0.40, and the model would go on for ever.
	dear := model.Usage{Input: 100_000}
	endless := model.Steps(model.Write("half.txt", "half\n").Using(dear), model.Read("half.txt").Using(dear))
	c := newCheckout(t, configured(oneLens+"stages: {implement: {budget_usd: 1}}"), implementing(inTurn(endless, finishing)))
	shows(t, c.andon(0, "new", "Add a greeting"), `^needs-human: .*budget of \$1.00 .*stages.implement.budget_usd`, `implement \$1.20`)
	c.andon(0, "sweep")
	if n := len(c.requests("implement")); n != 3 {
		t.Errorf("%d requests reached the provider, want 3", n)
	}
	shows(t, c.andon(0, "diff", "1"), `^\+half$`)

	c.andon(0, "resume", "1")
	c.expectBothHalves()
}

func TestUsageLimitPausesAndCostsNoAttempt(t *testing.T) {
	// More pauses than any count of attempts would allow.
	const pauses = 3
	var reset atomic.Int64
	limit := func(model.Request) model.Reply { return model.UsageLimit(time.Unix(reset.Load(), 0)) }
	halfway := func(r model.Request) model.Reply { return model.Steps(model.Write("half.txt", "half\n"), limit(r))(r) }
	w := newWorld(t, implementing(inTurn(halfway, limit, limit, finishing)))
	site := w.github(configured(oneLens))
	runner := rig.Runner{Site: site, Program: w.program, Env: append(w.env, "INPUT_CLAUDE_CODE_OAUTH_TOKEN="+model.OAuthToken)}
	handle := func(event rig.Event, result, state string) rig.Run {
		t.Helper()
		run, err := runner.Handle(event)
		must(t, err)
		if run.Exit != 0 || run.Outputs["result"] != result || run.Outputs["state"] != state {
			t.Fatalf("exit %d with %v, want %s and %q\n%s", run.Exit, run.Outputs, result, state, run.Log)
		}
		return run
	}

	_, err := site.As(rig.Maintainer).OpenIssue("Add a greeting", "")
	must(t, err)
	event := site.Events()[0]
	for range pauses {
		until := site.Hub.Now().Add(time.Hour).Truncate(time.Minute).Add(10 * time.Second)
		reset.Store(until.Unix())
		run := handle(event, "success", "implementing")
		shows(t, run.Summary, `limit was reached. Andon goes on after `+until.UTC().Format("2006-01-02 15:04"))
		event = rig.Sweep()
		handle(event, "skipped", "")
		site.Hub.Advance(61 * time.Minute)
	}
	if n := len(w.requests("implement")); n != 1+pauses {
		t.Errorf("%d requests reached the provider, want %d", n, 1+pauses)
	}
	handle(event, "success", "review-approved")
	changed, err := site.Hub.Git("diff", "--name-only", rig.DefaultBranch, "andon/impl/1-add-a-greeting")
	must(t, err)
	shows(t, changed, `\Ahalf.txt\nrest.txt\z`)
}
