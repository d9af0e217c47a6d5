package codex

import (
	"encoding/json"
	"strings"

	"github.com/kballard/go-shellquote"

	"github.com/andon/andon/internal/agent"
)

// event is one line of `codex exec --json`. Its type decides which fields are set.
type event struct {
	Type    string `json:"type"`
	Message string `json:"message"`
	Error   struct {
		Message string `json:"message"`
	} `json:"error"`
	Item item `json:"item"`
}

type item struct {
	Type    string `json:"type"`
	Text    string `json:"text"`
	Message string `json:"message"`
	Command string `json:"command"`
	Output  string `json:"aggregated_output"`
	Status  string `json:"status"`
	Changes []struct {
		Path string `json:"path"`
	} `json:"changes"`
}

// stream follows one run of Codex.
type stream struct {
	report *agent.Reporter
	dir    string
	// edits is false where commands only read files, which would drown the log.
	edits bool

	lastMessage, failure string
	completed            bool
}

func newStream(report *agent.Reporter, task agent.Task) *stream {
	return &stream{report: report, dir: task.Dir(), edits: task.Edit}
}

func (s *stream) take(line []byte) {
	var e event
	// A field whose type has changed in a later release spoils only itself.
	_ = json.Unmarshal(line, &e)
	switch e.Type {
	case "":
		s.report.Logf("%s", agent.Brief(string(line), 300))
	case "item.started":
		s.started(e.Item)
	case "item.completed":
		s.ended(e.Item)
	case "error":
		s.report.Doing("Waiting for the model provider")
		s.report.Logf("%s", agent.Brief(e.Message, 400))
	case "turn.failed":
		s.failure = e.Error.Message
	case "turn.completed":
		s.completed = true
	}
}

func (s *stream) started(it item) {
	// What was said before more work is no answer.
	s.lastMessage = ""
	if it.Type == "command_execution" {
		// The command comes wrapped, as `/bin/bash -c '…'`.
		if words, err := shellquote.Split(it.Command); err == nil && len(words) == 3 {
			it.Command = words[2]
		}
		s.report.Using("Bash", it.Command, s.dir)
	}
	for _, change := range it.Changes {
		s.report.Using("Edit", change.Path, s.dir)
	}
}

func (s *stream) ended(it item) {
	switch it.Type {
	case "agent_message":
		s.lastMessage = it.Text
		if text := strings.TrimSpace(it.Text); !strings.HasPrefix(text, "{") {
			s.report.Logf("%s", text)
		}
	case "command_execution":
		if it.Output != "" && (s.edits || it.Status == "failed") {
			s.report.Logf("%s", agent.Excerpt(it.Output))
		}
	case "error":
		s.report.Logf("%s", agent.Brief(it.Message, 400))
	}
}
