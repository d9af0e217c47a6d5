// Run is the tests of `make test`; with "all", of `make test-all`; or with other
// arguments go test. It ends by naming each test that was skipped, which go test
// shows only among everything else under -v.
package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path"
	"slices"
	"strings"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/andon/andon/test/tools"
)

type event struct {
	Action, Package, Test, Output string
}

type tally struct {
	mu     sync.Mutex
	counts map[string]int
	skips  []string
}

func main() {
	if err := run(); err != nil {
		fmt.Fprintln(os.Stderr, "go test:", err)
		os.Exit(1)
	}
}

func run() (err error) {
	lanes := []lane{{os.Args[1:]}}
	if len(os.Args) == 1 || len(os.Args) == 2 && os.Args[1] == "all" {
		if lanes, err = wholeSuite(len(os.Args) == 1); err != nil {
			return err
		}
	}
	t := tally{counts: map[string]int{}}
	var running errgroup.Group
	for _, passes := range lanes {
		running.Go(func() (err error) {
			for _, args := range passes {
				err = errors.Join(err, t.goTest(args))
			}
			return err
		})
	}
	err = running.Wait()
	fmt.Printf("%s%d passed, %d failed, %d skipped\n", strings.Join(t.skips, ""), t.counts["pass"], t.counts["fail"], t.counts["skip"])
	return err
}

func (t *tally) goTest(args []string) error {
	cmd := exec.Command("go", append([]string{"test", "-json"}, args...)...)
	// The compiler, the linker and the simulator all trade memory for time well.
	cmd.Stderr, cmd.Env = os.Stderr, append(os.Environ(), tools.Cgo(slices.Contains(args, "-race")), "GORACE=atexit_sleep_ms=0", "GOGC=400")
	out, err := cmd.StdoutPipe()
	if err != nil {
		return err
	}
	if err := cmd.Start(); err != nil {
		return err
	}
	output := map[string][]string{}
	for decoder := json.NewDecoder(out); decoder.More(); {
		var e event
		if err := decoder.Decode(&e); err != nil {
			return err
		}
		t.take(e, output)
	}
	// A panic or a time-out leaves tests that never ended.
	for _, lines := range output {
		fmt.Print(strings.Join(lines, ""))
	}
	return cmd.Wait()
}

// take counts an event. A test's output is held until it has failed.
func (t *tally) take(e event, output map[string][]string) {
	t.mu.Lock()
	defer t.mu.Unlock()
	name := e.Package + "." + e.Test
	switch {
	case e.Test == "":
		if e.Output != "PASS\n" && !strings.HasPrefix(e.Output, "?") {
			fmt.Print(e.Output)
		}
	case e.Action == "output":
		output[name] = append(output[name], e.Output)
	case e.Action == "pass", e.Action == "fail", e.Action == "skip":
		t.counts[e.Action]++
		if lines := output[name]; e.Action == "fail" {
			fmt.Print(strings.Join(lines, ""))
		} else if e.Action == "skip" && len(lines) > 1 {
			t.skips = append(t.skips, fmt.Sprintf("skipped %s.%s: %s\n", path.Base(e.Package), e.Test, strings.TrimSpace(lines[len(lines)-2])))
		}
		delete(output, name)
	}
}
