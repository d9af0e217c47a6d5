package gitea

import (
	"context"
	"fmt"
	"html"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"

	sdk "code.gitea.io/sdk/gitea"

	"github.com/andon/andon/internal/forge"
	"github.com/andon/andon/internal/item"
)

// history says who edited the texts of one issue, and when. The API does not:
// only the website's "edited" menu does, and that takes no token. Where it is
// closed, an edit is put down to the text's author. Anyone else who can edit
// has write access, so that never hides a stranger.
type history struct {
	*Forge
	path string
	// versions counts those of each edited comment, and under bodyID of the
	// issue's body. It is nil where the menu is closed.
	versions map[int64]int
}

const bodyID = 0

func (r *reading) history(ctx context.Context, number int) (history, error) {
	h := history{Forge: r.Forge, path: fmt.Sprintf("/%s/issues/%d/content-history", r.name(), number)}
	if repo, err := r.repo(); err != nil || repo.Private {
		return h, err
	}
	type overview struct {
		Versions map[int64]int `json:"editedHistoryCountMap"`
	}
	found, err := call(ctx, r.Forge, fetchJSON[overview](ctx, r.Forge, h.path+"/overview"))
	if hidden(err) || notJSON(err) {
		return h, nil
	}
	h.versions = found.Versions
	return h, err
}

func (h history) comments(ctx context.Context, entries timeline) ([]forge.Comment, error) {
	var comments []forge.Comment
	for _, e := range entries.of("comment") {
		c, err := h.comment(ctx, &e.Comment)
		if err != nil {
			return nil, err
		}
		comments = append(comments, c)
	}
	return comments, nil
}

func (h history) comment(ctx context.Context, found *sdk.Comment) (forge.Comment, error) {
	c := comment(found)
	recorded := h.versions[found.ID] > 1
	if recorded || found.Updated.After(found.Created) {
		c.Edited = &forge.Edit{By: c.Author, At: found.Updated.UTC()}
	}
	// Every issue has an edited status comment, and no decision rests on who edited it.
	if !recorded || item.FindMarker(c.Body).Kind == item.MarkStatus {
		return c, nil
	}
	edits, err := h.menu(ctx, found.ID, found.Poster)
	if len(edits) > 0 {
		c.Edited.By = edits[len(edits)-1].By
	}
	return c, err
}

func (h history) edits(ctx context.Context, issue *sdk.Issue, entries timeline) (edits []forge.Edit, err error) {
	if h.versions[bodyID] > 1 {
		if edits, err = h.menu(ctx, bodyID, issue.Poster); err != nil {
			return nil, err
		}
	}
	if unread := h.versions[bodyID] > 1 && len(edits) == 0; unread || h.versions == nil && mayBeEdited(issue, entries) {
		edits = []forge.Edit{{By: author(issue.Poster, issue.OriginalAuthor), At: issue.Updated.UTC()}}
	}
	for _, e := range entries.of("change_title") {
		before, _ := cutDraft(e.OldTitle)
		if after, _ := cutDraft(e.NewTitle); before != after || issue.PullRequest == nil {
			edits = append(edits, forge.Edit{By: actor(e.Poster), At: e.Created.UTC()})
		}
	}
	slices.SortStableFunc(edits, func(a, b forge.Edit) int { return a.At.Compare(b.At) })
	return edits, nil
}

// mayBeEdited holds unless someone else's act accounts for the issue's last
// update. One of the author's own could be there to cover an edit.
func mayBeEdited(issue *sdk.Issue, entries timeline) bool {
	return issue.Updated.After(issue.Created) && !slices.ContainsFunc(entries, func(e entry) bool {
		return e.Created.Equal(issue.Updated) && actor(e.Poster) != actor(issue.Poster)
	})
}

// Gitea escapes the name, so it cannot hold a tag.
var menuLine = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?s)<strong>([^<]*)</strong>.*<relative-time [^>]*datetime="([^"]+)"`)
})

// menu lists a text's edits, oldest first. It lists none if it cannot be understood.
func (h history) menu(ctx context.Context, id int64, poster *sdk.User) ([]forge.Edit, error) {
	type version struct {
		ID   int64  `json:"value"`
		HTML string `json:"name"`
	}
	found, err := call(ctx, h.Forge, fetchJSON[struct{ Results []version }](ctx, h.Forge, fmt.Sprintf("%s/list?comment_id=%d", h.path, id)))
	if hidden(err) || notJSON(err) {
		return nil, nil
	} else if err != nil || len(found.Results) == 0 {
		return nil, err
	}
	slices.SortFunc(found.Results, func(a, b version) int { return int(a.ID - b.ID) })
	var edits []forge.Edit
	for _, v := range found.Results[1:] { // the first is the text as it was posted
		edit, ok := parseEdit(v.HTML, poster)
		if !ok {
			return nil, nil
		}
		edits = append(edits, edit)
	}
	return edits, nil
}

func parseEdit(line string, poster *sdk.User) (forge.Edit, bool) {
	parts := menuLine().FindStringSubmatch(line)
	if parts == nil || poster == nil {
		return forge.Edit{}, false
	}
	at, err := time.Parse(time.RFC3339, html.UnescapeString(parts[2]))
	edit := forge.Edit{By: forge.Actor{Login: html.UnescapeString(parts[1])}, At: at.UTC()}
	// A site may show full names, and a poster may have chosen a maintainer's
	// login as theirs. The Actions account is shown with no name.
	if name := edit.By.Login; name == strings.TrimSpace(poster.FullName) && name != "" || name == "" && poster.ID == actionsID {
		edit.By = actor(poster)
	}
	return edit, err == nil
}
