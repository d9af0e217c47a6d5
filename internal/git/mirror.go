package git

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/andon/andon/internal/forge"
)

// Mirror is Andon's private copy of a remote repository. Processes on one
// machine can share it.
type Mirror struct {
	Repo
	remote        forge.Remote
	startsShallow bool
	served        served
	// greeting guards greeted.
	greeting chan struct{}
	greeted  bool
}

// OpenMirror opens the mirror in dir, making it if need be.
func OpenMirror(ctx context.Context, dir string, remote forge.Remote, environ []string) (*Mirror, error) {
	m := &Mirror{Repo: newRepo(dir, environ), remote: remote, served: served{refs: map[string]string{}}, greeting: make(chan struct{}, 1)}
	m.ObjectFormat, m.listings = cmp.Or(remote.ObjectFormat, "sha1"), &listings{}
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
	if _, err := newRepo(fresh, m.env).line(ctx, "init", "--bare", "--quiet", "--template=", "--object-format="+m.ObjectFormat); err != nil {
		return nil, err
	}
	if err := os.Rename(fresh, dir); err != nil && !errors.Is(err, fs.ErrExist) {
		return nil, err
	}
	return m, nil
}

// Tidy packs the mirror if it has gathered many loose objects.
func (m *Mirror) Tidy(ctx context.Context) error {
	_, err := m.run(ctx, call{args: []string{"gc", "--auto", "--quiet"}, env: []string{
		"GIT_CONFIG_COUNT=1", "GIT_CONFIG_KEY_0=gc.autoDetach", "GIT_CONFIG_VALUE_0=false",
	}})
	return err
}
