package main

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"github.com/andon/andon/test/rig"
)

func setup(b *bench) error {
	table("`andon init --yes` in a Go project with five CI workflows, which writes four files, and then `andon init --check`. The median of 5. Neither makes a request.",
		"files", "init", "--check", "peak memory")
	for _, size := range []int{20, 50_000} {
		if err := b.timeInit(size); err != nil {
			return err
		}
	}
	return doctorBench(b)
}

func (b *bench) timeInit(size int) error {
	dir, err := os.MkdirTemp(b.dir, "init-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	files := map[string]string{"go.mod": "module project\n\ngo 1.26.0\n"}
	for n := range size {
		files[fmt.Sprintf("pkg%d/file%d.go", n/100, n)] = source(n, 1)
	}
	for n := range 5 {
		files[fmt.Sprintf(".github/workflows/ci%d.yml", n)] = fmt.Sprintf("name: CI %d\non: pull_request\njobs:\n  test:\n    runs-on: ubuntu-latest\n    steps:\n", n) +
			strings.Repeat("      - run: go test ./...\n", 20)
	}
	if err := rig.WriteFiles(dir, files); err != nil {
		return err
	}
	if _, err := rig.Git(dir, "init", "--quiet"); err != nil {
		return err
	}
	run := func(want string, args ...string) (usage, error) {
		var out strings.Builder
		cmd := exec.Command(b.andon, append([]string{"init", "--forge=github"}, args...)...)
		cmd.Dir, cmd.Env, cmd.Stdout, cmd.Stderr = dir, []string{"PATH=/usr/bin:/bin", "HOME=" + b.dir}, &out, &out
		began := time.Now()
		peak, err := untilExit(cmd)
		if err != nil {
			return usage{}, err
		}
		if err := cmd.Wait(); err != nil || !strings.Contains(out.String(), want) {
			return usage{}, fmt.Errorf("andon init did not say %q (%s):\n%s", want, cmd.ProcessState, &out)
		}
		return usageOf(cmd.ProcessState, began, peak), nil
	}
	written, err := repeat(5, func() (usage, error) {
		for _, name := range []string{".andon", ".claude", "AGENTS.md", ".github/workflows/andon.yml"} {
			if err := os.RemoveAll(filepath.Join(dir, name)); err != nil {
				return usage{}, err
			}
		}
		return run("go test ./...", "--yes", "--action=acme/andon@v1.0.0")
	})
	if err != nil {
		return err
	}
	checked, err := repeat(5, func() (usage, error) { return run("fits", "--check") })
	if err == nil {
		row(count(size), duration(written.wall), duration(checked.wall), memory(max(written.peak, checked.peak)))
	}
	return err
}
