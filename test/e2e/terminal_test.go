package e2e

import (
	"io"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/charmbracelet/x/ansi"
	"github.com/creack/pty"

	"github.com/andon/andon/test/model"
)

// terminal is a command that runs under a pseudo-terminal.
type terminal struct {
	t        *testing.T
	cmd      *exec.Cmd
	keyboard *os.File
	output   chan string
	// unread is what has been shown since the last match.
	unread string
}

func (c checkout) inTerminal(args ...string) *terminal {
	cmd := c.command(args...)
	cmd.Env = append(cmd.Env, "TERM=xterm")
	device, err := pty.StartWithSize(cmd, &pty.Winsize{Rows: 40, Cols: 120})
	must(c.t, err)
	c.t.Cleanup(func() { device.Close() })
	term := &terminal{t: c.t, cmd: cmd, keyboard: device, output: make(chan string, 1<<14)}
	go func() {
		defer close(term.output)
		buffer := make([]byte, 1<<16)
		for {
			n, err := device.Read(buffer)
			if err != nil {
				return
			}
			term.output <- string(buffer[:n])
		}
	}()
	return term
}

// await reads until the text shown, less its colours, matches. Each redrawing
// of a line counts as a line.
func (term *terminal) await(pattern string) {
	term.t.Helper()
	want, giveUp := regexp.MustCompile("(?m)"+pattern), time.After(3*time.Minute)
	for {
		shown := strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(ansi.Strip(term.unread))
		if at := want.FindStringIndex(shown); at != nil {
			term.unread = shown[at[1]:]
			return
		}
		select {
		case more, open := <-term.output:
			if term.unread += more; open {
				continue
			}
		case <-giveUp:
		}
		term.t.Fatalf("no match for %s in\n%s", pattern, shown)
	}
}

func (term *terminal) press(keys string) {
	_, err := io.WriteString(term.keyboard, keys)
	must(term.t, err)
}

func (term *terminal) expectExit(code int) {
	term.t.Helper()
	if err := term.cmd.Wait(); term.cmd.ProcessState.ExitCode() != code {
		term.t.Fatalf("%v, want exit code %d", err, code)
	}
}

func TestLiveViewAndCtrlC(t *testing.T) {
	thinking := model.Steps(model.Write("half.txt", "half\n").Using(model.Usage{Input: 100_000}), model.Reply{Text: "Hm.", Break: model.Hang})
	c := newCheckout(t, configured(oneLens), implementing(inTurn(thinking, finishing)))
	term := c.inTerminal("new", "Add a greeting")
	term.await(`^. #1 triaging +0s +\$0.00 `)
	term.await(`^✓ triage +ready`)
	// The cost shows while the call runs, and the clock moves while nothing else does.
	term.await(`^. #1 implementing +\d+s +\$0.41 .*half.txt`)
	term.await(`^. #1 implementing +([2-9]|\d\d+)s +\$0.41 `)
	term.press("\x03")
	term.await(`interrupted; the work so far is saved`)
	term.expectExit(130)

	if cost := c.expect("implementing").CostUSD; cost < 0.4 || cost > 0.5 {
		t.Errorf("$%g is recorded, want what was metered", cost)
	}
	c.andon(0, "run", "1")
	c.expectBothHalves()
}

func TestQuestionsAndGatesInPlace(t *testing.T) {
	asking := model.Answer(`{"verdict": "needs_info", "summary": "Unclear.", "questions": ["In which language?"]}`)
	c := newCheckout(t, configured(oneLens), model.Stages(map[string]model.Script{
		"triage":    inTurn(model.Steps(asking), model.Steps(ready)),
		"implement": inTurn(greet, model.Steps(model.Bash("echo HELLO >greeting.txt"), authored)),
		"review":    model.Steps(approved),
	}))
	term := c.inTerminal("new", "Add a greeting")
	for _, exchange := range [][2]string{
		{`(?s)In which language\?.*Your answer`, "Plain English.\n"},
		{`(?s)review-approved.*\[a\]pprove`, "d\n"},
		{`(?s)^\+hello$.*\[a\]pprove`, "r\n"},
		{`What should change\?`, "Shout it.\n"},
		{`(?s)review-approved.*\[a\]pprove`, "a\n"},
	} {
		term.await(exchange[0])
		term.press(exchange[1])
	}
	term.await(`^done: `)
	term.expectExit(0)

	shows(t, c.requests("triage")[1].Prompt, `Plain English\.`)
	shows(t, c.requests("implement")[2].Prompt, `Shout it\.`)
	shows(t, c.git("show", "HEAD:greeting.txt"), `^HELLO$`)
}
