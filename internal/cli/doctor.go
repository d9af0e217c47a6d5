package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/andon/andon/internal/app"
	"github.com/andon/andon/internal/install"
	"github.com/andon/andon/internal/render"
)

func (p *program) doctorCommands() []*cobra.Command {
	var smoke bool
	var timeout time.Duration
	cmd := &cobra.Command{
		Use: "doctor", Short: "Check that Andon will work here, and say how to mend what will not", Args: cobra.NoArgs,
		Long: `Checks the repository, the installed workflow and this machine. It pushes a
throwaway ref and branch and deletes them, runs the project's checks, and makes
one short call to each model. --dry-run leaves those out.

It exits with 1 if a check failed. A check that could not be made is no failure.`,
		Example: "  andon doctor\n  andon doctor --smoke",
		RunE: func(cmd *cobra.Command, _ []string) error {
			switch {
			case !smoke && cmd.Flags().Changed("timeout"):
				return app.Usage(errors.New("--timeout limits the smoke test; add --smoke, or leave it out"))
			case timeout <= 0:
				return app.Usage(errors.New("--timeout must be above zero, such as 20m"))
			case !smoke:
				timeout = 0
			}
			return p.doctor(cmd.Context(), timeout)
		},
	}
	cmd.Flags().BoolVar(&smoke, "smoke", false, "also take a throwaway issue through the real installation, at the cost of one small issue")
	cmd.Flags().DurationVar(&timeout, "timeout", 20*time.Minute, "how long the smoke test may take")
	return []*cobra.Command{cmd, p.uninstallCommand()}
}

func (p *program) doctor(ctx context.Context, smoke time.Duration) error {
	unopened := p.open(ctx)
	checkout := p.ownCheckout(ctx)
	if checkout != nil {
		defer checkout.Close()
	}
	// With a wrong flag, or no repository at all, there is nothing to examine.
	if unopened != nil && (p.live == nil || p.isLocal() || checkout == nil && p.repo == "") {
		return unopened
	}
	out := &findingPrinter{program: p}
	doctor := install.Doctor{App: p.app, Unopened: unopened, Environ: p.environ, DryRun: p.dryRun, Smoke: smoke, Awaiting: out.awaiting, Found: out.print}
	if checkout != nil {
		doctor.Working = checkout.FS()
		doctor.Checkout = func() (*app.App, error) {
			local := *p
			local.local, local.forge, local.repo = true, "", ""
			err := local.open(ctx)
			return local.app, err
		}
	}
	report, interrupted := doctor.Examine(ctx)
	out.awaiting("")
	var err error
	if p.json {
		report.OK = report.OK && interrupted == nil
		err = printJSON(p, report)
	} else if interrupted == nil {
		_, err = fmt.Fprintf(p.stdout, "\n%s\n", report.Summary())
	}
	switch {
	case interrupted != nil:
		p.complain(errors.New("interrupted"))
		return exit(exitInterrupted)
	case !report.OK:
		return exit(exitFailed)
	}
	return err
}

func (p *program) isLocal() bool { return p.local || p.forge == app.Local }

// ownCheckout is the working copy of the repository that the flags name, or
// nil. One that merely happens to be the working directory is not it.
func (p *program) ownCheckout(ctx context.Context) *os.Root {
	options := app.Options{Dir: ".", Environ: p.environ, Forge: app.Local}
	if p.isLocal() {
		options.Repo = p.repo
	}
	checkout, err := app.FindCheckout(ctx, options)
	if err == nil && p.repo != "" && !p.isLocal() {
		options.Forge = p.forge
		checkout, err = app.FindCheckout(ctx, options)
		options.Repo = p.repo
		if named, _ := app.FindCheckout(ctx, options); checkout.Link("") == "" || !strings.EqualFold(named.Link(""), checkout.Link("")) {
			return nil
		}
	}
	if err != nil {
		return nil
	}
	root, _ := os.OpenRoot(checkout.Root)
	return root
}

// findingPrinter shows findings as they come, and on a terminal what is awaited.
type findingPrinter struct {
	*program
	about install.Subject
}

func (f *findingPrinter) awaiting(check string) {
	if f.json || !f.live.animated {
		return
	}
	fmt.Fprint(f.stdout, clearLine)
	if check != "" {
		fmt.Fprint(f.stdout, f.terminal(f.stdout).Paint(render.Faint, "  …          "+check))
	}
}

func (f *findingPrinter) print(finding install.Finding) {
	if f.json {
		return
	}
	f.live.pause()
	f.awaiting("")
	t := f.terminal(f.stdout)
	if finding.About != f.about {
		if f.about != "" {
			fmt.Fprintln(f.stdout)
		}
		f.about = finding.About
		fmt.Fprint(f.stdout, f.about.Heading(t))
	}
	width, _, _ := term.GetSize(int(f.stdout.Fd()))
	fmt.Fprint(f.stdout, finding.Text(t, width))
}
