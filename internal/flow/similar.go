package flow

import (
	"cmp"
	"slices"
	"strings"

	"github.com/andon/andon/internal/config"
	"github.com/andon/andon/internal/forge"
	"github.com/andon/andon/internal/item"
	"github.com/andon/andon/internal/text"
)

const (
	// maxKeywords is as many as GitHub's search joins with OR.
	maxKeywords = 6
	maxSimilar  = 5
)

// Keywords are a title's longest words, which are the likeliest to be particular to it.
func Keywords(title string) []string {
	found := slices.Compact(slices.Sorted(slices.Values(text.Words(title))))
	found = slices.DeleteFunc(found, func(word string) bool { return len(word) < 4 })
	slices.SortStableFunc(found, func(a, b string) int { return cmp.Compare(len(b), len(a)) })
	return found[:min(len(found), maxKeywords)]
}

// Closest keeps the earlier issues whose titles share the most keywords, and at least half.
func Closest(issue forge.Issue, matches []forge.Match) []forge.Match {
	keywords := Keywords(issue.Title)
	shared := func(m forge.Match) int {
		theirs := text.Words(m.Title)
		return len(slices.DeleteFunc(slices.Clone(keywords), func(word string) bool { return !slices.Contains(theirs, word) }))
	}
	matches = slices.DeleteFunc(slices.Clone(matches), func(m forge.Match) bool { return m.Number >= issue.Number || shared(m)*2 < len(keywords) })
	slices.SortStableFunc(matches, func(a, b forge.Match) int {
		return cmp.Or(cmp.Compare(shared(b), shared(a)), cmp.Compare(b.Number, a.Number))
	})
	return matches[:min(len(matches), maxSimilar)]
}

// Admit makes other issues fit for a prompt. A stranger's title keeps only the
// keywords that it shares with this one, so it can bring no words of its own.
func Admit(s item.Snapshot, matches []forge.Match, cfg config.Config) []forge.Match {
	keywords := Keywords(s.Issue.Title)
	admitted := slices.Clone(matches)
	for i, match := range admitted {
		if Trusted(match.Author, s.Roles[match.Author.Login], cfg) {
			continue
		}
		masked := text.Words(match.Title)
		for j, word := range masked {
			if !slices.Contains(keywords, word) {
				masked[j] = "…"
			}
		}
		admitted[i].Title = strings.Join(masked, " ")
	}
	return admitted
}
