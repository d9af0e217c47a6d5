package doctor

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/andon/andon/internal/flow"
	"github.com/andon/andon/test/gitea"
	"github.com/andon/andon/test/puppet"
	"github.com/andon/andon/test/rig"
	"github.com/andon/andon/test/tools"
)

func (w *world) labels(issue int) string {
	found, err := w.site.Issue(issue)
	must(w.t, err)
	return strings.Join(slices.Sorted(slices.Values(found.Labels)), " ")
}

func (w *world) machineFolders() []string {
	home := strings.TrimPrefix(w.env[1], "HOME=")
	cached, _ := filepath.Glob(filepath.Join(home, ".cache", "andon", "*", "*", "*"))
	local, _ := filepath.Glob(filepath.Join(w.dir, ".git", "andon"))
	return append(cached, local...)
}

func TestUninstallLeavesWorkUnlessToldLocally(t *testing.T)  { leavesWork(locally(t, nil)) }
func TestUninstallLeavesWorkUnlessToldOnGitHub(t *testing.T) { leavesWork(onGitHub(t, nil)) }
func TestUninstallLeavesWorkUnlessToldOnGitea(t *testing.T) {
	tools.Slow(t, "it also runs on the simulator")
	leavesWork(onGitea(t, gitea.RepoOptions{}, nil))
}

func leavesWork(w *world) {
	t := w.t
	_, hosted := w.site.(rig.Hosted)
	w.andon(0, "new", "Add a feature")
	w.git(w.site.GitDir(), "update-ref", "refs/heads/andon/a-persons-own", "trunk")
	before := w.refs()
	w.shows(w.andon(2, "uninstall"), `^  refs +refs/andon/shared$`, `^  #1 "Add a feature" is in hand`, `^  pull request #\d is open`, `add --yes`)
	if w.andon(0, "uninstall", "--yes", "--dry-run", "--discard-work"); w.refs() != before {
		t.Fatalf("without a yes, the refs became %s", w.refs())
	}

	w.shows(w.andon(0, "uninstall", "--yes"), `^Work that stays`, `^Removed.`)
	w.shows(w.refs(), `^refs/andon/issue/1$`, `^refs/heads/andon/impl/1-`, `!shared`)
	w.shows(w.andon(0, "status", "1")+w.labels(1), `^review-approved`, `andon:review-approved`)

	w.shows(w.andon(0, "uninstall", "--yes", "--discard-work"), `^Work that will be lost`)
	if left, folders := w.refs(), w.machineFolders(); left != "refs/heads/andon/a-persons-own" || len(folders) > 0 {
		t.Errorf("left: %q %q", left, folders)
	}
	if hosted {
		pulls, err := w.site.Pulls()
		must(t, err)
		if labels := w.labels(1); pulls[0].State != "closed" || labels != "size:s type:feature" {
			t.Errorf("the pull request is %s, and the labels are %q", pulls[0].State, labels)
		}
	}
}

func TestUninstallWaitsForARunAndKeepsItsUnpublishedWork(t *testing.T) {
	w := locally(t, nil)
	w.agent.Queue("implement", puppet.Act{Shell: "echo half >half.txt", Hold: true})
	run := w.start("new", "Add a feature")
	w.awaitAgent()
	w.shows(w.andon(1, "uninstall", "--yes", "--discard-work")+w.refs(), `a run is at work on #1, so nothing was removed`, `refs/andon/issue/1`)
	must(t, run.Process.Signal(syscall.SIGINT))
	run.exits(130)
	w.andon(0, "cancel", "1")
	w.shows(w.andon(0, "uninstall", "--yes"), `#1 is closed or cancelled, and has unpublished work`, `the local issues in .* are open: #1`)
	w.shows(w.andon(0, "diff", "1"), `^\+half`)
}

func TestFromInitToUninstall(t *testing.T) {
	w := newWorld(t, nil, func(w *world, _ files) (rig.Site, error) {
		site, err := rig.NewGitHub(files{"README.md": "A project.\n"})
		if err == nil {
			w.hub = site.Hub
		}
		return site, err
	})
	for _, name := range []string{"andon", "andon:failed:verify", "andon:needs-rebase", "andon:behind", "andon:" + flow.LabelRegression, "andon:our-own", "type:bug"} {
		must(t, w.hub.As(rig.Maintainer).CreateLabel(name))
	}
	w.clone()
	w.andon(0, "init", "--yes", "--action", "tools/andon@v1")
	w.shows(w.doctor(1, "--dry-run"), `^workflow/file failed: .* is in this checkout but not on the default branch.* => commit it, and push`)
	w.git(w.dir, "add", "--all")
	w.git(w.dir, "commit", "--quiet", "--message", "Install Andon")
	w.git(w.dir, "push", "--quiet", w.site.PushURL(), "trunk")
	w.shows(w.doctor(0, "--dry-run"), `^workflow/file ok: .* fits the repository`, `^workflow/token ok`)

	// The files of a checkout of some other repository are not this one's to remove.
	origin := w.git(w.dir, "remote", "get-url", "origin")
	w.git(w.dir, "remote", "set-url", "origin", origin+"-fork")
	w.shows(w.andon(0, "uninstall", "--dry-run"), `!^  files`, `andon.yml is on the default branch`)
	w.git(w.dir, "remote", "set-url", "origin", origin)

	agents, err := os.ReadFile(filepath.Join(w.dir, "AGENTS.md"))
	must(t, err)
	must(t, rig.WriteFiles(w.dir, files{"AGENTS.md": "Our own rule.\n" + string(agents)}))
	w.shows(w.andon(0, "uninstall", "--yes", "--discard-work", "--json"), `"removed": true`, `Commit and push the removal`, `Delete ANTHROPIC_API_KEY`)
	var left []string
	entries, err := os.ReadDir(w.dir)
	must(t, err)
	for _, entry := range entries {
		left = append(left, entry.Name())
	}
	for _, label := range w.hub.Labels() {
		left = append(left, label.Name)
	}
	if want := []string{".git", "AGENTS.md", "README.md", "andon:our-own", "type:bug"}; !slices.Equal(left, want) {
		t.Errorf("left %q, want %q", left, want)
	}
}

func TestUninstallKeepsLinksAndTheSettingsOfAWorkflowThatStays(t *testing.T) {
	w := onGitHub(t, nil)
	w.clone()
	must(t, os.Remove(filepath.Join(w.dir, configPath)))
	must(t, rig.WriteFiles(w.dir, files{"skills/ours.md": "Ours.\n", ".claude/settings.json": "{}"}))
	must(t, os.Symlink("../skills", filepath.Join(w.dir, ".claude", "skills")))
	w.andon(0, "init", "--yes", "--action", "tools/andon@v1")
	must(t, rig.WriteFiles(w.dir, files{workflowPath: workflow}))

	w.shows(w.andon(0, "uninstall", "--yes"), `config.yml stays for as long as .*andon.yml runs`)
	for name, stays := range map[string]bool{".claude/skills/ours.md": true, configPath: true, workflowPath: true, "skills/andon": false, "AGENTS.md": false} {
		if _, err := os.Stat(filepath.Join(w.dir, name)); (err == nil) != stays {
			t.Errorf("%s should stay: %t, but: %v", name, stays, err)
		}
	}
}
