package sandbox

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"encoding/base64"
	"encoding/pem"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/andon/andon/test/tools"
)

// fakeInternet puts w behind a company proxy, with a password and its own
// certificate authority, at which every name leads to handler. So no request
// leaves the machine, whatever the sandbox lets through.
func fakeInternet(w *world, handler http.Handler) {
	tools.Program(w.tb, "curl")
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	must(w.tb, err)
	template := &x509.Certificate{
		NotAfter: time.Now().Add(time.Hour), IsCA: true, BasicConstraintsValid: true,
		DNSNames: []string{"*.example.test", "*.cdn.example.test", "registry.npmjs.org", goProxyHost},
	}
	template.Subject.CommonName = "made-up authority"
	certificate, err := x509.CreateCertificate(rand.Reader, template, template, key.Public(), key)
	must(w.tb, err)
	site := httptest.NewUnstartedServer(handler)
	site.TLS = &tls.Config{Certificates: []tls.Certificate{{Certificate: [][]byte{certificate}, PrivateKey: key}}}
	site.StartTLS()
	w.tb.Cleanup(site.Close)

	proxy, _ := serve(w.tb, http.HandlerFunc(func(rw http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Proxy-Authorization") != "Basic "+base64.StdEncoding.EncodeToString([]byte("user:made-up")) {
			rw.WriteHeader(http.StatusProxyAuthRequired)
			return
		}
		if r.Method != http.MethodConnect {
			handler.ServeHTTP(rw, r)
			return
		}
		outside, err := net.Dial("tcp", site.Listener.Addr().String())
		if err != nil {
			return
		}
		inside, _, _ := http.NewResponseController(rw).Hijack()
		_, _ = io.WriteString(inside, "HTTP/1.1 200 OK\r\n\r\n")
		go func() { _, _ = io.Copy(outside, inside); outside.Close() }()
		_, _ = io.Copy(inside, outside)
		inside.Close()
	}))
	proxy = strings.Replace(proxy, "://", "://user:made-up@", 1)
	authority := w.write("home/company/ca.pem", string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: certificate})))
	w.setenv("HTTPS_PROXY="+proxy, "http_proxy="+proxy, "SSL_CERT_FILE="+authority, "CURL_CA_BUNDLE="+authority)
}

func TestEgress(t *testing.T) {
	w := newWorld(t, true)
	fakeInternet(w, says("reached"))
	w.cfg.Hosts = []string{"Docs.Example.Test", "*.cdn.example.test", "db.example.test:8443"}
	w.setenv("UV_INDEX=ours=https://user:made-up@py.example.test/simple", "GOPROXY=off|https://go.example.test:8444,direct")

	for url, refused := range map[string]string{
		"https://registry.npmjs.org":          "",
		"https://docs.example.test":           "",
		"http://docs.example.test":            "",
		"https://a.cdn.example.test":          "",
		"https://db.example.test:8443":        "",
		"https://py.example.test":             "",
		"https://go.example.test:8444":        "",
		"https://own.example.test":            "",
		"https://other.example.test":          "other.example.test",
		"http://other.example.test":           "other.example.test",
		"https://cdn.example.test":            "cdn.example.test",
		"https://notcdn.example.test":         "notcdn.example.test",
		"https://db.example.test":             "db.example.test",
		"https://docs.example.test:22":        "docs.example.test:22",
		"https://docs.example.test.evil.test": "docs.example.test.evil.test",
	} {
		got, exit := w.shell(Command{Hosts: []string{"own.example.test"}}, "curl -sS "+url+"/x")
		if (got == "reached/x") != (refused == "") || strings.Join(exit.RefusedHosts, " ") != refused {
			t.Errorf("%s: got %q, refused %q", url, got, exit.RefusedHosts)
		}
	}
	// Another command's hosts are not this one's, and the Host header decides nothing.
	w.prints("curl -s -H 'Host: docs.example.test' http://own.example.test; env | grep -c made-up",
		"andon: the sandbox does not allow own.example.test; add it to sandbox.hosts\n0")
}

func TestRefusedHostsAreBounded(t *testing.T) {
	w := newWorld(t, true)
	fakeInternet(w, says("reached"))
	if _, exit := w.shell(Command{}, "curl -s 'http://h[1-40].example.test/{a,b}'"); len(slices.Compact(exit.RefusedHosts)) != maxRefused {
		t.Errorf("got %q", exit.RefusedHosts)
	}
}

