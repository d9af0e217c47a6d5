// Package lessons finds the mistakes in ledgers, counts those that recur, and
// writes what is proposed about them. It is pure.
package lessons

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/andon/andon/internal/config"
	"github.com/andon/andon/internal/forge"
	"github.com/andon/andon/internal/item"
	"github.com/andon/andon/internal/review"
	"github.com/andon/andon/internal/text"
)

// A pattern is promoted at this many sightings, over this many issues, within Window.
const (
	leastSightings = 3
	leastIssues    = 2
	Window         = 30 * 24 * time.Hour
)

// These bound one call's prompt. What does not fit waits for the next.
const (
	maxFresh = 60
	maxText  = 1500
)

// Gather is what there is to learn from.
func Gather(ledgers []item.Ledger, cfg config.Review, now time.Time) item.Evidence {
	evidence, seen := item.Evidence{Known: known(ledgers), Now: now}, map[string]bool{}
	for _, lessons := range answers(ledgers) {
		for _, id := range lessons.Seen {
			seen[id] = true
		}
	}
	for _, l := range ledgers {
		// A stranger's pull request could teach whatever its author liked.
		if l.Foreign != nil || l.Chore != "" || !l.Started() || now.Sub(l.Journal[len(l.Journal)-1].At) > Window {
			continue
		}
		for _, mistake := range slices.Concat(fromJournal(l), fromReviews(l, cfg), fromMissteps(l)) {
			if !seen[mistake.ID] && now.Sub(mistake.At) <= Window {
				mistake.Issue, mistake.Text, seen[mistake.ID] = l.Issue, text.Cut(mistake.Text, maxText), true
				evidence.Fresh = append(evidence.Fresh, mistake)
			}
		}
	}
	slices.SortStableFunc(evidence.Fresh, func(a, b item.Mistake) int { return b.At.Compare(a.At) })
	evidence.Fresh = evidence.Fresh[:min(len(evidence.Fresh), maxFresh)]
	return evidence
}

// Worthwhile reports whether a call could promote a pattern, or show that a
// promoted one still recurs.
func Worthwhile(e item.Evidence) bool {
	var fresh []item.Sighting
	for _, mistake := range e.Fresh {
		fresh = append(fresh, mistake.Sighting)
	}
	return len(fresh) > 0 && (recurs(fresh, e.Now) || slices.ContainsFunc(e.Known, func(p item.Pattern) bool {
		return p.Promoted || recurs(slices.Concat(p.Sightings, fresh), e.Now)
	}))
}

func recent(sightings []item.Sighting, now time.Time) []item.Sighting {
	return slices.DeleteFunc(slices.Clone(sightings), func(s item.Sighting) bool { return now.Sub(s.At) > Window })
}

func issuesOf(sightings []item.Sighting) []int {
	var issues []int
	for _, s := range sightings {
		issues = append(issues, s.Issue)
	}
	return slices.Compact(slices.Sorted(slices.Values(issues)))
}

func recurs(sightings []item.Sighting, now time.Time) bool {
	sightings = recent(sightings, now)
	return len(sightings) >= leastSightings && len(issuesOf(sightings)) >= leastIssues
}

func mistake(id string, at time.Time, what string, parts ...string) item.Mistake {
	return item.Mistake{Sighting: item.Sighting{ID: id, At: at}, What: what, Text: strings.TrimSpace(strings.Join(parts, "\n"))}
}

func fromJournal(l item.Ledger) []item.Mistake {
	var found []item.Mistake
	for i, entry := range l.Journal {
		id := fmt.Sprintf("%d.%d", l.Issue, i)
		failed := func(what, commit string, check *item.Check, reason item.Reason) {
			if repair := repairOf(l.Journal[i:], commit, reason); repair != "" && !check.Setup && !strings.Contains(check.Output, "[timed out after") {
				found = append(found, mistake(id, entry.At, what, "Repair: "+text.Line(repair, 400), "$ "+check.Command, check.Output))
			}
		}
		switch {
		case entry.Verification != nil && entry.Verification.Failure() != nil:
			failed("a check failed", entry.Verification.Commit, entry.Verification.Failure(), item.ForCheck)
		case entry.Diagnosis != nil && entry.Diagnosis.Found == item.CILogged:
			failed("CI failed", entry.Diagnosis.Commit, entry.Diagnosis.Failure, item.ForCI)
		case entry.Signal != nil && entry.Signal.Verb == item.Revise && entry.Signal.Ignored == "" && entry.Signal.Text != "" &&
			(!entry.Signal.Remark || heeded(l.Journal[i:])):
			found = append(found, mistake(id, entry.At, "a maintainer asked for changes", text.Visible(entry.Signal.Text)))
		case entry.Rejected != nil:
			said := cmp.Or(text.Visible(entry.Rejected.Said), "They gave no reason.")
			account := l.Replay().Work(item.Implementation).Account()
			found = append(found, mistake(id, entry.At, "a maintainer closed the pull request unmerged", said, "The change: "+account))
		}
	}
	return found
}

