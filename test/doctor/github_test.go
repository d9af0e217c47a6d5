package doctor

import (
	"maps"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/andon/andon/test/hub"
	"github.com/andon/andon/test/rig"
)

func edited(old, with string) files {
	return files{workflowPath: strings.Replace(workflow, old, with, 1)}
}

func administer(change func(*hub.Administration)) func(*world) {
	return func(w *world) { w.hub.Administer(change) }
}

func TestFaultsOnGitHub(t *testing.T) {
	t.Parallel()
	const jobs = "\njobs: {one: {runs-on: ubuntu-latest, steps: [{run: make}]}}\n"
	for name, fault := range map[string]struct {
		files files
		seed  func(*world)
		exit  int
		shows []string
	}{
		"none": {shows: []string{
			`^workflow/file ok`, `^workflow/actions ok`, `^workflow/secrets ok: .*ANTHROPIC_API_KEY`, `^workflow/token ok`, `^workflow/pull requests ok`,
			`^workflow/model unchecked: .* => andon doctor --smoke`, `^repository/branch rules ok`, `^repository/base rules ok: trunk has none`, `! (failed|warning):`,
		}},
		"settings": {files: edited("statuses: write, ", ""), exit: 1, seed: func(w *world) {
			w.hub.Configure(func(s *hub.Settings) { s.ActionsCreatePulls = false })
			w.hub.Administer(func(a *hub.Administration) {
				a.Secrets, a.AllowedActions, a.SHAPinning = []string{"OTHER"}, "local_only", true
				a.WorkflowStates, a.Runs = map[string]string{"andon.yml": "disabled_inactivity"}, []hub.WorkflowRun{{File: "andon.yml", Conclusion: "failure"}}
			})
		}, shows: []string{
			`^workflow/pull requests failed: .* => turn on "Allow GitHub Actions to create and approve pull requests" at http.*/settings/actions`,
			`^workflow/secrets failed: there is no secret called ANTHROPIC_API_KEY => add it at http.*/settings/secrets/actions`,
			`^workflow/token failed: the default token lacks statuses: write => add that under permissions`,
			`^workflow/actions failed: .*60 days.* => enable it at http.*/actions/workflows/andon.yml`,
			`^workflow/actions failed: only acme's own actions may run => allow tools/andon`, `^workflow/actions failed: .*pinned.* => .*tools/andon@v1`,
			`^workflow/last run warning: it failed => .*/actions/runs/1`,
		}},
		"Actions off": {seed: administer(func(a *hub.Administration) { a.ActionsOff = true }), exit: 1, shows: []string{`^workflow/actions failed: Actions is turned off => turn it on at`, `!pull requests (ok|failed)`}},
		"no permissions block, on a Mac": {
			files: files{workflowPath: strings.NewReplacer("permissions:", "#", "ubuntu", "macos").Replace(workflow)}, exit: 1,
			shows: []string{`^workflow/token failed: .*lacks contents: write`, `^workflow/runner failed: .* => set runs-on: ubuntu-latest`},
		},
		"either key, from the organization": {
			files: files{workflowPath: workflow + "          claude_code_oauth_token: ${{ secrets.OAUTH }}\n          push_token: ${{ secrets.PUSH || github.token }} # ${{ secrets.OLD }}\n"},
			seed:  administer(func(a *hub.Administration) { a.Secrets, a.OrgSecrets = nil, []string{"OAUTH"} }), shows: []string{`^workflow/secrets ok: there is a secret called OAUTH =>`},
		},
		"no administrator": {seed: func(w *world) {
			w.hub.AddUser(rig.Maintainer, "write")
			w.hub.Configure(func(s *hub.Settings) { s.ActionsCreatePulls = false })
			w.hub.Administer(func(a *hub.Administration) {
				a.Protections = []hub.Protection{{Pattern: "trunk", Approvals: 2, Checks: []string{"build"}}}
			})
		}, shows: []string{
			`^workflow/pull requests unchecked: could not check: .*administrator.* => see that "Allow`, `^workflow/secrets unchecked: .* => see that .* has ANTHROPIC_API_KEY`,
			`^repository/branch rules unchecked`, `^repository/base rules ok: trunk demands a pull request, 2 approvals and passing checks \(build\)`, `!^workflow/(actions|secrets|pull requests) ok`,
		}},
		"rulesets": {exit: 1, seed: func(w *world) {
			w.hub.Configure(func(s *hub.Settings) { s.MergeQueue, s.RequiredChecks = true, []string{"build", "andon/review"} })
			w.hub.Administer(func(a *hub.Administration) {
				a.Rules = []hub.Rule{
					{Prefix: "trunk", Type: "required_signatures"}, {Prefix: "andon/plan/", Type: "creation"},
					{Prefix: "andon/", Type: "commit_message_pattern", Parameters: `{"operator": "starts_with", "pattern": "JIRA-"}`},
				}
			})
		}, shows: []string{
			`^repository/base rules failed: .*verified signatures.* => .*ssh_signing_key.*commit_author`, `^repository/base rules failed: the merge queue waits for andon/review`,
			`^repository/base rules warning: no workflow runs on merge_group`, `^repository/branch rules failed: .*from being created => exclude andon/\*\*`,
			`^repository/branch rules warning: .*commit message \(starts with JIRA-\)`,
		}},
		"classic protection": {
			files: files{configPath: passing + "gates: {implementation: auto}\n"}, exit: 1,
			seed: administer(func(a *hub.Administration) {
				a.Protections = []hub.Protection{{Pattern: "*", Signatures: true}, {Pattern: "trunk", Approvals: 1, Checks: []string{"build"}}, {Pattern: "**/*", Locked: true}}
			}),
			shows: []string{
				`^repository/branch rules failed: .*deleted and pushed to`, `^repository/base rules warning: gates.implementation is auto, but trunk demands 1 approval`,
				`^repository/base rules warning: .*default token the required checks wait`, `!signatures`,
			},
		},
		"the default token's limits": {files: files{
			".github/workflows/ci.yml": "name: Tests\non: [pull_request]" + jobs, ".github/workflows/lint.yml": "on: {push: {branches-ignore: [trunk]}}" + jobs,
			".github/workflows/deploy.yml": "name: Ship it\non: {push: {branches: [trunk]}}" + jobs, ".github/workflows/tag.yml": "name: Release\non: {push: {tags: [v*]}}" + jobs,
			configPath: passing + "trigger: {teams: [core]}\n",
		}, exit: 1, shows: []string{
			`^workflow/limits warning: .*, Tests will wait on .* until a person approves`, `^workflow/limits warning: .*pushes will not start lint.yml =>`,
			`^workflow/limits warning: .*will not start Ship it on trunk.* => .*andon init --app`, `^workflow/limits failed: trigger.teams`, `!Release`,
			`^workflow/file warning: the end of "Tests" .* does not wake Andon`,
		}},
		"an App": {
			files: files{workflowPath: workflow + "          github_app_client_id: Iv1\n          github_app_private_key: ${{ secrets.KEY }}\n", ".github/workflows/ci.yml": "on: push" + jobs},
			seed:  func(w *world) { w.hub.Configure(func(s *hub.Settings) { s.ActionsCreatePulls = false }) }, exit: 1,
			shows: []string{`^workflow/token unchecked: .*a GitHub App`, `^workflow/secrets failed: .* KEY`, `!^workflow/(limits|pull requests)`},
		},
		"a wrong config input": {files: files{workflowPath: workflow + "          config: 'gates: {plan: never}'\n"}, exit: 1, shows: []string{`^workflow/file failed: the config input`, `^repository/configuration ok`}},
		"a broken workflow":    {files: files{workflowPath: workflow + "  }{"}, exit: 1, shows: []string{`^workflow/file failed: .github/workflows/andon.yml`}},
		"a key only in the workflow": {files: files{configPath: passing + "agent: {engine: claude}\n"}, shows: []string{
			`^machine/engine warning: issues cannot be run from here`, `^machine/model unchecked`, `!model ok`,
		}},
		"no key in the workflow": {
			files: files{configPath: passing + "agent: {engine: claude}\n", workflowPath: edited("anthropic_api_key", "issue")[workflowPath]}, exit: 1,
			shows: []string{`^workflow/file failed: .*anthropic_api_key => give the step`},
		},
	} {
		t.Run(name, func(t *testing.T) {
			given := files{workflowPath: workflow}
			maps.Copy(given, fault.files)
			w := onGitHub(t, given)
			if fault.seed != nil {
				fault.seed(w)
			}
			// All of this is found by reading.
			w.shows(w.doctor(fault.exit, "--dry-run"), fault.shows...)
		})
	}
}

