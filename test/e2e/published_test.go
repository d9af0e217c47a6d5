package e2e

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"crypto/sha256"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/andon/andon/test/rig"
	"github.com/andon/andon/test/tools"
)

const archiveName = "andon_" + runtime.GOOS + "_" + runtime.GOARCH + ".tar.gz"

// published is the Action as a runner fetches it. Its source is a small stand-in
// for Andon's, so that a build is quick and can be told from a download.
type published struct {
	t   *testing.T
	dir string

	unreachable atomic.Bool
	archive     atomic.Pointer[[]byte]
}

func newPublished(t *testing.T) *published {
	p := &published{t: t, dir: t.TempDir()}
	must(t, os.CopyFS(filepath.Join(p.dir, "action"), os.DirFS(filepath.Join(tools.Root(), "action"))))
	must(t, os.RemoveAll(filepath.Join(p.dir, "action", "release.txt")))
	must(t, rig.WriteFiles(p.dir, map[string]string{
		"action.yml": read(t, tools.Root(), "action.yml"), "go.mod": "module andon.test\n\ngo 1.22\n", "go.sum": "", "internal/README": "",
		"cmd/andon/main.go": "package main\n\nfunc main() { println(\"built from source\") }\n",
	}))
	return p
}

// release serves an archive of the program, and records it as `make release` does.
func (p *published) release(program string) {
	t := p.t
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Authorization") != "" {
			t.Error("the download carried a credential")
		}
		switch archive := p.archive.Load(); {
		case p.unreachable.Load():
			panic(http.ErrAbortHandler)
		case r.URL.Path == "/v1.0.0/"+archiveName:
			http.Redirect(w, r, "/storage", http.StatusFound)
		case r.URL.Path == "/storage" && archive != nil:
			_, _ = w.Write(*archive)
		default:
			http.NotFound(w, r)
		}
	}))
	t.Cleanup(server.Close)
	describe := exec.Command("bash", filepath.Join(p.dir, "action", "install.sh"), "describe", server.URL+"/v1.0.0", "-")
	describe.Stdin = strings.NewReader(fmt.Sprintf("%064d  andon_plan9_386.tar.gz\n%x  %s\n", 0, sha256.Sum256(p.serve(program)), archiveName))
	record, err := describe.Output()
	must(t, err)
	must(t, rig.WriteFiles(p.dir, map[string]string{"action/release.txt": string(record)}))
}

// serve replaces the release's archive.
func (p *published) serve(program string) []byte {
	var buffer bytes.Buffer
	zipped, _ := gzip.NewWriterLevel(&buffer, gzip.NoCompression)
	writer := tar.NewWriter(zipped)
	must(p.t, writer.WriteHeader(&tar.Header{Name: "andon", Mode: 0o755, Size: int64(len(program))}))
	_, err := writer.Write([]byte(program))
	must(p.t, err)
	must(p.t, writer.Close())
	must(p.t, zipped.Close())
	archive := buffer.Bytes()
	p.archive.Store(&archive)
	return archive
}

// withGo is the variables that give a child this test's Go and caches, and no network.
func withGo(t *testing.T, path string) []string {
	out, err := exec.Command("go", "env", "GOROOT", "GOCACHE", "GOMODCACHE").Output()
	must(t, err)
	folders := strings.Split(string(out), "\n")
	return []string{"PATH=" + filepath.Join(folders[0], "bin") + ":" + path, "GOCACHE=" + folders[1], "GOMODCACHE=" + folders[2], "GOPROXY=off"}
}

func read(t *testing.T, path ...string) string {
	t.Helper()
	content, err := os.ReadFile(filepath.Join(path...))
	must(t, err)
	return string(content)
}
