package line

import (
	"context"
	"errors"
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/goccy/go-yaml"
	"github.com/goccy/go-yaml/ast"

	"github.com/andon/andon/internal/config"
	"github.com/andon/andon/internal/item"
)

var workflowFolders = []string{".github/workflows", ".gitea/workflows", ".forgejo/workflows"}

// ciAt remembers its last answer, since a base seldom moves between reads.
func (l *Line) ciAt(ctx context.Context, commit string) (item.CI, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.ciFor != commit {
		ci, err := findCI(l.Mirror.FS(ctx, commit))
		if err != nil {
			return ci, err
		}
		l.ci, l.ciFor = ci, commit
	}
	return l.ci, nil
}

// findCI says whether a pull request can expect checks. Without that, a head
// whose CI has not started yet would look like one that needs none.
func findCI(files fs.FS) (item.CI, error) {
	var ci item.CI
	top, err := fs.ReadDir(files, ".")
	if err != nil {
		return ci, err
	}
	for _, entry := range top {
		// GitLab's and Bitbucket's files start nothing on another forge.
		ci.Configured = ci.Configured || slices.ContainsFunc(config.OtherCI(), func(pattern string) bool {
			return !strings.Contains(pattern, "gitlab") && !strings.Contains(pattern, "bitbucket") && config.Matches(pattern, entry.Name())
		})
	}
	for _, folder := range workflowFolders {
		entries, err := fs.ReadDir(files, folder)
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return ci, err
		}
		for _, entry := range entries {
			if !slices.Contains([]string{".yml", ".yaml"}, path.Ext(entry.Name())) {
				continue
			}
			content, err := fs.ReadFile(files, path.Join(folder, entry.Name()))
			if err != nil {
				return ci, err
			}
			var w workflow
			switch err := yaml.Unmarshal(content, &w); {
			case err == nil && w.runsAndon(entry.Name()):
				ci.Own = append(ci.Own, entry.Name())
			case err != nil || w.checksPulls():
				ci.Configured = true
			}
		}
	}
	return ci, nil
}

type workflow struct {
	On   ast.Node `yaml:"on"`
	Jobs map[string]struct {
		Steps []struct {
			Uses string `yaml:"uses"`
		} `yaml:"steps"`
	} `yaml:"jobs"`
}

// runsAndon holds only if every job does, so that no real check is ever set aside.
func (w workflow) runsAndon(file string) bool {
	for _, job := range w.Jobs {
		found := strings.HasPrefix(file, "andon")
		for _, step := range job.Steps {
			action, _, _ := strings.Cut(step.Uses, "@")
			found = found || path.Base(action) == "andon"
		}
		if !found {
			return false
		}
	}
	return len(w.Jobs) > 0
}

// checksPulls reports whether pushing to a pull request's branch may start it.
func (w workflow) checksPulls() bool {
	type filters struct {
		Branches ast.Node `yaml:"branches"`
		Tags     ast.Node `yaml:"tags"`
		Types    ast.Node `yaml:"types"`
	}
	var events map[string]ast.Node
	if w.On == nil {
		return false
	}
	if yaml.NodeToValue(w.On, &events) != nil {
		return strings.Contains(w.On.String(), "push") || strings.Contains(w.On.String(), "pull_request")
	}
	read := func(event string) (f filters, ok bool) {
		node, ok := events[event]
		if node != nil {
			_ = yaml.NodeToValue(node, &f)
		}
		return f, ok
	}
	if pull, ok := read("pull_request"); ok && (pull.Types == nil || strings.Contains(pull.Types.String(), "synchronize")) {
		return true
	}
	push, ok := read("push")
	return ok && (push.Branches == nil && push.Tags == nil || push.Branches != nil && strings.Contains(push.Branches.String(), "**"))
}
