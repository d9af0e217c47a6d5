// Package puppet is a scripted agent for the command engine. The program asks a
// server in the test what to do, so that it works inside the sandbox too, and
// the test sees every call.
package puppet

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"sync"
)

// DefaultCost is what a call reports unless its act says otherwise.
const DefaultCost = 0.01

// Call is what Andon sent to the agent.
type Call struct {
	Stage  string          `json:"stage"`
	Lens   string          `json:"lens"`
	System string          `json:"system"`
	Prompt string          `json:"prompt"`
	Schema json.RawMessage `json:"schema"`
}

// Is reports whether the call is of a role: a stage, or "review/LENS".
func (c Call) Is(role string) bool { return role == c.Stage || role == c.Stage+"/"+c.Lens }

// OpenFindings lists the ids of the findings that a reviewer was asked about.
func (c Call) OpenFindings() []string { return idsIn(c.System) }

func idsIn(prompt string) []string {
	var ids []string
	for _, match := range regexp.MustCompile(`(?m)^id: (\S+)$`).FindAllStringSubmatch(prompt, -1) {
		ids = append(ids, match[1])
	}
	return ids
}

// Act is what the agent does on one call.
type Act struct {
	// Shell runs in the checkout. If it fails, so does the agent.
	Shell string
	// Answer is JSON. Empty means the stage's usual answer. In the learn
	// stage, [$MISTAKES] stands for the ids of all that it was shown.
	Answer  string
	CostUSD float64
	// Raw, if set, is printed in place of the whole reply.
	Raw string
	// Hold keeps the agent running, after Shell, until Release.
	Hold bool
}

// Server directs the agent.
type Server struct {
	// Script, if set, is asked about each call that has no act queued.
	Script func(Call) Act

	server  *httptest.Server
	held    chan struct{}
	release chan struct{}

	mu     sync.Mutex
	queued []queuedAct
	calls  []Call
}

type queuedAct struct {
	role string
	act  Act
}

// Start serves on loopback until Close.
func Start() *Server {
	s := &Server{held: make(chan struct{}, 100), release: make(chan struct{})}
	mux := http.NewServeMux()
	mux.HandleFunc("POST /act", s.direct)
	mux.HandleFunc("POST /hold", func(_ http.ResponseWriter, r *http.Request) {
		s.held <- struct{}{}
		select {
		case <-s.release:
		case <-r.Context().Done():
		}
	})
	s.server = httptest.NewServer(mux)
	return s
}

// Close stops the server.
func (s *Server) Close() {
	s.server.CloseClientConnections()
	s.server.Close()
}

// Config is the configuration that makes program, which must call Main, the agent.
func (s *Server) Config(program string) string {
	return fmt.Sprintf("agent: {engine: command, command: [%q, %q]}\nsandbox: {ports: [%d]}\n", program, s.server.URL, s.Port())
}

// Port is the loopback port that the agent must be able to reach.
func (s *Server) Port() int { return s.server.Listener.Addr().(*net.TCPAddr).Port }

// Queue sets what the next call of a role does.
func (s *Server) Queue(role string, act Act) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.queued = append(s.queued, queuedAct{role, act})
}

// Calls lists the calls of a role so far; of every role if it is "".
func (s *Server) Calls(role string) []Call {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.DeleteFunc(slices.Clone(s.calls), func(c Call) bool { return role != "" && !c.Is(role) })
}

// Held has a value for each agent that has begun to hold.
func (s *Server) Held() <-chan struct{} { return s.held }

// Release has a receiver for each agent that holds. Sending lets it answer.
func (s *Server) Release() chan<- struct{} { return s.release }

func (s *Server) direct(w http.ResponseWriter, r *http.Request) {
	var call Call
	if err := json.NewDecoder(r.Body).Decode(&call); err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	s.mu.Lock()
	s.calls = append(s.calls, call)
	var act Act
	at := slices.IndexFunc(s.queued, func(q queuedAct) bool { return call.Is(q.role) })
	if at >= 0 {
		act = s.queued[at].act
		s.queued = slices.Delete(s.queued, at, at+1)
	}
	s.mu.Unlock()
	if at < 0 && s.Script != nil {
		act = s.Script(call)
	}
	_ = json.NewEncoder(w).Encode(complete(act, call))
}

// complete fills in an agent that gets everything right first time.
func complete(act Act, call Call) Act {
	act.CostUSD = cmp.Or(act.CostUSD, DefaultCost)
	usual := `{"title": "feat: add the feature", "summary": "Added the feature."}`
	switch call.Stage {
	case "triage":
		usual = Triage("quick")
	case "spec", "plan":
		usual = fmt.Sprintf(`{"title": "add the %[1]s", "summary": "Wrote the %[1]s.", "markdown": "# The %[1]s\n\n- [ ] Add the feature"}`, call.Stage)
	case "review":
		resolved, _ := json.Marshal(call.OpenFindings())
		usual = fmt.Sprintf(`{"summary": "Looks right.", "findings": [], "resolved": %s}`, resolved)
	case "learn":
		usual = `{"patterns": []}`
		ids, _ := json.Marshal(idsIn(call.Prompt))
		act.Answer = strings.ReplaceAll(act.Answer, "[$MISTAKES]", string(ids))
	case "implement":
		act.Shell = cmp.Or(act.Shell, "echo feature >>feature.txt")
	}
	act.Answer = cmp.Or(act.Answer, usual)
	return act
}

// Triage is the answer that sends an issue down a route.
func Triage(route string) string {
	return fmt.Sprintf(`{"verdict": "ready", "route": %q, "type": "feature", "size": "s", "summary": "A small feature."}`, route)
}

// Main is the agent program. Its one argument is the server's URL.
func Main() {
	if err := perform(os.Args[len(os.Args)-1]); err != nil {
		fmt.Fprintln(os.Stderr, "puppet:", err)
		os.Exit(1)
	}
}

func perform(server string) error {
	client := &http.Client{Transport: &http.Transport{}}
	post := func(path string, body io.Reader) ([]byte, error) {
		response, err := client.Post(server+path, "application/json", body)
		if err != nil {
			return nil, err
		}
		defer response.Body.Close()
		return io.ReadAll(response.Body)
	}
	reply, err := post("/act", os.Stdin)
	if err != nil {
		return err
	}
	var act Act
	if err := json.NewDecoder(bytes.NewReader(reply)).Decode(&act); err != nil {
		return err
	}
	if act.Shell != "" {
		shell := exec.Command("sh", "-ec", act.Shell)
		shell.Stdout, shell.Stderr = os.Stderr, os.Stderr
		if err := shell.Run(); err != nil {
			return err
		}
	}
	if act.Hold {
		if _, err := post("/hold", strings.NewReader("")); err != nil {
			return err
		}
	}
	_, err = fmt.Println(cmp.Or(act.Raw, fmt.Sprintf(`{"answer": %s, "cost_usd": %g}`, act.Answer, act.CostUSD)))
	return err
}
