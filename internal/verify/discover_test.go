package verify

import (
	"fmt"
	"io/fs"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/google/go-cmp/cmp"

	"github.com/andon/andon/internal/config"
)

func (f files) tree() fstest.MapFS {
	tree := fstest.MapFS{}
	for name, text := range f {
		tree[name] = &fstest.MapFile{Data: []byte(text)}
	}
	return tree
}

func TestDiscover(t *testing.T) {
	const (
		tested   = `{"scripts": {"test": "node --test"}, "dependencies": {"a": "1"}}`
		venv     = `python3 -m venv "$ANDON_TOOLS/venv"` + "\n"
		pytest   = "python3 -m pytest || test $? = 5"
		unittest = "import unittest"
		denoTest = "deno test --allow-all"
	)
	deno := provide("deno", "deno@2")
	for name, c := range map[string]struct {
		project       files
		setup, checks string
	}{
		"nothing":         {files{"README.md": ""}, "", ""},
		"go":              {files{"go.mod": "", "go.sum": "", "cmd/x/main.go": ""}, "go mod download", "go test ./..."},
		"go, vendored":    {files{"go.mod": "", "go.sum": "", "vendor/modules.txt": "", "x.go": ""}, "", "go test ./..."},
		"go, no packages": {files{"go.mod": "", "go.sum": ""}, "", ""},
		"go workspace":    {files{"go.work": "", "a/go.mod": "", "a/a.go": ""}, "", "go test $(go list -m -f '{{.Path}}/...')"},
		"cargo":           {files{"Cargo.toml": "", "Cargo.lock": ""}, "cargo fetch --locked", "cargo test --workspace"},
		"cargo, no lock":  {files{"Cargo.toml": ""}, "", "cargo test --workspace"},

		"npm":          {files{"package.json": tested, "package-lock.json": ""}, "npm ci" + npmFlags, "npm test"},
		"npm, no lock": {files{"package.json": tested}, "npm install --no-package-lock" + npmFlags, "npm test"},
		"npm scripts": {
			files{"package.json": `{"scripts": {"lint": "eslint .", "test": "jest", "type-check": "tsc", "build": "vite build", "deploy": "x"}}`},
			"", "npm run build\nnpm run type-check\nnpm test -- --passWithNoTests\nnpm run lint",
		},
		"npm placeholders": {files{"package.json": `{"scripts": {"test": "echo \"Error: no test specified\" && exit 1", "build": "tsc --watch", "lint": "true"}}`}, "", ""},
		"npm, broken":      {files{"package.json": "{"}, "", "npm test"},
		"pnpm":             {files{"package.json": tested, "pnpm-lock.yaml": "lockfileVersion: '6.0'"}, provide("pnpm", "pnpm@8") + "\npnpm install --frozen-lockfile", "pnpm test"},
		"yarn":             {files{"package.json": tested, "yarn.lock": ""}, provide("yarn", "yarn@1") + "\nyarn install --frozen-lockfile", "yarn test"},
		"packageManager": {
			files{"package.json": `{"packageManager": "yarn@4.5.0+sha512.ab", "scripts": {"test": "x"}}`, "package-lock.json": ""},
			provide("yarn", "@yarnpkg/cli-dist@4.5.0") + "\nyarn install --immutable", "yarn test",
		},
		"packageManager, odd": {files{"package.json": `{"packageManager": "pnpm@9; touch x"}`}, provide("pnpm", "pnpm@10") + "\npnpm install --no-lockfile", ""},

		"deno":                {files{"deno.json": `{"test": {"include": ["src/"]}}`, "src/a_test.ts": ""}, deno, denoTest},
		"deno task":           {files{"deno.json": `{"imports": {"a": "jsr:@a/b"}, "tasks": {"test": "deno test -R"}}`}, deno, "deno task test"},
		"deno, long task":     {files{"deno.jsonc": "{\"tasks\": {\n\"test\": {\n\"command\": \"deno test\"}}}"}, deno, "deno task test"},
		"deno, no task":       {files{"deno.jsonc": "{\"tasks\": {\n  // \"test\": \"x\"\n}}", "a.test.tsx": ""}, deno, denoTest},
		"deno, watching":      {files{"deno.json": `{"tasks": {"test": "deno test --watch"}}`, "test.js": ""}, deno, denoTest},
		"deno, no tests":      {files{"deno.json": "{}", "latest.ts": ""}, "", ""},
		"deno as a formatter": {files{"deno.json": `{"fmt": {}}`, "Makefile": "test:\n\t./check\n"}, "", "make test"},
		"deno beside node":    {files{"deno.json": "{}", "package.json": `{"scripts": {"test": "x"}}`}, "", "npm test"},

		"unittest":            {files{"test_a.py": unittest}, "", "python3 -m unittest discover || test $? = 5"},
		"unittest in package": {files{"tests/__init__.py": "", "tests/test_a.py": unittest}, "", "python3 -m unittest discover || test $? = 5"},
		"unittest in folder":  {files{"requirements.txt": "a", "tests/test_a.py": unittest}, venv + "python3 -m pip install -r requirements.txt", "python3 -m unittest discover -s ./tests || test $? = 5"},
		"plain test function": {files{"tests/test_a.py": "def test_a(): pass"}, venv + "python3 -m pip install pytest", pytest},
		"python, no tests":    {files{"requirements.txt": "pytest", "a.py": ""}, venv + "python3 -m pip install -r requirements.txt", ""},
		"django":              {files{"manage.py": "", "shop/tests.py": ""}, "", "python3 manage.py test"},
		"python library": {
			files{"tests/test_a.py": unittest, "pyproject.toml": "[build-system]\nrequires=['hatchling']\n[project.optional-dependencies]\ntest=['pytest']\ndocs=['sphinx']"},
			venv + "python3 -m pip install -e '.[test]' pytest", pytest,
		},
		"python application": {
			files{"test_a.py": "", "pyproject.toml": "[project]\nname='a'\ndependencies=[\"b>1; os_name=='posix'\"]\n[dependency-groups]\ndev=['pytest', 'c', {include-group='test'}]"},
			venv + `python3 -m pip install 'b>1; os_name=='\''posix'\''' c pytest`, pytest,
		},
		"uv": {
			files{"uv.lock": "", "pyproject.toml": "[dependency-groups]\ntest=['a']", "test_a.py": unittest},
			`uv --version 2>/dev/null || python3 -m pip install --target "$ANDON_TOOLS" uv` + "\nuv sync --frozen --group test", "python3 -m unittest discover || test $? = 5",
		},

		"make test":        {files{"Makefile": "check:\nall test: x\n"}, "", "make test"},
		"make check":       {files{"Makefile": "test := 1\n.PHONY: test\nunit-test:\ncheck:"}, "", "make check"},
		"make wrapping go": {files{"Makefile": "test:", "go.mod": "", "a.go": ""}, "", "go test ./..."},
		"make beside lint": {files{"Makefile": "test:", "package.json": `{"scripts": {"lint": "x"}}`}, "", "npm run lint\nmake test"},
		"go and node":      {files{"go.mod": "", "a.go": "", "package.json": tested, "package-lock.json": ""}, "npm ci" + npmFlags, "go test ./...\nnpm test"},
		"go with tooling":  {files{"go.mod": "", "a.go": "", "requirements.txt": "mkdocs", "package.json": `{"devDependencies": {"husky": "9"}}`}, "", "go test ./..."},
		"projects below": {
			files{"api/go.mod": "", "api/a.go": "", "my web/package.json": tested, "my web/package-lock.json": "", "examples/Cargo.toml": ""},
			"cd './my web' && { npm ci" + npmFlags + "; }", "cd ./api && { go test ./...; }\ncd './my web' && { npm test; }",
		},
	} {
		t.Run(name, func(t *testing.T) {
			plan := Discover(c.project.tree(), config.Default())
			if setup, checks := strings.Join(plan.Setup, "\n"), strings.Join(plan.Checks, "\n"); setup != c.setup || checks != c.checks || !plan.Discovered {
				t.Errorf("got %+q\nwant setup %q, checks %q", [][]string{plan.Setup, plan.Checks}, c.setup, c.checks)
			}
		})
	}
}

