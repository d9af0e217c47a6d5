package config

import (
	"cmp"
	"time"
)

// Agent is an engine and its limits. A zero field means the stage's default.
type Agent struct {
	Engine    string        `yaml:"engine" enum:"claude,codex,copilot,command" doc:"claude is Claude Code and codex is Codex. copilot hands the implement stage to GitHub Copilot. command is any program that speaks Andon's JSON protocol."`
	Command   []string      `yaml:"command" doc:"The program and its arguments. The command engine needs it; for claude it replaces the claude on PATH."`
	Model     string        `yaml:"model" doc:"A model name or alias that the engine knows."`
	Effort    string        `yaml:"effort" enum:"low,medium,high,xhigh,max" doc:"How hard the model thinks."`
	MaxTurns  int           `yaml:"max_turns" doc:"The most model turns in one call."`
	Timeout   time.Duration `yaml:"timeout" doc:"The longest that one call may take."`
	BudgetUSD float64       `yaml:"budget_usd" doc:"The most that one call may spend. Each review lens is one call."`
	Tools     []string      `yaml:"tools" enum:"Read,Grep,Glob,Edit,Write,NotebookEdit,Bash" doc:"The Claude Code tools on offer. Only implement gets those that write or run commands, whatever is listed."`
}

// The engines.
const (
	EngineClaude  = "claude"
	EngineCodex   = "codex"
	EngineCopilot = "copilot"
	EngineCommand = "command"
)

// Stages overrides the agent stage by stage.
type Stages struct {
	Triage    Agent `yaml:"triage" doc:"Reads the issue and the code, and chooses a route."`
	Spec      Agent `yaml:"spec" doc:"Writes the spec."`
	Plan      Agent `yaml:"plan" doc:"Writes the plan."`
	Implement Agent `yaml:"implement" doc:"Writes the change, and every repair of it."`
	Review    Agent `yaml:"review" doc:"Each review lens."`
	Learn     Agent `yaml:"learn" doc:"Groups what went wrong into patterns."`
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
	StageLearn     Stage = "learn"
)

// AgentStages lists the stages that an agent does.
func AgentStages() []Stage {
	return []Stage{StageTriage, StageSpec, StagePlan, StageImplement, StageReview, StageLearn}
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
	case StageLearn:
		return c.Stages.Learn.or(c.Agent).or(Agent{Model: "sonnet", Effort: "medium", MaxTurns: 30, Timeout: 10 * time.Minute, BudgetUSD: 1})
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

var modelCredentials = []string{"ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN", "CLAUDE_CODE_OAUTH_TOKEN", "OPENAI_API_KEY"}
