package app

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/andon/andon/internal/forge"
	"github.com/andon/andon/internal/item"
)

// CopyIssue reads the issue at an address on a forge, as a title and a body
// that has the reporter's and the maintainers' comments. It writes nothing.
func CopyIssue(ctx context.Context, address, kind string, environ Environ) (title, body string, err error) {
	page, _, _ := strings.Cut(address, "#")
	repo, digits, _ := strings.Cut(strings.TrimSuffix(page, "/"), "/issues/")
	number, err := strconv.Atoi(digits)
	if err != nil {
		return "", "", Usage(fmt.Errorf("%q is not the address of an issue; give one such as https://github.com/OWNER/REPO/issues/7", address))
	}
	// An App is seldom installed where the issue is, so the user's own token comes first.
	source, err := locate(ctx, Options{Repo: repo, Forge: kind, Environ: environ.Without(mainApp.variable+clientID, mainApp.variable+privateKey)})
	if err != nil && mainApp.given(environ) {
		source, err = locate(ctx, Options{Repo: repo, Forge: kind, Environ: environ})
	}
	if err != nil {
		return "", "", err
	}
	_, issues, err := source.forge.Issues(ctx, []forge.IssueQuery{{Number: number}})
	if err != nil {
		return "", "", err
	}
	if len(issues) == 0 || issues[0].IsPull {
		return "", "", Usage(fmt.Errorf("there is no issue at %s; check the number", page))
	}
	issue := issues[0]
	parts := []string{issue.Body}
	for _, comment := range issue.Comments {
		if comment.Author.Bot || item.FindMarker(comment.Body).Kind != "" {
			continue
		}
		role := forge.RoleWrite
		if comment.Author != issue.Author {
			// Only those who can push may ask about roles. To anyone else, every commenter is a stranger.
			role, err = source.forge.Role(ctx, comment.Author.Login)
			if _, refused := errors.AsType[*forge.RefusedError](err); err != nil && !refused {
				return "", "", err
			}
		}
		if role >= forge.RoleWrite {
			parts = append(parts, comment.Author.Login+" commented:\n\n"+comment.Body)
		}
	}
	return issue.Title, strings.Join(parts, "\n\n---\n\n"), nil
}
