package proxy_test

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/andon/andon/internal/config"
	"github.com/andon/andon/test/model"
)

// behind is a call whose provider is handler.
func behind(t *testing.T, provider string, budget float64, handler http.HandlerFunc) *rig {
	t.Helper()
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return serve(t, nil, provider, budget, nil, []string{
		"ANTHROPIC_BASE_URL=" + server.URL, "ANTHROPIC_API_KEY=" + model.Key, "OPENAI_BASE_URL=" + server.URL, "OPENAI_API_KEY=" + model.OpenAIKey,
	})
}

func TestWhatTheMainCountLeavesOut(t *testing.T) {
	const used = `"input_tokens":1000,"output_tokens":100`
	for name, tt := range map[string]struct {
		login model.Login
		reply string
		want  float64
	}{
		"one attempt": {model.Anthropic, `{"usage":{` + used + `,"inference_geo":"global","iterations":[{` + used + `}]}}`, 0.003},
		"compaction":  {model.Anthropic, `{"usage":{` + used + `,"iterations":[{"type":"compaction","input_tokens":180000},{` + used + `}]}}`, 0.363},
		"fallback":    {model.Anthropic, `{"usage":{` + used + `,"iterations":[{` + used + `},{"model":"claude-opus-5-5",` + used + `}]}}`, 0.009},
		"US only":     {model.Anthropic, `{"usage":{` + used + `,"inference_geo":"us"}}`, 0.0033},
		"fast tier":   {model.OpenAI, `{"service_tier":"priority","usage":{` + used + `}}`, 0.006},
	} {
		t.Run(name, func(t *testing.T) {
			r := behind(t, tt.login.Provider(), 1, func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, tt.reply) })
			r.hello(usual(tt.login))
			r.wantCost(tt.want)
		})
	}
}

// Thinking shows in no event, so only the closing count tells what a reply cost.
func TestHangingUpSavesNothing(t *testing.T) {
	for name, begun := range map[string]bool{"before the reply": false, "in the middle of it": true} {
		t.Run(name, func(t *testing.T) {
			agent, hangUp := context.WithCancel(t.Context())
			defer hangUp()
			left := make(chan struct{})
			r := behind(t, config.ProviderOpenAI, 1, func(w http.ResponseWriter, req *http.Request) {
				_, _ = io.Copy(io.Discard, req.Body)
				w.Header().Set("Content-Type", "text/event-stream")
				if begun {
					_ = http.NewResponseController(w).Flush()
				} else {
					hangUp()
				}
				<-left
				fmt.Fprintln(w, `data: {"type":"response.completed","response":{"usage":{"output_tokens":100000}}}`)
			})
			// Like the sandbox's, this server closes only once its handlers have returned.
			front := httptest.NewServer(r.Call)
			r.url = front.URL
			if resp, err := http.DefaultClient.Do(r.request(agent, "/responses", ask("gpt-6.1-sol", true))); err == nil {
				resp.Body.Close()
			}
			front.Close()
			close(left)
			for limit := time.Now().Add(10 * time.Second); r.CostUSD() == 0 && time.Now().Before(limit); {
				time.Sleep(5 * time.Millisecond)
			}
			r.wantCost(1)
		})
	}
}

func TestLaterModels(t *testing.T) {
	const profile = "arn:aws:bedrock:eu-west-1:123456789012:application-inference-profile/"
	for _, tt := range []struct {
		login        model.Login
		first, later string
		refusal      string
	}{
		{model.OpenAI, "own", "own", ""},
		{model.OpenAI, "own", "gpt-6.1-terra", ""},
		{model.OpenAI, "gpt-6.1-sol", "configured", ""},
		{model.OpenAI, "gpt-6.1-sol", "o1-pro", "no known price"},
		{model.AWSKeys, "eu.anthropic.claude-opus-5-5", "eu.anthropic.claude-haiku-4-5-20251001-v1:0", ""},
		{model.AWSKeys, "eu.anthropic.claude-opus-5-5", "global.anthropic.claude-opus-5-5", "other regions"},
		{model.AWSKeys, profile + "ours", profile + "theirs", "no known price"},
		{model.AWSKeys, "eu.anthropic.claude-opus-5-5", profile + "small", ""},
	} {
		r := loggedIn(t, tt.login, model.Steps(model.Say("hi")), map[string]config.Price{"configured": {}}, "ANTHROPIC_DEFAULT_HAIKU_MODEL="+profile+"small")
		r.hello(tt.first)
		_, body := r.hello(tt.later)
		if served := len(r.model.Requests()) == 2; served != (tt.refusal == "") || !strings.Contains(body, tt.refusal) {
			t.Errorf("%s after %s: %s", tt.later, tt.first, body)
		}
	}
}

func TestOpenAIStoresNothing(t *testing.T) {
	r := behind(t, config.ProviderOpenAI, 1, func(w http.ResponseWriter, req *http.Request) {
		body, _ := io.ReadAll(req.Body)
		_, _ = w.Write(body)
	})
	for _, body := range []string{`{}`, `{"store":true}`, `{"store":null}`, `{"store":false}`} {
		if _, got := do(r.request(t.Context(), "/responses", body)); got != `{"store":false}` {
			t.Errorf("%s arrived as %s", body, got)
		}
	}
}
