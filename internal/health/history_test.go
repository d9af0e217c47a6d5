package health

import (
	"fmt"
	"time"

	"github.com/andon/andon/internal/config"
	"github.com/andon/andon/internal/item"
)

// The period is the week to noon on 15 March.
var now = march(15, 12)

const week = 7 * day

func march(day, hour int) time.Time { return time.Date(2031, time.March, day, hour, 0, 0, 0, time.UTC) }

// life writes a journal, on a clock that each step moves on.
type life struct {
	Item
	clock   time.Time
	commits int
}

func begin(issue int, at time.Time) *life {
	l := &life{Item: Item{Ledger: item.Ledger{Issue: issue}}, clock: at}
	return l.says(item.Start)
}

func (l *life) add(entry item.Entry) *life {
	entry.At = l.clock
	l.Ledger = l.Ledger.With(entry)
	return l
}

func (l *life) after(d time.Duration) *life {
	l.clock = l.clock.Add(d)
	return l
}

func (l *life) says(verb item.Verb) *life {
	return l.add(item.Entry{Signal: &item.Signal{ID: fmt.Sprint(len(l.Ledger.Journal)), Verb: verb, By: "ada", At: l.clock}})
}

func (l *life) head() string { return fmt.Sprint("commit", l.commits) }

func (l *life) call(seconds, usd float64, call item.Call) *life {
	call.ID, call.Seconds, call.CostUSD = l.Ledger.NextCall(), seconds, usd
	return l.add(item.Entry{Call: &call}).after(duration(seconds))
}

func (l *life) triage(seconds, usd float64, verdict item.Verdict) *life {
	return l.call(seconds, usd, item.Call{Stage: config.StageTriage, Outcome: item.Answered, Triage: &item.Triage{Verdict: verdict}})
}

func (l *life) write(stage config.Stage, seconds, usd float64) *life {
	l.commits++
	return l.call(seconds, usd, item.Call{Stage: stage, Outcome: item.Answered, Authored: &item.Authored{}, Change: &item.Change{Commit: l.head(), Base: "base"}})
}

func (l *life) implement(seconds, usd float64) *life {
	return l.write(config.StageImplement, seconds, usd)
}

func (l *life) check(commit string, seconds float64, passed bool) *life {
	return l.after(duration(seconds)).add(item.Entry{Verification: &item.Verification{Commit: commit, Checks: []item.Check{{Passed: passed, Seconds: seconds}}}})
}

func (l *life) passes(seconds float64) *life { return l.check(l.head(), seconds, true) }
func (l *life) fails(seconds float64) *life  { return l.check(l.head(), seconds, false) }

var blocker = item.Finding{Title: "It crashes", Severity: item.Major, Confidence: 100}

// review is a round of two lenses that share the cost, one of which takes half the time.
func (l *life) review(seconds, usd float64, answer item.Review) *life {
	l.add(item.Entry{Scope: &item.Scope{Commit: l.head(), Lenses: []string{"bugs", "smells"}}})
	l.add(item.Entry{Published: &item.Published{Phase: item.Implementation, Commit: l.head()}})
	lens := item.Call{Stage: config.StageReview, Outcome: item.Answered, Input: l.head(), Lens: "smells", Review: &item.Review{}}
	l.call(seconds/2, usd/2, lens).after(-duration(seconds / 2))
	lens.Lens, lens.Review = "bugs", &answer
	return l.call(seconds, usd/2, lens)
}

func (l *life) merged(phase item.Phase) *life {
	return l.add(item.Entry{Merged: &item.Merged{Phase: phase, Pull: 100}})
}

func (l *life) archived() Item {
	l.Archived, l.Ledger.ArchivedAt = true, l.clock
	return l.Item
}

func (l *life) done() Item { return l.merged(item.Implementation).archived() }
