package flow

import (
	"cmp"
	"slices"
	"strings"

	"github.com/andon/andon/internal/config"
	"github.com/andon/andon/internal/forge"
	"github.com/andon/andon/internal/item"
)

// Wakes is the item that an event could move, or 0. It looks at the payload
// alone, so that the many events which need nothing cost no request. The
// repository's configuration is not known yet: given is only what the workflow
// itself passes in, and any label prefix is taken for Andon's.
func Wakes(e forge.Event, given config.Config) int {
	remarks := given.Trigger.OnComment == config.Revise
	// A command among a bare review's lines has an event of its own.
	if e.Bare && (!remarks || e.Sender.Bot) {
		return 0
	}
	if !e.OnPull && e.Kind != forge.EventChecked {
		return only(matters(e, given), e.Number)
	}
	issue := item.IssueOfBranch(e.Branch)
	if e.Kind == forge.EventCommented || strings.HasPrefix(e.Branch, forge.CopilotBranches) {
		issue = cmp.Or(issueByMarks(e.Body, e.Labels), issue)
	}
	if issue != 0 {
		// One run for a review is enough for all its lines.
		remark := remarks && e.Kind == forge.EventCommented && !e.InReview && !e.Comment.Author.Bot && item.FindMarker(e.Comment.Body).Kind == ""
		return only(remark || matters(e, given), issue)
	}
	// Someone else's pull request is an item of its own.
	known := inState(e, func(s State) bool { _, ok := StateLabel(s); return ok })
	switch e.Kind {
	case forge.EventOpened, forge.EventReady, forge.EventPushed, forge.EventReopened:
		return only(known || given.Review.Others && !e.Draft, e.Number)
	case forge.EventCommented, forge.EventLabeled, forge.EventUnlabeled:
		return only(matters(e, given), e.Number)
	}
	return only(known && (e.Kind == forge.EventClosed || e.Kind == forge.EventReviewed), e.Number)
}

func only(wanted bool, number int) int {
	if wanted {
		return number
	}
	return 0
}

func inState(e forge.Event, is func(State) bool) bool {
	return slices.ContainsFunc(e.Labels, func(name string) bool { return is(State(anyPrefixWord(name))) })
}

func matters(e forge.Event, given config.Config) bool {
	asking := inState(e, func(s State) bool { return s == AwaitingInfo })
	word := anyPrefixWord(e.Label)
	switch e.Kind {
	case forge.EventOpened:
		return !e.OnPull
	case forge.EventEdited:
		return asking
	case forge.EventClosed:
		return e.OnPull || inState(e, func(s State) bool { _, ok := StateLabel(s); return ok && s != Done && s != Closed })
	case forge.EventLabeled:
		return e.Label == "" || strings.EqualFold(e.Label, given.Trigger.Label) || slices.Contains(routes(), item.Route(word)) ||
			slices.Contains([]string{labelBlocked, labelRevise, labelSkipReview, labelRebase, labelCopilot}, word)
	case forge.EventUnlabeled:
		return e.Label == "" || State(word).Halted() || word == labelBlocked || word == labelSkipReview || word == labelCopilot
	case forge.EventCommented:
		_, commands := command(e.Comment)
		return commands || (asking || !e.OnPull && inState(e, State.UnderReview)) && item.FindMarker(e.Comment.Body).Kind == ""
	case forge.EventReopened, forge.EventPushed, forge.EventReviewed, forge.EventChecked:
		return true
	}
	return false
}

func anyPrefixWord(label string) string {
	_, word, _ := strings.Cut(strings.ToLower(label), ":")
	return word
}

// Visible reports whether a read of the issue shows what the event told of.
// Reads can lag behind events by a moment.
func Visible(e forge.Event, issue forge.Issue) bool {
	onPull := func(shows func(forge.Pull) bool) bool {
		return slices.ContainsFunc(issue.Pulls, func(p forge.Pull) bool { return p.Number == e.Number && shows(p) })
	}
	has := func(comments []forge.Comment) bool {
		return slices.ContainsFunc(comments, func(c forge.Comment) bool { return c.ID == e.Comment.ID })
	}
	switch e.Kind {
	case forge.EventCommented:
		isIt := func(c forge.LineComment) bool { return c.ID == e.Comment.ID }
		return has(issue.Comments) || onPull(func(p forge.Pull) bool { return has(p.Comments) || slices.ContainsFunc(p.LineComments(), isIt) })
	case forge.EventReady:
		return onPull(func(p forge.Pull) bool { return !p.Draft })
	case forge.EventLabeled, forge.EventUnlabeled:
		added := e.Kind == forge.EventLabeled
		if e.Label == "" {
			return true
		}
		if e.OnPull && !issue.IsPull {
			return onPull(func(p forge.Pull) bool { return labelled{labels: p.Labels}.has(e.Label) == added })
		}
		// Where the label has changed again since, its event is all that shows.
		return labelled{labels: issue.Labels}.has(e.Label) == added || slices.ContainsFunc(issue.LabelEvents, func(l forge.LabelEvent) bool {
			return strings.EqualFold(l.Label, e.Label) && l.Added == added && !l.At.Before(e.At)
		})
	case forge.EventClosed, forge.EventReopened:
		open := e.Kind == forge.EventReopened
		if e.OnPull {
			return onPull(func(p forge.Pull) bool { return (p.State == forge.PullOpen) == open })
		}
		return issue.Open == open
	}
	return true
}
