// Package faults runs the real program as workflow runs on empty disks, disturbs
// it, and requires it to end where an undisturbed run does.
//
// routes_test.go has the routes as data. A route that is added there gets every
// fault at every request, and the tests of events and races.
package faults

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/andon/andon/test/tools"
)

// scratch holds the programs, and whatever a killed run leaves behind.
var scratch string

var cases, failures atomic.Int64

func TestMain(m *testing.M) {
	var err error
	if scratch, err = os.MkdirTemp("", "faults-"); err == nil {
		// Under root, Gitea runs as another user, from a folder in here.
		err = errors.Join(os.Chmod(scratch, 0o711), os.Setenv("TMPDIR", scratch))
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
	code := m.Run()
	_ = os.RemoveAll(scratch)
	fmt.Printf("faults: %d cases, %d failed\n", cases.Load(), failures.Load())
	os.Exit(code)
}

// build leaves the race detector out, which would multiply the cost of every
// case. GOFLAGS=-overlay=FILE tests a changed program.
var build = sync.OnceValue(func() error {
	// go test caches a result until something that the test has read changes.
	for _, source := range []string{"cmd", "internal"} {
		if err := filepath.WalkDir(filepath.Join(tools.Root(), source), func(_ string, _ fs.DirEntry, err error) error { return err }); err != nil {
			return err
		}
	}
	cmd := exec.Command("go", "build", "-race=false", "-buildvcs=false", "-o", scratch, "./cmd/andon", "./test/faults/agent")
	cmd.Dir = tools.Root()
	if out, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("%w\n%s", err, out)
	}
	return nil
})

func program(t *testing.T, name string) string {
	t.Helper()
	check(t, build())
	return filepath.Join(scratch, name)
}

// crowd runs subtests side by side. They outnumber the processors, since a case
// spends much of its time waiting: between retries, or for a lease to run out.
type crowd struct {
	t       *testing.T
	slots   chan struct{}
	running sync.WaitGroup
}

func newCrowd(t *testing.T) *crowd {
	t.Parallel()
	return &crowd{t: t, slots: make(chan struct{}, 3*runtime.GOMAXPROCS(0))}
}

func (c *crowd) run(name string, test func(*testing.T)) {
	c.running.Go(func() {
		c.slots <- struct{}{}
		defer func() { <-c.slots }()
		c.t.Run(name, test)
	})
}

func (c *crowd) wait() { c.running.Wait() }

// count adds a test to the number of cases that is printed at the end.
func count(t *testing.T) { countAs(t, 1) }

func countAs(t *testing.T, n int) {
	cases.Add(int64(n))
	t.Cleanup(func() {
		if t.Failed() {
			failures.Add(int64(n))
		}
	})
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
