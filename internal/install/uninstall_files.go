package install

import (
	"context"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"time"

	"github.com/andon/andon/internal/config"
	"github.com/andon/andon/internal/store"
	"github.com/andon/andon/internal/workflow"
)

func (u Uninstaller) planFiles(r *Removal, committed fs.FS, hosted bool) {
	running := andonPaths(committed)
	if !hosted && (len(running) > 0 || u.Checkout != nil && len(andonPaths(u.Checkout.FS())) > 0) {
		r.Notes = append(r.Notes, "The files belong to the workflow, which stays. To remove that, leave out --local.")
		return
	}
	if u.Checkout != nil {
		u.planCheckout(r)
	}
	for _, name := range running {
		if slices.Contains(r.Files, name) {
			r.Notes = append(r.Notes, "Commit and push the removal of "+name+". Until then it runs, and can make labels and refs again.")
		} else {
			r.Notes = append(r.Notes, name+" is on the default branch. Until you take Andon out of it there, it runs, and can make labels and refs again.")
		}
	}
	if len(running) == 0 && slices.ContainsFunc(r.Files, func(name string) bool { _, err := fs.Stat(committed, name); return err == nil }) {
		r.Notes = append(r.Notes, "The files go from this checkout only; commit that.")
	}
	if installed := readInstalled(committed); installed != nil {
		if secrets := slices.Concat(installed.secretNeeds()...); len(secrets) > 0 {
			r.Notes = append(r.Notes, "Secrets and Apps stay. Delete "+inWords(secrets)+" if nothing else needs that.")
		}
	}
}

func (u Uninstaller) planCheckout(r *Removal) {
	files := u.Checkout.FS()
	own := andonWorkflows(allWorkflows(files))
	for _, file := range Installed(files) {
		doesMore := slices.ContainsFunc(own, func(w workflow.File) bool { return w.Path == file.Path && !w.OnlyAndon() })
		// Installed lists the workflows first. One that lost its settings would go on under the defaults.
		staying := slices.IndexFunc(own, func(w workflow.File) bool { return !slices.Contains(r.Files, w.Path) })
		switch {
		case file.Edited && (file.Path == agentsPath || doesMore):
			r.Notes = append(r.Notes, file.Path+" has more in it than Andon's, so it stays.")
		case staying >= 0 && (file.Path == config.Path || file.Path == specTemplatePath):
			r.Notes = append(r.Notes, file.Path+" stays for as long as "+own[staying].Path+" runs Andon.")
		case !file.Edited || !u.holds(r, "%s, which a person wrote or edited", file.Path):
			r.Files = append(r.Files, file.Path)
		}
	}
}

// removeFile also removes the folders that it leaves empty. A link to a folder is the user's.
func (u Uninstaller) removeFile(name string) error {
	if err := u.Checkout.Remove(name); err != nil {
		return err
	}
	isFolder := func(dir string) bool {
		info, err := u.Checkout.Lstat(dir)
		return err == nil && info.IsDir()
	}
	for dir := path.Dir(name); dir != "." && isFolder(dir) && u.Checkout.Remove(dir) == nil; {
		dir = path.Dir(dir)
	}
	return nil
}

// planFolder keeps what exists nowhere but on this machine: work that could not
// be pushed, and the local forge's issues while any is open.
func (u Uninstaller) planFolder(ctx context.Context, r *Removal, view *store.View, hosted bool) error {
	unsaved := slices.DeleteFunc(view.Live(), func(issue int) bool { return !u.App.Unsaved(view.Issue(issue).Ledger) })
	if len(unsaved) > 0 && u.holds(r, "%s, which has work on %s that could not be pushed (andon run pushes it)", u.App.Dir, numbered(unsaved)) {
		return nil
	}
	issues := filepath.Join(u.App.Dir, localIssues)
	if _, err := os.Stat(issues); hosted || err != nil {
		r.Paths = append(r.Paths, u.App.Dir)
		return nil //nolint:nilerr // without that folder there are no issues
	}
	open, err := u.App.Forge.Candidates(ctx, nil, time.Unix(1, 0))
	if err != nil {
		return err
	}
	if len(open) == 0 || !u.holds(r, "the local issues in %s, of which these are open: %s", issues, numbered(open)) {
		r.Paths, r.Notes = append(r.Paths, u.App.Dir), append(r.Notes, "The local issues go with their folder. What was merged stays.")
		return nil
	}
	entries, err := os.ReadDir(u.App.Dir)
	for _, entry := range entries {
		if entry.Name() != localIssues {
			r.Paths = append(r.Paths, filepath.Join(u.App.Dir, entry.Name()))
		}
	}
	return err
}
