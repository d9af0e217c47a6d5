package gitea

import (
	"strings"

	"github.com/andon/andon/internal/text"
)

const (
	// Gitea sets no limit on a body, but nginx in front of it takes a megabyte
	// by default, and JSON's escapes need room.
	maxBodyBytes = 256 << 10
	// Gitea keeps 255 characters of a line; a title needs room for draftPrefix.
	maxLine = 250
)

// storable leaves out what PostgreSQL cannot hold.
func storable(s string) string {
	return strings.ReplaceAll(strings.ToValidUTF8(s, "\uFFFD"), "\x00", "")
}

func fitBody(body string) string { return text.Cut(storable(body), maxBodyBytes) }

func fitLine(line string) string {
	runes := []rune(strings.TrimSpace(storable(line)))
	if len(runes) > maxLine {
		runes = append(runes[:maxLine-1], '…')
	}
	return string(runes)
}

// Gitea has no drafts, but will not merge a pull request whose title starts so.
const draftPrefix = "WIP: "

// cutDraft removes the prefixes that Gitea knows by default.
func cutDraft(title string) (rest string, draft bool) {
	for _, prefix := range []string{"WIP:", "[WIP]"} {
		if len(title) >= len(prefix) && strings.EqualFold(title[:len(prefix)], prefix) {
			rest, _ = cutDraft(strings.TrimSpace(title[len(prefix):]))
			return rest, true
		}
	}
	return title, false
}

func pullTitle(title string, draft bool) string {
	if title, _ = cutDraft(fitLine(title)); draft {
		return draftPrefix + title
	}
	return title
}
