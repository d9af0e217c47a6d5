package render

import (
	"fmt"
	"strings"

	"github.com/andon/andon/internal/item"
	"github.com/andon/andon/internal/text"
)

// evalCounts is "" if there are no evals.
func evalCounts(evals []item.Eval) string {
	counts := map[item.EvalOutcome]int{}
	for _, eval := range evals {
		counts[eval.Outcome]++
	}
	if len(evals) == 0 {
		return ""
	}
	return fmt.Sprintf("%d passed, %d failed, %d skipped", counts[item.EvalPassed], counts[item.EvalFailed], counts[item.EvalSkipped])
}

func regressions(failed []item.Eval) string {
	return list(failed, func(e item.Eval) string {
		return strings.TrimSpace(code(e.ID)+" "+inline(e.Rule)) + "\n  " + code(e.Detail)
	})
}

func (s Status) evalsEvidence() string {
	if len(s.Evals) == 0 {
		return ""
	}
	return "Evals: " + evalCounts(s.Evals) + "."
}

// Evals is a line for each eval, with what is wrong below it.
func (t Terminal) Evals(evals []item.Eval) string {
	var out strings.Builder
	for _, eval := range evals {
		style := map[item.EvalOutcome]Style{item.EvalPassed: Green, item.EvalFailed: Red, item.EvalSkipped: Yellow}[eval.Outcome]
		fmt.Fprintln(&out, strings.TrimSpace(t.Paint(style, string(eval.Outcome))+" "+oneLine(eval.ID+"  "+eval.Rule, maxLineText)))
		if eval.Detail != "" {
			fmt.Fprintln(&out, " "+strings.ReplaceAll(indented(text.Cut(eval.Detail, maxOutput)), "\n", "\n "))
		}
	}
	return out.String() + "\n" + evalCounts(evals) + "\n"
}
