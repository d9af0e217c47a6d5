package proxy

import (
	"context"
	"crypto/rand"
	"crypto/subtle"
	"encoding/json"
	"fmt"
	"io"
	"math"
	"net/http"
	"strings"
	"sync"
)

const (
	pathMessages    = "/v1/messages"
	pathCountTokens = "/v1/messages/count_tokens"

	// maxRequest is the provider's own limit.
	maxRequest = 32 << 20
	// maxInFlight bounds both the overshoot of a budget and our memory. Further
	// requests wait their turn.
	maxInFlight = 4
)

// Call is the model API as one agent call sees it.
type Call struct {
	proxy       *Proxy
	placeholder string
	budget      float64
	onCost      func(usd float64)
	slots       chan struct{}

	ctx  context.Context
	stop context.CancelCauseFunc
	busy sync.WaitGroup

	mu      sync.Mutex
	spent   float64
	failure error
}

// Open starts a call that may spend budgetUSD; at zero it may spend nothing.
// onCost, if not nil, is told the running total from any goroutine. The
// context ends when the call is cut off, with the reason as its cause, so an
// agent run under it stops instead of retrying.
func (p *Proxy) Open(ctx context.Context, budgetUSD float64, onCost func(usd float64)) (context.Context, *Call) {
	c := &Call{
		proxy: p, placeholder: "andon-placeholder-" + rand.Text(),
		budget: budgetUSD, onCost: onCost, slots: make(chan struct{}, maxInFlight),
	}
	c.ctx, c.stop = context.WithCancelCause(ctx)
	return c.ctx, c
}

// Placeholder stands in for the credential, as a key or a bearer token. It is
// worth nothing anywhere else.
func (c *Call) Placeholder() string { return c.placeholder }

// Variable is where Claude Code must find the placeholder to shape its
// requests for the real credential.
func (c *Call) Variable() string { return c.proxy.credential.kind }

// CostUSD is what has been metered so far. It is final after Close.
func (c *Call) CostUSD() float64 {
	c.mu.Lock()
	defer c.mu.Unlock()
	return math.Round(c.spent*1e9) / 1e9
}

// Failure says why the latest request failed, or is nil if it succeeded. It
// explains an agent that gave up by itself.
func (c *Call) Failure() error {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.failure
}

// Close ends the requests in flight and waits until they are metered.
func (c *Call) Close() {
	c.mu.Lock()
	c.stop(nil)
	c.mu.Unlock()
	c.busy.Wait()
}

func (c *Call) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if !c.admits(r.Header) {
		refuse(w, http.StatusUnauthorized, "this is not the key that the call was given")
		return
	}
	if r.Method != http.MethodPost || (r.URL.Path != pathMessages && r.URL.Path != pathCountTokens) {
		refuse(w, http.StatusNotFound, "only POST "+pathMessages+" and "+pathCountTokens+" are served")
		return
	}
	select {
	case c.slots <- struct{}{}:
		defer func() { <-c.slots }()
	case <-r.Context().Done():
		return
	}

	body, err := io.ReadAll(http.MaxBytesReader(w, r.Body, maxRequest))
	if err != nil {
		refuse(w, http.StatusRequestEntityTooLarge, fmt.Sprintf("the request is incomplete or over %d MB", maxRequest>>20))
		return
	}
	model, err := screen(body)
	if err != nil {
		c.note(fmt.Errorf("the model proxy refused a request: %w", err))
		refuse(w, http.StatusBadRequest, err.Error())
		return
	}
	if err := c.begin(); err != nil {
		refuse(w, http.StatusPaymentRequired, err.Error())
		return
	}
	defer c.busy.Done()
	(&exchange{call: c, model: model, body: body, billed: r.URL.Path == pathMessages}).serve(w, r)
}

func (c *Call) admits(h http.Header) bool {
	is := func(given string) bool { return subtle.ConstantTimeCompare([]byte(given), []byte(c.placeholder)) == 1 }
	return is(h.Get("X-Api-Key")) || is(strings.TrimPrefix(h.Get("Authorization"), "Bearer "))
}

// begin lets a request go upstream. The budget is checked here and not when a
// reply ends, because the reply that spends the last of it may be the answer.
func (c *Call) begin() error {
	spent := c.CostUSD()
	c.mu.Lock()
	defer c.mu.Unlock()
	if spent >= c.budget {
		c.stop(&BudgetError{SpentUSD: spent, BudgetUSD: c.budget})
	}
	if c.ctx.Err() != nil {
		return context.Cause(c.ctx)
	}
	c.busy.Add(1)
	return nil
}

func (c *Call) charge(usd float64) {
	c.mu.Lock()
	c.spent += usd
	c.mu.Unlock()
	if c.onCost != nil {
		c.onCost(c.CostUSD())
	}
}

func (c *Call) note(failure error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.failure = failure
}

// refuse answers in the provider's format, and tells SDKs not to try again.
func refuse(w http.ResponseWriter, status int, message string) {
	w.Header().Set("X-Should-Retry", "false")
	writeError(w, status, apiError{Type: "invalid_request_error", Message: message})
}

func writeError(w http.ResponseWriter, status int, e apiError) {
	e.Message = "Andon's model proxy: " + e.Message
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(errorBody{Type: "error", Error: e})
}
