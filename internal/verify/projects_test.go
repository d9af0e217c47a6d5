package verify

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"compress/gzip"
	"crypto/sha256"
	"crypto/sha512"
	"encoding/base64"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/andon/andon/internal/sandbox"
	"github.com/andon/andon/test/tools"
)

// Each test here takes a real toolchain under HOME and a dependency from a
// loopback registry through discovery, setup, the agent's view and the checks.
// It then reuses the warm cache to compare real failures.

func TestGoModule(t *testing.T) {
	t.Parallel()
	m := newMachine(t)
	goroot := m.host(tools.Program(t, "go"), "env", "GOROOT")
	// Hard links make the copy quick, where they are allowed.
	m.host("/bin/sh", "-c", `mkdir sdk; cp -RLl "$0" sdk/go 2>/dev/null || { rm -rf sdk/go; cp -RL "$0" sdk/go && chmod -R u+w sdk/go; }`, goroot)
	m.onPath("sdk/go/bin")
	tools.WarmGoCache(t, filepath.Join(m.cache, "go-build"))

	const manifest = "module example.test/dep\n"
	module := files{"example.test/dep@v1.0.0/go.mod": manifest, "example.test/dep@v1.0.0/dep.go": "package dep\nconst Answer = 42\n"}
	downloads := m.registry("GOPROXY", func(string) files {
		return files{"/example.test/dep/@v/v1.0.0.info": `{"Version":"v1.0.0"}`, "/example.test/dep/@v/v1.0.0.mod": manifest, "/example.test/dep/@v/v1.0.0.zip": module.zip(t)}
	})
	project := func(before, name, want string) files {
		return files{
			"go.mod": "module example.test/app\ngo 1.22\nrequire example.test/dep v1.0.0\n",
			"go.sum": "example.test/dep v1.0.0 " + module.goSum() + "\nexample.test/dep v1.0.0/go.mod " + files{"go.mod": manifest}.goSum() + "\n",
			"a_test.go": fmt.Sprintf(`package app
				import ("testing"; "example.test/dep")
				%s
				func Test%s(t *testing.T) {
					if want := %s; dep.Answer != want { t.Errorf("got %%d, want %%d (%%p in %%s)", dep.Answer, want, t, t.TempDir()) }
				}`, before, name, want),
		}
	}
	m.builds(project("", "Answer", "42"), "go test ./...", downloads)
	m.tellsFailuresApart(project, "\nfunc TestNoError(t *testing.T) {}\n")
}

func TestNpmPackage(t *testing.T) {
	t.Parallel()
	m := newMachine(t)
	node := m.host(tools.Program(t, "node"), "-p", "process.execPath")
	npm, err := filepath.EvalSymlinks(tools.Program(t, "npm"))
	must(t, err)
	m.host("/bin/sh", "-ec", `mkdir -p .nvm/versions/node/v0; cd .nvm/versions/node/v0; mkdir -p bin lib/node_modules
		ln "$0" bin/node 2>/dev/null || cp "$0" bin/node
		cp -RL "$1" lib/node_modules/npm; ln -s ../lib/node_modules/npm/bin/npm-cli.js bin/npm`, node, filepath.Dir(filepath.Dir(npm)))
	m.onPath(".nvm/versions/node/v0/bin")

	tarball := files{"package/package.json": `{"name":"dep","version":"1.0.0"}`, "package/index.js": "exports.answer = 42"}.tgz(t)
	sum := sha512.Sum512([]byte(tarball))
	downloads := m.registry("npm_config_registry", func(url string) files {
		return files{"/dep.tgz": tarball, "/dep": fmt.Sprintf(`{"name":"dep","dist-tags":{"latest":"1.0.0"},"versions":{"1.0.0":
			{"name":"dep","version":"1.0.0","dist":{"tarball":"%s/dep.tgz","integrity":"sha512-%s"}}}}`, url, base64.StdEncoding.EncodeToString(sum[:]))}
	})
	project := func(before, name, want string) files {
		return files{
			"package.json": `{"scripts": {"test": "node --test"}, "dependencies": {"dep": "1"}}`,
			"a.test.js": fmt.Sprintf(`const test = require('node:test'), assert = require('node:assert')
				%s
				test('%s', () => assert.deepStrictEqual({answer: require('dep').answer}, {answer: %s}))`, before, name, want),
		}
	}
	const passing = "\ntest('reports no error', () => {})\n"
	m.builds(project("", "Answer", "42"), "npm test", downloads)
	// Which reporter is the default depends on the version of Node.
	for _, reporter := range []string{"tap", "spec"} {
		m.cfg.Setup.Commands = []string{"mkdir -p node_modules; echo 'exports.answer = 42' > node_modules/dep.js"}
		m.cfg.Verify.Commands = []string{"node --test --test-reporter=" + reporter}
		m.tellsFailuresApart(project, passing)
	}
}