func TestBadHostsAndPorts(t *testing.T) {
	w := newWorld(t, true)
	for _, host := range []string{"*", "", "https://example.test/", "example.test:http", "a b"} {
		if _, err := w.run(t.Context(), Command{Argv: []string{"true"}, Hosts: []string{host}}); err == nil || !strings.Contains(err.Error(), "is not a host") {
			t.Errorf("%q: got %v", host, err)
		}
	}
	for port, want := range map[int]string{70000: "not a TCP port", 80: "above 1023"} {
		w.cfg.Ports = []int{port}
		if _, err := w.run(t.Context(), Command{Argv: []string{"true"}}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("port %d: got %v", port, err)
		}
	}
}

func TestGoProxyRedirectsAreFollowedOutside(t *testing.T) {
	w := newWorld(t, true)
	fakeInternet(w, http.HandlerFunc(func(rw http.ResponseWriter, r *http.Request) {
		if r.Host == goProxyHost && r.TLS != nil {
			http.Redirect(rw, r, "https://store.example.test/bucket"+r.URL.Path, http.StatusFound)
			return
		}
		says(r.Host).ServeHTTP(rw, r)
	}))
	got, exit := w.shell(Command{}, `curl -s "${GOPROXY%,*}/large/@v/v1.zip"; curl -s https://store.example.test/`)
	if got != "store.example.test/bucket/large/@v/v1.zip" || !slices.Equal(exit.RefusedHosts, []string{"store.example.test"}) {
		t.Errorf("got %q, refused %q", got, exit.RefusedHosts)
	}
}

func TestLoopbackPorts(t *testing.T) {
	tools.Program(t, "curl")
	w := newWorld(t, true)
	database, port := serve(t, says("database"))
	registry, _ := serve(t, says("registry"))
	other, _ := serve(t, http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("reached a port that was not allowed") }))
	w.cfg.Ports = []int{port}
	w.setenv("npm_config_registry=" + registry)

	w.prints(fmt.Sprintf("curl -s %s/a http://localhost:%d/b %s/c; curl -s --noproxy '' -p %[3]s/d", database, port, registry), "database/adatabase/bregistry/cregistry/d")
	got, exit := w.shell(Command{}, fmt.Sprintf("curl -s %s; echo $?; curl -s --noproxy '' -p %[1]s; tail -n +3 /proc/net/route", other))
	if got != "7" || !slices.Equal(exit.RefusedHosts, []string{strings.TrimPrefix(other, "http://")}) {
		t.Errorf("got %q, refused %q", got, exit.RefusedHosts)
	}
}

func TestWildcardsDoNotReachThisMachine(t *testing.T) {
	_, port := serve(t, says(""))
	// No name can be made to resolve here, so the pattern matches the address itself.
	host := rule{name: "127.0.0.1", port: port}
	_, err := newUpstream(nil, allowlist{{name: "*.0.0.1", port: port}}).connect(t.Context(), host.address())
	if err == nil || !strings.Contains(err.Error(), "wildcard") {
		t.Errorf("got %v", err)
	}
}

func TestModelIsServedToOneCommand(t *testing.T) {
	tools.Program(t, "curl")
	inBothModes(t, func(t *testing.T, w *world) {
		model := http.HandlerFunc(func(rw http.ResponseWriter, r *http.Request) {
			if r.URL.Path != "/v1/messages" {
				t.Errorf("another command reached the model at %s", r.URL.Path)
				return
			}
			// The first command is waiting, so its model is up.
			w.shell(Command{}, "curl -s http://"+r.Host+"/stolen")
			_, _ = io.WriteString(rw, "answer")
		})
		if got, _ := w.shell(Command{Model: model, ModelURLVar: "MODEL"}, "curl -s $MODEL/v1/messages"); got != "answer" {
			t.Errorf("got %q", got)
		}
	})
}

func TestRunWaitsForTheModelsHandlers(t *testing.T) {
	tools.Program(t, "curl")
	inBothModes(t, func(t *testing.T, w *world) {
		var metered atomic.Bool
		model := http.HandlerFunc(func(rw http.ResponseWriter, r *http.Request) {
			_, _ = io.WriteString(rw, "first event\n")
			_ = http.NewResponseController(rw).Flush()
			<-r.Context().Done()
			time.Sleep(50 * time.Millisecond)
			metered.Store(true)
		})
		got, _ := w.shell(Command{Model: model, ModelURLVar: "MODEL"}, "mkfifo events; curl -sN $MODEL/ > events & head -n 1 events")
		if got != "first event" || !metered.Load() {
			t.Errorf("got %q, metered %v", got, metered.Load())
		}
	})
}
