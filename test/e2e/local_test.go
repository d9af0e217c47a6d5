package e2e

import (
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/andon/andon/test/model"
	"github.com/andon/andon/test/tools"
)

var goModule = map[string]string{
	"go.mod":   "module example.test/count\n\ngo 1.22\n",
	"count.go": "package count\n\n// Double is twice n.\nfunc Double(n int) int { return n + n }\n",
	"count_test.go": `package count

import "testing"

func TestDouble(t *testing.T) {
	if got := Double(3); got != 6 {
		t.Errorf("Double(3) = %d", got)
	}
}
`,
}

func TestGoModuleWithNoConfiguration(t *testing.T) {
	c := newCheckout(t, goModule, implementing(inTurn(
		model.Steps(model.Read("count.go"), model.Edit("count.go", "n + n", "n << 2"), model.Bash("go list -m && gofmt -l ."), authored),
		model.Steps(model.Read("count.go"), model.Edit("count.go", "n << 2", "n << 1"), model.Bash("go test ./..."), authored),
	)))
	c.addToPath(tools.Program(t, "go"))
	c.setenv("GOPROXY=off", "GOTOOLCHAIN=local")
	for _, cache := range []string{"agents", "seed"} {
		tools.WarmGoCache(t, filepath.Join(c.GitDir(), "andon", "cache", "1", cache, "go-build"))
	}

	out := c.andon(0, "new", "Double by shifting")
	shows(t, out, `✗ verify .*go test .* failed`, `✓ verify +on the base branch`, `^review-approved: `, `andon approve 1 --local`)
	implement := c.requests("implement")
	if len(implement) != 8 {
		t.Fatalf("the implementer made %d requests, want two conversations of 4", len(implement))
	}
	shows(t, implement[3].Last().Text, `^example.test/count$`)
	shows(t, implement[4].Prompt, `Double\(3\) = 12`)
	shows(t, implement[7].Last().Text, `^ok\s+example.test/count`)
	reviews := c.requests("review")
	for _, review := range reviews {
		shows(t, review.System, `\+func Double.*n << 1`)
		if slices.Contains(review.Tools, "Bash") || slices.Contains(c.requests("triage")[0].Tools, "Bash") {
			t.Error("a stage that only reads was offered a shell")
		}
	}
	// Each reply claims 1,000 tokens in and 100 out: $0.003 of Sonnet, $0.006 of Opus.
	if cost := c.expect("review-approved").CostUSD; len(reviews) != 4 || math.Abs(cost-(5*0.003+8*0.006)) > 1e-9 {
		t.Errorf("%d reviews and $%g in all, want 4 and $0.063", len(reviews), cost)
	}

	shows(t, c.andon(0, "approve", "1"), `^done: `)
	merged, err := os.ReadFile(filepath.Join(c.Dir, "count.go"))
	must(t, err)
	shows(t, string(merged), `return n << 1`)
	if changed, dirty := c.git("diff", "--name-only", "HEAD~"), c.git("status", "--porcelain"); changed != "count.go" || dirty != "" {
		t.Errorf("the merge changed %q and left %q", changed, dirty)
	}
}

func TestOAuthToken(t *testing.T) {
	c := newCheckout(t, configured(oneLens), implementing(model.Steps(
		model.Bash(`echo hello >greeting.txt; cat /proc/[0-9]*/environ | tr '\0' '\n' | grep ^CLAUDE_CODE_OAUTH_TOKEN=`), authored,
	)))
	c.setenv("ANTHROPIC_API_KEY=", "CLAUDE_CODE_OAUTH_TOKEN="+model.OAuthToken)
	c.andon(0, "new", "Add a greeting")
	for _, r := range c.model.Requests() {
		if got := r.Header.Get("Authorization"); got != "Bearer "+model.OAuthToken {
			t.Errorf("%s was sent with %q", r.Stage, got)
		}
	}
	seen := c.requests("implement")[1].Last().Text
	if shows(t, seen, `^CLAUDE_CODE_OAUTH_TOKEN=.+`); strings.Contains(seen, model.OAuthToken) {
		t.Error("the agent holds the real token")
	}
	c.andon(0, "approve", "1")
	shows(t, c.git("show", "HEAD:greeting.txt"), `^hello$`)
}

func TestLensesShareAPrefixAndCanHaveTheirOwnModel(t *testing.T) {
	c := newCheckout(t, map[string]string{
		".andon/config.yml":     "review: {lenses: [bugs, security]}\n",
		".andon/lenses/tone.md": "---\r\nmodel: haiku\r\n---\r\nIs the greeting polite?\r\n",
	}, implementing(greet))
	c.andon(0, "new", "Add a greeting")
	byLens := map[string]model.Request{}
	for _, r := range c.requests("review") {
		byLens[r.Lens] = r
	}
	if bugs := byLens["bugs"]; !strings.Contains(bugs.Prefix, "+hello") || bugs.Prefix != byLens["security"].Prefix {
		t.Error("the lenses do not share a prefix that has the diff")
	}
	shows(t, byLens["bugs"].Model, `sonnet`)
	shows(t, byLens["tone"].Model, `haiku`)
	shows(t, byLens["tone"].Prompt, `^Is the greeting polite\?$`)
}
