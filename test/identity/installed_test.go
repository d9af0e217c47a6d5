package identity

import (
	"encoding/base64"
	"slices"
	"testing"

	"github.com/andon/andon/internal/app"
)

func TestTheAppsRepositoriesEachOpenAlone(t *testing.T) {
	p := onGitHub(t)
	environ := append(appEnv(p.app("line", mainKey())), "GITHUB_SERVER_URL="+p.hub.URL)
	urls := must(app.Installed(t.Context(), environ))
	if want := []string{p.hub.URL + "/acme/widgets", p.hub.URL + "/acme/payroll"}; !slices.Equal(urls, want) {
		t.Fatalf("the App is on %q, not %q", urls, want)
	}
	p.hub.ResetCounts()
	opened := must(app.Open(t.Context(), app.Options{Repo: urls[0], Environ: slices.Concat(p.env, environ)}))
	if calls := p.hub.Calls(); opened.Identity != app.GitHubApp || len(calls) > 0 {
		t.Errorf("it opened as %q, with the calls %+v", opened.Identity, calls)
	}
	must(opened.Mirror.Fetch(t.Context()))
	if reach := p.hub.Minted()[1].Repos; !slices.Equal(reach, []string{"acme/widgets"}) {
		t.Errorf("its token reaches %q", reach)
	}
	omits(t, opened.Scanner.Redact(base64.StdEncoding.EncodeToString([]byte(p.lastToken()))), "Z2hzX")
}
