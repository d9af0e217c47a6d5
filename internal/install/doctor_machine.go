package install

import (
	"cmp"
	"context"
	"fmt"
	"path"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/andon/andon/internal/config"
	"github.com/andon/andon/internal/flow"
	"github.com/andon/andon/internal/render"
	"github.com/andon/andon/internal/sandbox"
	"github.com/andon/andon/internal/stage"
	"github.com/andon/andon/internal/verify"
)

const dryRun = "this is a dry run"

// here is a failure of this machine's set-up. It is only a warning if a
// workflow does the work.
func (e *exam) here(f Finding) Finding {
	if e.installed != nil {
		f.Outcome, f.Says = Warning, "issues cannot be run from here: "+f.Says
	}
	return f
}

func (e *exam) trySandbox(ctx context.Context) error {
	settings := config.Default().Sandbox
	if e.runner != nil {
		settings = e.runner.Config.Sandbox
	}
	return sandbox.New(settings, e.Environ).Check(ctx)
}

func (e *exam) checkSandbox(context.Context) []Finding {
	switch err := e.sandbox(); {
	case err != nil:
		return found(e.here(failureOf(err, "mend bubblewrap, or add --no-sandbox if you trust the issues and the project")))
	case e.runner != nil && !e.runner.Config.Sandbox.Enabled:
		return found(warning("it is off, so agents and checks have your access to files and the network", "leave out --no-sandbox and sandbox.enabled"))
	}
	return found(passed("a command ran confined"))
}

// checkEngines also makes one call for each engine, provider and model.
func (e *exam) checkEngines(ctx context.Context) []Finding {
	why := e.unconfigured()
	if why == "" && e.sandbox() != nil {
		why = "the sandbox does not work"
	}
	if why != "" {
		return found(unchecked(why), unchecked(why).as("model"))
	}
	hires, _ := e.hires() // a lens that cannot be read is the configuration's failure
	engines, models := make([]Finding, len(hires)), make([]Finding, len(hires))
	var calls sync.WaitGroup
	for i, hire := range hires {
		calls.Go(func() { engines[i], models[i] = e.tryHire(ctx, hire) })
	}
	calls.Wait()
	var findings []Finding
	for _, f := range engines {
		if !slices.Contains(findings, f) {
			findings = append(findings, f)
		}
	}
	for _, f := range models {
		findings = append(findings, f.as("model"))
	}
	if e.runner.Config.AgentFor(config.StageImplement).Engine == config.EngineCopilot {
		findings = append(findings, unchecked("only assigning it an issue shows whether Copilot can work here").as("model"))
	}
	return findings
}

func (e *exam) tryHire(ctx context.Context, hire stage.Hire) (engine, model Finding) {
	s := hire.Settings
	program := s.Engine
	if len(s.Command) > 0 {
		program = path.Base(s.Command[0])
	}
	name := cmp.Or(s.Model, program)
	if s.Provider != "" {
		name += " on " + s.Provider
	}
	name += " (for " + inWords(hire.Stages) + ")"
	if err := e.runner.Engines[s.Engine].Check(ctx, s); err != nil {
		return e.here(failureOf(err, "install "+program+", or choose another agent.engine")), unchecked(name + " needs its engine")
	}
	engine = passed("%s is ready to start", program)
	if e.DryRun {
		return engine, unchecked(dryRun + ", so " + name + " was not called")
	}
	cost, err := e.runner.Probe(ctx, hire, e.baseCommit)
	if model = passed("%s answered, for %s", name, cents(cost)); err != nil {
		model = failureOf(err, "check the key, and that it may use this model; the call's log is in "+stage.LogDir(e.App.Dir, 0))
		model.Says = name + " gave no answer: " + model.Says
	}
	model.CostUSD = cost
	return engine, model
}

// checkBase runs the project's checks, which every change will have to pass.
func (e *exam) checkBase(ctx context.Context) []Finding {
	if why := e.unconfigured(); why != "" {
		return found(unchecked(why))
	}
	cfg := e.runner.Config
	plan := verify.Discover(e.App.Mirror.FS(ctx, e.baseCommit), cfg)
	commands := "`" + strings.Join(plan.Checks, "`, `") + "`"
	missing := slices.DeleteFunc(slices.Clone(cfg.Setup.Env), func(name string) bool { return e.Environ.Get(name) != "" })
	switch {
	case len(plan.Checks) == 0:
		return found(warning("the project has none that Andon can find, so nothing will run a change", "name them in verify.commands"))
	case e.DryRun:
		return found(unchecked(dryRun + ", so " + commands + " did not run"))
	case e.sandbox() != nil:
		return found(unchecked("the sandbox does not work"))
	case e.installed != nil && len(plan.Setup) > 0 && len(missing) > 0:
		return found(unchecked("setup needs " + inWords(missing) + ", which this machine lacks"))
	}
	began, base := time.Now(), cmp.Or(e.base, "the default branch")
	result, err := e.runner.Verify(ctx, 0, flow.Verify{Base: e.baseCommit, Commit: e.baseCommit}, e.view.Default(), func(stage.Progress) {})
	if err != nil {
		return found(failureOf(err, "correct setup and verify in "+config.Path))
	}
	failed := result.Failure()
	if failed == nil {
		return found(passed("%s passed on %s in %s", commands, base, render.Seconds(time.Since(began).Seconds())))
	}
	key := map[bool]string{false: "verify.commands", true: "setup.commands"}[failed.Setup]
	f := failure(fmt.Sprintf("`%s` fails on %s, before any change", failed.Command, base),
		fmt.Sprintf("mend it, or correct %s; the whole log is in %s", key, stage.LogDir(e.App.Dir, 0)))
	if f.Output = lastLines(failed.Output, 12); len(result.RefusedHosts) > 0 {
		f.Remedy = "the sandbox refused " + inWords(result.RefusedHosts) + ": add what is needed to sandbox.hosts; otherwise " + f.Remedy
	}
	return found(f)
}

func lastLines(output string, count int) string {
	lines := strings.Split(strings.TrimSpace(output), "\n")
	return strings.Join(lines[max(len(lines)-count, 0):], "\n")
}
