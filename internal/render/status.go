// Package render turns decisions into text: the status comment, pull request
// bodies, reviews and terminal views. It is pure. Whatever a person, a model
// or a program wrote passes through package text on its way in.
package render

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/andon/andon/internal/config"
	"github.com/andon/andon/internal/flow"
	"github.com/andon/andon/internal/item"
	"github.com/andon/andon/internal/review"
)

// Status is one decision with the evidence behind it. It is what --json prints.
type Status struct {
	Issue int    `json:"issue"`
	Title string `json:"title"`
	// IsPull means that the number is that of someone else's pull request.
	IsPull  bool       `json:"is_pull,omitempty"`
	URL     string     `json:"url,omitempty"`
	State   flow.State `json:"state"`
	Route   item.Route `json:"route"`
	WaitsOn flow.Party `json:"waits_on"`
	// Running means that a run holds the lease.
	Running bool      `json:"running"`
	Why     string    `json:"why"`
	Detail  string    `json:"detail,omitempty"`
	Output  string    `json:"output,omitempty"`
	Next    *Next     `json:"next,omitempty"`
	Steps   []string  `json:"steps,omitempty"`
	Recheck time.Time `json:"recheck,omitzero"`

	Base   string `json:"base"`
	Branch string `json:"branch"`
	Head   string `json:"head,omitempty"`
	PR     int    `json:"pr"`
	PRURL  string `json:"pr_url,omitempty"`

	CostUSD float64     `json:"cost_usd"`
	Costs   []StageCost `json:"costs,omitempty"`

	Triage       *item.Triage       `json:"triage,omitempty"`
	Checklist    []item.Task        `json:"checklist,omitempty"`
	Verification *item.Verification `json:"verification,omitempty"`
	Evals        []item.Eval        `json:"evals,omitempty"`
	Findings     []review.Finding   `json:"findings,omitempty"`
	Criteria     []item.Criterion   `json:"criteria,omitempty"`
	RefusedHosts []string           `json:"refused_hosts,omitempty"`
	Overruled    []string           `json:"overruled,omitempty"`
	// Ignored is the latest command, if it had no effect.
	Ignored *item.Signal `json:"ignored,omitempty"`

	// Phases are those of the route, and Phase the one in hand.
	Phase  item.Phase   `json:"phase,omitempty"`
	Phases []item.Phase `json:"phases,omitempty"`
	Ledger item.Ledger  `json:"-"`

	work  *item.Work
	round review.Round
	// starter accepted an issue that someone else opened, and so may not be subscribed to it.
	starter string
}

// Next is the one thing that a person can do.
type Next struct {
	Verb item.Verb `json:"verb"`
	Does string    `json:"does"`
}

// StageCost is what one stage has cost.
type StageCost struct {
	Stage   config.Stage `json:"stage"`
	Calls   int          `json:"calls"`
	CostUSD float64      `json:"cost_usd"`
}

