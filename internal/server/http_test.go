package server

import (
	"bufio"
	"bytes"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/andon/andon/internal/app"
	"github.com/andon/andon/test/rig"
)

// send takes headers as name, value, name, value.
func (r running) send(method, path string, body io.Reader, headers ...string) (int, string) {
	r.t.Helper()
	request, err := http.NewRequest(method, string(r.Endpoint)+path, body)
	rig.Check(r.t, err)
	for i := 0; i < len(headers); i += 2 {
		request.Header.Set(headers[i], headers[i+1])
	}
	request.Host = request.Header.Get("Host")
	response, err := http.DefaultClient.Do(request)
	rig.Check(r.t, err)
	defer response.Body.Close()
	text, _ := io.ReadAll(response.Body)
	return response.StatusCode, string(text)
}

func (r running) raw(request string) int {
	r.t.Helper()
	conn, err := net.Dial("tcp", strings.TrimPrefix(string(r.Endpoint), "http://"))
	rig.Check(r.t, err)
	defer conn.Close()
	fmt.Fprint(conn, request)
	response, err := http.ReadResponse(bufio.NewReader(conn), nil)
	rig.Check(r.t, err)
	defer response.Body.Close()
	return response.StatusCode
}

func TestWhoSeesTheBoard(t *testing.T) {
	t.Parallel()
	const token = "a-token-for-the-board"
	open, guarded := start(t, Options{}), start(t, Options{BoardToken: token})
	basic := &http.Request{Header: http.Header{}}
	basic.SetBasicAuth("anyone", token)
	for _, c := range []struct {
		server  running
		headers []string
		want    int
	}{
		{open, nil, 200},
		{open, []string{"Host", "localhost:9"}, 200},
		{open, []string{"Host", "[::1]"}, 200},
		{open, []string{"Host", "localhost.example.test"}, 403},
		{open, []string{"X-Forwarded-For", "192.0.2.1"}, 403},
		{open, []string{"Forwarded", "for=192.0.2.1"}, 403},
		{guarded, nil, 401},
		{guarded, []string{"Authorization", "Bearer " + token[1:]}, 401},
		{guarded, []string{"Authorization", "Bearer " + token, "Host", "andon.example.test", "X-Forwarded-For", "192.0.2.1"}, 200},
		{guarded, []string{"Authorization", basic.Header.Get("Authorization")}, 200},
	} {
		for path, want := range map[string]int{"/": c.want, "/metrics": c.want, "/healthz": 200} {
			if got, _ := c.server.send("GET", path, nil, c.headers...); got != want {
				t.Errorf("%s with %q gave %d, want %d", path, c.headers, got, want)
			}
		}
	}
	if got := open.raw("GET /metrics HTTP/1.0\r\nHost: 127.0.0.1\r\n\r\n"); got != 403 {
		t.Errorf("a request as nginx passes it on gave %d", got)
	}
	if got, _ := open.send("POST", "/webhook", strings.NewReader("{}"), "X-Hub-Signature-256", "sha256="+rig.Signature("", []byte("{}"))); got != 404 {
		t.Errorf("with no secret, /webhook gave %d", got)
	}
}

// elsewhere listens on loopback, and says that it does not.
type elsewhere struct{ net.Listener }

func (elsewhere) Addr() net.Addr { return &net.TCPAddr{IP: net.IPv6unspecified, Port: 7420} }

func TestAnotherAddressNeedsAToken(t *testing.T) {
	t.Parallel()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	rig.Check(t, err)
	if err := Run(t.Context(), elsewhere{listener}, Options{}); !app.IsUsage(err) || !strings.Contains(err.Error(), "ANDON_BOARD_TOKEN") {
		t.Errorf("got %v", err)
	}
}

func TestWhatAWebhookAccepts(t *testing.T) {
	t.Parallel()
	p := newProject(t, "widgets", "trigger: {label: build-it}\n", rig.StartAgent(t))
	s := start(t, Options{Poll: time.Hour, WebhookSecret: rig.WebhookSecret}, p.repo)
	labelled := func(repo, label string, padding int) string {
		return fmt.Sprintf(`{"action": "labeled", "label": {"name": %q}, "issue": {"number": 9, "body": %q}, "repository": {"full_name": %q}}`, label, strings.Repeat("x", padding), repo)
	}
	good := labelled("Acme/Widgets", "build-it", 0)
	for _, c := range []struct {
		name, body, secret string
		status             int
		says               string
	}{
		{"the repository's own label", good, rig.WebhookSecret, 202, "Queued"},
		{"a form", "payload=" + url.QueryEscape(good), rig.WebhookSecret, 202, "Queued"},
		{"a large body", labelled("acme/widgets", "build-it", 2*largeBody), rig.WebhookSecret, 202, "Queued"},
		{"any other label", labelled("acme/widgets", "andon", 0), rig.WebhookSecret, 200, "needs nothing"},
		{"another repository", labelled("me/widgets", "build-it", 0), rig.WebhookSecret, 200, "does not serve"},
		{"a wrong secret", good, "another", 401, "signature"},
		{"no JSON, unsigned", "{", "another", 401, "signature"},
		{"no JSON, signed", "{", rig.WebhookSecret, 400, "cannot be read"},
	} {
		status, said := s.send("POST", "/webhook", strings.NewReader(c.body), "Host", "andon.example.test",
			"X-GitHub-Event", "issues", "X-Hub-Signature-256", "sha256="+rig.Signature(c.secret, []byte(c.body)))
		if status != c.status || !strings.Contains(said, c.says) {
			t.Errorf("%s gave %d %q", c.name, status, said)
		}
	}
	for ref, want := range map[string]int{"refs/heads/trunk": 202, "refs/heads/topic": 200} {
		push := fmt.Sprintf(`{"ref": %q, "repository": {"full_name": "acme/widgets", "default_branch": "trunk"}}`, ref)
		if status, _ := s.send("POST", "/webhook", strings.NewReader(push), "X-Gitea-Event", "push", "X-Gitea-Signature", rig.Signature(rig.WebhookSecret, []byte(push))); status != want {
			t.Errorf("a push to %s gave %d", ref, status)
		}
	}
	signed := rig.Signature(rig.WebhookSecret, []byte(good))
	if status, _ := s.send("POST", "/webhook", strings.NewReader(good), "X-GitHub-Event", "issues"); status != 401 {
		t.Errorf("no signature gave %d", status)
	}
	if status, _ := s.send("POST", "/webhook", strings.NewReader(good), "X-Forgejo-Event", "issues", "X-Forgejo-Signature", signed); status != 200 {
		t.Errorf("Forgejo's headers gave %d", status)
	}
	if status := s.raw(fmt.Sprintf("POST /webhook HTTP/1.1\r\nHost: x\r\nContent-Length: %d\r\n\r\n", maxBody+1)); status != 413 {
		t.Errorf("announcing too long a body gave %d", status)
	}
	unannounced := io.MultiReader(bytes.NewReader(make([]byte, maxBody+1)))
	if status, _ := s.send("POST", "/webhook", unannounced, "X-Gitea-Signature", signed); status != 413 {
		t.Errorf("sending too long a body gave %d", status)
	}
	if s.metric("andon_webhooks_total", `result="bad_signature"`) != 3 {
		t.Error("the refusals were not counted")
	}
}
