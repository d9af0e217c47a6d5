package proxy

import (
	"cmp"
	"encoding/json"
	"net/url"
	"slices"
	"strings"
)

// VarOpenAIKey names OpenAI's credential.
const VarOpenAIKey = "OPENAI_API_KEY"

func (p *Provider) openAI(env environment) error {
	p.URLVariable, p.KeyVariable, p.api, p.credential = "OPENAI_BASE_URL", VarOpenAIKey, responsesAPI(), bearerKey(env, VarOpenAIKey)
	base, err := env.url(p.URLVariable, "https://api.openai.com/v1")
	p.route = func(asked *url.URL) (route, bool) {
		return route{url: base.JoinPath("responses"), billed: true, regional: strings.HasSuffix(base.Hostname(), ".api.openai.com")}, asked.Path == "/responses"
	}
	return err
}

// responsesAPI is OpenAI's format.
func responsesAPI() *api {
	return &api{
		forwards: func(header string) bool {
			return slices.Contains([]string{"Originator", "Session-Id", "Thread-Id", "X-Client-Request-Id", "Openai-Beta"}, header) ||
				startsWithAny(header, "X-Codex-", "X-Openai-Internal-Codex-")
		},
		data: []string{"parameters", "schema", "output_schema", "arguments"},
		// These would use what the account has stored, or run on unmetered.
		refused:    []string{"file_url", "file_id", "prompt", "conversation", "previous_response_id", "background", "container"},
		allowsType: allowedInResponses,
		amend:      unstored,
		read:       readResponse,
	}
}

// unstored keeps the project's code out of the account's stored responses,
// where OpenAI puts it unless it is told not to.
func unstored(body []byte) []byte {
	var fields map[string]json.RawMessage
	if json.Unmarshal(body, &fields) != nil || string(fields["store"]) == "false" {
		return body
	}
	fields["store"] = json.RawMessage("false")
	body, _ = json.Marshal(fields) // it was JSON a moment ago
	return body
}

func allowedInResponses(parent, kind string) bool {
	if parent == "tools" {
		// The provider only describes these tools, or searches among them; the agent runs them.
		return slices.Contains([]string{"function", "custom", "namespace", "tool_search", "local_shell", "apply_patch"}, kind)
	}
	return !startsWithAny(kind, "web_", "file_search", "code_interpreter", "image_generation", "mcp", "container", "item_reference")
}

func readResponse(data []byte) reading {
	type response struct {
		Model string    `json:"model"`
		Tier  string    `json:"service_tier"`
		Error *apiError `json:"error"`
		Usage *struct {
			Input   float64 `json:"input_tokens"`
			Output  float64 `json:"output_tokens"`
			OfInput struct {
				Read    float64 `json:"cached_tokens"`
				Written float64 `json:"cache_write_tokens"`
			} `json:"input_tokens_details"`
		} `json:"usage"`
	}
	var e struct {
		response
		apiError
		Response response `json:"response"`
		Delta    string   `json:"delta"`
	}
	if json.Unmarshal(data, &e) != nil {
		return reading{}
	}
	r := reading{model: cmp.Or(e.Response.Model, e.Model), failure: cmp.Or(e.Response.Error, e.Error), final: true}
	r.fast = slices.Contains([]string{"priority", "fast"}, cmp.Or(e.Response.Tier, e.Tier))
	if strings.HasSuffix(e.Type, ".delta") {
		r.outputBytes = len(e.Delta)
	}
	if e.Type == "error" {
		r.failure = cmp.Or(r.failure, &e.apiError)
	}
	// Unlike Anthropic's, this count of the input takes in the cache's share.
	if u := cmp.Or(e.Response.Usage, e.Usage); u != nil {
		r.usage = &Usage{Input: u.Input - u.OfInput.Read - u.OfInput.Written, Output: u.Output, CacheRead: u.OfInput.Read, CacheWrite: u.OfInput.Written}
	}
	return r
}