func TestPythonProject(t *testing.T) {
	t.Parallel()
	m := newMachine(t)
	python := m.host(tools.Program(t, "python3"), "-c", "import sys; print(sys.executable)")
	if check := exec.Command(python, "-I", "-c", "import ensurepip"); check.Run() != nil {
		tools.Missing(t, "python3-venv")
	}
	// A virtual environment is a Python under HOME, with the real one behind it.
	m.host(python, "-m", "venv", "--without-pip", "pythons/3")
	m.onPath("pythons/3/bin")

	wheel := files{
		"dep.py":                     "answer = 42\n",
		"dep-1.0.dist-info/METADATA": "Metadata-Version: 2.1\nName: dep\nVersion: 1.0\n",
		"dep-1.0.dist-info/WHEEL":    "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n",
		"dep-1.0.dist-info/RECORD":   "",
	}.zip(t)
	downloads := m.registry("PIP_INDEX_URL", func(url string) files {
		// pip caches nothing from plain HTTP unless the host is trusted.
		m.environ = append(m.environ, "PIP_TRUSTED_HOST="+strings.TrimPrefix(url, "http://"))
		return files{"/dep/": `<!DOCTYPE html><a href="/dep-1.0-py3-none-any.whl">dep</a>`, "/dep-1.0-py3-none-any.whl": wheel}
	})
	project := func(before, name, want string) files {
		return files{
			"requirements.txt": "dep\n",
			"tests/test_a.py":  fmt.Sprintf("import unittest, dep\nclass A(unittest.TestCase):\n%s\n  def test_%s(self):\n    self.assertEqual(dep.answer, %s, object())\n", before, name, want),
		}
	}
	m.builds(project("", "Answer", "42"), "python3 -c 'import dep'", downloads)
	m.cfg.Setup.Commands = []string{"echo 'answer = 42' > dep.py"}
	m.tellsFailuresApart(project, "\n  def test_no_error(self): pass\n")
}

// builds proves that setup leaves nothing to commit, that an agent can then run
// agentCommand, and that a clean checkout passes without another download.
func (m *machine) builds(project files, agentCommand string, downloads *atomic.Int32) {
	m.t.Helper()
	git := tools.Program(m.t, "git")
	place := m.checkout(project)
	m.host("/bin/sh", "-ec", `cd "$1"; "$0" init -q; "$0" add .`, git, place.Dir)
	setup, err := m.runner().Setup(m.t.Context(), Discover(os.DirFS(place.Dir), m.cfg), place, &m.log)
	if err != nil || len(setup.Checks) > 0 {
		m.t.Fatalf("setup: %v\n%s", err, m.log.String())
	}
	if left := m.host(git, "-C", place.Dir, "ls-files", "--others", "--modified", "--exclude-standard"); left != "" {
		m.t.Errorf("setup left files to commit:\n%s", left)
	}
	if exit, err := m.box().Run(m.t.Context(), sandbox.Command{Place: place, Argv: []string{"sh", "-c", agentCommand}, Stdout: &m.log, Stderr: &m.log}); err != nil || exit.Code != 0 {
		m.t.Fatalf("the agent's command: %v\n%s", err, m.log.String())
	}
	result := m.verify(project)
	if len(result.Checks) != 1 || result.Failure() != nil || len(result.RefusedHosts) > 0 || downloads.Load() != 1 {
		m.t.Fatalf("got %+v after %d downloads\n%s", result, downloads.Load(), m.log.String())
	}
	if stuck := m.host("/bin/sh", "-c", `find "$0" -type d ! -perm -u+w`, m.cache); stuck != "" {
		m.t.Errorf("the cache cannot be removed:\n%s", stuck)
	}
}

