package install

import (
	"cmp"
	"fmt"
	"math"
	"strings"

	"github.com/andon/andon/internal/render"
	"github.com/andon/andon/internal/text"
)

// Subject is what a finding is true of.
type Subject string

// The subjects. A workflow has a token and keys of its own, so what holds on
// the machine that runs the doctor says nothing of it.
const (
	AboutRepository Subject = "repository"
	AboutWorkflow   Subject = "workflow"
	AboutMachine    Subject = "machine"
	AboutSmoke      Subject = "smoke"
)

// Outcome is how a check went.
type Outcome string

// The outcomes.
const (
	Passed Outcome = "ok"
	// Warning is a limit, or a fault that does not stop the installation.
	Warning   Outcome = "warning"
	Unchecked Outcome = "unchecked"
	Failed    Outcome = "failed"
)

// Finding is one line of a report. A failure always has a remedy.
type Finding struct {
	About   Subject `json:"about"`
	Check   string  `json:"check"`
	Outcome Outcome `json:"outcome"`
	Says    string  `json:"says"`
	// Output is what a program or the forge printed.
	Output  string  `json:"output,omitempty"`
	Remedy  string  `json:"remedy,omitempty"`
	CostUSD float64 `json:"cost_usd,omitempty"`

	// leftover means that something may have been left behind, which is told even after an interrupt.
	leftover bool
}

// Report is what the doctor found. OK means that nothing failed, not that everything was checked.
type Report struct {
	OK       bool      `json:"ok"`
	Findings []Finding `json:"findings"`
	CostUSD  float64   `json:"cost_usd"`
}

func (r *Report) add(f Finding) {
	r.OK, r.Findings = r.OK && f.Outcome != Failed, append(r.Findings, f)
	r.CostUSD = math.Round((r.CostUSD+f.CostUSD)*1e6) / 1e6
}

func found(findings ...Finding) []Finding { return findings }

func passed(format string, args ...any) Finding {
	return Finding{Outcome: Passed, Says: fmt.Sprintf(format, args...)}
}

func warning(says, remedy string) Finding {
	return Finding{Outcome: Warning, Says: says, Remedy: remedy}
}
func failure(says, remedy string) Finding {
	return Finding{Outcome: Failed, Says: says, Remedy: remedy}
}

func unchecked(why string) Finding {
	return Finding{Outcome: Unchecked, Says: "could not check: " + why}
}

// failureOf takes an error apart. Most end with their remedy, after a
// semicolon; otherwise is for the rest.
func failureOf(err error, otherwise string) Finding {
	first, output, _ := strings.Cut(err.Error(), "\n")
	says, remedy, _ := strings.Cut(first, "; ")
	return Finding{Outcome: Failed, Says: says, Output: output, Remedy: cmp.Or(remedy, otherwise)}
}

func uncheckedBy(err error) Finding {
	f := failureOf(err, "")
	f.Outcome, f.Says = Unchecked, unchecked(f.Says).Says
	return f
}

func (f Finding) as(check string) Finding {
	f.Check = check
	return f
}

func (f Finding) advising(remedy string) Finding {
	f.Remedy = remedy
	return f
}

// inWords is a list as a sentence has it.
func inWords[S ~string](items []S) string {
	var words strings.Builder
	for i, item := range items {
		if i > 0 {
			words.WriteString(map[bool]string{false: ", ", true: " and "}[i == len(items)-1])
		}
		words.WriteString(string(item))
	}
	return words.String()
}

// cents shows the fractions of a cent that one short call costs.
func cents(usd float64) string {
	if usd > 0 && usd < 0.1 {
		return fmt.Sprintf("$%.4f", usd)
	}
	return render.Money(usd)
}

// Heading starts a subject's part of the report.
func (s Subject) Heading(t render.Terminal) string {
	heading := map[Subject][2]string{
		AboutRepository: {"The repository", ""},
		AboutWorkflow:   {"The workflow", ", with its own token and secrets"},
		AboutMachine:    {"This machine", ", with your token and keys"},
		AboutSmoke:      {"The smoke test", ""},
	}[s]
	return t.Paint(render.Bold, heading[0]) + heading[1] + "\n"
}

const (
	findingColumns = "  %s  %-13s  "
	findingIndent  = 28
)

// Text is the finding as aligned lines. Its sentences are folded at width, unless that is 0.
func (f Finding) Text(t render.Terminal, width int) string {
	style := map[Outcome]render.Style{Passed: render.Green, Warning: render.Yellow, Unchecked: render.Faint, Failed: render.Red}[f.Outcome]
	lines := folded(f.Says, width-findingIndent)
	for line := range strings.Lines(strings.TrimSpace(text.Terminal(f.Output))) {
		lines = append(lines, t.Paint(render.Faint, "  "+strings.TrimRight(line, "\n")))
	}
	for i, line := range folded(f.Remedy, width-findingIndent-2) {
		lines = append(lines, map[bool]string{true: "→ ", false: "  "}[i == 0]+line)
	}
	return fmt.Sprintf(findingColumns, t.Paint(style, fmt.Sprintf("%-9s", f.Outcome)), f.Check) + strings.Join(lines, "\n"+strings.Repeat(" ", findingIndent)) + "\n"
}

func folded(sentence string, width int) (lines []string) {
	const narrowest = 30
	for word := range strings.FieldsSeq(text.Terminal(sentence)) {
		if last := len(lines) - 1; last >= 0 && (width < narrowest || len(lines[last])+len(word) < width) {
			lines[last] += " " + word
		} else {
			lines = append(lines, word)
		}
	}
	return lines
}

// Summary is the report's last line.
func (r Report) Summary() string {
	count := map[Outcome]int{}
	for _, f := range r.Findings {
		count[f.Outcome]++
	}
	parts := []string{"Nothing failed"}
	if !r.OK {
		parts[0] = fmt.Sprint(count[Failed], " failed")
	}
	if n := count[Warning]; n > 0 {
		parts = append(parts, counted(n, "warning"))
	}
	if n := count[Unchecked]; n > 0 {
		parts = append(parts, fmt.Sprint(n, " could not be checked"))
	}
	return fmt.Sprintf("%s. This cost %s.", strings.Join(parts, ", "), cents(r.CostUSD))
}

func counted(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}
