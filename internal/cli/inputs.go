package cli

import (
	"fmt"
	"slices"
	"strings"

	"github.com/andon/andon/internal/app"
	"github.com/andon/andon/internal/config"
)

// inputVariables are the Action's inputs that stand for a variable, which is
// how a terminal gives the same thing.
var inputVariables = map[string]string{
	"github_token":                  "GITHUB_TOKEN",
	"github_app_token":              "ANDON_TOKEN",
	"github_app_client_id":          "ANDON_APP_CLIENT_ID",
	"github_app_private_key":        "ANDON_APP_PRIVATE_KEY",
	"github_app_review_token":       "ANDON_REVIEW_TOKEN",
	"github_app_review_client_id":   "ANDON_REVIEW_APP_CLIENT_ID",
	"github_app_review_private_key": "ANDON_REVIEW_APP_PRIVATE_KEY",
	"push_token":                    "ANDON_PUSH_TOKEN",
	"ssh_signing_key":               "ANDON_SSH_SIGNING_KEY",
	"commit_author":                 "ANDON_COMMIT_AUTHOR",
	"copilot_token":                 "ANDON_COPILOT_TOKEN",
	"project_token":                 "ANDON_PROJECT_TOKEN",
	"anthropic_api_key":             "ANTHROPIC_API_KEY",
	"claude_code_oauth_token":       "CLAUDE_CODE_OAUTH_TOKEN",
	"openai_api_key":                "OPENAI_API_KEY",
}

func (p *program) input(name string) string { return p.environ.Get("INPUT_" + strings.ToUpper(name)) }

func (p *program) withInputs() app.Environ {
	environ := p.environ
	// GH_TOKEN is looked for first, and must not win over an input.
	if p.input("github_token") != "" {
		environ = environ.Without("GH_TOKEN")
	}
	for input, variable := range inputVariables {
		environ = environ.With(variable, p.input(input))
	}
	return environ
}

// stagesToLeave reads the inputs that split the work between runners.
func (p *program) stagesToLeave() ([]config.Stage, error) {
	all := append(config.AgentStages(), config.StageVerify)
	mode, named := strings.ToLower(p.input("mode")), strings.FieldsFunc(strings.ToLower(p.input("stages")), func(r rune) bool { return strings.ContainsRune("[], \t\r\n", r) })
	for _, name := range named {
		if !slices.Contains(config.AgentStages(), config.Stage(name)) {
			return nil, app.Usage(fmt.Errorf("the stages input names %q; use any of triage, spec, plan, implement, review and learn", name))
		}
	}
	switch {
	case mode == "resolve":
		return all, nil
	case mode != "execute" && mode != "":
		return nil, app.Usage(fmt.Errorf("the mode input is %q; use resolve or execute", mode))
	case len(named) == 0:
		return nil, nil
	}
	return slices.DeleteFunc(all, func(stage config.Stage) bool { return slices.Contains(named, string(runnerStage(stage))) }), nil
}

// runnerStage counts the checks as implementing, since they need the same machine.
func runnerStage(stage config.Stage) config.Stage {
	if stage == config.StageVerify {
		return config.StageImplement
	}
	return stage
}
