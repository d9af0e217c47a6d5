package claude

import (
	"cmp"
	"encoding/json"
	"fmt"
	"strings"
	"time"

	"github.com/andon/andon/internal/agent"
	"github.com/andon/andon/internal/proxy"
)

// outcome reads the result event. Neither the exit code nor the subtype can be
// trusted alone: a refused request is a "success", and prose exits with 0.
// modelFailure is the proxy's account, which is more exact than Claude Code's.
func (s *stream) outcome(modelFailure error) (json.RawMessage, error) {
	r, settings := s.result, s.task.Settings
	said := agent.Brief(cmp.Or(strings.Join(r.Errors, "; "), r.Text, r.Subtype), 400)
	switch {
	case !r.IsError && r.Subtype == "success":
		return answer(r)
	case r.Subtype == "error_max_turns":
		return nil, &agent.StopError{Stop: agent.StopTurns, Detail: fmt.Sprintf("the agent used all of its %d turns", settings.MaxTurns)}
	case r.Subtype == "error_max_budget_usd":
		return nil, agent.ModelError(&proxy.BudgetError{SpentUSD: r.CostUSD, BudgetUSD: settings.BudgetUSD})
	case r.Subtype == "error_max_structured_output_retries":
		return nil, agent.Malformed("the agent's answer did not fit the schema: %s", said)
	case modelFailure != nil:
		return nil, modelFailure
	case r.StopReason == "refusal":
		return nil, fmt.Errorf("the model declined the task (%s); reword the issue, or change agent.model", said)
	case r.APIStatus != 0:
		var wait time.Duration
		if !s.resets.IsZero() {
			wait = time.Until(s.resets)
		}
		return nil, agent.ModelError(proxy.Explain(r.APIStatus, said, settings.Model, wait))
	case strings.HasPrefix(said, "Not logged in"):
		return nil, errNoLogin
	}
	return nil, fmt.Errorf("the run of Claude Code failed: %s", said)
}

func answer(r *event) (json.RawMessage, error) {
	if isObject(string(r.Answer)) {
		return r.Answer, nil
	}
	text := strings.TrimSpace(r.Text)
	if isObject(text) {
		return json.RawMessage(text), nil
	}
	// Of several, one may be a quotation, and guessing could turn it into an approval.
	if found := fencedObjects(text); len(found) == 1 {
		return found[0], nil
	}
	if text == "" {
		return nil, agent.Malformed("the agent ended without an answer")
	}
	return nil, agent.Malformed("the agent answered in prose instead of JSON: %s", agent.Brief(text, 200))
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
