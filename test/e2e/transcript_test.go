package e2e

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/andon/andon/test/model"
)

func TestACommandThatTheProjectLacksIsAMistake(t *testing.T) {
	c := newCheckout(t, configured(oneLens), implementing(model.Steps(
		model.Bash("no-such-runner test"), model.Bash("echo hello >greeting.txt; grep goodbye greeting.txt"), authored,
	)))
	c.andon(0, "new", "Add a greeting")
	// The runner that learns is seldom the one that did the work.
	must(t, os.RemoveAll(filepath.Join(c.GitDir(), "andon", "logs")))
	out := c.andon(0, "learn", "--dry-run")
	shows(t, out, `^#1 the implementer tried a command that does not work here.*no-such-runner test`)
	if strings.Contains(out, "goodbye") {
		t.Errorf("a command that merely failed was taken for a mistake:\n%s", out)
	}
}
