package secret

import (
	"slices"
	"strings"
	"testing"
	"unicode"

	"github.com/zricethezav/gitleaks/v8/detect"
	"pgregory.net/rapid"
)

// ascii undoes the generator's liking for the Kelvin sign as a K, and the like.
func ascii(r rune) rune {
	for range 3 {
		if r > unicode.MaxASCII {
			r = unicode.SimpleFold(r)
		}
	}
	if r > unicode.MaxASCII {
		return 'a' + r%26
	}
	return r
}

// Each rule's own pattern makes up the samples, so a new release's rules are
// covered as they come.
func TestRulesAgreeWithGitleaks(t *testing.T) {
	detector, err := detect.NewDetectorDefaultConfig()
	if err != nil {
		t.Fatal(err)
	}
	if ours, theirs := len(defaultRules().Rules), len(detector.Config.Rules); ours != theirs {
		t.Fatalf("read %d rules of %d", ours, theirs)
	}
	fired := map[string]bool{}
	for _, r := range defaultRules().Rules {
		if r.Regex == nil {
			continue
		}
		samples := rapid.StringMatching(r.Regex.source)
		for seed := range 5 {
			text := r.Keywords[0] + "\n\n" + strings.Map(ascii, samples.Example(seed)) + "\nlast line\n"
			var ours, theirs []string
			for _, m := range findByRules("", text) {
				ours, fired[m.rule] = append(ours, m.rule+" "+strings.Trim(text[m.start:m.end], "\n")), true
			}
			for _, f := range detector.DetectString(text) {
				theirs = append(theirs, f.RuleID+" "+f.Secret)
				if !slices.Contains(ours, theirs[len(theirs)-1]) && !identifier.matches(f.Secret) {
					t.Errorf("%q: missed %s %q", text, f.RuleID, f.Secret)
				}
			}
			// gitleaks drops a generic finding where a vendor's rule found the same.
			for _, found := range ours {
				if !slices.Contains(theirs, found) && (len(theirs) == 0 || !strings.HasPrefix(found, "generic-")) {
					t.Errorf("%q: gitleaks does not find %q", text, found)
				}
			}
		}
	}
	if len(fired) < 150 {
		t.Errorf("the samples tried only %d rules", len(fired))
	}
}
