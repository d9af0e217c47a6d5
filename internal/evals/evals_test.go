package evals

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/andon/andon/internal/item"
)

func TestPatternIsAnExpressionOnlyIfItLooksLikeOne(t *testing.T) {
	for pattern, lines := range map[string]struct{ matches, spares string }{
		"|| true":        {"make || true", "echo hello"},
		"[TODO]":         {"// [TODO] later", "DO it"},
		"print()":        {"print()", "printer"},
		"console.log(":   {"console.log(1)", "console_log(1)"},
		`console\.log\(`: {"console.log(1)", "console_log(1)"},
		"foo|bar":        {"a bar", "baz"},
		"^import .*":     {"x\nimport y", "no import"},
		"v[0-9]+":        {"v12", "vx"},
	} {
		expression := Case{Text: pattern}.Pattern()
		if !expression.MatchString(lines.matches) || expression.MatchString(lines.spares) {
			t.Errorf("%s became %s", pattern, expression)
		}
	}
}

func TestCaseReadsTheSameHoweverItIsSaved(t *testing.T) {
	const source = "---\nrule: No `x`: ever\ntarget:\n  - src\n  - \"*.js\"\npattern: \"a\\.b\"\nexpect: not-found\n---\n"
	want := Case{ID: "name", Rule: "No `x`: ever", Targets: []string{"src", "*.js"}, Text: `a\.b`, Absent: true}
	for _, saved := range []string{source, "\ufeff" + strings.ReplaceAll(source, "\n", "\r\n"), "\n" + strings.TrimSpace(source), strings.ReplaceAll(source, "\n", "  \n")} {
		if diff := cmp.Diff(want, Parse("name", []byte(saved))); diff != "" {
			t.Errorf("%q: %s", saved, diff)
		}
	}
}

func TestEachMethodInFrontMatter(t *testing.T) {
	for keys, want := range map[string]Case{
		"method: command-check\ntarget: make lint\nexpect: exit_0":              {Command: "make lint", Literal: true},
		"method: command-check\ncommand: ls\nexpect: contains\npattern: go.mod": {Command: "ls", Text: "go.mod"},
		"method: rule-check\ntarget: AGENTS.md\nexpect: found\npattern: tabs":   {Targets: []string{"AGENTS.md"}, Text: "tabs"},
		"method: file-check\ntarget: dist/\nexpect: not_found":                  {Targets: []string{"dist"}, Literal: true, Absent: true},
	} {
		want.ID = "name"
		if diff := cmp.Diff(want, Parse("name", []byte("---\n"+keys+"\n---\n"))); diff != "" {
			t.Errorf("%q: %s", keys, diff)
		}
	}
}

type files map[string]string

func (f files) Paths() (paths []string, _ error) {
	for path := range f {
		paths = append(paths, path)
	}
	return paths, nil
}

func (f files) Read(paths []string) (contents [][]byte, _ error) {
	for _, path := range paths {
		contents = append(contents, []byte(f[path]))
	}
	return contents, nil
}

func (files) Run(string) (bool, string, error) { return true, "", nil }

func TestOnlyWhatTheChangeBreaksFails(t *testing.T) {
	forbid := Case{Targets: []string{"."}, Text: "bad", Absent: true}
	require := Case{Targets: []string{"guard.sh"}, Needs: []string{"guard.sh"}, Text: "check"}
	for name, c := range map[string]struct {
		Case
		base, change files
		want         item.EvalOutcome
	}{
		"an old line moves":       {forbid, files{"a": "bad"}, files{"b": "\nbad"}, item.EvalPassed},
		"an old line is copied":   {forbid, files{"a": "bad"}, files{"a": "bad", "b": "bad"}, item.EvalFailed},
		"a rule quotes the line":  {forbid, files{"a": ""}, files{"a": "", "AGENTS.md": "bad"}, item.EvalPassed},
		"what it needs is gone":   {require, files{"guard.sh": "check"}, files{}, item.EvalFailed},
		"what it needs never was": {require, files{}, files{}, item.EvalSkipped},
		"the base fails too":      {require, files{"guard.sh": ""}, files{"guard.sh": "x"}, item.EvalSkipped},
	} {
		if got, err := (Judging{Change: c.change, Base: c.base}).Judge(c.Case); got.Outcome != c.want || err != nil {
			t.Errorf("%s: %+v, %v", name, got, err)
		}
	}
}
