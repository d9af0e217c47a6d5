package server

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/gofrs/flock"

	"github.com/andon/andon/internal/workspace"
)

const (
	scratchPrefix = "andon-serve-"
	// servedFile is touched hourly in the folder of a repository that is served.
	servedFile = "served"
	// unservedLife is how long such a folder is kept once nothing touches it. By then its logs have expired.
	unservedLife = 30 * 24 * time.Hour
)

// Scratch makes a folder under parent for one server's checkouts, and removes
// those that killed servers left there. The folder is locked until release.
func Scratch(parent string) (dir string, release func(), err error) {
	entries, _ := os.ReadDir(parent)
	for _, entry := range entries {
		if strings.HasPrefix(entry.Name(), scratchPrefix) && ownFolder(entry) {
			lock := lockOf(filepath.Join(parent, entry.Name()))
			if free, _ := lock.TryLock(); free {
				workspace.Remove(lock.Path())
			}
			_ = lock.Close()
		}
	}
	// It gets its name once it is locked, so that no other server takes it for a leftover.
	fresh, err := os.MkdirTemp(parent, "new-"+scratchPrefix)
	if err != nil {
		return "", nil, err
	}
	dir = filepath.Join(parent, strings.TrimPrefix(filepath.Base(fresh), "new-"))
	lock := lockOf(fresh)
	if err := lock.Lock(); err != nil {
		return "", nil, errors.Join(err, os.Remove(fresh))
	}
	return dir, func() {
		workspace.Remove(dir)
		_ = lock.Close()
	}, os.Rename(fresh, dir)
}

func lockOf(dir string) *flock.Flock { return flock.New(dir, flock.SetFlag(os.O_RDONLY)) }

func ownFolder(entry os.DirEntry) bool {
	info, err := entry.Info()
	return err == nil && info.IsDir() && int(info.Sys().(*syscall.Stat_t).Uid) == os.Getuid()
}

func markServed(dir string) error {
	return os.WriteFile(filepath.Join(dir, servedFile), []byte(time.Now().UTC().Format(time.RFC3339)+"\n"), 0o600)
}

// RemoveUnserved removes those of the repositories' folders that a server once
// used, and nothing has for a month.
func RemoveUnserved(dirs []string) {
	for _, dir := range dirs {
		// A command in a terminal shares the folder, and each of its runs changes an entry.
		entries, _ := os.ReadDir(dir)
		if _, err := os.Stat(filepath.Join(dir, servedFile)); err == nil && !slices.ContainsFunc(entries, usedLately) {
			workspace.Remove(dir)
		}
	}
}

func usedLately(entry os.DirEntry) bool {
	info, err := entry.Info()
	return err != nil || time.Since(info.ModTime()) <= unservedLife
}
