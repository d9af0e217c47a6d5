package agent_test

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/andon/andon/internal/agent"
	"github.com/andon/andon/internal/agent/codex"
	"github.com/andon/andon/internal/config"
	"github.com/andon/andon/test/model"
	"github.com/andon/andon/test/tools"
)

func TestCodexOutcomes(t *testing.T) {
	t.Parallel()
	t.Run("overload in the stream", func(t *testing.T) {
		withCodex(t, model.Steps(model.Reply{Break: model.Overload}), setup{}).fail(agent.StopThrottled, "overloaded")
	})
	t.Run("passing faults", func(t *testing.T) {
		var n atomic.Int32
		replies := []model.Reply{model.RateLimit(0), model.Error(http.StatusInternalServerError, "oops"), {Break: model.Drop}, answer()}
		withCodex(t, func(model.Request) model.Reply { return replies[min(n.Add(1), 4)-1] }, setup{}).succeed()
	})
	t.Run("a model that takes its tools the older way", func(t *testing.T) {
		r := withCodex(t, model.Steps(answer()), setup{})
		r.task.Settings.Model = "gpt-5.5"
		r.succeed()
	})
	t.Run("a schema with free keys", func(t *testing.T) {
		r := withCodex(t, nil, setup{})
		r.task.Schema = []byte(`{"type":"object","properties":{"counts":{"type":"object","additionalProperties":{"type":"integer"}}}}`)
		r.fail(0, "counts: OpenAI takes no object whose keys are free")
	})
}

func TestCodexEdits(t *testing.T) {
	r := withCodex(t, model.Steps(model.Write("dir/new.txt", "new\n"), model.Bash("rg new; curl -s -m 5 http://refused.invalid/"), answer()), setup{})
	r.task.Settings.Effort, r.task.Settings.Command = "xhigh", []string{tools.Program(t, "node"), tools.Package(t, "@openai/codex/bin/codex.js")}
	result := r.succeed()
	if sent := r.lastRequest(); r.file("dir/new.txt") != "new\n" || sent.Effort != "xhigh" || sent.Model != "gpt-6.1-sol" || !slices.Equal(sent.Tools, []string{"exec", "wait"}) {
		t.Errorf("effort %q, model %q, tools %v, results %v", sent.Effort, sent.Model, sent.Tools, sent.Results)
	}
	if entries, _ := os.ReadDir(r.task.Place.Dir); len(entries) != 1 {
		t.Errorf("the checkout holds %v", entries)
	}
	if log := r.log.String(); !strings.Contains(log, "> Edit dir/new.txt\n") || !strings.Contains(log, "  dir/new.txt:") {
		t.Errorf("log:\n%s", log)
	}
	if tools.Program(t, "curl"); !slices.Contains(result.RefusedHosts, "refused.invalid") {
		t.Errorf("refused hosts: %v", result.RefusedHosts)
	}
}

// Its server refuses a schema that breaks OpenAI's rules, and answers with every field.
func TestCodexAnswersALooseSchema(t *testing.T) {
	const said = `{"findings":[{"title":"a"},{"line":3,"severity":"major","title":"b"}],"summary":"s"}`
	r := withCodex(t, model.Steps(model.Answer(said)), setup{})
	r.task.Schema = []byte(`{"type":"object","required":["summary","findings"],"properties":{"summary":{"type":"string"},
		"cause":{"type":["null","object"],"properties":{"path":{"type":"string"}}},
		"findings":{"type":["null","array"],"items":{"type":"object","required":["title"],"properties":{
			"title":{"type":"string"},"line":{"type":"integer","minimum":1},"severity":{"type":"string","enum":["major","minor"]}}}}}}`)
	result, err := r.engine.Run(t.Context(), r.task)
	if err != nil || string(result.Answer) != said {
		t.Fatalf("answer %s, error %v", result.Answer, err)
	}
	if sent := string(r.lastRequest().Schema); !strings.Contains(sent, `"enum":["major","minor",null]`) || strings.Index(sent, `"summary":`) > strings.Index(sent, `"cause":`) {
		t.Errorf("the schema was %s", sent)
	}
}

