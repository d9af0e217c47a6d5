package config

import (
	"strings"
	"testing"
)

func TestGuidesAgents(t *testing.T) {
	for want, names := range map[bool]string{
		true:  ".learnings/LEARNINGS.md .evals/cases/a.md .github/copilot-instructions.md .claude/skills/a/SKILL.md web/agents.md",
		false: "README.md .env CODEOWNERS .github/workflows/ci.yml evals/a.md",
	} {
		for name := range strings.FieldsSeq(names) {
			if GuidesAgents(name) != want {
				t.Errorf("GuidesAgents(%q) = %t", name, !want)
			}
		}
	}
}
