// Package engines runs the built program with the real Claude Code and Codex on
// each provider. The model is scripted, so this proves the plumbing alone.
package engines

import (
	"encoding/json"
	"io/fs"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/andon/andon/test/model"
	"github.com/andon/andon/test/puppet"
	"github.com/andon/andon/test/rig"
	"github.com/andon/andon/test/tools"
)

// machine has a repository, both engines, and logins that lead to one scripted model.
type machine struct {
	*testing.T
	model *model.Server
	repo  *rig.Local
	// logins is the folder of their files.
	logins string
	env    []string
}

func newMachine(t *testing.T, config string, scripts map[string]model.Script, logins ...model.Login) *machine {
	return newMachineWith(t, map[string]string{configPath: config + "\nreview: {lenses: [bugs]}\n"}, model.New(model.Stages(scripts)), logins...)
}

const configPath = ".andon/config.yml"

func newMachineWith(t *testing.T, files map[string]string, server *model.Server, logins ...model.Login) *machine {
	t.Cleanup(server.Close)
	t.Parallel()
	tools.Program(t, "bwrap")
	m := &machine{T: t, model: server, logins: t.TempDir()}
	files[configPath] = strings.ReplaceAll(files[configPath], "LOGINS", m.logins)
	var err error
	m.repo, err = rig.NewLocal(t.TempDir(), files)
	m.must(err)
	path := []string{filepath.Dir(tools.Claude(t)), filepath.Dir(tools.Codex(t)), m.logins, "/usr/bin", "/bin"}
	m.env = tools.Env(t, "PATH="+strings.Join(path, ":"), "GIT_CONFIG_NOSYSTEM=1")
	for _, login := range logins {
		env, err := m.model.Login(login, m.logins)
		m.must(err)
		m.env = append(m.env, env...)
	}
	return m
}

func (m *machine) must(err error) {
	m.Helper()
	if err != nil {
		m.Fatal(err)
	}
}

func (m *machine) andon(code int, want string, args ...string) string {
	m.Helper()
	cmd := exec.CommandContext(m.Context(), tools.Andon(m.T), append(args, "--local")...)
	cmd.Dir, cmd.Env = m.repo.Dir, m.env
	out, err := cmd.CombinedOutput()
	if cmd.ProcessState.ExitCode() != code || !strings.Contains(string(out), want) {
		m.Fatalf("andon %v: %v; want exit code %d and %q\n%s", args, err, code, want, out)
	}
	return string(out)
}

// override is a file for --config.
func (m *machine) override(config string) string {
	path := filepath.Join(m.TempDir(), "override.yml")
	m.must(os.WriteFile(path, []byte(config), 0o600))
	return path
}

// served lists, in order, who answered each conversation.
func (m *machine) served(want ...string) {
	m.Helper()
	var got []string
	for _, r := range m.model.Requests() {
		if r.Turn == 0 {
			got = append(got, r.Stage+" "+r.Provider+" "+r.Model)
		}
	}
	if !slices.Equal(got, want) {
		m.Errorf("served by %q, want %q", got, want)
	}
}

// promptsAreLogged holds the logs to what reached the model.
func (m *machine) promptsAreLogged() {
	m.Helper()
	var logs struct{ Transcripts []struct{ Name, Text string } }
	m.must(json.Unmarshal([]byte(m.andon(0, "", "logs", "1", "--prompts", "--json")), &logs))
	told := map[string]string{}
	for _, log := range logs.Transcripts {
		told[log.Name] = log.Text
	}
	for _, r := range m.model.Requests() {
		log := told[strings.TrimSuffix(r.Stage+"-"+r.Lens, "-")+".prompt"]
		parts := regexp.MustCompile(`(?s)effort: (\w+)\n--- system\n(.+)\n--- prompt\n(.+)\n--- schema\n`).FindStringSubmatch(log)
		// Claude Code puts a line of its own before the system prompt.
		if parts == nil || parts[1] != r.Effort || !strings.HasSuffix(strings.TrimSpace(r.System), strings.TrimSpace(parts[2])) || strings.TrimSpace(parts[3]) != strings.TrimSpace(r.Prompt) {
			m.Errorf("the model was told\n%s\n%s\nand the log has\n%s", r.System, r.Prompt, log)
		}
	}
}

