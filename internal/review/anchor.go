package review

import (
	"path"
	"slices"
	"strings"

	"github.com/andon/andon/internal/item"
)

// Anchor marks the findings whose line the diff shows. A forge refuses a whole
// review for one comment outside the diff, so the others go in its body.
// Agents often give a path that starts with their checkout, dir.
func Anchor(findings []item.Finding, dir string, diff Diff) []item.Finding {
	anchored := slices.Clone(findings)
	for i := range anchored {
		f := &anchored[i]
		if f.Path != "" {
			f.Path = strings.TrimPrefix(path.Clean(f.Path), dir+"/")
		}
		f.InDiff = slices.ContainsFunc(diff.spans[f.Path], func(s span) bool {
			return s.first <= f.Line && f.Line < s.first+s.count
		})
	}
	return anchored
}
