package line

import (
	"context"
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/andon/andon/internal/config"
	"github.com/andon/andon/internal/item"
	"github.com/andon/andon/internal/workflow"
)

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
	all, err := workflow.Read(files, workflow.Folders()...)
	for _, w := range all {
		// A workflow with other jobs is Andon's only under init's name for it, so that no real check is set aside.
		switch name := path.Base(w.Path); {
		case w.OnlyAndon() || name == "andon.yml" && len(w.Steps) > 0:
			ci.Own = append(ci.Own, name)
		case w.Unknown() || w.ChecksPushes():
			ci.Configured = true
		}
	}
	return ci, err
}
