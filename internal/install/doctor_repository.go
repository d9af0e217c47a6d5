package install

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"

	"github.com/andon/andon/internal/config"
	"github.com/andon/andon/internal/forge"
)

func configFailure(err error) Finding {
	f := failureOf(err, "correct that, and commit it to the default branch")
	if _, ok := errors.AsType[*config.Error](err); ok {
		f.Remedy += " (docs/configuration.md lists every key)"
	}
	return f
}

func (e *exam) checkConfig(context.Context) []Finding {
	switch {
	case e.view == nil:
		return found(unchecked(e.unconfigured()))
	case e.badConfig != nil:
		return found(configFailure(e.badConfig))
	case e.baseCommit == "":
		return found(failure(fmt.Sprintf("the base branch %s does not exist", e.base), "create it, or change base in "+config.Path))
	}
	if _, err := e.hires(); err != nil {
		return found(failureOf(err, "correct the lens, and commit it to the default branch"))
	}
	branch := cmp.Or(e.repo.DefaultBranch, "the default branch")
	if e.standIn {
		branch = "this checkout's " + branch
	}
	findings := found(passed("%s on %s is valid", config.Path, branch))
	if _, err := fs.Stat(e.files, config.Path); err != nil {
		findings = found(passed("%s has no %s, and needs none", branch, config.Path))
	}
	for _, source := range e.App.Overrides {
		findings[0].Says += "; " + source.Name + " is valid, and applies on this machine only"
	}
	if e.cfg.Paused {
		findings = append(findings, warning("Andon is paused, so no issue moves", "take paused out of "+config.Path))
	}
	return findings
}

func (e *exam) checkFeatures(ctx context.Context) []Finding {
	if e.view == nil || e.standIn {
		return e.withoutForge()
	}
	inspector, hosted := e.App.Forge.(forge.Inspector)
	if !hosted {
		return nil
	}
	// A feature that is off may be the very reason why the forge's issues could not be read.
	switch why, err := inspector.Closed(ctx); {
	case err != nil:
		return found(uncheckedBy(err))
	case why != "":
		return found(failureOf(errors.New(why), ""))
	}
	return found(passed("it takes issues and pull requests"))
}

// checkCI is the forge's own verdict on the base. Andon merges nothing while a check is red.
func (e *exam) checkCI(ctx context.Context) []Finding {
	if e.inspector == nil || e.baseCommit == "" {
		return nil
	}
	checks, err := e.App.Forge.(forge.CI).Checks(ctx, e.baseCommit)
	if err != nil {
		return found(uncheckedBy(err))
	}
	names := map[forge.CheckState][]string{}
	for _, c := range checks {
		if e.installed == nil || !e.installed.is(c.Workflow) {
			names[c.State] = append(names[c.State], c.Name)
		}
	}
	switch {
	case len(names[forge.CheckFailed]) > 0:
		return found(warning(inWords(names[forge.CheckFailed])+" failed on "+e.base, "mend that: Andon merges nothing whose CI is red"))
	case len(names[forge.CheckPending]) > 0:
		return found(unchecked(inWords(names[forge.CheckPending]) + " has not finished on " + e.base))
	case len(names) == 0:
		return nil
	}
	return found(passed("%s passed on %s", counted(len(names[forge.CheckPassed]), "check"), e.base))
}
