package app

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/andon/andon/internal/agent/claude"
	"github.com/andon/andon/internal/config"
	"github.com/andon/andon/internal/sandbox"
)

// provisioner installs on a workflow's runner what an agent needs. It runs
// only once an agent or a check is due, since most runs need neither.
type provisioner struct {
	cfg  config.Config
	base Environ
	dir  string
	done bool
}

func newProvisioner(cfg config.Config, environ Environ) *provisioner {
	return &provisioner{cfg: cfg, base: environ, dir: filepath.Join(runnerCache(environ), "andon-engine")}
}

// claudePackage holds the program itself, so no install script has to run.
func claudePackage() string {
	return "@anthropic-ai/claude-code-" + runtime.GOOS + "-" + strings.Replace(runtime.GOARCH, "amd64", "x64", 1)
}

// environ finds the installed engine, unless the runner has its own.
func (p *provisioner) environ() Environ {
	return p.base.With("PATH", p.base.Get("PATH")+string(os.PathListSeparator)+filepath.Join(p.dir, "node_modules", claudePackage()))
}

func (p *provisioner) run(ctx context.Context) error {
	if p.done {
		return nil
	}
	p.done = true
	box := func() *sandbox.Sandbox { return sandbox.New(p.cfg.Sandbox, p.environ()) }
	// Only a machine that is thrown away after the job is ours to change. If
	// this fails, the sandbox's own check says what is missing.
	if p.base.Get("RUNNER_ENVIRONMENT") == "github-hosted" && runtime.GOOS == "linux" && box().Check(ctx) != nil {
		_ = p.exec(ctx, "sudo", "-n", "sh", "-c", prepareBubblewrap)
	}
	needsClaude := slices.ContainsFunc(config.AgentStages(), func(stage config.Stage) bool {
		settings := p.cfg.AgentFor(stage)
		return settings.Engine == config.EngineClaude && len(settings.Command) == 0
	})
	if _, err := box().LookPath("claude"); err == nil || !needsClaude {
		return nil
	}
	pinned := claudePackage() + "@" + claude.Version
	if err := p.exec(ctx, "npm", "install", "--prefix", p.dir, "--ignore-scripts", "--no-audit", "--no-fund", pinned); err != nil {
		return fmt.Errorf("install %s: %w\nPut claude on the runner's PATH in an earlier step", pinned, err)
	}
	return nil
}

// prepareBubblewrap also lifts Ubuntu's ban on the user namespaces that it needs.
const prepareBubblewrap = `
command -v bwrap || apt-get install -y -qq bubblewrap || { apt-get update -qq && apt-get install -y -qq bubblewrap; }
sysctl -q -w kernel.apparmor_restrict_unprivileged_userns=0`

func (p *provisioner) exec(ctx context.Context, name string, args ...string) error {
	cmd := exec.CommandContext(ctx, name, args...)
	cmd.Dir = os.TempDir()
	cmd.Env = slices.DeleteFunc(p.base.Without(config.Credentials()...), func(v string) bool { return strings.HasPrefix(v, "INPUT_") })
	if out, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("%w\n%s", err, strings.TrimSpace(string(out)))
	}
	return nil
}
