package stage

import (
	"os"
	"path/filepath"
	"strconv"
	"time"

	"github.com/andon/andon/internal/workspace"
)

// How long an issue's files outlast the latest work on it.
const (
	// strayCacheLife spares an issue that has only just been started.
	strayCacheLife = time.Hour
	cacheLife      = 3 * 24 * time.Hour
	logLife        = 30 * 24 * time.Hour
)

// Prune removes from dir the caches and logs that nothing has used for long,
// and the caches of issues that were finished elsewhere.
func Prune(dir string, inHand func(issue int) bool) {
	logs, _ := os.ReadDir(filepath.Dir(LogDir(dir, 0)))
	caches, _ := os.ReadDir(filepath.Dir(cacheDir(dir, 0)))
	for _, entry := range append(logs, caches...) {
		issue, err := strconv.Atoi(entry.Name())
		if err != nil {
			continue
		}
		// Every step adds a log, which dates its folder.
		idle := min(age(LogDir(dir, issue)), age(cacheDir(dir, issue)))
		if idle > cacheLife || idle > strayCacheLife && !inHand(issue) {
			DropCache(dir, issue)
		}
		if age(LogDir(dir, issue)) > logLife {
			workspace.Remove(LogDir(dir, issue))
		}
	}
}

// age is immense for a path that is missing.
func age(path string) time.Duration {
	var modified time.Time
	if info, err := os.Stat(path); err == nil {
		modified = info.ModTime()
	}
	return time.Since(modified)
}
