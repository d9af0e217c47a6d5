package install

import (
	"cmp"
	"errors"
	"fmt"
	"path"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"github.com/kballard/go-shellquote"

	"github.com/andon/andon/internal/config"
	"github.com/andon/andon/internal/workflow"
)

// system is one that Andon can take over from.
type system struct {
	name string
	// uses matches its action or reusable workflow, less the version.
	uses      string
	translate func(*Translation, []workflow.Step) error
}

func systems() []system {
	return []system{
		{"Kiln", `/kiln(-action)?$`, (*Translation).kiln},
		{"Shopfloor", `/shopfloor$|/shopfloor(-review)?\.ya?ml$`, (*Translation).shopfloor},
		{"issue-auto-implement", `/issue-auto-implement$`, (*Translation).autoImplement},
	}
}

func systemOf(s workflow.Step) *system {
	if action := s.Action(); action != "" {
		for _, known := range systems() {
			if matched, _ := regexp.MatchString(known.uses, action); matched {
				return &known
			}
		}
	}
	return nil
}

func isOldSystem(s workflow.Step) bool { return systemOf(s) != nil }

// oldWorkflow runs another system. removal says how to end that.
type oldWorkflow struct{ path, system, removal string }

// oldWorkflows are those that still run another system by themselves.
func (p *project) oldWorkflows() []oldWorkflow {
	var old []oldWorkflow
	for _, w := range p.workflows {
		for _, s := range w.Steps {
			if found := systemOf(s); found != nil && slices.ContainsFunc([]string{"issues", "issue_comment", "pull_request", "pull_request_target", "pull_request_review"}, w.HasEvent) {
				removal := "take its job out of " + w.Path
				if w.Only(isOldSystem) {
					removal = "git rm " + shellquote.Join(w.Path)
				}
				old = append(old, oldWorkflow{w.Path, found.name, removal})
				break
			}
		}
	}
	return old
}

// Translation is another system's settings, as Andon's.
type Translation struct {
	From string `json:"from"`
	// Left is each setting that was not translated, and why.
	Left []Untranslated `json:"left,omitempty"`
	// Differences are what will behave in another way.
	Differences []string `json:"differences,omitempty"`

	project      *project
	settings     pairs
	choices      choices
	specTemplate string
}

// Untranslated is a setting that Andon has no counterpart for, or could not read.
type Untranslated struct {
	Setting string `json:"setting"`
	Why     string `json:"why"`
}

// translate gives nil if the repository has none of the systems.
func (p *project) translate() (*Translation, error) {
	var t *Translation
	for _, known := range systems() {
		var steps []workflow.Step
		for _, w := range p.workflows {
			if w.Err != nil && mentions(w, known.uses) {
				return nil, w.Err
			}
			for _, s := range w.Steps {
				if found := systemOf(s); found != nil && found.name == known.name {
					steps = append(steps, s)
				}
			}
		}
		switch {
		case len(steps) == 0 && (known.name != "Kiln" || !p.exists(kilnConfig)):
		case t != nil:
			t.leave(known.name+"'s settings", "only one system is translated")
		default:
			t = &Translation{From: known.name, project: p}
			if err := known.translate(t, steps); err != nil {
				return nil, err
			}
			t.surroundings(steps)
		}
	}
	return t, nil
}

func (t *Translation) leave(setting, why string) {
	if left := (Untranslated{setting, why}); !slices.Contains(t.Left, left) {
		t.Left = append(t.Left, left)
	}
}

// withhold is for a repository that has a configuration of Andon's already.
func (t *Translation) withhold() {
	t.Differences = nil
	for _, setting := range t.settings {
		if with, _ := config.Parse(t.project.source, config.Source{Data: []byte(pairs{setting}.nested())}); !reflect.DeepEqual(with, t.project.config) {
			t.leave(setting.Name+": "+strings.Join(strings.Fields(setting.Value), " "), config.Path+" is there already; add this to it if you want it")
		}
	}
}

const onlyAtRunTime = "its value is an expression, which only a run can read"