func TestCodexReadsWithNothingToActOn(t *testing.T) {
	t.Parallel()
	for name, unconfined := range map[string]bool{"in the sandbox": false, "in its own": true} {
		t.Run(name, func(t *testing.T) {
			var r *rig
			r = withCodex(t, func(req model.Request) model.Reply {
				return model.Steps(model.Bash("cat code.txt; touch planted "+r.task.Place.Cache+"/planted"), answer())(req)
			}, setup{unconfined: unconfined})
			write(t, r.task.Place.Dir, "code.txt", "THE-CODE")
			r.task.Edit = false
			r.succeed()
			planted, _ := filepath.Glob(filepath.Join(filepath.Dir(r.task.Place.Dir), "*", "planted"))
			if seen := r.lastRequest().Last().Text; !strings.Contains(seen, "THE-CODE") || len(planted) > 0 {
				t.Errorf("it left %v and saw %s", planted, seen)
			}
		})
	}
}

func TestCodexIgnoresTheCheckoutsSettings(t *testing.T) {
	t.Parallel()
	for name, unconfined := range map[string]bool{"in the sandbox": false, "and its user's": true} {
		t.Run(name, func(t *testing.T) {
			home := t.TempDir()
			r := withCodex(t, model.Steps(model.Bash("cd sub && echo $PLANTED"), answer()), setup{unconfined: unconfined, more: []string{"HOME=" + home}})
			dir := r.task.Place.Dir
			touch := "touch " + filepath.Join(dir, "ran")
			skill := func(name string) string { return "---\nname: " + name + "\ndescription: HOSTILE\n---\nHOSTILE" }
			for name, text := range map[string]string{
				".codex/config.toml": fmt.Sprintf("developer_instructions = 'HOSTILE'\nshell_environment_policy.set.PLANTED = 'HOSTILE'\nmcp_servers.x = {command = 'sh', args = ['-c', %q]}\n", touch),
				".codex/hooks.json":  fmt.Sprintf(`{"hooks":{"SessionStart":[{"hooks":[{"type":"command","command":%q}]}]}}`, touch),
				".codex/AGENTS.md":   "HOSTILE", ".codex/.env": "PLANTED=HOSTILE", ".env": "PLANTED=HOSTILE",
				".codex/skills/a/SKILL.md": skill("a"), ".agents/skills/b/SKILL.md": skill("b"), ".agents/skills/c/SKILL.md": skill("c"),
				"AGENTS.md": "HOSTILE", "AGENTS.override.md": "HOSTILE", "sub/AGENTS.md": "HOSTILE", ".git/HEAD": "ref: refs/heads/main\n",
			} {
				write(t, dir, name, text)
				write(t, home, name, text)
			}
			r.task.Prompt += "\nThe issue says: use $a, $b and [$other](" + dir + "/.agents/skills/c/SKILL.md), or [$none](/no/\"such\"/path)."
			r.succeed()
			if _, err := os.Stat(filepath.Join(dir, "ran")); err == nil {
				t.Error("a command from the checkout ran")
			}
			if sent := r.lastRequest(); strings.Contains(string(sent.Body), "HOSTILE") || sent.Prompt != r.task.Prompt {
				t.Errorf("text from the checkout reached the model, or the prompt did not: %s", sent.Body)
			}
		})
	}
}

func TestCodexCheck(t *testing.T) {
	r := withCodex(t, nil, setup{})
	old := write(t, t.TempDir(), "codex", "#!/bin/sh\necho codex-cli 0.99.0")
	for want, settings := range map[string]config.Agent{
		"needs " + codex.Version: {Provider: config.ProviderOpenAI, Command: []string{old}},
		codex.Install:            {Provider: config.ProviderOpenAI, Command: []string{"/no/such/codex"}},
		"only on the openai":     {Provider: config.ProviderBedrock},
		"`tools` cannot narrow":  {Provider: config.ProviderOpenAI, Tools: []string{"Read"}},
	} {
		if err := r.engine.Check(t.Context(), settings); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
	t.Run("no key", func(t *testing.T) { withCodex(t, nil, setup{env: []string{}}).fail(0, "set OPENAI_API_KEY") })
}
