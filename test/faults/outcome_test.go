package faults

import (
	"encoding/json"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/andon/andon/internal/item"
	"github.com/andon/andon/test/rig"
)

// outcome is all that must not depend on faults. Commits are named by their
// trees, since their ids hold the time.
type outcome struct {
	Open   bool
	Labels []string
	// Comments are Andon's by their markers, and people's by their text.
	Comments []string
	Pulls    []pullOutcome
	// Branches has each branch's history. Ledgers names the refs under refs/andon.
	Branches map[string][]string
	Ledgers  []string
	// Bought counts the agent's calls by role, and Answered those in the ledger.
	Bought, Answered map[string]int
	// Unaccounted is what the shared ref's spending differs by from the ledger's.
	Unaccounted float64
}

type pullOutcome struct {
	Branch, State, Title string
	Labels, Statuses     []string
	// Reviews has the head that each review is of.
	Reviews []string
}

func (w *walk) outcome(t *testing.T) outcome {
	t.Helper()
	issue, err := w.Issue(theIssue)
	rig.Check(t, err)
	o := outcome{Open: issue.Open, Labels: sorted(issue.Labels), Branches: map[string][]string{}, Answered: map[string]int{}}
	for _, comment := range issue.Comments {
		if marker := item.FindMarker(comment); marker.Kind != "" {
			comment = marker.String()
		}
		o.Comments = append(o.Comments, comment)
	}

	trees, parents := map[string]string{}, map[string]string{}
	for line := range strings.Lines(w.git(t, "log", "--all", "--format=%H %t %P")) {
		fields := append(strings.Fields(line), "")
		trees[fields[0]], parents[fields[0]] = fields[1], fields[2]
	}
	for ref, commit := range w.refs(t) {
		if branch, ok := strings.CutPrefix(ref, "refs/heads/"); ok {
			for ; commit != ""; commit = parents[commit] {
				o.Branches[branch] = append(o.Branches[branch], trees[commit])
			}
		} else if name, ok := strings.CutPrefix(ref, "refs/andon/"); ok {
			o.Ledgers = sorted(append(o.Ledgers, name))
		}
	}

	pulls, err := w.Pulls()
	rig.Check(t, err)
	for _, p := range pulls {
		pull := pullOutcome{Branch: p.Branch, State: p.State, Title: p.Title, Labels: sorted(p.Labels), Statuses: sorted(p.Statuses)}
		for _, review := range p.Reviews {
			pull.Reviews = append(pull.Reviews, trees[review.Commit])
		}
		o.Pulls = append(o.Pulls, pull)
	}

	ledger := w.ledger(t, theIssue)
	for _, call := range ledger.Calls() {
		if call.Outcome == item.Answered {
			o.Answered[roleOf(string(call.Stage), call.Lens)]++
		}
	}
	if ledger.Started() {
		o.Unaccounted = cents(w.spent(t, "refs/andon/shared") - ledger.Spent())
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	o.Bought = maps.Clone(w.bought)
	return o
}

func (w *walk) git(t *testing.T, args ...string) string {
	t.Helper()
	out, err := rig.Git(w.GitDir(), args...)
	rig.Check(t, err)
	return out
}

func (w *walk) refs(t *testing.T) map[string]string {
	t.Helper()
	refs := map[string]string{}
	for line := range strings.Lines(w.git(t, "show-ref")) {
		commit, ref, _ := strings.Cut(strings.TrimSpace(line), " ")
		refs[ref] = commit
	}
	return refs
}

// ledger is an issue's live ledger, or else its archived one, or else empty.
func (w *walk) ledger(t *testing.T, issue int) item.Ledger {
	t.Helper()
	for _, place := range []string{"refs/andon/issue/%d:ledger.json", "refs/andon/archive:0/%d/ledger.json"} {
		if content, err := rig.Git(w.GitDir(), "cat-file", "blob", fmt.Sprintf(place, issue)); err == nil {
			ledger, err := item.ParseLedger([]byte(content))
			rig.Check(t, err)
			return ledger
		}
	}
	return item.Ledger{}
}

// spent is the total in one version of the shared ref.
func (w *walk) spent(t *testing.T, version string) (total float64) {
	t.Helper()
	var shared struct{ Spent map[string]float64 }
	rig.Check(t, json.Unmarshal([]byte(w.git(t, "cat-file", "blob", version+":shared.json")), &shared))
	for _, day := range shared.Spent {
		total += day
	}
	return total
}

func cents(dollars float64) float64 { return math.Round(dollars*100) / 100 }

func sorted(list []string) []string { return slices.Sorted(slices.Values(list)) }
