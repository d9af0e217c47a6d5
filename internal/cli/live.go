package cli

import (
	"fmt"
	"os"
	"sync"
	"time"

	"github.com/andon/andon/internal/item"
	"github.com/andon/andon/internal/render"
	"github.com/andon/andon/internal/stage"
	"github.com/andon/andon/internal/text"
)

const (
	clearLine = "\r\x1b[K"
	// With wrapping off, a long line is cut and so can still be redrawn.
	wrapOff, wrapOn = "\x1b[?7l", "\x1b[?7h"
)

// live reports a run as it goes. A terminal gets one line that is redrawn with
// the stage, the time and the cost; a pipe gets plain lines.
type live struct {
	out      *os.File
	terminal render.Terminal
	animated bool
	ticker   *time.Ticker

	mu       sync.Mutex
	status   *render.Status
	began    time.Time
	progress stage.Progress
	frame    int
	printed  bool
}

func newLive(out *os.File, terminal render.Terminal) *live {
	return &live{out: out, terminal: terminal, animated: isTerminal(out) && os.Getenv("TERM") != "dumb"}
}

func (l *live) Began(status render.Status) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.status, l.began, l.progress = &status, time.Now(), stage.Progress{}
	if !l.animated {
		l.print(fmt.Sprintf("#%d %s: %s\n", status.Issue, status.State, status.Why))
		return
	}
	if l.ticker == nil {
		l.ticker = time.NewTicker(100 * time.Millisecond)
		go func() {
			for range l.ticker.C {
				l.mu.Lock()
				l.draw()
				l.mu.Unlock()
			}
		}()
	}
	l.draw()
}

func (l *live) Doing(progress stage.Progress) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.progress = progress
}

func (l *live) Recorded(entry item.Entry, ofBase bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.erase()
	l.print(l.terminal.Entry(entry, ofBase))
}

func (l *live) print(lines string) {
	l.printed = l.printed || lines != ""
	fmt.Fprint(l.out, lines)
}

func (l *live) draw() {
	if l.status == nil {
		return
	}
	spinner := []rune("⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏")
	l.frame++
	doing := l.status.Why
	if l.progress.Doing != "" {
		doing = text.Terminal(l.progress.Doing)
	}
	fmt.Fprintf(l.out, "%s%s%s #%d %s  %s  %s  %s%s", clearLine, wrapOff,
		l.terminal.Paint(render.Blue, string(spinner[l.frame%len(spinner)])), l.status.Issue, l.status.State,
		time.Since(l.began).Truncate(time.Second), render.Money(l.status.CostUSD+l.progress.CostUSD),
		l.terminal.Paint(render.Faint, doing), wrapOn)
}

func (l *live) erase() {
	if l.animated && l.status != nil {
		fmt.Fprint(l.out, clearLine)
	}
	l.status = nil
}

// pause clears the way for other output, and reports whether any came before.
func (l *live) pause() bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.erase()
	printed := l.printed
	l.printed = false
	return printed
}

func (l *live) close() {
	l.pause()
	if l.ticker != nil {
		l.ticker.Stop()
	}
}
