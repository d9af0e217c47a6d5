package e2e

import (
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/goccy/go-yaml"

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

// actionlint does not look inside an action's steps.
func TestNoExpressionReachesTheActionsShells(t *testing.T) {
	for _, path := range []string{"action.yml", "action/cache/action.yml", "action/upload/action.yml"} {
		for _, step := range readSteps(t, path).Runs.Steps {
			if strings.Contains(step.Run, "${{") {
				t.Errorf("%s: %s", path, step.Run)
			}
		}
	}
}

func TestNoCacheLeadsFromAnAgentToARelease(t *testing.T) {
	steps := readSteps(t, "action.yml").Runs.Steps
	andon := slices.IndexFunc(steps, func(s workflowStep) bool { return s.ID == "andon" })
	for _, step := range steps[andon:] {
		if strings.Contains(step.Uses, "cache") {
			t.Errorf("the Action uses %s after agents have run", step.Uses)
		}
	}
	var uses []string
	for _, step := range readSteps(t, ".github/workflows/release.yml").Jobs["release"].Steps {
		if name, _, _ := strings.Cut(step.Uses, "@"); name != "" && step.With["cache"] != "false" {
			uses = append(uses, name)
		}
	}
	if !slices.Equal(uses, []string{"actions/checkout"}) {
		t.Errorf("a release uses %v without turning a cache off", uses)
	}
}

type workflowStep struct {
	ID, Uses, Run string
	With          map[string]string
}

// stepFile is an action or a workflow.
type stepFile struct {
	Runs struct{ Steps []workflowStep }
	Jobs map[string]struct{ Steps []workflowStep }
}

func readSteps(t *testing.T, path string) (file stepFile) {
	t.Helper()
	must(t, yaml.Unmarshal([]byte(read(t, tools.Root(), path)), &file))
	return file
}

func TestGoReleaserTakesItsConfiguration(t *testing.T) {
	t.Parallel()
	lint(t, tools.Root(), "goreleaser", "check")
}
