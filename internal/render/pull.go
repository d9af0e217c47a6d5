package render

import (
	"fmt"
	"strings"

	"github.com/andon/andon/internal/flow"
	"github.com/andon/andon/internal/item"
	"github.com/andon/andon/internal/review"
	"github.com/andon/andon/internal/text"
)

// pullEnd closes Andon's part of a pull request's body.
const pullEnd = "<!-- andon:end -->"

// PullTitle is the subject of the first commit.
func (s Status) PullTitle() string {
	switch {
	case len(s.work.Calls) > 0:
		return s.work.Calls[0].Authored.Title
	case s.Phase.IsDocument():
		return text.Line(text.Plain(fmt.Sprintf("docs(%s): %s", s.Phase, s.Title)), 100)
	}
	return text.Line(text.Plain(s.Title), 100)
}

// MergeBody is the body of a squashed commit.
func (s Status) MergeBody() string {
	var summary string
	if len(s.work.Calls) > 0 {
		summary = text.Plain(text.Cut(s.work.Calls[0].Authored.Summary, maxProse)) + "\n\n"
	}
	return fmt.Sprintf("%sAndon-Issue: %d", summary, s.Issue)
}

// PullBody is the body of the pull request, with what people have written
// around Andon's part of the existing one kept as it is.
func (s Status) PullBody(step flow.Propose, existing string) string {
	var p page
	// Only the implementation may close the issue.
	link := fmt.Sprintf("Closes #%d", s.Issue)
	if step.Phase.IsDocument() {
		link = fmt.Sprintf("The %s for #%d. Edit it here if you like: what is merged is what later stages get.", step.Phase, s.Issue)
	}
	p.add(link)
	if calls := s.work.Calls; len(calls) > 0 {
		p.add(prose(calls[0].Authored.Summary))
		if len(calls) > 1 {
			p.add("Since then:", list(calls[1:], func(c item.Call) string { return inline(c.Authored.Summary) }))
		}
	}
	if !step.Phase.IsDocument() {
		p.add("### Evidence", s.checksEvidence(), s.evalsEvidence(), s.testsEvidence(), s.reviewEvidence(step.Evidence), criteriaTable(s.Criteria))
	}
	credit := "Written by coding agents through Andon. Cost: "
	if s.Ledger.Handed() != nil && !step.Phase.IsDocument() {
		credit = "Written by Copilot, outside Andon's sandbox and budgets. Andon's own cost: "
	}
	p.add("<sub>" + credit + s.costLine() + "</sub>")
	ours := item.Marker{Kind: item.MarkPull, Issue: s.Issue, Stamp: step.Stamp()}.String() + "\n" + p.String() + "\n" + pullEnd

	before, after := existing, ""
	if marker := item.FindMarker(existing); marker.Kind != "" {
		// If the end has been edited away, there is no telling whose the rest is, so it stays.
		before, after, _ = strings.Cut(existing, marker.String())
		if _, rest, ended := strings.Cut(after, pullEnd); ended {
			after = rest
		}
	} else if before != "" {
		before += "\n\n"
	}
	return before + ours + after
}

// Withdrawn is a pull request's body with its evidence marked as out of date.
func Withdrawn(body string) string {
	marker := item.FindMarker(body)
	withdrawn := item.Marker{Kind: marker.Kind, Issue: marker.Issue, Stamp: flow.Withdrawn}
	return strings.Replace(body, marker.String(), withdrawn.String()+"\n**On hold: a document that this must follow is being written or revised.**\n", 1)
}

func (s Status) checksEvidence() string {
	v := s.Verification
	if v == nil || len(v.Checks) == 0 {
		return noChecks
	}
	source := "from `verify.commands`"
	if v.Discovered {
		source = "which it discovered from the project"
	}
	var table strings.Builder
	table.WriteString("| check | result | time |\n|---|---|---|\n")
	for _, check := range v.Checks {
		result := map[bool]string{true: "passed", false: "**failed**"}[check.Passed]
		fmt.Fprintf(&table, "| %s | %s | %s |\n", code(check.Command), result, Seconds(check.Seconds))
	}
	var p page
	p.add(fmt.Sprintf("Andon ran these checks, %s, on a clean checkout of %s:", source, v.Commit), table.String())
	if failure := v.Failure(); failure != nil {
		p.add(s.Why, output(failure.Output))
	}
	return p.String()
}

func (s Status) reviewEvidence(evidence flow.Evidence) string {
	switch {
	case evidence != flow.Complete:
		return "This commit has not passed review."
	case s.Ledger.Chore == item.ChoreLearn:
		return "No agent reviews rules for agents. A model wrote these from what went wrong, so read them closely."
	case !s.round.Passed():
		return "A maintainer skipped the review."
	}
	verdict := []string{fmt.Sprintf("Review passed in round %d", s.round.Number)}
	for _, count := range []struct {
		findings []review.Finding
		what     string
	}{{s.round.Fixed, "fixed"}, {s.round.Dismissed, "dismissed"}, {s.round.Findings, "minor"}} {
		if len(count.findings) > 0 {
			verdict = append(verdict, flow.Count(len(count.findings), "finding")+" "+count.what)
		}
	}
	return strings.Join(verdict, ", ") + "."
}

// proof says what the change's own tests show, or "".
func proof(v *item.Verification) string {
	switch {
	case v == nil || v.Proof == nil:
		return ""
	case v.Proof.FailOnBase:
		return fmt.Sprintf("With only this change's tests (%s), the checks fail on the base. They pass now.", flow.Count(v.Proof.TestFiles, "file"))
	}
	return fmt.Sprintf("This change's tests (%s) pass on the base too, so they do not show what it changes.", flow.Count(v.Proof.TestFiles, "file"))
}

func (s Status) testsEvidence() string {
	var p page
	p.add(proof(s.Verification))
	if v := s.Verification; v != nil && len(v.Concerns) > 0 {
		p.add("**These edits could make the checks easier to pass:**", list(v.Concerns, func(c item.Concern) string {
			if c.Detail == "" {
				return c.Kind + " in " + code(c.Path)
			}
			return c.Kind + " in " + code(c.Path) + ": " + code(c.Detail)
		}))
	}
	return p.String()
}

func criteriaTable(criteria []item.Criterion) string {
	if len(criteria) == 0 {
		return ""
	}
	var table strings.Builder
	table.WriteString("| criterion | the reviewer's grade | note |\n|---|---|---|\n")
	for _, c := range criteria[:min(len(criteria), maxListed)] {
		grade := inline(string(c.Grade))
		if c.Grade != item.Met {
			grade = "**" + grade + "**"
		}
		fmt.Fprintf(&table, "| %s | %s | %s |\n", inline(c.Criterion), grade, inline(c.Note))
	}
	if len(criteria) > maxListed {
		fmt.Fprintf(&table, "| and %d more | | |\n", len(criteria)-maxListed)
	}
	return table.String()
}
