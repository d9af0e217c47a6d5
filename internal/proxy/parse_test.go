package proxy

import (
	"bytes"
	"encoding/json"
	"io"
	"math"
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
		if _, err := screen([]byte(body)); err == nil {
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
		if _, err := screen([]byte(body)); err != nil {
			t.Errorf("refused %s: %v", body, err)
		}
	}
}

// Whatever passes must look harmless to a parser with other rules too.
func FuzzScreen(f *testing.F) {
	for _, body := range append(refusedRequests(), `{"model":"m","tools":[{"type":"custom"}]}`) {
		f.Add([]byte(body))
	}
	f.Fuzz(func(t *testing.T, body []byte) {
		model, err := screen(body)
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
			if tool.Type != nil && !allowedType("tools", fold(*tool.Type)) {
				t.Errorf("tool type %q passed", *tool.Type)
			}
		}
	})
}

// The bill is finite and the bytes are unchanged, however the reply is split.
func FuzzMeter(f *testing.F) {
	f.Add([]byte("event: message_start\r\ndata:{\"message\":{\"model\":\"m\",\"usage\":{\"input_tokens\":9}}}\r\n\r\ndata: {\"delta\":{\"text\":\"abcdef\"}}\n\ndata: {\"usage\":{\"output_tokens\":5}}"), true)
	f.Add([]byte("{\n\"usage\":{\"input_tokens\":-5,\"output_tokens\":1e308,\"cache_creation\":null}}"), false)
	f.Add([]byte("data: {\"type\":\"error\",\"error\":{}}\n"), true)
	f.Fuzz(func(t *testing.T, reply []byte, stream bool) {
		bill := func(body io.Reader) (total float64) {
			m := &meter{
				body: io.NopCloser(body), stream: stream, requestBytes: 300, fail: func(apiError) {},
				price:  func(model string) rate { return rateFor(nil, model, "") },
				charge: func(usd float64) { total += usd },
			}
			if passed, _ := io.ReadAll(m); !bytes.Equal(passed, reply) {
				t.Errorf("passed on %q", passed)
			}
			m.Close()
			return total
		}
		whole, split := bill(bytes.NewReader(reply)), bill(iotest.OneByteReader(bytes.NewReader(reply)))
		if whole != split || whole < 0 || math.IsInf(whole, 0) {
			t.Errorf("billed %v whole and %v byte by byte", whole, split)
		}
	})
}