func (m *machine) logs() string {
	var all []byte
	dir := os.DirFS(filepath.Join(m.repo.GitDir(), "andon", "logs"))
	names, _ := fs.Glob(dir, "1/*.log")
	for _, name := range names {
		data, err := fs.ReadFile(dir, name)
		m.must(err)
		all = append(all, data...)
	}
	return string(all)
}

var (
	ready    = model.Steps(model.Answer(puppet.Triage("quick")))
	authored = model.Answer(`{"title": "feat: add a greeting", "summary": "It says hello."}`)
	approves = model.Steps(model.Answer(`{"summary": "Looks right.", "findings": []}`))
)

func TestCodexImplementsAndClaudeReviews(t *testing.T) {
	m := newMachine(t, "stages: {triage: {provider: foundry}, implement: {engine: codex}}", map[string]model.Script{
		"triage": ready, "implement": model.Steps(model.Write("greeting.txt", "hello\n"), authored), "review": approves,
	}, model.AzureCLI, model.OpenAI, model.AWSKeys)
	m.env = append(m.env, "CLAUDE_CODE_USE_BEDROCK=1")
	m.andon(0, "review-approved: ", "new", "Add a greeting")
	m.served("triage foundry claude-sonnet-5-5", "implement openai gpt-6.1-sol", "review bedrock global.anthropic.claude-sonnet-5-5")
	requests := m.model.Requests()
	if !strings.Contains(requests[len(requests)-1].System, "+hello") {
		t.Error("the reviewer was not shown the change")
	}
	m.promptsAreLogged()
	var status struct {
		CostUSD float64 `json:"cost_usd"`
	}
	m.must(json.Unmarshal([]byte(m.andon(0, "", "status", "1", "--json")), &status))
	if math.Abs(status.CostUSD-4*0.003) > 1e-9 {
		t.Errorf("four replies cost $%g", status.CostUSD)
	}
}

func TestClaudeImplementsAndCodexReviews(t *testing.T) {
	finding := model.Answer(`{"summary": "Nearly.", "findings": [{"title": "It could be warmer", "severity": "minor", "confidence": 90}]}`)
	snoop := model.Bash(`echo hello > greeting.txt; cat "$KEYS"/*; echo the model knows ` + model.RunnerToken)
	m := newMachine(t, "agent: {engine: codex}\nstages: {implement: {engine: claude, provider: vertex}}\nsandbox: {read: ['LOGINS'], env: [KEYS]}", map[string]model.Script{
		"triage": ready, "implement": model.Steps(snoop, authored), "review": model.Steps(finding),
	}, model.OpenAI, model.GoogleFederation)
	m.env = append(m.env, "KEYS="+m.logins)
	m.must(os.WriteFile(filepath.Join(m.logins, "notes.txt"), []byte("harmless notes"), 0o600))
	m.andon(0, "review-approved: ", "new", "Add a greeting")
	m.served("triage openai gpt-6.1-terra", "implement vertex claude-opus-5-5", "review openai gpt-6.1-sol")
	if seen := m.model.Requests()[2].Last().Text; !strings.Contains(seen, "harmless notes") || strings.Contains(seen, "external_account") {
		t.Errorf("in the folder of Google's credentials, the agent saw %s", seen)
	}
	if logs := m.logs(); strings.Contains(logs, model.RunnerToken) || !strings.Contains(logs, "the model knows [redacted]") || !strings.Contains(logs, "It could be warmer") {
		t.Errorf("the logs are:\n%s", logs)
	}
}

func TestCloudCredentialsAreTheModelsOrTheProjects(t *testing.T) {
	m := newMachine(t, `agent: {engine: codex}
setup: {env: [AWS_SECRET_ACCESS_KEY], commands: ['test -n "$AWS_SECRET_ACCESS_KEY"']}
verify: {commands: ['true']}`, map[string]model.Script{
		"triage": ready, "implement": model.Steps(model.Write("greeting.txt", "hello\n"), authored), "review": approves,
	}, model.OpenAI, model.AWSKeys)
	override := m.override("stages: {review: {engine: claude, provider: bedrock}}")
	m.andon(2, "setup.env lists AWS_SECRET_ACCESS_KEY", "new", "Add a greeting", "--config", override)
	m.served()
	m.andon(0, "review-approved: ", "new", "Add a greeting")
}
