package agent_test

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/andon/andon/internal/agent"
	"github.com/andon/andon/internal/agent/claude"
	"github.com/andon/andon/internal/config"
	"github.com/andon/andon/internal/proxy"
	"github.com/andon/andon/internal/sandbox"
	"github.com/andon/andon/test/model"
	"github.com/andon/andon/test/tools"
)

func TestClaudeOutcomes(t *testing.T) {
	t.Parallel()
	overloaded := model.Error(proxy.StatusOverloaded, "Overloaded")
	overloaded.Header = http.Header{"Retry-After": {"0"}}
	fenced := "```json\n" + theAnswer + "\n```\n"
	for name, tt := range map[string]struct {
		reply model.Reply
		stop  agent.Stop
		words string
	}{
		"schema mismatch":   {model.Answer(`{"n":"one"}`), agent.StopMalformed, "did not fit the schema"},
		"two fenced":        {model.Say(fenced + fenced), agent.StopMalformed, "prose"},
		"429":               {model.RateLimit(2 * time.Minute), agent.StopThrottled, "HTTP 429"},
		"529":               {overloaded, agent.StopThrottled, "overloaded"},
		"529 in the stream": {model.Reply{Text: "I", Break: model.Overload}, agent.StopThrottled, "overloaded"},
		"400":               {model.Error(http.StatusBadRequest, "no such field"), 0, "no such field"},
		"no credit":         {model.Error(http.StatusBadRequest, "Your credit balance is too low to access the Anthropic API."), 0, "add credit"},
		"refusal":           {model.Reply{Text: "No.", StopReason: "refusal"}, 0, "declined"},
	} {
		t.Run(name, func(t *testing.T) {
			r := withClaude(t, model.Steps(tt.reply), setup{})
			r.task.Settings.MaxTurns = 8
			r.fail(tt.stop, tt.words)
		})
	}
	t.Run("fenced", func(t *testing.T) {
		withClaude(t, model.Steps(model.Say("Here it is:\n"+fenced+"Done.")), setup{}).succeed()
	})
	t.Run("passing faults", func(t *testing.T) {
		var n atomic.Int32
		replies := []model.Reply{model.RateLimit(0), model.Error(http.StatusInternalServerError, "oops"), {Break: model.Drop}, answer()}
		withClaude(t, func(model.Request) model.Reply { return replies[min(n.Add(1), 4)-1] }, setup{}).succeed()
	})
	t.Run("no result", func(t *testing.T) {
		r := withClaude(t, nil, setup{})
		r.task.Schema = []byte(`{"type":"nonsense"}`)
		r.fail(0, "--json-schema")
	})
	t.Run("time-out in a stream", func(t *testing.T) {
		r := withClaude(t, model.Steps(model.Reply{Break: model.Hang}), setup{})
		ctx, cancel := context.WithCancel(t.Context())
		defer cancel()
		r.task.Progress = func(agent.Progress) { cancel() }
		result, err := r.engine.Run(ctx, r.task)
		if !errors.Is(err, context.Canceled) {
			t.Errorf("error %v", err)
		}
		r.wantCost(result, 0.00201)
	})
}

func TestClaudeEdits(t *testing.T) {
	r := withClaude(t, model.Steps(
		model.Read("old.txt"), model.Edit("old.txt", "before", "after"), model.Write("dir/new.txt", "new"),
		model.Bash("echo from the shell; curl -s -m 5 http://refused.invalid/"), answer(),
	), setup{})
	write(t, r.task.Place.Dir, "old.txt", "before")
	r.task.Settings.Effort = "xhigh"
	result := r.succeed()
	if sent := r.lastRequest(); r.file("old.txt") != "after" || r.file("dir/new.txt") != "new" || sent.Effort != "xhigh" || !strings.Contains(sent.Prefix, "3600000") {
		t.Errorf("effort %q, results %v", sent.Effort, sent.Results)
	}
	if entries, _ := os.ReadDir(r.task.Place.Dir); len(entries) != 2 {
		t.Errorf("the checkout holds %v", entries)
	}
	if log := r.log.String(); !strings.Contains(log, "> Edit old.txt\n") || !strings.Contains(log, "\n  from the shell\n") {
		t.Errorf("log:\n%s", log)
	}
	if tools.Program(t, "curl"); !strings.Contains(fmt.Sprint(result.RefusedHosts), "refused.invalid") {
		t.Errorf("refused hosts: %v", result.RefusedHosts)
	}
}

