package flow_test

import (
	"encoding/json"
	"flag"
	"os"
	"slices"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"github.com/andon/andon/internal/config"
	"github.com/andon/andon/internal/flow"
	"github.com/andon/andon/internal/forge"
	"github.com/andon/andon/internal/item"
	"github.com/andon/andon/internal/review"
)

// TestMain fixes the seed. Pass -rapid.seed=0 -rapid.checks=N to search further.
func TestMain(m *testing.M) {
	for name, value := range map[string]string{"rapid.seed": "1", "rapid.checks": "200", "rapid.steps": "40", "rapid.nofailfile": "true"} {
		if err := flag.Set(name, value); err != nil {
			panic(err)
		}
	}
	// Under -short, rapid would make too few runs to reach the gates.
	flag.Parse()
	if err := flag.Set("test.short", "false"); err != nil {
		panic(err)
	}
	os.Exit(m.Run())
}

var (
	commands = []string{
		"/andon approve", "/andon approve", "/andon revise more", "/andon revise --stage spec more", "/andon reply yes",
		"/andon stop", "/andon resume", "/andon resume", "/andon cancel", "/andon run", "/andon aprove", "a remark",
	}
	labels = []string{
		"andon", "andon:blocked", "andon:revise", "andon:skip-review", "andon:quick", "andon:large",
		"andon:needs-human", "andon:awaiting-info", "andon:review-stuck", "andon:failed:verify", "andon:done",
	}
)

func oneOf[T any](t *rapid.T, label string, values ...T) T {
	return rapid.SampledFrom(values).Draw(t, label)
}

// unruly is a world whose agents, checks and configuration are drawn at random.
func unruly(t *rapid.T) *world {
	w := newWorld(oneOf(t, "author", maintainer, maintainer, stranger))
	gate := func() string { return oneOf(t, "gate", config.GateMerge, config.GateApprove, config.GateAuto) }
	w.cfg.Gates = config.Gates{Spec: gate(), Plan: gate(), Implementation: gate()}
	w.cfg.Trigger.Strangers = oneOf(t, "strangers", config.Ignore, config.Triage)
	w.cfg.Trigger.OnComment = oneOf(t, "comments", config.Ignore, config.Revise)
	w.cfg.Budget.IssueUSD = oneOf(t, "budget", 25.0, 25, 2)
	w.s.Viewer = oneOf(t, "viewer", bot.Login, maintainer.Login)
	w.s.CI.Configured = rapid.Bool().Draw(t, "ci")
	w.passes = func(string) bool { return rapid.IntRange(0, 3).Draw(t, "check") < 3 }
	w.answer = func(call *item.Call, work flow.Work) {
		luck := rapid.IntRange(0, 29).Draw(t, "luck")
		if luck > 22 {
			call.Outcome = []item.Outcome{"", item.Malformed, item.Failed, item.Unfinished, item.OverBudget, item.Interrupted, item.Throttled}[luck-23]
			call.CostUSD, call.RetryAt = call.ReservedUSD, w.s.Now.Add(time.Hour)
			return
		}
		w.succeed(call, work, oneOf(t, "route", item.Quick, item.Quick, item.Medium, item.Large))
		switch {
		case luck < 19:
		case call.Triage != nil:
			call.Triage.Verdict = oneOf(t, "verdict", item.NeedsInfo, item.NoChange)
		case call.Review != nil:
			call.Review = &item.Review{Findings: []item.Finding{{Title: "wrong", Severity: item.Major, Confidence: 90}}}
		case luck < 21 && work.Head != "":
			call.Change.Commit = work.Head
		case luck < 21:
			call.Change.Commit = work.Parent
		case call.Stage == config.StageImplement:
			call.Change.Protected = []string{".github/workflows/ci.yml"}
		}
	}
	return w
}

func TestInvariants(t *testing.T) {
	merges := 0
	rapid.Check(t, func(t *rapid.T) {
		w := unruly(t)
		w.onMerge = func(merge flow.Merge) {
			merges++
			checkMerge(t, w, merge)
		}
		onPull := func(change func(*forge.Pull)) func(*rapid.T) {
			return func(*rapid.T) {
				if pull := w.open(); pull != nil {
					change(pull)
				}
			}
		}
		settle := func(t *rapid.T) { checkSettled(t, w) }
		t.Repeat(map[string]func(*rapid.T){
			"step": func(*rapid.T) { w.step() }, "settle": settle, "settle again": settle, "settle once more": settle,
			"command": func(t *rapid.T) { w.comment(maintainer, oneOf(t, "command", commands...)) },
			"approve": func(*rapid.T) { w.comment(maintainer, "/andon approve") },
			"label":   func(t *rapid.T) { w.label(maintainer, oneOf(t, "label", labels...), rapid.Bool().Draw(t, "added")) },
			"review":  func(t *rapid.T) { w.review(maintainer, oneOf(t, "verdict", forge.Approved, forge.ChangesRequested)) },
			"remark":  func(*rapid.T) { w.remark(maintainer, "Why?") },
			"edit":    func(*rapid.T) { w.edit(w.s.Issue.Author) },
			"ask":     func(*rapid.T) { w.s.Asked = maintainer.Login },
			"clock":   func(t *rapid.T) { w.s.Now = w.s.Now.Add(oneOf(t, "jump", time.Minute, 2*time.Hour, 30*time.Hour)) },
			"base":    func(*rapid.T) { w.s.BaseCommit = w.commit() },
			"issue":   func(t *rapid.T) { w.s.Issue.Open = rapid.IntRange(0, 3).Draw(t, "open") < 3 },
			"ci": onPull(func(pull *forge.Pull) {
				w.check(pull, forge.Check{Name: "ci", State: oneOf(t, "result", forge.CheckPassed, forge.CheckPending, forge.CheckFailed)})
			}),
			"meddle": onPull(func(pull *forge.Pull) {
				oneOf(t, "how",
					func() { w.setBranch(pull.Branch, w.commit()) }, func() { w.setBranch(pull.Branch, "") },
					func() { pull.State = forge.PullClosed }, func() { w.merge(pull) })()
			}),
			"outsider": func(t *rapid.T) { checkOutsider(t, w) },
			"":         func(t *rapid.T) { checkLedger(t, w) },
		})
	})
	if merges < 10 {
		t.Errorf("only %d merges were tried, too few to say anything about gates", merges)
	}
}