// NewStatus gathers what there is to show about an issue.
func NewStatus(s item.Snapshot, d flow.Decision, cfg config.Config) Status {
	status := Status{
		Issue: s.Issue.Number, Title: s.Issue.Title, IsPull: s.Issue.IsPull, URL: s.Issue.URL, State: d.State, Route: d.Route,
		WaitsOn: d.WaitsOn, Running: s.Busy, Why: d.Why, Detail: d.Detail, Output: d.Output, Recheck: d.Recheck,
		Overruled: cfg.Overruled, Base: s.Base, CostUSD: dollars(d.Ledger.Spent()), Costs: stageCosts(d.Ledger),
		Phase: d.Phase, Phases: d.Phases, Ledger: d.Ledger, work: &item.Work{},
	}
	if d.Next.Verb != "" {
		status.Next = &Next{Verb: d.Next.Verb, Does: d.Next.Does}
	}
	for _, step := range d.Steps {
		status.Steps = append(status.Steps, step.String())
	}
	if !d.Ledger.Started() {
		return status
	}
	history := d.Ledger.Replay()
	status.work, status.Ignored = history.Work(d.Phase), history.Ignored
	if by := history.Vouch.By; by != s.Issue.Author.Login {
		status.starter = by
	}
	if history.Triage != nil {
		status.Triage = history.Triage.Triage
	}
	work, branch := status.work, d.Ledger.Branch(d.Phase)
	status.Head = work.Head
	if work.Published != "" {
		status.Branch = branch
	}
	if pull := s.Pull(branch, work.Past); pull != nil {
		status.PR, status.PRURL = pull.Number, pull.URL
	}
	for _, call := range d.Ledger.Calls() {
		status.RefusedHosts = call.RefusedHosts
		if call.Checklist != nil {
			status.Checklist = call.Checklist
		}
	}
	if verification, ok := history.Verifications[work.Head]; ok && d.Phase == item.Implementation {
		// Merging the base in does not change what the tests proved.
		verification.Proof = history.Verifications[work.Origin].Proof
		status.Verification = &verification
		status.RefusedHosts = slices.Concat(status.RefusedHosts, verification.RefusedHosts)
	}
	if d.Phase == item.Implementation {
		status.round = review.Of(work.Origin, history, cfg.Review)
		status.Evals = history.Evals(work.Head)
		status.Findings, status.Criteria = status.round.Findings, status.round.Criteria
	}
	if len(work.Calls) > 0 {
		status.RefusedHosts = slices.Concat(status.RefusedHosts, work.Calls[len(work.Calls)-1].RefusedHosts)
	}
	status.RefusedHosts = slices.Compact(slices.Sorted(slices.Values(status.RefusedHosts)))
	return status
}

// Wait makes the status say that nothing can be done until a time.
func (s *Status) Wait(until time.Time, cause string) {
	s.WaitsOn, s.Recheck, s.Next, s.Detail, s.Output = flow.Clock, until, nil, "", ""
	s.State = cmp.Or(s.State, "waiting")
	s.Why = cause + ". The next event or sweep after " + until.UTC().Format("2006-01-02 15:04 UTC") + " goes on."
}

func stageCosts(l item.Ledger) []StageCost {
	var costs []StageCost
	for _, call := range l.Calls() {
		at := slices.IndexFunc(costs, func(c StageCost) bool { return c.Stage == call.Stage })
		if at < 0 {
			at, costs = len(costs), append(costs, StageCost{Stage: call.Stage})
		}
		costs[at].Calls++
		costs[at].CostUSD = dollars(costs[at].CostUSD + call.Spent())
	}
	return costs
}

// dollars drops the noise that adding binary fractions leaves.
func dollars(amount float64) float64 { return math.Round(amount*1e6) / 1e6 }

// Money is an amount in dollars and cents.
func Money(amount float64) string { return fmt.Sprintf("$%.2f", amount) }

// Seconds is a duration at the precision that a person cares about.
func Seconds(seconds float64) string {
	if seconds < 10 {
		return fmt.Sprintf("%.1fs", seconds)
	}
	return (time.Duration(seconds) * time.Second).String()
}

func (s Status) costLine() string {
	var stages []string
	for _, cost := range s.Costs {
		stages = append(stages, string(cost.Stage)+" "+Money(cost.CostUSD))
	}
	if len(stages) == 0 {
		return Money(s.CostUSD)
	}
	return Money(s.CostUSD) + " (" + strings.Join(stages, ", ") + ")"
}

// takesText reports whether a verb is of little use without words after it.
func takesText(verb item.Verb) bool {
	return verb == item.Reply || verb == item.Revise || verb == item.Dismiss
}

func ignoredVerb(s *item.Signal) string {
	if s.Verb == item.Help {
		return s.Text
	}
	return string(s.Verb)
}

const noChecks = "The project has no checks that Andon could find, so nothing has run this change. Name them in `verify.commands`."