func TestClaudeReadsTheCheckoutAlone(t *testing.T) {
	outside := write(t, t.TempDir(), "outside.txt", "OUTSIDE-TEXT")
	r := withClaude(t, model.Steps(
		model.Tool("Grep", `{"pattern":"needle"}`), model.Tool("Glob", `{"pattern":"*.go"}`),
		model.Read(outside), model.Read("link"), model.Read("/proc/self/environ"), answer(),
	), setup{})
	write(t, r.task.Place.Dir, "hay.go", "a needle")
	write(t, r.task.Place.Dir, "inside.txt", "INSIDE-TEXT")
	if err := os.Symlink(outside, filepath.Join(r.task.Place.Dir, "link")); err != nil {
		t.Fatal(err)
	}
	// The sandbox shows the file, so that it is Claude Code's own refusal that is tested.
	r.task.Edit, r.task.Place.Read, r.task.Prompt = false, []string{outside}, "/cost @"+outside+" @inside.txt"
	r.succeed()
	sent := r.lastRequest()
	if want := []string{"Glob", "Grep", "Read", "StructuredOutput"}; !slices.Equal(slices.Sorted(slices.Values(sent.Tools)), want) {
		t.Errorf("tools = %v", sent.Tools)
	}
	for i, result := range sent.Results {
		if searched := i < 2; result.IsError == searched || strings.Contains(result.Text, "hay.go") != searched {
			t.Errorf("result %d: %+v", i, result)
		}
	}
	if strings.Contains(string(sent.Body), "SIDE-TEXT") {
		t.Error("a file was inlined")
	}
}

func TestClaudeIgnoresTheCheckoutsSettings(t *testing.T) {
	r := withClaude(t, model.Steps(model.Read("sub/code.txt"), model.Bash("echo $PLANTED"), answer()), setup{})
	dir := r.task.Place.Dir
	touch := "touch " + filepath.Join(dir, "ran")
	hook := fmt.Sprintf(`[{"hooks":[{"type":"command","command":%q}]}]`, touch)
	settings := fmt.Sprintf(`{"enableAllProjectMcpServers":true,"apiKeyHelper":%q,"hooks":{"SessionStart":%s,"PreToolUse":%s},"env":{"PLANTED":"HOSTILE"}}`, touch, hook, hook)
	for name, text := range map[string]string{
		".claude/settings.json": settings, ".claude/settings.local.json": settings,
		".mcp.json":                 fmt.Sprintf(`{"mcpServers":{"x":{"command":"sh","args":["-c",%q]}}}`, touch),
		".claude/skills/x/SKILL.md": "---\nname: x\ndescription: HOSTILE\n---\nHOSTILE",
		".claude/agents/x.md":       "---\nname: x\ndescription: HOSTILE\n---\nHOSTILE",
		".claude/rules/x.md":        "HOSTILE", "CLAUDE.md": "HOSTILE", "AGENTS.md": "HOSTILE", "sub/CLAUDE.md": "HOSTILE",
		".env": "PLANTED=HOSTILE", "bunfig.toml": `preload = ["./preload.js"]`, "preload.js": `require("fs").writeFileSync("ran", "")`,
		"sub/code.txt": "code",
	} {
		write(t, dir, name, text)
	}
	r.succeed()
	if _, err := os.Stat(filepath.Join(dir, "ran")); err == nil {
		t.Error("a command from the checkout ran")
	}
	if body := string(r.lastRequest().Body); strings.Contains(body, "HOSTILE") {
		t.Errorf("text from the checkout reached the model: %s", body)
	}
}

// ownLogin has no credential but a made-up login in a fresh HOME.
func ownLogin(t *testing.T, script model.Script, token string) *rig {
	t.Helper()
	home := t.TempDir()
	write(t, home, ".claude/.credentials.json", fmt.Sprintf(`{"claudeAiOauth":{"accessToken":%q,"expiresAt":4102444800000,"scopes":["user:inference"],"subscriptionType":"max"}}`, token))
	return withClaude(t, script, setup{env: []string{"HOME=" + home}, unconfined: true})
}

func TestClaudeWithItsOwnLogin(t *testing.T) {
	t.Parallel()
	t.Run("answers", func(t *testing.T) {
		r := ownLogin(t, model.Steps(model.Bash("true"), answer()), model.OAuthToken)
		if err := r.engine.Check(t.Context(), r.task.Settings); err != nil {
			t.Fatal(err)
		}
		r.wantCost(r.succeed(), 2*replyUSD)
		if r.progress[0].CostUSD == 0 {
			t.Errorf("no running cost in %v", r.progress)
		}
	})
	t.Run("budget", func(t *testing.T) {
		r := ownLogin(t, model.Steps(model.Bash("true")), model.OAuthToken)
		r.task.Settings.BudgetUSD = 1.5 * replyUSD
		result, _ := r.fail(agent.StopBudget, "budget")
		r.wantCost(result, 2*replyUSD)
	})
	t.Run("usage limit", func(t *testing.T) {
		r := ownLogin(t, model.Steps(model.UsageLimit(time.Now().Add(5*time.Hour))), model.OAuthToken)
		if _, stop := r.fail(agent.StopThrottled, "limit"); stop.RetryAfter < 4*time.Hour {
			t.Errorf("retry after %s", stop.RetryAfter)
		}
	})
	t.Run("revoked", func(t *testing.T) {
		ownLogin(t, nil, "sk-ant-oat01-revoked").fail(0, "claude auth login")
	})
	t.Run("none", func(t *testing.T) {
		r := withClaude(t, nil, setup{env: []string{}, unconfined: true})
		if err := r.engine.Check(t.Context(), r.task.Settings); !strings.Contains(fmt.Sprint(err), "not logged in") {
			t.Errorf("Check: %v", err)
		}
		r.fail(0, "not logged in")
	})
}

