package proxy

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"log/slog"
	"maps"
	"math/rand/v2"
	"net/http"
	"net/http/httptrace"
	"net/http/httputil"
	"strings"
	"sync"
	"sync/atomic"
	"time"
)

// A throttled request is tried again here, so that every agent program behaves
// alike. Waits of up to a minute cover per-minute limits; anything longer is
// better spent with the runner released.
const (
	maxRetries = 4
	patience   = time.Minute
)

// lingering is how long a reply is still read after the agent has hung up.
const lingering = 10 * time.Minute

// exchange is one screened request on its way to the provider and back.
type exchange struct {
	route
	call *Call
	body []byte
	// upstream is the provider's side, which may outlast the agent's.
	upstream sync.WaitGroup
}

func (e *exchange) serve(w http.ResponseWriter, r *http.Request) {
	// An agent that has stopped reading must not hold up Close.
	defer context.AfterFunc(e.call.ctx, func() { _ = http.NewResponseController(w).SetWriteDeadline(time.Now().Add(time.Second)) })()

	(&httputil.ReverseProxy{
		Rewrite:       e.rewrite,
		Transport:     e,
		FlushInterval: -1,
		ErrorLog:      slog.NewLogLogger(slog.DiscardHandler, slog.LevelError),
		ErrorHandler: func(w http.ResponseWriter, _ *http.Request, _ error) {
			if e.call.ctx.Err() != nil {
				refuse(w, http.StatusPaymentRequired, context.Cause(e.call.ctx).Error())
				return
			}
			writeError(w, http.StatusBadGateway, apiError{Type: "api_error", Message: "the provider could not be reached"})
		},
	}).ServeHTTP(w, r)
}

// rewrite builds the outgoing request afresh, so that nothing the agent sent
// can change how the provider reads the body that was screened.
func (e *exchange) rewrite(pr *httputil.ProxyRequest) {
	out := pr.Out
	out.URL = e.url
	out.Host, out.Trailer, out.TransferEncoding, out.ContentLength = "", nil, nil, int64(len(e.body))
	out.GetBody = func() (io.ReadCloser, error) { return io.NopCloser(bytes.NewReader(e.body)), nil }

	api := e.call.provider.api
	out.Header = http.Header{"Content-Type": {"application/json"}}
	maps.Copy(out.Header, api.header)
	for name, values := range pr.In.Header {
		if name == "Accept" || name == "User-Agent" || strings.HasPrefix(name, "X-Stainless-") || api.forwards(name) {
			out.Header[name] = values
		}
	}
}

// RoundTrip reads a reply to its end even if the agent hangs up. The provider
// bills for thinking that no event shows, and tells how much only at the end.
func (e *exchange) RoundTrip(req *http.Request) (*http.Response, error) {
	agent := req.Context()
	replied, failed := make(chan *http.Response, 1), make(chan error, 1)
	toAgent, fromProvider := io.Pipe()
	context.AfterFunc(agent, func() { toAgent.Close() })
	ctx, cancel := context.WithCancel(e.call.ctx)
	req = req.Clone(ctx)
	e.call.busy.Add(1)
	e.upstream.Go(func() {
		defer e.call.busy.Done()
		defer cancel()
		defer context.AfterFunc(agent, func() { time.AfterFunc(lingering, cancel) })()
		resp, err := e.ask(agent, req)
		if err != nil {
			failed <- err
			return
		}
		defer resp.Body.Close()
		replied <- &http.Response{StatusCode: resp.StatusCode, Header: resp.Header, ContentLength: resp.ContentLength, Body: toAgent}
		_, err = io.Copy(fromProvider, resp.Body)
		fromProvider.CloseWithError(err)
		_, _ = io.Copy(io.Discard, resp.Body)
	})
	select {
	case resp := <-replied:
		return resp, nil
	case err := <-failed:
		return nil, err
	case <-agent.Done():
		return nil, agent.Err()
	}
}

// ask sends the request until it has a reply worth passing on, or the agent has left.
func (e *exchange) ask(agent context.Context, req *http.Request) (*http.Response, error) {
	var waited time.Duration
	for try := 0; ; try++ {
		resp, err := e.send(req)
		if err != nil {
			return nil, err
		}
		resp.Header.Del("Set-Cookie")
		if resp.StatusCode/100 == 2 {
			if e.billed {
				e.call.answered()
				resp.Body = e.meter().watch(resp)
			}
			return resp, nil
		}

		fault := e.call.provider.readFault(resp, e.model)
		if !e.billed {
			return resp, nil
		}
		wait, retry := fault.retry(try)
		if !retry || try == maxRetries || waited+wait > patience {
			e.settle(fault, resp)
			return resp, nil
		}
		waited += wait
		select {
		// Jitter keeps the lenses of a review from coming back together.
		case <-time.After(wait + rand.N(wait/8+1)):
		case <-req.Context().Done():
			return nil, req.Context().Err()
		case <-agent.Done():
			return nil, agent.Err()
		}
		// Another request may have spent the budget in the meantime.
		if err := e.call.begin(); err != nil {
			return nil, err
		}
		e.call.busy.Done()
	}
}

func (e *exchange) send(req *http.Request) (*http.Response, error) {
	var sent atomic.Bool
	// A copy is signed for each try, since signatures and tokens expire.
	req = req.Clone(httptrace.WithClientTrace(req.Context(), &httptrace.ClientTrace{
		WroteRequest: func(info httptrace.WroteRequestInfo) { sent.Store(info.Err == nil) },
	}))
	req.Body = io.NopCloser(bytes.NewReader(e.body))
	provider := e.call.provider
	if err := provider.sign(req, e.body); err != nil {
		if req.Context().Err() == nil {
			e.call.note(err)
		}
		return nil, err
	}
	resp, err := provider.proxy.transport.RoundTrip(req)
	if err == nil || !e.billed {
		return resp, err
	}
	if sent.Load() {
		// The provider may bill a request whose reply nobody waited for.
		e.meter().finish()
	}
	if req.Context().Err() == nil {
		e.call.note(fmt.Errorf("cannot reach the model provider at %s: %w; check the network and %s", e.url.Host, err, provider.URLVariable))
	}
	return nil, err
}

// settle records a failed request, and ends the call if no other could succeed.
func (e *exchange) settle(f fault, resp *http.Response) {
	fatal, err := f.explain(e.call.provider)
	e.call.note(err)
	if fatal || f.status < http.StatusInternalServerError {
		resp.Header.Set("X-Should-Retry", "false")
	}
	if fatal {
		e.call.stop(err)
	}
}

func (e *exchange) meter() *meter {
	provider := e.call.provider
	return &meter{
		requestBytes: len(e.body),
		read:         provider.api.read,
		price: func(answered string, regional bool) rate {
			return rateFor(provider.proxy.prices, answered, e.model, regional || e.regional)
		},
		charge: e.call.charge,
		fail: func(cause apiError) {
			_, err := provider.streamFault(cause, e.model).explain(provider)
			e.call.note(err)
		},
	}
}
