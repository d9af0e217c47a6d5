package proxy_test

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"net/http"
	"net/http/httptest"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/andon/andon/internal/config"
	"github.com/andon/andon/internal/proxy"
	"github.com/andon/andon/test/model"
)

func TestMain(m *testing.M) { os.Exit(model.Isolated(m.Run)) }

// rig is one call, served on loopback in front of a scripted model.
type rig struct {
	*proxy.Call
	provider *proxy.Provider
	t        *testing.T
	ctx      context.Context
	model    *model.Server
	url      string
}

func open(t *testing.T, script model.Script, budget float64, prices map[string]config.Price, env ...string) *rig {
	t.Helper()
	m := model.New(script)
	t.Cleanup(m.Close)
	if len(env) == 0 {
		env = m.Env()
	}
	return serve(t, m, "", budget, prices, append([]string{"ANTHROPIC_BASE_URL=" + m.URL}, env...))
}

func serve(t *testing.T, m *model.Server, name string, budget float64, prices map[string]config.Price, env []string) *rig {
	t.Helper()
	p, err := proxy.FromEnv(env, prices)
	if err != nil {
		t.Fatal(err)
	}
	provider, err := p.Provider(name)
	if err != nil {
		t.Fatal(err)
	}
	ctx, call := provider.Open(t.Context(), proxy.Limits{BudgetUSD: budget}, nil)
	server := httptest.NewServer(call)
	t.Cleanup(server.Close)
	t.Cleanup(call.Close)
	return &rig{Call: call, provider: provider, t: t, ctx: ctx, model: m, url: server.URL}
}

func ask(name string, stream bool) string {
	return fmt.Sprintf(`{"model":%q,"stream":%t,"messages":[{"role":"user","content":"hello"}]}`, name, stream)
}

func (r *rig) request(ctx context.Context, path, body string) *http.Request {
	req, _ := http.NewRequestWithContext(ctx, http.MethodPost, r.url+path, strings.NewReader(body))
	req.Header.Set("X-Api-Key", r.Placeholder())
	return req
}

// do gives status 0 if there was no reply.
func do(req *http.Request) (status int, body string) {
	resp, err := http.DefaultClient.Do(req)
	if err != nil {
		return 0, err.Error()
	}
	defer resp.Body.Close()
	data, _ := io.ReadAll(resp.Body)
	return resp.StatusCode, string(data)
}

func (r *rig) post(body string) (int, string) {
	return do(r.request(r.t.Context(), "/v1/messages?beta=true", body))
}

func (r *rig) wantCost(usd float64) {
	r.t.Helper()
	r.Close()
	if got := r.CostUSD(); math.Abs(got-usd) > 1e-9 {
		r.t.Errorf("cost = %v, want %v", got, usd)
	}
}

func TestCredentials(t *testing.T) {
	for name, tt := range map[string]struct {
		env      []string
		variable string
	}{
		"key":            {[]string{"ANTHROPIC_API_KEY=" + model.Key}, proxy.VarAPIKey},
		"token":          {[]string{"CLAUDE_CODE_OAUTH_TOKEN=" + model.OAuthToken}, proxy.VarOAuth},
		"gateway":        {[]string{"ANTHROPIC_API_KEY=unused-key", "ANTHROPIC_AUTH_TOKEN=" + model.AuthToken}, proxy.VarAuthToken},
		"pasted":         {[]string{"ANTHROPIC_API_KEY= \n", "CLAUDE_CODE_OAUTH_TOKEN= " + model.OAuthToken[:20] + "\n " + model.OAuthToken[20:] + "\r\n"}, proxy.VarOAuth},
		"token as a key": {[]string{"ANTHROPIC_API_KEY=" + model.OAuthToken}, proxy.VarOAuth},
		"key as a token": {[]string{"CLAUDE_CODE_OAUTH_TOKEN=" + model.Key}, proxy.VarAPIKey},
	} {
		t.Run(name, func(t *testing.T) {
			r := open(t, model.Steps(model.Say("hi")), 1, nil, tt.env...)
			req := r.request(t.Context(), "/v1/messages", ask("m", false))
			req.Header.Set("Anthropic-Beta", "other")
			req.Header.Set("Content-Encoding", "gzip")
			if status, body := do(req); status != http.StatusOK || r.provider.KeyVariable != tt.variable {
				t.Fatalf("status %d, variable %s: %s", status, r.provider.KeyVariable, body)
			}
			header := r.model.Requests()[0].Header
			if strings.Contains(fmt.Sprint(header), r.Placeholder()) || header.Get("Content-Encoding") != "" || !strings.HasPrefix(header.Get("Anthropic-Beta"), "other") {
				t.Errorf("the provider got %v", header)
			}
		})
	}
}

