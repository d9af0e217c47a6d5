package proxy

import (
	"bytes"
	"cmp"
	"encoding/json"
	"io"
	"net/http"
	"strings"
)

const (
	// maxHeld bounds one line of a stream, or the whole of a plain reply.
	maxHeld = 16 << 20
	// bytesPerToken estimates what the provider did not get to report. Real
	// text has more, so the estimate errs high.
	bytesPerToken = 3
	// maxTokens keeps a nonsensical count from making a cost infinite.
	maxTokens = 1e9
)

// Usage is the provider's count of the tokens in one reply.
type Usage struct {
	Input      float64 `json:"input_tokens"`
	Output     float64 `json:"output_tokens"`
	CacheRead  float64 `json:"cache_read_input_tokens"`
	CacheWrite float64 `json:"cache_creation_input_tokens"`
	ByLifetime struct {
		Minutes float64 `json:"ephemeral_5m_input_tokens"`
		Hour    float64 `json:"ephemeral_1h_input_tokens"`
	} `json:"cache_creation"`
}

// raise takes in a later report. Counts are totals so far, and may be left out.
func (u *Usage) raise(to Usage) {
	up := func(have *float64, told float64) { *have = max(*have, min(told, maxTokens)) }
	up(&u.Input, to.Input)
	up(&u.Output, to.Output)
	up(&u.CacheRead, to.CacheRead)
	up(&u.CacheWrite, to.CacheWrite)
	up(&u.ByLifetime.Minutes, to.ByLifetime.Minutes)
	up(&u.ByLifetime.Hour, to.ByLifetime.Hour)
}

type message struct {
	Model string `json:"model"`
	Usage *Usage `json:"usage"`
}

// event is a stream's event, or a whole plain reply.
type event struct {
	message
	Type    string   `json:"type"`
	Message message  `json:"message"`
	Error   apiError `json:"error"`
	Delta   struct {
		Text     string `json:"text"`
		Thinking string `json:"thinking"`
		JSON     string `json:"partial_json"`
	} `json:"delta"`
}

// meter prices one reply as it passes, and holds none of it back.
type meter struct {
	requestBytes int
	price        func(model string) rate
	charge       func(usd float64)
	fail         func(apiError)

	body   io.ReadCloser
	stream bool
	held   []byte

	model       string
	usage       Usage
	outputBytes int
	// final is set once the provider has given its closing count.
	final, finished bool
	charged         float64
}

func (m *meter) watch(resp *http.Response) io.ReadCloser {
	// With a length, the agent could have all of a plain reply before it is billed.
	resp.Header.Del("Content-Length")
	m.body, m.stream = resp.Body, strings.HasPrefix(strings.ToLower(resp.Header.Get("Content-Type")), "text/event-stream")
	return m
}

// Read charges before the agent sees the bytes, so that its next request
// cannot get ahead of the bill.
func (m *meter) Read(p []byte) (int, error) {
	n, err := m.body.Read(p)
	for part := range bytes.Lines(p[:n]) {
		m.held = append(m.held, part[:min(len(part), maxHeld-len(m.held))]...)
		if m.stream && part[len(part)-1] == '\n' {
			m.flush()
		}
	}
	if err != nil {
		m.finish()
	}
	return n, err
}

func (m *meter) Close() error {
	m.finish()
	return m.body.Close()
}

func (m *meter) flush() {
	data, ok := m.held, true
	m.held = m.held[:0]
	if m.stream {
		data, ok = bytes.CutPrefix(data, []byte("data:"))
	} else {
		m.outputBytes = len(data)
	}
	var e event
	if !ok || json.Unmarshal(data, &e) != nil {
		return
	}
	m.outputBytes += len(e.Delta.Text) + len(e.Delta.Thinking) + len(e.Delta.JSON)
	m.model = cmp.Or(m.model, e.Message.Model, e.Model)
	if e.Type == "error" {
		m.fail(e.Error)
	}
	if told := cmp.Or(e.Usage, e.Message.Usage); told != nil {
		m.usage.raise(*told)
		m.final = m.final || e.Usage != nil
		m.bill()
	}
}

// finish estimates whatever went unreported, so that hanging up early is never free.
func (m *meter) finish() {
	if m.finished {
		return
	}
	m.finished = true
	m.flush()
	if m.usage == (Usage{}) {
		m.usage.Input, m.final = float64(m.requestBytes/bytesPerToken), false
	}
	if !m.final {
		m.usage.raise(Usage{Output: float64(m.outputBytes / bytesPerToken)})
	}
	m.bill()
}

func (m *meter) bill() {
	if cost := m.price(m.model).cost(m.usage); cost > m.charged {
		m.charge(cost - m.charged)
		m.charged = cost
	}
}
