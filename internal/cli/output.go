package cli

import (
	"encoding/json"
	"fmt"
	"os"

	"github.com/kballard/go-shellquote"
	"golang.org/x/term"

	"github.com/andon/andon/internal/app"
	"github.com/andon/andon/internal/line"
	"github.com/andon/andon/internal/render"
)

func isTerminal(file *os.File) bool { return term.IsTerminal(int(file.Fd())) }

func (p *program) terminal(file *os.File) render.Terminal {
	return render.Terminal{Color: isTerminal(file) && p.environ.Get("NO_COLOR") == "" && p.environ.Get("TERM") != "dumb", Flags: p.flags()}
}

// flags are those that a suggested command needs in order to work as this one did.
func (p *program) flags() string {
	var flags []string
	if p.local || p.forge == app.Local {
		flags = append(flags, "--local")
	} else if p.forge != "" {
		flags = append(flags, "--forge", p.forge)
	}
	if p.repo != "" {
		flags = append(flags, "--repo", p.repo)
	}
	if p.configFile != "" {
		flags = append(flags, "--config", p.configFile)
	}
	if p.envFile != "" {
		flags = append(flags, "--env-file", p.envFile)
	}
	if p.noSandbox {
		flags = append(flags, "--no-sandbox")
	}
	if len(flags) == 0 {
		return ""
	}
	return " " + shellquote.Join(flags...)
}

func printJSON[T any](p *program, value T) error {
	encoder := json.NewEncoder(p.stdout)
	encoder.SetIndent("", "  ")
	encoder.SetEscapeHTML(false)
	return encoder.Encode(value)
}

func (p *program) printStatus(status render.Status) error {
	if p.json {
		return printJSON(p, status)
	}
	if p.live.pause() {
		fmt.Fprintln(p.stdout)
	}
	_, err := fmt.Fprint(p.stdout, p.terminal(p.stdout).Status(status))
	return err
}

// printPlan is the output of --dry-run.
func (p *program) printPlan(status render.Status, err error) error {
	if err != nil {
		return err
	}
	if p.json {
		return printJSON(p, status)
	}
	_, err = fmt.Fprint(p.stdout, p.terminal(p.stdout).Plan(status))
	return err
}

// printResult shows where a run left an issue, even if it ended in an error.
func (p *program) printResult(result line.Result, err error) error {
	if err != nil && !result.Executed {
		return err
	}
	var printing error
	if p.json {
		printing = printJSON(p, result)
	} else {
		printing = p.printStatus(result.Status)
	}
	switch {
	case err != nil:
		return err
	case result.State.Failed():
		return exit(exitFailed)
	}
	return printing
}
