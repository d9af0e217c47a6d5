package workspace

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"sync"

	"github.com/andon/andon/internal/git"
)

// Spares keeps each issue's last checkout while a run is at work on it. In a
// large repository, mending one is many times quicker than making one.
type Spares struct {
	mu   sync.Mutex
	kept map[int]*Checkout
}

// Keep keeps the issue's checkouts for reuse, until release is called.
func (s *Spares) Keep(issue int) (release func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.kept == nil {
		s.kept = map[int]*Checkout{}
	}
	if _, already := s.kept[issue]; already {
		return func() {}
	}
	s.kept[issue] = nil
	return func() {
		s.mu.Lock()
		spare := s.kept[issue]
		delete(s.kept, issue)
		s.mu.Unlock()
		spare.discard()
	}
}

// swap puts a checkout, or none, in the issue's place, and returns the one that
// is then not kept.
func (s *Spares) swap(issue int, c *Checkout) *Checkout {
	s.mu.Lock()
	defer s.mu.Unlock()
	spare, keeps := s.kept[issue]
	if !keeps {
		return c
	}
	s.kept[issue] = c
	return spare
}

// Open gives a checkout of a commit that has nothing else in it.
func (s *Spares) Open(ctx context.Context, mirror *git.Mirror, issue int, commit string) (*Checkout, error) {
	c := s.swap(issue, nil)
	if c == nil || c.reset(ctx, commit) != nil {
		c.discard()
		var err error
		if c, err = open(ctx, mirror, commit); err != nil {
			return nil, err
		}
	}
	c.done = func() { s.swap(issue, c).discard() }
	return c, nil
}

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
	c.commit, c.prepared = commit, nil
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
		Remove(name)
		if _, err := os.Lstat(name); err == nil {
			return errUnfit
		} else if entry.IsDir() {
			return fs.SkipDir
		}
		return nil
	})
}
