// Package health works out from ledgers how well the line is doing. It is pure.
package health

import (
	"time"

	"github.com/andon/andon/internal/config"
	"github.com/andon/andon/internal/flow"
	"github.com/andon/andon/internal/lessons"
)

// Report is one period's figures, beside those of the period before.
type Report struct {
	// States counts the items in hand, in the order of the line.
	States []StateCount `json:"states"`
	// Stuck has the longest wait first.
	Stuck    []Stuck `json:"stuck"`
	Current  Period  `json:"current"`
	Previous Period  `json:"previous"`
	// Patterns are the mistakes for which a rule was adopted. Their text is untrusted.
	Patterns []lessons.Trend `json:"patterns"`
}

// StateCount is how many items are in one state.
type StateCount struct {
	State flow.State `json:"state"`
	Items int        `json:"items"`
}

// Stuck is an item that has halted, or has not moved for a long time.
type Stuck struct {
	Issue int `json:"issue"`
	// Title and StartedBy are untrusted.
	Title     string     `json:"title"`
	StartedBy string     `json:"started_by,omitempty"`
	State     flow.State `json:"state"`
	WaitsOn   flow.Party `json:"waits_on"`
	Why       string     `json:"why"`
	// Since is zero if the item has no ledger to tell it from.
	Since time.Time `json:"since,omitzero"`
}

// Period is what happened after From, up to and including To. Someone else's
// pull requests and Andon's own chores count towards costs and failures only.
type Period struct {
	From time.Time `json:"from"`
	To   time.Time `json:"to"`

	Started int `json:"started"`
	Merged  int `json:"merged"`
	// Abandoned were closed or cancelled with no merge.
	Abandoned int `json:"abandoned"`

	// MergeRate is over the items that ended after their change was published.
	MergeRate Ratio `json:"merge_rate"`
	// FirstPass is over the items whose change was checked for the first time.
	FirstPass Ratio `json:"first_pass"`
	// ReviewRounds, OverBlocking and CostPerMerge are over the merged items.
	ReviewRounds Ratio `json:"review_rounds"`
	OverBlocking Ratio `json:"over_blocking"`
	CostPerMerge Ratio `json:"cost_per_merge_usd"`
	// FailedRuns is over the runs of Andon's workflows that passed or failed. The forge counts them.
	FailedRuns Ratio `json:"failed_runs"`
	// ToMerge is from an item's start to its merge.
	ToMerge Spread `json:"to_merge"`

	CostUSD float64 `json:"cost_usd"`
	// Stages has every stage, in the order of the line.
	Stages []Stage `json:"stages"`
	// Failures has the commonest first.
	Failures []Failure `json:"failures"`
	// Days has every UTC day that the period touches, oldest first.
	Days []Day `json:"days"`
}

// Ratio is a total over a number of items. Value is nil if there are none.
type Ratio struct {
	Total float64  `json:"total"`
	Of    int      `json:"of"`
	Value *float64 `json:"value"`
}

// Spread sums up one duration for each of some items. With no items it says nothing.
type Spread struct {
	Items         int      `json:"items"`
	MedianSeconds *float64 `json:"median_seconds"`
	P90Seconds    *float64 `json:"p90_seconds"`
}

// Stage is the time and money that went into one stage.
type Stage struct {
	Stage config.Stage `json:"stage"`
	// Machine is the time that agents or checks ran. People is the time from
	// then until a person acted.
	Machine Spread  `json:"machine"`
	People  Spread  `json:"people"`
	Calls   int     `json:"calls"`
	CostUSD float64 `json:"cost_usd"`
}

// Failure is how often something went wrong for one cause.
type Failure struct {
	Cause string `json:"cause"`
	Count int    `json:"count"`
}

// Day is the part of a period that fell on one UTC day.
type Day struct {
	// Day is as 2006-01-02.
	Day     string  `json:"day"`
	Merged  int     `json:"merged"`
	CostUSD float64 `json:"cost_usd"`
}
