package secret

import (
	"math"
	"slices"
	"strings"
)

// findByPath applies the rules that go by a file's name alone.
func findByPath(path string) []Leak {
	set := defaultRules()
	var leaks []Leak
	for _, r := range set.Rules {
		if r.Regex == nil && r.Path.matches(path) && !anyMatches(set.Allowlist.Paths, path) {
			leaks = append(leaks, Leak{r.ID, 1})
		}
	}
	return leaks
}

// findByRules applies the rules to text, which is in no file if path is "".
func findByRules(path, text string) []match {
	set, lower := defaultRules(), lowerASCII(text)
	var matches []match
	for _, r := range set.Rules {
		if r.Regex == nil || !r.hasKeyword(lower) || r.Path != nil && !r.Path.matches(path) {
			continue
		}
		for _, region := range r.regions(lower) {
			for _, groups := range r.Regex.compiled().FindAllStringSubmatchIndex(text[region.start:region.end], -1) {
				from, to := r.secretIn(groups)
				m := match{r.ID, region.start + from, region.start + to}
				whole := match{r.ID, region.start + groups[0], region.start + groups[1]}
				c := candidate{path, lineAround(text, whole), strings.Trim(text[whole.start:whole.end], "\n"), text[m.start:m.end]}
				if r.accepts(c) && !set.Allowlist.allows(c) {
					matches = append(matches, m)
				}
			}
		}
	}
	return matches
}

// lowerASCII, unlike strings.ToLower, moves no byte.
func lowerASCII(s string) string {
	lower := []byte(s)
	for i, c := range lower {
		if 'A' <= c && c <= 'Z' {
			lower[i] = c + 'a' - 'A'
		}
	}
	return string(lower)
}

func (r *rule) hasKeyword(lower string) bool {
	return len(r.Keywords) == 0 || slices.ContainsFunc(r.Keywords, func(k string) bool { return strings.Contains(lower, k) })
}

// assignment starts the patterns of the form NAME = VALUE, which are by far
// the slowest, and which have their keyword in NAME.
const assignment = `(?i)[\w.-]{0,50}?`

// regions are the parts of a text in which the rule could match. For an
// assignment, those are the lines on which an operator follows a keyword.
func (r *rule) regions(lower string) []match {
	const (
		toOperator = 64 // from the keyword: the rest of the name, and padding
		toValue    = 16 // from the operator
	)
	// "$)|" ends an assignment that is only one of a pattern's alternatives.
	if !strings.HasPrefix(r.Regex.source, assignment) || strings.Contains(r.Regex.source, "$)|") {
		return []match{{end: len(lower)}}
	}
	var hits []int
	for _, keyword := range r.Keywords {
		hits = append(hits, occurrences(lower, keyword)...)
	}
	slices.Sort(hits)
	var regions []match
	end := 0
	for _, hit := range hits {
		operator := strings.LastIndexAny(lower[hit:min(len(lower), hit+toOperator)], "=>:|,")
		value := min(len(lower), hit+operator+toValue)
		if operator < 0 || value < end {
			continue
		}
		if hit >= end {
			regions = append(regions, match{start: end + strings.LastIndexByte(lower[end:hit], '\n') + 1})
		}
		end = len(lower)
		if i := strings.IndexByte(lower[value:], '\n'); i >= 0 {
			end = value + i + 1
		}
		regions[len(regions)-1].end = end
	}
	return regions
}

// secretIn is the group that the rule names, or else the first with anything
// in it, or else the whole match.
func (r *rule) secretIn(groups []int) (start, end int) {
	for i := max(r.SecretGroup, 1); 2*i < len(groups); i++ {
		if groups[2*i] < groups[2*i+1] {
			return groups[2*i], groups[2*i+1]
		}
	}
	return groups[0], groups[1]
}

// lineAround is the line of a match, or in a very long line its neighbourhood.
func lineAround(text string, m match) string {
	const reach = 256
	before, after := text[max(0, m.start-reach):m.start], text[m.end-1:min(len(text), m.end+reach)]
	after, _, _ = strings.Cut(after, "\n")
	return before[strings.LastIndexByte(before, '\n')+1:] + text[m.start:m.end-1] + after
}

// identifier is a git object name, a content hash or a UUID.
var identifier = lazy(`^(?:[0-9a-f]{40}|[0-9a-f]{64}|sha(?:1|256|384|512)-[\w+/=]+|(?i:[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}))\.?$`)

func (r *rule) accepts(c candidate) bool {
	if r.Entropy > 0 && entropy(c.secret) <= r.Entropy {
		return false
	}
	// These two rules would take any hash near a common word for a secret. The
	// others want their vendor's name directly before it. h1: is go.sum's.
	if (r.ID == "generic-api-key" || r.ID == "sourcegraph-access-token") && (identifier.matches(c.secret) || strings.Contains(c.match, " h1:"+c.secret)) {
		return false
	}
	return !slices.ContainsFunc(r.Allowlists, func(a allowlist) bool { return a.allows(c) })
}

// entropy is Shannon's, in bits per byte.
func entropy(s string) float64 {
	var counts [256]int
	for i := range len(s) {
		counts[s[i]]++
	}
	bits := 0.0
	for _, n := range counts {
		if n > 0 {
			p := float64(n) / float64(len(s))
			bits -= p * math.Log2(p)
		}
	}
	return bits
}

const keyHeaderEnd = "PRIVATE KEY"

var openKey = lazy(`-----BEGIN[ A-Z0-9]* PRIVATE KEY(?: BLOCK)?-----(?:(?:\s|\\[nr])+[A-Za-z0-9+/=]{20,})+`)

// findOpenKeys finds private keys whose last line has been cut off, as it may
// be in a log. gitleaks knows only whole ones.
func findOpenKeys(text string) []match {
	if !strings.Contains(text, keyHeaderEnd) {
		return nil
	}
	var matches []match
	for _, at := range openKey.compiled().FindAllStringIndex(text, -1) {
		matches = append(matches, match{"private-key", at[0], at[1]})
	}
	return matches
}
