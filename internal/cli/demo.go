package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"time"

	"github.com/kballard/go-shellquote"
	"github.com/spf13/cobra"

	"github.com/andon/andon/internal/app"
	"github.com/andon/andon/internal/demo"
	"github.com/andon/andon/internal/flow"
	"github.com/andon/andon/internal/item"
	"github.com/andon/andon/internal/render"
)

func (p *program) demoCommand() *cobra.Command {
	var board, play bool
	cmd := &cobra.Command{
		Use: "demo", Short: "Run the whole line on a sample project, with a scripted agent", Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			switch {
			case play:
				return demo.Play(p.stdin, p.stdout, p.stderr)
			case board:
				return p.demoBoard(cmd.Context())
			}
			return p.demo(cmd.Context())
		},
	}
	cmd.Flags().BoolVar(&board, "board", false, "serve the board, with sample work in flight")
	cmd.Flags().BoolVar(&play, "play", false, "be the scripted agent of the board's sample projects")
	cmd.Flags().Lookup("play").Hidden = true
	return cmd
}

func (p *program) demo(ctx context.Context) error {
	dir, err := os.MkdirTemp("", "andon-demo-")
	if err != nil {
		return err
	}
	if err := demo.Create(ctx, dir, p.environ); err != nil {
		return err
	}
	// A person gets time to read each step; a pipe has no need of it.
	var agent demo.Agent
	if isTerminal(p.stdout) {
		agent.Pace = 400 * time.Millisecond
	}
	p.local, p.repo, p.configFile, p.noSandbox = true, "", "", false
	if err := p.openWith(ctx, app.Options{Dir: dir, Forge: app.Local, NoSandbox: true, Engine: agent}); err != nil {
		return err
	}
	if p.dryRun {
		return errors.Join(p.printPlan(p.app.StatusIfOpened(ctx, demo.Title, demo.Body)), os.RemoveAll(dir))
	}
	heading := func(s string) string { return p.terminal(p.stdout).Paint(render.Bold, s) }
	fmt.Fprintf(p.live.out, "%s\nThe agent is scripted: no model is called, and nothing is spent. All else is real.\n\nIssue: %s\n\n", heading("Andon demo"), demo.Title)
	result, err := p.start(ctx, demo.Title, demo.Body)
	if err == nil && result.State == flow.PlanInReview {
		p.live.pause()
		fmt.Fprintf(p.live.out, "\n%s %s\nThe demo says for you: andon approve 1 --local\n\n", heading("A gate."), result.Why)
		result, err = p.app.Say(ctx, result.Issue, item.Approve, "")
	}
	if err != nil || p.json || result.State != flow.ReviewApproved {
		return p.printResult(result, err)
	}
	diff, err := p.app.Diff(ctx, result.Issue)
	if err != nil {
		return err
	}
	p.live.pause()
	fmt.Fprintf(p.stdout, "\n%s\n%s\n%s\n", heading("The diff"), p.terminal(p.stdout).Diff(string(diff)), heading("The evidence"))
	result.Next = nil
	if err := p.printStatus(result.Status); err != nil {
		return err
	}
	_, err = fmt.Fprintf(p.stdout, `
%s
The line has stopped at its last gate, which is yours. Install Andon (go install ./cmd/andon), then:

  cd %s
  andon logs 1 --local       # what the agent and the checks did
  andon approve 1 --local    # merge the change

In a repository of your own, with Claude Code installed and ANTHROPIC_API_KEY set:

  andon new --local "Add a --json flag"
`, heading("What to try next"), shellquote.Join(dir))
	return err
}
