package cli

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/andon/andon/internal/app"
	"github.com/andon/andon/internal/flow"
	"github.com/andon/andon/internal/item"
	"github.com/andon/andon/internal/line"
)

// verbCommands post the same comment that a person could type, and then advance.
func (p *program) verbCommands() []*cobra.Command {
	var stage string
	verb := func(verb item.Verb, usage, short string) *cobra.Command {
		return p.onIssue(string(verb)+" N "+usage, short, func(ctx context.Context, issue int, rest []string) error {
			words := strings.TrimSpace(strings.Join(rest, " "))
			if words == "" && usage == "TEXT" {
				return app.Usage(fmt.Errorf(`say what you have in mind: andon %s %d "..."%s`, verb, issue, p.flags()))
			}
			if stage != "" {
				if !flow.IsPhaseName(stage) {
					return app.Usage(fmt.Errorf("there is no stage %q to go back to; use spec, plan or implement", stage))
				}
				words = "--stage " + stage + " " + words
			}
			if p.dryRun {
				return p.printPlan(p.app.StatusIfSaid(ctx, issue, verb, words))
			}
			result, err := p.app.Say(ctx, issue, verb, words)
			if failure := unheeded(verb, result); failure != nil && err == nil {
				result.Executed = true
				return p.printResult(result, failure)
			}
			return p.converse(ctx, result, err)
		})
	}
	revise, resume := verb(item.Revise, "TEXT", "Ask for changes to the spec, plan or code in hand"), verb(item.Resume, "[TEXT]", "Go on after a stop, a failure or a cap")
	revise.Flags().StringVar(&stage, "stage", "", "go back to this `stage`: spec or plan")
	revise.Aliases, resume.Aliases = []string{"fix"}, []string{"retry"}
	return []*cobra.Command{
		verb(item.Approve, "[TEXT]", "Merge the pull request that waits for you"),
		revise,
		verb(item.Reply, "TEXT", "Answer triage's questions"),
		verb(item.Dismiss, "TEXT", "Set aside the review findings whose ids are given"),
		verb(item.Rebase, "[TEXT]", "Merge the base branch into the pull request"),
		verb(item.Stop, "[TEXT]", "Stop the work, keeping what there is"),
		resume,
		verb(item.Cancel, "[TEXT]", "Close the issue's pull requests and let go of it"),
	}
}

// unheeded makes a command that did nothing fail, so that a script can tell.
func unheeded(verb item.Verb, result line.Result) error {
	switch {
	case result.Unheeded != "":
		return app.Usage(fmt.Errorf("%s had no effect: %s", verb, result.Unheeded))
	case verb == item.Approve && !result.Merged && result.State.Halted():
		return errors.New("nothing was merged")
	}
	return nil
}
