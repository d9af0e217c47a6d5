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

// slowest start first, so that no processor waits on one of them at the end.
var slowest = []string{"./test/faults", "./test/scenario", "./test/e2e", "./internal/agent", "./internal/forge/gitea"}

// adapters spend their time in the programs and simulators that they talk to. Only
// the full suite gives them the race detector.
var adapters = []string{"/internal/agent", "/internal/forge/gitea", "/internal/forge/github"}

// racing are the scenarios in which Andon does the most at once. They run a second
// time, with the race detector in every process.
var racing = []string{"interrupt", "lenses", "lost_events", "review_fix", "saved_sigterm", "stop_running"}

// wholeSuite is the arguments of each go test. The packages under internal/ run
// Andon's code in the test's own process, and get the race detector. The suites
// under test/ start thousands of processes, which it would make far slower.
func wholeSuite(short bool) ([][]string, error) {
	// make lint has run go vet. Tests spend much of their time waiting, so they outnumber the processors.
	flags := []string{"-vet=off", "-timeout=30m", fmt.Sprint("-p=", runtime.NumCPU()+1), fmt.Sprint("-parallel=", 2*runtime.NumCPU())}
	// Only the plain pass is ever short: the flag would also thin the property tests.
	plain, race := slices.Concat(flags, []string{fmt.Sprint("-short=", short)}), slices.Concat(flags, []string{"-race"})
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
	for _, pkg := range slices.Concat(slowest, strings.Fields(string(out))) {
		if strings.Contains(pkg, "/internal/") && (!short || !slices.ContainsFunc(adapters, func(name string) bool { return strings.HasSuffix(pkg, name) })) {
			race = append(race, pkg)
		} else {
			plain = append(plain, pkg)
		}
	}
	return [][]string{plain, race, scenarios}, nil
}
