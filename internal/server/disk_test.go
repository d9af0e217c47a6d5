package server

import (
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/andon/andon/internal/app"
	"github.com/andon/andon/test/rig"
)

const day = 24 * time.Hour

func backdate(t *testing.T, path string, age time.Duration) {
	t.Helper()
	rig.Check(t, os.Chtimes(path, time.Time{}, time.Now().Add(-age)))
}

func TestScratchSparesARunningServer(t *testing.T) {
	t.Parallel()
	parent := t.TempDir()
	rig.Check(t, rig.WriteFiles(parent, map[string]string{scratchPrefix + "killed/work/file": "", "other/file": ""}))
	first, release, err := Scratch(parent)
	rig.Check(t, err)
	_, releaseSecond, err := Scratch(parent)
	rig.Check(t, err)
	if releaseSecond(); !exists(first) {
		t.Error("the second server removed the first one's folder")
	}
	release()
	if left, _ := os.ReadDir(parent); len(left) != 1 || left[0].Name() != "other" {
		t.Errorf("left: %v", left)
	}
}

func TestOnlyALongUnservedFolderIsRemoved(t *testing.T) {
	t.Parallel()
	home := t.TempDir()
	owner := filepath.Join(home, ".cache", "andon", "github.com", "acme")
	rig.Check(t, rig.WriteFiles(owner, map[string]string{
		"dropped/" + servedFile: "", "current/" + servedFile: "", "terminal/mirror.git/HEAD": "",
		"moved-to-terminal/" + servedFile: "", "moved-to-terminal/holders/one": "",
	}))
	for name, age := range map[string]time.Duration{
		"dropped/" + servedFile: 31 * day, "current/" + servedFile: 8 * day, "terminal/mirror.git": 99 * day, "moved-to-terminal/" + servedFile: 99 * day,
	} {
		backdate(t, filepath.Join(owner, name), age)
	}
	RemoveUnserved(app.CachedDirs(app.Environ{"HOME=" + home}))
	for name, want := range map[string]bool{"dropped": false, "current": true, "terminal": true, "moved-to-terminal": true} {
		if exists(filepath.Join(owner, name)) != want {
			t.Errorf("%s kept: %t", name, !want)
		}
	}
}

func TestOldCachesAndLogsAreRemoved(t *testing.T) {
	t.Parallel()
	site, err := rig.NewLocal(t.TempDir(), nil)
	rig.Check(t, err)
	a := openApp(t, app.Options{Forge: app.Local, Repo: site.Dir}, rig.StartAgent(t))
	ages := map[string]time.Duration{
		"cache/1": 9 * day, "logs/1": day, // in hand, and worked on yesterday
		"cache/2": 9 * day, "logs/2": 4 * day, // in hand, and long idle
		"cache/3": day, "logs/3": 31 * day, // finished elsewhere
		"cache/4": time.Minute, // just started
	}
	for name, age := range ages {
		rig.Check(t, rig.WriteFiles(a.Dir, map[string]string{name + "/file": ""}))
		backdate(t, filepath.Join(a.Dir, name, "file"), age)
		backdate(t, filepath.Join(a.Dir, name), age)
	}
	rig.Check(t, a.Tidy(t.Context(), func(issue int) bool { return issue <= 2 }))
	for name := range ages {
		if removed := name == "cache/2" || name == "cache/3" || name == "logs/3"; exists(filepath.Join(a.Dir, name)) == removed {
			t.Errorf("%s kept: %t", name, removed)
		}
	}
}
