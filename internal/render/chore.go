package render

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/andon/andon/internal/flow"
	"github.com/andon/andon/internal/forge"
	"github.com/andon/andon/internal/item"
	"github.com/andon/andon/internal/text"
)

// LearnIssue is the title and body of the issue under which lessons are proposed.
func LearnIssue(evidence item.Evidence) (title, body string) {
	return "Learn from recent mistakes, " + item.Day(evidence.Now), fmt.Sprintf(
		"%s\nAndon has found %s in recent work that it has not yet looked at. It groups them, and proposes a rule for any that has been made three times, over two issues, in 30 days. Only a person merges that.",
		item.ChoreLearn.Marker(), flow.Count(len(evidence.Fresh), "mistake"))
}

// Failing is checks that have failed twice on a base branch.
type Failing struct {
	Base, Commit, Log string
	Checks            []forge.Check
}

// RedBaseIssue is the title and body of the issue for CI that fails on the base.
func RedBaseIssue(f Failing) (title, body string) {
	var names []string
	for _, check := range f.Checks {
		names = append(names, check.Name)
	}
	var p page
	p.add(fmt.Sprintf("These checks have failed twice on %s, last at %s:", code(f.Base), f.Commit), list(names, code))
	p.add(cmp.Or(output(f.Log), "Andon cannot read their logs."))
	p.add("Find the cause and mend it, without weakening a check. This issue is withdrawn if CI passes on that branch first.")
	return text.Line(text.Plain(fmt.Sprintf("CI fails on %s: %s", f.Base, strings.Join(names, ", "))), 120), item.ChoreRedBase.Marker().String() + "\n" + p.String()
}
