package board

import (
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/andon/andon/internal/flow"
	"github.com/andon/andon/internal/health"
	"github.com/andon/andon/internal/render"
)

type healthPage struct {
	frame
	// Repo is nil if none is served. Fault is why it has no report.
	Repo   *Repo
	Fault  string
	Report health.Report
}

func (b board) health(w http.ResponseWriter, r *http.Request) {
	page := healthPage{frame: b.frame()}
	// A report reads every ledger, which is too much to do at each change.
	page.Title, page.Tab, page.Live = "Health", "health", false
	if name := r.URL.Query().Get("repo"); name != "" {
		if page.Repo = page.repo(name); page.Repo == nil {
			b.missing(w, page.frame, "This server has no such repository.")
			return
		}
	} else if len(page.Repos) > 0 {
		page.Repo = &page.Repos[0]
	}
	status := http.StatusOK
	if page.Repo != nil {
		var err error
		if page.Report, err = b.source.Health(r.Context(), page.Repo.Name); err != nil {
			page.Fault, status = err.Error(), http.StatusServiceUnavailable
		}
	}
	show(w, b, status, "health.html", page)
}

type figure struct {
	health.Figure
	// Basis is the part of Now that was in brackets, such as "3 of 4".
	Basis string
}

func (p healthPage) Figures() []figure {
	var figures []figure
	for _, f := range p.Report.Figures() {
		now, basis, _ := strings.Cut(f.Now, " (")
		f.Now = now
		figures = append(figures, figure{f, strings.TrimSuffix(basis, ")")})
	}
	return figures
}

// Daily has a chart of merges and one of cost.
func (p healthPage) Daily() []columns {
	period := p.Report.Current
	var merged, cost []bar
	for _, day := range period.Days {
		date, _ := time.Parse(time.DateOnly, day.Day)
		name := date.Format("2 Jan")
		merged = append(merged, counted(name, day.Merged))
		cost = append(cost, bar{Name: name, Value: day.CostUSD, Label: render.Money(day.CostUSD)})
	}
	return []columns{
		{ID: "merged", Title: "Merged each day", Total: strconv.Itoa(period.Merged), Bars: scaled(merged)},
		{ID: "spent", Title: "Cost each day", Total: render.Money(period.CostUSD), Bars: scaled(cost)},
	}
}

// rows is a chart of bars that lie down.
type rows struct {
	ID, Title, Note, Empty string
	Bars                   []bar
}

func (p healthPage) Rows() []rows {
	var machine, people, cost, failures, states []bar
	timed := func(bars []bar, stage health.Stage, spread health.Spread) []bar {
		if spread.MedianSeconds == nil {
			return bars
		}
		return append(bars, bar{Name: string(stage.Stage), Value: *spread.MedianSeconds, Label: spread.String()})
	}
	for _, stage := range p.Report.Current.Stages {
		machine, people = timed(machine, stage, stage.Machine), timed(people, stage, stage.People)
		if stage.Calls > 0 {
			cost = append(cost, bar{Name: string(stage.Stage), Value: stage.CostUSD, Label: render.Money(stage.CostUSD) + " in " + flow.Count(stage.Calls, "call")})
		}
	}
	for _, failure := range p.Report.Current.Failures {
		failures = append(failures, counted(failure.Cause, failure.Count))
	}
	for _, state := range p.Report.States {
		states = append(states, counted(stateName(state.State), state.Items))
	}
	return []rows{
		{"machine", "Time at work", "median / 90th percentile", "No agent or check has run.", scaled(machine)},
		{"people", "Time waiting for people", "median / 90th percentile", "Nobody has had to act.", scaled(people)},
		{"stages", "Cost by stage", "", "No agent has run.", scaled(cost)},
		{"failures", "What went wrong", "", "Nothing has failed.", scaled(failures)},
		{"states", "In hand now", "", "Nothing is on the line.", scaled(states)},
	}
}

func counted(name string, n int) bar {
	return bar{Name: name, Value: float64(n), Label: strconv.Itoa(n)}
}
