package git_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/andon/andon/internal/forge"
	"github.com/andon/andon/internal/git"
	"github.com/andon/andon/test/rig"
	"github.com/andon/andon/test/tools"
)

const (
	trunk = "refs/heads/" + rig.DefaultBranch
	token = "made-up-token"
)

// origin is a person's checkout, which git's own HTTP backend serves too.
type origin struct {
	t           *testing.T
	dir, format string
	url         string
	// front, if set, stands before the backend.
	front    atomic.Pointer[front]
	requests atomic.Int32
}

type front func(w http.ResponseWriter, r *http.Request, backend http.Handler)

func newOrigin(t *testing.T, format string) *origin {
	o := &origin{t: t, dir: t.TempDir(), format: format}
	o.git("init", "--quiet", "--initial-branch="+rig.DefaultBranch, "--object-format="+format)
	o.commit(map[string]string{"code.txt": "code\n"})
	backend := must(rig.GitBackend(filepath.Join(o.dir, ".git")))
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if o.requests.Add(1); o.front.Load() != nil {
			(*o.front.Load())(w, r, backend)
		} else {
			backend.ServeHTTP(w, r)
		}
	}))
	t.Cleanup(server.Close)
	o.url = server.URL
	return o
}

func (o *origin) interpose(f front) { o.front.Store(&f) }

func (o *origin) git(args ...string) string { return must(rig.Git(o.dir, args...)) }

func (o *origin) commit(files map[string]string) string {
	check(rig.WriteFiles(o.dir, files))
	o.git("add", "--all")
	o.git("commit", "--quiet", "--message", "A change")
	return o.git("rev-parse", "HEAD")
}

func (o *origin) overHTTP() forge.Remote {
	return forge.Remote{URL: o.url, DefaultRef: "HEAD", ObjectFormat: o.format, Credential: forge.FixedToken(token)}
}

func (o *origin) onDisk() forge.Remote {
	return forge.Remote{URL: filepath.Join(o.dir, ".git"), DefaultRef: trunk, ObjectFormat: o.format}
}

type mirror struct {
	*git.Mirror
	t *testing.T
}

func newMirror(t *testing.T, remote forge.Remote) mirror {
	m := must(git.OpenMirror(t.Context(), filepath.Join(t.TempDir(), "mirror.git"), remote, tools.Env(t)))
	t.Cleanup(m.Close)
	return mirror{m, t}
}

func (m mirror) tip() string { return must(m.Fetch(m.t.Context()))[git.DefaultTip] }

func (m mirror) change(parent, path string) string {
	return must(m.CommitFiles(m.t.Context(), parent, "A change\n", git.File{Path: path, Content: []byte(path)}))
}

func (m mirror) git(args ...string) string { return must(rig.Git(m.Dir, args...)) }

// eachWay runs a test over HTTP and on disk, with both kinds of object name.
func eachWay(t *testing.T, test func(t *testing.T, o *origin, remote forge.Remote)) {
	t.Parallel()
	for _, format := range []string{"sha1", "sha256"} {
		for way, remote := range map[string]func(*origin) forge.Remote{"http": (*origin).overHTTP, "disk": (*origin).onDisk} {
			t.Run(way+"-"+format, func(t *testing.T) {
				o := newOrigin(t, format)
				test(t, o, remote(o))
			})
		}
	}
}

func equal[T comparable](t *testing.T, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s: got %v, want %v", what, got, want)
	}
}

func failsWith(t *testing.T, err error, want string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), want) {
		t.Errorf("got the error %v, want one with %q", err, want)
	}
}

func check(err error) {
	if err != nil {
		panic(fmt.Sprint("setting up: ", err))
	}
}

func must[T any](value T, err error) T {
	check(err)
	return value
}
