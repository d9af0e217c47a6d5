package install

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/andon/andon/internal/app"
	"github.com/andon/andon/internal/config"
	"github.com/andon/andon/internal/forge"
	"github.com/andon/andon/internal/secret"
	"github.com/andon/andon/internal/stage"
	"github.com/andon/andon/internal/store"
)

// Doctor finds out whether Andon will work.
type Doctor struct {
	// App is nil if it could not be opened, for the reason in Unopened.
	App      *app.App
	Unopened error
	// Checkout, if set, opens the local forge. It stands in for a forge that
	// cannot be reached, so that the machine can still be checked.
	Checkout func() (*app.App, error)
	// Working is the files of the checkout, or nil.
	Working fs.FS
	Environ app.Environ
	// DryRun leaves out whatever writes or spends.
	DryRun bool
	// Smoke is how long the smoke test may take; zero if there is none.
	Smoke time.Duration
	// Awaiting names the check that is not done yet. Found is given each
	// finding, in the order of the report. Both are called from one goroutine.
	Awaiting func(check string)
	Found    func(Finding)
}

// exam is what the checks have in common. It does not change once they start.
type exam struct {
	Doctor
	// unreached is why the forge cannot be asked. inspector is nil then, and for the local forge.
	unreached error
	inspector forge.Inspector
	repo      forge.Repository
	standIn   bool

	// view is nil if git could not be read, and runner if the configuration could not be parsed.
	view      *store.View
	files     fs.FS
	runner    *stage.Runner
	badConfig error
	// installed is nil unless the default branch has a workflow that runs Andon.
	installed *installedWorkflow
	// cfg is the installation's: the workflow's if there is one, or else this machine's.
	cfg              config.Config
	base, baseCommit string

	// These are asked by more than one check.
	role                   func() (forge.Role, error)
	baseRules, branchRules func() (forge.Rules, error)
	actions                func() (forge.Actions, error)
	sandbox                func() error
	hires                  func() ([]stage.Hire, error)

	report Report
}

// check gives no findings if it does not apply.
type check struct {
	about Subject
	name  string
	run   func(context.Context) []Finding
}

// Examine runs the checks side by side. The error is ctx's.
func (d Doctor) Examine(ctx context.Context) (Report, error) {
	e := &exam{Doctor: d, cfg: config.Default(), report: Report{OK: true}}
	e.begin(ctx)
	checks := []check{
		{AboutRepository, "configuration", e.checkConfig},
		{AboutRepository, "features", e.checkFeatures},
		{AboutRepository, "base rules", e.checkBaseRules},
		{AboutRepository, "branch rules", e.checkBranchRules},
		{AboutRepository, "CI", e.checkCI},
		{AboutWorkflow, "file", e.checkFile},
		{AboutWorkflow, "actions", e.checkActions},
		{AboutWorkflow, "secrets", e.checkSecrets},
		{AboutWorkflow, "token", e.checkWorkflowToken},
		{AboutWorkflow, "pull requests", e.checkOpensPulls},
		{AboutWorkflow, "limits", e.checkLimits},
		{AboutWorkflow, "model", e.checkWorkflowModel},
		{AboutWorkflow, "last run", e.checkLastRun},
		{AboutMachine, "credentials", e.checkCredentials},
		{AboutMachine, "permissions", e.checkPermissions},
		{AboutMachine, "push", e.checkPush},
		{AboutMachine, "sandbox", e.checkSandbox},
		{AboutMachine, "engine", e.checkEngines},
		{AboutMachine, "checks", e.checkBase},
	}
	results := make([]chan []Finding, len(checks))
	for i, c := range checks {
		results[i] = make(chan []Finding, 1)
		go func() { results[i] <- c.run(ctx) }()
	}
	// Each is waited for even after an interrupt, since some clean up.
	for i, c := range checks {
		e.Awaiting(c.name)
		for _, finding := range <-results[i] {
			if ctx.Err() == nil || finding.leftover {
				e.tell(c.about, c.name, finding)
			}
		}
	}
	if e.Smoke > 0 && ctx.Err() == nil {
		e.smoke(ctx)
	}
	e.end()
	return e.report, ctx.Err()
}

func (e *exam) tell(about Subject, name string, f Finding) {
	scanner := secret.New(nil)
	if e.runner != nil {
		scanner = e.runner.Scanner
	} else if e.App != nil {
		scanner = e.App.Scanner
	}
	f.About, f.Check = about, cmp.Or(f.Check, name)
	f.Says, f.Output, f.Remedy = scanner.Redact(f.Says), scanner.Redact(f.Output), scanner.Redact(f.Remedy)
	e.report.add(f)
	e.Found(f)
}

