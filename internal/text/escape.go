package text

import (
	"strings"
	"unicode"
)

var (
	entity     = lazy(`^&#?[0-9A-Za-z]{1,32};`)
	safeEntity = lazy(`^&(?:lt|gt|amp|quot|apos|[mn]dash|hellip|[lr]arr|times|copy|#9[126]|#126);`)
	autolink   = lazy(`^<https?://[^\s<>|` + "`" + `]+>`)
)

// escaper rewrites one line of a paragraph. It copies a code span only where
// no parser could read it otherwise, and escapes every other backtick, so that
// safety does not rest on agreeing with the forge about a hard case. Escapes
// are entities, because a bare URL can swallow a backslash.
type escaper struct {
	table bool // a pipe ends a cell, even in a code span
	cell  bool // the whole line must stay in one cell

	line string
	runs backticks

	inURL, sawAt bool // in the present word
}

func (e escaper) escape(line string) string {
	e.line, e.runs = line, findBackticks(line)
	var out strings.Builder
	i := 0
	switch indent := len(line) - len(strings.TrimLeftFunc(line, isBlank)); {
	case hasPrefixFold(line[indent:], commandPrefix):
		i = indent + 1
		out.WriteString(line[:i] + gap)
	case mayDefineLink(line[indent:]):
		i = indent + 1
		out.WriteString(line[:indent] + "&#91;")
	}
	for i < len(line) {
		replacement, n := e.next(i)
		out.WriteString(replacement)
		i += n
	}
	return out.String()
}

func isBlank(r rune) bool { return r != '\n' && (unicode.IsSpace(r) || invisible(r)) }

// mayDefineLink reports whether a line could start a link or footnote
// definition, which shows nothing and changes the text around it.
func mayDefineLink(line string) bool {
	label, rest, closed := strings.Cut(line, "]")
	return strings.HasPrefix(line, "[") && (!closed || strings.HasSuffix(label, `\`) || strings.HasPrefix(rest, ":"))
}

// next is what to write for the n bytes at i.
func (e *escaper) next(i int) (replacement string, n int) {
	rest := e.line[i:]
	e.inURL = e.inURL || startsURL(rest)
	switch rest[0] {
	case ' ', '\t':
		e.inURL, e.sawAt = false, false
	case '\\':
		return e.backslash(rest)
	case '`':
		return e.codeSpan(i)
	case '@':
		return e.at(i), 1
	case '<':
		if !autolink().MatchString(rest) {
			return "&lt;", 1
		}
	case '&':
		if entity().MatchString(rest) && !safeEntity().MatchString(rest) {
			return "&amp;", 1
		}
	case '!':
		if strings.HasPrefix(rest, "![") {
			return "!" + gap, 1 // the image becomes a link
		}
	case ']':
		if strings.HasPrefix(rest, "](") && !linkTail().MatchString(rest) {
			return "]" + gap, 1
		}
	case '~':
		if n := runLength(rest, '~'); n >= 3 {
			return strings.Repeat("&#126;", n), n
		}
	case '|':
		if e.cell {
			return `\|`, 1
		}
	}
	return rest[:1], 1
}

func (e *escaper) backslash(rest string) (string, int) {
	if len(rest) == 1 {
		return "&#92;", 1
	}
	switch rest[1] {
	case '\\':
		return "&#92;", 2
	case '`':
		return "&#96;", 2
	case '<':
		return "&lt;", 2
	case '&':
		return "&amp;", 2
	case '|':
		return `\|`, 2
	}
	return `\`, 1
}

func (e *escaper) codeSpan(i int) (string, int) {
	n := runLength(e.line[i:], '`')
	end := e.runs.spanEnd(i, n)
	switch {
	case end < 0 || e.inURL || inEmail(e.line, span{i, end}):
		return strings.Repeat("&#96;", n), n
	case e.table:
		return escapePipes(e.line[i:end]), end - i
	}
	return e.line[i:end], end - i
}

func (e *escaper) at(i int) string {
	// Where a link ends, as an email address does at a second @, a mention can start.
	first := !e.sawAt
	e.sawAt = true
	switch {
	case e.inURL:
		return "%40"
	case first && i > 0 && isAlnum(e.line[i-1]), strings.HasPrefix(e.line[i:], "@ "):
		return "@" // an email address, a version, or the word "at"
	}
	return "@" + gap
}
