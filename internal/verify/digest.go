package verify

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"sync"
)

// digest reads a command's output for how it failed.
//
// Equal fingerprints make Andon blame the base and stop, whereas unequal ones
// cost one more attempt. So where there is doubt, a line counts.
type digest struct {
	excerpt excerpt
	// failures holds the hash of each distinct failure line.
	failures map[[sha256.Size]byte]struct{}
	// A failure's detail follows its heading: indented under it, or in the next
	// few lines.
	open            bool
	indent, context int
}

const (
	maxFailures  = 50_000
	contextLines = 3
)

type patterns struct {
	failure, passing, noise *regexp.Regexp
	volatile                []replacement
}

type replacement struct {
	pattern *regexp.Regexp
	with    string
}

// compiled is lazy so that Andon does not pay for it at each start.
var compiled = sync.OnceValue(func() patterns {
	re := regexp.MustCompile
	return patterns{
		failure: re(`^(not ok\b|E  |[✖✗✕×●❯] |\d+\) |Traceback |(left|right): |[-+] |\S+\.\w+:\d+(:\d+)?: )` +
			`|(?i:\b(fail(s|ed|ure|ures|ing)?|errors?|fatal|panic(ked)?|expected|received|actual|assert\w*|not found)\b)|\w(Error|Exception)\b|\*\*\* `),
		// A test that passes may have "error" in its name.
		passing: re(`^(ok\b|[✔✓√▶] |PASS\b|--- (PASS|SKIP)|=== [A-Z]+ |# Subtest|\? )|\.\.\. (ok|ignored|skipped.*)$| PASSED\b`),
		// Totals, progress, stack frames and quoted source move with unrelated edits.
		noise: re(`^([#ℹ] (tests|suites|pass|fail|cancelled|skipped|todo|duration_ms) |1\.\.\d|Ran \d+ test|(Tests|Test Suites|Test Files):? +\d` +
			`|at |goroutine \d|created by |\S+\.go:\d+ \+0x|(async )?([\w.<>]+ \()?node:|>? *\d+ *\||go: downloading |[-=_^~ ]*$|\S+\.py [.FEsxX]+ |[.FEsxX]+( +\[ *\d+%\])?$)`),
		volatile: []replacement{
			{re(`\d{4}[-/]\d\d[-/]\d\d[T ]\d\d[:_]\d\d[:_]\d\d([.,_]\d+)?Z?`), "TIME"},
			// Only where runners print durations: "got 2s" is an asserted value.
			{re(`\(\d[\d.]* ?m?s\)|(\t|\bin |\bafter |\btook )\d[\d.hm]* ?[mµn]?s\b| \(\d+:\d\d:\d\d\)| \d+ms$|duration_ms:? [\d.]+`), ""},
			{re(`(\.[A-Za-z]\w*|[Mm]akefile)(:\d+)+`), "$1"},
			{re(`(\.[A-Za-z]\w*)\(\d+,\d+\)`), "$1"},
			{re(`, line \d+|^\d+:\d+ `), ""},
			{re(`^(not ok )\d+|^\d+\) |(thread '[^']*') \(\d+\)`), "$1$2"},
			{re(`0x[0-9a-f]{9,}|\+0x[0-9a-f]+`), "ADDRESS"},
			{re(`(localhost|127\.0\.0\.1|\[::1\]):\d+`), "$1"},
			{re(`(/private)?/(var/)?(tmp|folders)/[^\s'":)]+`), "TEMP"},
			{re(`,? ?\b\d+ (passed|passing|skipped|ignored|deselected|warnings?|filtered out|total)\b|, skipped=\d+`), ""},
			{re(`([=_-]){3,}`), "$1"},
			{re(`\s+`), " "},
		},
	}
})

func (d *digest) add(line string) {
	text := strings.TrimLeft(line, " \t")
	indent := len(line) - len(text)
	detail := d.open && (text == "" || indent > d.indent)
	heading := !detail && mayFail(text) && compiled().failure.MatchString(text)
	if (heading || detail) && compiled().passing.MatchString(text) {
		heading, detail = false, false
	}
	switch {
	case heading:
		d.open, d.indent, d.context = true, indent, contextLines
	case !detail:
		d.open = false
		d.context--
	}
	d.excerpt.add(line, heading || detail || d.context >= 0 && len(d.failures) > 0)
	if (heading || detail) && len(d.failures) < maxFailures && !compiled().noise.MatchString(text) {
		if d.failures == nil {
			d.failures = map[[sha256.Size]byte]struct{}{}
		}
		d.failures[sha256.Sum256([]byte(normalise(text)))] = struct{}{}
	}
}

// mayFail spares most lines the failure pattern, which is slow enough to hold
// up a talkative test suite.
func mayFail(text string) bool {
	lower := strings.ToLower(text)
	first, _, _ := strings.Cut(text, " ")
	return len(first) <= 3 || strings.HasSuffix(first, ":") || slices.ContainsFunc(
		[]string{"fail", "error", "fatal", "panic", "expected", "received", "actual", "assert", "not found", "exception", "traceback", "***"},
		func(word string) bool { return strings.Contains(lower, word) })
}

func normalise(text string) string {
	for _, r := range compiled().volatile {
		text = r.pattern.ReplaceAllString(text, r.with)
	}
	return strings.TrimSpace(text)
}

// fingerprint is the same for the same failures in any order.
func (d *digest) fingerprint(ending string) string {
	sum := sha256.New()
	fmt.Fprintln(sum, ending)
	for _, hash := range slices.SortedFunc(maps.Keys(d.failures), func(a, b [sha256.Size]byte) int { return slices.Compare(a[:], b[:]) }) {
		sum.Write(hash[:])
	}
	if len(d.failures) == 0 {
		// No line looks like a failure, so any of them may be it.
		for _, line := range d.excerpt.tail {
			fmt.Fprintln(sum, normalise(line.text))
		}
	}
	return hex.EncodeToString(sum.Sum(nil)[:8])
}
