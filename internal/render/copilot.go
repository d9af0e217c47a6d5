package render

import (
	"fmt"
	"strconv"

	"github.com/andon/andon/internal/flow"
	"github.com/andon/andon/internal/item"
	"github.com/andon/andon/internal/review"
	"github.com/andon/andon/internal/text"
)

// Instructions go with an issue's assignment to Copilot. plan is the agreed plan's text, or "".
func Instructions(step flow.Delegate, plan string, checks []string) string {
	var p page
	p.add(fmt.Sprintf("Implement issue #%d, and say in the pull request that it fixes that issue. Leave workflows, agent instructions and `.andon/` as they are.", step.Brief.Issue))
	if len(step.Brief.Documents) > 0 {
		p.add("Follow these documents, which the maintainers have agreed:", list(step.Brief.Documents, code))
	}
	if len(checks) > 0 {
		p.add("These must pass:", list(checks, code))
	}
	p.add(feedback(step.Brief), text.Cut(plan, 4*maxProse))
	return p.String()
}

// Feedback is the comment that has Copilot repair its pull request.
func Feedback(step flow.Delegate) string {
	marker := item.Marker{Kind: item.MarkCopilot, Issue: step.Brief.Issue, Stamp: strconv.Itoa(step.Number)}
	said := feedback(step.Brief)
	if said == "" {
		said = fmt.Sprintf("Finish the work on #%d.", step.Brief.Issue)
	}
	return marker.String() + "\n@copilot Andon has read this pull request, and it needs more work.\n\n" + said
}

func feedback(b flow.Brief) string {
	var p page
	if b.Failure != nil {
		p.add("This check fails. Find the cause and fix it: "+code(b.Failure.Command), output(b.Failure.Output))
	}
	if b.Conflict != nil {
		p.add("Merge the base branch in, and resolve the conflicts in:", list(b.Conflict.Files, code))
	}
	if len(b.Findings) > 0 {
		p.add("Fix these review findings, or say why one is mistaken:", list(findingLines(b.Findings), func(f findingLine) string {
			return f.brief() + "\n  " + text.Inline(text.Cut(review.WithSuggestion(f.Finding), maxFindingBody))
		}))
	}
	for _, request := range b.Requests {
		p.add("A maintainer asks for changes.", prose(request.Text))
	}
	if len(b.Protected) > 0 {
		p.add("These files are protected. Put them back as they are on the base branch:", list(b.Protected, code))
	}
	return p.String()
}
