package config

import (
	"fmt"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
)

func TestAStageInheritsOnlyWhatFitsIt(t *testing.T) {
	for yaml, want := range map[string]string{
		"agent: {engine: codex}": "codex openai gpt-6.1-sol high []",
		"agent: {model: opus, provider: bedrock, effort: low, tools: [Read]}\nstages: {review: {engine: codex}}": "codex openai gpt-6.1-sol low []",
		"agent: {engine: codex, model: gpt-6-astra}\nstages: {review: {engine: claude}}":                         "claude  sonnet high []",
		"agent: {model: opus, tools: [Read]}\nstages: {review: {provider: vertex}}":                              "claude vertex opus high [Read]",
		"agent: {provider: foundry, model: our-deployment}\nstages: {review: {provider: anthropic}}":             "claude anthropic sonnet high []",
		"agent: {provider: foundry, model: our-deployment}\nstages: {review: {engine: claude}}":                  "claude foundry our-deployment high []",
	} {
		c, err := Parse(Source{Name: "config.yml", Data: []byte(yaml)})
		a := c.AgentFor(StageReview)
		if got := fmt.Sprintln(a.Engine, a.Provider, a.Model, a.Effort, a.Tools); err != nil || got != want+"\n" {
			t.Errorf("%s gave %s%v", yaml, got, err)
		}
	}
}

func TestEachStageHasItsOwnLimits(t *testing.T) {
	want := Agent{Engine: EngineClaude, Model: "haiku", Effort: "max", MaxTurns: 7, Timeout: 90 * time.Second, BudgetUSD: 0.25, Tools: []string{"Grep"}}
	for _, set := range AgentStages() {
		c := parse(t, fmt.Sprintf("stages: {%s: {model: haiku, effort: max, max_turns: 7, timeout: 90s, budget_usd: 0.25, tools: [Grep]}}", set))
		for _, stage := range AgentStages() {
			own := Default().AgentFor(stage)
			if stage == set {
				own = want
			}
			if diff := cmp.Diff(own, c.AgentFor(stage)); diff != "" {
				t.Errorf("with stages.%s set, %s: %s", set, stage, diff)
			}
		}
	}
}
