package claude

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/andon/andon/internal/agent"
	"github.com/andon/andon/internal/config"
	"github.com/andon/andon/internal/proxy"
	"github.com/andon/andon/internal/sandbox"
)

// oldest is the first release with --restricted.
const oldest = "2.1.248"

const setCredential = "set " + proxy.VarAPIKey + ", " + proxy.VarOAuth + " (from `claude setup-token`) or, for a gateway, " + proxy.VarAuthToken

// Check implements agent.Engine. It starts the program as Run would, once.
func (e *Engine) Check(ctx context.Context, settings config.Agent) error {
	e.mu.Lock()
	defer e.mu.Unlock()
	if slices.ContainsFunc(e.checked, func(command []string) bool { return slices.Equal(command, settings.Command) }) {
		return nil
	}
	cmd, err := e.locate(settings)
	if err != nil {
		return err
	}
	if err := e.runner.Box.Check(ctx); err != nil {
		return err
	}
	if err := e.checkCredential(); err != nil || agent.InCheckout(cmd.Argv[0]) {
		return err
	}
	if err := e.checkVersion(ctx, cmd); err != nil {
		return err
	}
	if !e.runner.Proxy.Held() {
		if err := e.checkLogin(ctx, cmd); err != nil {
			return err
		}
	}
	e.checked = append(e.checked, settings.Command)
	return nil
}

func (e *Engine) checkCredential() error {
	if e.runner.Box.Enabled() && !e.runner.Proxy.Held() {
		return errors.New("there is no model credential, and your own Claude login is out of the sandbox's reach; " + setCredential)
	}
	return nil
}

func (e *Engine) checkVersion(ctx context.Context, cmd sandbox.Command) error {
	said, err := e.ask(ctx, cmd, "--version")
	if ctx.Err() != nil {
		return ctx.Err()
	}
	if err != nil {
		return fmt.Errorf("%w\nif it needs files from elsewhere, list them in sandbox.read; or install Claude Code afresh with `%s`", err, Install)
	}
	found := regexp.MustCompile(`(\d+\.\d+\.\d+)\S* \(Claude Code\)`).FindStringSubmatch(said)
	switch {
	case found == nil:
		return fmt.Errorf("%s is not Claude Code (its version is %q); use agent.engine: command for another program, or install Claude Code with `%s`", cmd.Argv[0], agent.Brief(said, 80), Install)
	case slices.Compare(numbers(found[1]), numbers(oldest)) < 0:
		return fmt.Errorf("%s is Claude Code %s, and Andon needs %s or later; update it with `%s`", cmd.Argv[0], found[1], oldest, Install)
	}
	return nil
}

func numbers(version string) []int {
	var parts []int
	for part := range strings.SplitSeq(version, ".") {
		n, _ := strconv.Atoi(part)
		parts = append(parts, n)
	}
	return parts
}

func (e *Engine) checkLogin(ctx context.Context, cmd sandbox.Command) error {
	said, err := e.ask(ctx, cmd, "auth", "status")
	if ctx.Err() != nil {
		return ctx.Err()
	}
	var status struct {
		LoggedIn bool `json:"loggedIn"`
	}
	// Being logged out is also a non-zero exit, so the JSON decides if there is any.
	if json.Unmarshal([]byte(said), &status) != nil {
		return err
	}
	if !status.LoggedIn {
		return errNoLogin
	}
	return nil
}

var errNoLogin = errors.New("there is no model credential and Claude Code is not logged in; run `claude auth login`, or " + setCredential)

// ask runs the program outside any checkout, and returns what it printed.
func (e *Engine) ask(ctx context.Context, cmd sandbox.Command, args ...string) (string, error) {
	const patience = 30 * time.Second
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	var said strings.Builder
	stdout := &agent.Lines{Max: 4 << 10, Each: func(line []byte) {
		if said.Len() < 64<<10 {
			fmt.Fprintf(&said, "%s\n", line)
		}
	}}
	stderr := agent.NewStderr(func(string) {})
	cmd.Argv, cmd.Stdout, cmd.Stderr = slices.Concat(cmd.Argv, args), stdout, stderr
	if !e.runner.Box.Enabled() {
		// Only a run takes --restricted, so stay away from any project's settings.
		cmd.Dir = "/"
	}
	name := "`" + strings.Join(cmd.Argv, " ") + "`"
	exit, err := e.runner.Box.Run(ctx, cmd)
	stdout.Flush()
	switch {
	case ctx.Err() != nil:
		return "", fmt.Errorf("%s did not end within %s", name, patience)
	case err == nil && exit.Code != 0:
		err = stderr.Failure(name, exit.Code)
	}
	return said.String(), err
}
