package text

import (
	"cmp"
	"slices"
	"strings"
	"unicode"

	"github.com/yuin/goldmark/ast"
)

const commandPrefix = "/andon"

// Command is the first "/andon VERB" that starts a line of a comment's own
// text, and so is not quoted, in code or hidden. The verb is in lower case and
// may be empty; the argument is all the rest of the comment.
func Command(comment string) (verb, argument string, ok bool) {
	if !strings.Contains(strings.ToLower(comment), commandPrefix) {
		return "", "", false
	}
	p := readPage(unixLines(comment))
	masked := p.code
	for _, e := range p.hidden {
		masked = append(masked, e.span)
	}
	slices.SortFunc(masked, func(a, b span) int { return cmp.Compare(a.start, b.start) })
	for _, node := range p.blocks {
		if node.Kind() != ast.KindParagraph || node.Parent().Kind() != ast.KindDocument {
			continue
		}
		for _, line := range linesOf(node) {
			rest := strings.TrimLeftFunc(p.source[line.start:], isBlank)
			at := len(p.source) - len(rest)
			for len(masked) > 0 && masked[0].end <= at {
				masked = masked[1:]
			}
			if len(masked) > 0 && masked[0].start <= at {
				continue
			}
			if verb, argument, ok = parseCommand(rest); ok {
				return verb, argument, true
			}
		}
	}
	return "", "", false
}

func parseCommand(s string) (verb, argument string, ok bool) {
	if !hasPrefixFold(s, commandPrefix) {
		return "", "", false
	}
	suffix, rest := firstWord(s[len(commandPrefix):])
	if suffix != "" {
		return "", "", false // a path, or some other program's command
	}
	verb, rest = firstWord(strings.TrimLeftFunc(rest, isBlank))
	return strings.ToLower(verb), strings.TrimSpace(rest), true
}

// firstWord is the word that starts s, less its trailing punctuation.
func firstWord(s string) (word, rest string) {
	const separators = ":,：，"
	end := strings.IndexFunc(s, func(r rune) bool { return unicode.IsSpace(r) || strings.ContainsRune(separators, r) })
	if end < 0 {
		end = len(s)
	}
	word = strings.TrimRightFunc(s[:end], func(r rune) bool { return r != '/' && unicode.IsPunct(r) || invisible(r) })
	return word, strings.TrimLeft(s[end:], separators)
}
