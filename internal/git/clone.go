package git

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
)

// ErrNoRepository means that a folder is not inside a git repository.
var ErrNoRepository = errors.New("not a git repository")

// Clone is a user's own repository, in which their settings apply.
type Clone struct {
	Repo
	dir string
}

// Find opens the repository that dir is in.
func Find(ctx context.Context, dir string, environ []string) (*Clone, error) {
	c := &Clone{Repo: newRepo("", environ), dir: dir}
	out, err := c.user(ctx, dir, "rev-parse", "--path-format=absolute", "--git-common-dir", "--show-object-format")
	if err != nil && strings.Contains(err.Error(), "not a git repository") {
		return nil, ErrNoRepository
	}
	c.Dir, c.ObjectFormat, _ = strings.Cut(out, "\n")
	return c, err
}

// user runs git as the user would in dir.
func (c *Clone) user(ctx context.Context, dir string, args ...string) (string, error) {
	out, err := newRepo("", c.env).run(ctx, call{args: args, dir: dir, userConfig: true})
	return strings.TrimSpace(string(out)), err
}

// Setting is the value of a configuration key, or "".
func (c *Clone) Setting(ctx context.Context, key string) string {
	value, _ := c.user(ctx, c.dir, "config", "--get", key)
	return value
}

// Target is the ref that a symbolic ref such as HEAD names, or "".
func (c *Clone) Target(ctx context.Context, symbolic string) string {
	target, _ := c.user(ctx, c.dir, "symbolic-ref", "--quiet", symbolic)
	return target
}

// PreviousBranch is the ref of the branch that was checked out before, or "".
func (c *Clone) PreviousBranch(ctx context.Context) string {
	ref, _ := c.user(ctx, c.dir, "rev-parse", "--symbolic-full-name", "@{-1}")
	return ref
}

// TopLevel is the root of the checkout, or "" in a bare repository.
func (c *Clone) TopLevel(ctx context.Context) string {
	top, _ := c.user(ctx, c.dir, "rev-parse", "--show-toplevel")
	return top
}

// FastForward moves a branch from old to a descendant. Where the branch is
// checked out the files follow, and git refuses rather than touch uncommitted work.
func (c *Clone) FastForward(ctx context.Context, branch, old, commit string) error {
	ref := "refs/heads/" + branch
	switch dir, err := c.checkedOut(ctx, ref); {
	case err != nil:
		return err
	case dir != "":
		_, err = c.user(ctx, dir, "merge", "--ff-only", "--quiet", "--no-autostash", "--no-overwrite-ignore", "--no-verify-signatures", commit)
		return err
	}
	_, err := c.line(ctx, "update-ref", "-m", "andon: merge", ref, commit, old)
	return err
}

// checkedOut is the folder that has a branch checked out, or "". It refuses a
// branch that is being rebased, since ending the rebase would undo a move.
func (r Repo) checkedOut(ctx context.Context, ref string) (string, error) {
	for _, pattern := range []string{"rebase-*/head-name", "worktrees/*/rebase-*/head-name"} {
		rebases, _ := fs.Glob(os.DirFS(r.Dir), pattern)
		for _, file := range rebases {
			if name, _ := os.ReadFile(filepath.Join(r.Dir, file)); strings.TrimSpace(string(name)) == ref {
				return "", refusal("push", strings.TrimPrefix(ref, "refs/heads/")+" is being rebased; finish or abort that first")
			}
		}
	}
	worktrees, err := r.line(ctx, "worktree", "list", "--porcelain", "-z")
	var dir string
	for _, field := range splitNul([]byte(worktrees)) {
		if path, ok := strings.CutPrefix(field, "worktree "); ok {
			dir = path
		} else if _, gone := os.Stat(dir); field == "branch "+ref && gone == nil {
			return dir, nil
		}
	}
	return "", err
}

// Create makes a repository in dir whose branch has one commit of the files.
func Create(ctx context.Context, dir, branch, message string, files []File, environ []string) error {
	repo := newRepo(filepath.Join(dir, ".git"), environ)
	defer repo.Close()
	if _, err := repo.run(ctx, call{args: []string{"init", "--quiet", "--object-format=sha1", "--initial-branch=" + branch}, dir: dir}); err != nil {
		return err
	}
	commit, err := repo.CommitFiles(ctx, "", message, files...)
	if err != nil {
		return err
	}
	_, err = repo.run(ctx, call{args: []string{"reset", "--quiet", "--hard", commit}, dir: dir})
	return err
}
