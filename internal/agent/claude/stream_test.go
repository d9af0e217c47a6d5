package claude

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/andon/andon/internal/agent"
	"github.com/andon/andon/internal/proxy"
	"github.com/andon/andon/test/tools"
)

func TestVersionIsThePinnedOne(t *testing.T) {
	data, err := os.ReadFile(filepath.Join(tools.Root(), "test", "tools", "package.json"))
	if err != nil {
		t.Fatal(err)
	}
	var pinned struct{ Dependencies map[string]string }
	if err := json.Unmarshal(data, &pinned); err != nil || pinned.Dependencies["@anthropic-ai/claude-code"] != Version {
		t.Errorf("Version is %s, and the tests use %v (%v)", Version, pinned.Dependencies, err)
	}
}

// Any output gives an object or an error, and nothing that a terminal would obey.
func FuzzStream(f *testing.F) {
	f.Add(`{"type":"assistant","message":{"id":"a","usage":{"input_tokens":-5},"content":[{"type":"tool_use","id":"t","name":"Bash","input":{"command":"a\n\u001b[2J","pattern":7}}]}}
{"type":"user","message":{"content":[{"type":"tool_result","tool_use_id":"t","content":"\u001b[1A"}]}}
{"type":"result","subtype":"success","structured_output":{"n":1},"total_cost_usd":0.1}`)
	f.Add(`{"type":"result","subtype":"success","is_error":true,"structured_output":{"n":1},"api_error_status":429,"result":"\u001b"}`)
	f.Add("noise\n" + `{"type":"result","subtype":"success","structured_output":null,"total_cost_usd":-1,"result":"` + "```\\n{}\\n```" + `"}`)
	f.Fuzz(func(t *testing.T, output string) {
		var log strings.Builder
		task := agent.Task{Log: &log, Progress: func(p agent.Progress) {
			if strings.ContainsAny(p.Doing, "\n\r\x1b") || p.CostUSD < 0 {
				t.Errorf("progress %+v", p)
			}
		}}
		s := newStream(agent.NewReporter(task), task)
		s.price = new(proxy.Proxy).CostUSD
		lines := &agent.Lines{Max: 1 << 20, Each: s.take}
		_, _ = lines.Write([]byte(output))
		lines.Flush()
		if strings.Contains(log.String(), "\x1b") || s.costUSD() < 0 {
			t.Errorf("cost %v, log %q", s.costUSD(), &log)
		}
		if s.result == nil {
			return
		}
		answer, err := s.outcome(nil)
		if (err == nil) != (json.Valid(answer) && answer[0] == '{') || (err == nil && s.result.IsError) || (err != nil && strings.Contains(err.Error(), "\x1b")) {
			t.Errorf("answer %q, error %q", answer, err)
		}
	})
}
