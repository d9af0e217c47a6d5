package lessons

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/andon/andon/internal/evals"
	"github.com/andon/andon/internal/item"
	"github.com/andon/andon/internal/text"
)

const (
	maxRule = 300
	// maxPromoted keeps one pull request quick to judge.
	maxPromoted  = 5
	rulesHeading = "## Lessons"
)

// Answer is the learn stage's.
type Answer struct {
	Patterns []Group `json:"patterns"`
}

// Group is some mistakes that one rule would have prevented.
type Group struct {
	Key      string   `json:"key" jsonschema:"A known pattern's key if it fits. Otherwise two to five words with hyphens between."`
	Summary  string   `json:"summary" jsonschema:"The mistake, in one sentence."`
	Mistakes []string `json:"mistakes" jsonschema:"The ids of the mistakes that are this one."`
	Rule     string   `json:"rule" jsonschema:"One imperative sentence that would have prevented them."`
	Paths    []string `json:"paths,omitempty" jsonschema:"Patterns of the files that the rule concerns, such as internal/db/**. None if it concerns all."`
	Eval     *Grep    `json:"eval,omitempty" jsonschema:"Only if a line of code can show the mistake."`
}

// Grep is an eval that forbids a kind of line.
type Grep struct {
	Target  string `json:"target" jsonschema:"A pattern of the files to search, such as src/**/*.ts."`
	Pattern string `json:"pattern" jsonschema:"An RE2 regular expression that matches a line with the mistake, and no right one."`
	Example string `json:"example" jsonschema:"A line with the mistake, from the evidence."`
}

// Base is what a proposal is made on.
type Base struct {
	Tree evals.Tree
	// IssueURL is the address of an issue less its number; "" if issues have none.
	IssueURL string
	// Rules and Learnings are the two files as they stand. RulesPath is where the first is.
	Rules, Learnings, RulesPath string
}

// Proposal is the change that an answer comes to. It has no files if nothing is promoted.
type Proposal struct {
	Lessons  item.Lessons
	Authored item.Authored
	Files    map[string]string
}

// Propose counts and promotes. The model only groups: a mistake that it makes
// up, or uses twice, counts for nothing.
func Propose(answer Answer, evidence item.Evidence, base Base) (Proposal, error) {
	p := Proposal{Files: map[string]string{}}
	unused := map[string]item.Sighting{}
	for _, mistake := range evidence.Fresh {
		p.Lessons.Seen, unused[mistake.ID] = append(p.Lessons.Seen, mistake.ID), mistake.Sighting
	}
	all := slices.Clone(evidence.Known)
	var told []string
	for _, group := range answer.Patterns {
		pattern := item.Pattern{Key: keyOf(group.Key), Summary: sentence(group.Summary), Rule: sentence(group.Rule)}
		for _, id := range group.Mistakes {
			if sighting, ok := unused[id]; ok {
				pattern.Sightings = append(pattern.Sightings, sighting)
				delete(unused, id)
			}
		}
		if pattern.Key == "" || len(pattern.Sightings) == 0 {
			continue
		}
		all = merge(all, pattern)
		whole := &all[slices.IndexFunc(all, func(known item.Pattern) bool { return known.Key == pattern.Key })]
		if !whole.Promoted && pattern.Rule != "" && len(told) < maxPromoted && recurs(whole.Sightings, evidence.Now) {
			pattern.Promoted, whole.Promoted = true, true
			account, err := p.promote(*whole, group, &base, evidence.Now)
			if err != nil {
				return Proposal{}, err
			}
			told = append(told, account)
		}
		p.Lessons.Patterns = append(p.Lessons.Patterns, pattern)
	}
	p.Authored = item.Authored{Title: "docs: add rules for mistakes that recur", Summary: strings.Join(told, "\n")}
	if len(told) == 0 {
		p.Authored.Summary = fmt.Sprintf("No new pattern has been seen %d times, over %d issues, in 30 days.", leastSightings, leastIssues)
	}
	return p, nil
}

// sentence is model text that can stand in a file that agents obey: one line, with nothing hidden.
func sentence(untrusted string) string {
	return strings.TrimLeft(text.Line(text.Visible(untrusted), maxRule), "#-*>~ ")
}

