package claude

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/andon/andon/internal/agent"
	"github.com/andon/andon/internal/config"
	"github.com/andon/andon/internal/proxy"
)

func arguments(task agent.Task, systemFile string, ownLogin bool) []string {
	offered, approved := toolsFor(task)
	args := []string{
		"--print", "--output-format=stream-json", "--verbose",
		// Nothing that the checkout or the user's HOME configures is loaded.
		"--restricted", "--strict-mcp-config", "--disable-slash-commands", "--no-session-persistence",
		// Unlike bypassPermissions, this mode works as root.
		"--permission-mode=dontAsk", "--tools=" + strings.Join(offered, ","),
		"--system-prompt-file=" + systemFile, "--json-schema=" + string(task.Schema),
	}
	add := func(when bool, flag, value string) {
		if when {
			args = append(args, flag+"="+value)
		}
	}
	settings := task.Settings
	add(len(approved) > 0, "--allowedTools", strings.Join(approved, ","))
	add(settings.Model != "", "--model", settings.Model)
	add(settings.Effort != "", "--effort", settings.Effort)
	add(settings.MaxTurns > 0, "--max-turns", strconv.Itoa(settings.MaxTurns))
	// Otherwise the proxy holds the budget, at the configured prices.
	add(ownLogin, "--max-budget-usd", strconv.FormatFloat(settings.BudgetUSD, 'f', -1, 64))
	return args
}

// modelOn gives an alias the meaning on a cloud that it has at Anthropic, unless
// the environment gives it one. Claude Code would choose an older model there,
// and for sonnet one that Anthropic has retired.
func modelOn(provider *proxy.Provider, model string) string {
	pinned := slices.ContainsFunc(provider.Env(), func(setting string) bool {
		return strings.HasPrefix(setting, "ANTHROPIC_DEFAULT_"+strings.ToUpper(model)+"_MODEL=")
	})
	if pinned || provider.Name == config.ProviderAnthropic {
		return model
	}
	return cmp.Or(map[string]string{"sonnet": "claude-sonnet-5-5", "opus": "claude-opus-5-5"}[model], model)
}

// toolsFor lists the tools on offer, and those of them that need approving. Reading
// needs no approval in the checkout, and should get none outside it.
func toolsFor(task agent.Task) (offered, approved []string) {
	reading, changing := []string{"Read", "Grep", "Glob"}, []string{"Edit", "Write", "Bash"}
	if listed := task.Settings.Tools; len(listed) > 0 {
		unlisted := func(tool string) bool { return !slices.Contains(listed, tool) }
		reading, changing = slices.DeleteFunc(reading, unlisted), slices.DeleteFunc(append(changing, "NotebookEdit"), unlisted)
	}
	if !task.Edit {
		return reading, nil
	}
	return slices.Concat(reading, changing), changing
}

func environment() []string {
	return []string{
		"CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC=1", "DISABLE_TELEMETRY=1", "DISABLE_ERROR_REPORTING=1", "DISABLE_AUTOUPDATER=1",
		// A second lock on @path in prompts and on instruction files.
		"CLAUDE_CODE_DISABLE_ATTACHMENTS=1", "CLAUDE_CODE_DISABLE_CLAUDE_MDS=1", "CLAUDE_CODE_DISABLE_AUTO_MEMORY=1",
		// Andon makes the commits.
		"CLAUDE_CODE_DISABLE_GIT_INSTRUCTIONS=1",
		// This line would lead the system prompt and differ from lens to lens.
		"CLAUDE_CODE_ATTRIBUTION_HEADER=0",
		// About 15 seconds of trying, instead of three minutes.
		"CLAUDE_CODE_MAX_RETRIES=5",
		// A test suite gets 20 minutes, or an hour on request, and is waited for.
		"BASH_DEFAULT_TIMEOUT_MS=1200000", "BASH_MAX_TIMEOUT_MS=3600000", "CLAUDE_CODE_DISABLE_BACKGROUND_TASKS=1",
	}
}

// portable removes $schema, because Claude Code rejects draft 2020-12 by name.
func portable(schema json.RawMessage) (json.RawMessage, error) {
	var keywords map[string]json.RawMessage
	if err := json.Unmarshal(schema, &keywords); err != nil {
		return nil, fmt.Errorf("read the answer's schema: %w", err)
	}
	if _, ok := keywords["$schema"]; !ok {
		return schema, nil
	}
	delete(keywords, "$schema")
	return json.Marshal(keywords)
}

// inert keeps a prompt from being taken as a slash command, which happens
// even with those disabled.
func inert(prompt string) string {
	if strings.HasPrefix(strings.TrimSpace(prompt), "/") {
		return "Task:\n" + prompt
	}
	return prompt
}
