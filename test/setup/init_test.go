package setup

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/andon/andon/internal/config"
	"github.com/andon/andon/internal/install"
	"github.com/andon/andon/internal/verify"
)

const skillPath = ".claude/skills/andon/SKILL.md"

func goProject() files {
	return files{"go.mod": "module x\n\ngo 1.24.2\n", "x.go": "package x\n", ciPath: plainCI}
}

func TestInitFitsARepository(t *testing.T) {
	t.Parallel()
	r := newRepo(t, goProject())
	r.write(files{
		".github/workflows/native.yaml": "name: C++ [linux]\non: [push]\n",
		".github/workflows/unnamed.yml": "on:\n  push:\n    branches: ['**']\n",
		".github/workflows/long.yml":    "name: Long\non:\n  pull_request:\njobs:\n" + strings.Repeat("  # a job\n", 10_000),
		".github/workflows/deploy.yml":  "name: Deploy\non: {push: {branches: [trunk]}, pull_request: {types: [closed]}}\n",
		".github/workflows/release.yml": "name: Release\non: {push: {tags: ['v*']}}\n",
		".github/workflows/broken.yml":  "name: [\n",
	})
	shows(t, r.untouched(0, action, "--dry-run"), `andon\.yml would be created`, `^name: Andon$`, "nothing was written")
	shows(t, r.init(0, action), `^created +\.andon/config\.yml$`, "120 runner minutes", `passed over: \.github/workflows/broken\.yml`, "!AGENTS",
		`1\. .*gh secret set ANTHROPIC_API_KEY`, `2\. Turn on .* https://github\.com/acme/widgets/settings/actions$`, `3\. Commit`, `4\. .*andon doctor$`)
	shows(t, r.read(workflowPath), regexp.QuoteMeta(`workflows: [.github/workflows/unnamed.yml, CI, 'C\+\+ \[linux\]', Long]`),
		`go-version: "1\.24\.2"\n +cache: false`, `uses: acme/andon@v1\.2\.3$`, "!config:")
	equal(t, "configuration", r.config(), parse(t, "verify: {commands: [go test ./...]}"))
	r.lint()
	r.untouched(0, "--check")
	shows(t, r.untouched(0), `^unchanged +\.github`, "!Next:")
}

// Andon makes its labels for its first issue, which nobody can start without one of them.
func TestALabelThatMustComeFirstIsAStep(t *testing.T) {
	t.Parallel()
	for settings, says := range map[string]string{
		"": "!label",
		"trigger: {on_open: ignore, label: go ahead}": `gh label create 'go ahead', or at https://github\.com/acme/widgets/labels$`,
	} {
		shows(t, newRepo(t, files{config.Path: settings}).init(0, action), says)
	}
}

func TestTheSuggestedGitAddTakesIgnoredFiles(t *testing.T) {
	t.Parallel()
	for _, flag := range []string{action, "--local"} {
		r := newRepo(t, files{".gitignore": ".claude/\n.andon/\n"})
		add := exec.Command("sh", "-c", regexp.MustCompile(`git add [^&]*`).FindString(r.init(0, flag, "--yes"))+"&& git ls-files")
		add.Dir, add.Env = r.dir, r.env
		out, err := add.CombinedOutput()
		if err != nil {
			t.Fatalf("%s: %v\n%s", add, err, out)
		}
		shows(t, string(out), skillPath, config.Path)
	}
}

func TestAWorkflowsNameStaysText(t *testing.T) {
	t.Parallel()
	r := newRepo(t, files{ciPath: "name: ${{ vars.NAME }}\non: push\n", ".github/workflows/b.yml": "name: \"a, b]\\n  c: d\"\non: push\n"})
	r.init(0, action)
	shows(t, r.read(workflowPath), regexp.QuoteMeta(`workflows: ['${{ vars.NAME }}', "a, b\\]\n  c: d"]`))
	r.untouched(0, "--check")
}

