// Command bench measures the built program and prints Markdown tables. With
// names as arguments it runs only those sections. It sets no thresholds, and
// fails only if Andon does not finish the work that is being measured.
package main

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"

	"github.com/andon/andon/test/tools"
)

type section struct {
	name, title string
	run         func(*bench) error
}

var sections = []section{
	{"routes", "An issue, from opened to done", routes},
	{"upkeep", "Revisions and updates", upkeep},
	{"size", "A small repository and a large one, through each entry", sizes},
	{"idle", "An event that needs nothing", idle},
	{"overhead", "The sandbox and the model proxy", overhead},
	{"sweep", "10,000 issues, 200 of them live and none due", sweep},
	{"growth", "Long issues and large changes", growth},
	{"caches", "The checks' cache", caches},
	{"review", "The input cost of a review", review},
	{"engines", "One call through each engine and provider", engines},
	{"setup", "init and doctor", setup},
	{"health", "Health and the project board", healthAndProject},
	{"serve", "The server", serve},
}

// bench is a folder with the programs that are built for one run.
type bench struct {
	dir, andon, agent string
}

func main() {
	if err := run(os.Args[1:]); err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}

func run(chosen []string) error {
	var names []string
	for _, s := range sections {
		names = append(names, s.name)
	}
	for _, name := range chosen {
		if !slices.Contains(names, name) {
			return fmt.Errorf("there is no section %q; choose from %s", name, strings.Join(names, ", "))
		}
	}
	dir, err := os.MkdirTemp("", "andon-bench-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	build := exec.Command("go", "build", "-C", tools.Root(), "-trimpath", "-buildvcs=false", "-o", dir, "./cmd/andon", "./test/bench/agent")
	build.Env = append(os.Environ(), "CGO_ENABLED=0")
	if out, err := build.CombinedOutput(); err != nil {
		return fmt.Errorf("build: %w\n%s", err, out)
	}
	b := &bench{dir: dir, andon: filepath.Join(dir, "andon"), agent: filepath.Join(dir, "agent")}

	fmt.Printf("# Benchmarks\n\nThis page is the output of `make bench`, which takes about ten minutes. A scripted agent shows what Andon itself costs, and nothing about the quality or price of a real model's answers.\n\n%s\n\n%s\n", machine(), method)
	var failures error
	for _, s := range sections {
		if len(chosen) > 0 && !slices.Contains(chosen, s.name) {
			continue
		}
		fmt.Printf("\n## %s\n\n`go run ./test/bench %s`\n", s.title, s.name)
		if err := s.run(b); err != nil {
			failures = errors.Join(failures, fmt.Errorf("%s: %w", s.name, err))
		}
	}
	return failures
}

const method = "GitHub is a simulator on loopback, whose own time counts in wall time. Unless a section says otherwise, the agent is a script " +
	"that answers at once, in the real sandbox. Peak memory is that of Andon's process alone: its `VmHWM`, read as it exits. That counts the program's own file, and so varies by a few MiB with how the kernel has cached it."

func machine() string {
	find := func(path, pattern string) string {
		content, _ := os.ReadFile(path)
		if match := regexp.MustCompile(pattern).FindSubmatch(content); match != nil {
			return string(match[1])
		}
		return "unknown"
	}
	git, _ := exec.Command("git", "version").Output()
	return fmt.Sprintf("Machine: %d cores (%s), %s/%s, kernel %s, %s, %s. Load at the start: %s.",
		runtime.NumCPU(), find("/proc/cpuinfo", `model name\s*: (.*)`), runtime.GOOS, runtime.GOARCH,
		find("/proc/sys/kernel/osrelease", `([\d.]+)`), runtime.Version(), strings.TrimSpace(string(git)), find("/proc/loadavg", `(\S+)`))
}
