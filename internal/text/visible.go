package text

import (
	"html"
	"strings"

	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/util"
)

var (
	footnote    = lazy(`^\[(\^[^\]\s]+)\]:`)
	definition  = lazy(`^\[[^\]]+\]:`)
	destination = lazy(`^\]\(\s*(<[^<>\n]*>|[^\s()]*(?:\([^\s()]*\)[^\s()]*)*)(?:\s+(?:"(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'|\((?:[^()\\]|\\.)*\)))?\s*\)`)
)

// Visible is markdown less what a reader of the rendered page cannot see:
// comments, invisible characters, tags and attributes that show nothing, link
// titles, images' alternative text and definitions that nothing uses.
func Visible(markdown string) string {
	s := unixLines(markdown)
	// Invisible characters go last, since they can decide what is code.
	return printable(apply(s, readPage(s).hidden))
}

// page is a Markdown document, and what in it is not ordinary text.
type page struct {
	source string
	blocks []ast.Node
	hidden []edit
	code   []span          // code spans
	used   map[string]bool // the labels of links and footnotes
}

func readPage(s string) *page {
	p := &page{source: s, blocks: leaves(pageParser(), s), used: map[string]bool{}}
	for _, node := range p.blocks {
		switch node := node.(type) {
		case *ast.CodeBlock, *ast.LinkReferenceDefinition:
		case *ast.FencedCodeBlock:
			if node.Info != nil {
				info := node.Info.Segment
				if i := strings.IndexAny(s[info.Start:info.Stop], " \t"); i >= 0 {
					p.hide(info.Start+i, info.Stop, "")
				}
			}
		case *ast.HTMLBlock:
			p.readHTML(extent(node))
		default:
			p.readText(node)
		}
	}
	for _, node := range p.blocks {
		p.readDefinition(node)
	}
	return p
}

func (p *page) hide(start, end int, leaving string) {
	p.hidden = append(p.hidden, edit{span{start, end}, leaving})
}

func labelKey(label string) string { return util.ToLinkReference([]byte(label)) }

// readDefinition hides all of a definition but the address of a link in use.
func (p *page) readDefinition(node ast.Node) {
	switch node := node.(type) {
	case *ast.LinkReferenceDefinition:
		whole, key, leaving := extent(node), labelKey(string(node.Label)), ""
		if p.used[key] {
			leaving = "[" + string(node.Label) + "]: " + string(node.Destination)
			delete(p.used, key) // the first definition wins
		}
		p.hide(whole.start, whole.end, leaving)
	case *ast.Paragraph, *ast.TextBlock:
		whole := extent(node)
		if node.Lines().Len() > maxDefinitions && definition().MatchString(p.source[whole.start:whole.end]) {
			p.hide(whole.start, whole.end, "")
			return
		}
		unused := false
		for _, line := range linesOf(node) {
			if m := footnote().FindStringSubmatch(p.source[line.start:line.end]); m != nil {
				unused = !p.used[labelKey(m[1])]
			}
			if unused {
				p.hide(line.start, line.end, "")
			}
		}
	}
}

// readText reads a paragraph or a heading. One that may be a table is read
// again cell by cell, and what either reading hides is hidden.
func (p *page) readText(node ast.Node) {
	rest := extent(node)
	for _, line := range linesOf(node) {
		// A footnote interrupts a paragraph.
		if footnote().MatchString(p.source[line.start:line.end]) {
			p.readInline(span{rest.start, line.start})
			rest.start = line.start
		}
	}
	p.readInline(rest)
	if !isTable(p.source, node) {
		return
	}
	for _, line := range linesOf(node) {
		start := line.start
		for i := start; i < line.end; i++ {
			if p.source[i] == '|' && (i == start || p.source[i-1] != '\\') {
				p.readInline(span{start, i})
				start = i + 1
			}
		}
		p.readInline(span{start, line.end})
	}
}

func (p *page) readInline(within span) {
	s, base := p.source[within.start:within.end], within.start
	runs, tags := findBackticks(s), tagReader{}
	var brackets []int
	inURL, doubt := false, false
	for i := 0; i < len(s); {
		n := 1
		inURL = s[i] > ' ' && s[i] != '<' && (inURL || startsURL(s[i:]))
		switch s[i] {
		case '\\':
			if !inURL {
				n = 2
			}
		case '`':
			n = runLength(s[i:], '`')
			if end := runs.spanEnd(i, n); end >= 0 {
				p.code = append(p.code, span{base + i, base + end})
				// Once forges may disagree on what is code, it shelters nothing.
				if doubt = doubt || inURL || inEmail(s, span{i, end}); !doubt {
					n = end - i
				}
			}
		case '<':
			if length, leaving := tags.read(s[i:]); length > 0 {
				p.hide(base+i, base+i+length, leaving)
				n = length
			}
		case '&':
			p.readEntity(base+i, s[i:])
		case '[':
			brackets = append(brackets, i)
		case ']':
			if last := len(brackets) - 1; last >= 0 {
				n = p.readLink(span{base + brackets[last], base + i}, s[i:])
				brackets, inURL = brackets[:last], inURL && n == 1
			}
		}
		i += n
	}
}

// readLink reads what follows a pair of brackets, and is its length.
func (p *page) readLink(brackets span, rest string) int {
	const longestLabel = 1000
	m := destination().FindStringSubmatch(rest)
	image := brackets.start > 0 && p.source[brackets.start-1] == '!'
	if image && (m != nil || strings.HasPrefix(rest, "][") && !strings.HasPrefix(rest, "][]")) {
		p.hide(brackets.start+1, brackets.end, "")
	}
	if m != nil {
		p.hide(brackets.end, brackets.end+len(m[0]), "]("+m[1]+")")
		return len(m[0])
	}
	defines := strings.HasPrefix(rest, "]:") && p.source[brackets.start+1] == '^'
	if label := p.source[brackets.start+1 : brackets.end]; len(label) < longestLabel && !defines {
		p.used[labelKey(label)] = true
	}
	return 1
}

// readEntity hides an entity that stands for an invisible character.
func (p *page) readEntity(at int, rest string) {
	if name := entity().FindString(rest); name != "" && printable(html.UnescapeString(name)) == "" {
		p.hide(at, at+len(name), "")
	}
}

func (p *page) readHTML(within span) {
	tags := tagReader{block: true}
	for i := within.start; i < within.end; i++ {
		switch rest := p.source[i:within.end]; rest[0] {
		case '&':
			p.readEntity(i, rest)
		case '<':
			length, leaving := tags.read(rest)
			if length > 0 {
				p.hide(i, i+length, leaving)
				i += length - 1
			} else if strings.HasPrefix(rest, "<!") || strings.HasPrefix(rest, "<?") {
				// A comment left open hides the rest of the page.
				p.hide(i, len(p.source), "")
				return
			}
		}
	}
}