func (m *machine) tellsFailuresApart(project func(before, name, want string) files, passingTest string) {
	m.t.Helper()
	base := m.failure(project("", "Answer", "41"))
	if base.Setup || !strings.Contains(base.Output, "41") {
		m.t.Fatalf("got %+v", base)
	}
	if moved := m.failure(project(passingTest, "Answer", "41")); moved.Fingerprint != base.Fingerprint {
		m.t.Errorf("these should be alike:\n%s\n\n%s", base.Output, moved.Output)
	}
	for _, other := range []files{project("", "Other", "41"), project("", "Answer", "40")} {
		if changed := m.failure(other); changed.Fingerprint == base.Fingerprint {
			m.t.Errorf("these should differ:\n%s\n\n%s", base.Output, changed.Output)
		}
	}
}

// host runs a program outside the sandbox, in the made-up HOME.
func (m *machine) host(program string, args ...string) string {
	m.t.Helper()
	cmd := exec.Command(program, args...)
	cmd.Dir, cmd.Env, cmd.Stderr = m.home, tools.Env(m.t, "GOTOOLCHAIN=local"), m.t.Output()
	output, err := cmd.Output()
	must(m.t, err)
	return strings.TrimSpace(string(output))
}

func (m *machine) onPath(dir string) {
	m.environ[1] = "PATH=" + filepath.Join(m.home, dir) + ":" + strings.TrimPrefix(m.environ[1], "PATH=")
}

// registry serves pages, names itself in variable, and counts archives fetched.
func (m *machine) registry(variable string, pages func(url string) files) *atomic.Int32 {
	var downloads atomic.Int32
	server := httptest.NewUnstartedServer(nil)
	url := "http://" + server.Listener.Addr().String()
	content := pages(url)
	server.Config.Handler = http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		page, ok := content[r.URL.Path]
		if !ok {
			http.NotFound(w, r)
			return
		}
		if slices.Contains([]string{".zip", ".tgz", ".whl"}, filepath.Ext(r.URL.Path)) {
			downloads.Add(1)
		}
		w.Header().Set("Cache-Control", "max-age=3600")
		_, _ = io.WriteString(w, page)
	})
	server.Start()
	m.t.Cleanup(server.Close)
	m.environ = append(m.environ, variable+"="+url)
	return &downloads
}

func (f files) zip(t *testing.T) string {
	var b bytes.Buffer
	w := zip.NewWriter(&b)
	for name, text := range f {
		entry, err := w.Create(name)
		must(t, err)
		_, err = io.WriteString(entry, text)
		must(t, err)
	}
	must(t, w.Close())
	return b.String()
}

func (f files) tgz(t *testing.T) string {
	var b bytes.Buffer
	compressed := gzip.NewWriter(&b)
	w := tar.NewWriter(compressed)
	for name, text := range f {
		must(t, w.WriteHeader(&tar.Header{Name: name, Mode: 0o644, Size: int64(len(text))}))
		_, err := io.WriteString(w, text)
		must(t, err)
	}
	must(t, w.Close())
	must(t, compressed.Close())
	return b.String()
}

// goSum is the hash of these files as go.sum records it.
func (f files) goSum() string {
	sum := sha256.New()
	for _, name := range slices.Sorted(maps.Keys(f)) {
		fmt.Fprintf(sum, "%x  %s\n", sha256.Sum256([]byte(f[name])), name)
	}
	return "h1:" + base64.StdEncoding.EncodeToString(sum.Sum(nil))
}
