package config

import (
	"fmt"
	"reflect"
	"slices"
	"testing"
	"time"
)

func within(t *testing.T, own, operator string) Config {
	t.Helper()
	c, err := ParseWithin([]Source{{Name: Path, Data: []byte(own)}}, []Source{{Name: "limits.yml", Data: []byte(operator)}})
	if err != nil {
		t.Fatal(err)
	}
	return c
}

func TestARepositoryCannotLoosenALimit(t *testing.T) {
	untouched := within(t, "", "")
	for own, key := range map[string]string{
		"sandbox: {enabled: false}":                                      "sandbox.enabled",
		"sandbox: {hosts: [example.test]}":                               "sandbox.hosts",
		"sandbox: {ports: [5432]}":                                       "sandbox.ports",
		"sandbox: {read: [/srv]}":                                        "sandbox.read",
		"sandbox: {env: [DATABASE_URL]}":                                 "sandbox.env",
		"setup: {env: [NPM_TOKEN]}":                                      "setup.env",
		"setup: {hosts: [example.test]}":                                 "setup.hosts",
		"budget: {issue_usd: 26}":                                        "budget.issue_usd",
		"budget: {day_usd: 101}":                                         "budget.day_usd",
		"budget: {open_prs: 11}":                                         "budget.open_prs",
		"verify: {timeout: 99h}":                                         "verify.timeout",
		"prices: {opus: {input: 0, output: 0}}":                          "prices",
		"agent: {provider: bedrock, model: x}":                           "agent.provider",
		"agent: {engine: codex}":                                         "agent.engine",
		"project: {field: Priority}":                                     "project.field",
		"lease: 99h":                                                     "lease",
		"project: {url: 'https://example.test/orgs/a/projects/1'}":       "project.url",
		"agent: {budget_usd: 99}":                                        "agent.budget_usd",
		"stages: {review: {timeout: 99h}}":                               "agent.timeout",
		"stages: {learn: {max_turns: 999}}":                              "agent.max_turns",
		"agent: {command: [claude, /srv/key]}":                           "agent.command",
		"stages: {spec: {engine: command, command: [./a.sh], model: x}}": "agent.engine",
		"stages: {implement: {engine: copilot}}":                         "agent.engine",
	} {
		got := within(t, own, "")
		if !slices.Contains(got.Overruled, key) {
			t.Errorf("%s: overruled %v, want %s", own, got.Overruled, key)
		}
		// Formatting both makes an emptied list equal to none.
		if got.Overruled, got.Pinned = nil, (Lens{}); fmt.Sprint(got) != fmt.Sprint(untouched) {
			t.Errorf("%s changed the configuration:\n%+v\n%+v", own, got, untouched)
		}
	}
}

func TestARepositoryGetsTheLimitsAndCanTightenThem(t *testing.T) {
	const operator = `
sandbox: {enabled: false, hosts: [a.test, b.test, "*.c.test"]}
budget: {issue_usd: 50, day_usd: 200}
agent: {engine: command, command: [/opt/agent], timeout: 2h}
gates: {implementation: merge}
`
	silent := within(t, "", operator)
	if silent.Sandbox.Enabled || len(silent.Sandbox.Hosts) != 3 || silent.Budget.IssueUSD != 50 || silent.AgentFor(StagePlan).Timeout != 2*time.Hour || len(silent.Overruled) > 0 {
		t.Errorf("a repository that says nothing got %+v", silent)
	}
	tight := within(t, `
sandbox: {enabled: true, hosts: [b.test, private.c.test]}
budget: {day_usd: 5}
stages: {plan: {timeout: 1m, model: haiku}}
gates: {implementation: auto, plan: auto}
`, operator)
	plan := tight.AgentFor(StagePlan)
	got := []any{tight.Sandbox.Enabled, tight.Sandbox.Hosts, tight.Budget.DayUSD, tight.DayCeilingUSD, plan.Timeout, plan.Model, plan.Command, tight.Gates, tight.Overruled}
	want := []any{true, []string{"b.test"}, 5.0, 200.0, time.Minute, "haiku", []string{"/opt/agent"}, Gates{GateMerge, GateAuto, GateMerge}, []string{"sandbox.hosts"}}
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got  %v\nwant %v", got, want)
	}
}

