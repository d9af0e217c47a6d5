// Package layout holds the source tree to the rows in docs/architecture.md.
package layout

import (
	"go/build"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/andon/andon/test/tools"
)

const module = "github.com/andon/andon/"

type row struct {
	number int
	pure   bool
}

// rows reads the table of packages, top row first.
func rows(t *testing.T) map[string]row {
	page, err := os.ReadFile(filepath.Join(tools.Root(), "docs", "architecture.md"))
	if err != nil {
		t.Fatal(err)
	}
	_, table, _ := strings.Cut(string(page), "| package | job |")
	table, _, _ = strings.Cut(table, "\n\n")
	found := map[string]row{}
	for number, line := range strings.Split(table, "\n") {
		if cells := strings.Split(line, "|"); len(cells) == 4 {
			for _, name := range regexp.MustCompile("`([a-z/]+)`").FindAllStringSubmatch(cells[1], -1) {
				found[name[1]] = row{number: number, pure: strings.HasPrefix(cells[2], " Pure")}
			}
		}
	}
	return found
}

func TestImportsGoDownwards(t *testing.T) {
	rows := rows(t)
	seen := 0
	root := filepath.Join(tools.Root(), "internal")
	err := filepath.WalkDir(root, func(dir string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.IsDir() {
			return err
		}
		pkg, _ := build.ImportDir(dir, 0)
		if len(pkg.GoFiles) == 0 {
			return nil
		}
		name := strings.TrimPrefix(dir, root+"/")
		own, listed := rows[name]
		if seen++; !listed {
			t.Errorf("%s is not in the table", name)
		}
		for _, path := range pkg.Imports {
			imported, internal := strings.CutPrefix(path, module+"internal/")
			adapter := strings.HasPrefix(imported, "forge/") || strings.HasPrefix(imported, "agent/")
			switch {
			case strings.HasPrefix(path, module+"test/"):
				t.Errorf("%s imports %s", name, path)
			case internal && rows[imported].number <= own.number:
				t.Errorf("%s imports %s, which is not below it", name, imported)
			case internal && adapter && name != "app":
				t.Errorf("%s imports the adapter %s", name, imported)
			case own.pure && (internal && !rows[imported].pure || slices.Contains([]string{"os", "os/exec", "net", "net/http", "syscall", "crypto/rand", "math/rand/v2"}, path)):
				t.Errorf("%s is pure but imports %s", name, path)
			}
		}
		for _, file := range pkg.GoFiles {
			source, err := os.ReadFile(filepath.Join(dir, file))
			if err != nil {
				return err
			}
			if own.pure && regexp.MustCompile(`time\.(Now|Since|Until|Sleep)\(`).Match(source) {
				t.Errorf("%s/%s is pure but reads the clock", name, file)
			}
			if !slices.Contains([]string{"git", "sandbox", "app", "workspace"}, name) && strings.Contains(string(source), "exec.Command") {
				t.Errorf("%s/%s starts a program outside the sandbox", name, file)
			}
			if name != "git" && regexp.MustCompile(`exec\.Command\w*\((ctx, )?"git"`).Match(source) {
				t.Errorf("%s/%s runs git", name, file)
			}
		}
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
	if seen != len(rows) {
		t.Errorf("the table has %d packages and the tree %d", len(rows), seen)
	}
}
