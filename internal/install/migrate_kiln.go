package install

import (
	"errors"
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/andon/andon/internal/config"
	"github.com/andon/andon/internal/workflow"
)

const kilnConfig = ".kiln/config.yml"

func (t *Translation) kiln(steps []workflow.Step) error {
	file := kilnConfig
	t.eachInput(steps, func(name, value string) bool {
		switch {
		case name == "config_path" && isExpression(value):
			t.leave(name, onlyAtRunTime)
		case name == "config_path":
			file = path.Clean(value)
		case name == "timeout_minutes":
			t.set(name, "agent.timeout", quoted(value+"m"))
		default:
			return name == "stage" && value == "auto"
		}
		return true
	})
	content, err := readText(t.project.files, file)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	root, err := config.ReadYAML(config.Source{Name: file, Data: []byte(content)})
	if err != nil {
		return err
	}
	// Whoever must merge by hand has the last word, whatever else is set.
	if merges, ok := root.Get("auto_merge").Bool(); !merges && (ok || root.Get("auto_merge") != config.Value{}) {
		t.otherwise(pair{"gates.implementation", config.GateMerge})
	}
	if err := t.kilnSection("", root); err != nil {
		return err
	}
	t.otherwise(routes("[spec]")...)
	t.otherwise(pair{"gates.spec", config.GateApprove}, pair{"gates.implementation", config.GateAuto},
		pair{"labels.prefix", "kiln"}, pair{"documents.specs", "specs"}, pair{"protected", "[.github/]"})
	t.Differences = append(t.Differences, "Kiln worked on anyone's issue. Andon starts a stranger's once a maintainer adds the label andon.")
	if t.settings.get("gates.implementation") == config.GateAuto {
		t.Differences = append(t.Differences, "As with Kiln, code merges with no person's approval once the checks, the review and CI pass. Set gates.implementation: approve to stop that.")
	}
	if t.settings.get("gates.spec") == config.GateAuto {
		t.Differences = append(t.Differences, "Kiln waited for a spec's approval even with human_review.spec: optional. Andon does not; set gates.spec: approve to keep that.")
	}
	return nil
}

func (t *Translation) kilnSection(prefix string, section config.Value) error {
	fields, err := section.Fields()
	for _, field := range fields {
		switch name := prefix + field.Name; {
		case field.Value == config.Value{}:
		case slices.Contains([]string{"human_review", "labels", "agents", "agents.triage", "agents.spec", "agents.implement", "agents.review", "agents.fix"}, name):
			err = errors.Join(err, t.kilnSection(name+".", field.Value))
		default:
			t.kilnSetting(name, field.Value)
		}
	}
	return err
}

func (t *Translation) kilnSetting(name string, value config.Value) {
	on, isBool := value.Bool()
	word := strings.ToLower(strings.TrimSpace(value.Text()))
	switch name {
	case "labels.prefix":
		t.set(name, "labels.prefix", quoted(value.Text()))
	case "protected_paths":
		t.set(name, "protected", flowList(slices.DeleteFunc(value.Texts(), func(pattern string) bool {
			return slices.ContainsFunc(config.BuiltInProtected(), func(g config.ProtectedGroup) bool { return slices.Contains(g.Patterns, pattern) })
		})))
	case "timeout_minutes":
		t.set(name, "agent.timeout", quoted(word+"m"))
	case "agents.fix.max_iterations":
		t.set(name, "review.max_rounds", quoted(word))
	case "human_review.spec", "human_review.implementation":
		// A word that is not known leaves the decision with a person.
		key, gate := "gates."+strings.TrimPrefix(name, "human_review."), config.GateApprove
		if word == "optional" || word == "auto" {
			gate = config.GateAuto
		} else if word != "required" {
			t.leave(name, "it is none of required, optional and auto, so a person approves")
		}
		t.otherwise(pair{key, gate})
	case "spec_template", "agents.spec.template":
		content, err := readText(t.project.files, path.Clean(value.Text()))
		if t.specTemplate = content; err != nil {
			t.leave(name, "that file cannot be read; put a template at "+specTemplatePath)
		}
	case "auto_merge", "agents.review.auto_approve":
		if !isBool {
			t.leave(name, "it is neither true nor false")
		}
	case "agents.spec.enabled":
		if isBool && !on {
			t.otherwise(routes("[]")...)
		}
	case "agents.fix.enabled":
		if isBool && !on {
			t.settings = slices.DeleteFunc(t.settings, func(p pair) bool { return p.Name == "review.max_rounds" })
			t.otherwise(pair{"review.max_rounds", "0"})
		}
	case "agents.triage.enabled", "agents.implement.enabled", "agents.review.enabled":
		if !on {
			t.leave(name, "Andon always has this stage")
		}
	case "agents.implement.run_tests", "agents.implement.run_lint":
		if !on {
			t.leave(name, "Andon runs verify.commands; take out those that you do not want")
		}
	default:
		t.leave(name, "Andon has no such setting")
	}
}