func TestFromEnv(t *testing.T) {
	if r := open(t, nil, 1, nil, "CLAUDE_CODE_OAUTH_TOKEN=second", "ANTHROPIC_API_KEY=first"); r.provider.KeyVariable != proxy.VarAPIKey {
		t.Errorf("it uses %s", r.provider.KeyVariable)
	}
	if open(t, nil, 1, nil, "ANTHROPIC_API_KEY=").provider.Held() {
		t.Error("an empty variable is held")
	}
	if _, err := proxy.FromEnv([]string{"ANTHROPIC_BASE_URL=" + model.Key}, nil); err == nil || strings.Contains(err.Error(), model.Key) {
		t.Errorf("a bad URL gave %v", err)
	}
}

func TestGatewayPath(t *testing.T) {
	gateway := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { fmt.Fprint(w, r.URL) }))
	defer gateway.Close()
	r := open(t, nil, 1, nil, "ANTHROPIC_API_KEY="+model.Key, "ANTHROPIC_BASE_URL="+gateway.URL+"/anthropic/")
	if _, got := do(r.request(t.Context(), "/v1/messages?beta=true&other=1", ask("m", false))); got != "/anthropic/v1/messages?beta=true" {
		t.Errorf("the gateway was asked for %s", got)
	}
	if r.Close(); r.CostUSD() == 0 {
		t.Error("a reply without usage was free")
	}
}

func TestOnlyInferenceWithThePlaceholder(t *testing.T) {
	r := open(t, model.Steps(model.Say("hi")), 1, nil)
	other := open(t, nil, 1, nil)
	for _, key := range []string{"", model.Key, other.Placeholder()} {
		req := r.request(t.Context(), "/v1/messages", ask("m", false))
		req.Header.Set("X-Api-Key", key)
		if status, _ := do(req); status != http.StatusUnauthorized {
			t.Errorf("key %q: status %d", key, status)
		}
	}
	for _, path := range []string{"/", "/v1/files", "/v1/messages/batches", "/v1/messages/../files", "/v1/messages/", "/api/oauth/profile"} {
		if status, _ := do(r.request(t.Context(), path, ask("m", false))); status != http.StatusNotFound {
			t.Errorf("%s: status %d", path, status)
		}
	}
	if status, _ := r.post(`{"tools":[{"type":"web_search_20250305"}]}`); status != http.StatusBadRequest || r.Failure() == nil {
		t.Errorf("web search: status %d, failure %v", status, r.Failure())
	}
	if status, _ := r.post(strings.Repeat(" ", 32<<20) + "{}"); status != http.StatusRequestEntityTooLarge {
		t.Errorf("a huge request: status %d", status)
	}
	if n := len(r.model.Requests()); n != 0 {
		t.Errorf("%d requests reached the provider", n)
	}
	if status, _ := do(r.request(t.Context(), "/v1/messages/count_tokens", ask("m", false))); status != http.StatusOK {
		t.Errorf("count_tokens: status %d", status)
	}
	r.wantCost(0)
}

