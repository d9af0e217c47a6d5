// Package setup runs andon init as a user would.
package setup

import (
	"encoding/json"
	"errors"
	"io/fs"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/andon/andon/internal/config"
	"github.com/andon/andon/test/rig"
	"github.com/andon/andon/test/tools"
)

const (
	action       = "--action=acme/andon@v1.2.3"
	workflowPath = ".github/workflows/andon.yml"
	ciPath       = ".github/workflows/ci.yml"
	plainCI      = "name: CI\non: pull_request\n"
)

type files = map[string]string

// repo is a checkout on a machine that has no token.
type repo struct {
	t   *testing.T
	dir string
	env []string
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func newRepo(t *testing.T, content files) repo {
	return newRepoAt(t, "git@github.com:acme/widgets.git", content)
}

func newRepoAt(t *testing.T, origin string, content files) repo {
	r := repo{t: t, dir: t.TempDir(), env: tools.Env(t)}
	r.write(files{".git/HEAD": "ref: refs/heads/trunk\n", ".git/objects/.keep": "", ".git/refs/.keep": "", ".git/config": "[remote \"origin\"]\nurl = " + origin + "\n"})
	r.write(content)
	return r
}

func (r repo) write(content files) { r.t.Helper(); must(r.t, rig.WriteFiles(r.dir, content)) }

func (r repo) read(name string) string {
	r.t.Helper()
	content, err := os.ReadFile(filepath.Join(r.dir, name))
	must(r.t, err)
	return string(content)
}

func (r repo) edit(name, old, replacement string) {
	r.t.Helper()
	shows(r.t, r.read(name), regexp.QuoteMeta(old))
	r.write(files{name: strings.ReplaceAll(r.read(name), old, replacement)})
}

func (r repo) all() files {
	all := files{}
	must(r.t, fs.WalkDir(os.DirFS(r.dir), ".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Type().IsRegular() {
			all[name] = r.read(name)
		}
		return err
	}))
	return all
}

func (r repo) command(args ...string) *exec.Cmd {
	cmd := exec.CommandContext(r.t.Context(), tools.Andon(r.t), append([]string{"init"}, args...)...)
	cmd.Dir, cmd.Env = r.dir, r.env
	return cmd
}

// init runs andon init, which must exit with code.
func (r repo) init(code int, args ...string) string {
	r.t.Helper()
	cmd := r.command(args...)
	out, err := cmd.CombinedOutput()
	if _, exited := errors.AsType[*exec.ExitError](err); err != nil && !exited || cmd.ProcessState.ExitCode() != code {
		r.t.Fatalf("andon init %v: %v, want exit %d\n%s", args, err, code, out)
	}
	return string(out)
}

// untouched is init for a run that must write nothing.
func (r repo) untouched(code int, args ...string) string {
	r.t.Helper()
	before := r.all()
	out := r.init(code, args...)
	if after := r.all(); !maps.Equal(before, after) {
		r.t.Errorf("andon init %v changed files:\n%s", args, cmp.Diff(before, after))
	}
	return out
}

func (r repo) config() config.Config { r.t.Helper(); return parse(r.t, r.read(config.Path)) }

func parse(t *testing.T, layers ...string) config.Config {
	t.Helper()
	var sources []config.Source
	for _, layer := range layers {
		sources = append(sources, config.Source{Name: "config", Data: []byte(layer)})
	}
	cfg, err := config.Parse(sources...)
	must(t, err)
	return cfg
}

// lint holds the workflow to actionlint, and its inputs to action.yml.
func (r repo) lint() {
	r.t.Helper()
	workflow := strings.ReplaceAll(r.read(workflowPath), "uses: https://github.com/", "uses: ")
	dir := r.t.TempDir()
	must(r.t, rig.WriteFiles(dir, files{
		".git/HEAD": "", "action/action.yml": projectFile(r.t, "action.yml"), ".github/workflows/published.yml": workflow,
		".github/workflows/local.yml": regexp.MustCompile(`uses: \S+/andon@\S+`).ReplaceAllString(workflow, "uses: ./action"),
	}))
	cmd := exec.Command(tools.Program(r.t, "actionlint"))
	cmd.Dir, cmd.Env = dir, r.env
	if out, err := cmd.CombinedOutput(); err != nil {
		r.t.Errorf("actionlint: %v\n%s\n%s", err, out, workflow)
	}
}

func projectFile(t *testing.T, name string) string { return repo{t: t, dir: tools.Root()}.read(name) }

func decode[T any](t *testing.T, data string) (value T) {
	t.Helper()
	if err := json.Unmarshal([]byte(data), &value); err != nil {
		t.Fatalf("%v\n%s", err, data)
	}
	return value
}

// shows checks for patterns, and for the absence of those that start with !.
func shows(t *testing.T, text string, patterns ...string) {
	t.Helper()
	for _, pattern := range patterns {
		pattern, absent := strings.CutPrefix(pattern, "!")
		if regexp.MustCompile("(?m)"+pattern).MatchString(text) == absent {
			t.Errorf("matching %s gave %t in:\n%s", pattern, absent, text)
		}
	}
}

func equal[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}
