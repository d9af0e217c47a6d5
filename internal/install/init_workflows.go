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
	"github.com/andon/andon/internal/forge"
)

const (
	githubWorkflows = ".github/workflows"
	giteaWorkflows  = ".gitea/workflows"
)

// workflowFolders are in the order in which Forgejo and Gitea look. They read
// only the first that exists.
func workflowFolders() []string {
	return []string{".forgejo/workflows", giteaWorkflows, githubWorkflows}
}

// workflow is one of the repository's workflow files.
type workflow struct {
	path, content string
	name          string
	on            config.Value
	steps         []step
	// err is why the file could not be read.
	err error
}

// step is a step of a job, or a job that calls a reusable workflow.
type step struct {
	config.Value
	job  config.Value
	uses string
}

func (s step) input(name string) string { return strings.TrimSpace(s.Get("with").Get(name).Text()) }

// action is what the step uses, less the version.
func (s step) action() string {
	action, _, _ := strings.Cut(strings.ToLower(s.uses), "@")
	return strings.TrimSuffix(strings.TrimPrefix(action, githubURL), "/")
}

// isAndon knows the Action by its name, or under another by the id that init gives it.
func (s step) isAndon() bool {
	return s.uses != "" && (path.Base(s.action()) == "andon" || s.Get("id").Text() == "andon")
}

func readWorkflows(files fs.FS, folder string) []workflow {
	entries, _ := fs.ReadDir(files, folder)
	var all []workflow
	for _, entry := range entries {
		if ext := path.Ext(entry.Name()); !entry.IsDir() && (ext == ".yml" || ext == ".yaml") {
			w := workflow{path: path.Join(folder, entry.Name())}
			w.err = w.read(files)
			all = append(all, w)
		}
	}
	return all
}

func (w *workflow) read(files fs.FS) (err error) {
	if w.content, err = readText(files, w.path); err != nil {
		return err
	}
	content := w.content
	// Of a CI workflow that is too long to read, the name and the events will do.
	if len(content) > config.MaxYAML && !w.mentions(`/andon$`) && !slices.ContainsFunc(systems(), func(s system) bool { return w.mentions(s.uses) }) {
		content, _, _ = strings.Cut(content, "\njobs:")
	}
	root, err := config.ReadYAML(config.Source{Name: w.path, Data: []byte(content)})
	if err != nil {
		return err
	}
	if _, err := root.Fields(); err != nil {
		return err
	}
	w.name, w.on = root.Get("name").Text(), root.Get("on")
	jobs, err := root.Get("jobs").Fields()
	for _, job := range jobs {
		values := job.Value.Get("steps").Items()
		if len(values) == 0 {
			values = []config.Value{job.Value}
		}
		for _, value := range values {
			w.steps = append(w.steps, step{Value: value, job: job.Value, uses: value.Get("uses").Text()})
		}
	}
	return err
}

// mentions looks for an action in the text, for a file that cannot be parsed.
func (w workflow) mentions(uses string) bool {
	return regexp.MustCompile(`(?im)uses:.*(` + strings.ReplaceAll(uses, "$", `(@|["']?\s*$)`) + `)`).MatchString(w.content)
}

func (w workflow) hasEvent(name string) bool {
	events, _ := w.on.Fields()
	return slices.Contains(w.on.Texts(), name) || slices.ContainsFunc(events, func(e config.Field) bool { return e.Name == name })
}

// onPull reports whether the workflow starts on an action of a pull request's.
func (w workflow) onPull(action string) bool {
	types := w.on.Get("pull_request").Get("types").Texts()
	if len(types) == 0 {
		types = []string{"opened", "synchronize", "reopened"}
	}
	return w.hasEvent("pull_request") && slices.Contains(types, action)
}

func (w workflow) andonSteps() []step {
	return slices.DeleteFunc(slices.Clone(w.steps), func(s step) bool { return !s.isAndon() })
}

// isCI reports whether the workflow checks the changes that Andon makes.
func (w workflow) isCI() bool {
	if len(w.andonSteps()) > 0 || slices.ContainsFunc(w.steps, func(s step) bool { return systemOf(s) != nil }) {
		return false
	}
	push := w.on.Get("push")
	covers := func(pattern string) bool {
		return doublestar.MatchUnvalidated(pattern, forge.BranchPrefix+"impl/1-change")
	}
	branches, ignored := push.Get("branches").Texts(), push.Get("branches-ignore").Texts()
	unfiltered := len(branches) == 0 && (len(ignored) > 0 || len(push.Get("tags").Texts())+len(push.Get("tags-ignore").Texts()) == 0)
	return w.onPull("opened") || w.onPull("synchronize") || w.onPull("ready_for_review") ||
		w.hasEvent("push") && (unfiltered || slices.ContainsFunc(branches, covers)) && !slices.ContainsFunc(ignored, covers)
}

// title is what workflow_run calls the workflow.
func (w workflow) title(gitea bool) string {
	if gitea {
		return cmp.Or(w.name, path.Base(w.path))
	}
	return cmp.Or(w.name, w.path)
}

// asPattern escapes a name, since GitHub reads those under workflow_run as
// patterns, and refuses the whole workflow over one such as C++.
func asPattern(name string) string {
	return regexp.MustCompile(`[*?+!\[\]\\]`).ReplaceAllString(name, `\$0`)
}

// andonWorkflows are those that run Andon, the ones that take issues first.
func andonWorkflows(all []workflow) []workflow {
	var main, others []workflow
	for _, w := range all {
		switch {
		case len(w.andonSteps()) == 0:
		case w.hasEvent("issues"):
			main = append(main, w)
		default:
			others = append(others, w)
		}
	}
	return append(main, others...)
}

// Workflows are the paths of the workflows that run Andon, the main one first.
func Workflows(files fs.FS) []string {
	var paths []string
	for _, w := range andonWorkflows(allWorkflows(files)) {
		paths = append(paths, w.path)
	}
	return paths
}
