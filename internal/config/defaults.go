package config

import (
	"time"
)

// Default is the configuration of a repository that has none.
func Default() Config {
	return Config{
		Trigger: Trigger{Label: "andon", OnOpen: Run, Strangers: Ignore, OnComment: Ignore, MinPermission: "write"},
		Routes:  Routes{Medium: []string{"plan"}, Large: []string{"spec", "plan"}},
		Gates:   Gates{Spec: GateMerge, Plan: GateMerge, Implementation: GateMerge},
		Agent:   Agent{Engine: EngineClaude},
		Context: []string{"AGENTS.md", "CLAUDE.md"},
		Skills:  []string{".claude/skills", ".agents/skills", ".github/skills"},
		Verify:  Verify{Attempts: 3, Timeout: 20 * time.Minute},
		Review:  Review{Lenses: []string{"compliance", "bugs", "security", "smells"}, Confidence: 80, MaxRounds: 3},
		Budget:  Budget{IssueUSD: 25, DayUSD: 100, OpenPRs: 10},
		Sandbox: Sandbox{Enabled: true},
		Labels: Labels{
			Prefix: "andon",
			Type:   Types{Feature: "type:feature", Bug: "type:bug", Improvement: "type:improvement", Chore: "type:chore"},
			Size:   Sizes{XS: "size:xs", S: "size:s", M: "size:m", L: "size:l", XL: "size:xl"},
		},
		Documents: Documents{Specs: "docs/andon/specs", Plans: "docs/andon/plans"},
		Health:    Periodic{Every: 7 * 24 * time.Hour},
		Learn:     Periodic{Every: 7 * 24 * time.Hour},
		Project:   Project{Field: "Status"},
		Lease:     15 * time.Minute,
	}
}
