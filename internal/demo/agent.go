package demo

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"time"

	"github.com/andon/andon/internal/agent"
	"github.com/andon/andon/internal/config"
	"github.com/andon/andon/internal/item"
)

// Agent plays an agent that makes two mistakes: one that the tests catch, and
// one that a reviewer does. It tells its place in the script from the checkout.
type Agent struct {
	// Pace is how long each of its actions takes.
	Pace time.Duration
}

const (
	plainOutput = `echo "$file: $lines lines, $words words"` + "\n"
	// The first try leaves out a comma, and the second does not escape the name.
	withoutComma = `	printf '{"file":"%s","lines":%d"words":%d}\n' "$file" "$lines" "$words"` + "\n"
	unescaped    = `	printf '{"file":"%s","lines":%d,"words":%d}\n' "$file" "$lines" "$words"` + "\n"
	escaped      = `	name=$(printf %s "$file" | sed 's/["\\]/\\&/g')
	printf '{"file":"%s","lines":%d,"words":%d}\n' "$name" "$lines" "$words"` + "\n"

	planFile = "docs/andon/plans/1-add-a-json-flag.md"
	plan     = `# Add a --json flag

Print one object with the fields file, lines and words.

- [ ] Take the flag in count.sh
- [ ] Test it in tests/count.sh`

	plainTest = `expect 'poem.txt: 2 lines, 3 words' poem.txt` + "\n"
	jsonTest  = `expect '{"file":"poem.txt","lines":2,"words":3}' --json poem.txt` + "\n"
	quoteTest = `cp poem.txt 'a"b'` + "\n" + `expect '{"file":"a\"b","lines":2,"words":3}' --json 'a"b'` + "\n"
)

// Check finds nothing wrong: a script needs nothing.
func (Agent) Check(context.Context, config.Agent) error { return nil }

// Run plays the part of the script that the task calls for.
func (a Agent) Run(ctx context.Context, task agent.Task) (agent.Result, error) {
	a.act(ctx, task, "Read count.sh")
	content, err := os.ReadFile(filepath.Join(task.Place.Dir, "count.sh"))
	if err != nil {
		return agent.Result{}, err
	}
	var answer []byte
	switch task.Stage {
	case config.StageTriage:
		answer, err = json.Marshal(item.Triage{
			Verdict: item.Ready, Route: item.Medium, Type: item.Feature, Size: "s", Summary: "A small change, but other programs will depend on the format.",
		})
	case config.StagePlan:
		answer, err = json.Marshal(document{item.Authored{Title: "docs(plan): add a --json flag", Summary: "One object, with the fields file, lines and words."}, plan})
	case config.StageReview:
		answer, err = json.Marshal(review(task, string(content)))
	default:
		var authored item.Authored
		if authored, err = a.implement(ctx, task, string(content)); err == nil {
			answer, err = json.Marshal(authored)
		}
	}
	if ctx.Err() != nil {
		return agent.Result{}, ctx.Err()
	}
	fmt.Fprintf(task.Log, "Answer %s\n", answer)
	return agent.Result{Answer: answer}, err
}

func (a Agent) act(ctx context.Context, task agent.Task, doing string) {
	fmt.Fprintln(task.Log, doing)
	task.Progress(agent.Progress{Doing: doing})
	select {
	case <-time.After(a.Pace):
	case <-ctx.Done():
	}
}

type edit struct{ file, old, new string }

func (a Agent) implement(ctx context.Context, task agent.Task, script string) (item.Authored, error) {
	authored := item.Authored{Title: "feat: add a --json flag", Summary: "With --json, count.sh prints its counts as one JSON object."}
	edits := []edit{
		{"count.sh", "file=$1\n", "json=false\nif [ \"$1\" = --json ]; then\n\tjson=true\n\tshift\nfi\nfile=$1\n"},
		{"count.sh", plainOutput, "if $json; then\n" + withoutComma + "else\n\t" + plainOutput + "fi\n"},
		{planFile, "[ ]", "[x]"},
		{"tests/count.sh", plainTest, plainTest + jsonTest},
		{planFile, "[ ]", "[x]"},
	}
	switch {
	case strings.Contains(script, withoutComma):
		authored = item.Authored{Title: "fix: separate the JSON fields", Summary: "Added the comma that the test found missing."}
		edits = []edit{{"count.sh", withoutComma, unescaped}}
	case strings.Contains(script, unescaped):
		authored = item.Authored{Title: "fix: escape the file name in JSON", Summary: "Quotes and backslashes in the name are now escaped, with a test."}
		edits = []edit{{"count.sh", unescaped, escaped}, {"tests/count.sh", jsonTest, jsonTest + quoteTest}}
	}
	for _, e := range edits {
		a.act(ctx, task, "Edit "+e.file)
		path := filepath.Join(task.Place.Dir, e.file)
		content, err := os.ReadFile(path)
		if err == nil {
			err = os.WriteFile(path, []byte(strings.Replace(string(content), e.old, e.new, 1)), 0o644)
		}
		if err != nil {
			return authored, err
		}
	}
	return authored, nil
}

func review(task agent.Task, script string) item.Review {
	answer := item.Review{Summary: "Nothing to report.", Findings: []item.Finding{}}
	before, _, flawed := strings.Cut(script, unescaped)
	switch {
	case task.Lens == "bugs" && flawed:
		answer.Summary = "The file name is not escaped."
		answer.Findings = []item.Finding{{
			Path: "count.sh", Line: strings.Count(before, "\n") + 1, Severity: item.Major, Confidence: 95,
			Title: "A quote in the file name makes the JSON invalid", Body: "Escape quotes and backslashes before printing the name.",
		}}
	case task.Lens == "bugs":
		answer.Resolved = openFindings(task.System)
	}
	return answer
}

// document is the answer of the plan stage.
type document struct {
	item.Authored
	Markdown string `json:"markdown"`
}

// openFindings are the ids that a reviewer's prompt lists.
func openFindings(system string) []string {
	var ids []string
	for _, match := range regexp.MustCompile(`(?m)^id: (\S+)$`).FindAllStringSubmatch(system, -1) {
		ids = append(ids, match[1])
	}
	return ids
}
