package flow_test

import (
	"flag"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/andon/andon/internal/config"
	"github.com/andon/andon/internal/flow"
	"github.com/andon/andon/internal/forge"
	"github.com/andon/andon/internal/item"
)

var update = flag.Bool("update", false, "rewrite the state diagram in the docs")

// traveller takes issues through Decide and notes each change of state.
type traveller struct {
	*world
	at    flow.State
	edges *[]string
}

// after does what a person would, and follows the issue until it waits.
func (tr *traveller) after(cause string, act func()) {
	act()
	for moving := true; moving; {
		d := tr.step()
		if moving = len(d.Steps) > 0; d.State == tr.at || d.State == flow.NotStarted {
			continue
		}
		edge := strings.TrimSuffix(fmt.Sprintf("    %s --> %s: %s", node(tr.at), node(d.State), cause), ": ")
		if !slices.Contains(*tr.edges, edge) {
			*tr.edges = append(*tr.edges, edge)
		}
		tr.at, cause = d.State, ""
	}
}

func node(state flow.State) string {
	switch {
	case state == "":
		return "[*]"
	case state.Failed():
		return "failed"
	}
	return strings.ReplaceAll(string(state), "-", "_")
}

func journeys() []string {
	var edges []string
	begin := func(route item.Route, arrange func(*world), spoil func(*item.Call)) *traveller {
		tr := &traveller{world: newWorld(maintainer), edges: &edges}
		tr.answer = func(call *item.Call, work flow.Work) {
			tr.succeed(call, work, route)
			spoil(call)
		}
		arrange(tr.world)
		tr.after("opened or labelled", func() {})
		return tr
	}
	plain, right := func(*world) {}, func(*item.Call) {}
	once := func(stage config.Stage, spoil func(*item.Call)) func(*item.Call) {
		return func(call *item.Call) {
			if call.Stage == stage {
				spoil(call)
				stage = ""
			}
		}
	}
	say := func(tr *traveller, verb string) {
		tr.after(verb, func() { tr.comment(maintainer, "/andon "+verb+" this") })
	}

	for _, route := range []item.Route{item.Large, item.Medium, item.Quick} {
		for tr := begin(route, plain, right); tr.at != flow.Done; {
			say(tr, "revise")
			tr.after("merged", func() { tr.merge(tr.open()) })
		}
	}
	say(begin(item.Quick, func(w *world) { w.cfg.Trigger.OnOpen = config.Triage }, right), "run")
	say(begin(item.Quick, plain, once(config.StageTriage, func(c *item.Call) { c.Triage.Verdict = item.NeedsInfo })), "reply")
	say(begin(item.Quick, plain, once(config.StageTriage, func(c *item.Call) { c.Triage.Verdict = item.NoChange })), "resume")
	say(begin(item.Quick, func(w *world) { w.passes = func(string) bool { return false } }, right), "resume")
	say(begin(item.Quick, plain, func(c *item.Call) {
		if c.Review != nil {
			c.Review = &item.Review{Findings: []item.Finding{{Title: "wrong", Severity: item.Major, Confidence: 100}}}
		}
	}), "revise")
	tr := begin(item.Quick, plain, right)
	tr.after("closed unmerged", func() { tr.open().State = forge.PullClosed })
	say(begin(item.Quick, plain, right), "cancel")
	tr = begin(item.Quick, plain, right)
	tr.after("issue closed", func() { tr.s.Issue.Open = false })
	return edges
}

func TestOperatorsPageIsCurrent(t *testing.T) {
	const path = "../../docs/operating.md"
	page, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	diagram := strings.Join(journeys(), "\n") + "\n"
	before, rest, _ := strings.Cut(string(page), "stateDiagram-v2\n")
	_, after, _ := strings.Cut(rest, "```")
	if want := before + "stateDiagram-v2\n" + diagram + "```" + after; *update {
		if err := os.WriteFile(path, []byte(want), 0o644); err != nil {
			t.Fatal(err)
		}
	} else if want != string(page) {
		t.Error("the state diagram is stale; run make docs")
	}
	for _, state := range flow.States() {
		if !strings.Contains(diagram, node(state)) || !state.Failed() && !strings.Contains(after, "| `"+string(state)+"` |") {
			t.Errorf("the page lacks the state %s", state)
		}
	}
	for _, verb := range flow.Verbs() {
		if !strings.Contains(after, "| `"+string(verb)) {
			t.Errorf("the page lacks the command %s", verb)
		}
	}
}
