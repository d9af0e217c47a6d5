package config

import (
	"cmp"
	"time"
)

// Default is the configuration of a repository that has none.
func Default() Config {
	return Config{
		Trigger: Trigger{Label: "andon", OnOpen: Run, Strangers: Ignore, MinPermission: "write"},
		Routes:  Routes{Medium: []string{"plan"}, Large: []string{"spec", "plan"}},
		Gates:   Gates{Spec: GateMerge, Plan: GateMerge, Implementation: GateMerge},
		Agent:   Agent{Engine: EngineClaude},
		Context: []string{"AGENTS.md", "CLAUDE.md"},
		Verify:  Verify{Attempts: 3, Timeout: 20 * time.Minute},
		Review:  Review{Lenses: []string{"compliance", "bugs", "security", "smells"}, Confidence: 80, MaxRounds: 3},
		Budget:  Budget{IssueUSD: 25, DayUSD: 100, OpenPRs: 10},
		Sandbox: Sandbox{Enabled: true},
		Labels: Labels{
			Prefix: "andon",
			Type:   Types{Feature: "type:feature", Bug: "type:bug", Improvement: "type:improvement", Chore: "type:chore"},
			Size:   Sizes{XS: "size:xs", S: "size:s", M: "size:m", L: "size:l", XL: "size:xl"},
		},
		Lease: 15 * time.Minute,
	}
}

// Stage names a kind of work.
type Stage string

// The stages. All but StageVerify are done by an agent.
const (
	StageTriage    Stage = "triage"
	StageSpec      Stage = "spec"
	StagePlan      Stage = "plan"
	StageImplement Stage = "implement"
	StageVerify    Stage = "verify"
	StageReview    Stage = "review"
)

// AgentStages lists the stages that an agent does.
func AgentStages() []Stage {
	return []Stage{StageTriage, StageSpec, StagePlan, StageImplement, StageReview}
}

// AgentFor is the agent of one stage: stages.<name>, then agent, then the
// stage's own defaults.
func (c Config) AgentFor(stage Stage) Agent {
	document := Agent{Model: "opus", Effort: "high", MaxTurns: 60, Timeout: 20 * time.Minute, BudgetUSD: 3}
	switch stage {
	case StageSpec:
		return c.Stages.Spec.or(c.Agent).or(document)
	case StagePlan:
		return c.Stages.Plan.or(c.Agent).or(document)
	case StageTriage:
		return c.Stages.Triage.or(c.Agent).or(Agent{Model: "sonnet", Effort: "medium", MaxTurns: 30, Timeout: 10 * time.Minute, BudgetUSD: 1})
	case StageReview:
		return c.Stages.Review.or(c.Agent).or(Agent{Model: "sonnet", Effort: "high", MaxTurns: 40, Timeout: 15 * time.Minute, BudgetUSD: 1.5})
	default:
		return c.Stages.Implement.or(c.Agent).or(Agent{Model: "opus", Effort: "medium", MaxTurns: 150, Timeout: time.Hour, BudgetUSD: 8})
	}
}

func (a Agent) or(fallback Agent) Agent {
	// A command belongs to its engine, so another engine does not inherit it.
	if len(a.Command) == 0 && (a.Engine == "" || a.Engine == fallback.Engine) {
		a.Command = fallback.Command
	}
	if len(a.Tools) == 0 {
		a.Tools = fallback.Tools
	}
	a.Engine = cmp.Or(a.Engine, fallback.Engine)
	a.Model = cmp.Or(a.Model, fallback.Model)
	a.Effort = cmp.Or(a.Effort, fallback.Effort)
	a.MaxTurns = cmp.Or(a.MaxTurns, fallback.MaxTurns)
	a.Timeout = cmp.Or(a.Timeout, fallback.Timeout)
	a.BudgetUSD = cmp.Or(a.BudgetUSD, fallback.BudgetUSD)
	return a
}
