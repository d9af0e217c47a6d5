// Package cli is Andon's commands, and the entry of its GitHub Action.
package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"slices"
	"strconv"
	"strings"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/andon/andon/internal/app"
	"github.com/andon/andon/internal/config"
	"github.com/andon/andon/internal/line"
	"github.com/andon/andon/internal/text"
)

// The exit codes.
const (
	exitOK          = 0
	exitFailed      = 1
	exitUsage       = 2
	exitInterrupted = 130
)

// exit ends the program with a code, once all that there is to say is said.
type exit int

func (e exit) Error() string { return "exit " + strconv.Itoa(int(e)) }

// program is one invocation.
type program struct {
	environ               app.Environ
	stdin, stdout, stderr *os.File

	repo, forge, configFile, envFile string
	local, json, dryRun, noSandbox   bool

	// started tells a mistake on the command line from a command's own error.
	started bool
	app     *app.App
	live    *live
}

// Main runs the program and returns its exit code.
func Main() int {
	app.Init()
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	defer stop()
	// A reader that goes away, as head does, must not end the run before it saves.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
	p := &program{environ: os.Environ(), stdin: os.Stdin, stdout: os.Stdout, stderr: os.Stderr}
	command, err := p.root().ExecuteContextC(ctx)
	if p.live != nil {
		p.live.close()
	}
	if p.app != nil {
		p.app.Close()
	}
	if code, ok := errors.AsType[exit](err); ok {
		return int(code)
	}
	switch {
	case err == nil:
		return exitOK
	case !p.started:
		p.complain(fmt.Errorf("%w\nSee %s --help", err, command.CommandPath()))
		return exitUsage
	case ctx.Err() != nil:
		p.complain(interruption(err))
		return exitInterrupted
	case errors.Is(err, line.ErrNoIssue):
		err = fmt.Errorf("%w; andon status%s lists the issues in hand", err, p.flags())
	}
	p.complain(err)
	if app.IsUsage(err) {
		return exitUsage
	}
	return exitFailed
}

func interruption(err error) error {
	if _, unsaved := errors.AsType[line.UnsavedError](err); unsaved {
		return err
	}
	return errors.New("interrupted; the work so far is saved")
}

func (p *program) complain(err error) {
	message := err.Error()
	if p.app != nil {
		message = p.app.Scanner.Redact(message)
	}
	fmt.Fprintln(p.stderr, "andon:", text.Terminal(message))
}

func (p *program) root() *cobra.Command {
	root := &cobra.Command{
		Use:   "andon",
		Short: "Turn an issue into a verified, reviewed pull request",
		Long: `Andon turns an issue into a verified, reviewed pull request with coding agents,
and stops wherever a person should decide.

Exit codes: 0 finished or waiting on someone, 1 a stage or Andon failed,
2 bad usage or configuration, 130 interrupted.`,
		Example: `  andon demo
  andon new --local "Add a --json flag"
  andon approve 1 --local`,
		Version:       version(),
		SilenceErrors: true,
		SilenceUsage:  true,
		PersistentPreRunE: func(cmd *cobra.Command, _ []string) error {
			p.started = true
			if cmd.Flags().Changed("env-file") {
				return p.loadEnvFile()
			}
			return nil
		},
	}
	flags := root.PersistentFlags()
	flags.StringVar(&p.repo, "repo", "", "the repository's `URL` (default: origin)")
	flags.StringVar(&p.forge, "forge", "", "the `kind` of forge: github, gitea or local")
	flags.BoolVar(&p.local, "local", false, "keep issues in this checkout's .git and work on its branches")
	flags.StringVar(&p.configFile, "config", "", "a `file` that overrides "+config.Path+" key by key")
	flags.StringVar(&p.envFile, "env-file", "", "a `file` of NAME=value lines to add to the environment")
	flags.BoolVar(&p.json, "json", false, "print JSON")
	flags.BoolVar(&p.dryRun, "dry-run", false, "say what would be done next, and do nothing")
	flags.BoolVar(&p.noSandbox, "no-sandbox", false, "run agents and checks with your own access to files and the network")

	cobra.EnableCommandSorting = false
	group := func(title string, commands ...*cobra.Command) {
		root.AddGroup(&cobra.Group{ID: title, Title: title + ":"})
		for _, command := range commands {
			command.GroupID = title
			root.AddCommand(command)
		}
	}
	group("Work", append([]*cobra.Command{p.demoCommand(), p.newCommand(), p.runCommand(), p.reviewCommand(), p.sweepCommand(), p.actionCommand()}, p.serveCommands()...)...)
	group("Look", p.statusCommand(), p.diffCommand(), p.logsCommand())
	group("Decide", p.verbCommands()...)
	group("Install", slices.Concat(p.initCommands(), p.doctorCommands())...)
	group("Improve", slices.Concat(p.healthCommands(), p.learnCommands())...)
	return root
}

