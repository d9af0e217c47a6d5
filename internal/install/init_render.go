package install

import (
	"embed"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"text/template"

	"github.com/andon/andon/internal/config"
	"github.com/andon/andon/internal/workflow"
)

//go:embed templates
var templates embed.FS

const (
	githubURL = "https://github.com/"
	// placeholderAction stands for the Action in the samples. Nobody can own that name.
	placeholderAction = "ACTION_OWNER/andon@ACTION_REF"
	appKeyInput       = "github_app_private_key"
	appClientInput    = "github_app_client_id"
	copilotInput      = "copilot_token"
)

// choices are the parts of a workflow that the repository's files do not
// decide. They carry over when init writes it again.
type choices struct {
	action      string
	runner      []string
	inputs, env pairs
}

func choicesOf(w workflow.File, s workflow.Step) choices {
	c := choices{action: s.Uses, runner: runnerOf(s)}
	inputs, _ := s.Get("with").Fields()
	for _, input := range inputs {
		if input.Name != "wake" && input.Name != "issue" {
			c.inputs.add(input.Name, input.Value.Text())
		}
	}
	for _, holder := range []config.Value{s.Value, s.Job, w.Root} {
		env, _ := holder.Get("env").Fields()
		for _, variable := range env {
			c.env.add(variable.Name, variable.Value.Text())
		}
	}
	return c
}

func fromSecret(name string) string { return "${{ secrets." + name + " }}" }

// lacking are the inputs that a configuration needs for the job's stages, and the choices do not give.
func (c choices) lacking(cfg config.Config, gitea bool) pairs {
	var lacks pairs
	need := func(input, secret string, otherwise bool) {
		if c.inputs.get(input) == "" && !otherwise {
			lacks.add(input, fromSecret(secret))
		}
	}
	ownModel := c.inputs.get("claude_code_oauth_token") != "" || slices.ContainsFunc(c.env, func(p pair) bool {
		return strings.HasPrefix(p.Name, "CLAUDE_CODE_USE_") || slices.Contains(config.ModelCredentials(), p.Name)
	})
	for _, stage := range config.AgentStages() {
		if !c.runs(stage) {
			continue
		}
		switch agent := cfg.AgentFor(stage); agent.Engine {
		case config.EngineClaude:
			need("anthropic_api_key", "ANTHROPIC_API_KEY", ownModel || isCloud(agent))
		case config.EngineCodex:
			need("openai_api_key", "OPENAI_API_KEY", c.env.get("OPENAI_API_KEY")+c.env.get("CODEX_API_KEY") != "")
		case config.EngineCopilot:
			need(copilotInput, "ANDON_COPILOT_TOKEN", c.inputs.get("github_token") != "")
		}
	}
	need("project_token", "ANDON_PROJECT_TOKEN", cfg.Project.URL == "" || c.hasIdentity())
	// Gitea does not let the job's own token open a pull request.
	need("github_token", "ANDON_TOKEN", !gitea || c.hasIdentity())
	return lacks
}

func (c choices) runs(stage config.Stage) bool {
	named := strings.ToLower(c.inputs.get("stages"))
	return !strings.EqualFold(c.inputs.get("mode"), "resolve") && (named == "" || strings.Contains(named, string(stage)))
}

// isCloud is true of a provider that takes a cloud's credentials, and no input.
func isCloud(agent config.Agent) bool {
	return slices.Contains([]string{config.ProviderBedrock, config.ProviderVertex, config.ProviderFoundry}, agent.Provider)
}

func (c choices) hasIdentity() bool {
	return c.inputs.get(appKeyInput)+c.inputs.get("github_token")+c.inputs.get("github_app_token")+c.env.get("ANDON_TOKEN") != ""
}

// secrets are the names of those that the workflow reads.
func (c choices) secrets() []string {
	var names []string
	for _, p := range slices.Concat(c.inputs, c.env) {
		for _, name := range secretsIn(p.Value) {
			if !slices.Contains(names, name) {
				names = append(names, name)
			}
		}
	}
	return names
}

// complete adds what the configuration needs.
func (p *project) complete(c choices) choices {
	c.inputs, c.env = slices.Concat(c.inputs, c.lacking(p.config, p.gitea)), slices.Clone(c.env)
	for _, name := range p.config.Setup.Env {
		c.env.add(name, fromSecret(name))
	}
	return c
}

