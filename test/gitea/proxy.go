package gitea

import (
	"bytes"
	"context"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"strings"
	"sync/atomic"
)

// Request is an API request, a read of an edit history, or the push in a git push.
type Request struct {
	Method, Path string
	Push         bool
	Body         []byte
}

// Write reports whether the request could change anything.
func (r Request) Write() bool { return r.Method != http.MethodGet }

// Answer stands in for Gitea's.
type Answer struct {
	Status int
	Header http.Header
}

// Hooks are called, perhaps concurrently, around each Request. They may block,
// and give nil to let it go on.
type Hooks struct {
	// Before answers so that Gitea never sees the request.
	Before func(Request) *Answer
	// After answers once the request has taken effect.
	After func(Request) *Answer
}

// Proxy stands in front of a Server, on loopback.
type Proxy struct {
	*httptest.Server
	gitea *httputil.ReverseProxy
	hooks atomic.Pointer[Hooks]
}

// NewProxy starts a proxy with no hooks.
func (s *Server) NewProxy() *Proxy {
	target, _ := url.Parse(s.URL)
	p := &Proxy{gitea: httputil.NewSingleHostReverseProxy(target)}
	p.gitea.ErrorHandler = func(w http.ResponseWriter, _ *http.Request, _ error) { w.WriteHeader(http.StatusBadGateway) }
	p.Hook(Hooks{})
	p.Server = httptest.NewServer(http.HandlerFunc(p.serve))
	return p
}

// Hook replaces the hooks.
func (p *Proxy) Hook(hooks Hooks) { p.hooks.Store(&hooks) }

func (p *Proxy) serve(w http.ResponseWriter, r *http.Request) {
	body, err := io.ReadAll(r.Body)
	if err != nil {
		return
	}
	r.Body = io.NopCloser(bytes.NewReader(body))
	// Git sends an empty push ahead of a large one.
	request := Request{Method: r.Method, Path: r.URL.Path, Body: body, Push: strings.HasSuffix(r.URL.Path, "/git-receive-pack") && string(body) != "0000"}
	if strings.Contains(request.Path, ".git/") && !request.Push {
		p.gitea.ServeHTTP(w, r)
		return
	}
	hooks := p.hooks.Load()
	if intercept(w, hooks.Before, request) {
		return
	}
	// A request that has been let through takes effect even if its client is killed.
	ctx, cancel := context.WithCancel(context.WithoutCancel(r.Context()))
	defer cancel()
	answer := httptest.NewRecorder()
	p.gitea.ServeHTTP(answer, r.WithContext(ctx))
	if !intercept(w, hooks.After, request) {
		maps.Copy(w.Header(), answer.Header())
		w.WriteHeader(answer.Code)
		_, _ = answer.Body.WriteTo(w)
	}
}

func intercept(w http.ResponseWriter, hook func(Request) *Answer, request Request) bool {
	if hook == nil {
		return false
	}
	answer := hook(request)
	if answer != nil {
		maps.Copy(w.Header(), answer.Header)
		w.WriteHeader(answer.Status)
	}
	return answer != nil
}
