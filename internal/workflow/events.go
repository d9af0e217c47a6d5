package workflow

import (
	"regexp"
	"slices"
	"strings"

	"github.com/andon/andon/internal/config"
	"github.com/andon/andon/internal/forge"
)

// Unknown reports whether not even the events could be read.
func (w File) Unknown() bool { return w.Err != nil && w.Root.Get("on") == config.Value{} }

// Filter is a list under an event, such as the branches of push.
func (w File) Filter(event, name string) []string {
	return w.Root.Get("on").Get(event).Get(name).Texts()
}

// HasEvent reports whether the workflow names an event.
func (w File) HasEvent(name string) bool {
	on := w.Root.Get("on")
	events, _ := on.Fields()
	return slices.Contains(on.Texts(), name) || slices.ContainsFunc(events, func(e config.Field) bool { return e.Name == name })
}

// OnPull reports whether the workflow starts on an action of a pull request's.
func (w File) OnPull(action string) bool {
	types := w.Filter("pull_request", "types")
	if len(types) == 0 {
		types = []string{"opened", "synchronize", "reopened"}
	}
	return w.HasEvent("pull_request") && slices.Contains(types, action)
}

// OnPushTo reports whether a push to a branch starts the workflow.
func (w File) OnPushTo(branch string) bool {
	branches, ignored := w.Filter("push", "branches"), w.Filter("push", "branches-ignore")
	tagsOnly := len(branches)+len(ignored) == 0 && len(w.Filter("push", "tags"))+len(w.Filter("push", "tags-ignore")) > 0
	return w.HasEvent("push") && !tagsOnly && (len(branches) == 0 || Matches(branches, branch)) && !Matches(ignored, branch)
}

// ChecksPushes reports whether a push to one of Andon's pull requests may start the workflow.
func (w File) ChecksPushes() bool {
	return w.OnPull("synchronize") || w.OnPushTo(forge.BranchPrefix+"impl/1-change")
}

// Matches reads patterns as Actions does: the last that fits decides, and one that starts with ! says no.
func Matches(patterns []string, name string) (matched bool) {
	parts := regexp.MustCompile(`(?s)\\.|\*\*/?|\[[^]]+\]|.`)
	for _, pattern := range patterns {
		pattern, negated := strings.CutPrefix(pattern, "!")
		if fits, _ := regexp.MatchString("^"+parts.ReplaceAllStringFunc(pattern, asRegexp)+"$", name); fits {
			matched = !negated
		}
	}
	return matched
}

func asRegexp(part string) string {
	switch {
	case part == "**/":
		return "(.*/)?"
	case part == "**":
		return ".*"
	case part == "*":
		return "[^/]*"
	case part == "?", part == "+", part[0] == '[':
		return part
	}
	return regexp.QuoteMeta(strings.TrimPrefix(part, `\`))
}

// AsPattern escapes a name, since GitHub reads those under workflow_run as
// patterns, and refuses the whole workflow over one such as C++.
func AsPattern(name string) string {
	return regexp.MustCompile(`[*?+!\[\]\\]`).ReplaceAllString(name, `\$0`)
}
