package codex

import (
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/andon/andon/internal/agent"
	"github.com/andon/andon/internal/proxy"
	"github.com/andon/andon/internal/sandbox"
)

func arguments(task agent.Task, systemFile, schemaFile string, confined bool) []string {
	// Inside Andon's sandbox, Codex's own would add nothing but ways to fail.
	access := "danger-full-access"
	if !confined && !task.Edit {
		access = "read-only"
	}
	args := []string{"exec", "--json", "--ephemeral", "--skip-git-repo-check", "--ignore-user-config", "--ignore-rules", "--sandbox=" + access, "--output-schema=" + schemaFile}
	settings := []string{
		`model_provider="andon"`,
		// A failing request is given up after some seconds, instead of half a minute.
		fmt.Sprintf(`model_providers.andon={name="andon",wire_api="responses",base_url=%q,env_key=%q,request_max_retries=1,stream_max_retries=3}`, sandbox.ModelURL, proxy.VarOpenAIKey),
		"model_instructions_file=" + quote(systemFile),
		`approval_policy="never"`,
		// A login shell would reset PATH, and lose the project's toolchains.
		"allow_login_shell=false",

		// Nothing in the checkout configures or instructs it.
		"projects={" + quote(task.Dir()) + `={trust_level="untrusted"}}`,
		"project_doc_max_bytes=0", "skills.include_instructions=false", "skills.bundled.enabled=false", "skills.config=" + mentioned(task.Prompt),

		// It works alone, unattended, and with no host but the proxy.
		"agents.enabled=false", "tools.experimental_request_user_input.enabled=false", "include_collaboration_mode_instructions=false",
		`web_search="disabled"`, "analytics.enabled=false", "feedback.enabled=false", "check_for_update_on_startup=false",
	}
	for _, feature := range []string{"plugins", "apps", "hooks", "goals", "memories", "image_generation", "tool_suggest", "sleep_tool", "shell_snapshot", "fast_mode", "unbounded_connection_retries"} {
		settings = append(settings, "features."+feature+"=false")
	}
	if model := task.Settings.Model; model != "" {
		settings = append(settings, "model="+quote(model))
	}
	if effort := task.Settings.Effort; effort != "" {
		settings = append(settings, "model_reasoning_effort="+quote(effort))
	}
	for _, setting := range settings {
		args = append(args, "--config="+setting)
	}
	return append(args, "-")
}

// mentioned turns off each skill that the prompt could be taken to ask for, as
// $name or [$name](path). Codex would load it from the checkout, and has no
// switch for them all.
func mentioned(prompt string) string {
	var rules []string
	for _, match := range regexp.MustCompile(`\$([\w:-]{1,200})`).FindAllStringSubmatch(prompt, -1) {
		rules = append(rules, "{enabled=false,name="+quote(match[1])+"}")
	}
	for _, match := range regexp.MustCompile(`\[\$[\w:-]+\]\s*\(\s*(?:skill://)?(/[^)]+?)\s*\)`).FindAllStringSubmatch(prompt, -1) {
		rules = append(rules, "{enabled=false,path="+quote(match[1])+"}")
	}
	slices.Sort(rules)
	return "[" + strings.Join(slices.Compact(rules), ",") + "]"
}

// quote writes a TOML string, which is JSON's but for one control character.
func quote(text string) string {
	quoted, _ := json.Marshal(text) // a string always marshals
	return strings.ReplaceAll(string(quoted), "\x7f", `\u007f`)
}
