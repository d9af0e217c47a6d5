package review

import (
	"testing"

	"github.com/andon/andon/internal/config"
	"github.com/andon/andon/internal/item"
)

func TestOnlyItsOwnLensResolvesAFinding(t *testing.T) {
	cfg := config.Default().Review
	answer := func(commit, lens string, review item.Review) item.Call {
		return item.Call{Input: commit, Lens: lens, Review: &review}
	}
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
