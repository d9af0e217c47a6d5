// Package workflow reads the workflow files of GitHub's and Gitea's Actions.
package workflow

import (
	"cmp"
	"errors"
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/andon/andon/internal/config"
	"github.com/andon/andon/internal/text"
)

// The folders that hold workflows.
const (
	GitHubFolder = ".github/workflows"
	GiteaFolder  = ".gitea/workflows"
)

// Folders are in the order in which Forgejo and Gitea look. They read only the first that exists.
func Folders() []string { return []string{".forgejo/workflows", GiteaFolder, GitHubFolder} }

// File is one workflow.
type File struct {
	Path, Content, Name string
	Root                config.Value
	Steps               []Step
	// Err is why the file could not be read whole. Of one that is only too long,
	// the name and the events may still be known.
	Err error
}

// Step is a step of a job, or a job that calls a reusable workflow.
type Step struct {
	config.Value
	Job  config.Value
	Uses string
}

// StepOf reads a step of a job.
func StepOf(job, step config.Value) Step {
	return Step{Value: step, Job: job, Uses: step.Get("uses").Text()}
}

// Input is "" if the step is not given it.
func (s Step) Input(name string) string { return strings.TrimSpace(s.Get("with").Get(name).Text()) }

// Action is what the step uses, less the version.
func (s Step) Action() string {
	action, _, _ := strings.Cut(strings.ToLower(s.Uses), "@")
	return strings.TrimSuffix(strings.TrimPrefix(action, "https://github.com/"), "/")
}

// isAndon knows the Action by its name, or under another by the id that init gives it.
func (s Step) isAndon() bool {
	return s.Uses != "" && (path.Base(s.Action()) == "andon" || s.Get("id").Text() == "andon")
}

// Read gives every workflow in the folders. Its error is a failure to read, after
// which there may be more; a fault in what a file says is only that file's Err.
func Read(files fs.FS, folders ...string) (all []File, failures error) {
	for _, folder := range folders {
		entries, err := fs.ReadDir(files, folder)
		if !errors.Is(err, fs.ErrNotExist) {
			failures = errors.Join(failures, err)
		}
		for _, entry := range entries {
			if ext := path.Ext(entry.Name()); !entry.Type().IsRegular() || ext != ".yml" && ext != ".yaml" {
				continue
			}
			w := File{Path: path.Join(folder, entry.Name())}
			data, err := fs.ReadFile(files, w.Path)
			if w.Err, failures = err, errors.Join(failures, err); err == nil {
				w.Err = w.parse(data)
			}
			all = append(all, w)
		}
	}
	return all, failures
}

func (w *File) parse(data []byte) error {
	w.Content, _ = text.Decode(data) // ReadYAML says what is wrong
	root, err := config.ReadYAML(config.Source{Name: w.Path, Data: data})
	if len(data) > config.MaxYAML {
		head, _, _ := strings.Cut(w.Content, "\njobs:")
		root, _ = config.ReadYAML(config.Source{Data: []byte(head)})
	}
	if _, wrong := root.Fields(); wrong != nil {
		return wrong
	}
	w.Root, w.Name = root, root.Get("name").Text()
	jobs, wrong := root.Get("jobs").Fields()
	for _, job := range jobs {
		steps := job.Value.Get("steps").Items()
		if len(steps) == 0 {
			steps = []config.Value{job.Value}
		}
		for _, step := range steps {
			w.Steps = append(w.Steps, StepOf(job.Value, step))
		}
	}
	return cmp.Or(err, wrong)
}

// Title is what workflow_run calls the workflow.
func (w File) Title(gitea bool) string {
	if gitea {
		return cmp.Or(w.Name, path.Base(w.Path))
	}
	return cmp.Or(w.Name, w.Path)
}

// Given is what a step has as an input, or as the variable that stands for it.
func (w File) Given(s Step, input, variable string) string {
	return cmp.Or(s.Input(input), s.Get("env").Get(variable).Text(), s.Job.Get("env").Get(variable).Text(), w.Root.Get("env").Get(variable).Text())
}

// AndonSteps are those that run Andon.
func (w File) AndonSteps() []Step {
	return slices.DeleteFunc(slices.Clone(w.Steps), func(s Step) bool { return !s.isAndon() })
}

// Only reports whether the workflow has jobs, and each has a step for which is holds.
func (w File) Only(is func(Step) bool) bool {
	return len(w.Steps) > 0 && !slices.ContainsFunc(w.Steps, func(s Step) bool {
		return !slices.ContainsFunc(w.Steps, func(other Step) bool { return other.Job == s.Job && is(other) })
	})
}

// OnlyAndon reports whether every job runs Andon.
func (w File) OnlyAndon() bool { return w.Only(Step.isAndon) }
