package agent_test

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/andon/andon/internal/agent"
	"github.com/andon/andon/internal/agent/claude"
	"github.com/andon/andon/internal/agent/codex"
	"github.com/andon/andon/internal/agent/command"
	"github.com/andon/andon/internal/config"
	"github.com/andon/andon/internal/proxy"
	"github.com/andon/andon/internal/sandbox"
	"github.com/andon/andon/test/model"
	"github.com/andon/andon/test/tools"
)

const loopArgument = "agent-loop"

func TestMain(m *testing.M) {
	sandbox.Init()
	if slices.Contains(os.Args, loopArgument) {
		if err := agentLoop(); err != nil {
			fmt.Fprintln(os.Stderr, err)
			os.Exit(1)
		}
		return
	}
	os.Exit(model.Isolated(m.Run))
}

// agentLoop is a small agent for the command engine, so that one script can
// drive every engine. Like Claude Code it runs Bash and gives StructuredOutput.
func agentLoop() error {
	var in struct{ System, Prompt string }
	if err := json.NewDecoder(os.Stdin).Decode(&in); err != nil {
		return err
	}
	quote := func(text string) []byte { data, _ := json.Marshal(text); return data }
	messages := fmt.Sprintf(`{"role":"user","content":%s}`, quote(in.Prompt))
	for {
		body := fmt.Sprintf(`{"model":"claude-sonnet-5-5","system":%s,"messages":[%s]}`, quote(in.System), messages)
		req, _ := http.NewRequest(http.MethodPost, os.Getenv("ANTHROPIC_BASE_URL")+"/v1/messages", strings.NewReader(body))
		req.Header.Set("X-Api-Key", os.Getenv("ANTHROPIC_API_KEY"))
		resp, err := http.DefaultClient.Do(req)
		if err != nil {
			return err
		}
		var reply struct {
			Content []struct {
				Name, Text string
				Input      json.RawMessage
			}
		}
		err = json.NewDecoder(resp.Body).Decode(&reply)
		resp.Body.Close()
		if err != nil || len(reply.Content) == 0 {
			return errors.New(resp.Status)
		}
		block := reply.Content[0]
		switch block.Name {
		case "":
			fmt.Println(block.Text)
			return nil
		case "StructuredOutput":
			fmt.Printf(`{"answer":%s}`, block.Input)
			return nil
		}
		var input struct{ Command string }
		_ = json.Unmarshal(block.Input, &input)
		fmt.Fprintln(os.Stderr, "Bash", input.Command)
		out, _ := exec.Command("sh", "-c", input.Command).CombinedOutput()
		messages += fmt.Sprintf(`,{"role":"assistant","content":"Bash"},{"role":"user","content":[{"type":"tool_result","content":%s}]}`, quote(string(out)))
	}
}

// rig is an engine in the real sandbox, in front of a scripted model.
type rig struct {
	*testing.T
	engine agent.Engine
	model  *model.Server
	task   agent.Task
	login  model.Login

	log      strings.Builder
	progress []agent.Progress
}

// setup says how a rig differs from the usual.
type setup struct {
	// login defaults to Anthropic's API key.
	login model.Login
	// env replaces the login, and more is added to it.
	env, more  []string
	unconfined bool
}

type maker func(*testing.T, model.Script, setup) *rig

func newRig(t *testing.T, script model.Script, s setup, argv string, engine func(*sandbox.Sandbox, *proxy.Proxy) agent.Engine) *rig {
	t.Helper()
	t.Parallel()
	r := &rig{T: t, model: model.New(script), login: cmp.Or(s.login, model.Anthropic)}
	t.Cleanup(r.model.Close)
	logins := t.TempDir()
	if s.env == nil {
		var err error
		if s.env, err = r.model.Login(r.login, logins); err != nil {
			t.Fatal(err)
		}
	}
	// Even outside the sandbox, a request for any other host ends at the model server.
	env := tools.Env(t, slices.Concat(s.env, s.more, []string{"ANTHROPIC_BASE_URL=" + r.model.URL, "HTTPS_PROXY=" + r.model.URL, "HTTP_PROXY=" + r.model.URL})...)
	p, err := proxy.FromEnv(env, nil)
	if err != nil {
		t.Fatal(err)
	}
	// No setting may hand the agent a real credential, so every test asks for them.
	box := sandbox.New(config.Sandbox{Enabled: !s.unconfined, Env: config.ModelCredentials()}, env)
	if err := box.Check(t.Context()); err != nil {
		tools.Missing(t, fmt.Sprintf("a working sandbox (%v)", err))
	}
	r.engine = engine(box, p)
	r.task = agent.Task{
		Stage: config.StageImplement, System: "Be brief.", Prompt: "Stage: implement\nDo it.", Edit: true,
		Schema:   json.RawMessage(`{"$schema":"https://json-schema.org/draft/2020-12/schema","type":"object","properties":{"n":{"type":"integer"}},"required":["n"]}`),
		Settings: config.Agent{Command: []string{argv}, Provider: r.login.Provider(), Model: "claude-sonnet-5-5", MaxTurns: 20, BudgetUSD: 1},
		Place:    sandbox.Place{Dir: t.TempDir(), Cache: t.TempDir()},
		Progress: func(p agent.Progress) { r.progress = append(r.progress, p) },
		Log:      &r.log,
	}
	return r
}