// checkMerge holds a merge to its gate, from the raw facts and not by flow's reasoning.
func checkMerge(t *rapid.T, w *world, merge flow.Merge) {
	pull, history := w.pull(merge.Pull), w.l.Replay()
	work := history.Work(merge.Phase)
	gate := map[item.Phase]string{item.Spec: w.cfg.Gates.Spec, item.Plan: w.cfg.Gates.Plan, item.Implementation: w.cfg.Gates.Implementation}[merge.Phase]
	approval := work.Approval
	switch {
	case pull.Head != merge.Head || pull.Draft || pull.State != forge.PullOpen || !w.s.Issue.Open:
		t.Fatalf("merged %+v at %s", pull, merge.Head)
	case gate != config.GateAuto && (approval == nil || approval.By != maintainer.Login):
		t.Fatalf("merged under gate %s with approval %+v", gate, approval)
	case slices.ContainsFunc(pull.Checks, func(c forge.Check) bool { return c.State != forge.CheckPassed }):
		t.Fatalf("merged with checks %+v", pull.Checks)
	case w.s.CI.Configured && !slices.ContainsFunc(pull.Checks, func(c forge.Check) bool { return c.Name == "ci" }):
		t.Fatal("merged before CI had reported")
	case slices.Contains(w.s.Issue.Labels, "andon:blocked") || history.Stopped || history.Cancelled:
		t.Fatal("merged while stopped")
	case len(work.Protected) > 0:
		t.Fatal("merged a protected path")
	case merge.Phase.IsDocument():
		return
	}
	if verification, ran := history.Verifications[merge.Head]; !ran || verification.Failure() != nil {
		t.Fatalf("merged %s with verification %+v", merge.Head, verification)
	}
	if !slices.Contains(w.s.Issue.Labels, "andon:skip-review") && !review.Of(work.Origin, history, w.cfg.Review).Passed() {
		t.Fatal("merged without a passing review")
	}
}

func checkSettled(t *rapid.T, w *world) {
	if _, err := w.settle(); err != nil {
		t.Fatal(err)
	}
	d := w.decide()
	switch edit := flow.Labels(w.s, d, w.cfg); {
	case len(d.Steps)+len(edit.AddLabels)+len(edit.RemoveLabels) > 0:
		t.Fatalf("a settled issue has steps %v, labels +%v -%v", d.Steps, edit.AddLabels, edit.RemoveLabels)
	case d.Why == "" || d.WaitsOn == "" || d.WaitsOn == flow.Andon:
		t.Fatalf("%s waits on %q because %q", d.State, d.WaitsOn, d.Why)
	case (d.WaitsOn == flow.CI || d.WaitsOn == flow.Clock) && !d.Recheck.After(w.s.Now):
		t.Fatalf("%s waits on %s with no time to look again", d.State, d.WaitsOn)
	}
}

// checkOutsider lets someone untrusted try a signal, which must change nothing.
func checkOutsider(t *rapid.T, w *world) {
	w.tick()
	who, at := oneOf(t, "who", triager, otherBot, forge.Actor{Login: "passer-by"}), w.s.Now
	before := w.decide()
	switch label := oneOf(t, "label", labels[:6]...); rapid.IntRange(0, 2).Draw(t, "how") {
	case 0:
		oneOf(t, "where", w.comment, w.remark)(who, oneOf(t, "command", commands...))
	case 1:
		w.review(who, oneOf(t, "verdict", forge.Approved, forge.ChangesRequested))
	case 2:
		if slices.ContainsFunc(w.s.Issue.LabelEvents, func(e forge.LabelEvent) bool { return e.Label == label }) {
			return
		}
		w.label(who, label, true)
		defer w.label(maintainer, label, false)
	}
	w.s.Now = at
	if after := w.decide(); before.State != after.State || before.Route != after.Route || !cmp.Equal(describe(before), describe(after)) {
		t.Fatalf("%s changed %s %v to %s %v", who.Login, before.State, before.Steps, after.State, after.Steps)
	}
	w.tick()
}

func describe(d flow.Decision) []string {
	said := []string{d.Why}
	for _, step := range d.Steps {
		said = append(said, step.String())
	}
	return said
}

func checkLedger(t *rapid.T, w *world) {
	if !w.l.Started() {
		return
	}
	history := w.l.Replay()
	if allowed := w.cfg.Budget.IssueUSD * float64(1+len(history.Lifted)); w.l.Spent() > allowed+1e-9 {
		t.Fatalf("spent $%.2f of $%.2f", w.l.Spent(), allowed)
	}
	wrote := slices.ContainsFunc(w.l.Calls(), func(c item.Call) bool { return c.Stage != config.StageTriage })
	if wrote && history.Vouch.By != maintainer.Login {
		t.Fatalf("work began on the word of %q", history.Vouch.By)
	}
	data, err := json.Marshal(w.l)
	if err == nil {
		_, err = item.ParseLedger(data)
	}
	if err != nil {
		t.Fatalf("the ledger does not survive storing: %v", err)
	}
}
