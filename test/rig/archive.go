package rig

import (
	"encoding/json"
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/andon/andon/internal/config"
	"github.com/andon/andon/internal/item"
)

// SeedArchive gives a repository that has no finished issues an archive of these.
func SeedArchive(site Site, ledgers []item.Ledger) error {
	dir, err := os.MkdirTemp("", "rig-archive-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	files := map[string]string{}
	for _, ledger := range ledgers {
		content, err := json.MarshalIndent(ledger, "", " ")
		if err != nil {
			return err
		}
		files[fmt.Sprintf("%d/%d/ledger.json", ledger.Issue/100, ledger.Issue)] = string(content)
	}
	if _, err := Git(dir, "init", "--quiet"); err != nil {
		return err
	}
	if err := commitAll(dir, "Archive", files); err != nil {
		return err
	}
	_, err = Git(dir, "push", "--quiet", site.PushURL(), "HEAD:refs/andon/archive")
	return err
}

// MergedLedger is that of a quick issue with one failed check, four lenses and
// a merge, for $1.00 in all and in the hour before a time.
func MergedLedger(issue int, merged time.Time) item.Ledger {
	commit := func(n int) string { return fmt.Sprintf("%032x%08x", issue, n) }
	words := func(n int) string {
		return strings.Repeat(fmt.Sprintf("What was done for issue %d, and why. ", issue), n)
	}
	ledger := item.Ledger{Format: item.Format, Issue: issue, Slug: "a-change", Base: DefaultBranch, ArchivedAt: merged}
	add := func(minute int, entry item.Entry) {
		entry.At = merged.Add(time.Duration(minute-60) * time.Minute)
		if call := entry.Call; call != nil {
			call.ID, call.Outcome, call.Seconds = ledger.NextCall(), item.Answered, 50
		}
		ledger = ledger.With(entry)
	}
	add(0, item.Entry{Signal: &item.Signal{ID: "opened", Verb: item.Start, By: Maintainer}})
	add(0, item.Entry{Call: &item.Call{Stage: config.StageTriage, CostUSD: 0.1, Triage: &item.Triage{Verdict: item.Ready, Route: item.Quick, Summary: words(6)}}})
	for try, check := range []item.Check{{Command: "make test", Seconds: 30, Output: words(50)}, {Command: "make test", Seconds: 30, Passed: true}} {
		add(1+2*try, item.Entry{Call: &item.Call{
			Stage: config.StageImplement, CostUSD: 0.25, Authored: &item.Authored{Title: "fix: a change", Summary: words(15)},
			Change: &item.Change{Commit: commit(1 + try), Parent: commit(0), Base: commit(0)},
		}})
		add(3+2*try, item.Entry{Verification: &item.Verification{Commit: commit(1 + try), Checks: []item.Check{check}}})
	}
	lenses := config.Default().Review.Lenses
	add(5, item.Entry{Scope: &item.Scope{Commit: commit(2), Lenses: lenses}})
	add(5, item.Entry{Published: &item.Published{Phase: item.Implementation, Commit: commit(2)}})
	for _, lens := range lenses {
		add(5, item.Entry{Call: &item.Call{Stage: config.StageReview, Lens: lens, Input: commit(2), CostUSD: 0.1, Review: &item.Review{Summary: words(6)}}})
	}
	add(60, item.Entry{Merged: &item.Merged{Phase: item.Implementation, Pull: issue + 1}})
	return ledger
}
