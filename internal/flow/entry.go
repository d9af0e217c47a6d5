package flow

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/andon/andon/internal/config"
	"github.com/andon/andon/internal/item"
	"github.com/andon/andon/internal/text"
)

// newIssueWindow bounds how late a new issue can still start by itself, so
// that switching a workflow back on does not start months of backlog.
const newIssueWindow = 7 * 24 * time.Hour

// NewSince is the earliest time at which an issue counts as new; zero if none do.
func NewSince(installed, now time.Time) time.Time {
	if oldest := now.Add(-newIssueWindow); !installed.IsZero() && installed.Before(oldest) {
		return oldest
	}
	return installed
}

// enter starts an issue that has no ledger, or says why it stays outside.
func (d *decider) enter() (outside Decision, stays bool) {
	start, ok := d.firstStart()
	outside = Decision{State: NotStarted, WaitsOn: Person, Why: "Nobody has started this issue.", Next: Hint{item.Start, "start it"}}
	if d.foreign() {
		outside.Why, outside.Next = "Nobody has asked for a review of this pull request.", Hint{item.Examine, "review it"}
		if issue := issueOfPull(d.s.Issue); issue != 0 {
			return Decision{State: NotStarted, WaitsOn: Nobody, Why: fmt.Sprintf("This pull request is Andon's own. Look at issue %d.", issue)}, true
		}
	}
	if d.chore() == item.ChoreHealth {
		return Decision{State: NotStarted, WaitsOn: Nobody, Why: "This issue is Andon's report on itself, and no work."}, true
	}
	if lost, isLost := d.lostLedger(); isLost {
		outside = lost
		start, ok = d.restart()
	}
	if !d.s.Issue.Open {
		return Decision{State: NotStarted, WaitsOn: Nobody, Why: "The issue is closed."}, true
	}
	if why, _ := d.stop(); why != "" && ok {
		outside.Why, outside.Next = why, Hint{}
		return outside, true
	}
	if !ok {
		return outside, true
	}
	d.l = item.Ledger{
		Format: item.Format, Issue: d.s.Issue.Number, Slug: d.slug(),
		Base: d.s.Base, Folders: item.FoldersOf(d.cfg.Documents), Chore: d.chore(), Logins: []string{d.s.Viewer},
	}
	if d.foreign() {
		d.l.Foreign = &item.Foreign{Branch: d.s.Issue.Pulls[0].Branch}
	}
	start.Verb = item.Start
	if start.ID != openedID || d.trusted(d.s.Issue.Author) || d.l.Chore != "" {
		start.Vouches = d.vouch(start)
	}
	d.record(item.Entry{Signal: &start})
	return Decision{}, false
}

// slug is that of a branch from before the ledger was lost, if there is one.
func (d *decider) slug() string {
	for _, branch := range slices.Sorted(maps.Keys(d.s.Branches)) {
		for _, phase := range item.Phases() {
			if slug, ok := strings.CutPrefix(branch, phase.BranchStem(d.s.Issue.Number)); ok && item.IsSlug(slug) {
				return slug
			}
		}
	}
	return text.Slug(d.s.Issue.Title)
}

const openedID = "opened"

func (d *decider) firstStart() (item.Signal, bool) {
	if d.foreign() {
		return d.firstReview()
	}
	if at := slices.IndexFunc(d.signals, func(s item.Signal) bool { return s.Verb == item.Start }); at >= 0 {
		return d.signals[at], true
	}
	issue := d.s.Issue
	if d.chore() != "" {
		return item.Signal{ID: openedID, By: issue.Author.Login, At: issue.CreatedAt}, true
	}
	policy := d.cfg.Trigger.Strangers
	if d.trusted(issue.Author) {
		policy = d.cfg.Trigger.OnOpen
	}
	since := NewSince(d.s.Installed, d.s.Now)
	if policy == config.Ignore || since.IsZero() || issue.CreatedAt.Before(since) {
		return item.Signal{}, false
	}
	return item.Signal{ID: openedID, By: issue.Author.Login, At: issue.CreatedAt, TriageOnly: policy == config.Triage}, true
}

// lostLedger halts an issue that Andon has worked on but has no record of.
// Starting over by itself could repeat paid work and undo a person's.
func (d *decider) lostLedger() (Decision, bool) {
	if d.s.Damage == "" && len(d.s.StatusComments(d.l)) == 0 {
		return Decision{}, false
	}
	why := "Andon's record of this issue, under `refs/andon/`, is missing or damaged, so it cannot tell what has been done and spent."
	return waiting(NeedsHuman, why, item.Resume, "start afresh, keeping any branch").withOutput(d.s.Damage), true
}

// restart is a person's answer to the lost-ledger notice. Signals from before
// the notice may have been handled already, so they do not count.
func (d *decider) restart() (item.Signal, bool) {
	shown, since := d.shown()
	for _, signal := range slices.Backward(d.signals) {
		answers := shown == NeedsHuman && !signal.At.Before(since) && (signal.Verb == item.Resume || signal.Verb == item.Start || signal.Verb == item.Examine)
		if answers || isAsked(signal) {
			return signal, true
		}
	}
	return item.Signal{}, false
}

// shown is the state that the status comment names, and since when.
func (d *decider) shown() (State, time.Time) {
	comments := d.s.StatusComments(d.l)
	if len(comments) == 0 {
		return "", time.Time{}
	}
	return State(item.FindMarker(comments[0].Body).Stamp), lastWritten(comments[0])
}
