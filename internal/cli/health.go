package cli

import (
	"context"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/andon/andon/internal/app"
	"github.com/andon/andon/internal/health"
	"github.com/andon/andon/internal/line"
	"github.com/andon/andon/internal/text"
)

func (p *program) healthCommands() []*cobra.Command {
	return []*cobra.Command{p.healthCommand(), p.projectCommand()}
}

func (p *program) healthCommand() *cobra.Command {
	var length string
	var publish bool
	cmd := &cobra.Command{
		Use: "health", Short: "Show what is stuck, and the line's speed, failures and cost", Args: cobra.NoArgs,
		Example: "  andon health --period 30d\n  andon health --publish",
		RunE: func(cmd *cobra.Command, _ []string) error {
			period, err := parsePeriod(length)
			if err == nil {
				err = p.open(cmd.Context())
			}
			if err != nil {
				return err
			}
			return p.reportHealth(cmd.Context(), period, publish)
		},
	}
	cmd.Flags().StringVar(&length, "period", "", "the `length` of the period, such as 30d or 12h (default: health.every)")
	cmd.Flags().BoolVar(&publish, "publish", false, "also put the report in its issue")
	return cmd
}

const maxPeriodDays = 3660

// parsePeriod reads a duration or a number of days. None is zero.
func parsePeriod(length string) (time.Duration, error) {
	if length == "" {
		return 0, nil
	}
	written := strings.ToLower(strings.TrimSpace(length))
	period, _ := time.ParseDuration(written)
	if digits, inDays := strings.CutSuffix(written, "d"); inDays {
		days, _ := strconv.ParseInt(digits, 10, 16)
		period = time.Duration(days) * 24 * time.Hour
	}
	if period < time.Second || period > maxPeriodDays*24*time.Hour {
		return 0, app.Usage(fmt.Errorf("--period %q is not a length of time from 1s to %dd; give one such as 30d or 12h", length, maxPeriodDays))
	}
	return period, nil
}

type healthOutput struct {
	health.Report
	// Issue is where the report was published.
	Issue int `json:"issue,omitempty"`
}

func (p *program) reportHealth(ctx context.Context, period time.Duration, publish bool) (err error) {
	var out healthOutput
	if publish && !p.dryRun {
		out.Report, out.Issue, err = p.app.PublishHealth(ctx, period)
	} else {
		out.Report, err = p.app.HealthOver(ctx, period)
	}
	if err != nil {
		return err
	}
	if p.json {
		return printJSON(p, out)
	}
	page := out.Terminal(p.terminal(p.stdout))
	if out.Issue != 0 {
		page += fmt.Sprintf("\nThe report is in issue #%d.\n", out.Issue)
	} else if publish {
		page += "\nWould put the report in its issue.\n"
	}
	_, err = fmt.Fprint(p.stdout, page)
	return err
}

func (p *program) projectCommand() *cobra.Command {
	return &cobra.Command{
		Use: "project", Short: "Put every card of the GitHub project in its lane", Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if err := p.open(cmd.Context()); err != nil {
				return err
			}
			done, err := p.app.ArrangeProject(cmd.Context(), p.dryRun)
			switch {
			case err != nil:
				return err
			case p.json:
				return printJSON(p, done)
			}
			p.printArrangement(done)
			return nil
		},
	}
}

func (p *program) printArrangement(done line.Arrangement) {
	add, move := "Added", "Moved"
	if p.dryRun {
		add, move = "Would add", "Would move"
	}
	if len(done.NewLanes) > 0 {
		fmt.Fprintf(p.stdout, "%s the lanes %s.\n", add, strings.Join(done.NewLanes, ", "))
	}
	for _, card := range done.Moves {
		switch {
		case card.Added:
			fmt.Fprintf(p.stdout, "%s #%d to %s.\n", add, card.Issue, card.To)
		case card.From == "":
			fmt.Fprintf(p.stdout, "%s #%d to %s.\n", move, card.Issue, card.To)
		default:
			fmt.Fprintf(p.stdout, "%s #%d from %s to %s.\n", move, card.Issue, text.Line(text.Terminal(card.From), 60), card.To)
		}
	}
	if len(done.Moves) == 0 {
		fmt.Fprintln(p.stdout, "Every card is in its lane.")
	}
}
