package install

import (
	"cmp"
	"encoding/json"
	"io/fs"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/andon/andon/internal/workflow"
)

// toolchain is a language, and how a workflow sets it up. No step may restore a
// cache, since CI on an agent's branch could have written it.
type toolchain struct {
	name, uses, input string
	also              pair
	// asdf are its names in .tool-versions and mise.toml.
	asdf string
	// pinned finds the version that a folder names, and wanted the range that it accepts.
	pinned, wanted func(folder) string
}

func toolchains() []toolchain {
	file := func(names ...string) func(folder) string {
		return func(f folder) string { return f.find(`(?m)^\s*(?:ruby-|v)?([^\s#]+)`, names...) }
	}
	none := func(folder) string { return "" }
	return []toolchain{
		{"Go", "actions/setup-go@v6", "go-version", pair{"cache", "false"}, "go|golang", goVersion, none},
		{"Node.js", "actions/setup-node@v6", "node-version", pair{"package-manager-cache", "false"}, "node|nodejs", file(".nvmrc", ".node-version"), nodeRange},
		{"Python", "actions/setup-python@v6", "python-version", pair{}, "python", file(".python-version"), pythonRange},
		{"Ruby", "ruby/setup-ruby@v1", "ruby-version", pair{}, "ruby", file(".ruby-version"), none},
		{"Java", "actions/setup-java@v5", "java-version", pair{"distribution", "temurin"}, "java", javaVersion, none},
		{".NET", "actions/setup-dotnet@v5", "dotnet-version", pair{}, "dotnet", func(f folder) string {
			return f.find(`"sdk"\s*:\s*\{[^}]*"version"\s*:\s*"([^"]+)"`, "global.json")
		}, none},
	}
}

// setupStep is a step before Andon's. It uses an action, or runs a command.
type setupStep struct {
	Uses, Run string
	With      []pair

	name, version string
}

func (t toolchain) step(version string) setupStep {
	s := setupStep{Uses: t.uses, With: []pair{{t.input, `"` + version + `"`}}, name: t.name, version: version}
	if t.also.Name != "" {
		s.With = append(s.With, t.also)
	}
	return s
}

func (t toolchain) isUsedBy(s workflow.Step) bool { return strings.HasPrefix(t.uses, s.Action()+"@") }

// setupSteps name each version outright, since Andon's job has no checkout to read one from.
func (p *project) setupSteps() []setupStep {
	var steps []setupStep
	folders, ci := p.codeFolders(), p.ciSteps()
	inAny := func(find func(folder) string) string {
		for _, f := range folders {
			if version := find(f); isVersion(version) {
				return version
			}
		}
		return ""
	}
	for _, t := range toolchains() {
		var inCI string
		for _, s := range slices.Backward(ci) {
			if t.isUsedBy(s) && isVersion(s.Input(t.input)) {
				inCI = s.Input(t.input)
			}
		}
		if version := cmp.Or(inAny(t.pinned), inAny(t.managed), inCI, inAny(t.wanted)); version != "" {
			steps = append(steps, t.step(version))
		}
	}
	// The sandbox lets rustup read its toolchains, but not fetch one.
	if channel := inAny(rustChannel); channel != "" {
		steps = append(steps, setupStep{Run: "rustup toolchain install " + channel + " --no-self-update", name: "Rust", version: channel})
	}
	return steps
}

// isVersion keeps out whatever could break a workflow or be evaluated in one.
func isVersion(s string) bool {
	return regexp.MustCompile(`^(stable|oldstable|beta|nightly[\d-]*|lts/[\w*-]+|[\w.+*<>=^~| -]{0,12}\d[\w.+*<>=^~| -]{0,40})$`).MatchString(s)
}

// folder is one that may hold a project's manifests.
type folder struct {
	files fs.FS
	dir   string
}

// codeFolders are the top and the first few below it, for layouts such as api/ beside web/.
func (p *project) codeFolders() []folder {
	const most = 12
	folders := []folder{{p.files, "."}}
	entries, _ := fs.ReadDir(p.files, ".")
	aside := regexp.MustCompile(`^([._].*|node_modules|vendor|third_party|testdata|fixtures|docs?|examples?|venv)$`)
	for _, entry := range entries {
		if entry.IsDir() && !aside.MatchString(entry.Name()) && len(folders) <= most {
			folders = append(folders, folder{p.files, entry.Name()})
		}
	}
	return folders
}

func (f folder) read(name string) string {
	content, _ := readText(f.files, path.Join(f.dir, name))
	return content
}

// find is the pattern's group in the first of the files that it matches.
func (f folder) find(pattern string, names ...string) string {
	for _, name := range names {
		if content := f.read(name); content != "" {
			if match := regexp.MustCompile(pattern).FindStringSubmatch(content); match != nil {
				return match[1]
			}
		}
	}
	return ""
}

// managed is the version that asdf or mise would use, less a vendor's name.
func (t toolchain) managed(f folder) string {
	return f.find(`(?m)^\s*(?:`+t.asdf+`)(?:\s*=\s*\[?["']|[ \t]+)(?:[a-z]+-)?(\d[\d.]*)`, ".tool-versions", "mise.toml", ".mise.toml")
}

func goVersion(f folder) string {
	version := cmp.Or(f.find(`(?m)^\s*toolchain\s+go(\d[\d.]*)\s`, "go.work", "go.mod"), f.find(`(?m)^\s*go\s+(\d[\d.]*\d)`, "go.work", "go.mod"))
	// Until 1.21 the line named the language's version, and no toolchain.
	if regexp.MustCompile(`^1\.(1?\d|20)(\.|$)`).MatchString(version) {
		return "stable"
	}
	return version
}

func nodeRange(f folder) string {
	var manifest struct{ Volta, Engines struct{ Node string } }
	_ = json.Unmarshal([]byte(f.read("package.json")), &manifest) // npm will say what is wrong
	return cmp.Or(manifest.Volta.Node, manifest.Engines.Node)
}

// pythonRange turns a requirement into the syntax of semver, as far as that goes.
func pythonRange(f folder) string {
	required := f.find(`(?m)^\s*(?:requires-python|python)\s*=\s*["']([^"']+)`, "pyproject.toml")
	if match := regexp.MustCompile(`^\s*(?:~=|==|\^|~)?\s*(\d+\.\d+)`).FindStringSubmatch(required); match != nil {
		return match[1]
	}
	return strings.Join(regexp.MustCompile(`[<>]=?\d+(\.\d+)*`).FindAllString(strings.ReplaceAll(required, " ", ""), -1), " ")
}

func javaVersion(f folder) string {
	return cmp.Or(f.find(`^\s*(?:[a-z]+\d*-)?(?:1\.)?(\d+)`, ".java-version"), f.find(`(?m)^java=(\d+)`, ".sdkmanrc"))
}

func rustChannel(f folder) string {
	return cmp.Or(f.find(`(?m)^\s*channel\s*=\s*["'](\w[\w.-]*)["']`, "rust-toolchain.toml", "rust-toolchain"), f.find(`^\s*(\w[\w.-]*)\s*$`, "rust-toolchain"))
}
