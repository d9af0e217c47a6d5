package cli

import (
	"context"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/andon/andon/internal/line"
	"github.com/andon/andon/internal/render"
)

func (p *program) statusCommand() *cobra.Command {
	cmd := p.onIssue("status [N]", "Show where each issue stands, who it waits on and what it has cost", func(ctx context.Context, issue int, _ []string) error {
		status, err := p.app.Status(ctx, line.Request{Issue: issue})
		if err != nil {
			return err
		}
		return p.printStatus(status)
	})
	one := cmd.RunE
	cmd.Args = cobra.MaximumNArgs(1)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if len(args) == 1 {
			return one(cmd, args)
		}
		if err := p.open(cmd.Context()); err != nil {
			return err
		}
		statuses, err := p.app.Statuses(cmd.Context(), false)
		switch {
		case err != nil && len(statuses) == 0:
		case p.json:
			err = errors.Join(err, printJSON(p, nonNil(statuses)))
		case len(statuses) == 0:
			fmt.Fprintf(p.stdout, "No issue is in hand. Start one with: andon new \"TITLE\"%s\n", p.flags())
		default:
			p.printTable(statuses)
		}
		return err
	}
	return cmd
}

func (p *program) printTable(statuses []render.Status) {
	if p.live.pause() {
		fmt.Fprintln(p.stdout)
	}
	if len(statuses) > 0 {
		fmt.Fprint(p.stdout, p.terminal(p.stdout).Table(statuses))
	}
}

func statusesOf(results []line.Result) []render.Status {
	var statuses []render.Status
	for _, result := range results {
		statuses = append(statuses, result.Status)
	}
	return statuses
}

// nonNil makes an empty list print as [] and not as null.
func nonNil(statuses []render.Status) []render.Status { return append([]render.Status{}, statuses...) }

type change struct {
	Issue int    `json:"issue"`
	Diff  string `json:"diff"`
}

func (p *program) diffCommand() *cobra.Command {
	return p.onIssue("diff N", "Show the work so far, finished or not", func(ctx context.Context, issue int, _ []string) error {
		return p.printDiff(ctx, issue)
	})
}

func (p *program) printDiff(ctx context.Context, issue int) error {
	diff, err := p.app.Diff(ctx, issue)
	switch {
	case err != nil:
		return err
	case p.json:
		return printJSON(p, change{Issue: issue, Diff: string(diff)})
	case len(diff) == 0:
		fmt.Fprintf(p.stderr, "andon: #%d has no change yet\n", issue)
	case isTerminal(p.stdout):
		_, err = fmt.Fprint(p.stdout, p.terminal(p.stdout).Diff(string(diff)))
	default:
		// A pipe gets the very bytes, which git apply takes.
		_, err = p.stdout.Write(diff)
	}
	return err
}