func TestAStageCannotOutrankTheOperatorsAgent(t *testing.T) {
	c := within(t, "stages: {implement: {model: opus, effort: max, tools: [Bash]}}", "agent: {model: haiku, effort: low, tools: [Read, Edit]}")
	implement := c.AgentFor(StageImplement)
	got := []any{implement.Model, implement.Effort, implement.Tools, c.Overruled}
	want := []any{"haiku", "low", []string{"Read", "Edit"}, []string{"agent.model", "agent.effort", "agent.tools"}}
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got  %v\nwant %v", got, want)
	}
}

func TestALensCannotOutrankTheOperator(t *testing.T) {
	const dear = "review: {per_lens: {bugs: {model: opus, effort: max}}}\n"
	file := Lens{Model: "opus", Effort: "max"}
	for _, c := range []struct {
		own, operator string
		bugs, sql     Lens
		overruled     []string
	}{
		{dear, "", file, file, nil},
		{dear, "agent: {model: haiku}", Lens{"haiku", "max"}, Lens{"haiku", "max"}, []string{"review.per_lens"}},
		{dear, "stages: {review: {effort: low}}", Lens{"opus", "low"}, Lens{"opus", "low"}, []string{"review.per_lens"}},
		{dear, "stages: {implement: {model: haiku}}", file, file, nil},
		{dear, "review: {per_lens: {bugs: {effort: low}}}", Lens{"opus", "low"}, file, []string{"review.per_lens"}},
		{"", "agent: {model: haiku}\n" + dear, file, Lens{"haiku", "max"}, nil},
		{dear + "agent: {provider: bedrock}", "", Lens{"sonnet", "max"}, Lens{"sonnet", "max"}, []string{"agent.provider", "review.per_lens"}},
	} {
		got := within(t, c.own, c.operator)
		if bugs, sql := got.LensFor("bugs", Lens{}), got.LensFor("sql", file); bugs != c.bugs || sql != c.sql || !slices.Equal(got.Overruled, c.overruled) {
			t.Errorf("%q within %q: bugs %v, sql %v, overruled %v", c.own, c.operator, bugs, sql, got.Overruled)
		}
	}
}

// A new key must be given to the operator in ParseWithin, or be found harmless and named here.
func TestEveryKeyThatCouldReachTheHostHasAnOwner(t *testing.T) {
	for kind, want := range map[reflect.Type][]string{
		reflect.TypeFor[Agent]():   {"engine", "command", "provider", "model", "effort", "max_turns", "timeout", "budget_usd", "tools"},
		reflect.TypeFor[Lens]():    {"model", "effort"},
		reflect.TypeFor[Review]():  {"lenses", "confidence", "max_rounds", "others", "update_others", "per_lens"},
		reflect.TypeFor[Setup]():   {"commands", "env", "hosts"},
		reflect.TypeFor[Sandbox](): {"enabled", "hosts", "ports", "read", "env"},
		reflect.TypeFor[Project](): {"url", "field"},
		reflect.TypeFor[Verify]():  {"commands", "attempts", "timeout"},
		reflect.TypeFor[Config](): {
			"base", "trigger", "routes", "gates", "agent", "stages", "context", "skills", "setup", "verify", "review", "protected", "budget",
			"prices", "sandbox", "labels", "documents", "health", "learn", "evals", "red_base", "project", "paused", "lease",
		},
		reflect.TypeFor[Budget](): {"issue_usd", "day_usd", "open_prs"},
	} {
		for _, key := range Keys(kind) {
			if !slices.Contains(want, key.Name) {
				t.Errorf("ParseWithin does not know %s.%s", kind.Name(), key.Name)
			}
		}
	}
}
