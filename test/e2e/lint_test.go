package e2e

import (
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/andon/andon/test/rig"
	"github.com/andon/andon/test/tools"
)

func lint(t *testing.T, dir, program string, args ...string) {
	t.Helper()
	cmd := exec.Command(tools.Program(t, program), args...)
	cmd.Dir, cmd.Env = dir, offline(t)
	if out, err := cmd.CombinedOutput(); err != nil {
		t.Errorf("%s: %v\n%s", program, err, out)
	}
}

func TestExamplesPassActionlint(t *testing.T) {
	t.Parallel()
	examples, err := filepath.Glob(filepath.Join(tools.Root(), "examples", "*.y*ml"))
	if must(t, err); len(examples) == 0 {
		t.Fatal("examples has no workflow")
	}
	files := map[string]string{".git/HEAD": "", "action/action.yml": read(t, tools.Root(), "action.yml")}
	for _, path := range examples {
		// Gitea names an action by its whole URL, which is all that sets it apart.
		workflow := strings.ReplaceAll(read(t, path), "uses: https://github.com/", "uses: ")
		files[".github/workflows/"+filepath.Base(path)] = workflow
		// Named by its path, the Action is checked too, and the inputs given to it.
		files[".github/workflows/local-"+filepath.Base(path)] = usesAndon.ReplaceAllString(workflow, "uses: ./action")
	}
	dir := t.TempDir()
	must(t, rig.WriteFiles(dir, files))
	lint(t, dir, "actionlint")
}

func TestOwnWorkflowsPassActionlint(t *testing.T) {
	t.Parallel()
	workflows, err := filepath.Glob(filepath.Join(tools.Root(), ".github", "workflows", "*"))
	must(t, err)
	lint(t, tools.Root(), "actionlint", workflows...)
}

func TestGoReleaserTakesItsConfiguration(t *testing.T) {
	t.Parallel()
	lint(t, tools.Root(), "goreleaser", "check")
}
