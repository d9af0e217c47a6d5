package git

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// ForkPoint is the latest commit that HEAD shares with another, or "".
func (c *Clone) ForkPoint(ctx context.Context, commit string) string {
	point, _ := c.user(ctx, c.dir, "merge-base", "HEAD", commit)
	return point
}

// Snapshot commits the files of a person's checkout on top of parent, in the
// mirror alone. It gives parent if they do not differ.
func (m *Mirror) Snapshot(ctx context.Context, dir, parent string) (string, error) {
	scratch, err := os.MkdirTemp("", "andon-")
	if err != nil {
		return "", err
	}
	defer os.RemoveAll(scratch)
	w := &Worktree{Dir: dir, mirror: m, index: filepath.Join(scratch, "index")}
	if _, err := w.run(ctx, "", "read-tree", parent); err != nil {
		return "", err
	}
	paths, err := w.Dirty(ctx, nil)
	if paths = slices.DeleteFunc(paths, func(path string) bool { return strings.HasSuffix(path, "/") }); len(paths) == 0 || err != nil {
		return parent, err
	}
	tree, err := w.Tree(ctx, paths)
	if err != nil {
		return "", err
	}
	return m.Commit(ctx, tree, "A checkout as it stands\n", parent)
}
