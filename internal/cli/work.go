package cli

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/spf13/cobra"

	"github.com/andon/andon/internal/app"
	"github.com/andon/andon/internal/forge"
	"github.com/andon/andon/internal/line"
	"github.com/andon/andon/internal/text"
)

// The limits are GitHub's, in characters, so that an issue fits any forge.
const (
	maxTitle = 256
	maxBody  = 65536
)

func (p *program) newCommand() *cobra.Command {
	var body, bodyFile, from string
	cmd := &cobra.Command{
		Use:     "new TITLE",
		Short:   "Open an issue and run it",
		Example: `  andon new --local "Add a --json flag" --body "Print one object per line."`,
		RunE: func(cmd *cobra.Command, args []string) error {
			if from != "" {
				return p.copyIssue(cmd.Context(), from, len(args) > 0 || body+bodyFile != "")
			}
			if bodyFile != "" && cmd.Flags().Changed("body") {
				return app.Usage(errors.New("--body and --body-file contradict each other; give one"))
			}
			title := strings.Join(strings.Fields(strings.Join(args, " ")), " ")
			body, err := p.issueBody(body, bodyFile)
			switch {
			case err != nil:
				return err
			case title == "":
				return app.Usage(errors.New(`the issue needs a title: andon new "Add a --json flag"`))
			case utf8.RuneCountInString(title) > maxTitle:
				return app.Usage(fmt.Errorf("the title is over %d characters; move the detail to --body", maxTitle))
			}
			return p.openIssue(cmd.Context(), title, body)
		},
	}
	cmd.Flags().StringVar(&body, "body", "", "the issue's `text`")
	cmd.Flags().StringVar(&bodyFile, "body-file", "", "read the issue's text from a `file`, or - for standard input")
	cmd.Flags().StringVar(&from, "from", "", "with --local, try the issue at this `URL` here, writing nothing to its forge")
	return cmd
}

func (p *program) copyIssue(ctx context.Context, address string, hasText bool) error {
	if !p.local || hasText {
		return app.Usage(errors.New("--from copies an issue to this machine: andon new --local --from URL, with no title or body"))
	}
	// Here --forge says what kind of forge the issue is on.
	title, body, err := app.CopyIssue(ctx, address, p.forge, p.environ)
	if err != nil {
		return err
	}
	p.forge = ""
	return p.openIssue(ctx, title, body)
}

func (p *program) issueBody(body, file string) (string, error) {
	raw, err := []byte(body), error(nil)
	if file == "-" {
		raw, err = readInput(p.stdin, "standard input")
	} else if file != "" {
		raw, err = readFile(file)
	}
	if err != nil {
		return "", err
	}
	if body, err = text.Decode(raw); err != nil {
		return "", app.Usage(fmt.Errorf("read the issue's text: %w", err))
	}
	if utf8.RuneCountInString(body) > maxBody {
		return "", app.Usage(fmt.Errorf("the issue's text is over %d characters; commit the long part as a file and name it", maxBody))
	}
	return strings.TrimSpace(body), nil
}

func (p *program) openIssue(ctx context.Context, title, body string) error {
	if err := p.open(ctx); err != nil {
		return err
	}
	if p.dryRun {
		return p.printPlan(p.app.StatusIfOpened(ctx, title, body))
	}
	// Checking first leaves no issue behind that nothing can work on.
	if err := p.app.Ready(ctx); err != nil {
		return err
	}
	result, err := p.start(ctx, title, body)
	return p.converse(ctx, result, err)
}

func (p *program) start(ctx context.Context, title, body string) (line.Result, error) {
	issue, err := p.app.Forge.CreateIssue(ctx, title, body)
	if err != nil {
		return line.Result{}, fmt.Errorf("open the issue: %w", err)
	}
	return p.app.Advance(ctx, line.Request{Issue: issue, Start: true, Event: forge.Event{Kind: forge.EventOpened}})
}

func (p *program) runCommand() *cobra.Command {
	return p.onIssue("run N", "Start an issue if need be, and advance it until it waits", func(ctx context.Context, issue int, _ []string) error {
		request := line.Request{Issue: issue, Start: true}
		if p.dryRun {
			return p.printPlan(p.app.Status(ctx, request))
		}
		result, err := p.app.Advance(ctx, request)
		return p.converse(ctx, result, err)
	})
}

func (p *program) reviewCommand() *cobra.Command {
	var base string
	cmd := &cobra.Command{
		Use: "review [N]", Short: "Review any pull request, or with --local the branch that is checked out", Args: cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) (err error) {
			ctx, request := cmd.Context(), line.Request{Start: true}
			if err := p.open(ctx); err != nil {
				return err
			}
			switch {
			case len(args) == 1:
				request.Issue, err = issueNumber(args[0])
			case p.dryRun:
				_, err = fmt.Fprintln(p.stdout, "Would review the branch that is checked out.")
				return err
			default:
				if err = p.app.Ready(ctx); err == nil {
					request.Issue, err = p.app.Submit(ctx, base)
				}
			}
			if err != nil {
				return err
			}
			status, err := p.app.Status(ctx, request)
			switch {
			case err == nil && !status.IsPull:
				return app.Usage(fmt.Errorf("#%[1]d is an issue, and its change is reviewed as a matter of course: andon run %[1]d%s", request.Issue, p.flags()))
			case err != nil || p.dryRun:
				return p.printPlan(status, err)
			}
			return p.printResult(p.app.Advance(ctx, request))
		},
	}
	cmd.Flags().StringVar(&base, "base", "", "with --local, the `branch` to compare with")
	return cmd
}

func (p *program) sweepCommand() *cobra.Command {
	return &cobra.Command{
		Use: "sweep", Short: "Advance everything that is due", Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if err := p.open(cmd.Context()); err != nil {
				return err
			}
			if p.dryRun {
				return p.previewSweep(cmd.Context())
			}
			results, err := p.app.Sweep(cmd.Context(), nil)
			switch {
			case p.json:
				err = errors.Join(err, printJSON(p, append([]line.Result{}, results...)))
			case len(results) == 0 && err == nil:
				fmt.Fprintln(p.stdout, "Nothing is due.")
			default:
				p.printTable(statusesOf(results))
			}
			if err == nil && slices.ContainsFunc(results, func(r line.Result) bool { return r.State.Failed() }) {
				return exit(exitFailed)
			}
			return err
		},
	}
}

func (p *program) previewSweep(ctx context.Context) error {
	due, err := p.app.Statuses(ctx, true)
	if p.json {
		return errors.Join(err, printJSON(p, nonNil(due)))
	}
	if len(due) == 0 && err == nil {
		fmt.Fprintln(p.stdout, "Nothing is due.")
	}
	for _, status := range due {
		err = errors.Join(err, p.printPlan(status, nil))
	}
	return err
}