func withClaude(t *testing.T, script model.Script, s setup) *rig {
	t.Helper()
	return newRig(t, script, s, tools.Claude(t), func(box *sandbox.Sandbox, p *proxy.Proxy) agent.Engine { return claude.New(box, p) })
}

func withCodex(t *testing.T, script model.Script, s setup) *rig {
	t.Helper()
	s.login = model.OpenAI
	r := newRig(t, script, s, tools.Codex(t), func(box *sandbox.Sandbox, p *proxy.Proxy) agent.Engine { return codex.New(box, p) })
	r.task.Settings.Model = "gpt-6.1-sol"
	return r
}

func claudeOn(login model.Login) maker {
	return func(t *testing.T, script model.Script, s setup) *rig {
		t.Helper()
		s.login = login
		return withClaude(t, script, s)
	}
}

func withCommand(t *testing.T, script model.Script, s setup) *rig {
	t.Helper()
	self, err := os.Executable()
	if err != nil {
		t.Fatal(err)
	}
	r := newRig(t, script, s, self, func(box *sandbox.Sandbox, p *proxy.Proxy) agent.Engine { return command.New(box, p) })
	r.task.Settings.Command = append(r.task.Settings.Command, loopArgument)
	return r
}

const theAnswer = `{"n":1}`

func answer() model.Reply { return model.Answer(theAnswer) }

// replyUSD is the price of the scripted model's usual reply, from Sonnet or Sol.
const replyUSD = 0.003

func (r *rig) succeed() agent.Result {
	r.Helper()
	result, err := r.engine.Run(r.Context(), r.task)
	if err != nil || string(result.Answer) != theAnswer {
		r.Fatalf("answer %s, error %v\n%s", result.Answer, err, &r.log)
	}
	return result
}

// fail wants the run to end for that reason, or for a plain one if stop is 0.
func (r *rig) fail(stop agent.Stop, words string) (agent.Result, agent.StopError) {
	r.Helper()
	result, err := r.engine.Run(r.Context(), r.task)
	var got agent.StopError
	if known, ok := errors.AsType[*agent.StopError](err); ok {
		got = *known
	}
	if err == nil || got.Stop != stop || !strings.Contains(err.Error(), words) || result.Answer != nil {
		r.Fatalf("stop %d, error %v, answer %s; want stop %d and %q\n%s", got.Stop, err, result.Answer, stop, words, &r.log)
	}
	return result, got
}

func (r *rig) wantCost(result agent.Result, usd float64) {
	r.Helper()
	if math.Abs(result.CostUSD-usd) > 1e-9 {
		r.Errorf("cost = %v, want %v", result.CostUSD, usd)
	}
}

func (r *rig) lastRequest() model.Request {
	requests := r.model.Requests()
	return requests[len(requests)-1]
}

func (r *rig) file(name string) string {
	data, _ := os.ReadFile(filepath.Join(r.task.Place.Dir, name))
	return string(data)
}

func write(t *testing.T, dir, name, text string) string {
	t.Helper()
	path := filepath.Join(dir, name)
	if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, []byte(text), 0o755)); err != nil {
		t.Fatal(err)
	}
	return path
}

// running reports whether a process on this machine has text in its arguments.
func running(text string) bool {
	paths, _ := filepath.Glob("/proc/[0-9]*/cmdline")
	return slices.ContainsFunc(paths, func(path string) bool {
		data, _ := os.ReadFile(path)
		return strings.Contains(string(data), text)
	})
}

