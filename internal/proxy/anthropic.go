package proxy

import (
	"cmp"
	"encoding/json"
	"net/http"
	"net/url"
	"strings"
)

// The variables that name Anthropic's credential and where it is sent.
const (
	VarAuthToken = "ANTHROPIC_AUTH_TOKEN"
	VarAPIKey    = "ANTHROPIC_API_KEY"
	VarOAuth     = "CLAUDE_CODE_OAUTH_TOKEN"
	VarBaseURL   = "ANTHROPIC_BASE_URL"
)

const (
	anthropicURL = "https://api.anthropic.com"
	oauthBeta    = "oauth-2025-04-20"
	// aliasPrefix starts the variables that say which model an alias such as opus means.
	aliasPrefix = "ANTHROPIC_DEFAULT_"
)

// anthropic uses the credential that Claude Code would, if there are several.
func (p *Provider) anthropic(env environment) error {
	base, err := env.url(VarBaseURL, anthropicURL)
	p.URLVariable, p.api, p.route, p.settings = VarBaseURL, messagesAPI(), messagesRoute(base), env.matching(aliasPrefix)
	for _, name := range []string{VarAuthToken, VarAPIKey, VarOAuth} {
		if key := env.key(name); key != "" {
			p.KeyVariable = kindOf(name, key)
			p.credential = anthropicKey(env, name, p.KeyVariable)
			break
		}
	}
	return err
}

// kindOf forgives a key stored under the token's name, and the reverse.
func kindOf(variable, secret string) string {
	switch {
	case variable == VarOAuth && strings.HasPrefix(secret, "sk-ant-api"):
		return VarAPIKey
	case strings.HasPrefix(secret, "sk-ant-oat"):
		return VarOAuth
	}
	return variable
}

func anthropicKey(env environment, variable, kind string) credential {
	bearer := bearerKey(env, variable)
	switch kind {
	case VarAPIKey:
		return fixedKey(env, variable, "X-Api-Key", "")
	case VarAuthToken:
		return bearer
	}
	return credential{source: variable, remedy: "make a new token with `claude setup-token`", sign: func(r *http.Request, body []byte) error {
		if betas := r.Header.Values("Anthropic-Beta"); !strings.Contains(strings.Join(betas, ","), oauthBeta) {
			r.Header.Set("Anthropic-Beta", strings.Join(append(betas, oauthBeta), ","))
		}
		return bearer.sign(r, body)
	}}
}

func messagesRoute(base *url.URL) func(*url.URL) (route, bool) {
	const messages = "/v1/messages"
	return func(asked *url.URL) (route, bool) {
		to := base.JoinPath(asked.Path)
		if asked.Query().Get("beta") == "true" {
			to.RawQuery = strings.TrimPrefix(to.RawQuery+"&beta=true", "&")
		}
		return route{url: to, billed: asked.Path == messages}, asked.Path == messages || asked.Path == messages+"/count_tokens"
	}
}

// messagesAPI is Anthropic's format, which the clouds speak too.
func messagesAPI() *api {
	return &api{
		header: http.Header{"Anthropic-Version": {"2023-06-01"}},
		forwards: func(header string) bool {
			return header == "X-App" || startsWithAny(header, "Anthropic-Version", "Anthropic-Beta", "Anthropic-Dangerous-Direct-Browser-Access", "X-Claude-Code-")
		},
		data:       []string{"input", "input_schema", "input_examples", "schema"},
		refused:    []string{"mcp_servers", "container"},
		allowsType: allowedInMessages,
		read:       readMessage,
	}
}

func allowedInMessages(parent, kind string) bool {
	switch parent {
	case "tools":
		// The provider only describes these tools; the agent runs them.
		return kind == "custom" || startsWithAny(kind, "bash_2", "text_editor_2", "memory_2", "computer_2")
	case "source":
		return kind == "base64" || kind == "text" || kind == "content"
	}
	return kind != "image_url" && !startsWithAny(kind, "web_", "code_execution", "mcp_", "container", "server_tool")
}

func readMessage(data []byte) reading {
	type message struct {
		Model string `json:"model"`
		Usage *struct {
			Usage
			Geography string    `json:"inference_geo"`
			Attempts  []attempt `json:"iterations"`
		} `json:"usage"`
	}
	var e struct {
		message
		Type    string   `json:"type"`
		Message message  `json:"message"`
		Error   apiError `json:"error"`
		Delta   struct {
			Text     string `json:"text"`
			Thinking string `json:"thinking"`
			JSON     string `json:"partial_json"`
		} `json:"delta"`
	}
	if json.Unmarshal(data, &e) != nil {
		return reading{}
	}
	r := reading{
		model: cmp.Or(e.Message.Model, e.Model), final: e.Usage != nil,
		outputBytes: len(e.Delta.Text) + len(e.Delta.Thinking) + len(e.Delta.JSON),
	}
	if u := cmp.Or(e.Usage, e.Message.Usage); u != nil {
		r.usage, r.attempts, r.regional = &u.Usage, u.Attempts, u.Geography == "us"
	}
	if e.Type == "error" {
		r.failure = &e.Error
	}
	return r
}
