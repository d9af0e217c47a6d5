package hub

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode"
)

// titleSearch is the one form of search that is simulated.
var titleSearch = regexp.MustCompile(`^repo:(\S+) is:issue in:title ("[^"]+"(?: OR "[^"]+")*)$`)

func tokens(text string) string {
	words := strings.FieldsFunc(strings.ToLower(text), func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) })
	return " " + strings.Join(words, " ") + " "
}

// search matches whole words, and puts first the titles that have the most.
func (v *view) search(a *args) any {
	query := a.string("query")
	parts := titleSearch.FindStringSubmatch(query)
	if parts == nil || a.string("type") != "ISSUE" {
		return fmt.Errorf("for %q %w", query, errUnserved)
	}
	terms := strings.Split(parts[2], `" OR "`)
	if len(terms) > 6 || len(parts[2]) > 256 {
		return invalid("The search is longer than 256 characters, or has more than five AND, OR or NOT operators.")
	}
	scores := map[*Issue]int{}
	// A former name finds nothing.
	searchable := sameName(parts[1])(v.hub.fullName()) && v.hub.visibleTo(v.actor)
	found := v.where(func(i *Issue) bool {
		title := tokens(i.Title)
		for _, term := range terms {
			if strings.Contains(title, tokens(term)) {
				scores[i]++
			}
		}
		return searchable && i.Pull == nil && scores[i] > 0
	})
	slices.SortStableFunc(found, func(a, b *Issue) int { return scores[b] - scores[a] })
	return connection("SearchResultItem", a, found, v.item)
}
