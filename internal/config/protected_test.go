package config

import (
	"fmt"
	"strings"
	"testing"
)

func TestIsProtected(t *testing.T) {
	for _, c := range []struct{ file, protected, free string }{
		{"",
			".github/workflows/ci.yml .GitHub/Workflows/a/b .github/workflowſ/a .github/workflows .github .gitea/workflows/a.yml tools/action.yml .gitlab-ci.yml " +
				".andon .andon/prompts/a.md a/b/.claude/settings.json a/.claude .mcp.json web/claude.md .github/copilot-instructions.md " +
				".env api/.env.production .env.example.local .claude/.env.example docs/CODEOWNERS .gitmodules ./a/../.env",
			"README.md .github/ISSUE_TEMPLATE/bug.md .github/workflows.md docs/andon/a.md .env.example a/.env.local.sample environment.go .gitignore claude/a.go"},
		{"context: ['./docs/[a].md']", "docs/[a].md DOCS/[A].MD docs AGENTS.md", "docs/a.md a/docs/[a].md"},
		{"protected: [a/, b, '*.pem', /c, ./d, e/f/, 'g/**', 'h/*/i.{go,js}']",
			"a a/x x/a/y b x/b/y x/y.PEM c c/x d/x e e/f/x g g/x/y h h/x/i.js", "ab x/c x/d e/x x/e/f h/x h/x/y/i.go"},
		{"protected: ['!AGENTS.md', '!.github/workflows/docs.yml', 'db/', '!db/seeds/', 'db/seeds/users.sql']",
			".github .github/workflows/ci.yml db/a.sql db/seeds/users.sql", "AGENTS.md a/agents.md .github/workflows/docs.yml db/seeds/a.sql"},
	} {
		config := parse(t, c.file)
		for want, names := range map[bool]string{true: c.protected, false: c.free} {
			for name := range strings.FieldsSeq(names) {
				if config.IsProtected(name) != want {
					t.Errorf("with %q, IsProtected(%q) = %v", c.file, name, !want)
				}
			}
		}
	}
}

func BenchmarkIsProtected(b *testing.B) {
	c := Default()
	c.Protected = []string{"*.pem", "db/migrations/", "!.env.test"}
	for i := 0; b.Loop(); i++ {
		c.IsProtected(fmt.Sprintf("packages/web/src/components/Button%d.tsx", i))
	}
}