func TestWritingTheChecksOutChangesNothingThatRuns(t *testing.T) {
	t.Parallel()
	const hooks = `{"devDependencies": {"husky": "9"}}`
	for name, content := range map[string]files{
		"two folders":          {"it's api/requirements.txt": "pytest", "it's api/test_a.py": "", "web/package.json": `{"scripts": {"test": "jest"}}`},
		"tooling beside":       {"go.mod": "", "go.sum": "", "x.go": "", "package.json": hooks},
		"tooling and no setup": {"go.mod": "", "x.go": "", "package.json": hooks},
	} {
		r := newRepo(t, content)
		want := verify.Discover(os.DirFS(r.dir), config.Default())
		r.init(0, "--local")
		got := verify.Discover(os.DirFS(r.dir), r.config())
		want.Discovered = name == "tooling and no setup"
		equal(t, name, got, want)
	}
}

func TestToolchains(t *testing.T) {
	t.Parallel()
	ci := plainCI + "jobs:\n  a:\n    steps:\n      - uses: actions/setup-python@v5\n        with: {python-version: 3.10}\n" +
		"      - uses: actions/setup-node@v4\n        with: {node-version: '${{ matrix.node }}'}\n"
	for want, content := range map[string]files{
		"Go 1.25.1":                      {"go.mod": "module x\r\ngo 1.24\r\ntoolchain go1.25.1\r\n"},
		"Go stable":                      {"go.mod": "module x\ngo 1.16\n"},
		"Go 1.23, Node.js 22.4.0":        {"api/go.mod": "go 1.23\n", "web/.nvmrc": "\ufeff# LTS\r\nv22.4.0\r\n", "docs/.python-version": "3.9"},
		"Node.js >=20":                   {"package.json": `{"engines": {"node": ">=20"}}`},
		"Node.js 20.1.0, Java 21.0.2":    {".tool-versions": "nodejs 20.1.0\njava temurin-21.0.2+13\n"},
		"Python 3.10":                    {ciPath: ci, "pyproject.toml": "[project]\nrequires-python = '>=3.8'\n"},
		"Python >=3.9 <3.13":             {"pyproject.toml": "[project]\nrequires-python = \">= 3.9, !=3.9.7, <3.13\"\n"},
		"Python 3.12, Ruby 3.3.1":        {"mise.toml": "[tools]\npython = '3.12'\n", ".ruby-version": "ruby-3.3.1\n"},
		"Java 8, .NET 8.0.1, Rust 1.8.0": {".java-version": "1.8", "global.json": `{"sdk": {"version": "8.0.1"}}`, "rust-toolchain.toml": "[toolchain]\nchannel = \"1.8.0\"\n"},
		"":                               {".nvmrc": "${{secrets.A1}}", "rust-toolchain": "1; true", ".python-version": "system"},
	} {
		t.Run(want, func(t *testing.T) {
			t.Parallel()
			r := newRepo(t, content)
			equal(t, "toolchains", strings.Join(decode[struct{ Toolchains []string }](t, r.init(0, action, "--json")).Toolchains, ", "), want)
			r.lint()
		})
	}
}

func TestCheckFindsDriftInAnEditedWorkflowToo(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		change files
		says   []string
	}{
		"renamed CI":  {files{ciPath: "name: Tests\non: pull_request\n"}, []string{`names "CI", and no workflow`, `the end of "Tests"`}},
		"other CI":    {files{".circleci/config.yml": ""}, []string{`the CI in \.circleci`}},
		"toolchain":   {files{"go.mod": "module x\ngo 1.26.0\n"}, []string{`Go 1\.24\.2, and the project names 1\.26\.0`}},
		"prefix":      {files{config.Path: "labels: {prefix: bot}"}, []string{`label prefix "bot"`}},
		"trigger":     {files{config.Path: "trigger: {label: \"it's \\\"go\\\"\"}"}, []string{`trigger\.label is .*, but "andon" by the wake input`, "does not know the trigger label"}},
		"others":      {files{config.Path: "review: {others: true}"}, []string{`review\.others is true`, "a new pull request does not wake"}},
		"red base":    {files{config.Path: "red_base: {enabled: true}"}, []string{"CI on the base branch does not wake"}},
		"comments":    {files{config.Path: "trigger: {on_comment: revise}"}, []string{`on_comment is revise .*, but ignore by the wake input`, "keeps out the plain comments"}},
		"bots":        {files{config.Path: "trigger: {bots: ['renovate[bot]']}"}, []string{"keeps out the bots"}},
		"two engines": {files{config.Path: "stages: {implement: {engine: copilot}, review: {engine: codex}}"}, []string{"copilot_token", "openai_api_key", "Copilot's branches"}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := newRepo(t, goProject())
			r.init(0, action)
			written := r.read(workflowPath)
			r.edit(workflowPath, "timeout-minutes: 180", "timeout-minutes: 90")
			r.untouched(0, "--check")
			r.write(c.change)
			shows(t, r.untouched(1, "--check"), append(c.says, "!run andon init")...)
			shows(t, r.untouched(0), append(c.says, `^kept +\.github`)...)

			// A checkout with other line ends is no edit.
			r.write(files{workflowPath: strings.ReplaceAll(written, "\n", "\r\n")})
			shows(t, r.untouched(1, "--check"), append(c.says, "run andon init$")...)
			shows(t, r.init(0), `^updated +\.github`)
			equal(t, "drift", r.untouched(0, "--check", "--json"), "{\n  \"drift\": []\n}\n")
			r.lint()
		})
	}
}

