package sandbox

import (
	"cmp"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httputil"
	"slices"
	"strings"
	"sync"
)

// maxRefused bounds a list that the command fills and people read.
const maxRefused = 20

// egress is the HTTP proxy that is one command's only way out.
type egress struct {
	allowed  allowlist
	services *services
	upstream *upstream

	mu      sync.Mutex
	refused []string
}

func newEgress(allowed allowlist, parent variables, services *services) *egress {
	return &egress{allowed: allowed, services: services, upstream: newUpstream(parent, allowed)}
}

// close returns the hosts that were refused.
func (e *egress) close() []string {
	e.upstream.close()
	e.mu.Lock()
	defer e.mu.Unlock()
	return slices.Sorted(slices.Values(e.refused))
}

func (e *egress) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	tunnel := r.Method == http.MethodConnect
	port := "443"
	if r.URL.Scheme == "http" {
		port = "80"
	}
	host, ok := parseRule(net.JoinHostPort(r.URL.Hostname(), cmp.Or(r.URL.Port(), port)))
	if !ok || !isHostName(host.name) || (!tunnel && r.URL.Scheme != "http" && r.URL.Scheme != "https") {
		http.Error(w, "andon: not a proxy request", http.StatusBadRequest)
		return
	}
	allowed, _ := e.allowed.allows(host)
	switch {
	case !allowed:
		e.refuse(w, host)
	case tunnel:
		e.tunnel(w, r, host)
	case host == rule{name: goProxyHost, port: 80}:
		e.relayGoProxy(w, r)
	default:
		proxy := httputil.ReverseProxy{
			Rewrite:       func(*httputil.ProxyRequest) {},
			Transport:     e.upstream.transport(),
			FlushInterval: -1,
			ErrorLog:      quiet(),
			ErrorHandler:  func(w http.ResponseWriter, _ *http.Request, err error) { unreachable(w, err) },
		}
		proxy.ServeHTTP(w, r)
	}
}

func (e *egress) refuse(w http.ResponseWriter, host rule) {
	e.mu.Lock()
	if len(e.refused) < maxRefused && !slices.Contains(e.refused, host.String()) {
		e.refused = append(e.refused, host.String())
	}
	e.mu.Unlock()
	http.Error(w, fmt.Sprintf("andon: the sandbox does not allow %s; add it to sandbox.hosts", host), http.StatusForbidden)
}

func unreachable(w http.ResponseWriter, err error) {
	http.Error(w, "andon: "+err.Error(), http.StatusBadGateway)
}

func (e *egress) tunnel(w http.ResponseWriter, r *http.Request, host rule) {
	outside, err := e.upstream.connect(r.Context(), host.address())
	if err != nil {
		unreachable(w, err)
		return
	}
	defer outside.Close()
	// The server stops counting a connection once it is hijacked.
	e.services.running.Add(1)
	defer e.services.running.Done()
	inside, buffered, err := http.NewResponseController(w).Hijack()
	if err != nil {
		unreachable(w, err)
		return
	}
	_, _ = io.WriteString(inside, "HTTP/1.1 200 OK\r\n\r\n")
	early := io.LimitReader(buffered, int64(buffered.Reader.Buffered()))
	e.services.splice(inside, io.MultiReader(early, inside), outside)
}

// Go's public proxy redirects large modules to an object store that cannot be
// allowed. So commands ask for modules in plain HTTP, which goes no further
// than Andon, and Andon fetches them over TLS and follows the redirects.
const goProxyHost = "proxy.golang.org"

func relayedGoProxy(goproxy string) string {
	return strings.ReplaceAll(cmp.Or(goproxy, "https://"+goProxyHost+",direct"), "https://"+goProxyHost, "http://"+goProxyHost)
}

func (e *egress) relayGoProxy(w http.ResponseWriter, r *http.Request) {
	request, err := http.NewRequestWithContext(r.Context(), http.MethodGet, "https://"+goProxyHost+r.URL.EscapedPath(), nil)
	if err != nil {
		unreachable(w, err)
		return
	}
	response, err := (&http.Client{Transport: e.upstream.transport()}).Do(request)
	if err != nil {
		unreachable(w, err)
		return
	}
	defer response.Body.Close()
	w.Header().Set("Content-Type", response.Header.Get("Content-Type"))
	w.WriteHeader(response.StatusCode)
	if _, err := io.Copy(w, response.Body); err != nil {
		panic(http.ErrAbortHandler) // or half a file would look whole
	}
}
