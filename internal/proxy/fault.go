package proxy

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"
)

// BudgetError cuts off a call that has spent its budget.
type BudgetError struct{ SpentUSD, BudgetUSD float64 }

func (e *BudgetError) Error() string {
	return fmt.Sprintf("the agent spent $%.2f, and the call's budget is $%.2f", e.SpentUSD, e.BudgetUSD)
}

// TurnsError cuts off a call that has had all its replies.
type TurnsError struct{ Turns int }

func (e *TurnsError) Error() string {
	return fmt.Sprintf("the agent used all of its %d turns", e.Turns)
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
	// serves when the provider names no time.
	leastWait   = time.Minute
	unknownWait = 5 * time.Minute

	maxErrorBody = 64 << 10
)

type errorBody struct {
	Type  string   `json:"type"`
	Error apiError `json:"error"`
}

type apiError struct {
	Type    string `json:"type"`
	Message string `json:"message"`
	// Code is a word from OpenAI and Azure, and a number from Google.
	Code json.RawMessage `json:"code,omitempty"`
}

func (e apiError) kind() string {
	var code string
	_ = json.Unmarshal(e.Code, &code) // a number only repeats the status
	return cmp.Or(code, e.Type)
}

// fault is a request that the provider turned down.
type fault struct {
	status               int
	kind, message, model string
	// wait is how long the provider asked for, if named is true.
	wait  time.Duration
	named bool
}

// readFault consumes an error reply and leaves a copy without our secrets,
// which some gateways quote, and so does AWS when a signature is wrong.
func (p *Provider) readFault(resp *http.Response, model string) fault {
	data, _ := io.ReadAll(io.LimitReader(resp.Body, maxErrorBody))
	resp.Body.Close()
	sent := resp.Request.Header
	minted := []string{strings.TrimPrefix(sent.Get("Authorization"), "Bearer "), sent.Get("X-Amz-Security-Token")}
	text := p.redact(string(data), minted...)
	resp.Body, resp.ContentLength = io.NopCloser(strings.NewReader(text)), int64(len(text))
	resp.Header.Set("Content-Length", strconv.Itoa(len(text)))
	resp.Header.Del("Location")

	// Bedrock's message is at the top, Vertex may wrap its error in a list, and a gateway's may be HTML.
	var body struct {
		Message string   `json:"message"`
		Error   apiError `json:"error"`
	}
	_ = json.Unmarshal([]byte(strings.Trim(text, "[] \r\n")), &body)
	kind, _, _ := strings.Cut(resp.Header.Get("X-Amzn-Errortype"), ":")
	f := fault{
		status: resp.StatusCode, model: model, kind: cmp.Or(kind, body.Error.kind()),
		message: p.redact(cmp.Or(body.Error.Message, body.Message, http.StatusText(resp.StatusCode)), minted...),
	}
	f.wait, f.named = resetIn(resp.Header, f.message)
	return f
}

// streamFault is an error event in a stream that began well.
func (p *Provider) streamFault(cause apiError, model string) fault {
	f := fault{status: http.StatusInternalServerError, model: model, kind: cause.kind(), message: p.redact(cause.Message)}
	switch {
	case f.overloaded():
		f.status = StatusOverloaded
	case slices.Contains([]string{"rate_limit_error", "rate_limit_exceeded", "throttlingException"}, f.kind):
		f.status = http.StatusTooManyRequests
	}
	return f
}

func (p *Provider) redact(text string, more ...string) string {
	for _, secret := range slices.Concat(more, p.secrets) {
		if secret != "" {
			text = strings.ReplaceAll(text, secret, "[redacted]")
		}
	}
	return text
}

// Explain turns a provider's refusal, as an agent program that ran without the
// proxy reports it, into the error that the proxy would have given. A wait of
// zero is unknown.
func Explain(status int, message, model string, wait time.Duration) error {
	own := &Provider{URLVariable: VarBaseURL, credential: credential{source: "your Claude login", remedy: "run `claude auth login`"}}
	_, err := fault{status: status, message: message, model: model, wait: wait, named: wait > 0}.explain(own)
	return err
}

func (f fault) throttled() bool {
	// A spending limit set in the provider's console arrives as a 400.
	return f.status == http.StatusTooManyRequests && !f.unpaid() || f.overloaded() ||
		(f.status == http.StatusBadRequest && strings.Contains(f.message, "API usage limits"))
}

// overloaded leaves out other 503s, which may be a gateway that is down for good.
func (f fault) overloaded() bool {
	return f.status == StatusOverloaded ||
		slices.Contains([]string{"overloaded_error", "server_is_overloaded", "slow_down", "serviceunavailableexception"}, strings.ToLower(f.kind))
}

func (f fault) unpaid() bool {
	return f.status == http.StatusPaymentRequired || f.kind == "insufficient_quota" ||
		f.status == http.StatusBadRequest && strings.Contains(strings.ToLower(f.message), "credit balance")
}

// unrecognised tells a bad credential from a lack of access, which are both 403 on Bedrock.
func (f fault) unrecognised() bool {
	return f.status == http.StatusUnauthorized || f.status == http.StatusForbidden &&
		(strings.Contains(f.message, "API Key") ||
			slices.Contains([]string{"UnrecognizedClientException", "InvalidSignatureException", "IncompleteSignatureException", "ExpiredTokenException"}, f.kind))
}

// retry says whether to try again, and after how long.
func (f fault) retry(try int) (time.Duration, bool) {
	if f.named {
		return f.wait, f.throttled()
	}
	return time.Second << try, f.throttled() && f.status != http.StatusBadRequest
}

// explain words the fault with its remedy. It is fatal if every later request
// would meet it too.
func (f fault) explain(p *Provider) (fatal bool, err error) {
	said := fmt.Sprintf("HTTP %d: %.300s", f.status, strings.Join(strings.Fields(f.message), " "))
	switch {
	case f.throttled():
		throttle := &ThrottleError{Detail: "the model provider's rate or usage limit was reached (" + said + ")", RetryAfter: unknownWait}
		if f.overloaded() {
			throttle.Detail = "the model provider is overloaded (" + said + ")"
		}
		if f.named {
			throttle.RetryAfter = max(f.wait, leastWait)
		}
		return true, throttle
	case f.unrecognised():
		return true, fmt.Errorf("the model provider refused %s (%s); %s", p.credential.source, said, p.credential.remedy)
	case f.unpaid():
		return true, fmt.Errorf("the model provider's account has no credit (%s); add credit or use another credential", said)
	case f.status == http.StatusForbidden:
		return false, fmt.Errorf("the credential may not use model %q (%s); grant it access, or change agent.model", f.model, said)
	case f.status == http.StatusNotFound, strings.Contains(f.message, "model identifier is invalid"):
		return false, fmt.Errorf("the model provider does not know model %q (%s); correct agent.model, or %s if it is set", f.model, said, p.URLVariable)
	}
	return false, fmt.Errorf("the model provider failed the request (%s)", said)
}
