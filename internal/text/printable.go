package text

import (
	"strings"
	"unicode"
	"unicode/utf8"
)

// escapeSequence is a control sequence, a terminated string such as a title or
// a hyperlink, or a short escape.
var escapeSequence = lazy(`\x1b(?:\[[0-?]*[ -/]*[@-~]|[\]PX^_][^\x07\x1b\n]*(?:\x07|\x1b\\)|[ -/]*[0-~])`)

// Terminal is text that can be printed to a terminal or to an Actions log.
func Terminal(untrusted string) string {
	var out strings.Builder
	// A runner finds ##[ anywhere in a line, and :: after any white space. The
	// break is a real space because its comparison may skip zero-width ones.
	for line := range strings.Lines(strings.ReplaceAll(printable(untrusted), "##[", "## [")) {
		if strings.HasPrefix(strings.TrimSpace(line), "::") {
			line = strings.Replace(line, "::", ": :", 1)
		}
		out.WriteString(line)
	}
	return out.String()
}

// printable is s as valid UTF-8 without escape sequences, control characters
// other than newline and tab, or characters that show nothing.
func printable(s string) string {
	s = unixLines(strings.ToValidUTF8(s, "\ufffd"))
	if strings.Contains(s, "\x1b") {
		s = escapeSequence().ReplaceAllString(s, "")
	}
	var out strings.Builder
	out.Grow(len(s))
	var last rune
	for s != "" {
		r, size := utf8.DecodeRuneInString(s)
		switch {
		case r == '\f' || r == '\v' || r == '\u0085' || r == '\u2028' || r == '\u2029':
			out.WriteByte('\n')
			last = '\n'
		case r == blackFlag:
			size += flagTags(s[size:])
			fallthrough
		case !invisible(r) || shapes(last, r):
			out.WriteString(s[:size])
			last = r
		}
		s = s[size:]
	}
	return out.String()
}

func invisible(r rune) bool {
	if r < utf8.RuneSelf {
		return r < ' ' && r != '\n' && r != '\t' || r == 0x7f
	}
	return unicode.In(r, unicode.Cc, unicode.Cf, unicode.Variation_Selector, unicode.Other_Default_Ignorable_Code_Point) &&
		!unicode.Is(unicode.Prepended_Concatenation_Mark, r)
}

// shapes reports whether the invisible r is part of how last is written. One
// is let through at a time, since a run of them can spell a message.
func shapes(last, r rune) bool {
	const emojiStyle = '\ufe0f'
	switch {
	case last == emojiStyle:
		return r == '\u200d'
	case invisible(last):
		return false
	case r == emojiStyle || r == '\ufe0e':
		return last >= utf8.RuneSelf && !unicode.IsSpace(last) || strings.ContainsRune("#*0123456789", last)
	case r == '\u200c' || r == '\u200d':
		return last >= utf8.RuneSelf && unicode.In(last, unicode.L, unicode.M, unicode.S, unicode.Nd) && !unicode.Is(unicode.Latin, last)
	case r == '\u200b':
		return unicode.In(last, unicode.Thai, unicode.Lao, unicode.Khmer, unicode.Myanmar)
	case r == '\u180e' || unicode.Is(unicode.Variation_Selector, r):
		return unicode.In(last, unicode.Han, unicode.Mongolian, unicode.Myanmar)
	}
	return false
}

const blackFlag = '\U0001F3F4'

// flagTags is the length of the tag characters at the start of s that turn a
// black flag into England's, Scotland's or Wales's. They have no other use.
func flagTags(s string) int {
	for _, region := range []string{"gbeng", "gbsct", "gbwls"} {
		tags := strings.Map(func(r rune) rune { return 0xE0000 + r }, region+"\x7f")
		if strings.HasPrefix(s, tags) {
			return len(tags)
		}
	}
	return 0
}
