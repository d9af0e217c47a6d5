// Package model is a scripted stand-in for Anthropic's Messages API, the clouds
// that serve it, and OpenAI's Responses API. It listens on loopback, and the real
// Claude Code and Codex can talk to it.
package model

import (
	"crypto/sha256"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"time"
)

// Made-up credentials, in the shape of real ones.
const (
	Key        = "sk-ant-api03-made-up-for-tests"
	OAuthToken = "sk-ant-oat01-made-up-for-tests"
	AuthToken  = "gateway-token-made-up-for-tests"
)

const messagesPath = "/v1/messages"

// Server answers each request from its script. It keeps no conversations: like
// the real API it is sent the whole history each time, so any number can run
// at once.
type Server struct {
	// URL is the value for ANTHROPIC_BASE_URL.
	URL string

	script  Script
	server  *httptest.Server
	closing chan struct{}
	once    sync.Once
	// cache is nil unless the server counts tokens.
	cache *cache
	// authority is Microsoft's, which has to be https. Login starts it.
	authority *httptest.Server

	mu       sync.Mutex
	requests []Request
	logins   int
}

// New starts a server that accepts Key, OAuthToken and AuthToken, each only in
// the headers where the real API wants it.
func New(script Script) *Server { return start(script, nil) }

// NewCaching is New with Anthropic's prompt cache. A reply's usage is not the
// script's, but is counted from the sizes of the request and the reply.
func NewCaching(script Script) *Server {
	return start(script, &cache{entries: map[[sha256.Size]byte]entry{}})
}

func start(script Script, c *cache) *Server {
	s := &Server{script: script, closing: make(chan struct{}), cache: c}
	mux := http.NewServeMux()
	mux.HandleFunc("/", s.serve)
	s.serveLogins(mux)
	s.server = httptest.NewServer(mux)
	s.URL = s.server.URL
	return s
}

// Env points a program at the server with Key.
func (s *Server) Env() []string {
	return []string{"ANTHROPIC_BASE_URL=" + s.URL, "ANTHROPIC_API_KEY=" + Key}
}

// Requests lists what has arrived so far, refused requests included.
func (s *Server) Requests() []Request {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.requests)
}

// Advance moves the clock by which the cache of NewCaching expires.
func (s *Server) Advance(d time.Duration) {
	s.cache.mu.Lock()
	defer s.cache.mu.Unlock()
	s.cache.ahead += d
}

// Close ends slow and hanging replies and stops the server.
func (s *Server) Close() {
	s.once.Do(func() { close(s.closing) })
	s.server.Close()
	if s.authority != nil {
		s.authority.Close()
	}
}

func (s *Server) serve(w http.ResponseWriter, r *http.Request) {
	body, err := io.ReadAll(r.Body)
	if err != nil {
		return
	}
	api := dialectOf(r.URL.Path)
	req, err := api.parse(r, body)
	req.Provider = api.provider
	known := api.authorized(r, body)
	begin := func() {}
	if err == nil && s.cache != nil && req.Path == messagesPath && known {
		req.Billed, begin, err = s.cache.bill(req)
	}
	s.mu.Lock()
	s.requests = append(s.requests, req)
	id := len(s.requests)
	s.mu.Unlock()

	out := exchange{api: api, w: w, req: req, id: id, gone: r.Context().Done(), closing: s.closing, begin: begin}
	switch {
	case !known:
		out.send(api.unknown(r))
	case err != nil:
		out.send(Error(http.StatusBadRequest, err.Error()))
	case strings.Contains(req.Path, "count_tokens"), strings.Contains(req.Path, "count-tokens"):
		w.Header().Set("Content-Type", "application/json")
		fmt.Fprintf(w, `{"input_tokens":%d}`, tokens(len(body)))
	case api.path.MatchString(r.URL.EscapedPath()):
		reply := s.script(req)
		if s.cache != nil {
			reply.Usage = req.Billed
			reply.Usage.Output = tokens(reply.size())
		}
		out.send(reply)
	default:
		out.send(Error(http.StatusNotFound, "Not found"))
	}
}

func anthropicKnows(r *http.Request, _ []byte) bool {
	h := r.Header
	key := h.Get("X-Api-Key")
	switch h.Get("Authorization") {
	case "":
		return key == Key
	case "Bearer " + OAuthToken:
		return key == "" && strings.Contains(h.Get("Anthropic-Beta"), "oauth-2025-04-20")
	case "Bearer " + AuthToken:
		return key == ""
	}
	return false
}