func TestIdentities(t *testing.T) {
	w := onGitHub(t, nil)
	app := w.hub.AddApp("builder", hub.Permissions{"contents": "write", "issues": "write", "pull-requests": "write", "statuses": "read", "checks": "read", "actions": "read"})
	app.Install()
	w.setenv("GH_TOKEN=", "ANDON_APP_CLIENT_ID="+app.ClientID, "ANDON_APP_PRIVATE_KEY="+app.PrivateKey, "ANDON_COPILOT_TOKEN=ghp_expired",
		"ANDON_REVIEW_TOKEN="+w.hub.AppToken("critic", hub.Permissions{"contents": "read", "issues": "read", "pull-requests": "read"}),
		"ANDON_PUSH_TOKEN="+w.hub.PersonalToken(rig.Maintainer, hub.Permissions{"contents": "read"}))
	w.shows(w.doctor(1), `^machine/credentials ok: builder\[bot\], by a GitHub App's key`, `^machine/permissions failed: .* => grant it statuses: write`,
		`^machine/reviewer failed: .* => grant it pull-requests: write`, `^machine/Copilot token failed: .*did not accept the token`,
		`^machine/push failed: .* => .*contents: write`, `^workflow/file warning: .* => andon init`, `^machine/model ok`)
	if issues := len(w.hub.Issues()) + len(w.hub.Pulls()); issues != 0 {
		t.Errorf("trying the permissions opened %d issues or pull requests", issues)
	}
}

