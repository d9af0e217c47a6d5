package model

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"time"
)

const statusOverloaded = 529

type wireMessage struct {
	ID         string      `json:"id"`
	Type       string      `json:"type"`
	Role       string      `json:"role"`
	Model      string      `json:"model"`
	Content    []wireBlock `json:"content"`
	StopReason string      `json:"stop_reason,omitempty"`
	Usage      wireUsage   `json:"usage"`
}

type wireBlock struct {
	Type  string          `json:"type"`
	Text  *string         `json:"text,omitempty"`
	ID    string          `json:"id,omitempty"`
	Name  string          `json:"name,omitempty"`
	Input json.RawMessage `json:"input,omitempty"`
}

type wireUsage struct {
	Input      int `json:"input_tokens"`
	Output     int `json:"output_tokens"`
	CacheRead  int `json:"cache_read_input_tokens"`
	CacheWrite int `json:"cache_creation_input_tokens"`
	ByLifetime struct {
		Minutes int `json:"ephemeral_5m_input_tokens"`
		Hour    int `json:"ephemeral_1h_input_tokens"`
	} `json:"cache_creation"`
}

// exchange writes one reply.
type exchange struct {
	api           dialect
	w             http.ResponseWriter
	req           Request
	id            int
	gone, closing <-chan struct{}
	// begin is called just before a reply that is not an error.
	begin func()
}

func (e exchange) send(reply Reply) {
	e.wait(reply.Delay)
	maps.Copy(e.w.Header(), reply.Header)
	e.w.Header().Set("Content-Type", "application/json")
	if reply.Break == Overload && !e.req.Stream {
		reply = Error(statusOverloaded, "Overloaded")
	}
	if reply.Status == 0 {
		e.begin()
	}
	switch {
	case reply.Status != 0:
		e.api.refuse(e.w, reply)
	case e.api.provider == "openai":
		e.respond(reply)
	case e.req.Stream:
		e.stream(reply)
	default:
		e.interrupt(reply.Break)
		_, _ = e.w.Write(encode(e.message(reply)))
	}
}

func (e exchange) message(reply Reply) wireMessage {
	used := cmp.Or(reply.Usage, Usage{Input: 1000, Output: 100})
	m := wireMessage{
		ID: fmt.Sprintf("msg_%06d", e.id), Type: "message", Role: "assistant", Model: e.api.answersAs(e.req.Model),
		Content: []wireBlock{}, StopReason: cmp.Or(reply.StopReason, "end_turn"),
		Usage: wireUsage{Input: used.Input, Output: used.Output, CacheRead: used.CacheRead, CacheWrite: used.CacheWrite5m + used.CacheWrite1h},
	}
	m.Usage.ByLifetime.Minutes, m.Usage.ByLifetime.Hour = used.CacheWrite5m, used.CacheWrite1h
	if reply.Text != "" {
		m.Content = append(m.Content, wireBlock{Type: "text", Text: &reply.Text})
	}
	for i, call := range reply.Calls {
		m.Content = append(m.Content, wireBlock{Type: "tool_use", ID: fmt.Sprintf("toolu_%06d_%d", e.id, i), Name: call.Tool, Input: call.Input})
		m.StopReason = cmp.Or(reply.StopReason, "tool_use")
	}
	return m
}

// events begins a stream, and gives the function that sends on it.
func (e exchange) events(reply Reply) func(name, fields string, args ...any) {
	e.w.Header().Set("Content-Type", e.api.streamType)
	return func(name, fields string, args ...any) {
		e.api.event(e.w, name, fmt.Sprintf(`{"type":%q%s}`, name, fmt.Sprintf(fields, args...)))
		_ = http.NewResponseController(e.w).Flush()
		e.wait(reply.Pace)
	}
}

func (e exchange) stream(reply Reply) {
	event := e.events(reply)
	whole := e.message(reply)
	start := whole
	start.Content, start.StopReason, start.Usage.Output = []wireBlock{}, "", min(1, whole.Usage.Output)
	event("message_start", `,"message":%s`, encode(start))
	for i, b := range whole.Content {
		var delta string
		if b.Text != nil {
			delta, b.Text = fmt.Sprintf(`{"type":"text_delta","text":%s}`, encode(b.Text)), new(string)
		} else {
			delta, b.Input = fmt.Sprintf(`{"type":"input_json_delta","partial_json":%s}`, encode(string(b.Input))), json.RawMessage("{}")
		}
		event("content_block_start", `,"index":%d,"content_block":%s`, i, encode(b))
		event("content_block_delta", `,"index":%d,"delta":%s`, i, delta)
		event("content_block_stop", `,"index":%d`, i)
	}
	if reply.Break == Overload {
		event("error", ",%s", errorField(statusOverloaded, "Overloaded"))
		return
	}
	e.interrupt(reply.Break)
	event("message_delta", `,"delta":{"stop_reason":%q},"usage":{"output_tokens":%d}`, whole.StopReason, whole.Usage.Output)
	event("message_stop", "")
}

func (e exchange) interrupt(how Break) {
	if how == Hang {
		e.wait(24 * time.Hour)
	}
	if how != 0 {
		panic(http.ErrAbortHandler)
	}
}

func (e exchange) wait(d time.Duration) {
	if d <= 0 {
		return
	}
	select {
	case <-time.After(d):
		return
	case <-e.gone:
	case <-e.closing:
	}
	panic(http.ErrAbortHandler)
}

func errorField(status int, message string) string {
	kind := cmp.Or(map[int]string{
		http.StatusBadRequest:      "invalid_request_error",
		http.StatusUnauthorized:    "authentication_error",
		http.StatusPaymentRequired: "billing_error",
		http.StatusForbidden:       "permission_error",
		http.StatusNotFound:        "not_found_error",
		http.StatusTooManyRequests: "rate_limit_error",
		statusOverloaded:           "overloaded_error",
	}[status], "api_error")
	return fmt.Sprintf(`"error":{"type":%q,"message":%s}`, kind, encode(message))
}