func TestContract(t *testing.T) {
	t.Parallel()
	type suite map[string]func(*testing.T, maker)
	run := func(name string, with maker, suites ...suite) {
		for _, tests := range suites {
			for what, test := range tests {
				t.Run(name+"/"+what, func(t *testing.T) { test(t, with) })
			}
		}
	}
	provider := suite{
		"works and reports":          worksAndReports,
		"is cut off at the budget":   isCutOff,
		"pauses at a usage limit":    pausesAtLimit,
		"fails at once on a bad key": failsOnBadKey,
		"names an unknown model":     namesUnknownModel,
	}
	// These do not depend on who serves the model.
	engine := suite{
		"runs without the sandbox":  runsUnconfined,
		"reads only":                readsOnly,
		"refuses prose":             refusesProse,
		"stops after its turns":     stopsAfterTurns,
		"keeps an answer that cost": keepsDearAnswer,
		"leaves no process":         leavesNoProcess,
		"runs in parallel":          runsInParallel,
	}
	tokens := suite{
		"hides the token":         hides(proxy.VarOAuth, model.OAuthToken),
		"hides a gateway's token": hides(proxy.VarAuthToken, model.AuthToken),
	}
	run("claude", withClaude, provider, engine, tokens)
	run("claude on bedrock", claudeOn(model.AWSKeys), provider)
	run("claude on vertex", claudeOn(model.GoogleFederation), provider)
	run("claude on foundry", claudeOn(model.AzureClient), provider)
	run("codex", withCodex, provider, engine)
	run("command", withCommand, provider, engine, tokens)
}

// look prints each credential that a process in the sandbox holds. Every made-up one says so.
const look = `cat /proc/[0-9]*/environ /proc/[0-9]*/cmdline 2>/dev/null | tr '\0' '\n' | grep -iE 'made.?up|placeholder' | grep -v grep`

func (r *rig) wantNoSecretSeen() {
	r.Helper()
	if seen := r.lastRequest().Last().Text; strings.Contains(seen, "made-up") || !strings.Contains(seen, "andon-placeholder-") {
		r.Errorf("the agent saw:\n%s", seen)
	}
}

func worksAndReports(t *testing.T, with maker) {
	r := with(t, model.Steps(model.Bash("echo made > new.txt"), model.Bash(look), answer()), setup{})
	if err := r.engine.Check(t.Context(), r.task.Settings); err != nil {
		t.Fatal(err)
	}
	r.wantCost(r.succeed(), 3*replyUSD)
	r.wantNoSecretSeen()
	if sent := r.lastRequest(); sent.Provider != r.login.Provider() || r.file("new.txt") != "made\n" || sent.Prompt != r.task.Prompt || !strings.HasSuffix(sent.System, r.task.System) {
		t.Errorf("file %q, prompt %q, system %q", r.file("new.txt"), sent.Prompt, sent.System)
	}
	const doing = "Bash echo made > new.txt"
	if !slices.ContainsFunc(r.progress, func(p agent.Progress) bool { return p.Doing == doing }) || r.progress[len(r.progress)-1].CostUSD < 2.9*replyUSD {
		t.Errorf("progress: %v", r.progress)
	}
	if log := r.log.String(); !strings.Contains(log, doing+"\n") || !strings.HasSuffix(log, theAnswer+"\n") {
		t.Errorf("log:\n%s", log)
	}
}

func hides(variable, secret string) func(*testing.T, maker) {
	return func(t *testing.T, with maker) {
		r := with(t, model.Steps(model.Bash(look), answer()), setup{env: []string{variable + "=" + secret}})
		r.succeed()
		r.wantNoSecretSeen()
	}
}

func runsUnconfined(t *testing.T, with maker) {
	r := with(t, model.Steps(model.Bash("env"), answer()), setup{unconfined: true})
	r.wantCost(r.succeed(), 2*replyUSD)
	r.wantNoSecretSeen()
}

func readsOnly(t *testing.T, with maker) {
	r := with(t, model.Steps(model.Bash("echo x > new.txt"), model.Write("new.txt", "x"), answer()), setup{})
	if r.task.Edit = false; r.login != model.OpenAI {
		r.task.Settings.Tools = []string{"Read", "Write", "Bash"}
	}
	r.succeed()
	if r.file("new.txt") != "" {
		t.Error("the checkout was changed")
	}
}

func refusesProse(t *testing.T, with maker) {
	r := with(t, model.Steps(model.Say("Looks good to me.")), setup{})
	result, _ := r.fail(agent.StopMalformed, "Looks good to me.")
	r.wantCost(result, float64(len(r.model.Requests()))*replyUSD)
}

func isCutOff(t *testing.T, with maker) {
	r := with(t, model.Steps(model.Bash("echo more >> work.txt")), setup{})
	r.task.Settings.BudgetUSD = 2.5 * replyUSD
	result, _ := r.fail(agent.StopBudget, "budget")
	r.wantCost(result, 3*replyUSD)
	if n := len(r.model.Requests()); n != 3 || r.file("work.txt") != "more\nmore\nmore\n" {
		t.Errorf("%d requests left %q", n, r.file("work.txt"))
	}
}

