package health

import (
	"fmt"
	"slices"
	"strconv"
	"time"

	"github.com/andon/andon/internal/flow"
	"github.com/andon/andon/internal/render"
	"github.com/andon/andon/internal/text"
)

const noData = "no data"

// Figure is one figure as people read it, in this period and the one before.
type Figure struct {
	Name, Now, Before string
}

// Figures are the report's main ones.
func (r Report) Figures() []Figure {
	var figures []Figure
	add := func(name string, of func(Period) string) {
		figures = append(figures, Figure{name, of(r.Current), of(r.Previous)})
	}
	add("Started", func(p Period) string { return strconv.Itoa(p.Started) })
	add("Merged", func(p Period) string { return strconv.Itoa(p.Merged) })
	add("Ended unmerged", func(p Period) string { return strconv.Itoa(p.Abandoned) })
	add("Merge rate", func(p Period) string { return p.MergeRate.share() })
	add("Passed the checks first time", func(p Period) string { return p.FirstPass.share() })
	add("Review rounds per merge", func(p Period) string { return p.ReviewRounds.mean("%.1f") })
	add("Merged over a blocking review", func(p Period) string { return p.OverBlocking.share() })
	add("Start to merge, median / 90th", func(p Period) string { return p.ToMerge.String() })
	add("Workflow runs that failed", func(p Period) string { return p.FailedRuns.share() })
	add("Cost", func(p Period) string { return render.Money(p.CostUSD) })
	add("Cost per merged pull request", func(p Period) string { return p.CostPerMerge.mean("$%.2f") })
	return figures
}

func (r Ratio) share() string {
	if r.Value == nil {
		return noData
	}
	return fmt.Sprintf("%.0f%% (%.0f of %d)", 100**r.Value, r.Total, r.Of)
}

func (r Ratio) mean(format string) string {
	if r.Value == nil {
		return noData
	}
	return fmt.Sprintf(format, *r.Value)
}

// String is the median and the 90th percentile.
func (s Spread) String() string {
	if s.Items == 0 {
		return noData
	}
	return Span(*s.MedianSeconds) + " / " + Span(*s.P90Seconds)
}

// Span is a duration in its two largest units.
func Span(seconds float64) string {
	whole := int(max(0, seconds) + 0.5)
	for _, unit := range []struct {
		large, small int
		names        string
	}{{86400, 3600, "dh"}, {3600, 60, "hm"}, {60, 1, "ms"}} {
		if whole < unit.large {
			continue
		}
		span := fmt.Sprintf("%d%c", whole/unit.large, unit.names[0])
		if rest := whole % unit.large / unit.small; rest > 0 {
			span += fmt.Sprintf(" %d%c", rest, unit.names[1])
		}
		return span
	}
	return fmt.Sprint(whole, "s")
}

// OnWhom says who or what has to act.
func (s Stuck) OnWhom() string {
	switch {
	case s.State == flow.AwaitingInfo && s.WaitsOn == flow.Person:
		return "the issue's author"
	case s.WaitsOn == flow.Person:
		return "a maintainer"
	case s.WaitsOn == flow.CI:
		return "CI"
	case s.WaitsOn == flow.Copilot:
		return "Copilot"
	case s.WaitsOn == flow.Clock:
		return "a limit"
	}
	return "the next run"
}

// table is one section of the report. Without rows, it is the sentence empty.
type table struct {
	title, empty string
	columns      []string
	rows         [][]string
}

func (t *table) add(cells ...string) { t.rows = append(t.rows, cells) }

func (r Report) heading() string {
	const layout = "2006-01-02 15:04"
	now := r.Current
	return fmt.Sprintf("The %s to %s UTC, beside the period before", Span(now.To.Sub(now.From).Seconds()), now.To.Format(layout))
}

// tables is the report, for the terminal and the issue alike. quote makes
// people's and models' words inert.
func (r Report) tables(quote func(untrusted string) string) []table {
	figures := table{title: "Figures", columns: []string{"", "now", "before"}}
	for _, figure := range r.Figures() {
		figures.add(figure.Name, figure.Now, figure.Before)
	}
	states := table{title: "In hand", empty: "No item is in hand.", columns: []string{"state", "items"}}
	for _, count := range r.States {
		states.add(string(count.State), strconv.Itoa(count.Items))
	}
	tables := slices.Concat([]table{figures, states, r.stuckTable(quote)}, r.stageTables(), []table{r.failureTable()})
	if len(r.Patterns) > 0 {
		tables = append(tables, r.patternTable(quote))
	}
	return tables
}

func (r Report) stuckTable(quote func(string) string) table {
	t := table{title: "Stuck", empty: "Nothing is stuck.", columns: []string{"item", "state", "for", "waits on", "started by", "title"}}
	for _, stuck := range r.Stuck {
		waited := noData
		if !stuck.Since.IsZero() {
			waited = Span(r.Current.To.Sub(stuck.Since).Seconds())
		}
		t.add(fmt.Sprint("#", stuck.Issue), string(stuck.State), waited, stuck.OnWhom(), quote(text.Line(stuck.StartedBy, 40)), quote(text.Line(stuck.Title, 60)))
	}
	return t
}

func (r Report) stageTables() []table {
	times := table{
		title: "Time per item, median / 90th percentile", empty: "No stage ran.",
		columns: []string{"stage", "machine", "before", "waiting on people", "before"},
	}
	costs := table{title: "Cost by stage", empty: "No agent was called.", columns: []string{"stage", "calls", "cost", "calls before", "cost before"}}
	for i, now := range r.Current.Stages {
		before := r.Previous.Stages[i]
		if now.Machine.Items+now.People.Items+before.Machine.Items+before.People.Items > 0 {
			times.add(string(now.Stage), now.Machine.String(), before.Machine.String(), now.People.String(), before.People.String())
		}
		if now.Calls+before.Calls > 0 {
			costs.add(string(now.Stage), strconv.Itoa(now.Calls), render.Money(now.CostUSD), strconv.Itoa(before.Calls), render.Money(before.CostUSD))
		}
	}
	return []table{times, costs}
}

func (r Report) failureTable() table {
	t := table{title: "Failures", empty: "Nothing failed.", columns: []string{"cause", "now", "before"}}
	count := func(p Period, cause string) string {
		if at := slices.IndexFunc(p.Failures, func(f Failure) bool { return f.Cause == cause }); at >= 0 {
			return strconv.Itoa(p.Failures[at].Count)
		}
		return "0"
	}
	for _, failure := range slices.Concat(r.Current.Failures, r.Previous.Failures) {
		if !slices.ContainsFunc(t.rows, func(row []string) bool { return row[0] == failure.Cause }) {
			t.add(failure.Cause, count(r.Current, failure.Cause), count(r.Previous, failure.Cause))
		}
	}
	return t
}

func (r Report) patternTable(quote func(string) string) table {
	t := table{title: "Did each pattern stop recurring?", columns: []string{"pattern", "rule merged", "seen before", "seen since", "stopped", "rule"}}
	for _, pattern := range slices.Backward(r.Patterns) {
		stopped := "so far"
		if pattern.Since > 0 {
			stopped = "no"
		}
		t.add(quote(text.Line(pattern.Key, 60)), pattern.Adopted.UTC().Format(time.DateOnly),
			strconv.Itoa(pattern.Before), strconv.Itoa(pattern.Since), stopped, quote(text.Line(pattern.Rule, 100)))
	}
	return t
}
