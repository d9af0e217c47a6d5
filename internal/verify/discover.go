// Package verify finds and runs a project's own setup and checks.
package verify

import (
	"io/fs"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/andon/andon/internal/config"
)

// Plan is the shell commands that prepare and check a checkout.
type Plan struct {
	Setup, Checks []string
	// Discovered means that the checks were not configured.
	Discovered bool
}

// Discover fills in whichever of setup.commands and verify.commands is not
// configured from the project's files. A project without checks gets none.
func Discover(files fs.FS, cfg config.Config) Plan {
	plan := Plan{Setup: cfg.Setup.Commands, Checks: cfg.Verify.Commands, Discovered: len(cfg.Verify.Commands) == 0}
	if len(plan.Setup) > 0 && !plan.Discovered {
		return plan
	}
	root := openFolder(files, ".")
	parts := root.parts()
	if !anyTests(parts) {
		parts = append(parts, root.partsBelow()...)
	}
	// The Makefile of a project with its own test runner mostly wraps that
	// runner, along with containers and linters that are not to be had here.
	if !anyTests(parts) {
		parts = append(parts, makeProject(root))
	}
	if plan.Discovered && anyTests(parts) {
		// What has no checks here is tooling, such as commit hooks or a docs
		// builder. Failing to install it must not fail the project.
		parts = slices.DeleteFunc(parts, func(p part) bool { return len(p.checks) == 0 })
	}
	for _, p := range parts {
		if len(cfg.Setup.Commands) == 0 {
			plan.Setup = append(plan.Setup, p.setup...)
		}
		if plan.Discovered {
			plan.Checks = append(plan.Checks, p.checks...)
		}
	}
	return plan
}

// part is what one language in one folder adds to a plan.
type part struct {
	setup, checks []string
	// tests says that checks run tests, and do not only lint or build.
	tests bool
}

func anyTests(parts []part) bool {
	return slices.ContainsFunc(parts, func(p part) bool { return p.tests })
}

func (f *folder) parts() []part {
	return []part{goProject(f), cargoProject(f), pythonProject(f), nodeProject(f), denoProject(f)}
}

// partsBelow serves layouts such as backend/ beside frontend/.
func (f *folder) partsBelow() []part {
	const most = 12
	manifests := []string{"go.mod", "Cargo.toml", "package.json", "deno.json", "deno.jsonc", "pyproject.toml", "setup.py", "requirements.txt"}
	var parts []part
	dirs := f.subfolders()
	for _, dir := range dirs[:min(most, len(dirs))] {
		below := openFolder(f.files, dir)
		if below.first(manifests...) == "" {
			continue
		}
		for _, p := range below.parts() {
			for _, commands := range [][]string{p.setup, p.checks} {
				for i, command := range commands {
					commands[i] = "cd " + quote("./"+dir) + " && { " + command + "; }"
				}
			}
			if len(p.checks) > 0 {
				parts = append(parts, p)
			}
		}
	}
	return parts
}

// folder is one folder of the project, listed once.
type folder struct {
	files   fs.FS
	dir     string
	entries []fs.DirEntry
}

func openFolder(files fs.FS, dir string) *folder {
	entries, _ := fs.ReadDir(files, dir)
	return &folder{files: files, dir: dir, entries: entries}
}

func (f *folder) has(name string) bool {
	return slices.ContainsFunc(f.entries, func(e fs.DirEntry) bool { return e.Name() == name })
}

// first is the first of names that is here, or "".
func (f *folder) first(names ...string) string {
	if i := slices.IndexFunc(names, f.has); i >= 0 {
		return names[i]
	}
	return ""
}

// read is the text of a file in or under the folder, or "".
func (f *folder) read(name string) string {
	if top, _, _ := strings.Cut(name, "/"); !f.has(top) {
		return ""
	}
	text, _ := fs.ReadFile(f.files, path.Join(f.dir, name))
	return string(text)
}