// repeated is the wake input: the keys that decide whether an event needs
// anything, which is settled before the repository's configuration is read.
func repeated(cfg config.Config, others bool) string {
	var keys, trigger []string
	if cfg.Trigger.Label != config.Default().Trigger.Label {
		trigger = append(trigger, "label: "+quoted(cfg.Trigger.Label))
	}
	if cfg.Trigger.OnComment == config.Revise {
		trigger = append(trigger, "on_comment: "+config.Revise)
	}
	if len(trigger) > 0 {
		keys = append(keys, "trigger: {"+strings.Join(trigger, ", ")+"}")
	}
	if others {
		keys = append(keys, "review: {others: true}")
	}
	if len(keys) == 0 {
		return ""
	}
	return `"` + strings.NewReplacer(`\`, `\\`, `"`, `\"`).Replace("{"+strings.Join(keys, ", ")+"}") + `"`
}

// sweepHours is the time between sweeps. Gitea needs more, since there a person's push starts no run.
func sweepHours(gitea bool) int {
	if gitea {
		return 3
	}
	return 6
}

func sweepsAMonth(gitea bool) int { return 30 * 24 / sweepHours(gitea) }

// workflowData fills in a workflow's template.
type workflowData struct {
	Action, Runner, CI, WakeInput string
	Prefix, Trigger               string
	Setup                         []setupStep
	Inputs, Env                   pairs
	SweepHours, Sweeps            int
	App, Others, Copilot, Bots    bool
	OtherCI, Remarks              bool
	// RedBase is an expression for the base branch, if the end of its CI should wake Andon.
	RedBase string
}

// render writes the workflow that fits the project.
func (p *project) render(c choices) (string, error) {
	cfg := p.config
	for _, name := range []string{cfg.Labels.Prefix, cfg.Trigger.Label, cfg.Base} {
		if isExpression(name) || strings.Contains(name, "}}") {
			return "", &config.Error{File: config.Path, Problem: fmt.Sprintf("a workflow would take the name %q for an expression; choose one without ${{ or }}", name)}
		}
	}
	inExpression := strings.NewReplacer("'", "''").Replace
	data := workflowData{
		Action: c.action, Runner: flowList(c.runner), Prefix: inExpression(cfg.Labels.Prefix), Trigger: inExpression(cfg.Trigger.Label),
		Setup: p.setupSteps(), Inputs: c.inputs, Env: c.env, SweepHours: sweepHours(p.gitea), Sweeps: sweepsAMonth(p.gitea),
		App: c.inputs.get(appKeyInput) != "", Others: cfg.Review.Others && !p.reviewsApart(), Copilot: c.usesCopilot(cfg), Bots: len(cfg.Trigger.Bots) > 0,
	}
	data.WakeInput, data.OtherCI = repeated(cfg, data.Others), p.otherCI() != ""
	data.Remarks = cfg.Trigger.OnComment == config.Revise
	if len(c.runner) == 1 {
		data.Runner = quoted(c.runner[0])
	}
	if names := p.ciPatterns(); len(names) > 0 {
		data.CI = flowList(names)
	}
	if cfg.RedBase.Enabled && data.CI != "" {
		data.RedBase = "github.event.repository.default_branch"
		if cfg.Base != "" {
			data.RedBase = "'" + inExpression(cfg.Base) + "'"
		}
	}
	if !p.gitea {
		return fill("github.yml", data)
	}
	// Without a release the Action builds itself, and Gitea's runners have no Go.
	if !regexp.MustCompile(`@v\d+\.\d+\.\d+$`).MatchString(c.action) && !slices.ContainsFunc(data.Setup, func(s setupStep) bool { return s.name == "Go" }) {
		data.Setup = slices.Insert(data.Setup, 0, toolchains()[0].step("stable"))
	}
	for i, s := range data.Setup {
		if s.Uses != "" {
			data.Setup[i].Uses = githubURL + s.Uses
		}
	}
	return fill("gitea.yml", data)
}

func (c choices) usesCopilot(cfg config.Config) bool {
	return cfg.AgentFor(config.StageImplement).Engine == config.EngineCopilot || c.inputs.get(copilotInput) != ""
}

func (p *project) ciPatterns() []string {
	var names []string
	for _, w := range p.ci() {
		names = append(names, workflow.AsPattern(w.Title(p.gitea)))
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// fill has delimiters of its own, since workflows use the usual ones.
func fill[T any](name string, data T) (string, error) {
	t, err := template.New(name).Delims("<%", "%>").Funcs(template.FuncMap{"quoted": quoted}).ParseFS(templates, "templates/"+name, "templates/steps.yml")
	if err != nil {
		return "", err
	}
	var out strings.Builder
	err = t.Execute(&out, data)
	return out.String(), err
}
