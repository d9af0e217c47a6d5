package cli

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/andon/andon/internal/app"
	"github.com/andon/andon/internal/config"
	"github.com/andon/andon/internal/install"
	"github.com/andon/andon/internal/text"
)

type initFlags struct {
	action          string
	yes, check, app bool
}

func (p *program) initCommands() []*cobra.Command {
	var flags initFlags
	cmd := &cobra.Command{
		Use: "init", Short: "Write a workflow and a configuration that fit this repository", Args: cobra.NoArgs,
		Long: `Write a workflow and a configuration that fit this repository, and translate the
settings of Kiln, Shopfloor or issue-auto-implement if it has one of them.

It needs no token, and never overwrites your edits. Run it again after a change
to your CI, toolchain or labels.`,
		Example: `  andon init
  andon init --app
  andon init --check
  andon init --local --yes`,
		RunE: func(cmd *cobra.Command, _ []string) error { return p.initialize(cmd.Context(), flags) },
	}
	cmd.Flags().StringVar(&flags.action, "action", "", "where the Action is, as `OWNER/REPO@REF` (default: the workflow's, or this release's)")
	cmd.Flags().BoolVarP(&flags.yes, "yes", "y", false, "ask nothing, and add the starter AGENTS.md and the operator skill")
	cmd.Flags().BoolVar(&flags.check, "check", false, "write nothing, and exit with 1 if the workflow no longer fits")
	cmd.Flags().BoolVar(&flags.app, "app", false, "create a GitHub App for Andon to act as")
	return []*cobra.Command{cmd}
}

func (p *program) initialize(ctx context.Context, flags initFlags) error {
	options, err := p.flagOptions()
	options.Dir, options.Environ = ".", p.environ
	switch {
	case p.configFile != "":
		return app.Usage(errors.New("init fits the workflow to " + config.Path + ", which is what a run reads; leave out --config"))
	case flags.check && flags.app:
		return app.Usage(errors.New("--check changes nothing, so it cannot go with --app; give one"))
	case err != nil:
		return err
	case flags.check && p.repo == "":
		// A check reads only files, wherever origin is.
		options.Forge = app.Local
	}
	checkout, err := app.FindCheckout(ctx, options)
	if err != nil {
		return err
	}
	if flags.app && (checkout.Forge != app.GitHub || checkout.Owner == "") {
		return app.Usage(errors.New("an App is for a repository on GitHub; name one with --repo URL, or leave out --app"))
	}
	root, err := os.OpenRoot(checkout.Root)
	if err != nil {
		return err
	}
	defer root.Close()
	if flags.check {
		return p.checkDrift(root)
	}
	setup, err := install.Prepare(root, install.InitOptions{Checkout: checkout, Action: flags.action, Stamped: stampedAction, App: flags.app, Accept: p.offering(ctx, flags.yes)})
	if err = cmp.Or(err, ctx.Err()); err != nil {
		return err
	}
	if p.dryRun {
		return p.printSetup(setup)
	}
	if flags.app {
		if err := p.createApp(ctx, setup); err != nil {
			return err
		}
	}
	if err := setup.Apply(root); err != nil {
		if setup.App != nil {
			err = fmt.Errorf("%w (the App %s is made, and its key is in %s)", err, setup.App.ClientID, setup.App.KeyFile)
		}
		return err
	}
	return p.printSetup(setup)
}

// offering asks only a person at a terminal, and only at the first installation.
func (p *program) offering(ctx context.Context, yes bool) func(string, bool) bool {
	keyboard := bufio.NewScanner(p.stdin)
	return func(question string, first bool) bool {
		if yes || !first || p.dryRun || !p.interactive() || ctx.Err() != nil {
			return yes
		}
		return p.confirm(ctx, keyboard, question, true)
	}
}

func (p *program) createApp(ctx context.Context, setup *install.Setup) error {
	settings, err := os.UserConfigDir()
	if err != nil {
		return app.Usage(fmt.Errorf("find a folder for the App's key: %w; set HOME", err))
	}
	return setup.CreateApp(ctx, filepath.Join(settings, "andon", "keys"), func(address string) {
		fmt.Fprintf(p.stderr, "To create the App, open this in a browser on this machine:\n\n  %s\n\n", address)
	})
}

func (p *program) checkDrift(root *os.Root) error {
	drift, err := install.Drift(root.FS())
	if err != nil {
		return err
	}
	verdict := "The workflow fits this repository.\n"
	if p.isLocal() {
		drift, verdict = nil, "The configuration is valid, and the local forge needs no workflow.\n"
	}
	if len(drift) > 0 {
		verdict = driftLines(drift)
	}
	if p.json {
		err = printJSON(p, struct {
			Drift []install.Difference `json:"drift"`
		}{append([]install.Difference{}, drift...)})
	} else {
		_, err = fmt.Fprint(p.stdout, text.Terminal(verdict))
	}
	if err == nil && len(drift) > 0 {
		return exit(exitFailed)
	}
	return err
}

func driftLines(drift []install.Difference) string {
	var out strings.Builder
	for _, d := range drift {
		fmt.Fprintf(&out, "%s: %s; %s\n", d.Path, d.Problem, d.Remedy)
	}
	return out.String()
}

func (p *program) printSetup(setup *install.Setup) error {
	next := setup.Next()
	if p.json {
		return printJSON(p, struct {
			*install.Setup
			DryRun bool     `json:"dry_run"`
			Next   []string `json:"next"`
		}{setup, p.dryRun, append([]string{}, next...)})
	}
	var out strings.Builder
	row := func(label string, values ...string) {
		for _, value := range values {
			fmt.Fprintf(&out, "%-10s %s\n", label, value)
			label = ""
		}
	}
	for _, file := range setup.Files {
		if p.dryRun && file.Content != "" {
			fmt.Fprintf(&out, "--- %s would be %s\n%s\n", file.Path, file.Outcome, file.Content)
		} else {
			row(file.Outcome, file.Path)
		}
	}
	out.WriteString("\n")
	row("toolchain", setup.Toolchains...)
	row("checks", setup.Checks...)
	row("CI", setup.CI...)
	if setup.Sweeps > 0 {
		row("sweep", fmt.Sprintf("%d runs a month, so at least %[1]d runner minutes", setup.Sweeps))
	}
	row("note", setup.Notes...)
	if t := setup.Translated; t != nil {
		fmt.Fprintf(&out, "\nTranslated from %s.\n", t.From)
		for _, difference := range t.Differences {
			fmt.Fprintf(&out, "  - %s\n", difference)
		}
		if len(t.Left) > 0 {
			out.WriteString("\nNot translated:\n")
		}
		for _, left := range t.Left {
			fmt.Fprintf(&out, "  - %s: %s\n", left.Setting, left.Why)
		}
	}
	if len(setup.Drift) > 0 {
		out.WriteString("\nThe workflow has been edited, so these are yours to change:\n" + driftLines(setup.Drift))
	}
	if p.dryRun {
		out.WriteString("\nThis was a dry run: nothing was written or created.\n")
	} else if len(next) > 0 {
		out.WriteString("\nNext:\n")
		for i, step := range next {
			fmt.Fprintf(&out, "  %d. %s\n", i+1, step)
		}
	}
	_, err := fmt.Fprint(p.stdout, text.Terminal(out.String()))
	return err
}
