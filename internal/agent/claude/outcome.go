package claude

import (
	"bytes"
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
	case !r.IsError && r.Subtype == "success" && bytes.HasPrefix(r.Answer, []byte("{")):
		return r.Answer, nil
	case !r.IsError && r.Subtype == "success":
		return agent.AnswerIn(r.Text)
	case r.Subtype == "error_max_turns":
		return nil, agent.ModelError(&proxy.TurnsError{Turns: settings.MaxTurns})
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