func stopsAfterTurns(t *testing.T, with maker) {
	r := with(t, model.Steps(model.Bash("echo more >> work.txt")), setup{})
	r.task.Settings.MaxTurns = 2
	result, _ := r.fail(agent.StopTurns, "all of its 2 turns")
	if r.wantCost(result, 2*replyUSD); r.file("work.txt") != "more\nmore\n" {
		t.Errorf("it left %q", r.file("work.txt"))
	}
}

func keepsDearAnswer(t *testing.T, with maker) {
	r := with(t, model.Steps(answer()), setup{})
	r.task.Settings.BudgetUSD = replyUSD / 2
	r.wantCost(r.succeed(), replyUSD)
}

func pausesAtLimit(t *testing.T, with maker) {
	r := with(t, model.Steps(model.Bash("true"), model.UsageLimit(time.Now().Add(5*time.Hour))), setup{})
	result, stop := r.fail(agent.StopThrottled, "limit")
	r.wantCost(result, replyUSD)
	if stop.RetryAfter < 4*time.Hour || stop.RetryAfter > 5*time.Hour {
		t.Errorf("retry after %s", stop.RetryAfter)
	}
}

func failsOnBadKey(t *testing.T, with maker) {
	r := with(t, nil, setup{more: []string{
		"ANTHROPIC_API_KEY=sk-ant-api03-wrong", "OPENAI_API_KEY=sk-wrong", "AWS_SECRET_ACCESS_KEY=not-the-secret", "ANTHROPIC_FOUNDRY_API_KEY=not-the-key",
		"CLAUDE_CODE_SKIP_VERTEX_AUTH=1",
	}})
	r.fail(0, "refused "+map[string]string{
		"anthropic": "ANTHROPIC_API_KEY", "openai": "OPENAI_API_KEY", "bedrock": "AWS credentials",
		"vertex": "a request with no credential", "foundry": "ANTHROPIC_FOUNDRY_API_KEY",
	}[r.login.Provider()])
	if n := len(r.model.Requests()); n != 1 {
		t.Errorf("%d requests", n)
	}
}

func namesUnknownModel(t *testing.T, with maker) {
	with(t, model.Steps(model.Error(http.StatusNotFound, "model: claude-sonnet-5-5")), setup{}).fail(0, "correct agent.model")
}

func leavesNoProcess(t *testing.T, with maker) {
	// The shell joins the halves, so that only the sleeps have the whole in their arguments.
	mark := fmt.Sprint(time.Now().UnixNano())
	r := with(t, model.Steps(model.Bash(`n=600.; setsid sleep $n"`+mark+`" & sleep $n"`+mark+`"`)), setup{})
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	go func() {
		for ctx.Err() == nil && !running("600."+mark) {
			time.Sleep(20 * time.Millisecond)
		}
		cancel()
	}()
	result, err := r.engine.Run(ctx, r.task)
	if !errors.Is(err, context.Canceled) || running(mark) {
		t.Errorf("error %v, still running: %v", err, running(mark))
	}
	r.wantCost(result, replyUSD)
}

// Each conversation waits for the other, and both must be able to share a cache.
func runsInParallel(t *testing.T, with maker) {
	var done sync.WaitGroup
	meet := make(chan struct{})
	r := with(t, func(req model.Request) model.Reply {
		select {
		case meet <- struct{}{}:
		case <-meet:
		case <-time.After(time.Minute):
			return model.Error(http.StatusUnauthorized, "the other call never came")
		}
		return model.Answer(fmt.Sprintf(`{"n":%d}`, len(req.Lens)))
	}, setup{})
	system := strings.Repeat("A long diff that all lenses share.\n", 15_000)
	for _, lens := range []string{"bugs", "security"} {
		task := r.task
		task.Edit, task.Lens, task.System, task.Prompt, task.Progress, task.Log = false, lens, system, "Stage: review, lens: "+lens, nil, nil
		done.Go(func() {
			result, err := r.engine.Run(t.Context(), task)
			if want := fmt.Sprintf(`{"n":%d}`, len(lens)); err != nil || string(result.Answer) != want {
				t.Errorf("%s: answer %s, error %v", lens, result.Answer, err)
			}
			r.wantCost(result, replyUSD)
		})
	}
	done.Wait()
	if sent := r.model.Requests(); len(sent) != 2 || sent[0].Prefix != sent[1].Prefix || !strings.Contains(sent[0].System, strings.TrimSpace(system)) {
		t.Error("the two requests do not start with the same whole system prompt")
	}
}
