package proxy

import (
	"bytes"
	"encoding/json"
	"io"
	"math"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/iotest"
)

func inMessage(block string) string {
	return `{"messages":[{"role":"user","content":[` + block + `]}]}`
}

func refusedRequests() []string {
	return []string{
		``, `[]`, `{} {"mcp_servers":[{}]}`, "{\"a\":\"\xff\"}", `{"a":1,}`,
		`{"tools":[{"type":"web_search_20250305","name":"web_search"}]}`,
		`{"tools":[{"name":"Read"},{"type":"web_fetch_20250910"}]}`,
		`{"tools":[{"type":"code_execution_20250825"}]}`,
		`{"tools":[{"type":"invented_20280101"}]}`,
		`{"tools":[{"type":"web_search_20250305"}],"tools":[]}`,
		`{"tools":[],"TOOLS":[{"type":"web_search_20250305"}]}`,
		`{"toolſ":[{"Type":"invented"}]}`,
		`{"\u0074ools":[{"type":"\u0077eb_search_20250305"}]}`,
		`{"tools":[{"type":"custom","type":"web_search_20250305"}]}`,
		`{"tools":{"type":"invented"}}`,
		`{"mcp_servers":[{"url":"https://example.invalid"}]}`,
		`{"Container":"id"}`,
		`{"model":"claude-haiku-5-5","Model":"claude-fable-5"}`,
		`{"speed":"fast"}`,
		`{"inference_geo":"global"}`,
		inMessage(`{"type":"image","source":{"type":"url","url":"https://example.invalid"}}`),
		inMessage(`{"type":"image","source":{"url":"https://example.invalid"}}`),
		inMessage(`{"type":"document","Source":{"type":"file","file_id":"f"}}`),
		inMessage(`{"type":"tool_result","content":[{"type":"document","source":{"type":"content","content":[{"type":"image","source":{"type":"URL"}}]}}]}`),
		inMessage(`{"type":"server_tool_use","name":"web_fetch","input":{}}`),
		inMessage(`{"type":"image_url","image_url":"https://example.invalid"}`),
		`{"a":` + strings.Repeat("[", 100) + strings.Repeat("]", 100) + `}`,
	}
}

func TestScreen(t *testing.T) {
	for _, body := range refusedRequests() {
		if _, err := screen([]byte(body), messagesAPI()); err == nil {
			t.Errorf("allowed %s", body)
		}
	}
	// Work on a project that itself uses these words must go through.
	for _, body := range []string{
		`{"mcp_servers":[],"container":null,"max_tokens":1e999,"tools":[{"type":"bash_20250124"},{"type":"custom"},{"type":null}]}`,
		`{"tools":[{"name":"web_search","input_schema":{"properties":{"source":{"type":"string"},"container":{},"Container":{}}}}]}`,
		inMessage(`{"type":"tool_use","input":{"mcp_servers":[1],"source":{"type":"url"}}}`),
		inMessage(`{"type":"text","text":"{\"type\":\"web_search_20250305\"}"}`),
		inMessage(`{"type":"image","source":{"type":"base64","data":"AAAA"}}`),
	} {
		if _, err := screen([]byte(body), messagesAPI()); err != nil {
			t.Errorf("refused %s: %v", body, err)
		}
	}
}

func TestScreenResponses(t *testing.T) {
	said := func(part string) string { return `{"input":[{"type":"message","content":[` + part + `]}]}` }
	for body, allowed := range map[string]bool{
		`{"tools":[{"type":"web_search"}]}`:                                                               false,
		`{"tools":[{"type":"shell","environment":{}}]}`:                                                   false,
		`{"input":[{"type":"additional_tools","tools":[{"type":"namespace","tools":[{"type":"mcp"}]}]}]}`: false,
		`{"input":[{"type":"item_reference","id":"msg_1"}]}`:                                              false,
		`{"previous_response_id":"resp_1"}`:                                                               false,
		`{"background":true}`:                                                                             false,
		`{"service_tier":"priority"}`:                                                                     false,
		said(`{"type":"input_image","image_url":"https://example.invalid"}`):                              false,
		said(`{"type":"input_file","file_url":"https://example.invalid"}`):                                false,
		said(`{"type":"input_file","file_id":"file-1"}`):                                                  false,

		`{"background":false,"previous_response_id":null,"service_tier":"default"}`:                true,
		`{"tools":[{"type":"function","parameters":{"properties":{"prompt":{"type":"string"}}}}]}`: true,
		`{"input":[{"type":"custom_tool_call","input":"web_search"}]}`:                             true,
		said(`{"type":"input_image","image_url":"data:image/png;base64,AAAA"}`):                    true,
	} {
		if _, err := screen([]byte(body), responsesAPI()); (err == nil) != allowed {
			t.Errorf("%s: %v", body, err)
		}
	}
}

