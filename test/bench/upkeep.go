package main

import (
	"errors"
	"fmt"

	"github.com/andon/andon/test/hub"
	"github.com/andon/andon/test/puppet"
	"github.com/andon/andon/test/rig"
)

// waitingPull is the pull request of the first issue.
const waitingPull = 2

func upkeep(b *bench) error {
	table("What happens to a reviewed pull request while it waits, through `andon action`, with `trigger.on_comment: revise` and `review.update_others`. "+
		"Each line comment is an event of its own, for which the workflow's `if` starts no runner. The runs are made one after another; the median of 3.",
		"", "workflow runs", "that did work", "API requests", "git pushes", "agent calls", "wall time")
	for _, c := range []struct {
		name string
		act  func(hosted) error
	}{
		{"a comment", func(h hosted) error { return h.github.As(rig.Maintainer).Comment(waitingPull, paragraph(1)) }},
		{"a plain review with 3 line comments", func(h hosted) error { return reviewLines(h, 3) }},
		{"a plain review with 30", func(h hosted) error { return reviewLines(h, 30) }},
		{"someone else's is reviewed, and takes in the base", outdatedPull},
	} {
		var j journey
		used, err := repeat(3, func() (usage, error) {
			err := b.onGitHub(oneCheck+"trigger: {on_comment: revise}\nreview: {update_others: true}\n", func(h hosted) (err error) {
				j, err = afterReview(h, c.act)
				return err
			})
			return j.usage, err
		})
		if err != nil {
			return fmt.Errorf("%s: %w", c.name, err)
		}
		row(c.name, count(j.runs), count(j.working), count(j.Requests), count(j.Pushes), count(j.calls), duration(used.wall))
	}
	return nil
}

func afterReview(h hosted, act func(hosted) error) (j journey, err error) {
	site := h.github.Hub
	h.env = append(h.env, "INPUT_WAKE=trigger: {on_comment: revise}")
	h.agent.Queue("implement", puppet.Act{Shell: "seq 30 >lines.txt"})
	_, err = h.github.As(rig.Maintainer).OpenIssue("Add a feature", "It should do the thing.")
	if err := errors.Join(err, new(journey).deliver(h), act(h)); err != nil {
		return j, err
	}
	pull := site.Pulls()[len(site.Pulls())-1]
	before := len(h.agent.Calls(""))
	site.ResetCounts()
	if err = j.deliver(h); err == nil && site.Issue(pull.Number).Pull.Head == pull.Pull.Head {
		err = errors.New("nothing was pushed")
	}
	j.Counts, j.calls = site.Counts(), len(h.agent.Calls(""))-before
	return j, err
}

func reviewLines(h hosted, lines int) error {
	comments := make([]rig.LineComment, lines)
	for i := range comments {
		comments[i] = rig.LineComment{Path: "lines.txt", Line: i + 1, Body: paragraph(i)}
	}
	return h.github.As(rig.Maintainer).Review(waitingPull, "comment", "A few things.", comments...)
}

func outdatedPull(h hosted) error {
	site := h.github.Hub
	person := site.As(rig.Maintainer)
	_, theirs := person.Push(hub.Commit{Branch: "theirs", Files: map[string]string{"theirs.txt": "text\n"}})
	_, base := person.Push(hub.Commit{Files: map[string]string{"base.txt": "text\n"}})
	site.Configure(func(s *hub.Settings) { s.RequireUpToDate = true })
	number, err := person.OpenPull(hub.NewPull{Branch: "theirs", Title: "My change"})
	return errors.Join(theirs, base, err, h.github.As(rig.Maintainer).Comment(number, "/andon review"))
}
