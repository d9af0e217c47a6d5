package health

import (
	"cmp"
	"math"
	"slices"
	"time"

	"github.com/andon/andon/internal/config"
	"github.com/andon/andon/internal/item"
	"github.com/andon/andon/internal/review"
)

// tally gathers one period's figures, an item at a time.
type tally struct {
	Period
	machine, people map[config.Stage][]float64
	toMerge         []float64
	failures        map[string]int
}

func newTally(from, to time.Time) *tally {
	t := &tally{
		Period:  Period{From: from, To: to, Failures: []Failure{}},
		machine: map[config.Stage][]float64{}, people: map[config.Stage][]float64{}, failures: map[string]int{},
	}
	for _, stage := range slices.Insert(config.AgentStages(), slices.Index(config.AgentStages(), config.StageReview), config.StageVerify) {
		t.Stages = append(t.Stages, Stage{Stage: stage})
	}
	for at := from.Truncate(day); !at.After(to); at = at.Add(day) {
		t.Days = append(t.Days, Day{Day: item.Day(at)})
	}
	return t
}

const day = 24 * time.Hour

func (t *tally) has(at time.Time) bool { return at.After(t.From) && !at.After(t.To) }

func (t *tally) dayOf(at time.Time) *Day { return &t.Days[at.Sub(t.From.Truncate(day))/day] }

func (t *tally) add(it Item, s *story, cfg config.Review) {
	ordinary := it.Ledger.Foreign == nil && it.Ledger.Chore == ""
	for _, spent := range s.spending {
		if !t.has(spent.at) {
			continue
		}
		t.CostUSD += spent.usd
		t.dayOf(spent.at).CostUSD += spent.usd
		if at := slices.IndexFunc(t.Stages, func(s Stage) bool { return s.Stage == spent.stage }); at >= 0 {
			t.Stages[at].Calls++
			t.Stages[at].CostUSD += spent.usd
		}
		if ordinary {
			t.CostPerMerge.Total += spent.usd
		}
	}
	for _, failure := range s.failures {
		if t.has(failure.at) {
			t.failures[failure.cause]++
		}
	}
	if ordinary {
		t.addSpells(t.machine, s.machine)
		t.addSpells(t.people, s.people)
		t.addOutcome(it, s, cfg)
	}
}

// addSpells adds one item's total in each stage.
func (t *tally) addSpells(into map[config.Stage][]float64, spells []spell) {
	totals := map[config.Stage]float64{}
	for _, spell := range spells {
		if t.has(spell.at) {
			totals[spell.stage] += spell.seconds
		}
	}
	for stage, seconds := range totals {
		into[stage] = append(into[stage], seconds)
	}
}

func (t *tally) addOutcome(it Item, s *story, cfg config.Review) {
	journal := it.Ledger.Journal
	if t.has(journal[0].At) {
		t.Started++
	}
	if s.firstCheck != nil && t.has(s.firstCheck.At) {
		t.FirstPass.count(s.firstCheck.Verification.Failure() == nil)
	}
	if len(s.merges) == 0 && it.Archived && t.has(it.Ledger.ArchivedAt) {
		if t.Abandoned++; s.published {
			t.MergeRate.count(false)
		}
	}
	for _, index := range s.merges {
		at := journal[index].At
		if !t.has(at) {
			continue
		}
		t.Merged++
		t.dayOf(at).Merged++
		t.MergeRate.count(true)
		t.toMerge = append(t.toMerge, at.Sub(journal[0].At).Seconds())

		then := item.Ledger{Journal: journal[:index]}.Replay()
		round := review.Of(then.Work(item.Implementation).Origin, then, cfg)
		t.OverBlocking.count(len(round.Blockers()) > 0)
		t.ReviewRounds.count(round.Complete())
		t.ReviewRounds.Total += float64(round.Before)
	}
}

func (t *tally) finish() Period {
	t.CostUSD, t.CostPerMerge.Of, t.ToMerge = tidy(t.CostUSD), t.Merged, spreadOf(t.toMerge)
	for _, ratio := range []*Ratio{&t.MergeRate, &t.FirstPass, &t.ReviewRounds, &t.OverBlocking, &t.CostPerMerge} {
		*ratio = RatioOf(ratio.Total, ratio.Of)
	}
	for i := range t.Stages {
		stage := &t.Stages[i]
		stage.Machine, stage.People, stage.CostUSD = spreadOf(t.machine[stage.Stage]), spreadOf(t.people[stage.Stage]), tidy(stage.CostUSD)
	}
	for i := range t.Days {
		t.Days[i].CostUSD = tidy(t.Days[i].CostUSD)
	}
	for cause, count := range t.failures {
		t.Failures = append(t.Failures, Failure{Cause: cause, Count: count})
	}
	slices.SortFunc(t.Failures, func(a, b Failure) int { return cmp.Or(b.Count-a.Count, cmp.Compare(a.Cause, b.Cause)) })
	return t.Period
}

// RatioOf is a total over a number of items.
func RatioOf(total float64, of int) Ratio {
	ratio := Ratio{Total: tidy(total), Of: of}
	if of > 0 {
		ratio.Value = new(tidy(ratio.Total / float64(of)))
	}
	return ratio
}

func (r *Ratio) count(yes bool) {
	if r.Of++; yes {
		r.Total++
	}
}

// spreadOf takes the 90th percentile by nearest rank, so that it is a time
// that some item really took.
func spreadOf(seconds []float64) Spread {
	n := len(seconds)
	if n == 0 {
		return Spread{}
	}
	slices.Sort(seconds)
	return Spread{Items: n, MedianSeconds: new(tidy((seconds[(n-1)/2] + seconds[n/2]) / 2)), P90Seconds: new(tidy(seconds[(9*n+9)/10-1]))}
}

// tidy drops the noise that adding binary fractions leaves.
func tidy(x float64) float64 { return math.Round(x*1e6) / 1e6 }
