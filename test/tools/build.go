package tools

import (
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"runtime/debug"
	"slices"
	"sync"
	"testing"

	"github.com/gofrs/flock"
)

var builds sync.Map

// Andon is the path of the built program.
func Andon(tb testing.TB) string {
	tb.Helper()
	return Build(tb, "cmd/andon")
}

// AndonAsTested is Andon, with the race detector if the test has it.
func AndonAsTested(tb testing.TB) string {
	tb.Helper()
	if info, _ := debug.ReadBuildInfo(); slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"}) {
		return buildOnce(tb, "cmd/andon", "race", true)
	}
	return Andon(tb)
}

// Build is the path of one of the project's programs, alone in its folder. It has
// no race detector, which would multiply the cost of every process. All suites
// share one copy, which go build links again only when the source has changed.
func Build(tb testing.TB, pkg string) string {
	tb.Helper()
	return buildOnce(tb, pkg, pkg, false)
}

func buildOnce(tb testing.TB, pkg, folder string, race bool) string {
	tb.Helper()
	program := filepath.Join(Root(), ".build", folder, filepath.Base(pkg))
	once, _ := builds.LoadOrStore(program, sync.OnceValue(func() error { return build(pkg, program, race) }))
	if err := once.(func() error)(); err != nil {
		tb.Fatalf("build %s: %v", pkg, err)
	}
	return program
}

// Cgo is off as in a release, unless the race detector needs it. Builds that agree on this share their compiling.
func Cgo(race bool) string {
	if race {
		return "CGO_ENABLED=1"
	}
	return "CGO_ENABLED=0"
}

func build(pkg, program string, race bool) error {
	// go test caches a result until something that the test has read changes.
	for _, source := range []string{pkg, "internal", "go.mod"} {
		if err := filepath.WalkDir(filepath.Join(Root(), source), func(_ string, _ fs.DirEntry, err error) error { return err }); err != nil {
			return err
		}
	}
	if err := os.MkdirAll(filepath.Dir(program), 0o755); err != nil {
		return err
	}
	lock := flock.New(filepath.Dir(program) + ".lock")
	if err := lock.Lock(); err != nil {
		return err
	}
	defer lock.Close()
	cmd := exec.Command("go", "build", fmt.Sprint("-race=", race), "-buildvcs=false", "-ldflags=-s -w", "-o", program, "./"+pkg)
	cmd.Dir, cmd.Env = Root(), append(os.Environ(), Cgo(race))
	if out, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("%w\n%s", err, out)
	}
	return nil
}
