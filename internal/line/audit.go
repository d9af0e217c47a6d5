package line

import (
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"sync"
	"time"

	"github.com/andon/andon/internal/config"
	"github.com/andon/andon/internal/flow"
	"github.com/andon/andon/internal/item"
	"github.com/andon/andon/internal/render"
	"github.com/andon/andon/internal/stage"
)

// TrailSuffix ends the name of a run's audit trail, which lies among its issue's logs.
const TrailSuffix = "_run.jsonl"

// AuditKind is what an audit event tells of.
type AuditKind string

// The kinds of audit event.
const (
	RunBegan      AuditKind = "run_began"
	StepBegan     AuditKind = "step_began"
	EntryRecorded AuditKind = "entry"
	RunWarned     AuditKind = "warning"
	RunEnded      AuditKind = "run_ended"
)

// AuditEvent is one line of an audit trail.
type AuditEvent struct {
	At    time.Time `json:"at"`
	Run   string    `json:"run"`
	Issue int       `json:"issue"`
	Kind  AuditKind `json:"event"`

	// Cause is a kind of forge event, "start", "sweep" or "request". By is who sent the event.
	Cause string `json:"cause,omitempty"`
	By    string `json:"by,omitempty"`

	State   flow.State `json:"state,omitempty"`
	WaitsOn flow.Party `json:"waits_on,omitempty"`
	Why     string     `json:"why,omitempty"`
	Steps   []string   `json:"steps,omitempty"`

	Entry *item.Entry `json:"entry,omitempty"`
	// OfBase marks a run of the checks on the base branch.
	OfBase bool `json:"of_base,omitempty"`

	PR       int     `json:"pr,omitempty"`
	SpentUSD float64 `json:"spent_usd,omitempty"`
	Error    string  `json:"error,omitempty"`
}

// Warner is a Reporter that is also told of trouble that does not fail a run.
type Warner interface {
	Warned(issue int, problem string)
}

// audit is a run's reporter, which writes its trail and moves its card, and what ends both.
func (l *Line) audit(request Request) (Reporter, func(Result, error)) {
	t := &trail{Reporter: request.Reporter, line: l, request: request, began: time.Now().UTC()}
	c := &card{Reporter: t, line: l, issue: request.Issue}
	return c, func(result Result, failure error) {
		if err := c.settle(result); err != nil {
			t.write(AuditEvent{Kind: RunWarned, Error: err.Error()})
			t.warn(err)
		}
		if err := t.end(result, failure); err != nil {
			t.warn(fmt.Errorf("keep the audit trail: %w", err))
		}
	}
}

// lastRunner goes by the configuration that was read last, or by the defaults if none could be.
func (l *Line) lastRunner() *stage.Runner {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.runner == nil {
		return l.Equip(config.Default())
	}
	return l.runner
}

// trail is a reporter that writes what it is told. It makes no file until there is something.
type trail struct {
	Reporter
	line    *Line
	request Request
	began   time.Time

	run  string
	file *os.File
	err  error
}

func (t *trail) Began(status render.Status) {
	t.write(AuditEvent{Kind: StepBegan, State: status.State, Why: status.Why, Steps: status.Steps})
	t.Reporter.Began(status)
}

func (t *trail) Recorded(entry item.Entry, ofBase bool) {
	dated := entry
	if dated.At.IsZero() {
		dated.At = time.Now().UTC()
	}
	t.write(AuditEvent{Kind: EntryRecorded, Entry: &dated, OfBase: ofBase})
	t.Reporter.Recorded(entry, ofBase)
}

func (t *trail) warn(problem error) {
	if warner, ok := t.Reporter.(Warner); ok {
		warner.Warned(t.request.Issue, t.line.lastRunner().Scanner.Redact(problem.Error()))
	}
}

func (t *trail) end(result Result, failure error) error {
	if t.run == "" && !result.Executed && (failure == nil || errors.Is(failure, ErrNoIssue)) {
		return nil
	}
	event := AuditEvent{Kind: RunEnded, State: result.State, WaitsOn: result.WaitsOn, Why: result.Why, PR: result.PR, SpentUSD: result.SpentUSD}
	if failure != nil {
		event.Error = failure.Error()
	}
	if t.write(event); t.file != nil {
		t.err = errors.Join(t.err, t.file.Close())
	}
	return errors.Join(t.err, t.line.trimLogs())
}

func (t *trail) write(event AuditEvent) {
	if t.run == "" {
		t.run = rand.Text()[:12]
		dir := stage.LogDir(t.line.Dir, t.request.Issue)
		if t.err = os.MkdirAll(dir, 0o700); t.err == nil {
			t.file, t.err = os.OpenFile(filepath.Join(dir, t.began.Format(stage.LogTime)+TrailSuffix), os.O_CREATE|os.O_WRONLY|os.O_APPEND, 0o600)
		}
		t.write(AuditEvent{At: t.began, Kind: RunBegan, Cause: t.request.cause(), By: t.request.Event.Sender.Login})
	}
	if t.err != nil {
		return
	}
	if event.Run, event.Issue = t.run, t.request.Issue; event.At.IsZero() {
		event.At = time.Now().UTC()
	}
	var encoded []byte
	if encoded, t.err = json.Marshal(event); t.err == nil {
		_, t.err = t.file.Write(append(redactStrings(encoded, t.line.lastRunner().Scanner.Redact), '\n'))
	}
}

func (r Request) cause() string {
	switch {
	case r.Start:
		return "start"
	case r.Event.Kind != "":
		return string(r.Event.Kind)
	case r.Routine:
		return "sweep"
	}
	return "request"
}

var jsonString = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`"(?:[^"\\]|\\.)*"`) })

// redactStrings redacts each string of a JSON text by itself. In the text as a
// whole, escapes would hide a secret and a redaction could take a quote with it.
func redactStrings(encoded []byte, redact func(string) string) []byte {
	return jsonString().ReplaceAllFunc(encoded, func(literal []byte) []byte {
		var value string
		_ = json.Unmarshal(literal, &value)
		literal, _ = json.Marshal(redact(value))
		return literal
	})
}
