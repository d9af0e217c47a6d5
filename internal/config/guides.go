package config

import "slices"

// GuidesAgents reports whether some agent goes by the file at name, here or
// elsewhere: a rule, an eval, a skill or a setting.
func GuidesAgents(name string) bool {
	return slices.ContainsFunc(BuiltInProtected(), func(group ProtectedGroup) bool {
		guides := slices.Contains(group.Patterns, ".learnings/") || slices.Contains(group.Patterns, "AGENTS.md")
		return guides && slices.ContainsFunc(group.Patterns, func(pattern string) bool { return Matches(pattern, name) })
	})
}
