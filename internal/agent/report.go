package agent

import (
	"bytes"
	"fmt"
	"io"
	"strings"
	"sync"
	"unicode"

	"github.com/andon/andon/internal/config"
)

const (
	maxDoing = 120
	// maxLog keeps a program that floods its output from filling the disk.
	maxLog = 8 << 20
	// maxLine and tailLines bound what is kept of a program's standard error.
	maxLine   = 4 << 10
	tailLines = 10
)

// Reporter feeds a task's Progress and Log, one call at a time.
type Reporter struct {
	progress func(Progress)
	log      io.Writer

	mu     sync.Mutex
	now    Progress
	logged int
}

// NewReporter reports on task, whose Progress and Log may be nil.
func NewReporter(task Task) *Reporter { return &Reporter{progress: task.Progress, log: task.Log} }

// Doing says what the agent has turned to.
func (r *Reporter) Doing(text string) {
	r.update(func(now *Progress) { now.Doing = Brief(text, maxDoing) })
}

// Using says that a tool is at work on subject, whose paths are shown from dir.
func (r *Reporter) Using(tool, subject, dir string) {
	if dir != "" {
		subject = strings.ReplaceAll(subject, dir+"/", "")
	}
	r.Doing(tool + " " + subject)
	r.Logf("> %s %s", tool, subject)
}

// Cost raises the running cost.
func (r *Reporter) Cost(usd float64) {
	r.update(func(now *Progress) { now.CostUSD = max(now.CostUSD, usd) })
}

func (r *Reporter) update(change func(*Progress)) {
	r.mu.Lock()
	defer r.mu.Unlock()
	before := r.now
	if change(&r.now); r.now != before && r.progress != nil {
		r.progress(r.now)
	}
}

// Logf writes whole lines to the log.
func (r *Reporter) Logf(format string, args ...any) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.log == nil || r.logged > maxLog {
		return
	}
	text := Printable(fmt.Sprintf(format, args...)) + "\n"
	if r.logged += len(text); r.logged > maxLog {
		text = "(the rest of this call's output is left out)\n"
	}
	_, _ = io.WriteString(r.log, text) // losing the log must not lose the paid call
}

// Finish reports how the call ended, and returns its arguments.
func (r *Reporter) Finish(result Result, err error) (Result, error) {
	r.Cost(result.CostUSD)
	if err != nil {
		r.Logf("stopped after $%.4f: %v", result.CostUSD, err)
	} else {
		r.Logf("answered after $%.4f: %s", result.CostUSD, result.Answer)
	}
	return result, err
}

// Tell notes what the agent is about to be given, in the form that the engine gives it.
func (t Task) Tell(system, prompt, schema string) {
	if t.Told == nil {
		return
	}
	settings := "engine: " + t.Settings.Engine
	if t.Settings.Engine != config.EngineCommand {
		settings += fmt.Sprintf(", model: %s, effort: %s", t.Settings.Model, t.Settings.Effort)
	}
	fmt.Fprintf(t.Told, "%s\n--- system\n%s\n--- prompt\n%s\n--- schema\n%s\n", settings, system, prompt, schema)
}

// Printable removes the characters that a terminal would obey.
func Printable(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) && r != '\n' && r != '\t' {
			return -1
		}
		return r
	}, text)
}

// Brief is text on one line, cut to about limit characters. It cuts between
// words where it can, since half a secret would get past redaction.
func Brief(text string, limit int) string {
	text = strings.Join(strings.Fields(Printable(text)), " ")
	cut := fmt.Sprintf("%.*s", limit, text)
	if cut == text {
		return text
	}
	if i := strings.LastIndexByte(cut, ' '); i > limit/4 {
		cut = cut[:i]
	}
	return cut + "…"
}

// Excerpt indents the end of a tool's output.
func Excerpt(text string) string {
	const keep = 20
	lines := strings.Split(strings.TrimSpace(text), "\n")
	if len(lines) > keep {
		lines = append([]string{"…"}, lines[len(lines)-keep:]...)
	}
	return "  " + strings.Join(lines, "\n  ")
}

// Lines is a writer that hands on one line at a time.
type Lines struct {
	// Max is how much of a line is kept.
	Max int
	// Each must not keep the slice. Blank lines are skipped.
	Each func(line []byte)

	held []byte
}

func (l *Lines) Write(p []byte) (int, error) {
	for part := range bytes.Lines(p) {
		l.held = append(l.held, part[:min(len(part), l.Max-len(l.held))]...)
		if part[len(part)-1] == '\n' {
			l.Flush()
		}
	}
	return len(p), nil
}

// Flush hands on a last line that has no line break.
func (l *Lines) Flush() {
	if line := bytes.TrimRight(l.held, " \t\r\n"); len(line) > 0 {
		l.Each(line)
	}
	l.held = l.held[:0]
}

// Stderr takes a program's standard error, and keeps its end to explain a failure.
type Stderr struct {
	Lines
	tail []string
}

// NewStderr gives each line to each.
func NewStderr(each func(line string)) *Stderr {
	s := &Stderr{}
	s.Lines = Lines{Max: maxLine, Each: func(line []byte) {
		s.tail = append(s.tail[max(0, len(s.tail)-tailLines+1):], string(line))
		each(string(line))
	}}
	return s
}

// Failure is the error for a program that ended without doing its job.
func (s *Stderr) Failure(program string, code int) error {
	said := " and wrote nothing to standard error"
	if s.Flush(); len(s.tail) > 0 {
		said = ":"
		for _, line := range s.tail {
			said += "\n" + Brief(line, 300)
		}
	}
	return fmt.Errorf("%s exited with status %d%s", program, code, said)
}
