package flow

import (
	"slices"
	"strings"
	"time"

	"github.com/andon/andon/internal/config"
	"github.com/andon/andon/internal/forge"
	"github.com/andon/andon/internal/item"
)

func (d *decider) trusted(actor forge.Actor) bool {
	return Trusted(actor, d.s.Roles[actor.Login], d.cfg)
}

// Trusted reports whether the word of someone with a role counts.
func Trusted(actor forge.Actor, role forge.Role, cfg config.Config) bool {
	if actor.Bot {
		return slices.ContainsFunc(cfg.Trigger.Bots, func(name string) bool {
			return strings.EqualFold(strings.TrimSuffix(name, "[bot]")+"[bot]", actor.Login)
		})
	}
	return actor.Login != "" && role >= forge.ParseRole(cfg.Trigger.MinPermission)
}

// trustedComment requires whoever last edited it to be trusted too.
func (d *decider) trustedComment(c forge.Comment) bool {
	return d.trusted(c.Author) && (c.Edited == nil || d.trusted(c.Edited.By))
}

func lastWritten(c forge.Comment) time.Time {
	if c.Edited != nil {
		return c.Edited.At
	}
	return c.At
}

// People lists the logins whose role a decision about the issue could depend
// on. Each costs a request, so those who plainly cannot matter are left out.
func People(issue forge.Issue, l item.Ledger, cfg config.Config) []string {
	var logins []string
	add := func(actor forge.Actor) {
		if !actor.Bot && actor.Login != "" && !slices.Contains(logins, actor.Login) {
			logins = append(logins, actor.Login)
		}
	}
	addWriters := func(c forge.Comment) {
		if item.FindMarker(c.Body).Kind == "" {
			add(c.Author)
		}
		if c.Edited != nil {
			add(c.Edited.By)
		}
	}
	// What was written before the vouch is admitted whoever wrote it.
	vouch := l.Replay().Vouch
	vouched := vouch.At
	addComments := func(comments []forge.Comment) {
		for _, comment := range comments {
			_, commands := command(comment)
			if commands || l.Started() && !lastWritten(comment).Before(vouched) && item.FindMarker(comment.Body).Kind == "" {
				addWriters(comment)
			}
		}
	}
	// Who wrote the issue matters no more while it stands as it was accepted.
	if issue.IsPull || vouch.Vouches != digest(issue.Title, issue.Body) {
		add(issue.Author)
	}
	for _, edit := range issue.Edits {
		add(edit.By)
	}
	addLabellers := func(events []forge.LabelEvent) {
		for _, event := range events {
			if _, ours := labelWord(event.Label, cfg); ours || strings.EqualFold(event.Label, cfg.Trigger.Label) {
				add(event.By)
			}
		}
	}
	addLabellers(issue.LabelEvents)
	addComments(issue.Comments)
	for _, pull := range issue.Pulls {
		addComments(pull.Comments)
		addLabellers(pull.LabelEvents)
		for _, thread := range pull.Threads {
			if thread.ResolvedBy != nil {
				add(*thread.ResolvedBy)
			}
		}
		for _, review := range pull.Reviews {
			if review.Verdict != forge.Commented || review.Body != "" {
				addWriters(forge.Comment{Body: review.Body, Author: review.Author, Edited: review.Edited})
			}
			for _, line := range review.Comments {
				addWriters(line.Comment())
			}
		}
	}
	return logins
}
