package store_test

import (
	"bytes"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/andon/andon/internal/config"
	"github.com/andon/andon/internal/forge"
	"github.com/andon/andon/internal/git"
	"github.com/andon/andon/internal/item"
	"github.com/andon/andon/internal/store"
	"github.com/andon/andon/test/rig"
	"github.com/andon/andon/test/tools"
)

const (
	live    = "refs/andon/issue/1"
	archive = "refs/andon/archive"
	shared  = "refs/andon/shared"
	branch  = "andon/impl/1-work"
)

var today = time.Date(2026, 3, 4, 12, 0, 0, 0, time.UTC)

// remote is a repository served by git's own HTTP backend.
type remote struct {
	t        *testing.T
	dir, url string
	base     string

	mu sync.Mutex
	// gateways stand in front of the next pushes, one each.
	gateways []gateway
}

// gateway answers a push. Calling forward makes it take effect.
type gateway func(w http.ResponseWriter, forward func(http.ResponseWriter))

func newRemote(t *testing.T) *remote {
	t.Parallel()
	local := must(rig.NewLocal(t.TempDir(), map[string]string{"code.txt": "code\n"}))
	r := &remote{t: t, dir: local.GitDir()}
	r.base = r.git("rev-parse", "HEAD")
	backend := must(rig.GitBackend(r.dir))
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		body := must(io.ReadAll(request.Body))
		request = request.Clone(t.Context())
		request.Body = io.NopCloser(bytes.NewReader(body))
		forward := func(w http.ResponseWriter) { backend.ServeHTTP(w, request) }
		if gate := r.gatewayFor(request); gate != nil {
			gate(w, forward)
		} else {
			forward(w)
		}
	}))
	t.Cleanup(server.Close)
	r.url = server.URL + "/"
	return r
}

func (r *remote) interpose(gateways ...gateway) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.gateways = gateways
}

func (r *remote) gatewayFor(request *http.Request) (next gateway) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if strings.HasSuffix(request.URL.Path, "/git-receive-pack") && len(r.gateways) > 0 {
		next, r.gateways = r.gateways[0], r.gateways[1:]
	}
	return next
}

func (r *remote) git(args ...string) string { return must(rig.Git(r.dir, args...)) }

func (r *remote) refs() string { return r.git("for-each-ref") }

// machine is one run's store, on a disk of its own.
type machine struct {
	*store.Store
	t      *testing.T
	mirror *git.Mirror
}

func (r *remote) machine() machine {
	t := r.t
	mirror := must(git.OpenMirror(t.Context(), filepath.Join(t.TempDir(), "mirror.git"), forge.Remote{URL: r.url, DefaultRef: "HEAD"}, tools.Env(t)))
	return machine{Store: store.New(mirror), t: t, mirror: mirror}
}

func (m machine) view(issue int) *store.View {
	return must(m.Fetch(m.t.Context(), store.Scope{Issue: issue, Archive: true}))
}

// put saves an update over whatever is there.
func (m machine) put(update store.Update) *store.View {
	return must(m.Save(m.t.Context(), m.view(update.Ledger.Issue), update))
}

// commit makes a commit that exists on this machine alone.
func (m machine) commit(parent, path, content string) string {
	m.view(0)
	return must(m.mirror.CommitFiles(m.t.Context(), parent, "A change\n", git.File{Path: path, Content: []byte(content)}))
}

// overwrite changes one file of a ref, as any writer could. Nil removes it.
func (m machine) overwrite(ref, path string, content []byte) {
	old := must(m.mirror.Fetch(m.t.Context(), ref))[ref]
	commit := must(m.mirror.CommitFiles(m.t.Context(), old, "By hand\n", git.File{Path: path, Content: content}))
	check(m.mirror.Push(m.t.Context(), []git.RefMove{{Ref: ref, Old: old, New: commit}}))
}

func started(issue int) item.Ledger {
	return item.Ledger{Format: item.Format, Issue: issue, Slug: "work", Base: rig.DefaultBranch}.With(said("start"))
}

func said(id string) item.Entry {
	return item.Entry{At: today, Signal: &item.Signal{ID: id, Verb: item.Reply, At: today}}
}

func reserved(dollars float64) item.Entry {
	return item.Entry{At: today, Call: &item.Call{ID: 1, Stage: config.StageTriage, ReservedUSD: dollars}}
}

func wrote(commit, base string) item.Entry {
	return item.Entry{At: today, Call: &item.Call{
		ID: 2, Stage: config.StageImplement, Outcome: item.Answered,
		Authored: &item.Authored{Title: "feat: work"}, Change: &item.Change{Commit: commit, Parent: base, Base: base},
	}}
}

func publishing(l item.Ledger, old, commit string) store.Update {
	return store.Update{
		Ledger:   l.With(item.Entry{At: today, Published: &item.Published{Phase: item.Implementation, Commit: commit}}),
		Branches: []git.RefMove{{Ref: branch, Old: old, New: commit}},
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
