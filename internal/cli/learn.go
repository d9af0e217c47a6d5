package cli

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/andon/andon/internal/evals"
	"github.com/andon/andon/internal/flow"
	"github.com/andon/andon/internal/forge"
	"github.com/andon/andon/internal/item"
	"github.com/andon/andon/internal/lessons"
	"github.com/andon/andon/internal/line"
	"github.com/andon/andon/internal/text"
)

func (p *program) learnCommands() []*cobra.Command {
	onRepo := func(use, short string, run func(context.Context) error) *cobra.Command {
		return &cobra.Command{Use: use, Short: short, Args: cobra.NoArgs, RunE: func(cmd *cobra.Command, _ []string) error {
			if err := p.open(cmd.Context()); err != nil {
				return err
			}
			return run(cmd.Context())
		}}
	}
	return []*cobra.Command{
		onRepo("learn", "Propose rules and evals for mistakes that recur", p.learn),
		p.evalsCommand(),
		onRepo("mend", "Repair the base branch, if its CI has failed twice", func(ctx context.Context) error {
			turn, err := p.app.Mend(ctx, p.dryRun)
			return p.followTurn(ctx, turn, err)
		}),
	}
}

func (p *program) learn(ctx context.Context) error {
	if !p.dryRun {
		turn, err := p.app.Learn(ctx)
		return p.followTurn(ctx, turn, err)
	}
	evidence, err := p.app.Evidence(ctx)
	if err != nil {
		return err
	}
	turn := line.Turn{Why: flow.Count(len(evidence.Fresh), "new mistake") + ", too few to call a model about."}
	if lessons.Worthwhile(evidence) {
		turn.Why = "Would open an issue, and have an agent group " + flow.Count(len(evidence.Fresh), "new mistake") + "."
	}
	for _, mistake := range evidence.Fresh {
		if !p.json {
			fmt.Fprintf(p.stdout, "#%d %s: %s\n", mistake.Issue, mistake.What, text.Line(text.Terminal(mistake.Text), 100))
		}
	}
	return p.followTurn(ctx, turn, nil)
}

// followTurn advances a chore's issue, or says why there is none.
func (p *program) followTurn(ctx context.Context, turn line.Turn, err error) error {
	switch {
	case err != nil:
		return err
	case turn.Issue != 0 && !p.dryRun:
		request := line.Request{Issue: turn.Issue}
		if turn.Opened {
			request.Event.Kind = forge.EventOpened
		}
		result, err := p.app.Advance(ctx, request)
		return p.converse(ctx, result, err)
	case p.json:
		return printJSON(p, turn)
	}
	_, err = fmt.Fprintln(p.stdout, turn.Why)
	return err
}

func (p *program) evalsCommand() *cobra.Command {
	return &cobra.Command{
		Use: "evals [N]", Short: "Run the base branch's evals on this checkout, or on an issue or pull request", Args: cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			results, err := p.evaluate(cmd.Context(), args)
			switch {
			case err != nil:
				return err
			case p.json:
				err = printJSON(p, append([]item.Eval{}, results...))
			case len(results) == 0:
				fmt.Fprintf(p.stdout, "The base branch has no case in %s/.\n", evals.Folder)
			default:
				fmt.Fprint(p.stdout, p.terminal(p.stdout).Evals(results))
			}
			if err == nil && len(item.Regressions(results)) > 0 {
				return exit(exitFailed)
			}
			return err
		},
	}
}

func (p *program) evaluate(ctx context.Context, args []string) (_ []item.Eval, err error) {
	issue := 0
	if len(args) == 1 {
		if issue, err = issueNumber(args[0]); err != nil {
			return nil, err
		}
	}
	// A checkout needs no forge.
	p.local = p.local || issue == 0 && p.repo == "" && p.forge == ""
	if err := p.open(ctx); err != nil {
		return nil, err
	}
	if issue == 0 {
		return p.app.EvaluateCheckout(ctx)
	}
	return p.app.Evaluate(ctx, issue)
}
