package model

import (
	"encoding/json"
	"fmt"
	"net/http"
	"strconv"
	"time"
)

const answerTool = "StructuredOutput"

// Script chooses the reply to a request. It is called from many goroutines.
type Script func(Request) Reply

// Steps gives each conversation these replies in order, and then repeats the last.
func Steps(replies ...Reply) Script {
	return func(r Request) Reply { return replies[min(r.Turn, len(replies)-1)] }
}

// Stages picks a script by "stage/lens", or failing that by "stage".
func Stages(scripts map[string]Script) Script {
	return func(r Request) Reply {
		for _, key := range []string{r.Stage + "/" + r.Lens, r.Stage} {
			if script, ok := scripts[key]; ok {
				return script(r)
			}
		}
		return Error(http.StatusBadRequest, fmt.Sprintf("no script for stage %q, lens %q", r.Stage, r.Lens))
	}
}

// Reply is what the model says, and how it arrives.
type Reply struct {
	Text  string
	Calls []Call
	// StopReason defaults to tool_use or end_turn.
	StopReason string
	// Usage defaults to 1000 tokens in and 100 out.
	Usage Usage

	// Status, if set, makes the reply an HTTP error with Text as its message.
	Status int
	// Code, if set, is the error's name on Bedrock and OpenAI.
	Code   string
	Header http.Header

	// Delay comes before the first byte, and Pace between a stream's events.
	Delay, Pace time.Duration
	// Break ends the reply after its content and before its final usage.
	Break Break
}

// Break is a way for a reply to go wrong part of the way through.
type Break int

// The breaks.
const (
	// Hang stays silent until the client leaves or the server closes.
	Hang Break = iota + 1
	// Drop closes the connection.
	Drop
	// Overload sends an overloaded_error event, or a 529 outside a stream.
	Overload
)

// Call is one use of a tool.
type Call struct {
	Tool  string
	Input json.RawMessage
}

// Usage is the tokens that a reply claims.
type Usage struct {
	Input, Output, CacheRead, CacheWrite5m, CacheWrite1h int
}

// Using is the reply with another usage.
func (r Reply) Using(usage Usage) Reply {
	r.Usage = usage
	return r
}

func (r Reply) size() int {
	size := len(r.Text)
	for _, call := range r.Calls {
		size += len(call.Tool) + len(call.Input)
	}
	return size
}

// Say is prose that ends the model's turn.
func Say(text string) Reply { return Reply{Text: text} }

// Tool calls a tool. A string or json.RawMessage is the input's JSON; anything
// else is marshalled.
func Tool(name string, input any) Reply {
	if text, ok := input.(string); ok {
		input = json.RawMessage(text)
	}
	return Reply{Calls: []Call{{Tool: name, Input: encode(input)}}}
}

// Answer gives the structured output, which ends Claude Code's run if it fits
// the schema. It takes what Tool takes.
func Answer(answer any) Reply { return Tool(answerTool, answer) }

// Bash runs a shell command.
func Bash(command string) Reply { return Tool("Bash", map[string]string{"command": command}) }

// Read reads a file. Here and below, a path may be relative to the checkout.
func Read(path string) Reply { return Tool("Read", map[string]string{"file_path": path}) }

// Write makes a file.
func Write(path, content string) Reply {
	return Tool("Write", map[string]string{"file_path": path, "content": content})
}

// Edit replaces text in a file.
func Edit(path, before, after string) Reply {
	return Tool("Edit", map[string]string{"file_path": path, "old_string": before, "new_string": after})
}

// Error is an HTTP error in the API's format.
func Error(status int, message string) Reply { return Reply{Status: status, Text: message} }

// RateLimit is a 429 that asks for a wait.
func RateLimit(wait time.Duration) Reply {
	reply := Error(http.StatusTooManyRequests, "This request would exceed your rate limit.")
	reply.Header = http.Header{"Retry-After": {strconv.Itoa(int(wait.Seconds()))}}
	return reply
}

// UsageLimit is the 429 of a subscription that is used up until reset.
func UsageLimit(reset time.Time) Reply {
	reply := Error(http.StatusTooManyRequests, "This request would exceed your account's rate limit.")
	reply.Header = http.Header{
		"Anthropic-Ratelimit-Unified-Status":               {"rejected"},
		"Anthropic-Ratelimit-Unified-Representative-Claim": {"five_hour"},
		"Anthropic-Ratelimit-Unified-Reset":                {strconv.FormatInt(reset.Unix(), 10)},
	}
	return reply
}

func encode(value any) json.RawMessage {
	data, err := json.Marshal(value)
	if err != nil {
		panic(fmt.Sprintf("model: script holds bad JSON: %v", err))
	}
	return data
}