func TestCheckReadsAWorkflowThatAPersonWrote(t *testing.T) {
	t.Parallel()
	const job = "on: [issues, pull_request, pull_request_review]\njobs:\n  a:\n    steps: [{uses: acme/andon@v1, with: {stages: triage}}]\n"
	r := newRepo(t, files{workflowPath: job, config.Path: "stages: {review: {engine: codex}}"})
	shows(t, r.untouched(1, "--check"), "add issue_comment under on", "add schedule under on", "needs the input anthropic_api_key", "add pull_request_review_comment under on", "!openai", "!add pull_request(_review)? under")
	r.write(files{workflowPath: job + "    env:\n      ANTHROPIC_API_KEY: ${{ secrets.KEY }}\n"})
	shows(t, r.untouched(1, "--check"), "!anthropic_api_key")
}

func TestSecretsFollowTheConfiguration(t *testing.T) {
	t.Parallel()
	for settings, want := range map[string][]string{
		"agent: {provider: bedrock}\nsetup: {env: [NPM_TOKEN]}":                          {"NPM_TOKEN"},
		"agent: {engine: codex}\nproject: {url: 'https://github.com/orgs/a/projects/3'}": {"OPENAI_API_KEY", "ANDON_PROJECT_TOKEN"},
	} {
		r := newRepo(t, files{config.Path: settings})
		equal(t, settings, decode[struct{ Secrets []string }](t, r.init(0, action, "--json")).Secrets, want)
		r.lint()
	}
}

func TestOffersAreWrittenOnceAndEditsAreKept(t *testing.T) {
	t.Parallel()
	r := newRepo(t, goProject())
	r.init(0, action, "--yes")
	shows(t, r.read("AGENTS.md"), `^go test \./\.\.\.$`)
	shows(t, r.read(skillPath), `\A---\nname: andon\n`, "add the label `andon`")
	r.write(files{"AGENTS.md": r.read("AGENTS.md") + "Use tabs.\n", skillPath: "Mine.\n"})
	r.untouched(0, "--yes")
	equal(t, "Andon's files", install.Installed(os.DirFS(r.dir)), []install.File{{Path: workflowPath}, {Path: config.Path}, {Path: "AGENTS.md", Edited: true}})
}

func TestLocalGetsOnlyAConfiguration(t *testing.T) {
	t.Parallel()
	r := newRepoAt(t, "", goProject())
	shows(t, r.untouched(2), "no origin; add --local")
	shows(t, r.init(0, "--local"), "andon doctor --local", "!workflows", "!secret")
	equal(t, "files", install.Installed(os.DirFS(r.dir)), []install.File{{Path: config.Path}})
	r.untouched(0, "--local", "--check")
	shows(t, r.untouched(1, "--check"), "no workflow runs Andon")
}

