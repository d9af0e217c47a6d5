package render

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/andon/andon/internal/flow"
	"github.com/andon/andon/internal/forge"
	"github.com/andon/andon/internal/item"
	"github.com/andon/andon/internal/text"
)

// Terminal writes text for a terminal or a pipe.
type Terminal struct {
	Color bool
	// Flags follow each command that is suggested, such as " --local".
	Flags string
}

// Style is the parameter of an escape sequence that sets a colour.
type Style string

// The styles.
const (
	Bold   Style = "1"
	Faint  Style = "2"
	Red    Style = "31"
	Green  Style = "32"
	Yellow Style = "33"
	Blue   Style = "34"
)

// Paint styles text, if colour is on.
func (t Terminal) Paint(style Style, s string) string {
	if !t.Color {
		return s
	}
	return "\x1b[" + string(style) + "m" + s + "\x1b[0m"
}

func (t Terminal) state(s Status) string {
	style := Blue
	switch {
	case s.State == flow.Done, s.State == flow.ReviewApproved:
		style = Green
	case s.State.Failed(), s.State == flow.ReviewStuck:
		style = Red
	case s.WaitsOn != flow.Andon:
		style = Yellow
	}
	return t.Paint(style, string(s.State))
}

func oneLine(untrusted string, limit int) string { return text.Line(text.Terminal(untrusted), limit) }

func indented(untrusted string) string {
	var out strings.Builder
	for line := range strings.Lines(strings.TrimSpace(text.Terminal(untrusted))) {
		out.WriteString("    " + line)
	}
	return out.String()
}

// Status is one issue in full.
func (t Terminal) Status(s Status) string {
	var out strings.Builder
	fmt.Fprintf(&out, "%s\n%s: %s\n", t.Paint(Bold, fmt.Sprintf("#%d %s", s.Issue, oneLine(s.Title, maxLineText))), t.state(s), s.Why)
	for _, block := range []string{s.Detail, s.Output} {
		if block != "" {
			fmt.Fprintf(&out, "\n%s\n", indented(block))
		}
	}
	out.WriteString("\n")
	row := func(name, value string) {
		if value != "" {
			fmt.Fprintf(&out, "  %s %s\n", t.Paint(Faint, fmt.Sprintf("%-7s", name)), value)
		}
	}
	if s.Triage != nil {
		row("triage", oneLine(s.Triage.Summary, 1000))
		if cause := s.Triage.Cause; cause != nil {
			row("cause", oneLine(forge.Location(cause.Path, cause.Line)+" "+cause.Explanation, 1000))
		}
	}
	for _, task := range s.Checklist {
		row("plan", map[bool]string{true: "[x] ", false: "[ ] "}[task.Done]+oneLine(task.Text, maxLineText))
	}
	row("route", string(s.Route))
	if s.Branch != "" && s.State != flow.Done {
		row("branch", oneLine(s.Branch+", for "+s.Base, maxLineText))
	}
	row("pull", s.PRURL)
	if v := s.Verification; v != nil {
		for _, check := range v.Checks {
			row("check", t.check(check))
		}
		if len(v.Checks) == 0 {
			row("check", noChecks)
		}
		row("tests", proof(v))
		for _, concern := range v.Concerns {
			row("concern", oneLine(concern.Kind+" in "+concern.Path+" "+concern.Detail, maxLineText))
		}
	}
	row("evals", evalCounts(s.Evals))
	row("review", s.Verdict())
	for _, finding := range s.Findings {
		row("finding", t.finding(finding.Finding)+" "+t.Paint(Faint, finding.ID))
		if finding.Body != "" {
			row("", oneLine(finding.Body, 1000))
		}
	}
	for _, criterion := range s.Criteria {
		row(oneLine(string(criterion.Grade), 7), oneLine(criterion.Criterion, maxLineText))
	}
	for _, host := range s.RefusedHosts {
		row("refused", oneLine(host, maxLineText)+" (to allow it, add it to sandbox.hosts, or to setup.hosts for setup alone)")
	}
	if s.Ledger.Started() {
		row("cost", s.costLine())
	}
	if s.Ignored != nil {
		row("ignored", oneLine(ignoredVerb(s.Ignored)+": "+s.Ignored.Ignored, maxLineText))
	}
	out.WriteString(t.Next(s))
	return strings.TrimRight(out.String(), "\n") + "\n"
}

// Next suggests the commands that move an issue on.
func (t Terminal) Next(s Status) string {
	suggest := func(verb item.Verb, does string) string {
		return fmt.Sprintf("  %s to %s\n", t.Paint(Bold, Typed(verb, s.Issue)+t.Flags), does)
	}
	switch {
	case s.Running:
		return "\nA run is at work on it.\n"
	case s.Next != nil && s.Head != "" && s.Head != s.work.Base:
		return "\nNext:\n" + suggest("diff", "read the change") + suggest(s.Next.Verb, s.Next.Does)
	case s.Next != nil:
		return "\nNext:\n" + suggest(s.Next.Verb, s.Next.Does)
	case len(s.Steps) > 0 || !s.Recheck.IsZero():
		return "\nNext:\n" + suggest(item.Start, "go on")
	}
	return ""
}

