// Package review merges the lenses' answers into rounds, and reads diffs: to
// show them, to anchor findings in them, and to notice weakened tests. It is pure.
package review

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"slices"

	"github.com/andon/andon/internal/config"
	"github.com/andon/andon/internal/item"
	"github.com/andon/andon/internal/text"
)

// Compliance is the lens that grades the criteria.
const Compliance = "compliance"

// Finding is a problem, however many lenses reported it.
type Finding struct {
	item.Finding
	// ID stays the same from round to round.
	ID     string   `json:"id"`
	Lenses []string `json:"lenses"`
	// Earlier means that a previous round first reported it.
	Earlier bool `json:"earlier,omitempty"`
}

// Blocks reports whether the finding must be fixed.
func (f Finding) Blocks() bool { return f.Severity != item.Minor }

// Round is the review of one commit.
type Round struct {
	Commit string
	// Number counts from 1. Before is how many earlier rounds were complete.
	Number, Before int
	// Scope is nil until it has been worked out. Since is the commit of the
	// last round before this one that was complete, or "".
	Scope *item.Scope
	Since string
	// Answers has one call per lens that has answered; Missing names the rest.
	Answers []item.Call
	Missing []string
	// Open were blocking when the round began.
	Open []Finding
	// Findings stand after it, gravest first. Resolved no longer do.
	Findings, Resolved []Finding
	// Fixed were resolved in this round or any before, and Dismissed by a person.
	Fixed, Dismissed []Finding
	// Criteria are as last graded.
	Criteria []item.Criterion
	// Unread are the files that some round so far had no room to show.
	Unread []string
}

// Complete reports whether every lens that was called has answered.
func (r Round) Complete() bool { return r.Scope != nil && len(r.Missing) == 0 }

// Blockers lists the findings that must be fixed.
func (r Round) Blockers() []Finding {
	return slices.DeleteFunc(slices.Clone(r.Findings), func(f Finding) bool { return !f.Blocks() })
}

// Passed reports whether the round is complete and nothing blocks.
func (r Round) Passed() bool { return r.Complete() && len(r.Blockers()) == 0 }

// Unmet reports whether any criterion was graded less than met.
func (r Round) Unmet() bool {
	return slices.ContainsFunc(r.Criteria, func(c item.Criterion) bool { return c.Grade != item.Met })
}

// Of is the round for commit. A blocker is carried from round to round until a
// lens that raised it reports it resolved, or a person dismisses it.
func Of(commit string, h item.History, cfg config.Review) Round {
	var round Round
	for _, scope := range h.Scopes {
		if round = round.next(scope.Commit, &scope, h, cfg); scope.Commit == commit {
			return round
		}
	}
	return round.next(commit, nil, h, cfg)
}

func (r Round) next(commit string, scope *item.Scope, h item.History, cfg config.Review) Round {
	next := Round{
		Commit: commit, Number: r.Number + 1, Scope: scope, Since: r.Since, Before: r.Before, Open: r.Blockers(),
		Fixed: slices.Clone(r.Fixed), Dismissed: slices.Clone(r.Dismissed), Criteria: r.Criteria, Unread: r.Unread,
	}
	if r.Complete() {
		next.Since, next.Before = r.Commit, r.Before+1
	}
	if scope != nil {
		next.Unread = slices.Compact(slices.Sorted(slices.Values(slices.Concat(r.Unread, scope.Unread))))
		for _, lens := range scope.Lenses {
			next.hear(lens, h.Reviews, cfg)
		}
	}
	for _, open := range next.Open {
		next.carry(open)
	}
	next.Findings = slices.DeleteFunc(next.Findings, func(f Finding) bool {
		// Reworded or moved, a dismissed finding is still the same one. But
		// setting aside a remark does not set aside a blocker that sounds like it.
		returned := slices.ContainsFunc(r.Dismissed, func(d Finding) bool {
			return !f.Earlier && d.Path == f.Path && alike(d.Title, f.Title) && (d.Blocks() || !f.Blocks())
		})
		if !returned && slices.ContainsFunc(h.Dismissals, func(s item.Signal) bool { return s.Round == next.Number && slices.Contains(s.Findings, f.ID) }) {
			next.Dismissed = append(next.Dismissed, f)
			return true
		}
		return returned
	})
	slices.SortStableFunc(next.Findings, func(a, b Finding) int {
		return cmp.Or(cmp.Compare(rank(a.Severity), rank(b.Severity)), cmp.Compare(a.Path, b.Path), cmp.Compare(a.Line, b.Line))
	})
	return next
}