// open sets Andon up as the flags say.
func (p *program) open(ctx context.Context) error {
	options, err := p.flagOptions()
	if err != nil {
		return err
	}
	return p.openWith(ctx, options)
}

// flagOptions is what the shared flags say.
func (p *program) flagOptions() (app.Options, error) {
	options := app.Options{Repo: p.repo, Forge: p.forge, NoSandbox: p.noSandbox}
	if p.local {
		if p.forge != "" && p.forge != app.Local {
			return options, app.Usage(fmt.Errorf("--local and --forge %s contradict each other; give one", p.forge))
		}
		options.Forge = app.Local
	}
	if p.configFile == "" {
		return options, nil
	}
	source, err := readConfig(p.configFile)
	options.Overrides = []config.Source{source}
	return options, err
}

func (p *program) openWith(ctx context.Context, options app.Options) (err error) {
	if options.Dir == "" {
		if options.Dir, err = os.Getwd(); err != nil {
			return err
		}
	}
	// With --json, standard output is for the JSON alone.
	progress := p.stdout
	if p.json {
		progress = p.stderr
	}
	p.live = newLive(progress, p.terminal(progress))
	options.Environ, options.Reporter = p.environ, p.live
	if p.app, err = app.Open(ctx, options); err != nil {
		return err
	}
	for notice := range strings.Lines(p.app.Notice) {
		fmt.Fprintln(p.stderr, "andon:", strings.TrimSpace(notice))
	}
	return nil
}

// maxInputFile is far above any issue or configuration, and keeps a wrong path
// such as /dev/zero from filling memory.
const maxInputFile = 4 << 20

func readInput(r io.Reader, name string) ([]byte, error) {
	data, err := io.ReadAll(io.LimitReader(r, maxInputFile+1))
	if err == nil && len(data) > maxInputFile {
		err = fmt.Errorf("%s is over %d MB; check that it is the right file", name, maxInputFile>>20)
	}
	if err != nil {
		return nil, app.Usage(err)
	}
	return data, nil
}

func readFile(path string) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, app.Usage(fmt.Errorf("%w; check the path", err))
	}
	defer file.Close()
	return readInput(file, path)
}

func readConfig(path string) (config.Source, error) {
	data, err := readFile(path)
	return config.Source{Name: path, Data: data}, err
}

// issueNumber reads 7 or #7.
func issueNumber(arg string) (int, error) {
	number, err := strconv.ParseInt(strings.TrimPrefix(strings.TrimSpace(arg), "#"), 10, 32)
	if err != nil || number < 1 {
		return 0, app.Usage(fmt.Errorf("%q is not an issue number; give one such as 7", arg))
	}
	return int(number), nil
}

// onIssue makes a command whose first argument is an issue.
func (p *program) onIssue(use, short string, run func(ctx context.Context, issue int, rest []string) error) *cobra.Command {
	return &cobra.Command{
		Use: use, Short: short,
		Args: func(_ *cobra.Command, args []string) error {
			if len(args) == 0 || len(args) > 1 && !strings.Contains(use, "TEXT") {
				return errors.New("give one issue number: andon " + use)
			}
			return nil
		},
		RunE: func(cmd *cobra.Command, args []string) error {
			issue, err := issueNumber(args[0])
			if err != nil {
				return err
			}
			if err := p.open(cmd.Context()); err != nil {
				return err
			}
			return run(cmd.Context(), issue, args[1:])
		},
	}
}
