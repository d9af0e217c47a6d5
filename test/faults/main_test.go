// Package faults runs the real program as workflow runs on empty disks, disturbs
// it, and requires it to end where an undisturbed run does.
//
// routes_test.go has the routes as data. A route that is added there gets every
// fault at every request, and the tests of events and races.
package faults

import (
	"errors"
	"fmt"
	"os"
	"runtime"
	"sync"
	"sync/atomic"
	"testing"
)

// scratch holds whatever a killed run leaves behind.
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
