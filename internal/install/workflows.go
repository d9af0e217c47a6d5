package install

import (
	"io/fs"
	"regexp"
	"strings"

	"github.com/andon/andon/internal/workflow"
)

// readWorkflows leaves a file that cannot be read to be told by its Err.
func readWorkflows(files fs.FS, folders ...string) []workflow.File {
	all, _ := workflow.Read(files, folders...)
	return all
}

func allWorkflows(files fs.FS) []workflow.File { return readWorkflows(files, workflow.Folders()...) }

// mentions looks for an action in the text, for a file that cannot be parsed.
func mentions(w workflow.File, uses string) bool {
	return regexp.MustCompile(`(?im)uses:.*(` + strings.ReplaceAll(uses, "$", `(@|["']?\s*$)`) + `)`).MatchString(w.Content)
}

// isCI reports whether a workflow checks the changes that Andon makes.
func isCI(w workflow.File) bool {
	return len(w.AndonSteps()) == 0 && !w.Only(isOldSystem) && (w.ChecksPushes() || w.OnPull("opened") || w.OnPull("ready_for_review"))
}

// andonWorkflows are those that run Andon, the ones that take issues first.
func andonWorkflows(all []workflow.File) []workflow.File {
	var main, others []workflow.File
	for _, w := range all {
		switch {
		case len(w.AndonSteps()) == 0:
		case w.HasEvent("issues"):
			main = append(main, w)
		default:
			others = append(others, w)
		}
	}
	return append(main, others...)
}

func andonPaths(files fs.FS) []string {
	var paths []string
	for _, w := range andonWorkflows(allWorkflows(files)) {
		paths = append(paths, w.Path)
	}
	return paths
}