// With no gateway named, a credential goes to its own vendor. Nothing is sent here.
func TestVendorsAddresses(t *testing.T) {
	key := filepath.Join(t.TempDir(), "key.json")
	if err := os.WriteFile(key, []byte(`{"type":"authorized_user","client_id":"a","client_secret":"b","refresh_token":"c"}`), 0o600); err != nil {
		t.Fatal(err)
	}
	p, err := FromEnv([]string{
		"AWS_BEARER_TOKEN_BEDROCK=k", "AWS_DEFAULT_REGION=eu-west-1", "ANTHROPIC_FOUNDRY_API_KEY=k", "ANTHROPIC_FOUNDRY_RESOURCE=acme",
		"GOOGLE_APPLICATION_CREDENTIALS=" + key, "ANTHROPIC_VERTEX_PROJECT_ID=p", "VERTEX_REGION_A=europe-west1", "VERTEX_REGION_B=eu",
	}, nil)
	if err != nil {
		t.Fatal(err)
	}
	const profile = "/model/arn:aws:bedrock:eu-west-1:1:application-inference-profile%2Fabc/invoke"
	in := func(region string) string {
		return "/projects/p/locations/" + region + "/publishers/anthropic/models/m@1:rawPredict"
	}
	for _, tt := range []struct{ provider, path, base string }{
		{"anthropic", "/v1/messages", "https://api.anthropic.com"},
		{"openai", "/responses", "https://api.openai.com/v1"},
		{"foundry", "/v1/messages", "https://acme.services.ai.azure.com/anthropic"},
		{"bedrock", profile, "https://bedrock-runtime.eu-west-1.amazonaws.com"},
		{"vertex", in("global"), "https://aiplatform.googleapis.com/v1"},
		{"vertex", in("europe-west1"), "https://europe-west1-aiplatform.googleapis.com/v1"},
		{"vertex", in("eu"), "https://aiplatform.eu.rep.googleapis.com/v1"},
	} {
		provider, err := p.Provider(tt.provider)
		if err != nil {
			t.Fatal(err)
		}
		asked, _ := url.Parse(tt.path)
		if to, known := provider.route(asked); !known || to.url.String() != tt.base+tt.path {
			t.Errorf("%s goes to %v", tt.path, to.url)
		}
	}
}

func TestOpenAIsRegionalAddressesCostMore(t *testing.T) {
	for base, want := range map[string]bool{"": false, "https://eu.api.openai.com/v1": true} {
		p, _ := FromEnv([]string{"OPENAI_BASE_URL=" + base}, nil)
		provider, _ := p.Provider("openai")
		if to, _ := provider.route(&url.URL{Path: "/responses"}); to.regional != want {
			t.Errorf("%q: regional is %t", base, to.regional)
		}
	}
}

// Whatever passes must look harmless to a parser with other rules too.
func FuzzScreen(f *testing.F) {
	for _, body := range append(refusedRequests(), `{"model":"m","tools":[{"type":"custom"}]}`) {
		f.Add([]byte(body))
	}
	f.Fuzz(func(t *testing.T, body []byte) {
		model, err := screen(body, messagesAPI())
		var seen struct {
			Model   string
			Tools   []struct{ Type *string }
			Servers []json.RawMessage `json:"mcp_servers"`
		}
		if err != nil || json.Unmarshal(body, &seen) != nil {
			return
		}
		if seen.Model != model || len(seen.Servers) > 0 {
			t.Errorf("screened model %q, but the request is %+v", model, seen)
		}
		for _, tool := range seen.Tools {
			if tool.Type != nil && !allowedInMessages("tools", fold(*tool.Type)) {
				t.Errorf("tool type %q passed", *tool.Type)
			}
		}
	})
}

// The bill is finite and the bytes are unchanged, however the reply is split.
func FuzzMeter(f *testing.F) {
	f.Add([]byte("event: message_start\r\ndata:{\"message\":{\"model\":\"m\",\"usage\":{\"input_tokens\":9}}}\r\n\r\ndata: {\"delta\":{\"text\":\"abcdef\"}}\n\ndata: {\"usage\":{\"output_tokens\":5}}"), uint8(serverSent))
	f.Add([]byte("{\n\"usage\":{\"input_tokens\":-5,\"output_tokens\":1e308,\"cache_creation\":null}}"), uint8(whole))
	f.Add([]byte("data: {\"type\":\"error\",\"error\":{}}\n"), uint8(serverSent))
	f.Add([]byte("data: {\"type\":\"response.completed\",\"response\":{\"usage\":{\"input_tokens\":1,\"input_tokens_details\":{\"cached_tokens\":9}}}}\n"), uint8(4+serverSent))
	f.Add([]byte("\x00\x00\x00\x10 not a frame, and then no length at all"), uint8(eventStream))
	f.Fuzz(func(t *testing.T, reply []byte, kind uint8) {
		bill := func(body io.Reader) (total float64) {
			m := &meter{
				body: io.NopCloser(body), framing: framing(kind % 4), read: []func([]byte) reading{readMessage, readResponse}[kind/4%2], requestBytes: 300, fail: func(apiError) {},
				price:  func(model string, regional bool) rate { return rateFor(nil, model, "", regional) },
				charge: func(usd float64) { total += usd },
			}
			if passed, _ := io.ReadAll(m); !bytes.Equal(passed, reply) {
				t.Errorf("passed on %q", passed)
			}
			m.Close()
			return total
		}
		once, split := bill(bytes.NewReader(reply)), bill(iotest.OneByteReader(bytes.NewReader(reply)))
		if math.Abs(once-split) > 1e-9*once || once < 0 || math.IsInf(once, 0) {
			t.Errorf("billed %v whole and %v byte by byte", once, split)
		}
	})
}
