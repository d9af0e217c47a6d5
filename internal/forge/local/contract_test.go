package local_test

import (
	"os"
	"testing"

	"github.com/andon/andon/internal/forge/local"
	"github.com/andon/andon/internal/git"
	"github.com/andon/andon/test/contract"
	"github.com/andon/andon/test/rig"
)

func TestContract(t *testing.T) {
	contract.Run(t, func(t *testing.T) contract.Repo {
		check := func(err error) {
			t.Helper()
			if err != nil {
				t.Fatal(err)
			}
		}
		site, err := rig.NewLocal(t.TempDir(), map[string]string{"README.md": "A project.\n"})
		check(err)
		clone, err := git.Find(t.Context(), site.Dir, []string{"PATH=" + os.Getenv("PATH"), "HOME=" + t.TempDir()})
		check(err)
		f, err := local.Open(t.Context(), clone)
		check(err)
		return contract.Repo{
			Forge: f,
			Push: func(branch string, files map[string]string) string {
				from := branch
				if _, err := rig.Git(site.Dir, "rev-parse", "--verify", branch); err != nil {
					from = rig.DefaultBranch
				}
				check(rig.Push(site, branch, from, files))
				commit, err := rig.Git(site.Dir, "rev-parse", branch)
				check(err)
				return commit
			},
			DeleteBranch: func(branch string) { check(rig.DeleteRef(site, "refs/heads/"+branch)) },
			Read: func(branch, path string) string {
				contents, err := clone.Read(t.Context(), branch+":"+path)
				check(err)
				return string(contents[0])
			},
		}
	})
}
