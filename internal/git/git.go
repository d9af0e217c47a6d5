// Package git is the only code that runs git. No hook ever runs, and nothing
// runs in a repository that an agent could have written.
package git

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os/exec"
	"slices"
	"strings"
	"syscall"
	"time"
)

// The author of Andon's commits, unless another is named. The domain is reserved, so it is nobody's.
const (
	authorName  = "Andon"
	authorEmail = "andon@noreply.invalid"
)

// Repo is a git directory.
type Repo struct {
	// Dir is absolute.
	Dir    string
	env    []string
	author Author
	// listings is set in a mirror, where commits are named by their ids alone.
	listings *listings
}

// Error is a git command that failed.
type Error struct {
	Command string
	Code    int
	Stderr  string
	// Refused means that git was not run, for the reason in Stderr.
	Refused bool
}

func (e *Error) Error() string { return fmt.Sprintf("git %s: %s", e.Command, e.Stderr) }

func exitCode(err error) int {
	if failed, ok := errors.AsType[*Error](err); ok {
		return failed.Code
	}
	return -1
}

// call is one run of git.
type call struct {
	args  []string
	stdin []byte
	env   []string
	dir   string
	// userConfig lets the user's own settings apply. Reaching a remote needs
	// their proxy and certificates; nothing else may depend on them.
	userConfig bool
}

func (r Repo) run(ctx context.Context, c call) ([]byte, error) {
	cmd := exec.CommandContext(ctx, "git", slices.Concat([]string{
		"-c", "core.hooksPath=/dev/null", "-c", "core.fsmonitor=false", "-c", "core.quotePath=false",
	}, c.args)...)
	cmd.Dir = c.dir
	name, email := r.author.identity()
	cmd.Env = slices.Concat(r.env, c.env, []string{
		"LC_ALL=C", "GIT_TERMINAL_PROMPT=0", "GIT_LITERAL_PATHSPECS=1", "GIT_NO_REPLACE_OBJECTS=1",
		"GIT_AUTHOR_NAME=" + name, "GIT_AUTHOR_EMAIL=" + email,
		"GIT_COMMITTER_NAME=" + name, "GIT_COMMITTER_EMAIL=" + email,
	})
	if r.Dir != "" {
		cmd.Env = append(cmd.Env, "GIT_DIR="+r.Dir)
	}
	if !c.userConfig {
		cmd.Env = append(cmd.Env, "GIT_CONFIG_GLOBAL=/dev/null", "GIT_CONFIG_NOSYSTEM=1", "XDG_CONFIG_HOME=/dev/null")
	}
	// Its own session keeps Ctrl-C from cutting short the push that saves the work.
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	// SIGTERM lets git remove its lock files.
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGTERM) }
	cmd.WaitDelay = 2 * time.Second
	if c.stdin != nil {
		cmd.Stdin = bytes.NewReader(c.stdin)
	}
	out, err := cmd.Output()
	exit, failed := errors.AsType[*exec.ExitError](err)
	switch {
	case err == nil:
		return out, nil
	case ctx.Err() != nil:
		return nil, ctx.Err()
	case errors.Is(err, exec.ErrNotFound):
		return nil, errors.New("git is not installed, or not on PATH; Andon needs git 2.39 or later")
	case failed:
		return out, &Error{Command: c.args[0], Code: exit.ExitCode(), Stderr: strings.TrimSpace(string(exit.Stderr))}
	}
	return nil, fmt.Errorf("run git: %w", err)
}

// line runs git for its one line of output.
func (r Repo) line(ctx context.Context, args ...string) (string, error) {
	out, err := r.run(ctx, call{args: args})
	return strings.TrimSpace(string(out)), err
}

// cleanEnv drops the variables that would point git at another repository, as
// they do when Andon is started from a hook. It drops Andon's own too, which hold keys.
func cleanEnv(environ []string) []string {
	return slices.DeleteFunc(slices.Clone(environ), func(v string) bool {
		name, _, _ := strings.Cut(v, "=")
		return strings.HasPrefix(name, "ANDON_") || strings.HasPrefix(name, "INPUT_") || slices.Contains([]string{
			"GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_OBJECT_DIRECTORY", "GIT_COMMON_DIR", "GIT_NAMESPACE",
			"GIT_ALTERNATE_OBJECT_DIRECTORIES", "GIT_CONFIG_COUNT", "GIT_CONFIG_PARAMETERS", "GIT_AUTHOR_DATE", "GIT_COMMITTER_DATE",
		}, name)
	})
}

func splitNul(out []byte) []string {
	return strings.FieldsFunc(string(out), func(r rune) bool { return r == 0 })
}
