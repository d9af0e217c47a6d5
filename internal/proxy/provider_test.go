package proxy_test

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/andon/andon/internal/config"
	"github.com/andon/andon/internal/proxy"
	"github.com/andon/andon/test/model"
)

func loggedIn(t *testing.T, login model.Login, script model.Script, prices map[string]config.Price, more ...string) *rig {
	t.Helper()
	m := model.New(script)
	t.Cleanup(m.Close)
	env, err := m.Login(login, t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	return serve(t, m, login.Provider(), 100, prices, append(env, more...))
}

func onVertex(project, region, name string) string {
	return "/projects/" + project + "/locations/" + region + "/publishers/anthropic/models/" + name + ":streamRawPredict"
}

// hello asks a model for a streamed reply, in the form that the provider takes.
func (r *rig) hello(name string) (int, string) {
	const messages = `"messages":[{"role":"user","content":"hello"}]`
	path, body := "/v1/messages", ask(name, true)
	switch r.provider.Name {
	case config.ProviderBedrock:
		path, body = "/model/"+strings.ReplaceAll(name, "/", "%2F")+"/invoke-with-response-stream", `{"anthropic_version":"bedrock-2023-05-31",`+messages+`}`
	case config.ProviderVertex:
		region, name, _ := strings.Cut(name, " ")
		path, body = onVertex(model.Project, region, name), `{"anthropic_version":"vertex-2023-10-16","stream":true,`+messages+`}`
	case config.ProviderOpenAI:
		path, body = "/responses", fmt.Sprintf(`{"model":%q,"stream":true}`, name)
	}
	return do(r.request(r.t.Context(), path, body))
}

// usual is a model that costs $0.003 for the usual reply.
func usual(login model.Login) string {
	return map[string]string{
		"anthropic": "claude-sonnet-5-5", "bedrock": "global.anthropic.claude-sonnet-5-5", "vertex": "global claude-sonnet-5-5",
		"foundry": "claude-sonnet-5-5", "openai": "gpt-6.1-sol",
	}[login.Provider()]
}

func TestEveryLogin(t *testing.T) {
	for login, tokens := range map[model.Login]int{
		model.OpenAI: 0, model.AWSKeys: 0, model.AWSProfile: 0, model.AWSAPIKey: 0,
		model.GoogleKey: 1, model.GoogleFederation: 1, model.AzureAPIKey: 0, model.AzureClient: 1, model.AzureFederation: 1,
	} {
		t.Run(string(login), func(t *testing.T) {
			t.Parallel()
			r := loggedIn(t, login, model.Steps(model.Say("hi")), nil)
			if err := r.provider.Check(t.Context()); err != nil || len(r.model.Requests()) > 0 {
				t.Fatalf("the check made %d requests for a reply, and gave %v", len(r.model.Requests()), err)
			}
			for range 2 {
				if status, body := r.hello(usual(login)); status != http.StatusOK {
					t.Fatalf("status %d, %v: %s", status, r.Failure(), body)
				}
			}
			r.wantCost(0.006)
			if r.model.Logins() != tokens || strings.Contains(fmt.Sprint(r.provider.Env()), "made-up") {
				t.Errorf("%d tokens were got, and a program is given %v", r.model.Logins(), r.provider.Env())
			}
		})
	}
}

func TestBadLogins(t *testing.T) {
	chatty := t.TempDir()
	if err := os.WriteFile(filepath.Join(chatty, "aws"), []byte("#!/bin/sh\necho Welcome, not-the-secret"), 0o700); err != nil {
		t.Fatal(err)
	}
	for want, tt := range map[string]struct {
		login model.Login
		env   string
	}{
		"cannot get AWS credentials for bedrock":      {model.AWSProfile, "AWS_PROFILE=other"},
		"parse failed":                                {model.AWSProfile, "PATH=" + chatty},
		"set AWS_REGION":                              {model.AWSKeys, "AWS_REGION="},
		"AWS_REGION may hold only":                    {model.AWSAPIKey, "AWS_REGION=example.invalid/"},
		"set ANTHROPIC_VERTEX_PROJECT_ID":             {model.GoogleFederation, "GOOGLE_CLOUD_PROJECT="},
		"google-github-actions/auth":                  {model.GoogleFederation, "GOOGLE_APPLICATION_CREDENTIALS=" + filepath.Join(t.TempDir(), "gone")},
		"azure/login":                                 {model.AzureClient, "AZURE_CLIENT_SECRET=not-the-secret"},
		"set ANTHROPIC_FOUNDRY_RESOURCE":              {model.AzureAPIKey, "ANTHROPIC_FOUNDRY_BASE_URL="},
		"OPENAI_BASE_URL is not an http or https URL": {model.OpenAI, "OPENAI_BASE_URL=not-the-secret"},
	} {
		m := model.New(nil)
		defer m.Close()
		env, _ := m.Login(tt.login, t.TempDir())
		p, _ := proxy.FromEnv(append(env, tt.env), nil)
		provider, err := p.Provider(tt.login.Provider())
		if err == nil {
			err = provider.Check(t.Context())
		}
		if said := fmt.Sprint(err); !strings.Contains(said, want) || strings.Contains(said, "not-the-secret") {
			t.Errorf("got %s, want %q", said, want)
		}
	}
}

func TestTheEnvironmentChoosesTheUsualProvider(t *testing.T) {
	env := []string{"CLAUDE_CODE_USE_BEDROCK=true", "CLAUDE_CODE_USE_VERTEX=0", "AWS_BEARER_TOKEN_BEDROCK=key", "AWS_REGION=us-east-1"}
	p, _ := proxy.FromEnv(env, nil)
	for name, want := range map[string]string{"": "bedrock", "anthropic": "anthropic"} {
		if provider, err := p.Provider(name); err != nil || provider.Name != want {
			t.Errorf("%q gave %v, %v", name, provider, err)
		}
	}
	if _, err := proxy.FromEnv(append(env, "CLAUDE_CODE_USE_FOUNDRY=1"), nil); !strings.Contains(fmt.Sprint(err), "unset one") {
		t.Errorf("two clouds gave %v", err)
	}
}

func TestGatewayThatSignsForACloud(t *testing.T) {
	r := loggedIn(t, model.AWSKeys, model.Steps(model.Say("hi")), nil, "CLAUDE_CODE_SKIP_BEDROCK_AUTH=1", "ANTHROPIC_AUTH_TOKEN="+model.BedrockKey)
	if status, _ := r.hello(usual(model.AWSKeys)); status != http.StatusOK || r.model.Requests()[0].Header.Get("X-Amz-Date") != "" {
		t.Errorf("status %d with %v", status, r.model.Requests()[0].Header)
	}
}

func TestProvidersPrices(t *testing.T) {
	const profile = "arn:aws:bedrock:eu-west-1:123456789012:application-inference-profile/abc"
	prices := map[string]config.Price{profile: {Input: 1, Output: 1}, "us.anthropic.claude-opus-5-5": {Input: 1, Output: 1}}
	short, long := model.Usage{Input: 100_000, Output: 10_000, CacheRead: 100_000, CacheWrite5m: 40_000}, model.Usage{Input: 1_000_000, Output: 100_000}
	const haiku = 0.1 + 0.05 + 0.01 + 0.05
	for _, tt := range []struct {
		login model.Login
		name  string
		used  model.Usage
		want  float64
	}{
		{model.AWSKeys, "global.anthropic.claude-haiku-4-5-20251001-v1:0", short, haiku},
		{model.AWSKeys, "eu.anthropic.claude-haiku-4-5-20251001-v1:0", short, 1.1 * haiku},
		{model.AWSKeys, "global.anthropic.claude-opus-4-6-v1", long, 7.5},
		{model.AWSKeys, "us.anthropic.claude-opus-5-5", long, 1.1},
		{model.AWSKeys, profile, long, 1.1},
		{model.GoogleFederation, "global claude-haiku-4-5@20251001", short, haiku},
		{model.GoogleFederation, "europe-west1 claude-haiku-4-5@20251001", short, 1.1 * haiku},
		{model.AzureAPIKey, "claude-haiku-4-5", short, haiku},
		{model.OpenAI, "gpt-6.1-sol", short, 0.2 + 0.1 + 0.01 + 0.1},
		{model.OpenAI, "gpt-6.1-sol-2026-10-01", long, 2*2 + 1.5*1},
	} {
		t.Run(tt.name, func(t *testing.T) {
			r := loggedIn(t, tt.login, model.Steps(model.Say("hi").Using(tt.used)), prices, "VERTEX_REGION_CLAUDE_HAIKU_4_5=europe-west1")
			if status, body := r.hello(tt.name); status != http.StatusOK {
				t.Fatalf("status %d: %s", status, body)
			}
			r.wantCost(tt.want)
		})
	}
}

func TestProvidersStreamCutShort(t *testing.T) {
	// Bedrock tells the input at the start, and OpenAI tells nothing until the end.
	for login, input := range map[model.Login]float64{model.AWSKeys: 1000, model.OpenAI: float64(len(`{"model":"gpt-6.1-sol","store":false,"stream":true}`) / 3)} {
		r := loggedIn(t, login, model.Steps(model.Reply{Text: strings.Repeat("x", 3000), Break: model.Drop}), nil)
		r.hello(usual(login))
		r.wantCost(input*2e-6 + 0.01)
	}
}

func TestProvidersFaults(t *testing.T) {
	limited := model.Error(http.StatusTooManyRequests, "slow down")
	for want, tt := range map[string]struct {
		login model.Login
		reply model.Reply
		fatal bool
		wait  time.Duration
	}{
		"HTTP 429: slow down":        {model.GoogleFederation, withHeader(limited, "Retry-After", "120"), true, 2 * time.Minute},
		"usage limit was reached":    {model.OpenAI, withHeader(limited, "X-Ratelimit-Remaining-Tokens", "0", "X-Ratelimit-Reset-Tokens", "6m0s"), true, 6 * time.Minute},
		"overloaded (HTTP 503: busy": {model.AWSKeys, withHeader(model.Error(proxy.StatusOverloaded, "busy"), "Retry-After", "0"), true, time.Minute},
		"Bedrock is unable":          {model.AWSKeys, model.Reply{Break: model.Overload}, false, 5 * time.Minute},
		"overloaded (HTTP 529":       {model.OpenAI, model.Reply{Break: model.Overload}, false, 5 * time.Minute},
		"add credit":                 {model.OpenAI, model.Reply{Status: http.StatusTooManyRequests, Code: "insufficient_quota"}, true, 0},
		"role-duration-seconds":      {model.AWSKeys, model.Reply{Status: http.StatusForbidden, Code: "ExpiredTokenException"}, true, 0},
		"grant it access":            {model.AWSKeys, model.Error(http.StatusForbidden, "no access to the model"), false, 0},
		"correct agent.model":        {model.AWSKeys, model.Error(http.StatusBadRequest, "The provided model identifier is invalid."), false, 0},
		// Neither of these tokens is in the environment.
		"AWS credentials (HTTP 403: [redacted]": {model.AWSProfile, model.Reply{Status: http.StatusForbidden, Code: "InvalidSignatureException", Text: model.AWSSession}, true, 0},
		"Google Cloud credentials (HTTP 401: [": {model.GoogleFederation, model.Error(http.StatusUnauthorized, model.GoogleToken), true, 0},
	} {
		t.Run(want, func(t *testing.T) {
			r := loggedIn(t, tt.login, model.Steps(tt.reply), nil)
			_, body := r.hello(usual(tt.login))
			var wait time.Duration
			if throttle, ok := errors.AsType[*proxy.ThrottleError](r.Failure()); ok {
				wait = throttle.RetryAfter
			}
			if said := fmt.Sprint(r.Failure()); !strings.Contains(said, want) || wait != tt.wait || (context.Cause(r.ctx) != nil) != tt.fatal || strings.Contains(said+body, "made-up") {
				t.Errorf("failure %q, wait %s, ended %v, body %q", said, wait, r.ctx.Err(), body)
			}
		})
	}
}

// A cloud's credential opens far more than models, and an agent chooses the path.
func TestOnlyAnthropicsModelsAreReached(t *testing.T) {
	for login, paths := range map[model.Login][]string{
		model.AWSKeys: {"/v1/messages", "/async-invoke", "/model/amazon.nova-pro-v1:0/invoke", "/model/anthropic.m/converse", "/model/anthropic.m%2F..%2F..%2Fagents/invoke"},
		model.GoogleFederation: {
			onVertex("other", "global", "m"), onVertex(model.Project, "us-east5", "m"), onVertex(model.Project, "global", "../../../datasets/m"),
			strings.Replace(onVertex(model.Project, "global", "m"), "anthropic", "google", 1),
		},
		model.AzureAPIKey: {"/v1/files", "/../openai/v1/responses"},
		model.OpenAI:      {"/files", "/responses/resp_1", "/chat/completions"},
	} {
		r := loggedIn(t, login, nil, nil)
		for _, path := range paths {
			if status, _ := do(r.request(t.Context(), path, "{}")); status != http.StatusNotFound || len(r.model.Requests()) > 0 {
				t.Errorf("%s: status %d after %d requests", path, status, len(r.model.Requests()))
			}
		}
	}
}

func TestWithheld(t *testing.T) {
	m := model.New(nil)
	defer m.Close()
	for login, secret := range map[model.Login]string{
		model.AWSKeys: model.AWSSession, model.AWSProfile: model.AWSSecret, model.GoogleFederation: model.RunnerToken,
		model.GoogleKey: "-----BEGIN PRIVATE KEY-----\n", model.AzureFederation: model.IDToken,
	} {
		dir := t.TempDir()
		env, _ := m.Login(login, dir)
		if login == model.AWSProfile {
			// The stand-in for the CLI becomes the file that the real one would read.
			file := filepath.Join(dir, "aws")
			_ = os.WriteFile(file, []byte("[work]\r\naws_secret_access_key = "+model.AWSSecret+"\r\n"), 0o600)
			env = append(env, "AWS_SHARED_CREDENTIALS_FILE="+file)
		}
		p, _ := proxy.FromEnv(append(env, "OPENAI_API_KEY=unused"), nil)
		if w := p.Withheld(); !slices.Equal(w.Secrets, []string{"unused"}) || len(w.Paths) > 0 {
			t.Errorf("%s is the project's own, but got %+v", login, w)
		}
		w := p.Withheld(login.Provider())
		if !slices.ContainsFunc(w.Secrets, func(s string) bool { return strings.HasPrefix(s, secret) }) {
			t.Errorf("%s: the secrets are %q", login, w.Secrets)
		}
		files, _ := os.ReadDir(dir)
		for _, file := range files {
			if file.Name() != "ca.pem" && !slices.Contains(w.Paths, filepath.Join(dir, file.Name())) {
				t.Errorf("%s: %s is not among %v", login, file.Name(), w.Paths)
			}
		}
	}
}
