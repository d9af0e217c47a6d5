package proxy

import (
	"bytes"
	"cmp"
	"encoding/binary"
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

// reading is what a stream's event, or a whole plain reply, says of the bill.
type reading struct {
	model string
	usage *Usage
	// final means that usage is the closing count.
	final       bool
	outputBytes int
	failure     *apiError
	// attempts lists each run of a model, when the provider has compacted the
	// prompt or fallen back to another model. usage leaves those out.
	attempts []attempt
	// An account's own settings can make a reply regional, or fast at twice the price.
	regional, fast bool
}

type attempt struct {
	Usage
	Model string `json:"model"`
}

// framing is how a reply is divided into events.
type framing int

const (
	whole framing = iota
	serverSent
	// eventStream is AWS's binary format.
	eventStream
	unreadable
)

// meter prices one reply as it passes, and holds none of it back.
type meter struct {
	requestBytes int
	read         func(event []byte) reading
	price        func(model string, regional bool) rate
	charge       func(usd float64)
	fail         func(apiError)

	body    io.ReadCloser
	framing framing
	held    []byte

	model          string
	usage          Usage
	outputBytes    int
	attempts       []attempt
	regional, fast bool
	// final is set once the provider has given its closing count.
	final, finished bool
	charged         float64
}

func (m *meter) watch(resp *http.Response) io.ReadCloser {
	// With a length, the agent could have all of a plain reply before it is billed.
	resp.Header.Del("Content-Length")
	m.body = resp.Body
	switch kind := strings.ToLower(resp.Header.Get("Content-Type")); {
	case strings.HasPrefix(kind, "text/event-stream"):
		m.framing = serverSent
	case strings.HasPrefix(kind, "application/vnd.amazon.eventstream"):
		m.framing = eventStream
	}
	return m
}

// Read charges before the agent sees the bytes, so that its next request
// cannot get ahead of the bill.
func (m *meter) Read(p []byte) (int, error) {
	n, err := m.body.Read(p)
	switch m.framing {
	case eventStream:
		m.takeFrames(p[:n])
	case unreadable:
		m.outputBytes += n
	default:
		m.takeLines(p[:n])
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

func (m *meter) takeLines(data []byte) {
	for part := range bytes.Lines(data) {
		m.held = append(m.held, part[:min(len(part), maxHeld-len(m.held))]...)
		if m.framing == serverSent && part[len(part)-1] == '\n' {
			m.flush()
		}
	}
}

// takeFrames relies on each frame's starting with its length.
func (m *meter) takeFrames(data []byte) {
	const shortest = 16
	for m.held = append(m.held, data...); len(m.held) >= shortest; {
		size := int(binary.BigEndian.Uint32(m.held))
		if size < shortest || size > maxHeld {
			m.framing, m.outputBytes, m.held = unreadable, m.outputBytes+len(m.held), nil
		}
		if m.framing == unreadable || len(m.held) < size {
			return
		}
		m.record(readFrame(m.held[:size]))
		m.held = m.held[size:]
	}
}

func (m *meter) flush() {
	held := m.held
	m.held = m.held[:0]
	if m.framing == whole {
		m.outputBytes = len(held)
		m.record(m.read(held))
	} else if data, ok := bytes.CutPrefix(held, []byte("data:")); ok {
		m.record(m.read(data))
	}
}

func (m *meter) record(r reading) {
	m.outputBytes += r.outputBytes
	m.model = cmp.Or(m.model, r.model)
	m.regional, m.fast = m.regional || r.regional, m.fast || r.fast
	if len(r.attempts) > 0 {
		m.attempts = r.attempts
	}
	if r.failure != nil {
		m.fail(*r.failure)
	}
	if r.usage != nil {
		m.usage.raise(*r.usage)
		m.final = m.final || r.final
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
	var cost float64
	for _, a := range m.attempts {
		var used Usage
		used.raise(a.Usage)
		cost += m.price(cmp.Or(a.Model, m.model), m.regional).cost(used)
	}
	if cost = max(cost, m.price(m.model, m.regional).cost(m.usage)); m.fast {
		cost *= 2
	}
	if cost > m.charged {
		m.charge(cost - m.charged)
		m.charged = cost
	}
}