// Gitea reads one folder of workflows, so a new one would switch the others off.
func TestGiteaKeepsItsFolderAndItsRunner(t *testing.T) {
	t.Parallel()
	r := newRepoAt(t, "https://git.example.com/code/acme/widgets.git", files{ciPath: "on: push\njobs:\n  a: {runs-on: [self-hosted, linux]}\n", ".nvmrc": "22"})
	shows(t, r.untouched(2, action), "what kind of forge|--local")
	shows(t, r.init(0, action, "--forge=gitea"), "andon-bot", `ANDON_TOKEN at https://git\.example\.com/code/acme/widgets/settings/actions/secrets`, "doctor --forge gitea")
	shows(t, r.read(workflowPath), `workflows: \[ci\.yml\]`, `runs-on: \[self-hosted, linux\]`, `uses: https://github\.com/actions/setup-node`, `uses: https://github\.com/acme/andon@`, "!setup-go")
	r.lint()
	r.untouched(0, "--check")
}

func TestBadInputWritesNothing(t *testing.T) {
	t.Parallel()
	for says, c := range map[string]struct {
		content files
		args    []string
	}{
		"not a release.*--action":            {},
		`"andon" is not where an Action is`:  {args: []string{"--action=andon"}},
		`secrets.* is not where`:             {args: []string{"--action=a/b@${{ secrets.X }}"}},
		`config\.yml:1: .*trigger`:           {files{config.Path: "triger: {}"}, []string{action}},
		"for an expression":                  {files{config.Path: "trigger: {label: '${{ secrets.X }}'}"}, []string{action}},
		`andon\.yml is there already`:        {files{workflowPath: plainCI}, []string{action}},
		`andon\.yml:2: indented with a tab`:  {files{workflowPath: "on:\n\tissues: {}\n"}, []string{action}},
		`\.kiln/config\.yml:2: .*already`:    {files{".kiln/config.yml": "auto_merge: false\nauto_merge: true\n"}, []string{action}},
		`old\.yml:\d`:                        {files{".github/workflows/old.yml": "jobs: [\n  uses: niranjan94/shopfloor@v2\n"}, []string{action}},
		"an App is for a repository on GitH": {args: []string{"--app", "--local"}},
	} {
		t.Run(says, func(t *testing.T) {
			t.Parallel()
			shows(t, newRepo(t, c.content).untouched(2, c.args...), says)
		})
	}
}

func TestNothingIsWrittenThroughALinkThatLeavesTheRepository(t *testing.T) {
	t.Parallel()
	r, outside := newRepo(t, nil), repo{t: t, dir: t.TempDir()}
	must(t, os.Symlink(outside.dir, filepath.Join(r.dir, ".github")))
	shows(t, r.init(1, action), `write \.github/workflows/andon\.yml`)
	equal(t, "files outside", outside.all(), files{})
}

func TestSamplesAreWhatInitWrites(t *testing.T) {
	t.Parallel()
	body := func(workflow string) string {
		_, workflow, _ = strings.Cut("\n"+workflow, "\nname: ")
		workflow, _, _ = strings.Cut(workflow, "\n# Written by")
		return strings.ReplaceAll(workflow, "ACTION_OWNER/andon@ACTION_REF", "acme/andon@main")
	}
	for sample, forge := range map[string]string{"andon.yml": "github", "gitea.yml": "gitea"} {
		folder := "." + forge + "/workflows/"
		r := newRepo(t, files{folder + "ci.yml": plainCI})
		r.init(0, "--action=acme/andon@main", "--forge="+forge)
		equal(t, sample, body(projectFile(t, "examples/"+sample)), body(r.read(folder+"andon.yml")))
	}
	start := func(sample string) string {
		head, _, _ := strings.Cut(body(projectFile(t, sample)), "timeout-minutes")
		return strings.Replace(head, "  small:", "  andon:", 1)
	}
	equal(t, "the events of split.yml", start("examples/split.yml"), start("examples/andon.yml"))

	r := newRepo(t, files{ciPath: plainCI, config.Path: "review: {others: true}", workflowPath: projectFile(t, "examples/split.yml"), ".github/workflows/review.yml": projectFile(t, "examples/review.yml")})
	shows(t, r.untouched(1, "--check"), `\A.*is a placeholder.*\n\z`)
}