func TestMetering(t *testing.T) {
	used := model.Usage{Input: 1_000_000, Output: 100_000, CacheRead: 2_000_000, CacheWrite5m: 400_000, CacheWrite1h: 200_000}
	prices := map[string]config.Price{
		"claude-opus-5-5": {Input: 1, Output: 2},
		"local":           {Input: 1, Output: 2, CacheRead: 0.5, CacheWrite: 3},
		"free":            {},
	}
	for name, want := range map[string]float64{
		"claude-sonnet-5-5":         2 + 1 + 0.2 + 1 + 0.8,
		"claude-haiku-4-5-20251001": 1 + 0.5 + 0.2 + 0.5 + 0.4,
		"claude-haiku-5-5":          5 * (0.1 + 0.05 + 0.02 + 0.05 + 0.04),
		"claude-sonnet-5-9":         15 + 7.5 + 3 + 7.5 + 6,
		"claude-opus-5-5":           1 + 0.2 + 0.2 + 0.5 + 0.4,
		"local":                     1 + 0.2 + 1 + 1.2 + 0.6,
		"free":                      0,
	} {
		for _, stream := range []bool{true, false} {
			t.Run(fmt.Sprint(name, " stream=", stream), func(t *testing.T) {
				r := open(t, model.Steps(model.Say("hi").Using(used)), 100, prices)
				r.post(ask(name, stream))
				r.wantCost(want)
			})
		}
	}
}

// The model never finishes this reply, so its text arrives only if nothing buffers it.
func TestStreamCutShort(t *testing.T) {
	text := strings.Repeat("x", 3000)
	for name, how := range map[string]model.Break{"by the agent": model.Hang, "by the provider": model.Drop} {
		t.Run(name, func(t *testing.T) {
			r := open(t, model.Steps(model.Reply{Text: text, Break: how}), 1, nil)
			resp, err := http.DefaultClient.Do(r.request(t.Context(), "/v1/messages", ask("claude-sonnet-5-5", true)))
			if err != nil {
				t.Fatal(err)
			}
			for lines := bufio.NewScanner(resp.Body); !strings.Contains(lines.Text(), text); {
				if !lines.Scan() {
					t.Fatalf("the text never came: %v", lines.Err())
				}
			}
			resp.Body.Close()
			r.wantCost(0.002 + 0.01)
		})
	}
}

func TestAbandonedRequestIsNotFree(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	r := open(t, func(model.Request) model.Reply {
		cancel()
		return model.Reply{Break: model.Hang}
	}, 1, nil)
	body := ask("claude-sonnet-5-5", false)
	do(r.request(ctx, "/v1/messages", body))
	r.wantCost(float64(len(body)/3) * 2e-6)
}

func TestBudget(t *testing.T) {
	reply := model.Reply{Text: "hi", Delay: 20 * time.Millisecond}
	t.Run("the reply that crosses it is delivered", func(t *testing.T) {
		r := open(t, model.Steps(reply), 0.005, nil)
		for range 2 {
			if _, body := r.post(ask("claude-sonnet-5-5", true)); !strings.Contains(body, "message_stop") || r.ctx.Err() != nil {
				t.Fatalf("cut off early: %s", body)
			}
		}
		status, _ := r.post(ask("claude-sonnet-5-5", true))
		if _, ok := errors.AsType[*proxy.BudgetError](context.Cause(r.ctx)); !ok || status != http.StatusPaymentRequired {
			t.Errorf("status %d, cause %v", status, context.Cause(r.ctx))
		}
		r.wantCost(0.006)
	})
	t.Run("a flood overshoots by four requests at most", func(t *testing.T) {
		r := open(t, model.Steps(reply), 0.001, nil)
		var flood sync.WaitGroup
		for range 40 {
			flood.Go(func() { r.post(ask("claude-sonnet-5-5", true)) })
		}
		flood.Wait()
		if n := len(r.model.Requests()); n < 1 || n > 4 {
			t.Errorf("%d requests reached the provider", n)
		}
	})
	t.Run("none buys nothing", func(t *testing.T) {
		r := open(t, model.Steps(reply), 0, nil)
		if r.post(ask("m", true)); len(r.model.Requests()) != 0 {
			t.Error("the request reached the provider")
		}
	})
}

func withHeader(reply model.Reply, pairs ...string) model.Reply {
	reply.Header = http.Header{}
	for pair := range slices.Chunk(pairs, 2) {
		reply.Header.Set(pair[0], pair[1])
	}
	return reply
}

