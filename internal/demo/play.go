package demo

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/andon/andon/internal/config"
	"github.com/andon/andon/internal/item"
	"github.com/andon/andon/internal/text"
)

const (
	// boardPace is how long an action takes while the board is watched.
	boardPace = 3 * time.Second
	// madeUpUSD is what the script says that each action costs.
	madeUpUSD = 0.04
	// disclaimer ends triage's summary, which a terminal shows beside the cost.
	disclaimer = " (This agent is scripted, and its costs are made up.)"
)

// call is what the command engine asks of its program.
type call struct {
	Stage                config.Stage
	Lens, System, Prompt string
}

// player plays one call of one story.
type player struct {
	Story
	progress io.Writer
	actions  int
}

// Play is the agent of the board's projects, as a program of the command
// engine. It tells its place in a story from the checkout that it runs in.
func Play(stdin io.Reader, stdout, progress io.Writer) error {
	var c call
	if err := json.NewDecoder(stdin).Decode(&c); err != nil {
		return fmt.Errorf("read the call: %w", err)
	}
	p := &player{progress: progress}
	for _, project := range Projects() {
		for _, story := range project.Stories {
			if strings.Contains(c.System+c.Prompt, "Title: "+story.Title+"\n") {
				p.Story = story
			}
		}
	}
	switch {
	case p.Title == "":
		return reply(stdout, p, item.Triage{Verdict: item.NoChange, Summary: "The demo's agent is scripted, and knows only the sample issues."})
	case c.Stage == config.StageTriage:
		return reply(stdout, p, p.triage(strings.Contains(c.Prompt, "\nFrom ")))
	case c.Stage == config.StagePlan:
		return reply(stdout, p, p.plan())
	case c.Stage == config.StageReview:
		return reply(stdout, p, p.review(c))
	}
	authored, err := p.implement()
	if err != nil {
		return err
	}
	return reply(stdout, p, authored)
}

func reply[Answer item.Triage | document | item.Authored | item.Review](stdout io.Writer, p *player, answer Answer) error {
	return json.NewEncoder(stdout).Encode(struct {
		Answer  Answer  `json:"answer"`
		CostUSD float64 `json:"cost_usd"`
	}{answer, float64(p.actions) * madeUpUSD})
}

func (p *player) act(actions ...string) {
	for _, doing := range actions {
		p.actions++
		fmt.Fprintln(p.progress, doing)
		if !p.Earlier {
			time.Sleep(boardPace)
		}
	}
}

func (p *player) file() string { return p.tool + ".sh" }

func (d draft) content() []byte { return []byte("#!/bin/sh\n" + d.script + "\n") }

// written is the number of the draft that the checkout has, or -1.
func (p *player) written() int {
	content, _ := os.ReadFile(p.file())
	return slices.IndexFunc(p.drafts, func(d draft) bool { return bytes.Equal(d.content(), content) })
}

func (p *player) triage(answered bool) item.Triage {
	p.act("Read README.md", "Grep "+p.tool)
	switch {
	case len(p.questions) > 0 && !answered:
		return item.Triage{Verdict: item.NeedsInfo, Summary: "There is too little here to reproduce it." + disclaimer, Questions: p.questions}
	case len(p.steps) > 0:
		return item.Triage{Verdict: item.Ready, Route: item.Medium, Type: item.Feature, Size: "s", Summary: "A new tool, with choices about how it works, so a plan comes first." + disclaimer}
	}
	return item.Triage{Verdict: item.Ready, Route: item.Quick, Type: item.Feature, Size: "xs", Summary: "One small tool and its test." + disclaimer}
}

func (p *player) plan() document {
	p.act("Read README.md", "Read test.sh", "Glob tests/*.sh", "Grep expect")
	markdown := "# " + p.Title + "\n\n" + p.Body + "\n\n- [ ] " + strings.Join(p.steps, "\n- [ ] ")
	return document{item.Authored{Title: "docs(plan): add " + p.file(), Summary: p.Body}, markdown}
}

func (p *player) implement() (item.Authored, error) {
	at := min(p.written()+1, len(p.drafts)-1)
	next, test := p.drafts[at], filepath.Join("tests", p.file())
	p.act("Read README.md", "Read test.sh", "Glob tests/*.sh", "Write "+p.file(), "Write "+test, "Read "+p.file())
	files := map[string][]byte{
		p.file(): next.content(),
		test:     fmt.Appendf(nil, "expect '%s' '%s' '%s'\n", p.input, strings.TrimSpace(p.file()+" "+p.args), p.want),
	}
	plans, _ := filepath.Glob(filepath.Join(config.Default().Documents.Plans, "*-"+text.Slug(p.Title)+".md"))
	for _, path := range plans {
		plan, err := os.ReadFile(path)
		if err != nil {
			return item.Authored{}, err
		}
		files[path] = bytes.ReplaceAll(plan, []byte("[ ]"), []byte("[x]"))
	}
	if err := os.MkdirAll("tests", 0o755); err != nil {
		return item.Authored{}, err
	}
	for path, content := range files {
		if err := os.WriteFile(path, content, 0o644); err != nil {
			return item.Authored{}, err
		}
	}
	if at == 0 {
		return item.Authored{Title: "feat: " + next.says, Summary: p.Body}, nil
	}
	return item.Authored{Title: "fix: " + next.says, Summary: "It now runs `" + next.script + "`."}, nil
}

func (p *player) review(c call) item.Review {
	p.act("Read "+p.file(), "Read tests/"+p.file(), "Grep "+p.tool)
	answer := item.Review{Summary: "Nothing to report.", Findings: []item.Finding{}}
	switch flaw := p.drafts[max(p.written(), 0)].flaw; {
	case c.Lens != "bugs":
		answer.Criteria = []item.Criterion{{Criterion: p.Body, Grade: item.Met, Note: "Tested in `tests/" + p.file() + "`."}}
	case flaw != nil:
		flaw.Path, flaw.Line, flaw.Confidence = p.file(), 2, 95
		answer.Summary, answer.Findings = flaw.Title+".", []item.Finding{*flaw}
	default:
		answer.Resolved = openFindings(c.System)
	}
	return answer
}
