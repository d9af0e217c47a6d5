// Package text keeps the words of users and models from being taken as
// anything else: a mention, a command, markup or a terminal's control codes.
// It is pure, and every function takes time in proportion to its input.
package text

import (
	"bytes"
	"crypto/sha256"
	"errors"
	"fmt"
	"regexp"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"

	"github.com/agnivade/levenshtein"
	utf "golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
	"golang.org/x/text/unicode/norm"
)

// lazy puts off compiling a pattern, which most runs never need.
func lazy(pattern string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(pattern) })
}

// Decode is the text of a file in UTF-8, or in UTF-16 with a byte order mark,
// with every line ending as "\n".
func Decode(raw []byte) (string, error) {
	data, _, err := transform.Bytes(utf.BOMOverride(transform.Nop), raw)
	if err != nil {
		return "", fmt.Errorf("%w; save the file as UTF-8", err)
	}
	if bytes.IndexByte(data, 0) >= 0 {
		return "", errors.New("not UTF-8 text (it has NUL bytes); save the file as UTF-8")
	}
	s, number := unixLines(string(data)), 0
	for line := range strings.Lines(s) {
		if number++; !utf8.ValidString(line) {
			return "", fmt.Errorf("line %d is not valid UTF-8; save the file as UTF-8", number)
		}
	}
	return s, nil
}

func unixLines(s string) string {
	return strings.ReplaceAll(strings.ReplaceAll(s, "\r\n", "\n"), "\r", "\n")
}

func oneLine(s string) string {
	return strings.Join(strings.Fields(printable(s)), " ")
}

// Line is s on one line of at most maxRunes characters, the ellipsis included.
func Line(s string, maxRunes int) string {
	if maxRunes <= 0 {
		return ""
	}
	s = oneLine(s)
	if utf8.RuneCountInString(s) <= maxRunes {
		return s
	}
	return strings.TrimRight(string([]rune(s)[:maxRunes-1]), " ") + "…"
}

// Cut is the start of s in at most maxBytes bytes, the notice included. A
// limit too small for the notice leaves it out.
func Cut(s string, maxBytes int) string {
	if len(s) <= maxBytes {
		return s
	}
	notice := fmt.Sprintf("\n… (cut from %d bytes)", len(s))
	if len(notice) > maxBytes {
		notice = ""
	}
	end := max(maxBytes-len(notice), 0)
	for end > 0 && !utf8.RuneStart(s[end]) {
		end--
	}
	return s[:end] + notice
}

// Fence marks data off from the rest of a prompt. To close the fence, the data
// would have to contain its own hash.
func Fence(label, untrusted string) string {
	sum := sha256.Sum256([]byte(untrusted))
	tag := fmt.Sprintf("%s-%x", label, sum[:8])
	return "<" + tag + ">\n" + strings.TrimSuffix(untrusted, "\n") + "\n</" + tag + ">"
}

// Slug is a title's first five words as part of a branch or file name.
func Slug(title string) string {
	const maxWords, maxLength = 5, 40
	// These letters have no decomposition into a base and an accent.
	spelled := strings.NewReplacer("ß", "ss", "æ", "ae", "œ", "oe", "ø", "o", "ł", "l", "đ", "d", "ð", "d", "þ", "th", "ı", "i")
	folded := strings.Map(func(r rune) rune {
		switch {
		case r < utf8.RuneSelf && isAlnum(byte(r)):
			return r
		case r == '\'' || r == '’' || unicode.In(r, unicode.Mn, unicode.Cf):
			return -1
		}
		return ' '
	}, spelled.Replace(strings.ToLower(norm.NFKD.String(title))))
	words := strings.Fields(folded)
	if len(words) == 0 {
		return "issue"
	}
	slug := strings.Join(words[:min(len(words), maxWords)], "-")
	return strings.TrimRight(slug[:min(len(slug), maxLength)], "-")
}

// Nearest is the known word that word is most likely a slip for, or "".
func Nearest(word string, known []string) string {
	word = strings.ToLower(word)
	length := utf8.RuneCountInString(word)
	// Two swapped letters count as two edits, which even a short word is allowed.
	nearest, limit := "", max(min(2, length/2), length/3)
	for _, candidate := range known {
		if length > 2*len(candidate) {
			continue
		}
		if distance := levenshtein.ComputeDistance(word, strings.ToLower(candidate)); distance <= limit {
			nearest, limit = candidate, distance-1
		}
	}
	return nearest
}

func isAlnum(c byte) bool {
	return 'a' <= c && c <= 'z' || 'A' <= c && c <= 'Z' || '0' <= c && c <= '9'
}

func hasPrefixFold(s, prefix string) bool {
	return len(s) >= len(prefix) && strings.EqualFold(s[:len(prefix)], prefix)
}
