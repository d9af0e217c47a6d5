package review

import (
	"path"
	"slices"
	"strings"

	"github.com/andon/andon/internal/item"
)

// Anchor marks the findings whose lines the diff shows. A forge refuses a whole
// review for one comment outside the diff, so the others go in its body.
// Agents often give a path that starts with their checkout, dir.
func (d Diff) Anchor(findings []item.Finding, dir string) []item.Finding {
	anchored := slices.Clone(findings)
	for i := range anchored {
		f := &anchored[i]
		if f.Path != "" {
			f.Path = strings.TrimPrefix(path.Clean(f.Path), dir+"/")
		}
		if f.StartLine >= f.Line || f.StartLine < 0 {
			f.StartLine = 0
		}
		at := slices.IndexFunc(d.files, func(file file) bool { return file.path == f.Path })
		if at < 0 {
			at = slices.IndexFunc(d.files, func(file file) bool { return file.oldPath == f.Path })
		}
		if at < 0 {
			continue
		}
		file := d.files[at]
		f.Path, f.Deleted = file.path, f.Deleted || file.deleted
		for _, hunk := range file.hunks {
			first, count := int(hunk.NewStartLine), int(hunk.NewLines)
			if f.Deleted {
				first, count = int(hunk.OrigStartLine), int(hunk.OrigLines)
			}
			if f.Line < first || f.Line >= first+count {
				continue
			}
			// A range must lie within one hunk, and a suggestion fits only its own range.
			if f.InDiff = true; f.StartLine != 0 && f.StartLine < first {
				f.StartLine, f.Body, f.Suggestion = 0, WithSuggestion(*f), ""
			}
		}
	}
	return anchored
}

// WithSuggestion is a finding's body, followed by its suggestion as plain code.
func WithSuggestion(f item.Finding) string {
	if f.Suggestion == "" {
		return f.Body
	}
	return f.Body + "\n\nSuggested:\n\n````\n" + f.Suggestion + "\n````"
}
