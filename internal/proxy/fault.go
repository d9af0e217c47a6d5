package proxy

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"regexp"
	"strconv"
	"strings"
	"time"
)

// BudgetError cuts off a call that has spent its budget.
type BudgetError struct{ SpentUSD, BudgetUSD float64 }

func (e *BudgetError) Error() string {
	return fmt.Sprintf("the agent spent $%.2f, and the call's budget is $%.2f", e.SpentUSD, e.BudgetUSD)
}

// ThrottleError is the provider's rate limit, quota or overload.
type ThrottleError struct {
	Detail     string
	RetryAfter time.Duration
}

func (e *ThrottleError) Error() string { return e.Detail }

// StatusOverloaded is the provider's own status for being too busy.
const StatusOverloaded = 529

const (
	// A caller told to wait less than leastWait would only spin; unknownWait
	// serves when the provider names no time; no quota outlasts mostWait.
	leastWait   = time.Minute
	unknownWait = 5 * time.Minute
	mostWait    = 32 * 24 * time.Hour

	maxErrorBody = 64 << 10
)

type errorBody struct {
	Type  string   `json:"type"`
	Error apiError `json:"error"`
}

type apiError struct {
	Type    string `json:"type"`
	Message string `json:"message"`
}

// fault is a request that the provider turned down.
type fault struct {
	status         int
	message, model string
	// wait is how long the provider asked for, if named is true.
	wait  time.Duration
	named bool
}

// readFault consumes an error reply and leaves a copy without our secrets,
// which some gateways quote.
func (p *Proxy) readFault(resp *http.Response, model string) fault {
	data, _ := io.ReadAll(io.LimitReader(resp.Body, maxErrorBody))
	resp.Body.Close()
	text := p.redact(string(data))
	resp.Body, resp.ContentLength = io.NopCloser(strings.NewReader(text)), int64(len(text))
	resp.Header.Set("Content-Length", strconv.Itoa(len(text)))
	resp.Header.Del("Location")

	var body errorBody
	_ = json.Unmarshal([]byte(text), &body) // a gateway's error may be HTML
	f := fault{status: resp.StatusCode, model: model, message: p.redact(cmp.Or(body.Error.Message, http.StatusText(resp.StatusCode)))}
	f.wait, f.named = resetIn(resp.Header, f.message)
	return f
}

// streamFault is an error event in a stream that began well.
func (p *Proxy) streamFault(cause apiError, model string) fault {
	f := fault{status: http.StatusInternalServerError, model: model, message: p.redact(cause.Message)}
	switch cause.Type {
	case "overloaded_error":
		f.status = StatusOverloaded
	case "rate_limit_error":
		f.status = http.StatusTooManyRequests
	}
	return f
}

func (p *Proxy) redact(text string) string {
	for _, secret := range p.secrets {
		text = strings.ReplaceAll(text, secret, "[redacted]")
	}
	return text
}

// Explain turns a provider's refusal, as an agent program that ran without the
// proxy reports it, into the error that the proxy would have given. A wait of
// zero is unknown.
func Explain(status int, message, model string, wait time.Duration) error {
	_, err := fault{status: status, message: message, model: model, wait: wait, named: wait > 0}.explain("")
	return err
}

func (f fault) throttled() bool {
	// A spending limit set in the provider's console arrives as a 400.
	return f.status == http.StatusTooManyRequests || f.status == StatusOverloaded ||
		(f.status == http.StatusBadRequest && strings.Contains(f.message, "API usage limits"))
}

// retry says whether to try again, and after how long.
func (f fault) retry(try int) (time.Duration, bool) {
	if f.named {
		return f.wait, f.throttled()
	}
	return time.Second << try, f.throttled() && f.status != http.StatusBadRequest
}

// explain words the fault with its remedy. It is fatal if every later request
// would meet it too. variable is where the credential came from.
func (f fault) explain(variable string) (fatal bool, err error) {
	said := fmt.Sprintf("HTTP %d: %.300s", f.status, strings.Join(strings.Fields(f.message), " "))
	switch {
	case f.throttled():
		throttle := &ThrottleError{Detail: "the model provider's rate or usage limit was reached (" + said + ")", RetryAfter: unknownWait}
		if f.status == StatusOverloaded {
			throttle.Detail = "the model provider is overloaded (" + said + ")"
		}
		if f.named {
			throttle.RetryAfter = max(f.wait, leastWait)
		}
		return true, throttle
	case f.status == http.StatusUnauthorized && variable == "":
		return true, fmt.Errorf("the model provider refused your Claude login (%s); run `claude auth login`", said)
	case f.status == http.StatusUnauthorized && variable == VarOAuth:
		return true, fmt.Errorf("the model provider refused %s (%s); make a new token with `claude setup-token`", variable, said)
	case f.status == http.StatusUnauthorized:
		return true, fmt.Errorf("the model provider refused %s (%s); set it to a valid key", variable, said)
	case f.status == http.StatusPaymentRequired, f.status == http.StatusBadRequest && strings.Contains(strings.ToLower(f.message), "credit balance"):
		return true, fmt.Errorf("the model provider's account has no credit (%s); add credit or use another credential", said)
	case f.status == http.StatusForbidden:
		return false, fmt.Errorf("the credential may not use model %q (%s); grant it access, or change agent.model", f.model, said)
	case f.status == http.StatusNotFound:
		return false, fmt.Errorf("the model provider does not know model %q (%s); correct agent.model, or %s if it is set", f.model, said, VarBaseURL)
	}
	return false, fmt.Errorf("the model provider failed the request (%s)", said)
}

// resetIn is how long until the limit that a reply reports is lifted.
func resetIn(h http.Header, message string) (time.Duration, bool) {
	// Times are on the provider's clock, which need not be ours.
	now, err := http.ParseTime(h.Get("Date"))
	if err != nil {
		now = time.Now()
	}
	until := func(t time.Time) (time.Duration, bool) { return min(max(t.Sub(now), 0), mostWait), true }

	// Every reply to a subscriber carries this time, so it counts only on a rejection.
	if unix, err := strconv.ParseInt(h.Get("Anthropic-Ratelimit-Unified-Reset"), 10, 64); err == nil && h.Get("Anthropic-Ratelimit-Unified-Status") == "rejected" {
		return until(time.Unix(unix, 0))
	}
	if seconds, err := strconv.ParseFloat(h.Get("Retry-After"), 64); err == nil && seconds >= 0 {
		return time.Duration(min(seconds, mostWait.Seconds()) * float64(time.Second)), true
	}
	if t, err := http.ParseTime(h.Get("Retry-After")); err == nil {
		return until(t)
	}
	var latest time.Time
	for _, limit := range []string{"Requests", "Tokens", "Input-Tokens", "Output-Tokens"} {
		t, err := time.Parse(time.RFC3339, h.Get("Anthropic-Ratelimit-"+limit+"-Reset"))
		if err == nil && h.Get("Anthropic-Ratelimit-"+limit+"-Remaining") == "0" && t.After(latest) {
			latest = t
		}
	}
	if !latest.IsZero() {
		return until(latest)
	}
	if t, err := time.Parse("2006-01-02 at 15:04 UTC", regexp.MustCompile(`\d{4}-\d\d-\d\d at \d\d:\d\d UTC`).FindString(message)); err == nil {
		return until(t)
	}
	return 0, false
}
