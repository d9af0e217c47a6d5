package line

import (
	"context"

	"github.com/andon/andon/internal/flow"
	"github.com/andon/andon/internal/forge"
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
