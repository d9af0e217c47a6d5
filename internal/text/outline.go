package text

import (
	"iter"
	"strings"
	"unicode"
)

// Prose yields each line of a document, and whether it lies outside fenced code.
func Prose(markdown string) iter.Seq2[string, bool] {
	return func(yield func(string, bool) bool) {
		fence := ""
		for line := range strings.Lines(markdown) {
			trimmed, inside := strings.TrimSpace(line), fence != ""
			switch {
			case inside && strings.HasPrefix(trimmed, fence) && strings.Trim(trimmed, fence[:1]) == "":
				fence = ""
			case !inside && (strings.HasPrefix(trimmed, "```") || strings.HasPrefix(trimmed, "~~~")):
				fence = trimmed[:len(trimmed)-len(strings.TrimLeft(trimmed, trimmed[:1]))]
			}
			if !yield(line, !inside && fence == "") {
				return
			}
		}
	}
}

// Tasks yields the text of each task list item, and whether it is ticked.
func Tasks(markdown string) iter.Seq2[string, bool] {
	return func(yield func(string, bool) bool) {
		for line, prose := range Prose(markdown) {
			bullet, rest, _ := strings.Cut(strings.TrimSpace(line), " [")
			isItem := bullet != "" && strings.Trim(bullet, "-*+0123456789.)") == ""
			if prose && isItem && len(rest) > 3 && rest[1:3] == "] " && strings.ContainsAny(rest[:1], " xX") {
				if !yield(strings.TrimSpace(rest[3:]), rest[0] != ' ') {
					return
				}
			}
		}
	}
}

// Words is the letters and digits of a text, in lower case, a word at a time.
func Words(s string) []string {
	return strings.FieldsFunc(strings.ToLower(s), func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) })
}

var paddedRule = lazy(`(?m)^---[ \t]+$`)

// FrontMatter splits a document into the lines between its opening rules, if
// it has them, and the rest.
func FrontMatter(document string) (matter, body string) {
	rest, opened := strings.CutPrefix(paddedRule().ReplaceAllString(strings.ReplaceAll(document, "\r\n", "\n"), "---"), "---\n")
	matter, body, closed := strings.Cut("\n"+rest+"\n", "\n---\n")
	if !opened || !closed {
		return "", document
	}
	return strings.TrimPrefix(matter+"\n", "\n"), strings.TrimSuffix(body, "\n")
}
