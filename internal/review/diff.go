package review

import (
	"bytes"
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/sourcegraph/go-diff/diff"
)

// maxDiff is how much of a diff a reviewer is shown, in bytes.
const maxDiff = 200 << 10

// Diff is a change as reviewers see it.
type Diff struct {
	// Text has the new line numbers in the margin: models miscount them from hunk headers.
	Text string
	// Omitted files did not fit in Text. The longest are left out first, which
	// are nearly always lock files and generated code.
	Omitted []string
	spans   map[string][]span
}

// span is a run of lines on the new side of a diff, context included.
type span struct {
	first, count int
}

// ParseDiff reads git's unified diff.
func ParseDiff(unified []byte) (Diff, error) {
	files, err := diff.ParseMultiFileDiff(unified)
	if err != nil {
		return Diff{}, fmt.Errorf("read the diff: %w", err)
	}
	parsed := Diff{spans: map[string][]span{}}
	texts, bySize := make([]string, len(files)), make([]int, len(files))
	for i, file := range files {
		texts[i], bySize[i] = numbered(file), i
		for _, hunk := range file.Hunks {
			parsed.spans[name(file)] = append(parsed.spans[name(file)], span{int(hunk.NewStartLine), int(hunk.NewLines)})
		}
	}
	slices.SortStableFunc(bySize, func(a, b int) int { return cmp.Compare(len(texts[a]), len(texts[b])) })
	size := 0
	for _, i := range bySize {
		if size += len(texts[i]); size > maxDiff {
			parsed.Omitted, texts[i] = append(parsed.Omitted, name(files[i])), ""
		}
	}
	slices.Sort(parsed.Omitted)
	parsed.Text = strings.ToValidUTF8(strings.Join(texts, ""), "\uFFFD")
	return parsed, nil
}

func name(file *diff.FileDiff) string {
	if file.NewName == "/dev/null" {
		return strings.TrimPrefix(file.OrigName, "a/")
	}
	return strings.TrimPrefix(file.NewName, "b/")
}

func numbered(file *diff.FileDiff) string {
	var out strings.Builder
	for _, header := range file.Extended {
		if !strings.HasPrefix(header, "index ") {
			out.WriteString(header + "\n")
		}
	}
	for _, hunk := range file.Hunks {
		fmt.Fprintf(&out, "@@ %s\n", hunk.Section)
		number := hunk.NewStartLine
		for line := range bytes.Lines(hunk.Body) {
			line = bytes.TrimSuffix(line, []byte("\n"))
			if bytes.HasPrefix(line, []byte("-")) {
				fmt.Fprintf(&out, "     %s\n", line)
			} else {
				fmt.Fprintf(&out, "%4d %s\n", number, line)
				number++
			}
		}
	}
	return out.String()
}
