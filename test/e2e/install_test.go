package e2e

import (
	"archive/tar"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/andon/andon/internal/agent/claude"
	"github.com/andon/andon/test/model"
	"github.com/andon/andon/test/rig"
	"github.com/andon/andon/test/tools"
)

// registry is an npm registry that has the pinned Claude Code and nothing else.
type registry struct {
	dir       string
	open      atomic.Bool
	downloads atomic.Int32
}

func (reg *registry) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	name := "@anthropic-ai/" + filepath.Base(reg.dir)
	switch {
	case !reg.open.Load():
		http.NotFound(w, r)
	case r.URL.Path == "/"+name:
		w.Header().Set("Content-Type", "application/json")
		fmt.Fprintf(w, `{"name": %[1]q, "versions": {%[2]q: {"name": %[1]q, "version": %[2]q, "dist": {"tarball": "http://%[3]s/package.tgz"}}}}`, name, claude.Version, r.Host)
	case r.URL.Path == "/package.tgz":
		reg.downloads.Add(1)
		if reg.pack(w) != nil {
			panic(http.ErrAbortHandler)
		}
	default:
		http.NotFound(w, r)
	}
}

func (reg *registry) pack(w io.Writer) error {
	zipped, _ := gzip.NewWriterLevel(w, gzip.NoCompression)
	archive := tar.NewWriter(zipped)
	for _, name := range []string{"package.json", "claude"} {
		file, err := os.Open(filepath.Join(reg.dir, name))
		if err != nil {
			return err
		}
		defer file.Close()
		info, err := file.Stat()
		if err != nil {
			return err
		}
		if err := archive.WriteHeader(&tar.Header{Name: "package/" + name, Mode: int64(info.Mode().Perm()), Size: info.Size()}); err != nil {
			return err
		}
		if _, err := io.Copy(archive, file); err != nil {
			return err
		}
	}
	return errors.Join(archive.Close(), zipped.Close())
}

func TestActionInstallsThePinnedEngine(t *testing.T) {
	w := newWorld(t, implementing(greet))
	// Even a system folder may hold a developer's own claude.
	path := t.TempDir()
	for _, name := range []string{"git", "bwrap", "sh", "node", "npm"} {
		must(t, os.Symlink(tools.Program(t, name), filepath.Join(path, name)))
	}
	packages := &registry{dir: filepath.Dir(tools.Claude(t))}
	server := httptest.NewServer(packages)
	defer server.Close()
	w.setenv("PATH="+path, "npm_config_registry="+server.URL, "npm_config_update_notifier=false", "INPUT_ANTHROPIC_API_KEY="+model.Key)
	site := w.github(configured(oneLens))
	runner := rig.Runner{Site: site, Program: w.program, Env: w.env}
	_, err := site.As(rig.Maintainer).OpenIssue("Add a greeting", "")
	must(t, err)
	opened := site.Events()[0]

	run, err := runner.Handle(opened)
	must(t, err)
	if run.Exit != 2 || run.Outputs["result"] != "error" {
		t.Fatalf("with no package to be had: exit %d with %v\n%s", run.Exit, run.Outputs, run.Log)
	}
	shows(t, run.Summary, `install @anthropic-ai/claude-code.*@`+claude.Version, `Put claude on the runner's PATH`)

	// Running the job again is enough.
	packages.open.Store(true)
	run, err = runner.Handle(opened)
	must(t, err)
	if run.Outputs["state"] != "review-approved" {
		t.Fatalf("exit %d with %v\n%s", run.Exit, run.Outputs, run.Log)
	}
	if agent := w.model.Requests()[0].Header.Get("User-Agent"); !strings.Contains(agent, claude.Version) {
		t.Errorf("the model was called by %s", agent)
	}

	// A run that needs no agent installs none.
	must(t, site.As(rig.Maintainer).Merge(2))
	runs, err := runner.Deliver()
	must(t, err)
	if n := packages.downloads.Load(); n != 1 || runs[0].Outputs["state"] != "done" {
		t.Errorf("%d downloads and %v, want 1 and done", n, runs[0].Outputs)
	}
}
