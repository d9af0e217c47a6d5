package github

import (
	"context"
	"net/http"
	"strings"

	rest "github.com/google/go-github/v93/github"

	"github.com/andon/andon/internal/forge"
)

// Search gives the first page of GitHub's best matches.
func (f *Forge) Search(ctx context.Context, words []string) ([]forge.Match, error) {
	query := "repo:" + f.name() + ` is:issue in:title "` + strings.Join(words, `" OR "`) + `"`
	var found *rest.IssuesSearchResult
	err := f.read(ctx, func() (response *rest.Response, err error) {
		found, response, err = f.client.Search.Issues(ctx, query, nil)
		return response, err
	})
	if err != nil {
		return nil, f.explain("search the issues of "+f.name(), readsIssues, err)
	}
	var matches []forge.Match
	for _, issue := range found.Issues {
		author := forge.Actor{Login: issue.GetUser().GetLogin(), Bot: issue.GetUser().GetType() == "Bot"}
		matches = append(matches, forge.Match{Number: issue.GetNumber(), Title: issue.GetTitle(), Author: author, Open: issue.GetState() == "open"})
	}
	return matches, nil
}

// InTeam asks for a person's membership.
func (f *Forge) InTeam(ctx context.Context, team, login string) (bool, error) {
	organization, slug, qualified := strings.Cut(team, "/")
	if !qualified {
		organization, slug = f.opts.Owner, team
	}
	var membership *rest.Membership
	err := f.read(ctx, func() (response *rest.Response, err error) {
		membership, response, err = f.client.Teams.GetTeamMembershipBySlug(ctx, organization, slug, login)
		return response, err
	})
	if err != nil && !answered(err, http.StatusNotFound) {
		return false, f.explain("read the team "+team, readsMetadata, err)
	}
	return membership.GetState() == "active", nil
}
