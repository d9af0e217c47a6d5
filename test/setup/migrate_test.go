package setup

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"

	"github.com/andon/andon/internal/config"
)

// In each archive, want/config is the configuration to get, want/left what is
// not translated, and want/workflow patterns for the workflow. The comment names
// the sample in examples/config that the configuration is laid over.
func TestMigration(t *testing.T) {
	t.Parallel()
	archives, _ := filepath.Glob("testdata/*.txtar")
	if len(archives) == 0 {
		t.Fatal("there are no archives")
	}
	for _, path := range archives {
		t.Run(filepath.Base(path), func(t *testing.T) {
			t.Parallel()
			archive, err := txtar.ParseFile(path)
			must(t, err)
			content, want := files{}, files{}
			for _, file := range archive.Files {
				if name, ok := strings.CutPrefix(file.Name, "want/"); ok {
					want[name] = strings.TrimSpace(string(file.Data))
				} else {
					content[file.Name] = string(file.Data)
				}
			}
			r := newRepo(t, content)
			out := r.init(0, action, "--json")
			var left []string
			for _, setting := range decode[struct {
				Translated struct{ Left []struct{ Setting string } }
			}](t, out).Translated.Left {
				left = append(left, setting.Setting)
			}
			slices.Sort(left)
			equal(t, "not translated", strings.Join(left, "\n"), want["left"])
			equal(t, "configuration", r.config(), parse(t, projectFile(t, strings.TrimSpace(string(archive.Comment))), want["config"]))
			shows(t, r.read(workflowPath), strings.Split(want["workflow"], "\n")...)
			shows(t, out, `Switch off .*git rm \.github/workflows/old\.yml`, "!written-out")
			for name, old := range content {
				equal(t, name, r.read(name), old)
			}
			if template, ok := want["template"]; ok {
				shows(t, r.read(".andon/templates/spec.md"), template)
			}
			r.lint()

			shows(t, r.untouched(1, "--check"), `\A\.github/workflows/old\.yml: .* still runs.*\n\z`)
			must(t, os.Remove(filepath.Join(r.dir, ".github/workflows/old.yml")))
			r.untouched(0, "--check")
			shows(t, r.untouched(0), "!Translated")
		})
	}
}

func TestKilnsGatesNeverLoosen(t *testing.T) {
	t.Parallel()
	for kiln, gate := range map[string]string{
		"": "auto",
		"human_review: {implementation: auto}\nauto_merge: false":   "merge",
		"human_review: {implementation: auto}\nauto_merge: flase":   "merge",
		"\ufeffhuman_review:\r\n  implementation: \"Required\"\r\n": "approve",
		"human_review: {implementation: always}":                    "approve",
	} {
		r := newRepo(t, files{".kiln/config.yml": kiln})
		r.init(0, "--local")
		equal(t, kiln, r.config().Gates.Implementation, gate)
	}
}

func TestKilnsStagesThatAreTurnedOff(t *testing.T) {
	t.Parallel()
	for kiln, want := range map[string]string{
		"human_review: {spec: optional}":                     "gates: {spec: auto}",
		"agents: {spec: {enabled: false}}":                   "routes: {quick: [], medium: [], large: []}",
		"agents: {fix: {max_iterations: 5, enabled: false}}": "review: {max_rounds: 0}",
	} {
		r := newRepo(t, files{".kiln/config.yml": kiln})
		r.init(0, "--local")
		usual := "{labels: {prefix: kiln}, documents: {specs: specs}, protected: [.github/]}"
		equal(t, kiln, r.config(), parse(t, projectFile(t, "examples/config/kiln.yml"), usual, want))
	}
}

func TestAnExistingConfigurationIsNotTranslatedOver(t *testing.T) {
	t.Parallel()
	r := newRepo(t, files{".kiln/config.yml": "", config.Path: "labels: {prefix: kiln}\n"})
	shows(t, r.untouched(0, "--local"), `gates\.spec: approve: .*is there already`, `!labels\.prefix`)
}

func TestAnOldWorkflowWithOtherJobsIsNotToBeDeleted(t *testing.T) {
	t.Parallel()
	r := newRepo(t, files{ciPath: "name: CI\non: [issues, pull_request]\njobs:\n  a: {steps: [{uses: acme/shopfloor@v2}]}\n  b: {steps: [{run: make}]}\n"})
	shows(t, r.init(0, action), `take its job out of \.github/workflows/ci\.yml`, "!git rm", `^CI +CI$`)
}
