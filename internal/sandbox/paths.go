package sandbox

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// within reports whether path is dir or lies under it. Both are clean.
func within(path, dir string) bool {
	if path == "" || dir == "" {
		return false
	}
	rest, ok := strings.CutPrefix(path, dir)
	return ok && (rest == "" || rest[0] == '/' || dir == "/")
}

func withinAny(path string, dirs []string) bool {
	return slices.ContainsFunc(dirs, func(dir string) bool { return within(path, dir) })
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

// realPath is path without links, or "" if it is relative or missing.
func realPath(path string) string {
	if !filepath.IsAbs(path) {
		return ""
	}
	resolved, _ := filepath.EvalSymlinks(path)
	return resolved
}

// repositoryOf is the top of the git working tree that holds dir, or "".
func repositoryOf(dir string) string {
	for dir != "" && !exists(filepath.Join(dir, ".git")) {
		if dir == "/" {
			return ""
		}
		dir = filepath.Dir(dir)
	}
	return dir
}

// glob matches pattern under dir, whose own name is taken literally.
func glob(dir, pattern string) []string {
	matches, _ := fs.Glob(os.DirFS(dir), pattern)
	for i, match := range matches {
		matches[i] = filepath.Join(dir, match)
	}
	return matches
}
