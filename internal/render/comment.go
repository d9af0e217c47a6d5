package render

import (
	"fmt"
	"strings"

	"github.com/andon/andon/internal/flow"
	"github.com/andon/andon/internal/forge"
	"github.com/andon/andon/internal/item"
	"github.com/andon/andon/internal/text"
)

// The bounds on each untrusted part keep a page well within a forge's limit.
const (
	maxProse    = 6 << 10
	maxOutput   = 8 << 10
	maxListed   = 30
	maxLineText = 300
)

// page is Markdown, built a block at a time.
type page []string

func (p *page) add(blocks ...string) {
	for _, block := range blocks {
		if block = strings.TrimSpace(block); block != "" {
			*p = append(*p, block)
		}
	}
}

func (p page) String() string { return strings.Join(p, "\n\n") }

func prose(untrusted string) string { return text.Markdown(text.Cut(untrusted, maxProse)) }

func inline(untrusted string) string { return text.Inline(text.Line(untrusted, maxLineText)) }

func code(untrusted string) string { return text.Code(text.Line(untrusted, maxLineText)) }

func output(untrusted string) string {
	if untrusted == "" {
		return ""
	}
	return text.Block(text.Cut(untrusted, maxOutput))
}

// list is a bulleted list that says how much it leaves out.
func list[T string | item.Call | item.Task | item.Concern | item.Eval | findingLine](entries []T, line func(T) string) string {
	var out strings.Builder
	for _, entry := range entries[:min(len(entries), maxListed)] {
		out.WriteString("- " + line(entry) + "\n")
	}
	if len(entries) > maxListed {
		fmt.Fprintf(&out, "- and %d more\n", len(entries)-maxListed)
	}
	return out.String()
}

// Comment is the issue's one status comment. Doing is the running step's
// latest activity, or "".
func (s Status) Comment(doing string) string {
	p := page{s.markdown(doing)}
	if mention := text.Mention(s.starter); mention != "" && s.State.CallsForSomeone() {
		p.add("<sub>For " + mention + ", who set this going.</sub>")
	}
	return item.Marker{Kind: item.MarkStatus, Issue: s.Issue, Stamp: string(s.State)}.String() + "\n" + p.String()
}

// Pointer answers a comment on the issue while a pull request is open.
func Pointer(issue int, step flow.Point) string {
	return fmt.Sprintf("%s\nThe work on this issue is now in #%d, and a comment here does not change it. To ask for changes, review that pull request, or comment `/andon revise` and say what you want.",
		item.Marker{Kind: item.MarkPointer, Issue: issue, Stamp: step.Commit}, step.Pull)
}

// MaxSummary is the most that GitHub shows of a step summary, in bytes.
const MaxSummary = 1<<20 - 1

// Summary is the issue's part of a workflow run's summary.
func (s Status) Summary() string {
	var p page
	p.add(fmt.Sprintf("## Issue %d: %s", s.Issue, inline(s.Title)), s.URL, s.markdown(""))
	if s.Verification != nil {
		p.add(s.checksEvidence())
	}
	p.add(s.PRURL)
	return p.String()
}

func (s Status) markdown(doing string) string {
	var p page
	p.add("### Andon: "+string(s.State), s.track(), s.Why, prose(s.Detail), output(s.Output))
	if doing != "" {
		p.add("Now: " + code(doing))
	}
	if s.Ignored != nil {
		p.add(fmt.Sprintf("%s from %s had no effect: %s.", code(ignoredVerb(s.Ignored)), code(s.Ignored.By), inline(s.Ignored.Ignored)))
	}
	if len(s.RefusedHosts) > 0 && s.State != flow.Done {
		p.add("The sandbox refused connections to these hosts. To allow one, add it to `sandbox.hosts`, or to `setup.hosts` if only setup needs it.", list(s.RefusedHosts, code))
	}
	if len(s.Overruled) > 0 && s.WaitsOn != flow.Nobody {
		p.add("This server's operator limits these settings, so the values in `.andon/` are not used in full:", list(s.Overruled, code))
	}
	if s.Next != nil {
		p.add(fmt.Sprintf("**Next:** comment `%s` to %s.", Commented(s.Next.Verb), s.Next.Does))
	}
	if s.State == flow.ReviewStuck {
		p.add(list(s.findingLines(), findingLine.brief))
	}
	// Andon's own pull request has them in its body.
	if s.Ledger.Foreign != nil {
		p.add(criteriaTable(s.Criteria))
	}
	if len(s.Checklist) > 0 {
		p.add("**Plan**", list(s.Checklist, func(t item.Task) string { return map[bool]string{true: "[x] ", false: "[ ] "}[t.Done] + inline(t.Text) }))
	}
	p.add(s.triageNotes())
	if s.Ledger.Started() {
		p.add("<sub>" + s.facts() + "</sub>")
	}
	return p.String()
}

// track is the route, with the stage in hand in bold.
func (s Status) track() string {
	if s.Route == "" || s.WaitsOn == flow.Nobody || s.Triage == nil {
		return ""
	}
	stops, at := s.Track()
	stops[at] = "**" + stops[at] + "**"
	return strings.Join(stops, " → ")
}

func (s Status) triageNotes() string {
	if s.Triage == nil {
		return ""
	}
	var p page
	p.add("**Triage**", prose(s.Triage.Summary))
	if cause := s.Triage.Cause; cause != nil {
		p.add(fmt.Sprintf("Suspected cause, at %s: %s", code(forge.Location(cause.Path, cause.Line)), inline(cause.Explanation)))
	}
	return p.String()
}

func (s Status) facts() string {
	var facts []string
	if s.Route != "" {
		facts = append(facts, "Route: "+string(s.Route))
	}
	if s.PR != 0 && s.Ledger.Foreign == nil {
		facts = append(facts, fmt.Sprintf("Pull request: #%d", s.PR))
	}
	facts = append(facts, "Cost: "+s.costLine())
	// An item's address ends in two parts after its repository's.
	if parts := strings.Split(s.URL, "/"); s.Ledger.Run > 0 && len(parts) > 2 && (s.WaitsOn == flow.Andon || s.State.Failed() || s.State == flow.NeedsHuman) {
		facts = append(facts, fmt.Sprintf("[Run](%s/actions/runs/%d)", strings.Join(parts[:len(parts)-2], "/"), s.Ledger.Run))
	}
	return strings.Join(facts, " · ")
}