func (p *Proposal) promote(pattern item.Pattern, group Group, base *Base, now time.Time) (account string, err error) {
	sightings := recent(pattern.Sightings, now)
	var links, numbers []string
	for _, issue := range issuesOf(sightings) {
		link := fmt.Sprint("#", issue)
		if numbers = append(numbers, link); base.IssueURL != "" {
			link = fmt.Sprintf("[%s](%s%d)", link, base.IssueURL, issue)
		}
		links = append(links, link)
	}
	id := "LRN-" + now.Format("20060102") + "-"
	id += fmt.Sprintf("%03d", strings.Count(base.Learnings, "["+id)+1)
	paths := slices.DeleteFunc(group.Paths, func(path string) bool { return path == "" || strings.ContainsAny(path, " \t\r\n`,") })

	if base.Learnings == "" {
		base.Learnings = "# Learnings\n"
	}
	base.Learnings = appendLines(base.Learnings, fmt.Sprintf(entry, id, pattern.Key, now.Format(time.RFC3339), item.RulesFile, pattern.Summary,
		len(sightings), strings.Join(links, ", "), pattern.Rule, strings.TrimSpace("- Related Files: "+strings.Join(paths, ", "))))
	base.Rules = withRule(base.Rules, pattern.Rule)
	p.Files[LearningsFile], p.Files[base.RulesPath] = base.Learnings, base.Rules

	account = fmt.Sprintf("- %s Seen %d times, in %s.", pattern.Rule, len(sightings), strings.Join(numbers, ", "))
	if group.Eval == nil {
		return account, nil
	}
	path := evals.Folder + "/" + pattern.Key + ".md"
	source := fmt.Sprintf(evalCase, pattern.Key, id, strconv.Quote(pattern.Rule), strconv.Quote(group.Eval.Target), strconv.Quote(group.Eval.Pattern), text.Block(text.Line(group.Eval.Example, 200)))
	sound, err := isSound(path, source, group.Eval.Example, base.Tree)
	if sound {
		p.Files[path], account = source, account+" An eval checks it."
	}
	return account, err
}

const entry = `
## [%[1]s] %[2]s

**Logged**: %[3]s
**Priority**: high
**Status**: promoted
**Promoted**: %[4]s

### Summary

%[5]s

### Details

Seen %[6]d times, in %[7]s.

### Suggested Action

%[8]s

### Metadata

- Source: andon
%[9]s
- Pattern-Key: %[2]s
- Recurrence-Count: %[6]d

---
`

const evalCase = `---
eval-id: %s
source-learning: %s
rule: %s
method: grep-check
target: %s
pattern: %s
expect: not_found
---

A change fails this if it adds a line such as:

%s
`

// isSound reports whether an eval can fail and can pass: it catches its own
// example and not a blank line, and it has files to look at.
func isSound(path, source, example string, base evals.Tree) (bool, error) {
	c := evals.Parse("", []byte(source))
	paths, err := base.Paths()
	if err != nil || slices.Contains(paths, path) || c.Fault != "" || !c.Pattern().MatchString(example) || c.Pattern().MatchString("") {
		return false, err
	}
	result, err := evals.Judging{Change: base, Base: base}.Judge(c)
	return result.Outcome == item.EvalPassed, err
}

// withRule adds a rule to the end of the Lessons section, which it starts if need be.
func withRule(rules, rule string) string {
	var before, after strings.Builder
	inSection, past := false, false
	for line, prose := range text.Prose(rules) {
		past = past || inSection && prose && (strings.HasPrefix(line, "# ") || strings.HasPrefix(line, "## "))
		inSection = inSection || prose && strings.TrimSpace(line) == rulesHeading
		if past {
			after.WriteString(line)
		} else {
			before.WriteString(line)
		}
	}
	addition := "- " + rule + "\n"
	switch {
	case past:
		addition += "\n"
	case strings.TrimSpace(rules) == "":
		return rulesHeading + "\n\n" + addition
	case !inSection:
		addition = "\n" + rulesHeading + "\n\n" + addition
	}
	return appendLines(before.String(), addition) + after.String()
}

// appendLines keeps to the line ends that the file has.
func appendLines(file, lines string) string {
	lines = "\n" + lines
	if strings.Contains(file, "\r\n") {
		lines = strings.ReplaceAll(lines, "\n", "\r\n")
	}
	return strings.TrimRight(file, "\r\n") + lines
}
