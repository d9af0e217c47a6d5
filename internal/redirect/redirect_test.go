package redirect_test

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strconv"
	"strings"
	"testing"

	"github.com/andon/andon/internal/redirect"
)

// hops answers /301/307/ with those redirects in turn, and then says what arrived.
func hops(w http.ResponseWriter, r *http.Request) {
	first, rest, _ := strings.Cut(r.URL.Path[1:], "/")
	if status, err := strconv.Atoi(first); err == nil {
		http.Redirect(w, r, "/"+rest, status)
		return
	}
	body, _ := io.ReadAll(r.Body)
	fmt.Fprintln(w, r.Method, r.Header.Get("Authorization"), r.Header.Get("Content-Type"), r.ContentLength, string(body))
}

func send(t *testing.T, address string) (string, error) {
	t.Helper()
	request, err := http.NewRequestWithContext(t.Context(), http.MethodPatch, address, strings.NewReader("words"))
	if err != nil {
		t.Fatal(err)
	}
	request.Header = http.Header{"Authorization": {"token"}, "Content-Type": {"text/plain"}}
	response, err := redirect.Send(http.DefaultTransport, request)
	if err != nil {
		return "", err
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	return strings.TrimSpace(fmt.Sprint(response.StatusCode, " ", string(body))), err
}

func TestAWriteArrivesWholeOrNotAtAll(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(hops))
	defer server.Close()
	const whole = "200 PATCH token text/plain 5 words"
	for path, want := range map[string]string{
		"/": whole, "/301/": whole, "/307/": whole, "/308/": whole, "/301/307/301/308/301/": whole,
		"/302/": "302", "/301/303/": "303", "/307/307/307/307/307/308/": "308",
	} {
		if got, err := send(t, server.URL+path); got != want || err != nil {
			t.Errorf("%s gave %q and %v, want %q", path, got, err, want)
		}
	}
}

func TestNothingGoesToAnotherOrigin(t *testing.T) {
	other := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("a request went to another origin") }))
	defer other.Close()
	server := httptest.NewServer(http.RedirectHandler(other.URL+"/path", http.StatusTemporaryRedirect))
	defer server.Close()
	_, err := send(t, server.URL)
	if away, ok := errors.AsType[*redirect.AwayError](err); !ok || away.Origin != other.URL {
		t.Errorf("got %v", err)
	}
}
