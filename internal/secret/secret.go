// Package secret keeps credentials out of everything that Andon publishes:
// those that it holds, and whatever gitleaks' default rules recognise.
package secret

import (
	"bytes"
	"cmp"
	"slices"
	"strings"
	"sync"
)

const (
	redacted = "[redacted]"
	waiver   = "gitleaks:allow"
)

// HeldRule is the Rule of a Leak of one of Andon's own credentials.
const HeldRule = "held-credential"

// Scanner finds and redacts secrets. It is safe for concurrent use.
type Scanner struct {
	fixed func() []string

	mu       sync.Mutex
	passing  []passing
	followed []*Scanner
}

// New is a Scanner that also knows the held credentials. Any shorter than
// eight bytes is ignored, since it would match ordinary text.
func New(held []string) *Scanner {
	held = slices.Clone(held)
	return &Scanner{fixed: sync.OnceValue(func() []string { return formsOf(held) })}
}

// Leak says where a secret is, and never what it is.
type Leak struct {
	Rule string
	Line int // counted from 1 in the content that was scanned
}

// match is the bytes of one secret.
type match struct {
	rule       string
	start, end int
}

// Redact is s with each secret replaced by "[redacted]".
func (s *Scanner) Redact(text string) string {
	return redact(text, s.matches(text))
}

// matches is everything to redact in text, in order.
func (s *Scanner) matches(text string) []match {
	return sorted(slices.Concat(findHeld(s.forms(), text), findByRules("", text), findOpenKeys(text)))
}

func redact(text string, matches []match) string {
	var out strings.Builder
	done := 0
	for _, m := range matches {
		if m.start >= done {
			out.WriteString(text[done:m.start])
			out.WriteString(redacted)
		}
		done = max(done, m.end)
	}
	return out.String() + text[done:]
}

// Find is the leaks in the lines that a change adds to the file at path, in
// order. Binary content is searched for held credentials only. A gitleaks:allow
// comment on a line waives gitleaks' rules there, but never a held credential.
func (s *Scanner) Find(path string, content []byte) []Leak {
	text := string(content)
	matches := findHeld(s.forms(), text)
	if !isBinary(content) {
		matches = append(matches, findByRules(path, text)...)
	}
	leaks := findByPath(path)
	if len(matches) == 0 {
		return leaks
	}
	lines := strings.SplitAfter(text, "\n")
	line, end, waived := 0, 0, false
	seen := map[Leak]bool{}
	for _, m := range sorted(matches) {
		for ; end <= m.start; line++ {
			end, waived = end+len(lines[line]), strings.Contains(lines[line], waiver)
		}
		if leak := (Leak{m.rule, line}); !seen[leak] && (m.rule == HeldRule || !waived) {
			leaks, seen[leak] = append(leaks, leak), true
		}
	}
	return leaks
}

// isBinary is git's own test.
func isBinary(content []byte) bool {
	return bytes.IndexByte(content[:min(len(content), 8000)], 0) >= 0
}

func sorted(matches []match) []match {
	slices.SortStableFunc(matches, func(a, b match) int { return cmp.Compare(a.start, b.start) })
	return matches
}

// occurrences is where each copy of word in text starts.
func occurrences(text, word string) []int {
	var starts []int
	for from := 0; ; {
		i := strings.Index(text[from:], word)
		if i < 0 {
			return starts
		}
		starts = append(starts, from+i)
		from += i + len(word)
	}
}
