package agent_test

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/andon/andon/internal/agent"
	"github.com/andon/andon/internal/config"
	"github.com/andon/andon/test/model"
)

// withScript has no model credential, and a shell script outside the checkout.
func withScript(t *testing.T, script string) *rig {
	t.Helper()
	r := withCommand(t, nil, setup{env: []string{}})
	r.task.Settings.Command = []string{"sh", write(t, t.TempDir(), "agent.sh", script)}
	return r
}

func TestCommandProtocol(t *testing.T) {
	r := withScript(t, `cat > input.json; env > env.txt; printf 'half\033[2J done\n' >&2; echo '{"log": "starting {"}'; printf '{\n "answer": {"n":1},\n "cost_usd": 0.25\n}\n'`)
	r.task.Lens = "bugs"
	r.wantCost(r.succeed(), 0.25)
	var got struct {
		Stage, Lens, System, Prompt string
		Schema                      json.RawMessage
	}
	err := json.Unmarshal([]byte(r.file("input.json")), &got)
	if err != nil || got.Stage != "implement" || got.Lens != "bugs" || got.System != r.task.System || got.Prompt != r.task.Prompt || string(got.Schema) != string(r.task.Schema) {
		t.Errorf("input %s: %v", r.file("input.json"), err)
	}
	if r.progress[0].Doing != "half[2J done" || !strings.Contains(r.log.String(), "starting") || strings.Contains(r.file("env.txt"), "ANTHROPIC") {
		t.Errorf("progress %v, log %q, environment %s", r.progress, &r.log, r.file("env.txt"))
	}
}

func TestCommandInTheCheckoutThatReadsNothing(t *testing.T) {
	r := withScript(t, "")
	r.task.Edit, r.task.Settings.Command, r.task.Prompt = false, []string{"tools/agent"}, strings.Repeat("x", 1<<20)
	if err := r.engine.Check(t.Context(), r.task.Settings); err != nil {
		t.Fatal(err)
	}
	r.fail(0, "not an executable file in the repository")
	write(t, r.task.Place.Dir, "tools/agent", "#!/bin/sh\n"+`echo '{"answer":{"n":1}}'`)
	r.wantCost(r.succeed(), 0)
}

func TestCommandFailures(t *testing.T) {
	t.Parallel()
	for script, tt := range map[string]struct {
		stop  agent.Stop
		words string
		cost  float64
	}{
		`seq 100 >&2; echo '{"answer":{},"cost_usd":2}'; exit 3`: {0, "status 3:\n91\n", 2},
		`true`:                                 {agent.StopMalformed, "printed nothing", 0},
		`echo '{"answer":{"answer":{}}'`:       {agent.StopMalformed, "not a whole JSON object", 0},
		`echo '{"answer":{}}'; echo bye`:       {agent.StopMalformed, `ends with "bye"`, 0},
		`echo '{answer: {}}'`:                  {agent.StopMalformed, "invalid JSON", 0},
		`echo '{"cost_usd":1}'`:                {agent.StopMalformed, `no "answer"`, 1},
		`echo '{"answer":null}'`:               {agent.StopMalformed, "answer is null", 0},
		`echo '{"answer":{},"cost_usd":-1}'`:   {agent.StopMalformed, "cost_usd is -1", 0},
		`echo '{"answer":{},"cost_usd":1e12}'`: {agent.StopMalformed, "cost_usd is 1e12", 0},
		`echo '{"answer":{},"cost_usd":"1"}'`:  {agent.StopMalformed, `cost_usd is "1"`, 0},
		`yes`:                                  {agent.StopMalformed, "more than 8 MB", 0},
	} {
		t.Run(tt.words, func(t *testing.T) {
			r := withScript(t, script)
			result, _ := r.fail(tt.stop, tt.words)
			r.wantCost(result, tt.cost)
		})
	}
}

func TestCommandCostIsTheGreater(t *testing.T) {
	t.Parallel()
	for reported, want := range map[float64]float64{0.001: replyUSD, 0.5: 0.5} {
		t.Run(fmt.Sprint(reported), func(t *testing.T) {
			r := withCommand(t, model.Steps(answer()), setup{})
			script := fmt.Sprintf(`"$@" >&2; echo '{"answer":{"n":1},"cost_usd":%v}'`, reported)
			r.task.Settings.Command = append([]string{"sh", "-c", script, "sh"}, r.task.Settings.Command...)
			r.wantCost(r.succeed(), want)
		})
	}
}

func TestCommandCheck(t *testing.T) {
	r := withScript(t, "")
	for want, argv := range map[string][]string{"set agent.command": nil, "not on PATH": {"no-such-agent"}, "not an executable file": {"/no/such/agent"}} {
		if err := r.engine.Check(t.Context(), config.Agent{Command: argv}); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("%v: got %v, want %q", argv, err, want)
		}
	}
}
