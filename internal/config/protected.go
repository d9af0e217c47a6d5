package config

import (
	"path"
	"slices"
	"strings"
	"sync"

	"github.com/bmatcuk/doublestar/v4"
)

// ProtectedGroup is some of the built-in patterns, and what they cover.
type ProtectedGroup struct {
	What     string
	Patterns []string
}

// BuiltInProtected is what agents may not change, unless the configuration
// takes it off the list.
func BuiltInProtected() []ProtectedGroup {
	return []ProtectedGroup{
		// First, so that its exceptions take nothing off the other groups.
		{"Environment files, but not their samples", []string{
			".env", ".env.*", ".envrc",
			"!.env*.example", "!.env*.sample", "!.env*.template", "!.env*.tmpl", "!.env*.dist", "!.env*.defaults", "!.env*.schema",
		}},
		{"Workflows and actions", []string{
			".github/workflows/", ".github/actions/", ".gitea/workflows/", ".gitea/actions/", ".forgejo/workflows/", ".forgejo/actions/",
			"action.yml", "action.yaml",
		}},
		{"Other CI systems", OtherCI()},
		{"Andon's configuration, prompts, lessons and evals", []string{".andon/", ".learnings/", ".evals/"}},
		{"Agents' settings and instructions", []string{
			".claude/", ".claude.json", ".codex/", ".agents/", ".gemini/", ".cursor/", ".windsurf/", ".mcp.json", ".vscode/mcp.json",
			"AGENTS.md", "AGENTS.override.md", "CLAUDE.md", "CLAUDE.local.md", "GEMINI.md", ".cursorrules", ".windsurfrules", ".clinerules",
			"copilot-instructions.md", ".github/instructions/", ".github/prompts/", ".github/agents/", ".github/skills/", ".github/hooks/",
		}},
		{"Ownership and submodules", []string{"CODEOWNERS", ".gitmodules"}},
	}
}

// OtherCI is the patterns of the files that set up CI outside a forge's own workflows.
func OtherCI() []string {
	return []string{
		".gitlab-ci.yml", "*.gitlab-ci.yml", ".gitlab/ci/", ".circleci/", ".buildkite/", ".travis.yml", "Jenkinsfile", "Jenkinsfile.*",
		"azure-pipelines*.yml", "azure-pipelines*.yaml", ".azure-pipelines/", "bitbucket-pipelines.yml", ".drone.yml", ".woodpecker/",
		".woodpecker.yml", ".woodpecker.yaml", "appveyor.yml", ".appveyor.yml", ".cirrus.yml", ".semaphore/", ".teamcity/", ".tekton/",
		"cloudbuild.yml", "cloudbuild.yaml", "buildspec.yml",
	}
}

var builtInRules = sync.OnceValue(func() []*rule {
	var rules []*rule
	for _, group := range BuiltInProtected() {
		for _, pattern := range group.Patterns {
			rules = append(rules, new(compile(pattern)))
		}
	}
	return rules
})

// IsProtected reports whether agents may not change the file at name, a path
// from the top of the repository. As in .gitignore, the last match decides:
// the built-in list comes first, then the context files, then c.Protected.
func (c Config) IsProtected(name string) bool {
	name = normal(name)
	parts := strings.Split(name, "/")
	for _, pattern := range slices.Backward(c.Protected) {
		if r := compile(pattern); r.matches(name, parts) {
			return !r.removes
		}
	}
	if c.Instructs(name) {
		return true
	}
	for _, r := range slices.Backward(builtInRules()) {
		if r.matches(name, parts) {
			return !r.removes
		}
	}
	return false
}

// Instructions are the files and folders that configure Andon or instruct its agents.
func (c Config) Instructions() []string {
	return slices.Concat([]string{path.Dir(Path)}, c.Context, c.Skills)
}

// Instructs reports whether the file at name configures Andon or instructs its agents.
func (c Config) Instructs(name string) bool {
	name = normal(name)
	return slices.ContainsFunc(append(c.Instructions(), c.Linked...), func(file string) bool {
		file = normal(file)
		return file == name || isInside(file, name) || isInside(name, file)
	})
}

// Matches reports whether a pattern, read as the protected list reads it, covers a file.
func Matches(pattern, name string) bool {
	rule := compile(pattern)
	name = normal(name)
	return !rule.removes && rule.matches(name, strings.Split(name, "/"))
}

// fold goes through upper case, as file systems that ignore case do: to them
// the long ſ is an s.
func fold(s string) string { return strings.ToLower(strings.ToUpper(s)) }

func normal(name string) string { return strings.TrimPrefix(path.Clean(fold(name)), "/") }

func isInside(name, folder string) bool {
	return len(name) > len(folder) && name[len(folder)] == '/' && strings.HasPrefix(name, folder)
}

// rule is one pattern of the protected list.
type rule struct {
	pattern  string
	literal  string // the pattern up to its first wildcard
	tail     string // and after its last
	anchored bool   // it is a path from the top, not a name at any depth
	removes  bool
}

func compile(pattern string) rule {
	var r rule
	pattern, r.removes = strings.CutPrefix(fold(pattern), "!")
	// "dir/" also covers a file or link named dir, which could take its place.
	pattern = strings.TrimSuffix(pattern, "/")
	r.anchored = strings.Contains(pattern, "/")
	r.pattern = strings.TrimPrefix(path.Clean(pattern), "/")
	r.literal = r.pattern
	if i := strings.IndexAny(r.pattern, `*?[{\`); i >= 0 {
		r.literal = r.pattern[:i]
		r.tail = strings.TrimPrefix(r.pattern[strings.LastIndexAny(r.pattern, `*?]}\`)+1:], "/")
	}
	return r
}

// matches reports whether the rule covers name or a folder that holds it.
func (r *rule) matches(name string, parts []string) bool {
	// A link in place of a folder above would change what the pattern names.
	if !r.removes && isInside(r.literal, name) {
		return true
	}
	if !strings.Contains(name, r.literal) {
		return false
	}
	if !r.anchored {
		return slices.ContainsFunc(parts, r.matchesWhole)
	}
	end := -1
	for _, part := range parts {
		if end += len(part) + 1; r.matchesWhole(name[:end]) {
			return true
		}
	}
	return false
}

func (r *rule) matchesWhole(s string) bool {
	if len(r.literal) == len(r.pattern) {
		return s == r.pattern
	}
	return strings.HasPrefix(s, r.literal) && strings.HasSuffix(s, r.tail) && doublestar.MatchUnvalidated(r.pattern, s)
}
