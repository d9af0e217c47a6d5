package proxy

import (
	"cmp"
	"context"
	"crypto/rand"
	"crypto/subtle"
	"encoding/json"
	"fmt"
	"io"
	"math"
	"net/http"
	"slices"
	"strings"
	"sync"
)

const (
	// maxRequest is the provider's own limit.
	maxRequest = 32 << 20
	// maxInFlight bounds both the overshoot of a budget and our memory. Further
	// requests wait their turn.
	maxInFlight = 4
)

// Limits end a call.
type Limits struct {
	// BudgetUSD is what it may spend. At zero it may spend nothing.
	BudgetUSD float64
	// Turns, unless zero, is how many replies it may have.
	Turns int
}

// Call is the model API as one agent call sees it.
type Call struct {
	provider    *Provider
	placeholder string
	limits      Limits
	onCost      func(usd float64)
	slots       chan struct{}

	ctx  context.Context
	stop context.CancelCauseFunc
	busy sync.WaitGroup

	mu      sync.Mutex
	spent   float64
	turns   int
	first   *route
	failure error
}

// Open starts a call. onCost, if not nil, is told the running total from any
// goroutine. The context ends when the call is cut off, with the reason as its
// cause, so an agent run under it stops instead of retrying.
func (p *Provider) Open(ctx context.Context, limits Limits, onCost func(usd float64)) (context.Context, *Call) {
	c := &Call{
		provider: p, placeholder: "andon-placeholder-" + rand.Text(),
		limits: limits, onCost: onCost, slots: make(chan struct{}, maxInFlight),
	}
	c.ctx, c.stop = context.WithCancelCause(ctx)
	return c.ctx, c
}

// Placeholder stands in for the credential, as a key or a bearer token. It is
// worth nothing anywhere else.
func (c *Call) Placeholder() string { return c.placeholder }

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
	to, known := c.provider.route(r.URL)
	if r.Method != http.MethodPost || !known {
		refuse(w, http.StatusNotFound, "only requests for a reply or a count of tokens are served")
		return
	}
	e := &exchange{call: c, route: to}
	select {
	case c.slots <- struct{}{}:
		// Hanging up does not free the slot while the provider still works.
		defer func() { go func() { e.upstream.Wait(); <-c.slots }() }()
	case <-r.Context().Done():
		return
	}

	body, err := io.ReadAll(http.MaxBytesReader(w, r.Body, maxRequest))
	if err != nil {
		refuse(w, http.StatusRequestEntityTooLarge, fmt.Sprintf("the request is incomplete or over %d MB", maxRequest>>20))
		return
	}
	model, err := screen(body, c.provider.api)
	if e.model = cmp.Or(e.model, model); err == nil && e.billed {
		err = c.allowModel(e.route)
	}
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
	if e.body = body; c.provider.api.amend != nil {
		e.body = c.provider.api.amend(body)
	}
	e.serve(w, r)
}

// allowModel trusts the first request, which is made before the agent has run
// any command. A command could choose a model that is dearer than the guess for
// an unknown one, or that runs in another part of the world.
func (c *Call) allowModel(to route) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.first = cmp.Or(c.first, &to)
	switch {
	case to.model == c.first.model, slices.ContainsFunc(c.provider.settings, func(setting string) bool {
		return strings.HasPrefix(setting, aliasPrefix) && strings.HasSuffix(setting, "="+to.model)
	}):
		return nil
	case to.geography != c.first.geography:
		return fmt.Errorf("model %.100q would run in other regions than %.100q, which the call began with", to.model, c.first.model)
	case !priced(c.provider.proxy.prices, to.model):
		return fmt.Errorf("model %.100q is not the one that the call began with, and has no known price; add it to `prices`", to.model)
	}
	return nil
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
	if spent >= c.limits.BudgetUSD {
		c.stop(&BudgetError{SpentUSD: spent, BudgetUSD: c.limits.BudgetUSD})
	}
	if c.limits.Turns > 0 && c.turns >= c.limits.Turns {
		c.stop(&TurnsError{Turns: c.limits.Turns})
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

// answered counts a reply that has begun.
func (c *Call) answered() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.turns++
	c.failure = nil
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
