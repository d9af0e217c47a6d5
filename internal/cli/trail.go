package cli

import (
	"cmp"
	"encoding/json"
	"fmt"
	"strings"
	"time"

	"github.com/andon/andon/internal/item"
	"github.com/andon/andon/internal/line"
	"github.com/andon/andon/internal/render"
	"github.com/andon/andon/internal/text"
)

// printLogs puts each transcript among the events, where it began.
func (p *program) printLogs(found logs) error {
	if p.json {
		return printJSON(p, found)
	}
	terminal := p.terminal(p.stdout)
	for events, transcripts := found.Events, found.Transcripts; len(events)+len(transcripts) > 0; {
		if len(transcripts) == 0 || len(events) > 0 && !events[0].At.After(transcripts[0].At) {
			fmt.Fprintln(p.stdout, terminal.Paint(render.Faint, events[0].At.Local().Format(time.DateTime)), text.Line(text.Terminal(describeEvent(events[0])), 2000))
			events = events[1:]
			continue
		}
		heading := fmt.Sprintf("== %s, %s", text.Terminal(transcripts[0].Name), transcripts[0].At.Local().Format(time.DateTime))
		fmt.Fprintf(p.stdout, "%s\n%s\n", terminal.Paint(render.Bold, heading), text.Terminal(transcripts[0].Text))
		transcripts = transcripts[1:]
	}
	return nil
}

func describeEvent(e line.AuditEvent) string {
	switch {
	case e.Kind == line.RunBegan && e.By != "":
		return fmt.Sprintf("run %s began: %s, by %s", e.Run, e.Cause, e.By)
	case e.Kind == line.RunBegan:
		return fmt.Sprintf("run %s began: %s", e.Run, e.Cause)
	case e.Kind == line.StepBegan:
		return fmt.Sprintf("%s: %s", e.State, e.Why)
	case e.Entry != nil:
		return describeEntry(*e.Entry, e.OfBase)
	case e.Kind == line.RunEnded && e.Error != "":
		return fmt.Sprintf("run %s failed, having spent %s: %s", e.Run, render.Money(e.SpentUSD), e.Error)
	case e.Kind == line.RunEnded:
		return fmt.Sprintf("run %s ended, having spent %s. %s: %s", e.Run, render.Money(e.SpentUSD), e.State, e.Why)
	}
	return fmt.Sprintf("%s: %s", e.Kind, e.Error)
}

// describeEntry says what a run says as it goes, and also what a run passes over.
func describeEntry(e item.Entry, ofBase bool) string {
	switch {
	case e.Signal != nil && e.Signal.Ignored != "":
		return fmt.Sprintf("%s from %s was ignored: %s", e.Signal.Verb, e.Signal.By, e.Signal.Ignored)
	case e.Signal != nil:
		return strings.TrimSuffix(fmt.Sprintf("%s from %s: %s", e.Signal.Verb, e.Signal.By, e.Signal.Text), ": ")
	case e.Published != nil:
		return fmt.Sprintf("pushed %.7s to the %s's branch", e.Published.Commit, e.Published.Phase)
	case e.Scope != nil:
		return fmt.Sprintf("chose the lenses for %.7s: %s", e.Scope.Commit, strings.Join(e.Scope.Lenses, ", "))
	case e.Posted != nil:
		return fmt.Sprintf("posted the review of %.7s on #%d", e.Posted.Commit, e.Posted.Pull)
	case e.Replied != nil && e.Replied.Refused != "":
		return fmt.Sprintf("could not reply to the line comments on #%d: %s", e.Replied.Pull, e.Replied.Refused)
	case e.Replied != nil:
		return fmt.Sprintf("replied to the line comments on #%d", e.Replied.Pull)
	case e.Refusal != nil:
		return fmt.Sprintf("refused (%s): %s", e.Refusal.Kind, e.Refusal.Reason)
	case e.Call != nil && e.Call.Authored != nil && e.Call.Change == nil:
		return fmt.Sprintf("%s %s", e.Call.Stage, e.Call.Outcome)
	}
	encoded, _ := json.Marshal(e)
	return cmp.Or(render.Terminal{}.Entry(e, ofBase), string(encoded))
}
