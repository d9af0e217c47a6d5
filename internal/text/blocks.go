package text

import (
	"cmp"
	"slices"
	"strings"
	"sync"

	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/parser"
	source "github.com/yuin/goldmark/text"
	"github.com/yuin/goldmark/util"
)

// goldmark finds the blocks of a document here, but not what is inside a
// paragraph: its inline parsers take quadratic time on unclosed links and tags.
var (
	// pageParser sees a page as a forge does.
	pageParser = sync.OnceValue(func() parser.Parser {
		return newParser(
			parser.WithBlockParsers(util.Prioritized(parser.NewHTMLBlockParser(), 900)),
			parser.WithParagraphTransformers(util.Prioritized(definitions{}, 100)),
		)
	})
	// escapedParser sees it as it will be once HTML and definitions are escaped.
	escapedParser = sync.OnceValue(func() parser.Parser { return newParser() })
)

func newParser(options ...parser.Option) parser.Parser {
	return parser.NewParser(append(options, parser.WithBlockParsers(
		util.Prioritized(parser.NewSetextHeadingParser(), 100),
		util.Prioritized(parser.NewThematicBreakParser(), 200),
		util.Prioritized(shallow{parser.NewListParser()}, 300),
		util.Prioritized(parser.NewListItemParser(), 400),
		util.Prioritized(parser.NewCodeBlockParser(), 500),
		util.Prioritized(parser.NewATXHeadingParser(), 600),
		util.Prioritized(parser.NewFencedCodeBlockParser(), 700),
		util.Prioritized(shallow{parser.NewBlockquoteParser()}, 800),
		util.Prioritized(parser.NewParagraphParser(), 1000),
	))...)
}

const (
	maxDepth       = 32  // of quotes, lists and their items
	maxDefinitions = 500 // lines of link definitions in one paragraph
)

// shallow stops containers from nesting without end, which is quadratic.
type shallow struct{ parser.BlockParser }

func (s shallow) Open(parent ast.Node, reader source.Reader, pc parser.Context) (ast.Node, parser.State) {
	if tooDeep(parent) {
		return nil, parser.NoChildren
	}
	return s.BlockParser.Open(parent, reader, pc)
}

func tooDeep(node ast.Node) bool {
	depth := 0
	for ; node != nil; node = node.Parent() {
		depth++
	}
	return depth > maxDepth
}

// definitions finds link definitions, except in a paragraph so long that it
// would take quadratic time.
type definitions struct{}

func (definitions) Transform(node *ast.Paragraph, reader source.Reader, pc parser.Context) {
	if node.Lines().Len() <= maxDefinitions {
		parser.LinkReferenceParagraphTransformer.Transform(node, reader, pc)
	}
}

// leaves are the blocks of s that hold text or code, in order.
func leaves(p parser.Parser, s string) []ast.Node {
	var found []ast.Node
	var walk func(ast.Node)
	walk = func(parent ast.Node) {
		for node := parent.FirstChild(); node != nil; node = node.NextSibling() {
			switch {
			case node.Type() != ast.TypeBlock:
			case node.Lines().Len() > 0 || node.Kind() == ast.KindFencedCodeBlock:
				found = append(found, node)
			default:
				walk(node)
			}
		}
	}
	walk(p.Parse(source.NewReader([]byte(s))))
	return found
}

// span is a range of bytes.
type span struct{ start, end int }

// extent runs from the start of a block's first line to the end of its last.
func extent(node ast.Node) span {
	lines := node.Lines()
	whole := span{lines.At(0).Start, lines.At(lines.Len() - 1).Stop}
	if html, ok := node.(*ast.HTMLBlock); ok && html.HasClosure() {
		whole.end = html.ClosureLine.Stop
	}
	return whole
}

func linesOf(node ast.Node) []span {
	lines := make([]span, node.Lines().Len())
	for i := range lines {
		line := node.Lines().At(i)
		lines[i] = span{line.Start, line.Stop}
	}
	return lines
}

// isTable reports whether a paragraph has the row of dashes that makes a table.
func isTable(s string, node ast.Node) bool {
	return slices.ContainsFunc(linesOf(node), func(l span) bool {
		line := s[l.start:l.end]
		return strings.Contains(line, "-") && strings.Trim(line, "|:- \t\n") == ""
	})
}

// edit replaces a span.
type edit struct {
	span
	with string
}

// apply makes the edits to s. Of two that overlap, the first is written and
// both spans go.
func apply(s string, edits []edit) string {
	slices.SortStableFunc(edits, func(a, b edit) int { return cmp.Compare(a.start, b.start) })
	var out strings.Builder
	done := 0
	for _, e := range edits {
		if e.start >= done {
			out.WriteString(s[done:e.start])
			out.WriteString(e.with)
		}
		done = max(done, e.end)
	}
	return out.String() + s[done:]
}

// backticks holds, by length, where each run of backticks in a text starts.
type backticks map[int][]int

func findBackticks(s string) backticks {
	runs := backticks{}
	for i := 0; i < len(s); i++ {
		if n := runLength(s[i:], '`'); n > 0 {
			runs[n] = append(runs[n], i)
			i += n
		}
	}
	return runs
}

// spanEnd is the end of the code span that n backticks at start open, or -1.
func (b backticks) spanEnd(start, n int) int {
	if i, _ := slices.BinarySearch(b[n], start+n); i < len(b[n]) {
		return b[n][i] + n
	}
	return -1
}

func runLength(s string, c byte) int {
	n := 0
	for n < len(s) && s[n] == c {
		n++
	}
	return n
}

// startsURL reports whether a forge may link from here to the next space,
// taking any backticks on the way as part of the address.
func startsURL(s string) bool {
	return strings.HasPrefix(s, "://") || hasPrefixFold(s, "www.")
}

// inEmail reports whether a forge may take the backticks that open a code span
// for part of an email address, as goldmark, and so Gitea, can.
func inEmail(s string, code span) bool {
	const longestName = 64
	before := s[max(0, code.start-longestName):code.start]
	word := before[strings.LastIndexAny(before, " \t\n(")+1:]
	i := strings.IndexAny(s[code.start:code.end], " @")
	return i >= 0 && s[code.start+i] == '@' && (len(word) == longestName || strings.Trim(word, "*_~[\"'") != "")
}
