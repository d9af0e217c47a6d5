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
		fmt.Fprint(p.stdout, "\n"+prompt+" ")
		typed := make(chan string, 1)
		go func() {
			keyboard.Scan()
			typed <- strings.TrimSpace(keyboard.Text())
		}()
		select {
		case answer := <-typed:
			return answer
		case <-ctx.Done():
			fmt.Fprintln(p.stdout)
			return ""
		}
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
