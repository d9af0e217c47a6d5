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
	return fmt.Sprintf("**%s** %s <sub>%s · %s</sub>", f.Severity, inline(f.Title), inline(strings.Join(f.Lenses, ", ")), f.ID)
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
	posted := forge.NewReview{Pull: step.Pull, Commit: step.Commit, Verdict: step.Verdict}
	marker := item.Marker{Kind: item.MarkReview, Issue: issue, Stamp: round.Commit}.String() + "\n"
	if step.Again {
		posted.Body = marker + "What blocked this has been fixed or dismissed, so nothing does now."
		return posted
	}
	verdict := "nothing blocks"
	if blockers := len(round.Blockers()); blockers > 0 {
		verdict = flow.Count(blockers, "blocking finding")
	} else if step.Unlinked {
		verdict = "no blocking findings"
	}
	var p page
	p.add(fmt.Sprintf("### Review, round %d: %s", round.Number, verdict))
	if step.Unlinked {
		p.add("**A bot opened this pull request, and it closes no issue.** Check that someone asked for it.")
	}
	if round.Scope.Since != "" {
		p.add("This round looked at what has changed since " + round.Scope.Since + ".")
	}
	p.add(list(round.Answers, func(c item.Call) string { return "**" + inline(c.Lens) + ":** " + inline(c.Review.Summary) }))

	var earlier, unplaced []findingLine
	for _, f := range findingLines(round.Findings) {
		switch {
		case f.Earlier:
			earlier = append(earlier, f)
		case anchors && f.InDiff && len(posted.Comments) < maxListed:
			posted.Comments = append(posted.Comments, f.comment(issue))
		default:
			unplaced = append(unplaced, f)
		}
	}
	section := func(heading, content string) {
		if content != "" {
			p.add("#### "+heading, content)
		}
	}
	section("Findings", list(unplaced, func(f findingLine) string {
		return f.brief() + "\n  " + text.Inline(text.Cut(review.WithSuggestion(f.Finding), maxFindingBody))
	}))
	section("Evals that this change fails", regressions(step.Regressions))
	section("Still open", list(earlier, findingLine.brief))
	section("Resolved", list(findingLines(round.Resolved), findingLine.brief))
	section("Not read: not text, or too long to show as a diff", list(round.Scope.Unread, code))
	section("Not read: lock and generated files", list(round.Scope.SetAside, code))
	if !round.Passed() {
		p.add("<sub>A maintainer can set a finding aside with `/andon dismiss` and its id, or by resolving its thread.</sub>")
	}
	posted.Body = marker + p.String()
	return posted
}

func (f findingLine) comment(issue int) forge.LineComment {
	var p page
	p.add(f.heading(), prose(f.Body))
	if f.Suggestion != "" {
		// One that had to be altered to be safe must not be a click from being committed.
		block := output(f.Suggestion)
		if fence, rest, _ := strings.Cut(block, "\n"); rest == f.Suggestion+"\n"+fence && !f.Deleted {
			block = fence + "suggestion\n" + rest
		}
		p.add(block)
	}
	body := item.Marker{Kind: item.MarkFinding, Issue: issue, Stamp: f.ID}.String() + "\n" + p.String()
	return forge.LineComment{Path: f.Path, Line: f.Line, StartLine: f.StartLine, Old: f.Deleted, Body: body}
}
