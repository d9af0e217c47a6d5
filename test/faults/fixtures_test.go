package faults

import (
	"flag"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/andon/andon/internal/item"
	"github.com/andon/andon/test/puppet"
	"github.com/andon/andon/test/rig"
	"github.com/andon/andon/test/tools"
)

var update = flag.Bool("update", false, "make the present format's fixture anew; never do so once that format is released")

// A fixture is a repository as a version of Andon left it: its refs, ledgers
// among them, in refs.bundle, and the local forge's files. Every later version
// must carry on from it.
func TestStoredFixtures(t *testing.T) {
	t.Parallel()
	if *update {
		makeFixture(t, fixtureDir(item.Format))
	}
	for format := 1; format <= item.Format; format++ {
		t.Run(fmt.Sprint("format ", format), func(t *testing.T) {
			count(t)
			c := openFixture(t, fixtureDir(format))
			for issue, want := range map[string]struct {
				state string
				cost  float64
			}{"1": {"done", 0.08}, "2": {"plan-in-review", 0.03}, "4": {"review-approved", 0.04}} {
				if cost := c.leaves(want.state, "status", issue); cost != want.cost {
					t.Errorf("#%s has cost $%g, want $%g", issue, cost, want.cost)
				}
			}
			c.leaves("done", "approve", "4")
			c.agent.Queue("implement", puppet.Act{Shell: "echo rest >>half.txt"})
			c.leaves("review-approved", "run", "3")
			if got := c.git("show", "andon/impl/3-interrupted:half.txt"); got != "half\nrest" {
				t.Errorf("the unpublished work became %q", got)
			}
			c.leaves("review-approved", "approve", "2")
			if got := len(c.agent.Calls("")); got != 6 {
				t.Errorf("%d agent calls, want an author and two reviewers for each of two issues", got)
			}
		})
	}
}

func fixtureDir(format int) string {
	return filepath.Join(tools.Root(), "test", "faults", "testdata", fmt.Sprint("format", format))
}

func (c checkout) forgeDir() string { return filepath.Join(c.GitDir(), "andon", "forge") }

func openFixture(t *testing.T, dir string) checkout {
	c := newCheckout(t, &rig.Local{Dir: t.TempDir()})
	c.git("init", "--quiet", "--initial-branch", rig.DefaultBranch)
	c.git("config", "user.name", rig.Maintainer)
	c.git("config", "user.email", "maintainer@example.test")
	c.git("fetch", "--quiet", "--update-head-ok", filepath.Join(dir, "refs.bundle"), "refs/*:refs/*")
	c.git("reset", "--quiet", "--hard")
	rig.Check(t, os.CopyFS(c.forgeDir(), os.DirFS(filepath.Join(dir, "forge"))))
	return c
}

func makeFixture(t *testing.T, dir string) {
	local, err := rig.NewLocal(t.TempDir(), project())
	rig.Check(t, err)
	c := newCheckout(t, local)
	for role, acts := range repaired.script {
		for _, act := range acts {
			c.agent.Queue(role, act)
		}
	}
	c.leaves("review-approved", "new", "Finished")
	c.leaves("done", "approve", "1")

	c.agent.Queue("triage", puppet.Act{Answer: puppet.Triage("large")})
	c.leaves("spec-in-review", "new", "Planned")
	c.leaves("plan-in-review", "approve", "2")

	c.agent.Queue("implement", puppet.Act{Shell: "echo half >half.txt", Hold: true})
	interrupted := c.command("new", "Interrupted")
	rig.Check(t, interrupted.Start())
	<-c.agent.Held()
	rig.Check(t, interrupted.Process.Signal(os.Interrupt))
	_ = interrupted.Wait()
	c.git("cat-file", "-e", "refs/andon/issue/3:work.bundle")

	c.leaves("review-approved", "new", "Reviewed")

	rig.Check(t, os.RemoveAll(dir))
	rig.Check(t, os.CopyFS(filepath.Join(dir, "forge"), os.DirFS(c.forgeDir())))
	c.git("bundle", "create", "--quiet", filepath.Join(dir, "refs.bundle"), "--branches", "--glob=refs/andon")

	stored := c.git("log", "--all", "--patch", "--text")
	rig.Check(t, filepath.WalkDir(filepath.Join(dir, "forge"), func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		content, err := os.ReadFile(path)
		stored += string(content)
		return err
	}))
	for _, path := range []string{scratch, tools.Root()} {
		if strings.Contains(stored, path) {
			t.Fatalf("the fixture names %s", path)
		}
	}
}
