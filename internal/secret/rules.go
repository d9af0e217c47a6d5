package secret

import (
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/pelletier/go-toml/v2"
	gitleaks "github.com/zricethezav/gitleaks/v8/config"
)

// ruleSet is the rule file that gitleaks' module embeds. Its own detector
// compiles every rule before the first scan, and its imports slow the start of
// every run, so the rules are applied here, each compiled when first needed.
// A test holds the results to the detector's.
type ruleSet struct {
	Title, MinVersion string
	Allowlist         allowlist
	Rules             []*rule
}

type rule struct {
	ID, Description string
	Regex, Path     *pattern
	SecretGroup     int
	Entropy         float64
	Keywords        []string
	Allowlists      []allowlist
}

type allowlist struct {
	Description    string
	Condition      string // "AND", or else any one test is enough
	RegexTarget    string // "match", "line", or else the secret
	Paths, Regexes []*pattern
	StopWords      []string
}

var defaultRules = sync.OnceValue(func() *ruleSet {
	var set ruleSet
	// A newer file with a key that is unknown here must fail the tests, not
	// quietly lose its meaning.
	if err := toml.NewDecoder(strings.NewReader(gitleaks.DefaultConfig)).DisallowUnknownFields().Decode(&set); err != nil {
		panic("read the embedded gitleaks rules: " + err.Error())
	}
	return &set
})

// pattern is a regular expression that is compiled when first used.
type pattern struct {
	source   string
	compiled func() *regexp.Regexp
}

func lazy(source string) *pattern {
	return &pattern{source, sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(source) })}
}

func (p *pattern) UnmarshalText(source []byte) error {
	*p = *lazy(string(source))
	return nil
}

func (p *pattern) matches(s string) bool { return s != "" && p.compiled().MatchString(s) }

func anyMatches(patterns []*pattern, s string) bool {
	return slices.ContainsFunc(patterns, func(p *pattern) bool { return p.matches(s) })
}

// candidate is what a rule's pattern matched.
type candidate struct{ path, line, match, secret string }

func (a allowlist) allows(c candidate) bool {
	target, lower := c.secret, strings.ToLower(c.secret)
	switch a.RegexTarget {
	case "match":
		target = c.match
	case "line":
		target = c.line
	}
	stopped := slices.ContainsFunc(a.StopWords, func(word string) bool { return strings.Contains(lower, word) })
	if a.Condition == "AND" {
		return (len(a.StopWords) == 0 || stopped) &&
			(len(a.Paths) == 0 || anyMatches(a.Paths, c.path)) &&
			(len(a.Regexes) == 0 || anyMatches(a.Regexes, target))
	}
	return stopped || anyMatches(a.Paths, c.path) || anyMatches(a.Regexes, target)
}
