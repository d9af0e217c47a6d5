package health

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/andon/andon/internal/item"
	"github.com/andon/andon/internal/text"
)

// Title is that of the issue that holds the report.
const Title = "Andon's health report"

const (
	// maxRows keeps the body within what a forge accepts.
	maxRows = 50
	// maxBars is as many as a chart has room to label.
	maxBars = 15
)

// Body is the report as an issue. People's words are in code spans, where they
// mention and link nothing, and none are in a chart.
func (r Report) Body() string {
	parts := []string{item.ChoreHealth.Marker().String(), r.heading() + "."}
	for i, section := range r.tables(text.Code) {
		if parts = append(parts, "## "+section.title, section.markdown()); i == 0 {
			parts = append(parts, r.Current.charts()...)
		}
	}
	footer := "Andon rewrites this text each period, even once the issue is closed. To end that, set `health.enabled` to false. `andon health` prints the figures at any time."
	return strings.Join(append(parts, footer), "\n\n") + "\n"
}

func (t table) markdown() string {
	if len(t.rows) == 0 {
		return t.empty
	}
	row := func(cells []string) string { return "| " + strings.Join(cells, " | ") + " |" }
	lines := []string{row(t.columns), "|" + strings.Repeat("---|", len(t.columns))}
	for _, cells := range t.rows[:min(len(t.rows), maxRows)] {
		lines = append(lines, row(cells))
	}
	if more := len(t.rows) - maxRows; more > 0 {
		lines = append(lines, "", fmt.Sprintf("`andon health` lists %d more.", more))
	}
	return strings.Join(lines, "\n")
}

// charts leaves out one that would be empty, which Mermaid cannot scale.
func (p Period) charts() []string {
	var charts []string
	if p.Merged > 0 {
		charts = append(charts, p.bars("Merged", func(d Day) float64 { return float64(d.Merged) }))
	}
	if p.CostUSD > 0 {
		pie := []string{"pie showData", "title Dollars by stage"}
		for _, stage := range p.Stages {
			if stage.CostUSD > 0 {
				pie = append(pie, fmt.Sprintf("%q : %s", stage.Stage, number(stage.CostUSD)))
			}
		}
		charts = append(charts, p.bars("Dollars", func(d Day) float64 { return d.CostUSD }), mermaid(pie...))
	}
	return charts
}

func (p Period) bars(what string, of func(Day) float64) string {
	width := (len(p.Days) + maxBars - 1) / maxBars
	// Mermaid draws bars with the same label as one, so a long period names the year.
	labelFrom := len("2006-")
	if len(p.Days) > 365 {
		labelFrom = len("20")
	}
	var labels, values []string
	var highest float64
	for days := range slices.Chunk(p.Days, width) {
		var total float64
		for _, day := range days {
			total += of(day)
		}
		labels, values, highest = append(labels, strconv.Quote(days[0].Day[labelFrom:])), append(values, number(total)), max(highest, total)
	}
	per := "day"
	if width > 1 {
		per = fmt.Sprint(width, " days")
	}
	return mermaid("xychart-beta", fmt.Sprintf(`title "%s per %s"`, what, per), "x-axis ["+strings.Join(labels, ", ")+"]",
		"y-axis 0 --> "+number(highest), "bar ["+strings.Join(values, ", ")+"]")
}

func number(x float64) string { return strconv.FormatFloat(tidy(x), 'f', -1, 64) }

func mermaid(lines ...string) string { return "```mermaid\n" + strings.Join(lines, "\n  ") + "\n```" }
