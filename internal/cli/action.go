package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/andon/andon/internal/app"
	"github.com/andon/andon/internal/config"
	"github.com/andon/andon/internal/flow"
	"github.com/andon/andon/internal/forge"
	"github.com/andon/andon/internal/line"
	"github.com/andon/andon/internal/render"
	"github.com/andon/andon/internal/text"
)

func (p *program) actionCommand() *cobra.Command {
	return &cobra.Command{
		Use: "action", Short: "Handle one workflow run (the GitHub Action's entry)", Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			began := time.Now()
			results, err := p.handleEvent(cmd.Context())
			if reporting := p.reportToRunner(results, err, time.Since(began)); err != nil || reporting != nil {
				return errors.Join(err, reporting)
			}
			// A run that only looked at a failed issue has not failed.
			if slices.ContainsFunc(results, func(r line.Result) bool { return r.Executed && r.State.Failed() }) {
				return exit(exitFailed)
			}
			return nil
		},
	}
}

func (p *program) handleEvent(ctx context.Context) ([]line.Result, error) {
	name, path := p.environ.Get("GITHUB_EVENT_NAME"), p.environ.Get("GITHUB_EVENT_PATH")
	if name == "" || path == "" {
		return nil, app.Usage(errors.New("GITHUB_EVENT_NAME and GITHUB_EVENT_PATH are not set; andon action runs inside a workflow, and from a terminal you want andon run or andon sweep"))
	}
	payload, err := os.ReadFile(path)
	if err != nil {
		return nil, app.Usage(fmt.Errorf("read the event: %w", err))
	}
	event, err := app.ParseEvent(p.environ, name, payload)
	if err != nil {
		return nil, app.Usage(err)
	}
	overrides, given, err := p.configInput()
	if err != nil {
		return nil, err
	}
	request := line.Request{Issue: flow.Wakes(event, given), Event: event}
	if named := p.input("issue"); named != "" {
		request = line.Request{Start: name == "workflow_dispatch", Event: forge.Event{Sender: event.Sender}}
		if request.Issue, err = issueNumber(named); err != nil {
			return nil, err
		}
	}
	if request.Leave, err = p.stagesToLeave(); err != nil {
		return nil, err
	}
	// A workflow hears of CI on the base only if it was written for red_base.
	if request.Issue == 0 && !flow.Sweeps(event, name == "workflow_run") {
		fmt.Fprintln(p.stdout, "This event needs nothing from Andon.")
		return nil, nil
	}

	p.environ = p.withInputs()
	if err := p.openWith(ctx, app.Options{OnRunner: true, Overrides: overrides, NoSandbox: p.noSandbox}); err != nil {
		return nil, err
	}
	return p.advanceOnRunner(ctx, request)
}

// configInput reads the config input: YAML, or the path of a file in the workspace.
// given is what is known of the configuration without the repository's file.
func (p *program) configInput() (overrides []config.Source, given config.Config, err error) {
	if p.configFile != "" {
		source, err := readConfig(p.configFile)
		if err != nil {
			return nil, given, err
		}
		overrides = append(overrides, source)
	}
	source := config.Source{Name: "the config input", Data: []byte(p.input("config"))}
	if name := p.input("config"); !strings.ContainsAny(name, ":\n") && slices.Contains([]string{".yml", ".yaml"}, filepath.Ext(name)) {
		if source, err = readConfig(name); err != nil {
			return nil, given, err
		}
	}
	if len(source.Data) > 0 {
		overrides = append(overrides, source)
	}
	given, err = config.Early(config.Source{Name: "the wake input", Data: []byte(p.input("wake"))}, overrides...)
	return overrides, given, err
}

func (p *program) advanceOnRunner(ctx context.Context, request line.Request) ([]line.Result, error) {
	switch {
	case p.dryRun && request.Issue == 0:
		return nil, p.previewSweep(ctx)
	case p.dryRun:
		return nil, p.printPlan(p.app.Status(ctx, request))
	case request.Issue == 0:
		results, err := p.app.Sweep(ctx, request.Leave)
		p.printTable(statusesOf(results))
		if limited, ok := errors.AsType[*forge.LimitedError](err); ok && len(results) == 0 {
			fmt.Fprintf(p.stdout, "Nothing was swept: %v.\n", limited)
			return nil, nil
		}
		return results, err
	}
	result, err := p.app.Advance(ctx, request)
	// A branch or marker can name any number, and an issue can be deleted.
	if errors.Is(err, line.ErrNoIssue) && request.Event.Kind != "" {
		fmt.Fprintf(p.stdout, "There is no issue #%d.\n", request.Issue)
		return nil, nil
	}
	if result.Issue == 0 {
		return nil, err
	}
	return []line.Result{result}, errors.Join(err, p.printStatus(result.Status))
}

// reportToRunner writes the step's outputs and summary. Every output is a
// number, word or path of Andon's own, so none can break out of its line.
func (p *program) reportToRunner(results []line.Result, failure error, took time.Duration) error {
	var last line.Result
	var summary, due []string
	var cost float64
	for _, result := range results {
		if result.Executed || !last.Executed {
			last = result
		}
		if left := string(runnerStage(result.Left)); left != "" && !slices.Contains(due, left) {
			due = append(due, left)
		}
		cost += result.SpentUSD
		summary = append(summary, result.Summary())
	}
	outcome := "success"
	switch {
	case failure != nil, last.Executed && last.State.Failed():
		outcome = "error"
	case !last.Executed:
		outcome = "skipped"
	case last.State.Halted():
		outcome = "blocked"
	}
	if failure != nil {
		summary = append(summary, "## Andon failed", text.Block(failure.Error()))
	}
	outputs := fmt.Sprintf("stage=%s\ndue=%s\nexecuted=%t\nresult=%s\nstate=%s\nissue=%s\npr_number=%s\ncost_usd=%.4f\nduration_seconds=%.0f\nlogs=%s\n",
		cmp.Or(last.Stage, runnerStage(last.Left), "none"), strings.Join(due, ","), last.Executed, outcome, last.State, numberOrBlank(last.Issue), numberOrBlank(last.PR), cost, took.Seconds(), p.logFolder())
	page := cmp.Or(strings.Join(summary, "\n\n"), "Andon had nothing to do.") + "\n"
	if p.app != nil {
		page = p.app.Scanner.Redact(page)
	}
	return errors.Join(p.appendTo("GITHUB_OUTPUT", outputs), p.appendTo("GITHUB_STEP_SUMMARY", text.Cut(page, render.MaxSummary)))
}

// logFolder is what the workflow can upload, or "" if nothing was logged.
func (p *program) logFolder() string {
	if p.app == nil {
		return ""
	}
	if issues, _ := os.ReadDir(p.app.LogRoot()); len(issues) == 0 {
		return ""
	}
	return p.app.LogRoot()
}

func numberOrBlank(n int) string {
	if n == 0 {
		return ""
	}
	return fmt.Sprint(n)
}

func (p *program) appendTo(variable, content string) error {
	path := p.environ.Get(variable)
	if path == "" {
		return nil
	}
	file, err := os.OpenFile(path, os.O_APPEND|os.O_WRONLY|os.O_CREATE, 0o644)
	if err != nil {
		return err
	}
	_, err = file.WriteString(content)
	return errors.Join(err, file.Close())
}
