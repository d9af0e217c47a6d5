// Package workspace makes throwaway checkouts, and imports what an agent left
// in one without trusting anything in it.
package workspace

import (
	"context"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/andon/andon/internal/git"
	"github.com/andon/andon/internal/secret"
)

// MaxFile is the size of the largest file that an agent's change may add.
const MaxFile = 50 << 20

// litter is what running a project's tools leaves behind, and nobody means to commit.
var litter = []string{
	"node_modules/", "__pycache__/", "*.pyc", "*.egg-info/", ".pytest_cache/", ".mypy_cache/", ".ruff_cache/", ".venv/", ".DS_Store",
}

// Checkout is one commit's files in a temporary folder.
type Checkout struct {
	// Dir holds the files.
	Dir string

	mirror   *git.Mirror
	worktree *git.Worktree
	commit   string
	// folderMode is that of a folder that nothing has changed.
	folderMode fs.FileMode
	// unused means that nothing has run in it since it was made or reset.
	unused bool
	done   func()

	mu sync.Mutex
	// prepared has the time of each file that setup made or changed.
	prepared map[string]time.Time
}

// open checks out a commit. The folder lies outside the user's repository, so
// that no tool finds that one by looking upwards.
func open(ctx context.Context, mirror *git.Mirror, commit string) (*Checkout, error) {
	root, err := os.MkdirTemp("", scratchPrefix)
	if err != nil {
		return nil, err
	}
	c := &Checkout{Dir: filepath.Join(root, "work"), mirror: mirror, commit: commit, unused: true}
	if c.worktree, err = mirror.Checkout(ctx, commit, c.Dir, filepath.Join(root, "index")); err != nil {
		c.discard()
		return nil, fmt.Errorf("check out %.7s: %w", commit, err)
	}
	if info, err := os.Stat(c.Dir); err == nil {
		c.folderMode = info.Mode()
	}
	return c, nil
}

// Close gives the checkout up.
func (c *Checkout) Close() { c.done() }

func (c *Checkout) discard() {
	if c != nil {
		Discard(filepath.Dir(c.Dir), os.TempDir())
	}
}

// Prepared notes what differs before the agent starts, so that it is not taken
// for its work: what setup has left, and files whose line ends git would convert.
func (c *Checkout) Prepared(ctx context.Context) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	paths, err := c.worktree.Dirty(ctx, litter)
	c.prepared = map[string]time.Time{}
	for _, path := range paths {
		c.prepared[path], _ = c.stat(path)
	}
	return err
}

func (c *Checkout) stat(path string) (modified time.Time, size int64) {
	info, err := os.Lstat(filepath.Join(c.Dir, path))
	if err != nil {
		return time.Time{}, 0
	}
	return info.ModTime(), info.Size()
}

// Import gives the tree of the files as they are now, less the changes to
// those that it withholds. It can run beside the agent, unless final is set.
func (c *Checkout) Import(ctx context.Context, scanner *secret.Scanner, final bool) (tree string, withheld []string, err error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	paths, err := c.changed(ctx, final)
	if err != nil {
		return "", nil, err
	}
	if withheld, err = c.worktree.Filtered(ctx, paths); err != nil {
		return "", nil, err
	}
	for _, path := range paths {
		if _, size := c.stat(path); size > MaxFile && !slices.Contains(withheld, path) {
			withheld = append(withheld, path)
		}
	}
	paths = slices.DeleteFunc(paths, func(path string) bool { return slices.Contains(withheld, path) })
	// The scan is of the tree and not of the files, which could change after it.
	for {
		if tree, err = c.worktree.Tree(ctx, paths); err != nil {
			return "", nil, err
		}
		leaking, err := c.leaking(ctx, scanner, tree)
		if err != nil || len(leaking) == 0 {
			return tree, withheld, err
		}
		paths = slices.DeleteFunc(paths, func(path string) bool { return leaking[path] })
		for path := range leaking {
			withheld = append(withheld, scanner.Redact(path))
		}
		slices.Sort(withheld)
	}
}

func (c *Checkout) changed(ctx context.Context, final bool) ([]string, error) {
	paths, err := c.worktree.Dirty(ctx, litter)
	if err != nil {
		return nil, err
	}
	var changed []string
	for _, path := range paths {
		modified, _ := c.stat(path)
		prepared, bySetup := c.prepared[path]
		nested := strings.HasSuffix(path, "/")
		switch {
		case bySetup && (nested || prepared.Equal(modified)), nested && !final:
		case nested:
			// A scaffolding tool made a repository. Its files count; its .git does not.
			dotGit := filepath.Join(c.Dir, path, ".git")
			Remove(dotGit)
			if _, err := os.Lstat(dotGit); err == nil {
				return nil, fmt.Errorf("cannot remove the nested repository %s", path)
			}
			return c.changed(ctx, final)
		default:
			changed = append(changed, path)
		}
	}
	return changed, nil
}