// set translates one setting, if Andon takes the value, which is YAML. The first
// value for a key stands, so a system's defaults are set last.
func (t *Translation) set(from, key, value string) {
	_, err := parseSetting(key, value)
	refusal, refused := errors.AsType[*config.Error](err)
	switch earlier := t.settings.get(key); {
	case isExpression(value):
		t.leave(from, onlyAtRunTime+"; set "+key+" yourself")
	case refused:
		t.leave(from, key+": "+refusal.Problem)
	case earlier == "":
		t.settings.add(key, value)
	case earlier != value && from != "":
		t.leave(from, fmt.Sprintf("Andon has the one key %s for this, and it is set to %s", key, earlier))
	}
}

func parseSetting(key, value string) (config.Config, error) {
	return config.Parse(config.Source{Name: key, Data: []byte(pairs{{key, value}}.nested())})
}

// otherwise sets what a system does where its user has not chosen.
func (t *Translation) otherwise(defaults ...pair) {
	for _, p := range defaults {
		t.set("", p.Name, p.Value)
	}
}

// minimal is the settings less those that are Andon's defaults, in the order of the reference.
func (t *Translation) minimal() pairs {
	kept := slices.DeleteFunc(slices.Clone(t.settings), func(p pair) bool {
		cfg, _ := parseSetting(p.Name, p.Value)
		return reflect.DeepEqual(cfg, config.Default())
	})
	keys := config.Keys(reflect.TypeFor[config.Config]())
	rank := func(p pair) int {
		section, _, _ := strings.Cut(p.Name, ".")
		return slices.IndexFunc(keys, func(key config.Key) bool { return key.Name == section })
	}
	slices.SortStableFunc(kept, func(a, b pair) int { return cmp.Compare(rank(a), rank(b)) })
	return kept
}

func routes(documents string) []pair {
	return []pair{{"routes.quick", documents}, {"routes.medium", documents}, {"routes.large", documents}}
}

// eachInput offers every input and secret that is not a credential to translate, and lists those that it refuses.
func (t *Translation) eachInput(steps []workflow.Step, translate func(name, value string) bool) {
	for _, s := range steps {
		inputs, _ := s.Get("with").Fields()
		secrets, _ := s.Get("secrets").Fields()
		for _, input := range slices.Concat(inputs, secrets) {
			name, value := strings.ToLower(input.Name), strings.TrimSpace(input.Value.Text())
			if value != "" && !t.credential(s, name, value) && !translate(name, value) {
				t.leave(name, "Andon has no such setting")
			}
		}
	}
}

// surroundings are the runner, the variables and the other steps of the old jobs.
func (t *Translation) surroundings(steps []workflow.Step) {
	t.settings = t.minimal()
	for _, s := range steps {
		if stages := s.Input("stages"); len(t.choices.runner) == 0 && s.Input("mode") != "resolve" && (stages == "" || strings.Contains(stages, "impl")) {
			t.choices.runner = runnerOf(s)
		}
		for _, holder := range []config.Value{s.Value, s.Job} {
			env, _ := holder.Get("env").Fields()
			for _, variable := range env {
				t.leave("the variable "+variable.Name, "checks run in a sandbox; see setup.env and sandbox.env")
			}
		}
		for _, key := range []string{"services", "container", "environment"} {
			if s.Job.Get(key) != (config.Value{}) {
				t.leave("the job's "+key, "copy it to Andon's job if it is still needed")
			}
		}
		for _, value := range s.Job.Get("steps").Items() {
			other := workflow.StepOf(s.Job, value)
			replaced := slices.Contains([]string{"checkout", "create-github-app-token"}, path.Base(other.Action())) ||
				slices.ContainsFunc(t.project.setupSteps(), func(own setupStep) bool { return strings.HasPrefix(own.Uses, other.Action()+"@") })
			if command, _, _ := strings.Cut(value.Get("run").Text(), "\n"); !replaced && systemOf(other) == nil {
				t.leave(fmt.Sprintf("the step %q", cmp.Or(value.Get("name").Text(), other.Uses, command)), "if the checks need it, add it to the workflow or to setup.commands")
			}
		}
	}
}

func commaList(value string) []string {
	var items []string
	for item := range strings.FieldsFuncSeq(value, func(r rune) bool { return r == ',' || r == '\n' }) {
		if item = strings.TrimSpace(item); item != "" {
			items = append(items, item)
		}
	}
	return items
}
