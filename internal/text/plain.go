package text

import "strings"

var (
	skipTag = lazy(`(?i)\[(\s*(?:skip[\s_-]+[\w -]{1,20}|no[\s_-]+ci|\w{1,20}[\s_-]+skip)\s*)\]`)
	// Every trailer that a forge acts on has a hyphen, as no commit type does.
	trailer = lazy(`(?m)^([ \t]*[A-Za-z0-9]+(?:-[A-Za-z0-9]+)+)[ \t]*:[ \t]*`)
	mention = lazy(`(^|[^A-Za-z0-9])@\b`)
	login   = lazy(`^[A-Za-z0-9][\w.-]*$`)
)

// Mention notifies one person. It is empty for a bot, a team or what is no login.
func Mention(name string) string {
	if !login().MatchString(name) {
		return ""
	}
	return "@" + name
}

// Plain is text for a commit message or a title, where Markdown is not
// rendered. "Fixes #7" becomes "Fixes issue #7", which links without closing.
func Plain(untrusted string) string {
	s := skipTag().ReplaceAllString(printable(untrusted), "($1)")
	s = strings.ReplaceAll(s, "***NO_CI***", "NO_CI")
	s = trailer().ReplaceAllString(s, "$1 - ")
	var edits []edit
	for _, c := range closings(s) {
		edits = append(edits, edit{span{c.reference, c.reference}, "issue "})
	}
	return breakMarkers(mention().ReplaceAllString(apply(s, edits), "$1@"+gap))
}
