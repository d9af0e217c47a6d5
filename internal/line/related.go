package line

import (
	"context"
	"fmt"
	"io/fs"
	"path"
	"strings"

	"github.com/andon/andon/internal/flow"
	"github.com/andon/andon/internal/forge"
	"github.com/andon/andon/internal/text"
)

// similar finds the issues that this one may repeat. Triage can do without
// them, so a search that fails is no reason to stop.
func (s *session) similar(ctx context.Context) []forge.Match {
	snapshot := s.seen.snapshot
	words := flow.Keywords(snapshot.Issue.Title)
	if len(words) == 0 {
		return nil
	}
	found, _ := s.line.Forge.Search(ctx, words)
	found = flow.Closest(snapshot.Issue, found)
	for _, match := range found {
		if _, known := snapshot.Roles[match.Author.Login]; !known && !match.Author.Bot && match.Author.Login != "" {
			snapshot.Roles[match.Author.Login], _ = s.line.role(ctx, match.Author.Login, s.config())
		}
	}
	for i := range found {
		found[i].Title = s.redact(found[i].Title)
	}
	return flow.Admit(snapshot, found, s.config())
}

// closedNumber is the issue of this repository's that someone else's pull request closes, or 0.
func closedNumber(pull forge.Issue) int {
	return text.LastClosed(pull.Body, path.Dir(path.Dir(pull.URL)))
}

// closedIssue is what someone else's pull request is meant to do, if a trusted
// person wrote it. A review can do without.
func (s *session) closedIssue(ctx context.Context) []flow.Remark {
	number := closedNumber(s.seen.snapshot.Issue)
	if number == 0 {
		return nil
	}
	_, issues, _ := s.line.Forge.Issues(ctx, []forge.IssueQuery{{Number: number}})
	if len(issues) == 0 || issues[0].IsPull {
		return nil
	}
	issue := issues[0]
	if role, err := s.line.role(ctx, issue.Author.Login, s.config()); err != nil || !flow.Trusted(issue.Author, role, s.config()) {
		return nil
	}
	return []flow.Remark{{Author: issue.Author.Login, Text: fmt.Sprintf("This is meant to close issue #%d, %s\n\n%s", number, issue.Title, issue.Body)}}
}

// closedDocuments are the spec and plan that were merged for the issue which
// someone else's pull request closes.
func (s *session) closedDocuments(ctx context.Context) []string {
	number := closedNumber(s.seen.snapshot.Issue)
	if number == 0 {
		return nil
	}
	base, folders := s.line.Mirror.FS(ctx, s.seen.snapshot.BaseCommit), s.config().Documents
	var found []string
	for _, folder := range []string{folders.Specs, folders.Plans} {
		entries, _ := fs.ReadDir(base, path.Clean(folder))
		for _, entry := range entries {
			if name := entry.Name(); !entry.IsDir() && strings.HasPrefix(name, fmt.Sprint(number, "-")) && path.Ext(name) == ".md" {
				found = append(found, path.Join(folder, name))
			}
		}
	}
	return found
}
