package command

import (
	"bytes"
	"encoding/json"
	"slices"

	"github.com/andon/andon/internal/agent"
)

const (
	maxOutput = 8 << 20
	// maxCostUSD is beyond any real call. A larger figure is likely tokens or
	// cents, and recording it would stop the whole repository for the day.
	maxCostUSD = 1000
)

// output collects standard output, and calls overflow when there is too much.
type output struct {
	data       []byte
	overflow   func()
	overflowed bool
}

func (o *output) Write(p []byte) (int, error) {
	if o.overflowed || len(o.data)+len(p) > maxOutput {
		o.data, o.overflowed = nil, true
		o.overflow()
	} else {
		o.data = append(o.data, p...)
	}
	return len(p), nil
}

// reply is what a program printed. Its log and cost stand even if it has no answer.
type reply struct {
	log     []byte
	answer  json.RawMessage
	costUSD float64
}

func parse(stdout []byte) (reply, error) {
	const want = `{"answer": {…}, "cost_usd": 0}`
	stdout = bytes.TrimSpace(bytes.TrimPrefix(stdout, []byte("\ufeff")))
	if len(stdout) == 0 {
		return reply{}, agent.Malformed("the agent program printed nothing; it should print %s", want)
	}
	start := lastObject(stdout)
	if start < 0 {
		last := stdout[bytes.LastIndexByte(stdout, '\n')+1:]
		return reply{log: stdout}, agent.Malformed("the agent program's output ends with %q, which is not a whole JSON object; it should end with %s", agent.Brief(string(last), 100), want)
	}
	var fields struct {
		Answer  json.RawMessage `json:"answer"`
		CostUSD json.RawMessage `json:"cost_usd"`
	}
	if err := json.Unmarshal(stdout[start:], &fields); err != nil {
		return reply{log: stdout}, agent.Malformed("the agent program printed invalid JSON: %v", err)
	}

	var cost float64
	if fields.CostUSD != nil && (json.Unmarshal(fields.CostUSD, &cost) != nil || cost < 0 || cost > maxCostUSD) {
		return reply{log: stdout}, agent.Malformed("the agent program's cost_usd is %s; it should be a number of dollars from 0 to %d", agent.Brief(string(fields.CostUSD), 40), maxCostUSD)
	}
	switch {
	case fields.Answer == nil:
		return reply{log: stdout, costUSD: cost}, agent.Malformed(`the agent program's output has no "answer"; it should print %s`, want)
	case fields.Answer[0] != '{':
		return reply{log: stdout, costUSD: cost}, agent.Malformed("the agent program's answer is %s; it should be a JSON object", agent.Brief(string(fields.Answer), 100))
	}
	return reply{log: bytes.TrimSpace(stdout[:start]), answer: fields.Answer, costUSD: cost}, nil
}

// lastObject finds the object that starts a line and ends text, or gives -1.
// It matches braces backwards, since the log before it may hold any characters.
func lastObject(text []byte) int {
	if !bytes.HasSuffix(text, []byte("}")) {
		return -1
	}
	depth, quoted := 0, false
	for i, c := range slices.Backward(text) {
		switch {
		case c == '"':
			if backslashes := i - len(bytes.TrimRight(text[:i], `\`)); backslashes%2 == 0 {
				quoted = !quoted
			}
		case quoted:
		case c == '}':
			depth++
		case c == '{' && depth > 1:
			depth--
		case c == '{':
			if before := bytes.TrimRight(text[:i], " \t"); len(before) == 0 || before[len(before)-1] == '\n' {
				return i
			}
			return -1
		}
	}
	return -1
}
