package git

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
)

// Worktree is a folder of files that the mirror tracks through an index of its
// own. The folder's .git is for the agent alone, and is never read.
type Worktree struct {
	Dir    string
	mirror *Mirror
	index  string
}

// Checkout writes a commit's files to dir. The index file must lie outside it.
func (m *Mirror) Checkout(ctx context.Context, commit, dir, index string) (*Worktree, error) {
	w := &Worktree{Dir: dir, mirror: m, index: index}
	return w, w.Reset(ctx, commit)
}

// Reset makes the tracked files those of a commit, writing only the ones that
// differ. The folder must hold nothing else, not even a .git.
func (w *Worktree) Reset(ctx context.Context, commit string) error {
	if err := os.MkdirAll(filepath.Join(w.Dir, ".git", "objects", "info"), 0o777); err != nil {
		return err
	}
	if _, err := w.run(ctx, "", "read-tree", "--reset", "-u", commit); err != nil {
		return err
	}
	return w.furnish(commit)
}

// Tracked lists the files of the commit that was checked out.
func (w *Worktree) Tracked(ctx context.Context) ([]string, error) {
	out, err := w.run(ctx, "", "ls-files", "-z")
	return splitNul(out), err
}

// furnish makes the folder a repository in which git log and git diff work,
// with no remote and no credential.
func (w *Worktree) furnish(commit string) error {
	dotGit := filepath.Join(w.Dir, ".git")
	settings := "[user]\nname = " + authorName + "\nemail = " + authorEmail + "\n"
	if format := w.mirror.ObjectFormat; format != "sha1" {
		settings += "[core]\nrepositoryFormatVersion = 1\n[extensions]\nobjectFormat = " + format + "\n"
	}
	return errors.Join(
		os.Mkdir(filepath.Join(dotGit, "refs"), 0o755),
		os.WriteFile(filepath.Join(dotGit, "HEAD"), []byte(commit+"\n"), 0o644),
		os.WriteFile(filepath.Join(dotGit, "config"), []byte(settings), 0o644),
		os.WriteFile(filepath.Join(dotGit, "objects", "info", "alternates"), []byte(w.mirror.Objects()+"\n"), 0o644),
		copyIfExists(w.index, filepath.Join(dotGit, "index")),
		copyIfExists(w.mirror.edgeFile(), filepath.Join(dotGit, "shallow")),
	)
}

// copyIfExists keeps the time too, by which git knows which of an index's
// entries could have changed unseen.
func copyIfExists(from, to string) error {
	info, err := os.Stat(from)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	data, err := os.ReadFile(from)
	if err != nil {
		return err
	}
	return errors.Join(os.WriteFile(to, data, 0o644), os.Chtimes(to, info.ModTime(), info.ModTime()))
}

func (w *Worktree) run(ctx context.Context, stdin string, args ...string) ([]byte, error) {
	return w.mirror.run(ctx, call{args: args, stdin: strings.NewReader(stdin), dir: w.Dir, env: []string{"GIT_WORK_TREE=" + w.Dir, "GIT_INDEX_FILE=" + w.index,
		"GIT_CONFIG_COUNT=1", "GIT_CONFIG_KEY_0=checkout.workers", "GIT_CONFIG_VALUE_0=0"}})
}

// Dirty lists the paths that are changed, removed, or new and not ignored. A
// repository inside the folder is listed as one path that ends in a slash.
//
// Unlike git add and git status, this starts no git inside such a repository,
// whose configuration could run commands.
func (w *Worktree) Dirty(ctx context.Context, ignore []string) ([]string, error) {
	args := []string{"ls-files", "-z", "--modified", "--others", "--exclude-standard"}
	for _, pattern := range ignore {
		args = append(args, "--exclude="+pattern)
	}
	out, err := w.run(ctx, "", args...)
	return splitNul(out), err
}

// Filtered lists the paths that are meant to be stored through Git LFS or
// encrypted. No filter runs here, so they would be committed raw.
func (w *Worktree) Filtered(ctx context.Context, paths []string) ([]string, error) {
	out, err := w.run(ctx, strings.Join(paths, "\x00"), "check-attr", "-z", "--stdin", "filter")
	var filtered []string
	for fields := strings.Split(string(out), "\x00"); len(fields) >= 3; fields = fields[3:] {
		if (fields[2] == "lfs" || strings.Contains(fields[2], "crypt")) && w.holdsFile(fields[0]) {
			filtered = append(filtered, fields[0])
		}
	}
	return filtered, err
}

// Tree is the tree of the commit that was checked out, with the given paths as
// they now are on disk.
func (w *Worktree) Tree(ctx context.Context, paths []string) (string, error) {
	scratch := &Worktree{Dir: w.Dir, mirror: w.mirror, index: w.index + ".next"}
	if err := copyIfExists(w.index, scratch.index); err != nil {
		return "", err
	}
	var gone, present strings.Builder
	for _, path := range paths {
		// A submodule stays at its commit, whatever has been put in its folder.
		if _, plain := os.Lstat(filepath.Join(w.Dir, path, ".git")); w.holdsFile(path) {
			present.WriteString(path + "\x00")
		} else if plain != nil {
			gone.WriteString(path + "\x00")
		}
	}
	// Removals come first, since a folder or link may have taken a file's place.
	if gone.Len() > 0 {
		if _, err := scratch.run(ctx, gone.String(), "update-index", "--force-remove", "-z", "--stdin"); err != nil {
			return "", err
		}
	}
	if _, err := scratch.run(ctx, present.String(), "update-index", "--add", "--replace", "-z", "--stdin"); err != nil {
		return "", err
	}
	out, err := scratch.run(ctx, "", "write-tree")
	return strings.TrimSpace(string(out)), err
}

// holdsFile reports whether path is a file or link that is reached through
// real folders only.
func (w *Worktree) holdsFile(path string) bool {
	info, err := os.Lstat(filepath.Join(w.Dir, path))
	if err != nil || !info.Mode().IsRegular() && info.Mode()&fs.ModeSymlink == 0 {
		return false
	}
	for dir := filepath.Dir(path); dir != "."; dir = filepath.Dir(dir) {
		if info, err := os.Lstat(filepath.Join(w.Dir, dir)); err != nil || !info.IsDir() {
			return false
		}
	}
	return true
}
