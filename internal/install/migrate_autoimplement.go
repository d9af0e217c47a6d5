package install

import (
	"slices"
	"strings"

	"github.com/andon/andon/internal/config"
	"github.com/andon/andon/internal/workflow"
)

// autoImplement reads the workflow that calls hookdeck's issue-auto-implement.
func (t *Translation) autoImplement(steps []workflow.Step) error {
	const byRole = "github_allowed_trigger_min_permission"
	t.eachInput(steps, func(name, value string) bool {
		switch name {
		case "label_prefix":
			t.set(name, "labels.prefix", quoted(value))
			t.set(name, "trigger.label", quoted(value+"/auto-implement"))
		case "context_files":
			t.contextFiles(name, commaList(value))
		case "verify_commands":
			// Its lines are one script, which must not pass on the last line's word alone.
			if strings.Contains(value, "\n") {
				value = "set -e\n" + value
			}
			t.set(name, "verify.commands", blockList([]string{value}))
		case "max_implement_retries":
			t.set(name, "verify.attempts", quoted(value))
		case byRole:
			t.set(name, "trigger.min_permission", quoted(strings.Replace(strings.ToLower(value), "push", "write", 1)))
		case "github_allowed_trigger_team":
			// There the role decides if it is given, where Andon would ask for both.
			if role := steps[0].Input(byRole); role == "" || isExpression(value) {
				t.set(name, "trigger.teams", flowList([]string{value}))
			} else {
				t.leave(name, byRole+" overrides it")
			}
		default:
			return false
		}
		return true
	})
	t.contextFiles("", slices.DeleteFunc([]string{"AGENTS.md", "REFERENCE.md"}, func(name string) bool { return !t.project.exists(name) }))
	t.otherwise(routes("[]")...)
	t.otherwise(pair{"trigger.on_open", config.Ignore}, pair{"trigger.on_comment", config.Revise},
		pair{"trigger.label", "automation/auto-implement"}, pair{"labels.prefix", "automation"},
		pair{"review.lenses", "[bugs]"}, pair{"review.max_rounds", "0"})
	t.Differences = append(t.Differences, "Andon always reviews its change. This configuration keeps that to one lens and no fix round.")
	if t.settings.get("trigger.min_permission")+t.settings.get("trigger.teams") == "" {
		t.Differences = append(t.Differences, "Anyone with write access can start an issue, until you set trigger.min_permission or trigger.teams.")
	}
	return nil
}

// contextFiles leaves open to change the files that Andon would protect only for being context.
func (t *Translation) contextFiles(from string, files []string) {
	if len(files) == 0 || t.settings.get("context") != "" {
		return
	}
	t.set(from, "context", flowList(files))
	var open []string
	for _, file := range files {
		if !config.Default().IsProtected(file) {
			open = append(open, "!/"+strings.TrimPrefix(file, "./"))
		}
	}
	if t.settings.get("context") != "" {
		t.set(from, "protected", flowList(open))
	}
}
