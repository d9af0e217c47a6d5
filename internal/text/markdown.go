package text

import (
	"strings"

	"github.com/yuin/goldmark/ast"
)

// gap is a zero-width space: a reader sees one word, and a forge sees two.
const gap = "\u200b"

// Markdown is text that keeps its formatting and code but can do nothing else:
// no mention, closing keyword, marker, command, image, HTML or open fence. It
// belongs between blank lines, outside any list or quote.
func Markdown(untrusted string) string {
	// An indented first line would join a list that comes before it.
	s := inert(strings.TrimSpace(printable(untrusted)))
	// A fence that is still open takes in this last line.
	const probe = "\n\nend"
	var edits []edit
	for _, node := range leaves(escapedParser(), s+probe) {
		if node.Lines().Len() == 0 || extent(node).start >= len(s) && !node.IsRaw() {
			continue
		}
		if node.Kind() == ast.KindFencedCodeBlock && extent(node).end == len(s)+len(probe) {
			opener := strings.TrimLeft(s[strings.LastIndexByte(s[:node.Pos()], '\n')+1:], " ")
			edits = append(edits, edit{span{len(s), len(s)}, "\n" + opener[:runLength(opener, opener[0])]})
		}
		if node.IsRaw() {
			continue
		}
		table := isTable(s, node)
		for _, line := range linesOf(node) {
			escaped := escaper{table: table}.escape(s[line.start:line.end])
			if tooDeep(node.Parent()) {
				// The forge must not find blocks where the parser stopped looking.
				escaped = gap + escaped
			}
			edits = append(edits, edit{line, escaped})
		}
	}
	return apply(s, edits)
}

// Inline is Markdown on one line, for a table cell or a list item.
func Inline(untrusted string) string {
	s := escaper{table: true, cell: true}.escape(inert(oneLine(untrusted)))
	if blockStart().MatchString(s) {
		return gap + s
	}
	return s
}

var blockStart = lazy(`^(?:>|(?:#+|[-+*]|\d+[.)])(?: |$)|[-=*_: ]+$)`)

// Code is a code span on one line, or "" for blank text. A pipe is escaped, as
// a table needs; elsewhere the backslash shows.
func Code(untrusted string) string {
	s := escapePipes(inert(oneLine(untrusted)))
	if s == "" {
		return ""
	}
	if s[0] == '`' || s[len(s)-1] == '`' {
		s = " " + s + " "
	}
	delimiter := longerThanAnyIn(s, 1)
	return delimiter + s + delimiter
}

// Block is a fenced code block, without a final newline.
func Block(untrusted string) string {
	s := inert(strings.TrimRight(printable(untrusted), "\n"))
	fence := longerThanAnyIn(s, 3)
	return fence + "\n" + s + "\n" + fence
}

func longerThanAnyIn(s string, least int) string {
	for n := range findBackticks(s) {
		least = max(least, n+1)
	}
	return strings.Repeat("`", least)
}

// inert disarms what is harmful even in code.
func inert(s string) string {
	// GitHub's parser stops counting at 80 backticks in a span and 255 in a fence.
	for _, run := range []string{strings.Repeat("`", 64), strings.Repeat("~", 200)} {
		s = strings.ReplaceAll(s, run, run+gap)
	}
	return breakMarkers(breakClosings(s))
}

func breakMarkers(s string) string {
	return strings.ReplaceAll(s, "<!-- andon", "<!-- "+gap+"andon")
}

func escapePipes(s string) string {
	return strings.ReplaceAll(strings.ReplaceAll(s, `\|`, "|"), "|", `\|`)
}
