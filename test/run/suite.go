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

// adapters spend their time in the programs and simulators that they talk to. Only
// the full suite gives them the race detector.
var adapters = []string{"./internal/forge/gitea", "./internal/agent", "./internal/forge/github"}

// racing are the scenarios in which Andon does the most at once. They run a second
// time, with the race detector in every process.
var racing = []string{"interrupt", "lenses", "lost_events", "review_fix", "saved_sigterm", "stop_running"}

// lane is the arguments of each go test that follows another. Lanes run side by side.
type lane [][]string

// wholeSuite gives the race detector to the packages under internal/, which run
// Andon's code in the test's own process. The suites under test/ start thousands
// of processes, which it would make far slower.
func wholeSuite(short bool) ([]lane, error) {
	// make lint has run go vet. Tests spend much of their time waiting, so they outnumber the processors.
	flags := []string{"-vet=off", "-timeout=30m", fmt.Sprint("-parallel=", 2*runtime.NumCPU())}
	// Only the plain pass is ever short: the flag would also thin the property tests.
	plain := slices.Concat(flags, []string{fmt.Sprint("-short=", short)})
	race := slices.Concat(flags, []string{"-race", fmt.Sprint("-p=", max(1, runtime.NumCPU()/2))})
	scenarios := slices.Concat(race, []string{"./test/scenario", "-run=^TestGitHub$/^(" + strings.Join(racing, "|") + ")$"})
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
	// go test passes over a package that it has been given already.
	for _, pkg := range slices.Concat(slowest, adapters, strings.Fields(strings.ReplaceAll(string(out), module, "."))) {
		if strings.HasPrefix(pkg, "./internal/") && (!short || !slices.Contains(adapters, pkg)) {
			race = append(race, pkg)
		} else {
			plain = append(plain, pkg)
		}
	}
	return []lane{{plain}, {race, scenarios}}, nil
}