// hear takes in one lens's answer.
func (r *Round) hear(lens string, calls []item.Call, cfg config.Review) {
	at := slices.IndexFunc(calls, func(c item.Call) bool { return c.Input == r.Commit && c.Lens == lens })
	if at < 0 {
		r.Missing = append(r.Missing, lens)
		return
	}
	answer := calls[at].Review
	r.Answers = append(r.Answers, calls[at])
	objects := slices.ContainsFunc(r.Open, func(f Finding) bool {
		return slices.Contains(f.Lenses, lens) && !slices.Contains(answer.Resolved, f.ID)
	})
	for _, found := range answer.Findings {
		if found.Confidence >= cfg.Confidence {
			r.add(found, lens)
			objects = objects || found.Severity != item.Minor
		}
	}
	if lens != Compliance || len(answer.Criteria) == 0 {
		return
	}
	r.Criteria = answer.Criteria
	// A criterion that is missed blocks, even if the lens forgot to say so.
	for _, c := range answer.Criteria {
		if c.Grade == item.Missed && !objects {
			r.add(item.Finding{Title: "Missed: " + c.Criterion, Body: c.Note, Severity: item.Major, Confidence: 100}, lens)
		}
	}
}

// add keeps the gravest, then the surest, of findings that say the same.
func (r *Round) add(found item.Finding, lens string) {
	for i, known := range r.Findings {
		if !samePlace(known.Finding, found) || !alike(known.Title, found.Title) || found.Line == 0 && slices.Contains(known.Lenses, lens) {
			continue
		}
		if cmp.Or(cmp.Compare(rank(found.Severity), rank(known.Severity)), cmp.Compare(known.Confidence, found.Confidence)) < 0 {
			r.Findings[i].Finding = found
		}
		if !slices.Contains(known.Lenses, lens) {
			r.Findings[i].Lenses = append(r.Findings[i].Lenses, lens)
		}
		return
	}
	// The same words on another line are another finding, with its own id.
	sum := sha256.Sum256(fmt.Append(nil, found.Path, text.Words(found.Title)))
	stem := fmt.Sprintf("F%x", sum[:3])
	id := stem
	elsewhere := func(open Finding) bool { return open.ID == id && !samePlace(open.Finding, found) }
	for n := 2; r.Has(id) || slices.ContainsFunc(r.Open, elsewhere); n++ {
		id = fmt.Sprintf("%s-%d", stem, n)
	}
	r.Findings = append(r.Findings, Finding{Finding: found, ID: id, Lenses: []string{lens}})
}

// Has reports whether a finding stands.
func (r Round) Has(id string) bool {
	return slices.ContainsFunc(r.Findings, func(f Finding) bool { return f.ID == id })
}

func (r *Round) carry(open Finding) {
	again := slices.IndexFunc(r.Findings, func(f Finding) bool { return f.ID == open.ID })
	switch {
	case again >= 0:
		r.Findings[again].Earlier = true
		if !r.resolves(open) {
			r.Findings[again].Severity = open.Severity
		}
	case r.resolves(open):
		r.Resolved, r.Fixed = append(r.Resolved, open), append(r.Fixed, open)
	default:
		open.Earlier = true
		r.Findings = append(r.Findings, open)
	}
}

// resolves takes the word of a lens that raised the finding, or of any lens
// once none of those is in use.
func (r *Round) resolves(open Finding) bool {
	raised := func(lens string) bool { return slices.Contains(open.Lenses, lens) }
	return slices.ContainsFunc(r.Answers, func(c item.Call) bool {
		return (raised(c.Lens) || !slices.ContainsFunc(r.Scope.Lenses, raised)) && slices.Contains(c.Review.Resolved, open.ID)
	})
}

func rank(severity item.Severity) int {
	return slices.Index([]item.Severity{item.Critical, item.Major, item.Minor}, severity)
}

// samePlace tells a deleted line from the new one that has its number.
func samePlace(a, b item.Finding) bool {
	return a.Path == b.Path && a.Line == b.Line && (a.Deleted == b.Deleted || a.Line == 0)
}

// alike reports whether most words of the shorter title are in the longer.
func alike(a, b string) bool {
	short, long := text.Words(a), text.Words(b)
	if len(short) > len(long) {
		short, long = long, short
	}
	if len(short) == 0 {
		return len(long) == 0
	}
	shared := 0
	for _, word := range short {
		if slices.Contains(long, word) {
			shared++
		}
	}
	return shared*4 >= len(short)*3
}