// subfolders are those that may hold the project's own code, tests first.
func (f *folder) subfolders() []string {
	others := []string{"node_modules", "vendor", "third_party", "testdata", "fixtures", "docs", "doc", "examples", "example", "venv"}
	var dirs []string
	for _, entry := range f.entries {
		switch name := entry.Name(); {
		case !entry.IsDir(), name[0] == '.', name[0] == '_', slices.Contains(others, name):
		case name == "test", name == "tests":
			dirs = slices.Insert(dirs, 0, path.Join(f.dir, name))
		default:
			dirs = append(dirs, path.Join(f.dir, name))
		}
	}
	return dirs
}

// find is the nearest file whose name matches, relative to the folder, or "".
// It gives up early, since each listing may cost a call to git.
func (f *folder) find(match func(name string) bool) string {
	const mostListings = 40
	var queue []string
	for at, listed := f, 0; ; listed++ {
		for _, entry := range at.entries {
			if !entry.IsDir() && match(entry.Name()) {
				return strings.TrimPrefix(path.Join(at.dir, entry.Name()), f.dir+"/")
			}
		}
		if queue = append(queue, at.subfolders()...); len(queue) == 0 || listed == mostListings {
			return ""
		}
		at, queue = openFolder(f.files, queue[0]), queue[1:]
	}
}

func matches(pattern, text string) bool { return regexp.MustCompile(pattern).MatchString(text) }

// quote makes text from the project one word of a shell command.
func quote(text string) string {
	if matches(`^[\w./@=-]+$`, text) {
		return text
	}
	return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'"
}

// goProject has one check, which also builds every package and runs vet's
// surest analyses. Each further command would cost a pass over a cold cache.
func goProject(f *folder) part {
	p := part{tests: true}
	switch {
	case f.has("go.work"):
		// Downloading by itself would write go.work.sum.
		p.checks = []string{"go test $(go list -m -f '{{.Path}}/...')"}
		return p
	case !f.has("go.mod"):
		return part{}
	case f.has("go.sum") && !f.has("vendor"):
		p.setup = []string{"go mod download"}
	}
	if f.find(func(name string) bool { return strings.HasSuffix(name, ".go") }) == "" {
		return part{}
	}
	p.checks = []string{"go test ./..."}
	return p
}

func cargoProject(f *folder) part {
	if !f.has("Cargo.toml") {
		return part{}
	}
	p := part{checks: []string{"cargo test --workspace"}, tests: true}
	// Without a lock file, fetching would write one.
	if f.has("Cargo.lock") {
		p.setup = []string{"cargo fetch --locked"}
	}
	return p
}

// denoProject leaves a folder with tests in its package.json to those.
func denoProject(f *folder) part {
	manifest := f.first("deno.json", "deno.jsonc")
	if manifest == "" || nodeProject(f).tests {
		return part{}
	}
	p := part{setup: []string{provide("deno", "deno@2")}, checks: []string{"deno test --allow-all"}, tests: true}
	// The file may have comments, so it is not parsed. Outside tasks, "test" is never a string and has no command.
	task := regexp.MustCompile(`(?m)^(?:\s*|\s*[^/\s].*)"test"\s*:\s*(?:\{[^{}]*"command"\s*:\s*)?"((?:[^"\\]|\\.)*)"`).FindStringSubmatch(f.read(manifest))
	if task != nil && isCheck(task[1]) {
		p.checks = []string{"deno task test"}
	} else if f.find(regexp.MustCompile(`(?:^|[._])test\.(?:m?[jt]s|[jt]sx)$`).MatchString) == "" {
		// Many projects have the file only to format with.
		return part{}
	}
	return p
}

func makeProject(f *folder) part {
	makefile := f.read(f.first("GNUmakefile", "makefile", "Makefile"))
	for _, target := range []string{"test", "check"} {
		// A rule, perhaps for several targets, and not an assignment.
		if matches(`(?m)^([\w.-]+ +)*`+target+`( +[\w.-]+)* *::?([^:=]|$)`, makefile) {
			return part{checks: []string{"make " + target}, tests: true}
		}
	}
	return part{}
}
