package hub

import (
	"cmp"
	"compress/gzip"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"
)

// Kind is the kind of a Call.
type Kind string

// The kinds of call. A fetch is any git command that reads, counted once.
const (
	API   Kind = "api"
	Push  Kind = "push"
	Fetch Kind = "fetch"
)

// Call is one API request, git push or git fetch.
type Call struct {
	Kind Kind
	// Name is REST's method and path, or GraphQL's "query" or "mutation" and
	// the operation's name.
	Name  string
	Write bool
	Refs  []string // those that a push names
	Login string
	// Seq counts calls from 1, since the last ResetCounts.
	Seq int
	// Done is false when the hook runs before the call takes effect, and true after.
	Done bool
}

// Fault is an answer given in place of the real one.
type Fault struct {
	// Status is the HTTP status. Zero drops the connection instead.
	Status     int
	RetryAfter time.Duration
	Header     http.Header
	// Body defaults to GitHub's JSON for the status.
	Body string
}

// Counts sum up the calls. What a Person does is not counted.
type Counts struct {
	Requests int // to the API
	Writes   int // the requests that were not reads
	Points   int // what the GraphQL requests cost against the rate limit
	Pushes   int
	Fetches  int
}

type traffic struct {
	mu         sync.Mutex
	calls      []Call
	points     int
	violations []string
	latency    time.Duration
	hook       func(Call) *Fault
	next       *Fault
}

func (t *traffic) locked(f func()) {
	t.mu.Lock()
	defer t.mu.Unlock()
	f()
}

// SetHook has hook called before each call and, unless it gave a fault, after.
// No lock is held: it may block, kill the client or act as a Person. It runs
// concurrently if the calls do.
func (h *Hub) SetHook(hook func(Call) *Fault) { h.traffic.locked(func() { h.traffic.hook = hook }) }

// FailNext answers the next API request with a fault, whatever the hook says.
func (h *Hub) FailNext(fault Fault) { h.traffic.locked(func() { h.traffic.next = &fault }) }

// SetLatency delays the answer to every HTTP request.
func (h *Hub) SetLatency(d time.Duration) { h.traffic.locked(func() { h.traffic.latency = d }) }

// Calls are the calls since the last ResetCounts, failed ones included.
func (h *Hub) Calls() (calls []Call) {
	h.traffic.locked(func() { calls = slices.Clone(h.traffic.calls) })
	return calls
}

// Counts sums up Calls.
func (h *Hub) Counts() (c Counts) {
	h.traffic.locked(func() { c.Points = h.traffic.points })
	for _, call := range h.Calls() {
		switch call.Kind {
		case Push:
			c.Pushes++
		case Fetch:
			c.Fetches++
		case API:
			c.Requests++
			if call.Write {
				c.Writes++
			}
		}
	}
	return c
}

// ResetCounts forgets the calls so far.
func (h *Hub) ResetCounts() { h.traffic.locked(func() { h.traffic.calls, h.traffic.points = nil, 0 }) }

// Violations are the requests and replies that broke GitHub's schemas, or that
// needed something that the simulator lacks.
func (h *Hub) Violations() (all []string) {
	h.traffic.locked(func() { all = slices.Clone(h.traffic.violations) })
	return all
}

func (h *Hub) violate(format string, args ...any) {
	h.traffic.locked(func() { h.traffic.violations = append(h.traffic.violations, fmt.Sprintf(format, args...)) })
}

// exchange is a request that has been understood but not yet run. One with no
// call.Kind is a later part of a git command, and is not counted.
type exchange struct {
	call Call
	run  func(http.ResponseWriter, actor)
}

func (h *Hub) serve(w http.ResponseWriter, r *http.Request) {
	body, err := readBody(r)
	if err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	var x exchange
	switch {
	case r.URL.Path == "/api/graphql":
		x = h.graphQLExchange(body)
	case strings.HasPrefix(r.URL.Path, "/api/"):
		x = h.restExchange(r, body)
	default:
		x = h.gitExchange(r, body)
	}
	a, known := h.authenticate(r)
	if known {
		x.call.Login = a.login
	} else if x.call.Kind != API {
		w.Header().Set("WWW-Authenticate", `Basic realm="GitHub"`)
		http.Error(w, "Invalid username or token.", http.StatusUnauthorized)
		return
	}

	hook, latency := h.traffic.begin(&x.call)
	time.Sleep(latency)
	// The reply is held back, so that a fault can still take its place.
	reply := httptest.NewRecorder()
	fault := hook(x.call)
	if fault == nil {
		if known {
			x.run(reply, a)
		} else {
			writeJSON(reply, http.StatusUnauthorized, errorJSON{Message: "Bad credentials", Docs: docsURL})
		}
		x.call.Done = true
		fault = hook(x.call)
	}
	w.Header().Set("Date", h.Now().Format(http.TimeFormat))
	if fault != nil {
		fault.send(w)
		return
	}
	maps.Copy(w.Header(), reply.Header())
	w.WriteHeader(reply.Code)
	_, _ = reply.Body.WriteTo(w) // the client may have been killed
}

func (t *traffic) begin(call *Call) (func(Call) *Fault, time.Duration) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if call.Kind != "" {
		call.Seq = len(t.calls) + 1
		t.calls = append(t.calls, *call)
	}
	if fault := t.next; fault != nil && call.Kind == API {
		t.next = nil
		return func(Call) *Fault { return fault }, t.latency
	}
	if call.Kind == "" || t.hook == nil {
		return func(Call) *Fault { return nil }, t.latency
	}
	return t.hook, t.latency
}

func readBody(r *http.Request) ([]byte, error) {
	if r.Header.Get("Content-Encoding") != "gzip" {
		return io.ReadAll(r.Body)
	}
	unzipped, err := gzip.NewReader(r.Body)
	if err != nil {
		return nil, err
	}
	return io.ReadAll(unzipped)
}

func (f *Fault) send(w http.ResponseWriter) {
	if f.Status == 0 {
		panic(http.ErrAbortHandler)
	}
	maps.Copy(w.Header(), f.Header)
	reply := errorJSON{Message: http.StatusText(f.Status), Docs: docsURL}
	if f.RetryAfter > 0 {
		w.Header().Set("Retry-After", strconv.Itoa(int(f.RetryAfter.Seconds())))
		reply.Message = "You have exceeded a secondary rate limit. Please wait a few minutes before you try again."
		reply.Docs += "/overview/rate-limits-for-the-rest-api#about-secondary-rate-limits"
	}
	w.Header().Set("Content-Type", jsonType)
	w.WriteHeader(f.Status)
	fmt.Fprint(w, cmp.Or(f.Body, string(marshal(reply))))
}

const jsonType = "application/json; charset=utf-8"

func writeJSON(w http.ResponseWriter, status int, value any) {
	w.Header().Set("Content-Type", jsonType)
	w.WriteHeader(status)
	_, _ = w.Write(marshal(value)) // w is a buffer
}

func marshal(value any) json.RawMessage {
	data, err := json.Marshal(value)
	if err != nil {
		panic(err) // only this package's own types get here
	}
	return data
}
