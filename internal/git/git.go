// Package git is the only code that runs git or speaks its protocol. No hook
// ever runs, and nothing runs in a repository that an agent could have written.
package git

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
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
	Dir string
	// ObjectFormat is "sha1" or "sha256".
	ObjectFormat string

	env    []string
	author Author
	reader *reader
	// listings is set in a mirror, where commits are named by their ids alone.
	listings *listings
}

func newRepo(dir string, environ []string) Repo {
	return Repo{Dir: dir, env: cleanEnv(environ), reader: &reader{}}
}

// Error is a git command, or an exchange with the remote, that failed.
type Error struct {
	Command string
	// Code is git's exit code, and Status the forge's HTTP status.
	Code, Status int
	Reason       string
	// Refused means that Andon would not go on, and that Reason has the remedy.
	Refused bool
}

func (e *Error) Error() string { return fmt.Sprintf("git %s: %s", e.Command, e.Reason) }

func refusal(command, reason string) error {
	return &Error{Command: command, Refused: true, Reason: reason}
}

func exitCode(err error) int {
	if failed, ok := errors.AsType[*Error](err); ok {
		return failed.Code
	}
	return -1
}

// call is one run of git.
type call struct {
	args  []string
	stdin io.Reader
	env   []string
	dir   string
	// userConfig lets the user's own settings apply, for work in their repository.
	userConfig bool
}

func (r Repo) command(ctx context.Context, c call) *exec.Cmd {
	cmd := exec.CommandContext(ctx, "git", slices.Concat([]string{
		"-c", "core.hooksPath=/dev/null", "-c", "core.fsmonitor=false", "-c", "core.quotePath=false",
	}, c.args)...)
	cmd.Dir, cmd.Stdin = c.dir, c.stdin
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
	return cmd
}

func (r Repo) run(ctx context.Context, c call) ([]byte, error) {
	var stderr bytes.Buffer
	cmd := r.command(ctx, c)
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	return out, failure(ctx, c.args[0], err, &stderr)
}

// failure says why a git that has ended did not succeed, or is nil.
func failure(ctx context.Context, command string, err error, stderr *bytes.Buffer) error {
	exit, failed := errors.AsType[*exec.ExitError](err)
	switch {
	case err == nil:
		return nil
	case ctx.Err() != nil:
		return ctx.Err()
	case failed:
		return &Error{Command: command, Code: exit.ExitCode(), Reason: strings.TrimSpace(stderr.String())}
	}
	return unstarted(err)
}

func unstarted(err error) error {
	if errors.Is(err, exec.ErrNotFound) {
		return errors.New("git is not installed, or not on PATH; Andon needs git 2.39 or later")
	}
	return fmt.Errorf("run git: %w", err)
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
