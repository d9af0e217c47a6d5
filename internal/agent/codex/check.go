package codex

import (
	"context"
	"errors"
	"os"
	"path/filepath"

	"github.com/andon/andon/internal/agent"
	"github.com/andon/andon/internal/config"
	"github.com/andon/andon/internal/proxy"
	"github.com/andon/andon/internal/sandbox"
)

// Version is the release of Codex that Andon is tested with.
const Version = "0.169.0"

// Install is the command that installs it.
const Install = "npm install -g @openai/codex@" + Version

// Codex passes over a setting that it does not know, so no older release can be
// relied on to ignore the checkout's instructions.
var vendor = agent.Vendor{Name: "codex", Title: "Codex", Install: Install, Banner: `codex-cli (\d+\.\d+\.\d+)`, Oldest: Version}

// Check implements agent.Engine. It starts the program as Run would, once.
func (e *Engine) Check(ctx context.Context, settings config.Agent) error {
	cmd, _, err := e.prepare(ctx, settings)
	if err != nil {
		return err
	}
	return e.versions.Once(cmd.Argv, func() error { return vendor.CheckVersion(ctx, e.runner.Box, cmd) })
}

// prepare finds the program and its provider.
func (e *Engine) prepare(ctx context.Context, settings config.Agent) (sandbox.Command, *proxy.Provider, error) {
	switch {
	case settings.Provider != config.ProviderOpenAI:
		return sandbox.Command{}, nil, errors.New("the codex engine runs only on the openai provider; remove `provider`, and for a gateway set OPENAI_BASE_URL")
	case len(settings.Tools) > 0:
		return sandbox.Command{}, nil, errors.New("`tools` cannot narrow Codex, which does everything through its shell; remove it, or use the claude engine")
	}
	cmd, err := vendor.Locate(e.runner.Box, settings)
	if err != nil {
		return cmd, nil, err
	}
	cmd.Read = append(cmd.Read, companions(cmd.Argv[0])...)
	provider, err := e.runner.Check(ctx, settings)
	if err == nil && !provider.Held() {
		err = errors.New("there is no key for Codex, and a ChatGPT login cannot be held to a budget; set " + proxy.VarOpenAIKey)
	}
	return cmd, provider, err
}

// companions are the programs that Codex starts from around itself.
func companions(program string) []string {
	program, err := filepath.EvalSymlinks(program)
	if err != nil {
		return nil
	}
	bin := filepath.Dir(program)
	if _, err := os.Stat(filepath.Join(bin, "..", "codex-package.json")); err == nil {
		return []string{filepath.Dir(bin)}
	}
	return []string{filepath.Join(bin, "codex-code-mode-host")}
}
