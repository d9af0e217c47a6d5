package agent

import (
	"encoding/json"
	"strings"
)

// AnswerIn finds the JSON object that a model's last words are, or hold in a fence.
func AnswerIn(text string) (json.RawMessage, error) {
	text = strings.TrimSpace(text)
	if isObject(text) {
		return json.RawMessage(text), nil
	}
	// Of several, one may be a quotation, and guessing could turn it into an approval.
	if found := fencedObjects(text); len(found) == 1 {
		return found[0], nil
	}
	if text == "" {
		return nil, Malformed("the agent ended without an answer")
	}
	return nil, Malformed("the agent answered in prose instead of JSON: %s", Brief(text, 200))
}

// fencedObjects lists the JSON objects in Markdown code fences. A fence inside
// a JSON string cannot start a line, so it never ends one early.
func fencedObjects(text string) []json.RawMessage {
	var found []json.RawMessage
	var body strings.Builder
	inside := false
	for line := range strings.Lines(text) {
		if !strings.HasPrefix(strings.TrimSpace(line), "```") {
			body.WriteString(line)
			continue
		}
		if object := strings.TrimSpace(body.String()); inside && isObject(object) {
			found = append(found, json.RawMessage(object))
		}
		inside = !inside
		body.Reset()
	}
	return found
}

func isObject(text string) bool { return strings.HasPrefix(text, "{") && json.Valid([]byte(text)) }
