package install

import (
	"errors"
	"io/fs"
	"slices"
	"strings"

	"github.com/andon/andon/internal/config"
	"github.com/andon/andon/internal/workflow"
)

// project is what init reads in a repository.
type project struct {
	files fs.FS
	gitea bool
	// folder holds the workflows that the forge runs.
	folder    string
	workflows []workflow.File
	// source is the configuration file. Its Name is "" if there is none.
	source config.Source
	config config.Config
}

func readProject(files fs.FS, gitea bool) (*project, error) {
	p := &project{files: files, gitea: gitea, folder: workflow.GitHubFolder}
	if gitea {
		// A new folder would switch off the workflows in one that comes after it.
		p.folder = workflow.GiteaFolder
		for _, folder := range slices.Backward(workflow.Folders()) {
			if _, err := fs.Stat(files, folder); err == nil {
				p.folder = folder
			}
		}
	}
	p.workflows = readWorkflows(files, p.folder)
	content, err := readText(files, config.Path)
	if errors.Is(err, fs.ErrNotExist) {
		p.config = config.Default()
		return p, nil
	} else if err != nil {
		return nil, err
	}
	return p, p.configure(content)
}

func (p *project) configure(content string) (err error) {
	p.source = config.Source{Name: config.Path, Data: []byte(content)}
	p.config, err = config.Parse(p.source)
	return err
}

// installed is the workflow that runs Andon on issues.
func (p *project) installed() (workflow.File, bool) {
	if all := andonWorkflows(p.workflows); len(all) > 0 && all[0].HasEvent("issues") {
		return all[0], true
	}
	return workflow.File{}, false
}

func (p *project) ci() []workflow.File {
	return slices.DeleteFunc(slices.Clone(p.workflows), func(w workflow.File) bool { return !isCI(w) })
}

// otherCI is a file that sets up CI outside GitHub's Actions, or "". Gitea has no event for such CI.
func (p *project) otherCI() string {
	entries, _ := fs.ReadDir(p.files, ".")
	for _, entry := range entries {
		if !p.gitea && slices.ContainsFunc(config.OtherCI(), func(pattern string) bool { return config.Matches(pattern, entry.Name()) }) {
			return entry.Name()
		}
	}
	return ""
}

func (p *project) ciSteps() []workflow.Step {
	var steps []workflow.Step
	for _, w := range p.ci() {
		steps = append(steps, w.Steps...)
	}
	return steps
}

// runner is ubuntu-latest, unless the site has its own runners and CI shows what they are called.
func (p *project) runner(hosted bool) []string {
	for _, s := range p.ciSteps() {
		labels := runnerOf(s)
		if joined := strings.ToLower(strings.Join(labels, " ")); !hosted && len(labels) > 0 && !strings.Contains(joined, "windows") && !strings.Contains(joined, "macos") {
			return labels
		}
	}
	return []string{"ubuntu-latest"}
}

// runnerOf is the labels of a step's runner, unless only a run can tell.
func runnerOf(s workflow.Step) []string {
	if labels := s.Job.Get("runs-on").Texts(); !slices.ContainsFunc(labels, isExpression) {
		return labels
	}
	return nil
}

func isExpression(value string) bool { return strings.Contains(value, "${{") }

// given is a step's config input; ok is false if only a run can tell what it holds.
func (p *project) given(w workflow.File, s workflow.Step) (source config.Source, ok bool) {
	input := s.Input("config")
	if !strings.ContainsAny(input, ":\n") && (strings.HasSuffix(input, ".yml") || strings.HasSuffix(input, ".yaml")) {
		content, err := readText(p.files, strings.TrimPrefix(input, "./"))
		return config.Source{Name: input, Data: []byte(content)}, err == nil
	}
	return config.Source{Name: "the config input in " + w.Path, Data: []byte(input)}, !isExpression(input)
}

// reviewsApart reports whether a second workflow reviews other people's pull requests.
func (p *project) reviewsApart() bool {
	return slices.ContainsFunc(andonWorkflows(p.workflows), func(w workflow.File) bool { return !w.HasEvent("issues") && w.OnPull("opened") })
}
