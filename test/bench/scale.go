package main

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/andon/andon/test/hub"
	"github.com/andon/andon/test/puppet"
	"github.com/andon/andon/test/rig"
)

const issues, live = 10_000, 200

func sweep(b *bench) error {
	table("Of the live issues, half have a reviewed pull request and half wait for an answer; Andon itself took each there. "+
		"Half of the rest are closed. The median of 3. CPU time is Andon's and git's, without the simulator's.",
		"", "API requests", "API writes", "git pushes", "git fetches", "wall time", "CPU time", "peak memory")
	return b.onGitHub(fmt.Sprintf("budget: {open_prs: %d}\nreview: {lenses: [bugs]}\n", live)+oneCheck, func(h hosted) error {
		if err := populate(h); err != nil {
			return err
		}
		for _, way := range []struct {
			name string
			run  func() (usage, error)
		}{
			{"scheduled sweep, on an empty disk", func() (usage, error) {
				_, used, err := h.handle(rig.Sweep())
				return used, err
			}},
			{"`andon sweep`", func() (usage, error) { return h.andon("Nothing is due", "sweep") }},
			{"`andon status`", func() (usage, error) { return h.andon("review-approved", "status") }},
		} {
			var most hub.Counts
			used, err := repeat(3, func() (usage, error) {
				h.github.Hub.ResetCounts()
				used, err := way.run()
				// A first run that writes must not hide behind two that do not.
				if c := h.github.Hub.Counts(); c.Requests+c.Pushes > most.Requests+most.Pushes {
					most = c
				}
				return used, err
			})
			if err != nil {
				return err
			}
			row(way.name, count(most.Requests), count(most.Writes), count(most.Pushes), count(most.Fetches), duration(used.wall), duration(used.cpu), memory(used.peak))
		}
		return nil
	})
}

func populate(h hosted) error {
	site := h.github.Hub
	site.Seed(issues, func(i int) hub.Issue {
		return hub.Issue{
			Title: fmt.Sprint("Issue ", i), Body: paragraph(i), Author: rig.Maintainer, Open: i%2 == 0,
			CreatedAt: site.Now().Add(-time.Duration(issues-i) * time.Hour),
		}
	})
	// The first run records the installation.
	if _, _, err := h.handle(rig.Sweep()); err != nil {
		return err
	}
	h.env = append(h.env, "GH_TOKEN="+h.github.RunnerToken)
	for i := range live {
		state := "review-approved: "
		if i%2 == 1 {
			state = "awaiting-info: "
			h.agent.Queue("triage", puppet.Act{Answer: `{"verdict": "needs_info", "summary": "Unclear.", "questions": ["Which one?"]}`})
		}
		if _, err := h.andon(state, "run", strconv.Itoa(1+i*issues/live), "--no-sandbox"); err != nil {
			return err
		}
	}
	return nil
}

// paragraph is about 400 bytes of Markdown.
func paragraph(n int) string {
	return strings.Repeat(fmt.Sprintf("It happened again in build %d, with `--verbose`; see [the log](https://example.test/%[1]d) for more. ", n), 4)
}

func growth(b *bench) error {
	table("One run of `andon action`, from an opened issue to a reviewed pull request. A comment is a maintainer's, of 400 bytes, and a changed file is new, of 20 lines. A skill is a folder of three files. "+
		"The median of 3. CPU time includes git and the agent, but not the simulator.",
		"comments", "changed files", "skills", "API requests", "wall time", "CPU time", "peak memory")
	for _, size := range []struct{ comments, files, skills int }{{0, 1, 0}, {100, 1, 0}, {1000, 1, 0}, {0, 500, 0}, {0, 5000, 0}, {0, 1, 10}, {0, 1, 100}} {
		var requests int
		used, err := repeat(3, func() (used usage, err error) {
			err = b.onGitHub(oneCheck, func(h hosted) error {
				if err := addSkills(h, size.skills); err != nil {
					return err
				}
				used, err = grown(h, size.comments, size.files)
				requests = h.github.Hub.Counts().Requests
				return err
			})
			return used, err
		})
		if err != nil {
			return err
		}
		row(count(size.comments), count(size.files), count(size.skills), count(requests), duration(used.wall), duration(used.cpu), memory(used.peak))
	}
	return nil
}

func addSkills(h hosted, skills int) error {
	if skills == 0 {
		return nil
	}
	files := map[string]string{}
	for n := range skills {
		folder := fmt.Sprintf(".claude/skills/task-%d/", n)
		files[folder+"SKILL.md"] = fmt.Sprintf("---\ndescription: How to do task %d.\n---\n%s", n, strings.Repeat(paragraph(n), 10))
		files[folder+"reference.md"], files[folder+"scripts/run.sh"] = paragraph(n), fmt.Sprint("echo ", n)
	}
	_, err := h.github.Hub.As(rig.Maintainer).Push(hub.Commit{Files: files})
	h.github.Events()
	return err
}

func grown(h hosted, comments, files int) (usage, error) {
	person := h.github.As(rig.Maintainer)
	issue, err := person.OpenIssue("Add a feature", "It should do the thing.")
	for n := range comments {
		err = errors.Join(err, person.Comment(issue, paragraph(n)))
	}
	if err != nil {
		return usage{}, err
	}
	h.agent.Queue("implement", puppet.Act{
		Shell: fmt.Sprintf(`mkdir pkg; cd pkg; seq %d | sed 's/.*/func step&(n int) int { return n + & }/' | split -l 20 -a 4`, 20*files),
	})
	run, used, err := h.handle(h.github.Events()[0])
	if err == nil && run.Outputs["state"] != "review-approved" {
		err = fmt.Errorf("the run did not end with a reviewed pull request:\n%s", run.Log)
	}
	return used, err
}
