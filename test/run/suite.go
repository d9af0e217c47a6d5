package main

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
)

const module = "github.com/andon/andon"

// slowest start first, so that no processor waits on one of them at the end.
var slowest = []string{"./test/scenario", "./test/faults", "./test/server", "./test/e2e"}

// Only the full suite gives these the race detector. Adapters spend their time in the
// programs and simulators that they talk to, and the others start no goroutine.
var (
	adapters   = []string{"forge/gitea", "agent", "forge/github"}
	sequential = []string{"flow", "item", "text", "health", "config", "review", "render", "lessons", "evals", "workflow"}
)

// racing are the scenarios in which Andon does the most at once. They run a second
// time, with the race detector in every process.
var racing = []string{"interrupt", "lenses", "lost_events", "review_fix", "saved_sigterm", "stop_running"}

// lane is the arguments of each go test that follows another. Lanes run side by side.
type lane [][]string

// wholeSuite gives the race detector to the packages under internal/, which run
// Andon's code in the test's own process. The suites under test/ start thousands
// of processes, which it would make far slower.
func wholeSuite(short bool) ([]lane, error) {
	for _, name := range racing {
		if found, _ := filepath.Glob(filepath.Join("test", "scenario", "testdata", "*", name+".txtar")); len(found) == 0 {
			return nil, fmt.Errorf("there is no scenario %s to run with the race detector", name)
		}
	}
	list := exec.Command("go", "list", "./...")
	list.Stderr = os.Stderr
	out, err := list.Output()
	if err != nil {
		return nil, err
	}

	// make lint has run go vet. Tests spend much of their time waiting, so they outnumber the processors.
	flags := []string{"-vet=off", "-timeout=30m", fmt.Sprint("-parallel=", 2*runtime.NumCPU())}
	// go test passes over a package that it is given twice.
	suites := slices.Concat(flags, []string{fmt.Sprint("-short=", short)}, slowest)
	// These are never short, which would thin the property tests.
	beside := slices.Concat(flags, []string{fmt.Sprint("-p=", max(1, runtime.NumCPU()/2))})
	var plain, race []string
	for pkg := range strings.FieldsSeq(strings.ReplaceAll(string(out), module, ".")) {
		switch name, internal := strings.CutPrefix(pkg, "./internal/"); {
		case !internal, short && slices.Contains(adapters, name):
			suites = append(suites, pkg)
		case short && slices.Contains(sequential, name):
			plain = append(plain, pkg)
		default:
			race = append(race, pkg)
		}
	}
	rest := lane{
		slices.Concat(beside, []string{"-race"}, race),
		slices.Concat(beside, []string{"-race", "./test/scenario", "-run=^TestGitHub$/^(" + strings.Join(racing, "|") + ")$"}),
	}
	if len(plain) > 0 {
		rest = slices.Insert(rest, 0, slices.Concat(beside, plain))
	}
	return []lane{{suites}, rest}, nil
}