// heeded reports whether the next revision changed anything. A comment that led
// to no change may have been a question, or thanks.
func heeded(later []item.Entry) bool {
	for _, entry := range later {
		if d := entry.Delegated; d != nil && d.Reason == item.ForRequest {
			return true
		}
		if c := entry.Call; c != nil && c.Outcome == item.Answered && c.Reason == item.ForRequest {
			return c.Change.Commit != c.Input
		}
	}
	return false
}

// repairOf is the account of the change that answered a commit's failure. A
// failure that needed none was chance, or the base's.
func repairOf(later []item.Entry, commit string, reason item.Reason) string {
	delegated := false
	for _, entry := range later {
		if d := entry.Delegated; d != nil {
			delegated = d.Reason == reason
		} else if m := entry.Move; delegated && m != nil && m.Delivery != nil && m.Commit != commit {
			return "Copilot pushed a fix."
		}
		if c := entry.Call; c != nil && c.Outcome == item.Answered && c.Reason == reason && c.Input == commit && c.Change.Commit != commit {
			return cmp.Or(c.Authored.Summary, c.Authored.Title)
		}
	}
	return ""
}

// fromReviews takes the findings that were fixed. One that was dismissed was no mistake.
func fromReviews(l item.Ledger, cfg config.Review) []item.Mistake {
	history := l.Replay()
	var found []item.Mistake
	for _, f := range review.Of(history.Work(item.Implementation).Origin, history, cfg).Fixed {
		at := slices.IndexFunc(l.Journal, func(e item.Entry) bool {
			return e.Call != nil && e.Call.Review != nil && slices.Contains(e.Call.Review.Resolved, f.ID)
		})
		if at >= 0 {
			found = append(found, mistake(fmt.Sprintf("%d.%s", l.Issue, f.ID), l.Journal[at].At, "a review finding was fixed", forge.Location(f.Path, f.Line)+": "+f.Title, f.Body))
		}
	}
	return found
}

// wrongCommand is a command that the project does not have. Other failures in a
// transcript are the ordinary course of work.
var wrongCommand = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?m)^> Bash (.*)\n(?:  .*\n)*?  (.*(?i:: (?:command )?not found|no rule to make target|missing script|unknown (?:command|option|flag)|no module named).*)`)
})

// These bound what one call adds to its ledger.
const (
	maxMissteps    = 5
	maxMisstepText = 200
)

// Missteps are those in a transcript, each once.
func Missteps(transcript string) []item.Misstep {
	var found []item.Misstep
	for _, match := range wrongCommand().FindAllStringSubmatch(transcript, -1) {
		misstep := item.Misstep{Command: text.Line(match[1], maxMisstepText), Said: text.Line(match[2], maxMisstepText)}
		if len(found) < maxMissteps && !slices.ContainsFunc(found, func(m item.Misstep) bool { return m.Said == misstep.Said }) {
			found = append(found, misstep)
		}
	}
	return found
}

func fromMissteps(l item.Ledger) []item.Mistake {
	var found []item.Mistake
	for _, entry := range l.Journal {
		if entry.Call == nil {
			continue
		}
		for _, misstep := range entry.Call.Missteps {
			sum := sha256.Sum256([]byte(misstep.Said))
			found = append(found, mistake(fmt.Sprintf("%d.T%x", l.Issue, sum[:3]), entry.At, "the implementer tried a command that does not work here", "$ "+misstep.Command, misstep.Said))
		}
	}
	return found
}
