package verify

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/andon/andon/internal/config"
	"github.com/andon/andon/internal/item"
	"github.com/andon/andon/internal/sandbox"
	"github.com/andon/andon/test/tools"
)

func TestMain(m *testing.M) {
	sandbox.Init()
	os.Exit(m.Run())
}

// files is a project, by path.
type files map[string]string

func (f files) write(t *testing.T, dir string) string {
	t.Helper()
	for name, text := range f {
		path := filepath.Join(dir, name)
		must(t, os.MkdirAll(filepath.Dir(path), 0o755))
		must(t, os.WriteFile(path, []byte(text), 0o755))
	}
	return dir
}

// machine is a made-up HOME and one item's cache.
type machine struct {
	t           *testing.T
	cfg         config.Config
	home, cache string
	environ     []string
	log         strings.Builder
}

func newMachine(t *testing.T) *machine {
	t.Helper()
	m := &machine{t: t, cfg: config.Default(), home: t.TempDir(), cache: t.TempDir()}
	m.environ = []string{"HOME=" + m.home, "PATH=" + m.home + "/bin:/usr/bin:/bin:" + filepath.Dir(tools.Program(t, "bwrap"))}
	return m
}

func (m *machine) box() *sandbox.Sandbox { return sandbox.New(m.cfg.Sandbox, m.environ) }

func (m *machine) runner() *Runner { return New(m.box(), m.cfg, m.environ) }

func (m *machine) checkout(project files) sandbox.Place {
	return sandbox.Place{Dir: project.write(m.t, m.t.TempDir()), Cache: m.cache}
}

// verify discovers a project's plan and runs it in a new checkout.
func (m *machine) verify(project files) item.Verification {
	m.t.Helper()
	place := m.checkout(project)
	result, err := m.runner().Verify(m.t.Context(), Discover(os.DirFS(place.Dir), m.cfg), place, &m.log, nil)
	must(m.t, err)
	return result
}

func (m *machine) failure(project files) item.Check {
	m.t.Helper()
	failure := m.verify(project).Failure()
	if failure == nil {
		m.t.Fatalf("nothing failed:\n%s", m.log.String())
	}
	return *failure
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
