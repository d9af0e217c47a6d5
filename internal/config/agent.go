package config

import (
	"cmp"
	"slices"
	"time"
)

// Agent is an engine and its limits. A zero field means the stage's default.
type Agent struct {
	Engine    string        `yaml:"engine" enum:"claude,codex,copilot,command" doc:"claude is Claude Code and codex is Codex. copilot hands the implement stage to GitHub Copilot. command is any program that speaks Andon's JSON protocol."`
	Command   []string      `yaml:"command" doc:"The program and its arguments. The command engine needs it; for claude and codex it replaces the program on PATH."`
	Provider  string        `yaml:"provider" enum:"anthropic,bedrock,vertex,foundry,openai" doc:"Who serves the model. Codex uses openai. Unset, the other engines follow CLAUDE_CODE_USE_BEDROCK, CLAUDE_CODE_USE_VERTEX or CLAUDE_CODE_USE_FOUNDRY, and otherwise use anthropic."`
	Model     string        `yaml:"model" doc:"A model name or alias that the engine knows. Codex's default is gpt-6.1-terra for triage and learn, and otherwise gpt-6.1-sol."`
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

// The providers.
const (
	ProviderAnthropic = "anthropic"
	ProviderBedrock   = "bedrock"
	ProviderVertex    = "vertex"
	ProviderFoundry   = "foundry"
	ProviderOpenAI    = "openai"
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
	var own, defaults Agent
	claude, codex := "opus", "gpt-6.1-sol"
	document := Agent{Effort: "high", MaxTurns: 60, Timeout: 20 * time.Minute, BudgetUSD: 3}
	light := Agent{Effort: "medium", MaxTurns: 30, Timeout: 10 * time.Minute, BudgetUSD: 1}
	switch stage {
	case StageSpec:
		own, defaults = c.Stages.Spec, document
	case StagePlan:
		own, defaults = c.Stages.Plan, document
	case StageTriage:
		own, defaults, claude, codex = c.Stages.Triage, light, "sonnet", "gpt-6.1-terra"
	case StageLearn:
		own, defaults, claude, codex = c.Stages.Learn, light, "sonnet", "gpt-6.1-terra"
	case StageReview:
		own, defaults, claude = c.Stages.Review, Agent{Effort: "high", MaxTurns: 40, Timeout: 15 * time.Minute, BudgetUSD: 1.5}, "sonnet"
	default:
		own, defaults = c.Stages.Implement, Agent{Effort: "medium", MaxTurns: 150, Timeout: time.Hour, BudgetUSD: 8}
	}
	agent := own.or(c.Agent)
	switch defaults.Engine = agent.Engine; agent.Engine {
	case EngineClaude:
		defaults.Model = claude
	case EngineCodex:
		defaults.Model, defaults.Provider = codex, ProviderOpenAI
	}
	return agent.or(defaults)
}

func (a Agent) or(fallback Agent) Agent {
	a.Engine = cmp.Or(a.Engine, fallback.Engine)
	a.Effort = cmp.Or(a.Effort, fallback.Effort)
	a.MaxTurns = cmp.Or(a.MaxTurns, fallback.MaxTurns)
	a.Timeout = cmp.Or(a.Timeout, fallback.Timeout)
	a.BudgetUSD = cmp.Or(a.BudgetUSD, fallback.BudgetUSD)
	// The rest belongs to an engine, so another engine does not inherit it.
	if a.Engine != fallback.Engine {
		return a
	}
	if len(a.Command) == 0 {
		a.Command = fallback.Command
	}
	if len(a.Tools) == 0 {
		a.Tools = fallback.Tools
	}
	// Each provider has its own names for models.
	if a.Provider = cmp.Or(a.Provider, fallback.Provider); fallback.Provider == "" || a.Provider == fallback.Provider {
		a.Model = cmp.Or(a.Model, fallback.Model)
	}
	return a
}

// ModelCredentials names the variables that can only hold a model's key. A
// cloud's own credentials may be the project's instead, so they are not here.
func ModelCredentials() []string { return slices.Clone(modelCredentials) }

var modelCredentials = []string{
	"ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN", "CLAUDE_CODE_OAUTH_TOKEN", "OPENAI_API_KEY", "CODEX_API_KEY",
	"AWS_BEARER_TOKEN_BEDROCK", "ANTHROPIC_FOUNDRY_API_KEY", "ANTHROPIC_FOUNDRY_AUTH_TOKEN",
}
