package sandbox

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"sync"

	"github.com/andon/andon/internal/config"
)

// Sandbox runs commands under one configuration. It is safe for concurrent use.
type Sandbox struct {
	cfg         config.Sandbox
	parent      variables
	secretPaths []string
	// toolchains is found on first use: most runs of Andon start no command.
	toolchains func() *toolchains

	mu      sync.Mutex
	checked bool
	broken  error
}

// New makes a sandbox. environ is Andon's own environment, and the only source
// of the variables, toolchains and proxies that commands get. No setting shows
// a command the files and folders in secretPaths.
func New(cfg config.Sandbox, environ []string, secretPaths ...string) *Sandbox {
	parent := parseVariables(environ)
	return &Sandbox{
		cfg:         cfg,
		parent:      parent,
		secretPaths: secretPaths,
		toolchains:  sync.OnceValue(func() *toolchains { return findToolchains(parent) }),
	}
}

// Enabled reports whether commands are confined.
func (s *Sandbox) Enabled() bool { return s.cfg.Enabled }

// Check says why the sandbox cannot work here, ending with the remedy.
func (s *Sandbox) Check(ctx context.Context) error {
	if !s.Enabled() {
		return nil
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if !s.checked {
		_, err := s.Run(ctx, Command{Argv: []string{"/bin/sh", "-c", ":"}})
		if ctx.Err() != nil {
			return ctx.Err()
		}
		s.checked, s.broken = true, err
	}
	return s.broken
}

// LookPath finds a program as Run does: on the absolute entries of Andon's own
// PATH, and never among a checkout's tools, which a command can replace.
func (s *Sandbox) LookPath(name string) (string, error) {
	if strings.Contains(name, "/") {
		if !isProgram(name) {
			return "", &exec.Error{Name: name, Err: exec.ErrNotFound}
		}
		return filepath.Abs(name)
	}
	for _, dir := range s.parent.path() {
		if path := filepath.Join(dir, name); isProgram(path) {
			return path, nil
		}
	}
	return "", &exec.Error{Name: name, Err: exec.ErrNotFound}
}

// Run returns when the command and everything that it started have ended. A
// non-zero exit is not an error, and a signal gives 128 plus its number. An
// ended ctx gives its error, along with the hosts refused until then.
func (s *Sandbox) Run(ctx context.Context, cmd Command) (Exit, error) {
	if err := ctx.Err(); err != nil {
		return Exit{}, err
	}
	program, err := s.prepare(&cmd)
	if err != nil {
		return Exit{}, err
	}
	run := s.runUnconfined
	if s.Enabled() {
		run = s.runConfined
	}
	exit, err := run(ctx, cmd, program)
	if ctx.Err() != nil {
		return exit, ctx.Err()
	}
	return exit, err
}

// prepare makes cmd's folders absolute, creates its cache and finds its program.
func (s *Sandbox) prepare(cmd *Command) (program string, err error) {
	if len(cmd.Argv) == 0 {
		return "", errors.New("no program to run")
	}
	if cmd.Model != nil && cmd.ModelURLVar == "" {
		return "", errors.New("a model is served but no variable is named for its address")
	}
	for _, dir := range []*string{&cmd.Dir, &cmd.Cache} {
		if *dir == "" {
			continue
		}
		if *dir, err = filepath.Abs(*dir); err != nil {
			return "", err
		}
	}
	if cmd.Dir != "" {
		if _, err := os.Stat(cmd.Dir); err != nil {
			return "", fmt.Errorf("find the checkout: %w", err)
		}
	}
	if cmd.Cache != "" {
		if err := os.MkdirAll(cmd.Cache, 0o700); err != nil {
			return "", fmt.Errorf("make the cache: %w", err)
		}
	}
	name := cmd.Argv[0]
	if strings.Contains(name, "/") && !filepath.IsAbs(name) {
		name = filepath.Join(cmd.Dir, name)
	}
	return s.LookPath(name)
}

// bubblewrap finds bwrap, or says how to do without it.
func (s *Sandbox) bubblewrap() (string, error) {
	if runtime.GOOS != "linux" {
		return "", errors.New("the sandbox needs Linux; " + withoutSandbox)
	}
	path, err := s.LookPath("bwrap")
	if err != nil {
		return "", errors.New("the sandbox needs bubblewrap, and bwrap is not on PATH; install it with `sudo apt-get install bubblewrap` (or dnf, pacman, apk)")
	}
	return path, nil
}

const withoutSandbox = "with --no-sandbox, agents and checks run as you: they can read and change your files, credentials included, and reach any host"

// startError explains what bubblewrap said when it could not start.
func startError(said string) error {
	said, _, _ = strings.Cut(strings.TrimSpace(said), "\n")
	mentions := func(text string) bool { return strings.Contains(said, text) }
	switch {
	case mentions("RTM_NEWADDR"), mentions("uid map"):
		return fmt.Errorf("the sandbox cannot start (%s); Ubuntu's AppArmor restricts user namespaces, so allow them with `sudo sysctl -w kernel.apparmor_restrict_unprivileged_userns=0`", said)
	case mentions("namespace"), mentions("mount proc"), mentions("make / slave"), mentions("pivot_root"):
		return fmt.Errorf("the sandbox cannot start (%s); allow user namespaces (sysctl user.max_user_namespaces; in Docker, --security-opt with seccomp=unconfined, apparmor=unconfined and systempaths=unconfined); %s", said, withoutSandbox)
	default:
		return fmt.Errorf("the sandbox cannot start: %s", said)
	}
}

func isProgram(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.Mode().IsRegular() && info.Mode()&0o111 != 0
}
