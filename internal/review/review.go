// Package review merges the lenses' answers into rounds, and anchors findings
// to the diff. It is pure.
package review

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"github.com/andon/andon/internal/config"
	"github.com/andon/andon/internal/item"
)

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
	// Number counts from 1.
	Number int
	// Answers has one call per lens that has answered; Missing names the rest.
	Answers []item.Call
	Missing []string
	// Open were blocking when the round began.
	Open []Finding
	// Findings stand after it, gravest first. Resolved no longer do.
	Findings, Resolved []Finding
}

// Blockers lists the findings that must be fixed.
func (r Round) Blockers() []Finding {
	return slices.DeleteFunc(slices.Clone(r.Findings), func(f Finding) bool { return !f.Blocks() })
}

// Passed reports whether every lens answered and nothing blocks.
func (r Round) Passed() bool { return len(r.Missing) == 0 && len(r.Blockers()) == 0 }

// Of is the round for commit, given every answered review call. A blocker is
// carried from round to round until a lens that raised it reports it resolved.
func Of(commit string, calls []item.Call, cfg config.Review) Round {
	var earlier []string
	for _, call := range calls {
		if call.Input == commit {
			break
		}
		if !slices.Contains(earlier, call.Input) {
			earlier = append(earlier, call.Input)
		}
	}
	var round Round
	for _, input := range append(earlier, commit) {
		round = round.next(input, calls, cfg)
	}
	return round
}

func (r Round) next(commit string, calls []item.Call, cfg config.Review) Round {
	next := Round{Commit: commit, Number: r.Number + 1, Open: r.Blockers()}
	for _, lens := range cfg.Lenses {
		at := slices.IndexFunc(calls, func(c item.Call) bool { return c.Input == commit && c.Lens == lens })
		if at < 0 {
			next.Missing = append(next.Missing, lens)
			continue
		}
		next.Answers = append(next.Answers, calls[at])
		for _, found := range calls[at].Review.Findings {
			if found.Confidence >= cfg.Confidence {
				next.add(Finding{Finding: found, ID: id(found), Lenses: []string{lens}})
			}
		}
	}
	for _, open := range next.Open {
		next.carry(open)
	}
	slices.SortStableFunc(next.Findings, func(a, b Finding) int {
		return cmp.Or(cmp.Compare(rank(a.Severity), rank(b.Severity)), cmp.Compare(a.Path, b.Path), cmp.Compare(a.Line, b.Line))
	})
	return next
}

// add keeps the gravest, then the surest, of findings that say the same.
func (r *Round) add(found Finding) {
	for i, known := range r.Findings {
		if known.Path != found.Path || known.Line != found.Line || !alike(known.Title, found.Title) {
			continue
		}
		if cmp.Or(cmp.Compare(rank(found.Severity), rank(known.Severity)), cmp.Compare(known.Confidence, found.Confidence)) < 0 {
			r.Findings[i].Finding = found.Finding
		}
		if !slices.Contains(known.Lenses, found.Lenses[0]) {
			r.Findings[i].Lenses = append(known.Lenses, found.Lenses[0])
		}
		return
	}
	// The same words on another line are another finding, with its own id.
	for stem, n := found.ID, 2; r.has(found.ID); n++ {
		found.ID = fmt.Sprintf("%s-%d", stem, n)
	}
	r.Findings = append(r.Findings, found)
}

func (r *Round) has(id string) bool {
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
		r.Resolved = append(r.Resolved, open)
	default:
		open.Earlier = true
		r.Findings = append(r.Findings, open)
	}
}

// resolves takes the word of a lens that raised the finding, or of any lens
// once none of those is in use.
func (r *Round) resolves(open Finding) bool {
	raised := func(lens string) bool { return slices.Contains(open.Lenses, lens) }
	orphan := !slices.ContainsFunc(r.Missing, raised) &&
		!slices.ContainsFunc(r.Answers, func(c item.Call) bool { return raised(c.Lens) })
	return slices.ContainsFunc(r.Answers, func(c item.Call) bool {
		return (orphan || raised(c.Lens)) && slices.Contains(c.Review.Resolved, open.ID)
	})
}

func id(f item.Finding) string {
	sum := sha256.Sum256([]byte(f.Path + "\x00" + strings.Join(words(f.Title), " ")))
	return fmt.Sprintf("F%x", sum[:3])
}

func rank(severity item.Severity) int {
	return slices.Index([]item.Severity{item.Critical, item.Major, item.Minor}, severity)
}

// alike reports whether most words of the shorter title are in the longer.
func alike(a, b string) bool {
	short, long := words(a), words(b)
	if len(short) > len(long) {
		short, long = long, short
	}
	shared := 0
	for _, word := range short {
		if slices.Contains(long, word) {
			shared++
		}
	}
	return shared*3 >= len(short)*2
}

func words(s string) []string {
	return strings.FieldsFunc(strings.ToLower(s), func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) })
}
