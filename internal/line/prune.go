package line

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/andon/andon/internal/stage"
)

// What a machine keeps of one repository's logs.
const (
	logsKeptFor   = 30 * 24 * time.Hour
	logsKeptBytes = 500 << 20
)

// LogRoot is the folder that holds a folder of logs for each issue.
func (l *Line) LogRoot() string { return filepath.Dir(stage.LogDir(l.Dir, 0)) }

func (l *Line) trimLogs() error {
	return pruneLogs(l.LogRoot(), time.Now().Add(-logsKeptFor), logsKeptBytes)
}

// pruneLogs keeps the newest logs that fit in room, and none from before oldest.
func pruneLogs(root string, oldest time.Time, room int64) error {
	type log struct {
		path string
		fs.FileInfo
	}
	var logs []log
	names, err := fs.Glob(os.DirFS(root), "*/*")
	for _, name := range names {
		// Another run may be pruning too.
		if info, err := os.Lstat(filepath.Join(root, name)); err == nil && info.Mode().IsRegular() {
			logs = append(logs, log{filepath.Join(root, name), info})
		}
	}
	slices.SortFunc(logs, func(a, b log) int { return b.ModTime().Compare(a.ModTime()) })
	for _, log := range logs {
		if log.Size() <= room && !log.ModTime().Before(oldest) {
			room -= log.Size()
			continue
		}
		if failure := os.Remove(log.path); !errors.Is(failure, fs.ErrNotExist) {
			err = errors.Join(err, failure)
		}
		// This fails, as it should, until the folder is empty.
		_ = os.Remove(filepath.Dir(log.path))
	}
	return err
}
