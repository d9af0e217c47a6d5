package workflow

import (
	"strings"
	"testing"
)

func TestMatches(t *testing.T) {
	for patterns, want := range map[string]bool{
		"**": true, "*": false, "andon/*": false, "andon/*/*": true, "andon**": true, "**/1-change": true, "release/**": false,
		"** !andon/**": false, "!andon/** **": true, "andons?/impl/[0-9]+-*": true, "andon/impl/1.change": false, "[": false,
	} {
		if got := Matches(strings.Fields(patterns), "andon/impl/1-change"); got != want {
			t.Errorf("%s: got %t", patterns, got)
		}
	}
	for _, name := range []string{"C++ [linux]", `!a\b?`, "Build (*) / тест"} {
		if pattern := []string{AsPattern(name)}; !Matches(pattern, name) || Matches(pattern, name+"s") {
			t.Errorf("%q does not stand for %q alone", pattern, name)
		}
	}
}
