package model

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"
)

func parseResponses(r *http.Request, body []byte) (Request, error) {
	req := Request{Path: r.URL.Path, Header: r.Header.Clone(), Body: body}
	var wire struct {
		Model, Instructions string
		Stream              bool
		Reasoning           struct{ Effort string }
		Text                struct {
			Format struct{ Schema json.RawMessage }
		}
		Input []struct {
			Type, Role      string
			Content, Output content
			Tools           json.RawMessage
		}
	}
	if err := json.Unmarshal(body, &wire); err != nil {
		return req, fmt.Errorf("request body: %w", err)
	}
	req.Model, req.Effort, req.Stream, req.System, req.Schema = wire.Model, wire.Reasoning.Effort, wire.Stream, wire.Instructions, wire.Text.Format.Schema
	for _, item := range wire.Input {
		switch text := item.Content.text(); {
		case item.Type == "additional_tools":
			req.Prefix, req.Tools = string(item.Tools), toolNames(item.Tools)
		case item.Role == "developer" && req.System == "":
			req.System = text
		case item.Role == "user" && req.Prompt == "" && !strings.HasPrefix(text, "<environment_context>"):
			req.Prompt = text
		case item.Role == "assistant", item.Type == "custom_tool_call":
			req.Turn++
		case item.Type == "custom_tool_call_output":
			req.Results = append(req.Results, Result{Tool: "exec", Text: item.Output.text(), IsError: strings.HasPrefix(item.Output.text(), "Script failed")})
		}
	}
	req.Prefix += req.System
	req.findStage()
	if req.Schema == nil {
		return req, nil
	}
	return req, req.form().check(true)
}

func toolNames(list json.RawMessage) (names []string) {
	var tools []struct {
		Name  string
		Tools json.RawMessage
	}
	_ = json.Unmarshal(list, &tools) // only a namespace has a list
	for _, tool := range tools {
		if tool.Tools == nil {
			names = append(names, tool.Name)
		}
		names = append(names, toolNames(tool.Tools)...)
	}
	return names
}

// form is a schema of structured output.
type form struct {
	Type       any
	Enum       []any
	Items      *form
	Properties map[string]*form
	Required   []string
	Additional any `json:"additionalProperties"`
}

func (r Request) form() *form {
	var f form
	_ = json.Unmarshal(r.Schema, &f) // check finds what is left out
	return &f
}

func (f *form) is(kind string) bool {
	kinds, _ := f.Type.([]any)
	return f.Type == kind || slices.Contains(kinds, any(kind))
}

// check holds a schema to the rules of OpenAI's strict mode.
func (f *form) check(root bool) error {
	switch {
	case f == nil || f.Type == nil, root && f.Type != "object":
		return errors.New("invalid schema: each value needs a type, and the root must be an object")
	case f.is("array"):
		return f.Items.check(false)
	case f.is("object") && f.Additional != false:
		return errors.New("invalid schema: additionalProperties must be false")
	case !slices.Equal(slices.Sorted(maps.Keys(f.Properties)), slices.Sorted(slices.Values(f.Required))):
		return errors.New("invalid schema: required must list every property")
	}
	for _, property := range f.Properties {
		if err := property.check(false); err != nil {
			return err
		}
	}
	return nil
}

// fill writes null for each field that is left out and may be null, as a
// model under a strict schema has to.
func (f *form) fill(value any) any {
	switch value := value.(type) {
	case []any:
		for _, element := range value {
			if f.Items != nil {
				f.Items.fill(element)
			}
		}
	case map[string]any:
		for name, property := range f.Properties {
			if field, given := value[name]; given {
				property.fill(field)
			} else if property.is("null") && (property.Enum == nil || slices.Contains(property.Enum, nil)) {
				value[name] = nil
			}
		}
	}
	return value
}

// respond streams a reply in OpenAI's format.
func (e exchange) respond(reply Reply) {
	event := e.events(reply)
	head := fmt.Sprintf(`"id":"resp_%06d","model":%q`, e.id, e.req.Model)
	event("response.created", `,"response":{%s,"usage":null,"error":null}`, head)
	say := func(text string) {
		message := fmt.Sprintf(`"type":"message","role":"assistant","id":"msg_%06d"`, e.id)
		event("response.output_item.added", `,"item":{%s,"content":[]}`, message)
		event("response.output_text.delta", `,"delta":%s`, encode(text))
		event("response.output_item.done", `,"item":{%s,"content":[{"type":"output_text","text":%s}]}`, message, encode(text))
	}
	if reply.Text != "" {
		say(reply.Text)
	}
	for i, call := range reply.Calls {
		if call.Tool == answerTool {
			var answer any
			_ = json.Unmarshal(call.Input, &answer) // encode has checked it
			say(string(encode(e.req.form().fill(answer))))
		} else {
			event("response.output_item.done", `,"item":{"type":"custom_tool_call","name":"exec","call_id":"call_%06d_%d","input":%s}`, e.id, i, encode(codeFor(call)))
		}
	}
	if reply.Break == Overload {
		event("response.failed", `,"response":{%s,"error":{"code":"server_is_overloaded","message":"Overloaded"}}`, head)
		return
	}
	e.interrupt(reply.Break)
	used := cmp.Or(reply.Usage, Usage{Input: 1000, Output: 100})
	input := used.Input + used.CacheRead + used.CacheWrite5m
	event("response.completed", `,"response":{%s,"usage":{"input_tokens":%d,"input_tokens_details":{"cached_tokens":%d,"cache_write_tokens":%d},"output_tokens":%d,"total_tokens":%d}}`,
		head, input, used.CacheRead, used.CacheWrite5m, used.Output, input+used.Output)
}

// codeFor is the JavaScript by which Codex does what Claude Code's Bash or Write would.
func codeFor(call Call) string {
	var input struct {
		Command, Content string
		Path             string `json:"file_path"`
	}
	_ = json.Unmarshal(call.Input, &input) // encode has checked it
	switch call.Tool {
	case "Bash":
		return fmt.Sprintf("// @exec: {\"yield_time_ms\": 60000}\ntext((await tools.exec_command({cmd: %s, yield_time_ms: 30000})).output)", encode(input.Command))
	case "Write":
		lines := "+" + strings.ReplaceAll(strings.TrimSuffix(input.Content, "\n"), "\n", "\n+")
		return fmt.Sprintf("await tools.apply_patch(%s)", encode("*** Begin Patch\n*** Add File: "+input.Path+"\n"+lines+"\n*** End Patch"))
	}
	panic("model: Codex has nothing like the tool " + call.Tool)
}
