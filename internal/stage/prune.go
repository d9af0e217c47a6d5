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
)

// PruneCaches removes from dir the caches that nothing has used for long, and
// those of issues that were finished elsewhere.
func PruneCaches(dir string, inHand func(issue int) bool) {
	root := filepath.Dir(string(cachesOf(dir, 0)))
	entries, _ := os.ReadDir(root)
	for _, entry := range entries {
		issue, err := strconv.Atoi(entry.Name())
		if err != nil {
			// Its removal was cut short.
			if stray := filepath.Join(root, entry.Name()); age(stray) > strayCacheLife {
				workspace.Remove(stray)
			}
			continue
		}
		// Every step adds a log, which dates its folder.
		idle := min(age(LogDir(dir, issue)), age(string(cachesOf(dir, issue))))
		if idle > cacheLife || idle > strayCacheLife && !inHand(issue) {
			DropCache(dir, issue)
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
