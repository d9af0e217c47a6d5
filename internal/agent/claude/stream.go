package claude

import (
	"cmp"
	"encoding/json"
	"net/http"
	"strings"
	"time"

	"github.com/andon/andon/internal/agent"
	"github.com/andon/andon/internal/proxy"
)

// event is one line of --output-format=stream-json. Its type decides which
// fields are set.
type event struct {
	Type    string `json:"type"`
	Subtype string `json:"subtype"`

	// system/init
	Model   string `json:"model"`
	Version string `json:"claude_code_version"`
	// system/api_retry
	Attempt     int `json:"attempt"`
	ErrorStatus int `json:"error_status"`
	// assistant and user
	Message struct {
		ID      string      `json:"id"`
		Model   string      `json:"model"`
		Content content     `json:"content"`
		Usage   proxy.Usage `json:"usage"`
	} `json:"message"`
	// rate_limit_event
	Limit struct {
		Status   string `json:"status"`
		ResetsAt int64  `json:"resetsAt"`
	} `json:"rate_limit_info"`
	// result
	IsError    bool            `json:"is_error"`
	Text       string          `json:"result"`
	Answer     json.RawMessage `json:"structured_output"`
	Errors     []string        `json:"errors"`
	StopReason string          `json:"stop_reason"`
	APIStatus  int             `json:"api_error_status"`
	CostUSD    float64         `json:"total_cost_usd"`
}

type block struct {
	Type  string `json:"type"`
	Text  string `json:"text"`
	ID    string `json:"id"`
	Name  string `json:"name"`
	Input struct {
		File     string `json:"file_path"`
		Notebook string `json:"notebook_path"`
		Command  string `json:"command"`
		Pattern  string `json:"pattern"`
	} `json:"input"`
	ToolUseID string  `json:"tool_use_id"`
	IsError   bool    `json:"is_error"`
	Content   content `json:"content"`
}

// content is a list of blocks, or a bare string.
type content []block

// UnmarshalJSON keeps what it can: a model may give a tool input of any type.
func (c *content) UnmarshalJSON(data []byte) error {
	var text string
	if json.Unmarshal(data, &text) == nil {
		*c = content{{Type: "text", Text: text}}
	} else {
		_ = json.Unmarshal(data, (*[]block)(c))
	}
	return nil
}

// stream follows one run of Claude Code.
type stream struct {
	report *agent.Reporter
	task   agent.Task
	dir    string
	// price and giveUp are set when there is no proxy to meter and to cut off.
	price  func(model string, usage proxy.Usage) float64
	giveUp func(error)

	// One reply comes as an event for each of its blocks.
	replyID              string
	replyUSD, earlierUSD float64
	// show holds the tool calls whose output belongs in the log.
	show   map[string]bool
	resets time.Time
	result *event
}

func newStream(report *agent.Reporter, task agent.Task) *stream {
	return &stream{report: report, task: task, dir: task.Dir(), show: map[string]bool{}}
}

func (s *stream) take(line []byte) {
	var e event
	// A field whose type has changed in a later release spoils only itself.
	_ = json.Unmarshal(line, &e)
	switch e.Type {
	case "":
		s.report.Logf("%s", agent.Brief(string(line), 300))
	case "system":
		s.system(e)
	case "assistant":
		s.assistant(e)
	case "user":
		s.user(e)
	case "rate_limit_event":
		if e.Limit.Status == "rejected" && e.Limit.ResetsAt > 0 {
			s.resets = time.Unix(e.Limit.ResetsAt, 0)
		}
	case "result":
		s.result = &e
	}
}

func (s *stream) system(e event) {
	switch e.Subtype {
	case "init":
		s.report.Logf("Claude Code %s, model %s", e.Version, e.Model)
	case "api_retry":
		s.report.Doing("Waiting for the model provider")
		s.report.Logf("the request failed (HTTP %d); retry %d", e.ErrorStatus, e.Attempt)
		// The first retry may carry a refreshed login.
		if s.giveUp != nil && e.ErrorStatus == http.StatusUnauthorized && e.Attempt > 1 {
			s.giveUp(proxy.Explain(e.ErrorStatus, "authentication failed", s.task.Settings.Model, 0))
		}
	}
}

func (s *stream) assistant(e event) {
	if s.price != nil {
		if e.Message.ID != s.replyID {
			s.replyID, s.earlierUSD = e.Message.ID, s.earlierUSD+s.replyUSD
		}
		s.replyUSD = s.price(e.Message.Model, e.Message.Usage)
		s.report.Cost(s.costUSD())
	}
	for _, b := range e.Message.Content {
		switch {
		case b.Type == "text":
			s.report.Logf("%s", strings.TrimSpace(b.Text))
		case b.Type == "tool_use" && b.Name == "StructuredOutput":
			s.report.Doing("Answering")
		case b.Type == "tool_use":
			s.report.Using(b.Name, cmp.Or(b.Input.File, b.Input.Notebook, b.Input.Command, b.Input.Pattern), s.dir)
			s.show[b.ID] = b.Name == "Bash"
		}
	}
}

// user logs what commands printed and why tools failed. Files that were read
// are in the checkout, and would drown the rest.
func (s *stream) user(e event) {
	for _, b := range e.Message.Content {
		if b.Type == "tool_result" && (b.IsError || s.show[b.ToolUseID]) {
			for _, part := range b.Content {
				s.report.Logf("%s", agent.Excerpt(part.Text))
			}
		}
		delete(s.show, b.ToolUseID)
	}
}

// costUSD is Claude Code's own figure or, if it never gave one, the least that
// its replies can have cost.
func (s *stream) costUSD() float64 {
	if s.result != nil && s.result.CostUSD > 0 {
		return s.result.CostUSD
	}
	return s.earlierUSD + s.replyUSD
}
