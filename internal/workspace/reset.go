package workspace

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"

	"github.com/andon/andon/internal/git"
)

var errUnfit = errors.New("the checkout cannot be used again")

// reset trusts nothing in the folder. Git finds every file that was touched by
// its change time, which no program can set, and the rest is found here.
func (c *Checkout) reset(ctx context.Context, commit string) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	changes, err := c.mirror.Changes(ctx, c.commit, commit)
	if err != nil {
		return err
	}
	// Attributes decide how the files that have not changed are written.
	if slices.ContainsFunc(changes, func(change git.Change) bool { return path.Base(change.Path) == ".gitattributes" }) {
		return errUnfit
	}
	if err := c.removeUntracked(ctx); err != nil {
		return err
	}
	c.commit, c.prepared, c.unused = commit, nil, true
	return c.worktree.Reset(ctx, commit)
}

// removeUntracked does not leave this to git clean, which passes over anything named .git.
func (c *Checkout) removeUntracked(ctx context.Context) error {
	files, err := c.worktree.Tracked(ctx)
	if err != nil {
		return err
	}
	isFolder := map[string]bool{".": true}
	for _, file := range files {
		isFolder[file] = false
		for dir := path.Dir(file); !isFolder[dir]; dir = path.Dir(dir) {
			isFolder[dir] = true
		}
	}
	return filepath.WalkDir(c.Dir, func(name string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		relative := "."
		if name != c.Dir {
			relative = name[len(c.Dir)+1:]
		}
		switch folder, tracked := isFolder[relative]; {
		case tracked && folder && entry.IsDir():
			if info, err := entry.Info(); err != nil || info.Mode() != c.folderMode {
				return errUnfit
			}
			return nil
		case tracked && !folder && !entry.IsDir():
			return nil
		}
		Discard(name, os.TempDir())
		if _, err := os.Lstat(name); err == nil {
			return errUnfit
		} else if entry.IsDir() {
			return fs.SkipDir
		}
		return nil
	})
}
