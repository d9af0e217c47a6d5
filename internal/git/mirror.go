package git

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/gofrs/flock"

	"github.com/andon/andon/internal/forge"
)

// Mirror is Andon's private copy of a remote repository. Processes on one
// machine can share it.
type Mirror struct {
	Repo
	remote        forge.Remote
	startsShallow bool
}

// OpenMirror opens the mirror in dir, making it if need be.
func OpenMirror(ctx context.Context, dir string, remote forge.Remote, environ []string) (*Mirror, error) {
	m := &Mirror{Repo: Repo{Dir: dir, env: cleanEnv(environ), listings: &listings{}}, remote: remote}
	if _, err := os.Stat(dir); !errors.Is(err, fs.ErrNotExist) {
		return m, err
	}
	// It is made aside and moved into place, so nobody sees half a repository.
	if err := os.MkdirAll(filepath.Dir(dir), 0o700); err != nil {
		return nil, err
	}
	fresh, err := os.MkdirTemp(filepath.Dir(dir), "new-")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(fresh)
	if _, err := (Repo{Dir: fresh, env: m.env}).line(ctx, "init", "--bare", "--quiet", "--template=", "--object-format="+m.objectFormat()); err != nil {
		return nil, err
	}
	if err := os.Rename(fresh, dir); err != nil && !errors.Is(err, fs.ErrExist) {
		return nil, err
	}
	return m, nil
}

func (m *Mirror) objectFormat() string { return cmp.Or(m.remote.ObjectFormat, "sha1") }

const (
	fetched = "refs/fetched/"
	// DefaultTip is the key, in what Fetch returns, of the default branch.
	DefaultTip = "HEAD"
)

// Fetch brings the default branch and some refs up to date, and returns those
// that exist by their names on the remote. A name that ends in * is a prefix.
func (m *Mirror) Fetch(ctx context.Context, names ...string) (map[string]string, error) {
	return m.fetch(ctx, m.depthArguments(), names)
}

func (m *Mirror) fetch(ctx context.Context, depth, names []string) (map[string]string, error) {
	lock := flock.New(filepath.Join(m.Dir, "fetch.lock"))
	if _, err := lock.TryLockContext(ctx, 5*time.Millisecond); err != nil {
		return nil, err
	}
	defer lock.Close()
	for {
		args := slices.Concat([]string{"fetch"}, depth, []string{
			"--quiet", "--prune", "--no-tags", "--update-shallow", "--no-recurse-submodules",
			"--no-write-fetch-head", "--no-auto-maintenance", "--", m.remote.URL, "+" + m.remote.DefaultRef + ":" + fetched + DefaultTip,
		})
		for _, name := range names {
			args = append(args, "+"+name+":"+fetched+name)
		}
		err := m.reach(ctx, m.remote.Credential, args)
		if err == nil {
			break
		}
		// Git fails for an exact name that is missing, and says which.
		missing := slices.IndexFunc(names, func(name string) bool {
			return strings.Contains(err.Error()+"\n", "couldn't find remote ref "+name+"\n")
		})
		if missing < 0 {
			return nil, err
		}
		names = slices.Delete(slices.Clone(names), missing, missing+1)
	}
	local, err := m.Refs(ctx, fetched)
	refs := map[string]string{}
	for ref, commit := range local {
		ref = strings.TrimPrefix(ref, fetched)
		if ref == DefaultTip || slices.ContainsFunc(names, func(name string) bool {
			prefix, isPrefix := strings.CutSuffix(name, "*")
			return ref == name || isPrefix && strings.HasPrefix(ref, prefix)
		}) {
			refs[ref] = commit
		}
	}
	return refs, err
}

// RefMove moves a remote ref from Old to New. Empty means that there is no ref.
type RefMove struct {
	Ref, Old, New string
}

// Push makes all the moves or none, and none unless each ref is at its Old.
func (m *Mirror) Push(ctx context.Context, moves []RefMove) error {
	args := []string{"push", "--quiet", "--atomic", "--no-verify", "--no-follow-tags", "--no-signed", "--recurse-submodules=no"}
	if filepath.IsAbs(m.remote.URL) {
		if err := m.spareFiles(ctx, moves); err != nil {
			return err
		}
		// A branch that the user has checked out is updated only if their files are clean.
		args = append(args, "--receive-pack=git -c core.hooksPath=/dev/null -c receive.autogc=false -c receive.denyCurrentBranch=updateInstead receive-pack")
	}
	var refspecs []string
	for _, move := range moves {
		args = append(args, fmt.Sprintf("--force-with-lease=%s:%s", move.Ref, move.Old))
		refspecs = append(refspecs, move.New+":"+move.Ref)
	}
	args = slices.Concat(args, []string{"--", m.remote.URL}, refspecs)
	if m.remote.PushCredential == nil {
		return m.reach(ctx, m.remote.Credential, args)
	}
	return blamePushToken(m.reach(ctx, m.remote.PushCredential, args))
}

// spareFiles refuses to update a branch that the user has checked out, where
// that would replace a file that git ignores and so would not protect.
func (m *Mirror) spareFiles(ctx context.Context, moves []RefMove) error {
	for _, move := range moves {
		if !strings.HasPrefix(move.Ref, "refs/heads/") || move.Old == "" || move.New == "" {
			continue
		}
		dir, err := Repo{Dir: m.remote.URL, env: m.env}.checkedOut(ctx, move.Ref)
		if err != nil || dir == "" {
			return err
		}
		changes, err := m.Changes(ctx, move.Old, move.New)
		if err != nil {
			return err
		}
		for _, change := range changes {
			if _, absent := os.Lstat(filepath.Join(dir, change.Path)); change.OldBlob == "" && change.NewBlob != "" && absent == nil {
				return refusal("the branch is checked out, and the change would overwrite your %s; move that file or switch branch", change.Path)
			}
		}
	}
	return nil
}

// Tidy packs the mirror if it has gathered many loose objects.
func (m *Mirror) Tidy(ctx context.Context) error {
	_, err := m.run(ctx, call{args: []string{"gc", "--auto", "--quiet"}, env: []string{
		"GIT_CONFIG_COUNT=1", "GIT_CONFIG_KEY_0=gc.autoDetach", "GIT_CONFIG_VALUE_0=false",
	}})
	return err
}
