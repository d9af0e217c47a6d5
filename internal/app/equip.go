package app

import (
	"context"
	"fmt"
	"slices"

	"github.com/andon/andon/internal/agent"
	"github.com/andon/andon/internal/agent/claude"
	"github.com/andon/andon/internal/agent/codex"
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
	return o.withheld(models, config.Default()).Secrets, nil
}

// withheld leaves a cloud's credentials to the project, unless a model is
// bought with them: by this repository or, on a server, perhaps by another.
func (o Options) withheld(models *proxy.Proxy, cfg config.Config) proxy.Withheld {
	if o.Shared {
		return models.Withheld(proxy.Clouds()...)
	}
	var providers []string
	for _, stage := range config.AgentStages() {
		providers = append(providers, cfg.AgentFor(stage).Provider)
	}
	return models.Withheld(providers...)
}

func (o Options) equip(cfg config.Config, l *line.Line, held []string) *stage.Runner {
	cfg.Sandbox.Enabled = cfg.Sandbox.Enabled && !o.NoSandbox
	// Open has already found the environment good.
	models, _ := proxy.FromEnv(o.Environ, cfg.Prices)
	withheld := o.withheld(models, cfg)
	environ := o.Environ.Without(withheld.Variables...)
	held = slices.Concat(held, withheld.Secrets)
	for _, name := range cfg.Setup.Env {
		held = append(held, environ.Get(name))
	}

	var provision *provisioner
	if o.OnRunner {
		provision = newProvisioner(cfg.Sandbox, environ)
		environ = provision.environ()
	}
	box := sandbox.New(cfg.Sandbox, environ, withheld.Paths...)
	engines := map[string]agent.Engine{
		config.EngineClaude:  provision.supply(claudeRelease(), claude.New(box, models)),
		config.EngineCodex:   provision.supply(codexRelease(), codex.New(box, models)),
		config.EngineCommand: command.New(box, models),
	}
	if o.Engine != nil {
		for name := range engines {
			engines[name] = o.Engine
		}
	}
	return &stage.Runner{
		Config: cfg, Mirror: l.Mirror, Scanner: secret.New(held), Dir: l.Dir, Engines: engines, Verifier: verify.New(box, cfg, environ),
		Prepare: func(ctx context.Context) error {
			if err := o.checkPassed(cfg, withheld); err != nil {
				return err
			}
			provision.prepareSandbox(ctx)
			return nil
		},
	}
}

// checkPassed refuses to pass a command the model's credentials, under any name.
func (o Options) checkPassed(cfg config.Config, withheld proxy.Withheld) error {
	for key, names := range map[string][]string{"setup.env": cfg.Setup.Env, "sandbox.env": cfg.Sandbox.Env} {
		for _, name := range names {
			if slices.Contains(withheld.Variables, name) || slices.Contains(withheld.Secrets, o.Environ.Get(name)) {
				return fmt.Errorf("%s lists %s, which Andon keeps for reaching the model, so no command may have it; give the project a credential of its own, under another name", key, name)
			}
		}
	}
	return nil
}
