package sandbox

import (
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/andon/andon/internal/config"
	"github.com/andon/andon/test/tools"
)

func TestMain(m *testing.M) {
	Init()
	if len(os.Args) == 4 && os.Args[1] == "stand-in" {
		standIn(os.Args[2] == "true", os.Args[3])
	}
	os.Exit(m.Run())
}

// standIn plays Andon, for tests of what its own process gives away.
func standIn(enabled bool, script string) {
	box := New(config.Sandbox{Enabled: enabled}, os.Environ())
	exit, err := box.Run(context.Background(), Command{Place: Place{Dir: "."}, Argv: []string{"sh", "-c", script}, Stdout: os.Stdout})
	if err != nil {
		fmt.Println(err)
	}
	syscall.Exit(exit.Code)
}

// TestAsOrdinaryUser repeats the suite without root, for which the kernel and
// bubblewrap behave differently.
func TestAsOrdinaryUser(t *testing.T) {
	if os.Getuid() != 0 {
		return // the suite itself is that run
	}
	tools.Program(t, "bwrap")
	tools.Program(t, "curl")
	dir, err := os.MkdirTemp("/tmp", "andon-user-")
	must(t, err)
	t.Cleanup(func() { os.RemoveAll(dir) })
	must(t, os.Chmod(dir, 0o755))
	self, err := os.Executable()
	must(t, err)
	program, err := os.ReadFile(self)
	must(t, err)
	// A process of its own writes the copy: one forked meanwhile would hold it open.
	write := exec.Command("/bin/sh", "-c", "cat > suite && chmod 755 suite")
	write.Dir, write.Env, write.Stdin = dir, tools.Env(t), strings.NewReader(string(program))
	must(t, write.Run())

	suite := exec.CommandContext(t.Context(), filepath.Join(dir, "suite"))
	suite.Dir, suite.Env = dir, []string{"PATH=/usr/bin:/bin:/usr/local/bin", "CI=true"}
	suite.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: 65534, Gid: 65534}}
	if output, err := suite.CombinedOutput(); err != nil {
		t.Fatalf("as uid 65534: %v\n%s", err, output)
	}
}

// world is a made-up machine: a HOME, a checkout and a cache.
type world struct {
	tb         testing.TB
	root, home string
	place      Place
	cfg        config.Sandbox
	environ    []string
}

func newWorld(tb testing.TB, enabled bool) *world {
	tb.Helper()
	root := realPath(tb.TempDir())
	w := &world{tb: tb, root: root, home: root + "/home", place: Place{Dir: root + "/work/checkout", Cache: root + "/work/cache"}, cfg: config.Sandbox{Enabled: enabled}}
	must(tb, os.MkdirAll(w.place.Dir, 0o755))
	must(tb, os.MkdirAll(w.home, 0o700))
	w.environ = []string{"HOME=" + w.home}
	w.setPath()
	return w
}

func (w *world) setPath(dirs ...string) {
	dirs = append(dirs, "/usr/bin", "/bin")
	if w.cfg.Enabled {
		dirs = append(dirs, filepath.Dir(tools.Program(w.tb, "bwrap")))
	}
	w.setenv("PATH=" + strings.Join(dirs, ":"))
}

func (w *world) setenv(entries ...string) { w.environ = append(w.environ, entries...) }

// write makes a file under the root, executable if it is a script.
func (w *world) write(name, text string) string {
	w.tb.Helper()
	path, mode := filepath.Join(w.root, name), os.FileMode(0o600)
	if strings.HasPrefix(text, "#!") {
		mode = 0o755
	}
	must(w.tb, os.MkdirAll(filepath.Dir(path), 0o755))
	must(w.tb, os.WriteFile(path, []byte(text), mode))
	return path
}

func (w *world) link(name, target string) string {
	w.tb.Helper()
	path := filepath.Join(w.root, name)
	must(w.tb, os.MkdirAll(filepath.Dir(path), 0o755))
	must(w.tb, os.Symlink(target, path))
	return path
}

func (w *world) run(ctx context.Context, cmd Command) (Exit, error) {
	cmd.Place = w.place
	return New(w.cfg, w.environ).Run(ctx, cmd)
}

// shell runs a script as cmd and returns all that it printed.
func (w *world) shell(cmd Command, script string) (string, Exit) {
	w.tb.Helper()
	var output strings.Builder
	cmd.Argv, cmd.Stdout, cmd.Stderr = []string{"sh", "-c", script}, &output, &output
	exit, err := w.run(w.tb.Context(), cmd)
	must(w.tb, err)
	return strings.TrimSpace(output.String()), exit
}

func (w *world) prints(script, want string) {
	w.tb.Helper()
	if got, _ := w.shell(Command{}, script); got != want {
		w.tb.Errorf("%s\n got: %q\nwant: %q", script, got, want)
	}
}

// cannotRead checks files that exist and that the test itself can read.
func (w *world) cannotRead(paths ...string) {
	w.tb.Helper()
	for _, path := range paths {
		_, err := os.ReadFile(path)
		must(w.tb, err)
	}
	w.prints("for f in "+strings.Join(paths, " ")+`; do test -e "$f" && cat "$f"; done; echo end`, "end")
}

func inBothModes(t *testing.T, test func(*testing.T, *world)) {
	t.Helper()
	t.Run("confined", func(t *testing.T) { test(t, newWorld(t, true)) })
	t.Run("unconfined", func(t *testing.T) { test(t, newWorld(t, false)) })
}

func says(text string) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { _, _ = io.WriteString(w, text+r.URL.Path) })
}

func serve(tb testing.TB, handler http.Handler) (url string, port int) {
	server := httptest.NewServer(handler)
	tb.Cleanup(server.Close)
	return server.URL, server.Listener.Addr().(*net.TCPAddr).Port
}

func must(tb testing.TB, err error) {
	tb.Helper()
	if err != nil {
		tb.Fatal(err)
	}
}
