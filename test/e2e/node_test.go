package e2e

import (
	"testing"

	"github.com/andon/andon/test/model"
	"github.com/andon/andon/test/tools"
)

const skill = ".claude/skills/arithmetic/SKILL.md"

// nodePackage has a dependency that npm must install, and no .gitignore for it.
var nodePackage = map[string]string{
	"package.json": `{"name": "count", "scripts": {"test": "node --test"}, "dependencies": {"shift": "file:lib/shift"}}`,
	"package-lock.json": `{"name": "count", "lockfileVersion": 3, "packages": {
		"": {"name": "count", "dependencies": {"shift": "file:lib/shift"}},
		"lib/shift": {"version": "1.0.0"}, "node_modules/shift": {"resolved": "lib/shift", "link": true}}}`,
	"lib/shift/package.json": `{"name": "shift", "version": "1.0.0"}`,
	"lib/shift/index.js":     "module.exports = (n, by) => n << by\n",
	"count.js":               "exports.double = n => n + n\n",
	"count.test.js":          "require('node:test')('double', () => require('node:assert').strictEqual(require('./count').double(3), 6))\n",
	skill:                    "---\ndescription: How we do arithmetic.\n---\nUse the shift package.\n",
	".andon/config.yml":      oneLens,
}

func TestNodePackageWithASkill(t *testing.T) {
	c := newCheckout(t, nodePackage, model.Stages(map[string]model.Script{
		"triage": model.Steps(ready),
		"implement": inTurn(
			model.Steps(model.Read(skill), model.Bash(`echo "exports.double = n => require('shift')(n, 2)" >count.js; node -p "require('./count').double(1)"`), authored),
			model.Steps(model.Bash("sed -i s/2/1/ count.js"), authored),
		),
		"review": model.Steps(model.Read(skill), approved),
	}))
	c.addToPath(tools.Program(t, "npm"))

	shows(t, c.andon(0, "new", "Double by shifting"), `✗ verify .*npm .*test.* failed`, `^review-approved: `)
	implement, review := c.requests("implement"), c.requests("review")
	if len(implement) != 5 || len(review) != 2 {
		t.Fatalf("%d requests to implement and %d to review, want 5 and 2", len(implement), len(review))
	}
	for _, conversation := range [][]model.Request{implement, review} {
		shows(t, conversation[0].System, "`"+skill+"`: How we do arithmetic.")
		shows(t, conversation[1].Last().Text, `Use the shift package`)
	}
	shows(t, implement[2].Last().Text, `^4$`)
	shows(t, implement[3].Prompt, `12 !== 6`)

	c.andon(0, "approve", "1")
	if changed := c.git("diff", "--name-only", "HEAD~"); changed != "count.js" {
		t.Errorf("the merge changed %q", changed)
	}
}
