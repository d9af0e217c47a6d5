package render

import (
	"fmt"
	"strings"

	"github.com/andon/andon/internal/flow"
	"github.com/andon/andon/internal/forge"
	"github.com/andon/andon/internal/item"
	"github.com/andon/andon/internal/review"
	"github.com/andon/andon/internal/text"
)

// maxFindingBody leaves room for maxListed findings in one body.
const maxFindingBody = 1500

type findingLine review.Finding

func findingLines(findings []review.Finding) []findingLine {
	lines := make([]findingLine, len(findings))
	for i, finding := range findings {
		lines[i] = findingLine(finding)
	}
	return lines
}

func (s Status) findingLines() []findingLine { return findingLines(s.Findings) }

func (f findingLine) heading() string {
	return fmt.Sprintf("**%s** %s <sub>%s · %s</sub>", f.Severity, inline(f.Title), strings.Join(f.Lenses, ", "), f.ID)
}

func (f findingLine) brief() string {
	if f.Path == "" {
		return f.heading()
	}
	return code(forge.Location(f.Path, f.Line)) + " " + f.heading()
}

// Review is one round as a single review. Without anchors, every finding goes
// in the body.
func Review(issue int, step flow.Review, anchors bool) forge.NewReview {
	round := step.Round
	posted := forge.NewReview{Pull: step.Pull, Commit: step.Commit}
	verdict := "nothing blocks"
	if blockers := len(round.Blockers()); blockers > 0 {
		verdict = flow.Count(blockers, "blocking finding")
	}
	var p page
	p.add(fmt.Sprintf("### Review, round %d: %s", round.Number, verdict))
	p.add(list(round.Answers, func(c item.Call) string { return "**" + c.Lens + ":** " + inline(c.Review.Summary) }))

	var earlier, unplaced []findingLine
	for _, f := range findingLines(round.Findings) {
		switch {
		case f.Earlier:
			earlier = append(earlier, f)
		case anchors && f.InDiff && len(posted.Comments) < maxListed:
			posted.Comments = append(posted.Comments, forge.LineComment{Path: f.Path, Line: f.Line, Body: f.heading() + "\n\n" + prose(f.Body)})
		default:
			unplaced = append(unplaced, f)
		}
	}
	section := func(heading, content string) {
		if content != "" {
			p.add("#### "+heading, content)
		}
	}
	section("Findings", list(unplaced, func(f findingLine) string { return f.brief() + "\n  " + text.Inline(text.Cut(f.Body, maxFindingBody)) }))
	section("Still open", list(earlier, findingLine.brief))
	section("Resolved", list(findingLines(round.Resolved), findingLine.brief))
	if len(round.Answers) > 0 {
		section("Too long to show the reviewers as a diff", list(round.Answers[0].Unread, code))
	}
	posted.Body = item.Marker{Kind: item.MarkReview, Issue: issue, Stamp: round.Commit}.String() + "\n" + p.String()
	return posted
}
