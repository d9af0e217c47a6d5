package install

import (
	"cmp"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/andon/andon/internal/workflow"
)

// credential carries over the name of a secret, and reports whether the input is one.
// A value that is written out is never copied or shown.
func (t *Translation) credential(s workflow.Step, name, value string) bool {
	// Shopfloor 1 has a prefix, since no secret's name may start with GITHUB_.
	input := strings.Replace(strings.TrimPrefix(name, "shopfloor_"), "github_app_id", appClientInput, 1)
	isInput := regexp.MustCompile(`^(anthropic_api_key|claude_code_oauth_token|openai_api_key|github_token|push_token|ssh_signing_key|github_app_(review_)?(token|client_id|private_key))$`).MatchString(input)
	isVariable := slices.Contains([]string{
		"aws_access_key_id", "aws_secret_access_key", "aws_region", "aws_bearer_token_bedrock",
		"anthropic_vertex_project_id", "cloud_ml_region", "anthropic_foundry_resource",
	}, input)
	const stored = `((secrets|vars)\.\w+|github\.token)`
	switch {
	case !isInput && !isVariable:
		return false
	case regexp.MustCompile(`(?i)^\$\{\{\s*(secrets\.github_token|github\.token)\s*\}\}$`).MatchString(value):
	case isInput && strings.HasSuffix(input, "token") && t.minted(s, input, value):
	case !regexp.MustCompile(`^\$\{\{\s*` + stored + `(\s*\|\|\s*` + stored + `)*\s*\}\}$`).MatchString(value):
		t.leave(name, "it does not come straight from a secret; make it one, and give it to Andon's step")
	case isVariable:
		t.choices.env.add(strings.ToUpper(input), value)
	default:
		t.choices.inputs.add(input, value)
	}
	return true
}

// minted hands Andon the App whose token an earlier step made. Andon makes its own, and renews them.
func (t *Translation) minted(s workflow.Step, input, value string) bool {
	stem := "github_app_"
	if strings.Contains(input, "review") {
		stem += "review_"
	}
	for _, item := range s.Job.Get("steps").Items() {
		earlier := workflow.StepOf(s.Job, item)
		if path.Base(earlier.Action()) == "create-github-app-token" && strings.Contains(value, "steps."+item.Get("id").Text()+".") {
			t.credential(s, stem+"client_id", cmp.Or(earlier.Input("client-id"), earlier.Input("app-id")))
			return t.credential(s, stem+"private_key", earlier.Input("private-key"))
		}
	}
	return false
}
