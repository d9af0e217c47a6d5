package gitea

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"sync/atomic"
	"time"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/andon/andon/internal/redirect"
)

const (
	requestTimeout = time.Minute
	// A Gitea is often one small machine.
	maxRequests = 8
	maxAnswer   = 256 << 20
)

// transport lies under the SDK, and does what that does not: it keeps the
// status and words of every refusal, follows a renamed repository without
// turning a write into a read, and notes the server's clock.
type transport struct {
	token string
	base  http.RoundTripper
	slots chan struct{}
	// skew is how far the server's clock is ahead of ours.
	skew atomic.Int64
}

func newTransport(token string) *transport {
	base := http.DefaultTransport.(*http.Transport).Clone()
	base.MaxIdleConnsPerHost = maxRequests
	return &transport{token: token, base: base, slots: make(chan struct{}, maxRequests)}
}

// onServer converts a time from this machine's clock.
func (t *transport) onServer(at time.Time) time.Time {
	return at.Add(time.Duration(t.skew.Load())).UTC()
}

// RoundTrip gives a *reply for any answer but success.
func (t *transport) RoundTrip(request *http.Request) (*http.Response, error) {
	select {
	case t.slots <- struct{}{}:
		defer func() { <-t.slots }()
	case <-request.Context().Done():
		return nil, request.Context().Err()
	}
	// On a machine that has just woken, the context's timer may not have fired yet.
	if deadline, ok := request.Context().Deadline(); ok && time.Now().After(deadline) {
		<-request.Context().Done()
		return nil, request.Context().Err()
	}
	ctx, cancel := context.WithTimeout(request.Context(), requestTimeout)
	defer cancel()
	request = request.Clone(ctx)
	request.Header.Set("Authorization", "token "+t.token)
	request.Header.Set("User-Agent", "andon")
	if err := escapeBody(request); err != nil {
		return nil, err
	}
	response, err := redirect.Send(t.base, request)
	if away, ok := errors.AsType[*redirect.AwayError](err); ok {
		return nil, refused("Gitea %v", away)
	} else if err != nil {
		return nil, err
	}
	body, err := t.receive(response)
	if err != nil {
		return nil, err
	}
	if response.StatusCode >= http.StatusMultipleChoices {
		var said struct{ Message string }
		_ = json.Unmarshal(body, &said) // a proxy's page has nothing worth repeating
		return nil, &reply{status: response.StatusCode, message: said.Message, retryAfter: response.Header.Get("Retry-After")}
	}
	response.Body = io.NopCloser(bytes.NewReader(body))
	return response, nil
}

// escapeBody rewrites JSON in ASCII. Gitea decodes a request in pieces, and
// garbles a character whose bytes lie in two of them.
func escapeBody(request *http.Request) error {
	if request.Body == nil {
		return nil
	}
	defer request.Body.Close()
	body, err := io.ReadAll(request.Body)
	escaped := make([]byte, 0, len(body))
	for _, r := range string(body) {
		if r < utf8.RuneSelf {
			escaped = append(escaped, byte(r))
			continue
		}
		for _, unit := range utf16.AppendRune(nil, r) {
			escaped = fmt.Appendf(escaped, `\u%04x`, unit)
		}
	}
	request.GetBody = func() (io.ReadCloser, error) { return io.NopCloser(bytes.NewReader(escaped)), nil }
	request.Body, _ = request.GetBody()
	request.ContentLength = int64(len(escaped))
	return err
}

func (t *transport) receive(response *http.Response) ([]byte, error) {
	defer response.Body.Close()
	if date, err := http.ParseTime(response.Header.Get("Date")); err == nil {
		t.skew.Store(int64(time.Until(date)))
	}
	body, err := io.ReadAll(io.LimitReader(response.Body, maxAnswer+1))
	if len(body) > maxAnswer {
		return nil, refused("Gitea's answer to %s is over %d MB; use a smaller issue or change", response.Request.URL.Path, maxAnswer>>20)
	}
	return body, err
}
