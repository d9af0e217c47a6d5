package app

import (
	"slices"

	"github.com/andon/andon/internal/agent"
	"github.com/andon/andon/internal/agent/claude"
	"github.com/andon/andon/internal/agent/command"
	"github.com/andon/andon/internal/config"
	"github.com/andon/andon/internal/line"
	"github.com/andon/andon/internal/proxy"
	"github.com/andon/andon/internal/sandbox"
	"github.com/andon/andon/internal/secret"
	"github.com/andon/andon/internal/stage"
	"github.com/andon/andon/internal/verify"
)

// modelSecrets checks the environment's model credentials, and lists them.
func (o Options) modelSecrets() ([]string, error) {
	models, err := proxy.FromEnv(o.Environ, nil)
	if err != nil {
		return nil, Usage(err)
	}
	return models.Secrets(), nil
}

func (o Options) equip(cfg config.Config, l *line.Line, held []string) *stage.Runner {
	cfg.Sandbox.Enabled = cfg.Sandbox.Enabled && !o.NoSandbox
	environ := o.Environ
	held = slices.Clone(held)
	for _, name := range cfg.Setup.Env {
		held = append(held, environ.Get(name))
	}
	runner := &stage.Runner{Config: cfg, Mirror: l.Mirror, Scanner: secret.New(held), Dir: l.Dir}
	if o.OnRunner {
		provision := newProvisioner(cfg, environ)
		environ, runner.Prepare = provision.environ(), provision.run
	}
	box := sandbox.New(cfg.Sandbox, environ)
	// Open has already found the environment good.
	models, _ := proxy.FromEnv(environ, cfg.Prices)
	runner.Verifier = verify.New(box, cfg, environ)
	runner.Engines = map[string]agent.Engine{config.EngineClaude: claude.New(box, models), config.EngineCommand: command.New(box, models)}
	if o.Engine != nil {
		runner.Engines = map[string]agent.Engine{config.EngineClaude: o.Engine, config.EngineCommand: o.Engine}
	}
	return runner
}
