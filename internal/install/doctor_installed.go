package install

import (
	"cmp"
	"io/fs"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/andon/andon/internal/config"
	"github.com/andon/andon/internal/workflow"
)

// installedWorkflow is the workflow on the default branch that runs Andon on issues.
type installedWorkflow struct {
	workflow.File
	// all are the repository's workflows, and own those that run Andon.
	all, own []workflow.File
	// overrides is its config input. If only a run can tell what that holds, computed is set.
	overrides []config.Source
	computed  bool
	badConfig error
}

func readInstalled(files fs.FS) *installedWorkflow {
	w := &installedWorkflow{all: allWorkflows(files)}
	if w.own = andonWorkflows(w.all); len(w.own) == 0 || !w.own[0].HasEvent("issues") {
		return nil
	}
	w.File = w.own[0]
	source, known := (&project{files: files}).given(w.File, w.AndonSteps()[0])
	if w.computed = !known; known && len(source.Data) > 0 {
		w.overrides = []config.Source{source}
	}
	return w
}

// is reports whether a file name is that of a workflow that runs Andon.
func (w *installedWorkflow) is(file string) bool {
	return slices.ContainsFunc(w.own, func(own workflow.File) bool { return path.Base(own.Path) == file })
}

// given is an input, or the variable that stands for it, of the first of Andon's steps that has one.
func (w *installedWorkflow) given(input, variable string) (value string) {
	for _, s := range w.AndonSteps() {
		value = cmp.Or(value, w.Given(s, input, variable))
	}
	return value
}

// identityOf says what a step acts as; "" is the workflow's default token.
func (w *installedWorkflow) identityOf(s workflow.Step) string {
	token := cmp.Or(w.Given(s, "github_app_token", "ANDON_TOKEN"), s.Input("github_token"))
	switch secrets := secretsIn(token); {
	case w.Given(s, "github_app_client_id", "ANDON_APP_CLIENT_ID") != "" && s.Input("github_app_token") == "":
		return "a GitHub App"
	case len(secrets) > 0:
		return "the token in " + secrets[0]
	case token == "" || regexp.MustCompile(`(?i)^\$\{\{\s*(github\.token|gitea\.token|secrets\.(GITHUB|GITEA)_TOKEN)\s*\}\}$`).MatchString(token):
		return ""
	}
	return "the token " + token
}

func (w *installedWorkflow) usesDefaultToken() bool {
	return slices.ContainsFunc(w.AndonSteps(), func(s workflow.Step) bool { return w.identityOf(s) == "" })
}

// secretsIn names the stored secrets that a text refers to.
func secretsIn(content string) (names []string) {
	for _, match := range regexp.MustCompile(`\bsecrets(?:\.|\[')(\w+)`).FindAllStringSubmatch(content, -1) {
		if name := strings.ToUpper(match[1]); name != "GITHUB_TOKEN" && name != "GITEA_TOKEN" {
			names = append(names, name)
		}
	}
	return names
}

// secretNeeds lists what the workflows cannot do without. Any one name will meet a need.
func (w *installedWorkflow) secretNeeds() (needs [][]string) {
	var claude []string
	for _, own := range w.own {
		for _, s := range own.AndonSteps() {
			claude = slices.Concat(claude, secretsIn(s.Input("anthropic_api_key")), secretsIn(s.Input("claude_code_oauth_token")))
		}
		uncommented := regexp.MustCompile(`(?m)(^|\s)#.*$`).ReplaceAllString(own.Content, "")
		for _, expression := range regexp.MustCompile(`(?s)\$\{\{.*?\}\}`).FindAllString(uncommented, -1) {
			// What has something other than a secret to fall back on is optional.
			if names := secretsIn(expression); len(names) > strings.Count(expression, "||") {
				needs = append(needs, names)
			}
		}
	}
	for i, need := range needs {
		if slices.Contains(claude, need[0]) {
			needs[i] = slices.Compact(slices.Sorted(slices.Values(claude)))
		}
	}
	slices.SortFunc(needs, slices.Compare)
	return slices.CompactFunc(needs, slices.Equal)
}

// startedBy names the workflows, Andon's aside, for which is holds.
func startedBy(all []workflow.File, is func(workflow.File) bool) (names []string) {
	for _, w := range all {
		if len(w.AndonSteps()) == 0 && is(w) {
			names = append(names, w.Title(true))
		}
	}
	return names
}
