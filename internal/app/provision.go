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
	"sync"

	"github.com/andon/andon/internal/agent"
	"github.com/andon/andon/internal/agent/claude"
	"github.com/andon/andon/internal/agent/codex"
	"github.com/andon/andon/internal/config"
	"github.com/andon/andon/internal/sandbox"
)

// provisioner installs on a workflow's runner what an agent needs. It runs
// only once an agent or a check is due, since most runs need neither. A nil
// provisioner, as on a person's machine, installs nothing.
type provisioner struct {
	sandbox  config.Sandbox
	base     Environ
	prepared bool
}

// provisioning is held for each change to the runner, which every issue and
// every version of the configuration in this process shares.
var provisioning sync.Mutex

func newProvisioner(cfg config.Sandbox, environ Environ) *provisioner {
	return &provisioner{sandbox: cfg, base: environ}
}

// release is an engine's npm package for this platform. It holds the program
// itself, so no install script has to run.
type release struct {
	program, pinned string
	// bin is the program's folder under node_modules.
	bin string
}

func npmPlatform() string {
	return runtime.GOOS + "-" + strings.Replace(runtime.GOARCH, "amd64", "x64", 1)
}

func claudeRelease() release {
	name := "@anthropic-ai/claude-code-" + npmPlatform()
	return release{program: "claude", pinned: name + "@" + claude.Version, bin: name}
}

func codexRelease() release {
	target := strings.NewReplacer("amd64", "x86_64", "arm64", "aarch64", "linux", "unknown-linux-musl", "darwin", "apple-darwin").Replace(runtime.GOARCH + "-" + runtime.GOOS)
	return release{program: "codex", pinned: "@openai/codex@" + codex.Version + "-" + npmPlatform(), bin: "@openai/codex/vendor/" + target + "/bin"}
}

func (p *provisioner) dir(r release) string {
	return filepath.Join(runnerCache(p.base), "andon-engine", r.program)
}

// environ finds the installed engines, unless the runner has its own.
func (p *provisioner) environ() Environ {
	path := []string{p.base.Get("PATH")}
	for _, r := range []release{claudeRelease(), codexRelease()} {
		path = append(path, filepath.Join(p.dir(r), "node_modules", r.bin))
	}
	return p.base.With("PATH", strings.Join(path, string(os.PathListSeparator)))
}

// prepareSandbox changes only a machine that is thrown away after the job. If
// it fails, the sandbox's own check says what is missing.
func (p *provisioner) prepareSandbox(ctx context.Context) {
	if p == nil || p.base.Get("RUNNER_ENVIRONMENT") != "github-hosted" || runtime.GOOS != "linux" {
		return
	}
	provisioning.Lock()
	defer provisioning.Unlock()
	if !p.prepared && sandbox.New(p.sandbox, p.base).Check(ctx) != nil {
		_ = p.exec(ctx, nil, "sudo", "-n", "sh", "-c", prepareBubblewrap)
	}
	p.prepared = ctx.Err() == nil
}

// prepareBubblewrap also lifts Ubuntu's ban on the user namespaces that it needs.
const prepareBubblewrap = `
command -v bwrap || apt-get install -y -qq bubblewrap || { apt-get update -qq && apt-get install -y -qq bubblewrap; }
sysctl -q -w kernel.apparmor_restrict_unprivileged_userns=0`

// supply has an engine installed when a stage that uses it is checked.
func (p *provisioner) supply(r release, engine agent.Engine) agent.Engine {
	if p == nil {
		return engine
	}
	return supplied{Engine: engine, install: func(ctx context.Context) error { return p.install(ctx, r) }}
}

type supplied struct {
	agent.Engine
	install func(context.Context) error
}

func (s supplied) Check(ctx context.Context, settings config.Agent) error {
	if len(settings.Command) == 0 {
		if err := s.install(ctx); err != nil {
			return err
		}
	}
	return s.Engine.Check(ctx, settings)
}

func (p *provisioner) install(ctx context.Context, r release) error {
	provisioning.Lock()
	defer provisioning.Unlock()
	if _, err := sandbox.New(p.sandbox, p.environ()).LookPath(r.program); err == nil {
		return nil
	}
	if err := p.exec(ctx, p.npmSettings(), "npm", "install", "--prefix", p.dir(r), "--ignore-scripts", "--no-audit", "--no-fund", r.pinned); err != nil {
		// Half a program would pass for an installed one.
		_ = os.RemoveAll(p.dir(r))
		return fmt.Errorf("install %s: %w\nPut %s on the runner's PATH in an earlier step", r.pinned, err, r.program)
	}
	return nil
}

// npmSettings name the registry. NODE_AUTH_TOKEN is how actions/setup-node signs in to it.
func (p *provisioner) npmSettings() []string {
	return slices.DeleteFunc(slices.Clone(p.base), func(variable string) bool {
		return !strings.HasPrefix(strings.ToLower(variable), "npm_config_") && !strings.HasPrefix(variable, "NODE_AUTH_TOKEN=")
	})
}

// exec passes on no other variable, since a workflow's env may hold any secret.
func (p *provisioner) exec(ctx context.Context, settings []string, name string, args ...string) error {
	cmd := exec.CommandContext(ctx, name, args...)
	cmd.Dir = os.TempDir()
	cmd.Env = append(sandbox.Machine(p.base), settings...)
	if out, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("%w\n%s", err, strings.TrimSpace(string(out)))
	}
	return nil
}
