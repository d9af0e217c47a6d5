package gitea

import (
	"context"
	"slices"
	"strconv"
	"time"

	sdk "code.gitea.io/sdk/gitea"

	"github.com/andon/andon/internal/forge"
	"github.com/andon/andon/internal/item"
)

// entry is one line of a timeline. The SDK's type has no references or
// reviews, and cannot decode a label.
type entry struct {
	sdk.Comment
	Type      string
	Label     *sdk.Label
	ReviewID  int64      `json:"review_id"`
	RefAction string     `json:"ref_action"`
	RefIssue  *sdk.Issue `json:"ref_issue"`
	RefCommit string     `json:"ref_commit_sha"`
	OldTitle  string     `json:"old_title"`
	NewTitle  string     `json:"new_title"`
}

// timeline is oldest first.
type timeline []entry

func (f *Forge) timeline(ctx context.Context, number int) (timeline, error) {
	// With no page named it comes whole: see unpaged.
	return call(ctx, f, fetchJSON[timeline](ctx, f, f.apiPath("/issues/%d/timeline", number)))
}

func (t timeline) of(kind string) timeline {
	var chosen timeline
	for _, e := range t {
		if e.Type == kind {
			chosen = append(chosen, e)
		}
	}
	return chosen
}

func (t timeline) labelEvents() []forge.LabelEvent {
	var events []forge.LabelEvent
	for _, e := range t.of("label") {
		if e.Label != nil {
			events = append(events, forge.LabelEvent{ID: formatID(e.ID), Label: e.Label.Name, Added: e.Body == "1", By: actor(e.Poster), At: e.Created.UTC()})
		}
	}
	return events
}

// began is a time before any of an issue's pull requests was opened: the first
// trace of the account that wrote its status comment. On an old issue that
// spares reading years of other pull requests.
func (t timeline) began(opened time.Time) time.Time {
	status := slices.IndexFunc(t, func(e entry) bool { return e.Type == "comment" && item.FindMarker(e.Body).Kind == item.MarkStatus })
	if status < 0 {
		return opened
	}
	return t[slices.IndexFunc(t, func(e entry) bool { return actor(e.Poster) == actor(t[status].Poster) })].Created
}

func comment(c *sdk.Comment) forge.Comment {
	return forge.Comment{ID: formatID(c.ID), Body: c.Body, Author: author(c.Poster, c.OriginalAuthor), At: c.Created.UTC()}
}

func formatID(id int64) string { return strconv.FormatInt(id, 10) }

// parseID gives 0, which Gitea never does, for what is not one of its IDs.
func parseID(id string) int64 {
	parsed, _ := strconv.ParseInt(id, 10, 64)
	return parsed
}