// Plan is what a run would do first. What follows depends on how that goes.
func (t Terminal) Plan(s Status) string {
	name := "A new issue"
	if s.Issue != 0 {
		name = fmt.Sprint("#", s.Issue)
	}
	plan := []string{fmt.Sprintf("%s %s: %s", name, t.state(s), s.Why)}
	for _, step := range s.Steps {
		plan = append(plan, oneLine(step, maxLineText))
	}
	if s.Ignored != nil {
		plan = append(plan, "ignore "+oneLine(ignoredVerb(s.Ignored)+": "+s.Ignored.Ignored, maxLineText))
	}
	if len(s.Steps) == 0 {
		plan = append(plan, "do no work")
	}
	return strings.Join(plan, "\n  would ") + "\n"
}

// Diff is a unified diff, in colour.
func (t Terminal) Diff(diff string) string {
	var out strings.Builder
	for line := range strings.Lines(text.Terminal(diff)) {
		line = strings.TrimSuffix(line, "\n")
		for _, kind := range []struct {
			prefix string
			style  Style
		}{{"diff ", Bold}, {"+++ ", Bold}, {"--- ", Bold}, {"@@", Blue}, {"+", Green}, {"-", Red}} {
			if strings.HasPrefix(line, kind.prefix) {
				line = t.Paint(kind.style, line)
				break
			}
		}
		out.WriteString(line + "\n")
	}
	return out.String()
}

// Table is one line for each issue.
func (t Terminal) Table(statuses []Status) string {
	var out strings.Builder
	table := tabwriter.NewWriter(&out, 0, 0, 2, ' ', 0)
	// The heading is painted too, since the table counts escapes as width.
	fmt.Fprintf(table, "ISSUE\t%s\tWAITS ON\tCOST\tTITLE\tWHY\n", t.Paint("39", "STATE"))
	for _, s := range statuses {
		fmt.Fprintf(table, "#%d\t%s\t%s\t%s\t%s\t%s\n", s.Issue, t.state(s), s.WaitsOn, Money(s.CostUSD), oneLine(s.Title, 40), s.Why)
	}
	_ = table.Flush()
	return out.String()
}

func (t Terminal) check(check item.Check) string {
	result := t.Paint(Red, "failed")
	if check.Passed {
		result = t.Paint(Green, "passed")
	}
	return fmt.Sprintf("%s %s in %s", oneLine(check.Command, 80), result, Seconds(check.Seconds))
}

func (t Terminal) finding(f item.Finding) string {
	return oneLine(fmt.Sprintf("%s %s %s", f.Severity, forge.Location(f.Path, f.Line), f.Title), maxLineText)
}

// Entry tells of something that has just happened, in a line or a few; "" if
// it is not worth telling. ofBase marks a run of the checks on the base branch.
func (t Terminal) Entry(e item.Entry, ofBase bool) string {
	ok, stage, what := t.tell(e, ofBase)
	if stage == "" {
		return ""
	}
	mark := t.Paint(Red, "✗")
	if ok {
		mark = t.Paint(Green, "✓")
	}
	if e.Call != nil {
		what += t.Paint(Faint, fmt.Sprintf("  %s %s", Seconds(e.Call.Seconds), Money(e.Call.CostUSD)))
	}
	return fmt.Sprintf("%s %-9s %s\n", mark, stage, what)
}

func (t Terminal) call(c item.Call) (ok bool, what string) {
	switch {
	case c.Triage != nil:
		return true, strings.Join(strings.Fields(fmt.Sprint(c.Triage.Verdict, " ", c.Triage.Route, " ", c.Triage.Type, " ", c.Triage.Size)), ", ")
	case c.Authored != nil && c.Change.Commit == cmp.Or(c.Input, c.Change.Base):
		return true, "changed nothing"
	case c.Authored != nil:
		return true, oneLine(c.Authored.Title, maxLineText)
	case c.Review != nil && len(c.Review.Findings) > 0:
		more := ""
		if n := len(c.Review.Findings) - 1; n > 0 {
			more = fmt.Sprintf(", and %d more", n)
		}
		blocking := slices.ContainsFunc(c.Review.Findings, func(f item.Finding) bool { return f.Severity != item.Minor })
		return !blocking, c.Lens + ": " + t.finding(c.Review.Findings[0]) + more
	case c.Review != nil:
		return true, c.Lens + ": nothing found"
	}
	return false, strings.TrimSpace(fmt.Sprintf("%s %s", c.Lens, c.Outcome))
}
