package cli

import (
	"bufio"
	"context"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/andon/andon/internal/app"
	"github.com/andon/andon/internal/install"
)

func (p *program) uninstallCommand() *cobra.Command {
	var yes, discardWork bool
	cmd := &cobra.Command{
		Use: "uninstall", Short: "Show, and then remove, Andon's labels, refs and files", Args: cobra.NoArgs,
		Long: `Shows what Andon has put in the repository and on this machine, asks, and removes it.
Issues in hand, open pull requests, unmerged branches and edited files stay, unless
you add --discard-work. It refuses while a run is at work.`,
		RunE: func(cmd *cobra.Command, _ []string) error { return p.uninstall(cmd.Context(), yes, discardWork) },
	}
	cmd.Flags().BoolVarP(&yes, "yes", "y", false, "do not ask")
	cmd.Flags().BoolVar(&discardWork, "discard-work", false, "also remove what holds someone's work, and close Andon's pull requests")
	return cmd
}

func (p *program) uninstall(ctx context.Context, yes, discardWork bool) error {
	if err := p.open(ctx); err != nil {
		return err
	}
	u := install.Uninstaller{App: p.app, Checkout: p.ownCheckout(ctx), DiscardWork: discardWork}
	if u.Checkout != nil {
		defer u.Checkout.Close()
	}
	plan, err := u.Plan(ctx)
	if err != nil {
		return err
	}
	if !p.json {
		fmt.Fprint(p.stdout, plan.Text(p.terminal(p.stdout), discardWork))
	}
	removed := false
	switch {
	case p.dryRun:
	case !yes && !p.interactive():
		err = app.Usage(errors.New("nothing was removed; add --yes to go ahead"))
	case yes || p.confirm(ctx, bufio.NewScanner(p.stdin), "\nRemove all that is listed to be removed?", false):
		// Once begun it is quick, and better finished.
		err = u.Remove(context.WithoutCancel(ctx), plan)
		removed = err == nil
	}
	if p.json {
		return errors.Join(err, printJSON(p, struct {
			*install.Removal
			Removed bool `json:"removed"`
		}{plan, removed}))
	}
	if err == nil {
		_, err = fmt.Fprintln(p.stdout, map[bool]string{true: "\nRemoved.", false: "\nNothing was removed."}[removed])
	}
	return err
}
