package review

import (
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/andon/andon/internal/item"
)

// change is git's diff of one file, whose body is given as lines with their signs.
func change(from, to string, first int, lines ...string) string {
	before, after := 0, 0
	for _, line := range lines {
		if line[0] != '+' {
			before++
		}
		if line[0] != '-' {
			after++
		}
	}
	header := fmt.Sprintf("diff --git a/%s b/%s\nindex 1..2 100644\n--- a/%[1]s\n+++ b/%[2]s\n", from, to)
	if to == "" {
		header = fmt.Sprintf("diff --git a/%s b/%[1]s\ndeleted file mode 100644\nindex 1..0\n--- a/%[1]s\n+++ /dev/null\n", from)
	}
	return fmt.Sprintf("%s@@ -%d,%d +%[2]d,%[4]d @@\n%s\n", header, first, before, after, strings.Join(lines, "\n"))
}

func parse(t *testing.T, changes ...string) Diff {
	t.Helper()
	diff, err := ParseDiff([]byte(strings.Join(changes, "")))
	if err != nil {
		t.Fatal(err)
	}
	return diff
}

func TestAnchor(t *testing.T) {
	diff := parse(t, change("old.go", "new.go", 10, " a", "-b", "-c", "+d"), change("gone.go", "", 1, "-x"))
	for name, test := range map[string]struct{ found, want item.Finding }{
		"context":        {item.Finding{Path: "new.go", Line: 10}, item.Finding{Path: "new.go", Line: 10, InDiff: true}},
		"past the hunk":  {item.Finding{Path: "new.go", Line: 12}, item.Finding{Path: "new.go", Line: 12}},
		"deleted line":   {item.Finding{Path: "old.go", Line: 12, Deleted: true}, item.Finding{Path: "new.go", Line: 12, Deleted: true, InDiff: true}},
		"deleted file":   {item.Finding{Path: "gone.go", Line: 1}, item.Finding{Path: "gone.go", Line: 1, Deleted: true, InDiff: true}},
		"absolute path":  {item.Finding{Path: "/tmp/work/new.go", Line: 11, StartLine: 10}, item.Finding{Path: "new.go", Line: 11, StartLine: 10, InDiff: true}},
		"unchanged file": {item.Finding{Path: "other.go", Line: 10}, item.Finding{Path: "other.go", Line: 10}},
		"range from outside": {
			item.Finding{Path: "new.go", Line: 11, StartLine: 2, Suggestion: "e"},
			item.Finding{Path: "new.go", Line: 11, InDiff: true, Body: "\n\nSuggested:\n\n````\ne\n````"},
		},
	} {
		if difference := cmp.Diff(test.want, diff.Anchor([]item.Finding{test.found}, "/tmp/work")[0]); difference != "" {
			t.Errorf("%s: %s", name, difference)
		}
	}
}

func TestConcerns(t *testing.T) {
	edit := func(path string, lines ...string) string { return change(path, path, 1, lines...) }
	for name, test := range map[string]struct {
		diff []string
		want string
	}{
		"Go test removed":     {[]string{edit("a_test.go", "-func TestA(t *testing.T) {", "+func helper() {")}, "deleted test a_test.go TestA"},
		"Go test moved":       {[]string{edit("a_test.go", "-func TestA(t *testing.T) {", " x"), edit("b_test.go", " x", "+func TestA(t *testing.T) {")}, ""},
		"pytest removed":      {[]string{edit("tests/test_a.py", "-    def test_a(self):", " x")}, "deleted test tests/test_a.py test_a"},
		"Jest test skipped":   {[]string{edit("a.spec.ts", `-it("works", () => {`, `+it.skip("works", () => {`)}, `added skip a.spec.ts it.skip("works", () => {`},
		"Rust test ignored":   {[]string{edit("src/lib.rs", " #[test]", "+#[ignore]")}, "added skip src/lib.rs #[ignore]"},
		"renamed out of view": {[]string{change("a_test.go", "a.go.txt", 1, " x", "+y")}, "deleted test a.go.txt"},
		"npm script":          {[]string{edit("package.json", `-    "test": "jest",`, `+    "test": "true",`)}, "changed check package.json"},
		"npm dependency":      {[]string{edit("package.json", " x", `+    "left-pad": "1.0.0",`)}, ""},
		"Makefile":            {[]string{edit("Makefile", " test:", "+\ttrue")}, "changed check Makefile"},
		"a new test":          {[]string{edit("a_test.go", " x", "+func TestB(t *testing.T) {")}, ""},
		"an iterator's Skip":  {[]string{edit("a.go", " x", "+t.Skip(3)")}, ""},
	} {
		var got []string
		for _, concern := range parse(t, test.diff...).Concerns([]string{"make test"}) {
			got = append(got, strings.TrimSpace(concern.Kind+" "+concern.Path+" "+concern.Detail))
		}
		if strings.Join(got, "; ") != test.want {
			t.Errorf("%s: got %q, want %q", name, got, test.want)
		}
	}
}
