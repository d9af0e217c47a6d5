package app

import (
	"errors"
	"net/http"
	"net/http/httptest"
	"slices"
	"testing"

	"github.com/andon/andon/internal/forge"
	"github.com/andon/andon/test/tools"
)

func TestRepositoriesWithOneTokenShareItsRateLimit(t *testing.T) {
	asked := make(chan string, 3)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		asked <- r.Header.Get("Authorization")
		w.Header().Set("Retry-After", "3600")
		w.WriteHeader(http.StatusForbidden)
	}))
	defer server.Close()
	o := Options{Dir: t.TempDir(), Forge: GitHub, RateLimits: &RateLimits{}}
	for _, repo := range []struct{ name, token string }{{"api", "first"}, {"web", "first"}, {"docs", "second"}} {
		o.Repo, o.Environ = server.URL+"/acme/"+repo.name, tools.Env(t, "ANDON_TOKEN="+repo.token)
		a, err := Open(t.Context(), o)
		if err != nil {
			t.Fatal(err)
		}
		_, _, err = a.Forge.Issues(t.Context(), nil)
		if _, limited := errors.AsType[*forge.LimitedError](err); !limited {
			t.Errorf("%s: error = %v, want a limit", repo.name, err)
		}
		a.Close()
	}
	close(asked)
	var got []string
	for token := range asked {
		got = append(got, token)
	}
	if want := []string{"Bearer first", "Bearer second"}; !slices.Equal(got, want) {
		t.Errorf("GitHub was asked with %q, want %q", got, want)
	}
}
