// Package tools finds the programs and data that tests run against, and builds
// environments that inherit no credential.
package tools

import (
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
)

// Root is the top of the source tree.
func Root() string {
	_, file, _, _ := runtime.Caller(0)
	return filepath.Join(filepath.Dir(file), "..", "..")
}

// Missing skips a test for want of something, or fails it under CI=true.
func Missing(tb testing.TB, what string) {
	tb.Helper()
	if os.Getenv("CI") == "true" {
		tb.Fatalf("%s is missing; .ci/run installs it", what)
	}
	tb.Skipf("MISSING %s", what)
}

// Slow leaves a test to make test-all.
func Slow(tb testing.TB, why string) {
	tb.Helper()
	if testing.Short() {
		tb.Skip(why + "; make test-all runs it")
	}
}

// Program is the path of a system program, from .tools/bin or PATH.
func Program(tb testing.TB, name string) string {
	tb.Helper()
	for _, candidate := range []string{filepath.Join(Root(), ".tools", "bin", name), name} {
		if path, err := exec.LookPath(candidate); err == nil {
			return path
		}
	}
	Missing(tb, name)
	return ""
}

// Package is the path of a file or folder in the pinned npm packages.
func Package(tb testing.TB, name string) string {
	tb.Helper()
	path := PackagePath(name)
	if _, err := os.Stat(path); err != nil {
		Missing(tb, "npm package "+name)
	}
	return path
}

// PackagePath is where `make tools` puts a pinned npm package.
func PackagePath(name string) string {
	return filepath.Join(Root(), ".tools", "npm", "node_modules", filepath.FromSlash(name))
}

// Claude is the pinned Claude Code program. It never comes from PATH, where a
// developer's own logged-in copy may be.
func Claude(tb testing.TB) string {
	tb.Helper()
	return Package(tb, ClaudeProgram())
}

// Codex is the pinned Codex program, and like Claude never comes from PATH.
func Codex(tb testing.TB) string {
	tb.Helper()
	return Package(tb, CodexProgram())
}

// ClaudeProgram is where Claude Code is among the npm packages.
func ClaudeProgram() string { return "@anthropic-ai/claude-code-" + npmPlatform() + "/claude" }

// CodexProgram is where Codex is among the npm packages.
func CodexProgram() string {
	target := strings.NewReplacer("amd64", "x86_64", "arm64", "aarch64", "linux", "unknown-linux-musl", "darwin", "apple-darwin").Replace(runtime.GOARCH + "-" + runtime.GOOS)
	return "@openai/codex-" + npmPlatform() + "/vendor/" + target + "/bin/codex"
}

func npmPlatform() string {
	return runtime.GOOS + "-" + strings.Replace(runtime.GOARCH, "amd64", "x64", 1)
}

// Env is a whole environment for a child process: a fresh HOME, system folders
// on PATH, and extra.
func Env(tb testing.TB, extra ...string) []string {
	tb.Helper()
	return append([]string{"PATH=/usr/bin:/bin", "HOME=" + tb.TempDir(), "LANG=C.UTF-8"}, extra...)
}
