package hub

import (
	"fmt"
	"regexp"
	"slices"
)

// mentionsFeature serves the events by which pull requests mention an issue, whatever their base.
func mentionsFeature() feature {
	return feature{fields: map[string]resolver{"Issue.timelineItems": func(v *view, of *object, a *args) any {
		if !slices.Equal(a.strings("itemTypes"), []string{"CROSS_REFERENCED_EVENT"}) {
			return of.field("timelineItems", a)
		}
		mention := regexp.MustCompile(fmt.Sprintf(`#%d\b`, of.field("number", a)))
		sources := v.where(func(i *Issue) bool { return i.Pull != nil && mention.MatchString(i.Body) })
		return connection("IssueTimelineItems", a, sources, func(i *Issue) *object {
			return fields("CrossReferencedEvent", map[string]any{"source": v.item(i)})
		})
	}}}
}
