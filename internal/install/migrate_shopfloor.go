package install

import (
	"cmp"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/andon/andon/internal/config"
	"github.com/andon/andon/internal/workflow"
)

// shopfloor reads version 2's action, and version 1's reusable workflows.
func (t *Translation) shopfloor(steps []workflow.Step) error {
	reviewsOnly := func(s workflow.Step) bool {
		return strings.EqualFold(s.Input("review_only"), "true") || strings.HasPrefix(path.Base(s.Action()), "shopfloor-review")
	}
	lenses := config.Default().Review.Lenses
	t.eachInput(steps, func(name, value string) bool {
		if match := regexp.MustCompile(`^review_(\w+)_enabled$`).FindStringSubmatch(name); match != nil && !isExpression(value) {
			lenses = slices.DeleteFunc(lenses, func(lens string) bool { return lens == match[1] && strings.EqualFold(value, "false") })
			return true
		}
		return t.shopfloorAgent(name, value) || t.shopfloorSetting(name, value)
	})
	t.set("review_*_enabled", "review.lenses", flowList(lenses))
	for _, s := range steps {
		if reviewsOnly(s) {
			t.otherwise(pair{"review.others", "true"})
		}
		if s.Get("secrets").Text() == "inherit" {
			t.choices.inputs.add("anthropic_api_key", fromSecret("ANTHROPIC_API_KEY"))
			t.choices.inputs.add("claude_code_oauth_token", fromSecret("CLAUDE_CODE_OAUTH_TOKEN"))
			t.leave("secrets: inherit", "it does not show which secrets there are, so only the model's are passed; for an App, give the step "+appClientInput+" and "+appKeyInput)
		}
		// The runner that implements is the one that has the toolchain.
		if label := cmp.Or(s.Input("runner_impl"), s.Input("runner_agent")); label != "" && !isExpression(label) {
			t.choices.runner = commaList(strings.NewReplacer("[", "", "]", "", `"`, "").Replace(label))
		}
	}
	if !slices.ContainsFunc(steps, func(s workflow.Step) bool { return !reviewsOnly(s) }) {
		t.otherwise(pair{"trigger.on_open", config.Ignore})
	}
	t.otherwise(pair{"labels.prefix", "shopfloor"}, pair{"documents.specs", "docs/shopfloor/specs"}, pair{"documents.plans", "docs/shopfloor/plans"})
	if t.choices.inputs.get("ssh_signing_key") != "" {
		t.Differences = append(t.Differences, "Commits show as verified only once the step has commit_author, with the name and address of the signing key's account.")
	}
	t.Differences = append(t.Differences, "Where the workflow named no model or limit, Andon's defaults apply, not Shopfloor's.")
	return nil
}

// shopfloorAgent takes inputs such as impl_model, review_bugs_effort and review_max_turns_per_lens.
func (t *Translation) shopfloorAgent(name, value string) bool {
	match := regexp.MustCompile(`^(triage|spec|plan|impl|review)(?:_(compliance|bugs|security|smells))?_(model|effort|max_turns|max_budget_usd|timeout_ms|timeout_minutes)(?:_per_lens)?$`).FindStringSubmatch(name)
	if match == nil {
		return false
	}
	stage, lens, key := match[1], match[2], strings.Replace(match[3], "max_budget", "budget", 1)
	if lens != "" && (key == "model" || key == "effort") {
		t.set(name, "review.per_lens."+lens+"."+key, quoted(value))
		return true
	}
	switch ms, err := strconv.Atoi(value); {
	case key == "timeout_minutes":
		key, value = "timeout", value+"m"
	case key == "timeout_ms" && err == nil && ms%60_000 == 0:
		key, value = "timeout", strconv.Itoa(ms/60_000)+"m"
	case key == "timeout_ms":
		key, value = "timeout", value+"ms"
	}
	t.set(name, "stages."+strings.Replace(stage, "impl", "implement", 1)+"."+key, quoted(value))
	return true
}

func (t *Translation) shopfloorSetting(name, value string) bool {
	switch name {
	case "trigger_label":
		t.set(name, "trigger.label", quoted(value))
		t.otherwise(pair{"trigger.on_open", config.Ignore})
	case "max_review_iterations":
		t.set(name, "review.max_rounds", quoted(value))
	case "review_confidence_threshold":
		t.set(name, "review.confidence", quoted(value))
	case "agent_provider":
		t.set(name, "agent.engine", quoted(value))
	case "trusted_bot_logins":
		t.set(name, "trigger.bots", flowList(commaList(value)))
	case "artifacts_dir":
		t.set(name, "documents.specs", quoted(path.Join(value, "specs")))
		t.set(name, "documents.plans", quoted(path.Join(value, "plans")))
	case "use_bedrock", "use_vertex", "use_foundry":
		if isExpression(value) {
			t.leave(name, onlyAtRunTime)
		} else if strings.EqualFold(value, "true") {
			t.choices.env.add("CLAUDE_CODE_"+strings.ToUpper(name), "1")
		}
	case "review_only", "runner_impl", "runner_agent", "ssh_signing_key_enabled":
		if isExpression(value) {
			t.leave(name, onlyAtRunTime)
		}
	case "mode", "stages", "runner_router", "runner_triage", "runner_spec", "runner_plan", "runner_review":
		if value != "auto" {
			t.leave(name, "init writes one job; the sample split.yml has two")
		}
	case "branch_prefix":
		t.leave(name, "Andon's branches always start with andon/")
	case "trusted_author_associations":
		t.leave(name, "Andon goes by a person's role; see trigger.min_permission")
	case "impl_bash_allowlist", "additional_tools", "agent_sandbox":
		t.leave(name, "Andon confines the agent with its own sandbox; see sandbox and agent.tools")
	case "setup_stages", "setup_required", "setup_env_json":
		t.leave(name, "put the hook's commands under setup.commands, and its variables under setup.env")
	case "google_application_credentials":
		t.leave(name, "sign in to Google Cloud in a step before Andon's")
	case "codex_auth_json":
		t.leave(name, "Andon's Codex engine takes openai_api_key")
	default:
		return false
	}
	return true
}
