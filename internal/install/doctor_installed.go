package install

import (
	"cmp"
	"io/fs"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/andon/andon/internal/config"
)

// installedWorkflow is the workflow on the default branch that runs Andon on issues.
type installedWorkflow struct {
	workflow
	// all are the repository's workflows, and own those that run Andon.
	all, own []workflow
	// overrides is its config input. If only a run can tell what that holds, computed is set.
	overrides []config.Source
	computed  bool
	badConfig error
}

func allWorkflows(files fs.FS) (all []workflow) {
	for _, folder := range workflowFolders() {
		all = append(all, readWorkflows(files, folder)...)
	}
	return all
}

func readInstalled(files fs.FS) *installedWorkflow {
	w := &installedWorkflow{all: allWorkflows(files)}
	if w.own = andonWorkflows(w.all); len(w.own) == 0 || !w.own[0].hasEvent("issues") {
		return nil
	}
	w.workflow = w.own[0]
	source, known := (&project{files: files}).given(w.workflow, w.andonSteps()[0])
	if w.computed = !known; known && len(source.Data) > 0 {
		w.overrides = []config.Source{source}
	}
	return w
}

// is reports whether a file name is that of a workflow that runs Andon.
func (w *installedWorkflow) is(file string) bool {
	return slices.ContainsFunc(w.own, func(own workflow) bool { return path.Base(own.path) == file })
}

// root is the whole file. It has been read once, so it has no fault.
func (w workflow) root() config.Value {
	root, _ := config.ReadYAML(config.Source{Name: w.path, Data: []byte(w.content)})
	return root
}

// valueOf is what a step is given as an input, or as the variable that stands for it.
func (w workflow) valueOf(s step, input, variable string) string {
	return cmp.Or(s.input(input), s.Get("env").Get(variable).Text(), s.job.Get("env").Get(variable).Text(), w.root().Get("env").Get(variable).Text())
}

// given is valueOf for the first of Andon's steps that has one.
func (w *installedWorkflow) given(input, variable string) (value string) {
	for _, s := range w.andonSteps() {
		value = cmp.Or(value, w.valueOf(s, input, variable))
	}
	return value
}

// identityOf says what a step acts as; "" is the workflow's default token.
func (w workflow) identityOf(s step) string {
	token := cmp.Or(w.valueOf(s, "github_app_token", "ANDON_TOKEN"), s.input("github_token"))
	switch secrets := secretsIn(token); {
	case w.valueOf(s, "github_app_client_id", "ANDON_APP_CLIENT_ID") != "" && s.input("github_app_token") == "":
		return "a GitHub App"
	case len(secrets) > 0:
		return "the token in " + secrets[0]
	case token == "" || regexp.MustCompile(`(?i)^\$\{\{\s*(github\.token|gitea\.token|secrets\.(GITHUB|GITEA)_TOKEN)\s*\}\}$`).MatchString(token):
		return ""
	}
	return "the token " + token
}

func (w *installedWorkflow) usesDefaultToken() bool {
	return slices.ContainsFunc(w.andonSteps(), func(s step) bool { return w.identityOf(s) == "" })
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
		for _, s := range own.andonSteps() {
			claude = slices.Concat(claude, secretsIn(s.input("anthropic_api_key")), secretsIn(s.input("claude_code_oauth_token")))
		}
		uncommented := regexp.MustCompile(`(?m)(^|\s)#.*$`).ReplaceAllString(own.content, "")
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
func startedBy(all []workflow, is func(workflow) bool) (names []string) {
	for _, w := range all {
		if w.err == nil && len(w.andonSteps()) == 0 && is(w) {
			names = append(names, cmp.Or(w.name, path.Base(w.path)))
		}
	}
	return names
}

// onPushTo reports whether a push to a branch starts the workflow.
func (w workflow) onPushTo(branch string) bool {
	push := w.on.Get("push")
	matches := func(patterns []string) (matched bool) {
		for _, pattern := range patterns {
			if pattern, negated := strings.CutPrefix(pattern, "!"); doublestar.MatchUnvalidated(pattern, branch) {
				matched = !negated
			}
		}
		return matched
	}
	branches, ignored := push.Get("branches").Texts(), push.Get("branches-ignore").Texts()
	tagsOnly := len(branches)+len(ignored) == 0 && len(push.Get("tags").Texts())+len(push.Get("tags-ignore").Texts()) > 0
	return w.hasEvent("push") && !tagsOnly && (len(branches) == 0 || matches(branches)) && !matches(ignored)
}
