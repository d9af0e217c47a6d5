package verify

import (
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"
)

// installedFolders lists the folders that installers put in a checkout.
func installedFolders(dir string) []string {
	const deepest = 3 // packages/group/name/node_modules
	var found []string
	_ = fs.WalkDir(os.DirFS(dir), ".", func(name string, entry fs.DirEntry, _ error) error {
		switch base := path.Base(name); {
		case entry == nil || !entry.IsDir():
			return nil
		case base == "node_modules", strings.HasSuffix(base, ".egg-info"):
			found = append(found, name)
			return fs.SkipDir
		case base == ".git", strings.Count(name, "/") == deepest:
			return fs.SkipDir
		}
		return nil
	})
	return found
}

// ignoreInstalled keeps what setup installed out of the agent's commit, in a
// project that does not ignore it. Each new folder ignores itself, so none of
// the project's files changes.
func ignoreInstalled(dir string, before []string) {
	// Setup could have left links that lead out of the checkout.
	root, err := os.OpenRoot(dir)
	if err != nil {
		return
	}
	defer root.Close()
	for _, name := range installedFolders(dir) {
		if slices.Contains(before, name) {
			continue
		}
		if f, err := root.OpenFile(path.Join(name, ".gitignore"), os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o644); err == nil {
			_, _ = f.WriteString("*\n")
			f.Close()
		}
	}
}
