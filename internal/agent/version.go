package agent

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/andon/andon/internal/sandbox"
)

// Checked remembers the commands that have passed a check, since starting one takes time.
type Checked struct {
	mu       sync.Mutex
	commands [][]string
}

// Once runs check unless argv has passed it before, or is in a checkout that does not exist yet.
func (c *Checked) Once(argv []string, check func() error) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	if InCheckout(argv[0]) || slices.ContainsFunc(c.commands, func(passed []string) bool { return slices.Equal(passed, argv) }) {
		return nil
	}
	if err := check(); err != nil {
		return err
	}
	c.commands = append(c.commands, argv)
	return nil
}

// CheckVersion starts the program as a run would.
func (v Vendor) CheckVersion(ctx context.Context, box *sandbox.Sandbox, cmd sandbox.Command) error {
	said, err := Ask(ctx, box, cmd, "--version")
	if ctx.Err() != nil {
		return ctx.Err()
	}
	if err != nil {
		return fmt.Errorf("%w\nif it needs files from elsewhere, list them in sandbox.read; or install %s afresh with `%s`", err, v.Title, v.Install)
	}
	found := regexp.MustCompile(v.Banner).FindStringSubmatch(said)
	switch {
	case found == nil:
		return fmt.Errorf("%s is not %s (its version is %q); use agent.engine: command for another program, or install %[2]s with `%[4]s`", cmd.Argv[0], v.Title, Brief(said, 80), v.Install)
	case slices.Compare(numbers(found[1]), numbers(v.Oldest)) < 0:
		return fmt.Errorf("%s is %s %s, and Andon needs %s or later; update it with `%s`", cmd.Argv[0], v.Title, found[1], v.Oldest, v.Install)
	}
	return nil
}

func numbers(version string) []int {
	var parts []int
	for part := range strings.SplitSeq(version, ".") {
		n, _ := strconv.Atoi(part)
		parts = append(parts, n)
	}
	return parts
}

// Ask runs the program outside any checkout, and returns what it printed.
func Ask(ctx context.Context, box *sandbox.Sandbox, cmd sandbox.Command, args ...string) (string, error) {
	const patience = 30 * time.Second
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	var said strings.Builder
	stdout := &Lines{Max: 4 << 10, Each: func(line []byte) {
		if said.Len() < 64<<10 {
			fmt.Fprintf(&said, "%s\n", line)
		}
	}}
	stderr := NewStderr(func(string) {})
	cmd.Argv, cmd.Stdout, cmd.Stderr = slices.Concat(cmd.Argv, args), stdout, stderr
	if !box.Enabled() {
		// Only a run has the flags that ignore them, so stay away from any project's settings.
		cmd.Dir = "/"
	}
	name := "`" + strings.Join(cmd.Argv, " ") + "`"
	exit, err := box.Run(ctx, cmd)
	stdout.Flush()
	switch {
	case ctx.Err() != nil:
		return "", fmt.Errorf("%s did not end within %s", name, patience)
	case err == nil && exit.Code != 0:
		err = stderr.Failure(name, exit.Code)
	}
	return said.String(), err
}