// begin reads what every check starts from.
func (e *exam) begin(ctx context.Context) {
	if e.unreached = e.Unopened; e.App != nil {
		e.unreached = e.read(ctx)
	}
	if e.view == nil && e.Checkout != nil {
		if local, err := e.Checkout(); err == nil {
			e.App, e.standIn = local, true
			_ = e.read(ctx) // whatever it lacks is reported as not checked
		}
	}
	if e.unreached == nil {
		e.inspector, _ = e.App.Forge.(forge.Inspector)
	}
	if e.view != nil {
		e.configure(ctx)
	}
	e.role = sync.OnceValues(func() (forge.Role, error) { return e.App.Forge.Role(ctx, e.repo.Viewer) })
	e.baseRules = sync.OnceValues(func() (forge.Rules, error) { return e.inspector.Rules(ctx, e.base) })
	e.branchRules = sync.OnceValues(func() (forge.Rules, error) { return e.readBranchRules(ctx) })
	e.actions = sync.OnceValues(func() (forge.Actions, error) { return e.inspector.Actions(ctx) })
	e.sandbox = sync.OnceValue(func() error { return e.trySandbox(ctx) })
	e.hires = sync.OnceValues(func() ([]stage.Hire, error) { return e.runner.Hires(ctx, e.view.Default()) })
}

func (e *exam) read(ctx context.Context) error {
	var asking error
	var asked sync.WaitGroup
	asked.Go(func() { e.repo, _, asking = e.App.Forge.Issues(ctx, nil) })
	view, fetching := e.App.Store.Fetch(ctx, store.Scope{Issue: -1})
	if asked.Wait(); fetching == nil {
		e.view, e.files = view, e.App.Mirror.FS(ctx, view.Default())
	}
	return cmp.Or(asking, fetching)
}

func (e *exam) configure(ctx context.Context) {
	if e.runner, e.badConfig = e.App.RunnerAt(ctx, e.view); e.badConfig == nil {
		// Nothing may run under a configuration that would hand a command the model's key.
		e.cfg, e.badConfig = e.runner.Config, e.runner.Prepare(ctx)
	}
	if _, hosted := e.App.Forge.(forge.Inspector); hosted || e.standIn {
		e.installed = readInstalled(e.files)
	}
	if w := e.installed; w != nil && e.badConfig == nil {
		var theirs *stage.Runner
		if theirs, w.badConfig = e.App.Under(w.overrides).RunnerAt(ctx, e.view); w.badConfig == nil {
			e.cfg = theirs.Config
		}
	}
	e.base, e.baseCommit = cmp.Or(e.cfg.Base, e.repo.DefaultBranch), e.view.Default()
	if e.base != e.repo.DefaultBranch {
		view, err := e.App.Store.Fetch(ctx, store.Scope{Issue: -1, Refs: []string{store.BranchRef(e.base)}})
		if e.baseCommit = ""; err == nil {
			e.baseCommit = view.Branch(e.base)
		}
	}
}

// end drops what only the checks needed.
func (e *exam) end() {
	if e.App == nil {
		return
	}
	stage.DropCache(e.App.Dir, 0)
	namesLog := slices.ContainsFunc(e.report.Findings, func(f Finding) bool { return strings.Contains(f.Remedy, e.App.Dir) })
	earlierLogs, _ := fs.Glob(os.DirFS(filepath.Dir(stage.LogDir(e.App.Dir, 0))), "[1-9]*")
	if _, err := os.Stat(filepath.Join(e.App.Dir, localIssues)); e.standIn && !namesLog && len(earlierLogs) == 0 && errors.Is(err, fs.ErrNotExist) {
		_ = os.RemoveAll(e.App.Dir)
	}
}

// localIssues is the local forge's part of the machine's folder.
const localIssues = "forge"

func (e *exam) isLocal() bool { return e.unreached == nil && e.inspector == nil }

// withoutForge is what a check that asks a hosted forge gives when there is none to ask.
func (e *exam) withoutForge() []Finding {
	if e.isLocal() {
		return nil
	}
	return found(unchecked("the forge was not reached"))
}

// unconfigured says why there is no runner or base to check with, or gives "".
func (e *exam) unconfigured() string {
	switch {
	case e.view == nil:
		return "the repository was not read"
	case e.badConfig != nil:
		return "the configuration is wrong"
	case e.baseCommit == "":
		return "there is no base branch"
	}
	return ""
}
