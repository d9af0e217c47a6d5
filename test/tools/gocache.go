package tools

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/gofrs/flock"
)

// WarmGoCache fills a new folder with a Go build cache that has what a small test
// needs of the standard library. Compiling that would be most of such a test.
func WarmGoCache(tb testing.TB, dir string) {
	tb.Helper()
	kept := filepath.Join(Root(), ".tools", "go-cache")
	lock := flock.New(kept + ".lock")
	if err := lock.Lock(); err != nil {
		tb.Fatal(err)
	}
	defer lock.Close()
	warm := exec.Command("/bin/sh", "-ec", `
		echo 'module warm' >go.mod
		printf 'package warm\nimport (_ "fmt"; _ "testing")\n' >warm_test.go
		"$0" vet; "$0" test`, Program(tb, "go"))
	warm.Dir, warm.Env = tb.TempDir(), Env(tb, "GOCACHE="+kept, "GOTOOLCHAIN=local")
	if out, err := warm.CombinedOutput(); err != nil {
		tb.Fatalf("warm a Go cache: %v\n%s", err, out)
	}
	if err := os.CopyFS(dir, os.DirFS(kept)); err != nil {
		tb.Fatal(err)
	}
}
