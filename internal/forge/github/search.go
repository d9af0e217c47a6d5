package github

import (
	"context"
	"strings"

	"github.com/andon/andon/internal/forge"
)

// GitHub refuses a search with more than five operators or 256 characters of text.
const (
	maxSearchWords = 6
	maxSearchWord  = 36
)

// Search gives GitHub's best matches for the first few words. It uses GraphQL,
// as REST allows only thirty searches a minute.
func (f *Forge) Search(ctx context.Context, words []string) ([]forge.Match, error) {
	var terms []string
	for _, word := range words {
		// Quoted, a word cannot be an operator or a qualifier.
		word = strings.TrimSpace(strings.NewReplacer(`"`, " ", `\`, " ").Replace(word))
		if word != "" && len(word) <= maxSearchWord && len(terms) < maxSearchWords {
			terms = append(terms, `"`+word+`"`)
		}
	}
	if len(terms) == 0 {
		return nil, nil
	}
	// Search alone does not follow a rename.
	name := f.name()
	if now := f.known.fullName.Load(); now != nil {
		name = *now
	}
	o := newOperation("query Search")
	o.add("search(type: ISSUE, first: 30, query: %s) { nodes { ... on Issue { number title state repository { nameWithOwner } author %s } } }",
		o.text("repo:"+name+" is:issue in:title "+strings.Join(terms, " OR ")), actorFields)
	var data struct {
		Search page[struct {
			itemNode
			Repository struct{ NameWithOwner string }
		}]
	}
	if err := f.query(ctx, o, &data); err != nil {
		return nil, f.explain("search the issues of "+name, readsIssues, err)
	}
	var matches []forge.Match
	for _, issue := range data.Search.Nodes {
		// In GitHub's newer syntax an OR reaches beyond the qualifiers.
		if fold(issue.Repository.NameWithOwner) == fold(name) {
			matches = append(matches, forge.Match{Number: issue.Number, Title: issue.Title, Author: issue.Author.actor(), Open: issue.State == "OPEN"})
		}
	}
	return matches, nil
}
