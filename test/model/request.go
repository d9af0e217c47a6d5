package model

import (
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
)

// Request is one request to the model.
type Request struct {
	// Provider is whose API was called, by its name in the configuration.
	Provider string
	Path     string
	Header   http.Header
	Body     []byte

	Model, Effort string
	Stream        bool
	// System is the text of the system blocks, joined.
	System string
	// Prompt is the first user message, less what the agent program adds to it.
	Prompt string
	// Stage and Lens come from a first line like "Stage: review, lens: bugs".
	Stage, Lens string
	// Tools names the tools on offer.
	Tools []string
	// Schema is what the StructuredOutput tool accepts, or the format that Codex asks for.
	Schema json.RawMessage
	// Prefix is the tools and system blocks as sent: what conversations must
	// have in common to share a cache.
	Prefix string
	// Results are those of every tool call so far, oldest first.
	Results []Result
	// Turn counts the model's earlier replies in this conversation, from 0.
	Turn int
	// Billed is the input as a server from NewCaching counts it.
	Billed Usage
}

// Result is what a tool call gave.
type Result struct {
	Tool    string
	Text    string
	IsError bool
}

// Last is the newest tool result, or the zero Result.
func (r Request) Last() Result {
	if len(r.Results) == 0 {
		return Result{}
	}
	return r.Results[len(r.Results)-1]
}

type block struct {
	Type      string  `json:"type"`
	Text      string  `json:"text"`
	ID        string  `json:"id"`
	Name      string  `json:"name"`
	ToolUseID string  `json:"tool_use_id"`
	IsError   bool    `json:"is_error"`
	Content   content `json:"content"`
}

// content is a list of blocks, for which the API also takes a bare string.
type content []block

func (c *content) UnmarshalJSON(data []byte) error {
	if data[0] == '"' {
		*c = content{{Type: "text"}}
		return json.Unmarshal(data, &(*c)[0].Text)
	}
	return json.Unmarshal(data, (*[]block)(c))
}

func (c content) text() string {
	var parts []string
	for _, b := range c {
		if strings.HasSuffix(b.Type, "text") && !strings.HasPrefix(b.Text, "<system-reminder>") {
			parts = append(parts, b.Text)
		}
	}
	return strings.Join(parts, "\n")
}

func parse(r *http.Request, body []byte) (Request, error) {
	req := Request{Path: r.URL.Path, Header: r.Header.Clone(), Body: body}
	var wire struct {
		Model  string  `json:"model"`
		Stream bool    `json:"stream"`
		System content `json:"system"`
		Output struct {
			Effort string `json:"effort"`
		} `json:"output_config"`
		Tools []struct {
			Name   string          `json:"name"`
			Schema json.RawMessage `json:"input_schema"`
		} `json:"tools"`
		Messages []struct {
			Role    string  `json:"role"`
			Content content `json:"content"`
		} `json:"messages"`
	}
	var raw struct{ Tools, System json.RawMessage }
	if err := json.Unmarshal(body, &wire); err != nil {
		return req, fmt.Errorf("request body: %w", err)
	}
	if err := json.Unmarshal(body, &raw); err != nil {
		return req, fmt.Errorf("request body: %w", err)
	}
	req.Model, req.Effort, req.Stream = wire.Model, wire.Output.Effort, wire.Stream
	req.System, req.Prefix = wire.System.text(), string(raw.Tools)+string(raw.System)
	for _, tool := range wire.Tools {
		req.Tools = append(req.Tools, tool.Name)
		if tool.Name == answerTool {
			req.Schema = tool.Schema
		}
	}

	toolOf := map[string]string{}
	for _, message := range wire.Messages {
		switch {
		case message.Role == "assistant":
			req.Turn++
		case message.Role == "user" && req.Prompt == "":
			req.Prompt = message.Content.text()
		}
		for _, b := range message.Content {
			switch b.Type {
			case "tool_use":
				toolOf[b.ID] = b.Name
			case "tool_result":
				req.Results = append(req.Results, Result{Tool: toolOf[b.ToolUseID], Text: b.Content.text(), IsError: b.IsError})
			}
		}
	}

	req.findStage()
	return req, nil
}

func (r *Request) findStage() {
	first, _, _ := strings.Cut(r.Prompt, "\n")
	if rest, ok := strings.CutPrefix(first, "Stage: "); ok {
		r.Stage, r.Lens, _ = strings.Cut(strings.TrimSpace(rest), ", lens: ")
	}
}
