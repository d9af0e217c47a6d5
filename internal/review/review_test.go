package review

import (
	"strings"
	"testing"

	"github.com/andon/andon/internal/config"
	"github.com/andon/andon/internal/item"
)

func answer(commit, lens string, review item.Review) item.Call {
	return item.Call{Input: commit, Lens: lens, Review: &review}
}

func TestOnlyItsOwnLensResolvesAFinding(t *testing.T) {
	cfg := config.Default().Review
	hole := item.Finding{Path: "a.go", Line: 1, Title: "Injection", Severity: item.Critical, Confidence: 90}
	h := item.History{
		Scopes:  []item.Scope{{Commit: "one", Lenses: []string{"security"}}, {Commit: "two", Lenses: []string{"security", "smells"}}},
		Reviews: []item.Call{answer("one", "security", item.Review{Findings: []item.Finding{hole}})},
	}
	resolved := item.Review{Resolved: []string{Of("one", h, cfg).Findings[0].ID}}
	if Of("two", h, cfg).Passed() || Of("three", h, cfg).Passed() {
		t.Error("a round with no answers passed")
	}
	h.Reviews = append(h.Reviews, answer("two", "smells", resolved), answer("two", "security", item.Review{}))
	if Of("two", h, cfg).Passed() {
		t.Error("another lens resolved the finding")
	}
	h.Reviews[2] = answer("two", "security", resolved)
	if round := Of("two", h, cfg); !round.Passed() || round.Since != "one" || len(round.Fixed) != 1 {
		t.Errorf("got %+v", round)
	}
}

func TestWhichFindingsAreOne(t *testing.T) {
	first := item.Finding{Path: "a.go", Line: 3, Title: "The error is ignored", Body: "first", Severity: item.Major, Confidence: 85}
	for name, test := range map[string]struct {
		change func(*item.Finding)
		want   string
	}{
		"the surer":           {func(f *item.Finding) { f.Confidence = 95 }, "second"},
		"the less sure":       {func(f *item.Finding) { f.Confidence = 81 }, "first"},
		"the graver":          {func(f *item.Finding) { f.Severity, f.Confidence = item.Critical, 81 }, "second"},
		"surer but minor":     {func(f *item.Finding) { f.Severity, f.Confidence = item.Minor, 99 }, "first"},
		"three words of four": {func(f *item.Finding) { f.Title = "This error is ignored" }, "first"},
		"two words of four":   {func(f *item.Finding) { f.Title = "The lock is leaked" }, "first second"},
		"no words":            {func(f *item.Finding) { f.Title = "???" }, "first second"},
		"another line":        {func(f *item.Finding) { f.Line++ }, "first second"},
		"another file":        {func(f *item.Finding) { f.Path = "b.go" }, "first second"},
		"the deleted line":    {func(f *item.Finding) { f.Deleted = true }, "first second"},
		"at the threshold":    {func(f *item.Finding) { f.Path, f.Confidence = "b.go", 80 }, "first second"},
		"below it":            {func(f *item.Finding) { f.Path, f.Confidence = "b.go", 79 }, "first"},
	} {
		second := first
		second.Body = "second"
		test.change(&second)
		h := item.History{Scopes: []item.Scope{{Commit: "one", Lenses: []string{"bugs", "security"}}}, Reviews: []item.Call{
			answer("one", "bugs", item.Review{Findings: []item.Finding{first}}),
			answer("one", "security", item.Review{Findings: []item.Finding{second}}),
		}}
		var got []string
		for _, finding := range Of("one", h, config.Default().Review).Findings {
			got = append(got, finding.Body)
		}
		if strings.Join(got, " ") != test.want {
			t.Errorf("%s: got %q, want %q", name, got, test.want)
		}
	}
}

func TestAFindingBelowTheThresholdBlocksNothing(t *testing.T) {
	guess := item.Finding{Path: "a.go", Line: 3, Title: "It may crash", Severity: item.Critical, Confidence: 79}
	h := item.History{
		Scopes:  []item.Scope{{Commit: "one", Lenses: []string{"bugs"}}},
		Reviews: []item.Call{answer("one", "bugs", item.Review{Findings: []item.Finding{guess}})},
	}
	if round := Of("one", h, config.Default().Review); !round.Passed() {
		t.Errorf("got %+v", round)
	}
}

func TestDismissingAWordlessFindingDismissesNoOther(t *testing.T) {
	cfg := config.Default().Review
	found := func(commit, title string) item.Call {
		return answer(commit, "bugs", item.Review{Findings: []item.Finding{{Path: "a.go", Line: 3, Title: title, Severity: item.Major, Confidence: 90}}})
	}
	h := item.History{
		Scopes:  []item.Scope{{Commit: "one", Lenses: []string{"bugs"}}, {Commit: "two", Lenses: []string{"bugs"}}},
		Reviews: []item.Call{found("one", ""), found("two", "Injection")},
	}
	h.Dismissals = []item.Signal{{Round: 1, Findings: []string{Of("one", h, cfg).Findings[0].ID}}}
	if left := Of("two", h, cfg).Blockers(); len(left) != 1 || left[0].Title != "Injection" {
		t.Errorf("left %+v", left)
	}
}