func TestWithoutAGoodTokenTheMachineIsStillChecked(t *testing.T) {
	w := onGitHub(t, nil)
	w.clone()
	for token, says := range map[string]string{"": `no token .* => set GH_TOKEN`, "ghp_expired": `.*did not accept the token.* => give Andon a new one`} {
		w.setenv("GH_TOKEN=" + token)
		w.shows(w.doctor(1), `^machine/credentials failed: `+says, `^machine/model ok`, `^machine/checks ok`, `^machine/push unchecked`, `^workflow/file unchecked`, `^repository/base rules unchecked`)
	}
	if _, err := os.Stat(filepath.Join(w.dir, ".git", "andon")); err == nil {
		t.Error("a folder was left in .git")
	}
}

func TestTheProbe(t *testing.T) {
	t.Parallel()
	isProbe := func(call hub.Call) bool { return call.Kind == hub.Push && call.Done }
	t.Run("is cleaned up after an interrupt", func(t *testing.T) {
		w := onGitHub(t, nil)
		started, pushed := make(chan *process, 1), make(chan string, 2)
		w.hub.SetHook(func(call hub.Call) *hub.Fault {
			if isProbe(call) && len(pushed) == 0 {
				pushed <- w.git(w.site.GitDir(), "log", "--no-walk", "--format=%D: %s", "--decorate-refs=refs/", "--glob=refs/andon", "--branches=andon")
				_ = (<-started).Process.Signal(syscall.SIGINT)
			}
			return nil
		})
		p := w.start("doctor")
		started <- p
		p.exits(130)
		w.shows(<-pushed, `^refs/andon/doctor/`, `^andon/impl/doctor-.*\[skip ci\]$`)
		if !slices.ContainsFunc(w.hub.Calls(), func(call hub.Call) bool { return len(call.Refs) == 2 }) || w.refs() != "" {
			t.Errorf("the two were not pushed together, or these are left: %q", w.refs())
		}
	})
	t.Run("outlives lost answers", func(t *testing.T) {
		w := onGitHub(t, nil)
		w.hub.SetHook(func(call hub.Call) *hub.Fault {
			if isProbe(call) {
				return &hub.Fault{Status: http.StatusBadGateway}
			}
			return nil
		})
		w.shows(w.doctor(0)+w.refs(), `^machine/push ok`, `!^refs/`)
	})
	t.Run("is not made if it could not be deleted", func(t *testing.T) {
		w := onGitHub(t, nil)
		w.hub.Administer(func(a *hub.Administration) { a.Rules = []hub.Rule{{Type: "deletion"}} })
		if w.shows(w.doctor(1), `^machine/push unchecked: .*deleted`); w.hub.Counts().Pushes != 0 {
			t.Error("it was pushed")
		}
	})
	t.Run("says nothing of the workflow's token", func(t *testing.T) {
		w := onGitHub(t, files{workflowPath: workflow})
		w.setenv("GH_TOKEN=" + w.hub.PersonalToken(rig.Maintainer, hub.Permissions{"contents": "read", "issues": "read", "pull-requests": "read"}))
		w.shows(w.doctor(0), `^machine/push warning: issues cannot be run from here`, `^machine/permissions warning: .*issues: write`, `^workflow/token ok`)
	})
	t.Run("finds refs that are hidden", func(t *testing.T) {
		w := onGitHub(t, nil)
		w.git(w.site.GitDir(), "config", "uploadpack.hideRefs", "refs/andon")
		w.shows(w.doctor(1)+w.refs(), `^machine/push failed: .*does not serve it => .*hideRefs`, `!^refs/`)
	})
}
