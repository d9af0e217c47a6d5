package e2e

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/andon/andon/test/rig"
	"github.com/andon/andon/test/tools"
)

// expectToWork runs an installed program on the demo, and on an issue.
func (c checkout) expectToWork(program string) {
	t := c.t
	c.program = program
	demo := exec.CommandContext(t.Context(), program, "demo")
	demo.Dir, demo.Env = t.TempDir(), offline(t, "TMPDIR="+t.TempDir())
	out, err := demo.CombinedOutput()
	if shows(t, string(out), `^review-approved: `); err != nil {
		t.Fatalf("andon demo: %v\n%s", err, out)
	}
	c.andon(0, "new", "Add a greeting")
	shows(t, c.andon(0, "approve", "1"), `^done: `)
	shows(t, read(t, c.Dir, "greeting.txt"), `^hello$`)
}

// This builds the last commit, and so finds a needed file that git ignores.
func TestGoInstallFromAClone(t *testing.T) {
	tools.Slow(t, "it compiles Andon once more")
	c := newCheckout(t, configured(oneLens), implementing(greet))
	clone, bin := t.TempDir(), t.TempDir()
	_, err := rig.Git(clone, "clone", "--depth=1", "file://"+tools.Root(), ".")
	must(t, err)
	install := exec.CommandContext(t.Context(), "go", "install", "-race=false", "./cmd/andon")
	install.Dir, install.Env = clone, append(os.Environ(), "GOBIN="+bin)
	if out, err := install.CombinedOutput(); err != nil {
		t.Fatalf("go install: %v\n%s", err, out)
	}
	must(t, os.RemoveAll(clone))
	c.expectToWork(filepath.Join(bin, "andon"))
}
