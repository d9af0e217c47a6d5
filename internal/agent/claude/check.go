package claude

import (
	"context"
	"encoding/json"
	"errors"

	"github.com/andon/andon/internal/agent"
	"github.com/andon/andon/internal/config"
	"github.com/andon/andon/internal/proxy"
	"github.com/andon/andon/internal/sandbox"
)

// Version is the release of Claude Code that Andon is tested with.
const Version = "2.1.328"

// Install is the command that installs it.
const Install = "npm install -g @anthropic-ai/claude-code@" + Version

// The oldest is the first release with --restricted.
var vendor = agent.Vendor{Name: "claude", Title: "Claude Code", Install: Install, Banner: `(\d+\.\d+\.\d+)\S* \(Claude Code\)`, Oldest: "2.1.248"}

const setCredential = "set " + proxy.VarAPIKey + ", " + proxy.VarOAuth + " (from `claude setup-token`) or, for a gateway, " + proxy.VarAuthToken

// Check implements agent.Engine. It starts the program as Run would, once.
func (e *Engine) Check(ctx context.Context, settings config.Agent) error {
	cmd, provider, err := e.prepare(ctx, settings)
	if err != nil {
		return err
	}
	if err := e.versions.Once(cmd.Argv, func() error { return vendor.CheckVersion(ctx, e.runner.Box, cmd) }); err != nil || provider.Held() {
		return err
	}
	return e.logins.Once(cmd.Argv, func() error { return e.checkLogin(ctx, cmd) })
}

// prepare finds the program and its provider.
func (e *Engine) prepare(ctx context.Context, settings config.Agent) (sandbox.Command, *proxy.Provider, error) {
	if settings.Provider == config.ProviderOpenAI {
		return sandbox.Command{}, nil, errors.New("the openai provider has no model for Claude Code; set engine: codex beside it, or choose another provider")
	}
	cmd, err := vendor.Locate(e.runner.Box, settings)
	if err != nil {
		return cmd, nil, err
	}
	provider, err := e.runner.Check(ctx, settings)
	if err != nil {
		return cmd, nil, err
	}
	cmd.Env = environment()
	if provider.Held() {
		return cmd, provider, nil
	}
	if e.runner.Box.Enabled() {
		return cmd, nil, errors.New("there is no model credential, and your own Claude login is out of the sandbox's reach; " + setCredential)
	}
	cmd.Env = append(cmd.Env, provider.Env()...)
	return cmd, provider, nil
}

func (e *Engine) checkLogin(ctx context.Context, cmd sandbox.Command) error {
	said, err := agent.Ask(ctx, e.runner.Box, cmd, "auth", "status")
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