func TestConfiguredCommandsWinListByList(t *testing.T) {
	project := files{"go.mod": "", "go.sum": "", "a.go": ""}.tree()
	for _, c := range []struct {
		setup, checks []string
		want          Plan
	}{
		{[]string{"prepare"}, nil, Plan{Setup: []string{"prepare"}, Checks: []string{"go test ./..."}, Discovered: true}},
		{nil, []string{"check"}, Plan{Setup: []string{"go mod download"}, Checks: []string{"check"}}},
		{[]string{"prepare"}, []string{"check"}, Plan{Setup: []string{"prepare"}, Checks: []string{"check"}}},
	} {
		got := Discover(project, config.Config{Setup: config.Setup{Commands: c.setup}, Verify: config.Verify{Commands: c.checks}})
		if diff := cmp.Diff(c.want, got); diff != "" {
			t.Error(diff)
		}
	}
}

type countingFS struct {
	fs    fs.FS
	opens int
}

func (c *countingFS) Open(name string) (fs.File, error) {
	c.opens++
	return c.fs.Open(name)
}

func TestDiscoverReadsLittleOfALargeProject(t *testing.T) {
	project := files{"go.mod": "", "cmd/tool/main.go": ""}
	for i := range 500 {
		project[fmt.Sprintf("internal/p%d/p.go", i)] = ""
	}
	counted := &countingFS{fs: project.tree()}
	if plan := Discover(counted, config.Default()); len(plan.Checks) != 1 || counted.opens > 5 {
		t.Errorf("found %q in %d reads", plan.Checks, counted.opens)
	}
}
