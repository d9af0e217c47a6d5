package github_test

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/golang-jwt/jwt/v5"

	"github.com/andon/andon/internal/forge/github"
	"github.com/andon/andon/test/hub"
)

func startApp(t *testing.T, issued func(string, time.Duration)) (*hub.Hub, *hub.App, *github.App) {
	t.Parallel()
	h := hub.Start(t, hub.Options{})
	registered := h.AddApp("line", nil)
	server := must(github.ParseServer(h.URL))
	server.Backoff = time.Millisecond
	key := must(jwt.ParseRSAPrivateKeyFromPEM([]byte(registered.PrivateKey)))
	return h, registered, must(github.NewApp(server, github.AppKey{ClientID: registered.ClientID, Key: key, Issued: issued}))
}

func TestAppRenewsItsTokenBeforeTheEnd(t *testing.T) {
	var issued []string
	h, registered, app := startApp(t, func(credential string, _ time.Duration) { issued = append(issued, credential) })
	registered.Install()
	h.Advance(-5 * time.Hour) // this machine's clock is wrong
	credential := app.Credential("acme", "widgets")
	var callers sync.WaitGroup
	for range 5 {
		callers.Go(func() { must(credential(t.Context(), "")) })
	}
	callers.Wait()
	equal(t, "tokens for five callers", len(h.Minted()), 1)
	first := h.Minted()[0].Token

	h.Advance(hub.TokenLife - 5*time.Minute)
	must(app.Installation(t.Context(), "acme", "widgets")) // tells the App the time
	h.SetHook(func(hub.Call) *hub.Fault { return &hub.Fault{Status: http.StatusBadGateway} })
	equal(t, "the token while minting fails", must(credential(t.Context(), "")), first)

	h.SetHook(nil)
	second := must(credential(t.Context(), ""))
	equal(t, "the token once it works", second, h.Minted()[1].Token)
	equal(t, "the token for a late complaint about the first", must(credential(t.Context(), first)), second)
	if !slices.Contains(issued, first) || !slices.Contains(issued, second) || !strings.HasPrefix(issued[0], "eyJ") {
		t.Errorf("the tokens and JWTs are not all in %q", issued)
	}
}

func TestAppListsEveryLiveRepository(t *testing.T) {
	h, registered, app := startApp(t, func(string, time.Duration) {})
	var many, want []string
	for i := range 102 {
		many = append(many, fmt.Sprint("acme/project-", i))
		want = append(want, h.URL+"/"+many[i])
	}
	registered.Install(many...)
	h.Archive(many[0])
	for i := range 100 {
		registered.Install(fmt.Sprint("lapsed-", i, "/project")).Suspend()
	}
	last := registered.Install("last/project")
	equal(t, "repositories", must(app.Repositories(t.Context())), append(slices.Clone(want[1:]), h.URL+"/last/project"))

	h.SetHook(func(call hub.Call) *hub.Fault {
		if strings.HasSuffix(call.Name, fmt.Sprint(last.ID, "/access_tokens")) {
			return &hub.Fault{Status: http.StatusForbidden}
		}
		return nil
	})
	rest, err := app.Repositories(t.Context())
	equal(t, "repositories beside an installation that fails", rest, want[1:])
	if err == nil || !strings.HasPrefix(err.Error(), "last: ") {
		t.Errorf("the error is %v", err)
	}
}