func TestShortThrottleIsRetried(t *testing.T) {
	replies := make(chan model.Reply, 3)
	replies <- model.RateLimit(0)
	replies <- model.Error(proxy.StatusOverloaded, "Overloaded")
	replies <- model.Say("hi")
	t.Parallel()
	r := open(t, func(model.Request) model.Reply { return <-replies }, 1, nil)
	if status, body := r.post(ask("claude-sonnet-5-5", true)); status != http.StatusOK || r.ctx.Err() != nil || r.Failure() != nil {
		t.Errorf("status %d, failure %v: %s", status, r.Failure(), body)
	}
	r.wantCost(0.003)
}

func TestLongThrottleEndsTheCall(t *testing.T) {
	limited := model.Error(http.StatusTooManyRequests, "slow down")
	const date = "Fri, 01 Jan 2027 00:00:00 GMT"
	for name, tt := range map[string]struct {
		reply    model.Reply
		wait     time.Duration
		requests int
	}{
		"seconds":      {model.RateLimit(2 * time.Minute), 2 * time.Minute, 1},
		"date":         {withHeader(limited, "Date", date, "Retry-After", "Fri, 01 Jan 2027 01:00:00 GMT"), time.Hour, 1},
		"subscription": {model.UsageLimit(time.Now().Add(3 * time.Hour)), 3 * time.Hour, 1},
		"tokens":       {withHeader(limited, "Date", date, "Anthropic-Ratelimit-Tokens-Remaining", "0", "Anthropic-Ratelimit-Tokens-Reset", "2027-01-01T00:10:00Z"), 10 * time.Minute, 1},
		"spend limit":  {withHeader(model.Error(http.StatusBadRequest, "You have reached your specified API usage limits. You will regain access on 2027-01-03 at 00:00 UTC."), "Date", date), 48 * time.Hour, 1},
		"absurd":       {withHeader(limited, "Retry-After", "1e30"), 32 * 24 * time.Hour, 1},
		"unending":     {withHeader(model.Error(proxy.StatusOverloaded, "Overloaded"), "Retry-After", "0"), time.Minute, 5},
	} {
		t.Run(name, func(t *testing.T) {
			r := open(t, model.Steps(tt.reply), 1, nil)
			r.post(ask("m", true))
			throttle, ok := errors.AsType[*proxy.ThrottleError](context.Cause(r.ctx))
			if !ok || (throttle.RetryAfter-tt.wait).Abs() > time.Minute/2 || len(r.model.Requests()) != tt.requests {
				t.Errorf("cause %#v after %d requests", context.Cause(r.ctx), len(r.model.Requests()))
			}
			r.wantCost(0)
		})
	}
}

func TestRefusals(t *testing.T) {
	for name, tt := range map[string]struct {
		reply model.Reply
		want  string
		fatal bool
	}{
		"key":      {model.Error(http.StatusUnauthorized, "no such key as "+model.Key), "refused ANTHROPIC_API_KEY", true},
		"credit":   {model.Error(http.StatusBadRequest, "Your credit balance is too low"), "add credit", true},
		"model":    {model.Error(http.StatusNotFound, "model: m"), "correct agent.model", false},
		"too long": {model.Error(http.StatusBadRequest, "prompt is too long"), "prompt is too long", false},
		"outage":   {model.Error(http.StatusInternalServerError, "oops"), "HTTP 500", false},
	} {
		t.Run(name, func(t *testing.T) {
			r := open(t, model.Steps(tt.reply), 1, nil)
			_, body := r.post(ask("m", true))
			failure := fmt.Sprint(r.Failure())
			if !strings.Contains(failure, tt.want) || (r.ctx.Err() != nil) != tt.fatal || strings.Contains(failure+body, model.Key) {
				t.Errorf("failure %q, ended %v, body %s", failure, r.ctx.Err(), body)
			}
			r.wantCost(0)
		})
	}
	t.Run("unreachable", func(t *testing.T) {
		r := open(t, nil, 1, nil)
		r.model.Close()
		if status, _ := r.post(ask("m", true)); status != http.StatusBadGateway || !strings.Contains(fmt.Sprint(r.Failure()), "cannot reach") {
			t.Errorf("status %d, failure %v", status, r.Failure())
		}
		r.wantCost(0)
	})
}
