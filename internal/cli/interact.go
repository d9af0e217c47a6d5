package cli

import (
	"bufio"
	"context"
	"fmt"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/andon/andon/internal/flow"
	"github.com/andon/andon/internal/item"
	"github.com/andon/andon/internal/line"
)

// interactive reports whether a person is at the keyboard. A job in the
// background would be suspended for reading from the terminal.
func (p *program) interactive() bool {
	foreground, err := unix.IoctlGetInt(int(p.stdin.Fd()), unix.TIOCGPGRP)
	return err == nil && foreground == unix.Getpgrp() && isTerminal(p.stdout) && !p.json && p.environ.Get("CI") == ""
}

// ask reads one line. It is not answered if the input or ctx ends first.
func (p *program) ask(ctx context.Context, keyboard *bufio.Scanner, prompt string) (answer string, answered bool) {
	fmt.Fprint(p.stdout, prompt+" ")
	typed := make(chan bool, 1)
	go func() { typed <- keyboard.Scan() }()
	select {
	case answered = <-typed:
		return strings.TrimSpace(keyboard.Text()), answered
	case <-ctx.Done():
		fmt.Fprintln(p.stdout)
		return "", false
	}
}

// confirm takes Enter alone for the usual answer.
func (p *program) confirm(ctx context.Context, keyboard *bufio.Scanner, question string, usual bool) bool {
	answer, answered := p.ask(ctx, keyboard, question+map[bool]string{true: " [Y/n]", false: " [y/N]"}[usual])
	return strings.EqualFold(answer, "y") || strings.EqualFold(answer, "yes") || answered && answer == "" && usual
}

// converse shows a result, and then takes answers to questions and gates in
// place, for as long as the person gives them.
func (p *program) converse(ctx context.Context, result line.Result, err error) error {
	keyboard := bufio.NewScanner(p.stdin)
	for {
		if err != nil || result.Running || result.Next == nil || !p.interactive() || result.State != flow.AwaitingInfo && result.Next.Verb != item.Approve {
			return p.printResult(result, err)
		}
		shown := result.Status
		shown.Next = nil
		if err := p.printStatus(shown); err != nil {
			return err
		}
		verb, words, asking := p.choose(ctx, keyboard, result)
		if verb == "" {
			fmt.Fprint(p.stdout, p.terminal(p.stdout).Next(result.Status))
			return asking
		}
		fmt.Fprintln(p.stdout)
		result, err = p.app.Say(ctx, result.Issue, verb, words)
	}
}

// choose gives no verb if the person leaves the decision for later.
func (p *program) choose(ctx context.Context, keyboard *bufio.Scanner, result line.Result) (item.Verb, string, error) {
	ask := func(prompt string) string {
		answer, _ := p.ask(ctx, keyboard, "\n"+prompt)
		return answer
	}
	saying := func(verb item.Verb, prompt string) (item.Verb, string, error) {
		if words := ask(prompt); words != "" {
			return verb, words, nil
		}
		return "", "", nil
	}
	if result.State == flow.AwaitingInfo {
		return saying(item.Reply, "Your answer (Enter to leave it for later):")
	}
	for {
		switch strings.ToLower(ask("[d]iff, [a]pprove and merge, [r]evise, or Enter to leave it for later:")) {
		case "":
			return "", "", nil
		case "a", "approve":
			return item.Approve, "", nil
		case "r", "revise":
			return saying(item.Revise, "What should change?")
		case "d", "diff":
			if err := p.printDiff(ctx, result.Issue); err != nil {
				return "", "", err
			}
		}
	}
}
