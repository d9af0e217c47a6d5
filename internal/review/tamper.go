package review

import (
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/andon/andon/internal/item"
)

type testPatterns struct {
	file, declaration, skip, script *regexp.Regexp
}

var patterns = sync.OnceValue(func() testPatterns {
	return testPatterns{
		file: regexp.MustCompile(`(^|/)(tests?|specs?|__tests__|testdata)/|[._-](test|spec)s?\.\w+$|(^|/)test_[^/]*$|[a-z]Tests?\.\w+$`),
		// The first group that matches is the test's name.
		declaration: regexp.MustCompile("^func ((?:Test|Fuzz|Example)\\w*)\\(|^(?:async )?def (test\\w*)|^(?:it|test)(?:\\.\\w+)?[( ]\\s*['\"`](.+?)['\"`]|^(#\\[(?:\\w+::)?test\\]|@Test\\b)"),
		skip: regexp.MustCompile(`\b[tb]\.Skip(f|Now)?\(|^//go:build ignore|\b(it|test|describe)\.(skip|only|todo)\b|\bx(it|describe|test)\(|\bskip: *true|` +
			`\bmark\.(skip|xfail)|\b(pytest\.skip|skipTest)\(|@(unittest\.)?(skip|expectedFailure)|#\[ignore|@(Disabled|Ignore)\b`),
		script: regexp.MustCompile(`^"(pre|post)?(test|lint|build|type-?check|check)[^"]*"\s*:|^"(jest|mocha|ava)"\s*: *\{|^(addopts|testpaths|python_files|norecursedirs)\b|^(test|autotests|harness) *= *false`),
	}
})

// IsTest reports whether a path is a test's, by the usual conventions.
func IsTest(name string) bool {
	return patterns().file.MatchString(name) && !strings.HasPrefix(name, "docs/")
}

// Concerns lists the ways in which a change may have made its own checks easier
// to pass. commands are the checks. Each can be innocent, so a person judges.
func (d Diff) Concerns(commands []string) []item.Concern {
	added := map[string]int{}
	for _, f := range d.files {
		for _, name := range f.tests('+') {
			added[name]++
		}
	}
	var concerns []item.Concern
	for _, f := range d.files {
		concern := func(kind, detail string) {
			concerns = append(concerns, item.Concern{Kind: kind, Path: f.path, Detail: detail})
		}
		removed := f.tests('-')
		for _, name := range removed {
			// A test that only moved is declared again somewhere.
			if added[name]--; added[name] < 0 {
				concern(item.DeletedTest, name)
			}
		}
		if IsTest(f.oldPath) && (f.deleted && len(removed) == 0 || !IsTest(f.path)) {
			concern(item.DeletedTest, "")
		}
		before, after := f.lines('-'), f.lines('+')
		for _, line := range after {
			if (IsTest(f.path) || path.Ext(f.path) == ".rs") && patterns().skip.MatchString(line) && !slices.Contains(before, line) {
				concern(item.AddedSkip, line)
			}
		}
		if f.definesChecks(commands, slices.Concat(before, after)) {
			concern(item.ChangedChecks, "")
		}
	}
	return concerns
}

func (f file) tests(sign byte) []string {
	if !IsTest(f.path) && !IsTest(f.oldPath) && path.Ext(f.path) != ".rs" {
		return nil
	}
	var names []string
	for _, line := range f.lines(sign) {
		if match := patterns().declaration.FindStringSubmatch(line); match != nil {
			names = append(names, strings.Join(match[1:], ""))
		}
	}
	return names
}

func (f file) definesChecks(commands, changed []string) bool {
	if strings.HasPrefix(strings.ToLower(f.path), ".andon/") {
		return true
	}
	base := path.Base(f.path)
	for _, command := range commands {
		words := strings.FieldsFunc(command, func(r rune) bool { return strings.ContainsRune(" \t\n'\";&|()=", r) })
		if slices.Contains(words, f.path) || slices.Contains(words, "./"+f.path) ||
			slices.Contains(words, "make") && (strings.HasSuffix(strings.ToLower(base), "makefile") || path.Ext(base) == ".mk") {
			return true
		}
	}
	if slices.Contains([]string{"package.json", "pyproject.toml", "setup.cfg", "Cargo.toml"}, base) {
		return slices.ContainsFunc(changed, patterns().script.MatchString)
	}
	return slices.ContainsFunc([]string{"pytest.ini", "tox.ini", "conftest.py", "jest.config.", "vitest.config.", ".mocharc", ".golangci.", "eslint.config.", ".npmrc"},
		func(start string) bool { return strings.HasPrefix(base, start) })
}