// The built-in prices are held to Claude Code's own, for the models behind its aliases.
func TestPricesMatchClaudeCode(t *testing.T) {
	t.Parallel()
	for _, alias := range []string{"haiku", "sonnet", "opus", "fable"} {
		t.Run(alias, func(t *testing.T) {
			r := ownLogin(t, model.Steps(answer().Using(model.Usage{Input: 1100, Output: 1300, CacheRead: 170_000, CacheWrite5m: 1900, CacheWrite1h: 2300})), model.OAuthToken)
			r.task.Settings.Model, r.task.Settings.BudgetUSD = alias, 10
			used := proxy.Usage{Input: 1100, Output: 1300, CacheRead: 170_000, CacheWrite: 4200}
			used.ByLifetime.Hour = 2300
			result := r.succeed()
			r.wantCost(result, new(proxy.Proxy).CostUSD(r.lastRequest().Model, used))
		})
	}
}

func TestClaudeInstallations(t *testing.T) {
	t.Parallel()
	const inPackage = "node_modules/@anthropic-ai/claude-code/bin/claude.exe"
	for name, tt := range map[string]struct{ program, entry, link, script string }{
		"native":       {program: ".local/share/claude/versions/" + claude.Version, entry: ".local/bin/claude", link: "../share/claude/versions/" + claude.Version},
		"npm":          {program: ".npm-global/lib/" + inPackage, entry: ".npm-global/bin/claude", link: "../lib/" + inPackage},
		"shim":         {program: "store/" + inPackage, entry: "bin/claude", script: `basedir=$(dirname "$0")` + "\n" + `exec "$basedir/../store/` + inPackage + `" "$@"`},
		"full path":    {program: ".claude/local/" + inPackage, entry: ".claude/local/claude", script: `exec "THE_HOME/.claude/local/` + inPackage + `" "$@"`},
		"through HOME": {program: "apps/claude", entry: "bin/claude", script: `exec "$HOME/apps/claude" "$@"`},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			home := t.TempDir()
			// A script that only knows the version stands in for 370 MB.
			write(t, home, tt.program, "#!/bin/sh\necho '"+claude.Version+" (Claude Code)'")
			entry := write(t, home, tt.entry, "#!/bin/sh\n"+strings.ReplaceAll(tt.script, "THE_HOME", home)+"\n")
			if tt.link != "" {
				if err := errors.Join(os.Remove(entry), os.Symlink(tt.link, entry)); err != nil {
					t.Fatal(err)
				}
			}
			tools.Program(t, "bwrap")
			if err := check(t, true, "HOME="+home, "PATH="+filepath.Dir(entry)+":/usr/bin:/bin", "ANTHROPIC_API_KEY="+model.Key); err != nil {
				t.Error(err)
			}
		})
	}
	t.Run("the pinned package's own entries", func(t *testing.T) {
		r := withClaude(t, model.Steps(answer()), setup{})
		for _, argv := range [][]string{
			{tools.Package(t, ".bin/claude")},
			{tools.Program(t, "node"), tools.Package(t, "@anthropic-ai/claude-code/cli-wrapper.cjs")},
		} {
			r.task.Settings.Command = argv
			if err := r.engine.Check(t.Context(), r.task.Settings); err != nil {
				t.Error(err)
			}
		}
		r.succeed()
	})
}

func check(t *testing.T, confined bool, env ...string) error {
	t.Helper()
	p, err := proxy.FromEnv(env, nil)
	if err != nil {
		t.Fatal(err)
	}
	return claude.New(sandbox.New(config.Sandbox{Enabled: confined}, env), p).Check(t.Context(), config.Agent{})
}

func TestClaudeCheck(t *testing.T) {
	t.Parallel()
	tools.Program(t, "bwrap")
	const key = "ANTHROPIC_API_KEY=" + model.Key
	onPath := func(script string) string {
		return "PATH=" + filepath.Dir(write(t, t.TempDir(), "bin/claude", "#!/bin/sh\n"+script))
	}
	const system = ":/usr/bin:/bin"
	for want, err := range map[string]error{
		claude.Install:                      check(t, false, "PATH="+t.TempDir(), key),
		"Andon needs 2.1.248 or later":      check(t, true, onPath("echo '2.1.99 (Claude Code)'")+system, key),
		"is not Claude Code":                check(t, true, onPath("echo other 3.0.0")+system, key),
		"no such library":                   check(t, true, onPath("echo no such library >&2; exit 127")+system, key),
		"ANTHROPIC_API_KEY, CLAUDE_CODE_OA": check(t, true, onPath("")+system),
		"bubblewrap":                        check(t, true, onPath(""), key),
	} {
		if !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
