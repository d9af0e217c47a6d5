package review

import (
	"bytes"
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/sourcegraph/go-diff/diff"
)

// maxShown is how much of a diff a reviewer is shown, in bytes.
const maxShown = 200 << 10

// Diff is a change, file by file.
type Diff struct {
	files []file
}

type file struct {
	// path is the new name, or for a deleted file the old one.
	path, oldPath string
	deleted       bool
	headers       []string
	hunks         []*diff.Hunk
}

// ParseDiff reads git's unified diff.
func ParseDiff(unified []byte) (Diff, error) {
	parsed, err := diff.ParseMultiFileDiff(unified)
	if err != nil {
		return Diff{}, fmt.Errorf("read the diff: %w", err)
	}
	var d Diff
	for _, p := range parsed {
		f := file{
			path: strings.TrimPrefix(p.NewName, "b/"), oldPath: strings.TrimPrefix(p.OrigName, "a/"),
			deleted: p.NewName == "/dev/null", headers: p.Extended, hunks: p.Hunks,
		}
		if f.deleted {
			f.path = f.oldPath
		}
		d.files = append(d.files, f)
	}
	return d, nil
}

// Lines is how many lines the diff adds and removes.
func (d Diff) Lines() int {
	n := 0
	for _, f := range d.files {
		n += len(f.lines('+')) + len(f.lines('-'))
	}
	return n
}

// lines lists those added, for '+', or removed, for '-'.
func (f file) lines(sign byte) []string {
	var lines []string
	for _, hunk := range f.hunks {
		for line := range bytes.Lines(hunk.Body) {
			if line[0] == sign {
				lines = append(lines, strings.TrimSpace(string(line[1:])))
			}
		}
	}
	return lines
}

// Shown is a diff as reviewers see it.
type Shown struct {
	// Text has line numbers in the margin: models miscount them from hunk headers.
	Text string
	// SetAside are lock and generated files. Unread are not text, or did not
	// fit, the longest being left out first.
	SetAside, Unread []string
}

// Show fits the diff into a prompt, and says what it leaves out.
func (d Diff) Show() Shown {
	var shown Shown
	texts := make([]string, len(d.files))
	var bySize []int
	for i, f := range d.files {
		switch {
		case generated(f.path) && (generated(f.oldPath) || f.oldPath == "/dev/null"):
			shown.SetAside = append(shown.SetAside, f.path)
		case f.opaque():
			shown.Unread = append(shown.Unread, f.path)
		default:
			texts[i], bySize = f.numbered(), append(bySize, i)
		}
	}
	slices.SortStableFunc(bySize, func(a, b int) int { return cmp.Compare(len(texts[a]), len(texts[b])) })
	size := 0
	for _, i := range bySize {
		if size += len(texts[i]); size > maxShown {
			shown.Unread, texts[i] = append(shown.Unread, d.files[i].path), ""
		}
	}
	slices.Sort(shown.Unread)
	shown.Text = strings.ToValidUTF8(strings.Join(texts, ""), "\uFFFD")
	return shown
}

// opaque reports a file that git takes for binary and that is no picture or
// font. One NUL byte is enough to make source code so.
func (f file) opaque() bool {
	media := []string{".png", ".jpg", ".jpeg", ".gif", ".webp", ".avif", ".ico", ".pdf", ".woff", ".woff2", ".ttf", ".otf", ".mp3", ".mp4", ".wav"}
	return !f.deleted && !slices.Contains(media, strings.ToLower(path.Ext(f.path))) &&
		slices.ContainsFunc(f.headers, func(header string) bool { return strings.HasPrefix(header, "Binary files ") })
}

// generated goes by name alone. A comment that says "generated" is one that
// any change could add in order to hide.
func generated(name string) bool {
	base := path.Base(name)
	return slices.Contains([]string{"go.sum", "go.work.sum", "package-lock.json", "npm-shrinkwrap.json", "pnpm-lock.yaml", "packages.lock.json"}, base) ||
		slices.ContainsFunc([]string{".lock", ".lockb", ".min.js", ".min.css", ".js.map", ".pb.go", "_pb2.py"}, func(end string) bool { return strings.HasSuffix(base, end) })
}

func (f file) numbered() string {
	var out strings.Builder
	for _, header := range f.headers {
		if !strings.HasPrefix(header, "index ") {
			out.WriteString(header + "\n")
		}
	}
	for _, hunk := range f.hunks {
		fmt.Fprintf(&out, "@@ %s\n", hunk.Section)
		before, after := hunk.OrigStartLine, hunk.NewStartLine
		for line := range bytes.Lines(hunk.Body) {
			number := after
			switch line[0] {
			case '-':
				number = before
				before++
			case '+':
				after++
			default:
				before, after = before+1, after+1
			}
			fmt.Fprintf(&out, "%d %s\n", number, bytes.TrimSuffix(line, []byte("\n")))
		}
	}
	return out.String()
}
