package identity

import (
	"crypto/x509"
	"encoding/base64"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/andon/andon/test/hub"
	"github.com/andon/andon/test/puppet"
	"github.com/andon/andon/test/rig"
)

func TestOneAppWorksAndAnotherReviews(t *testing.T) {
	p := onGitHub(t)
	line, reviewer := p.app("line", mainKey()), p.app("reviewer", otherKey())
	run := p.workflow(
		"INPUT_GITHUB_APP_CLIENT_ID="+line.ClientID, "INPUT_GITHUB_APP_PRIVATE_KEY="+line.PrivateKey,
		"INPUT_GITHUB_APP_REVIEW_CLIENT_ID="+reviewer.ClientID, "INPUT_GITHUB_APP_REVIEW_PRIVATE_KEY="+reviewer.PrivateKey,
	)
	omits(t, run.Log, defaultNotice)
	p.readyPull()
	p.actedAs(hub.Push, "line[bot]")
	p.actedAs(hub.API, "line[bot]", "reviewer[bot]")
	pull := p.hub.Pulls()[0]
	if review := pull.Pull.Reviews[0]; pull.Author != "line[bot]" || review.Author != "reviewer[bot]" || review.State != "APPROVED" {
		t.Errorf("%s opened it, and the review is %+v", pull.Author, review)
	}
	minted := p.hub.Minted()
	if len(minted) != 2 {
		t.Errorf("%d tokens were minted for two Apps", len(minted))
	}
	for _, token := range minted {
		if !slices.Equal(token.Repos, []string{p.hub.FullName()}) {
			t.Errorf("a token reaches %v", token.Repos)
		}
	}
}

func TestAStageOutlivesItsToken(t *testing.T) {
	p := onGitHub(t)
	p.agent.Script = func(call puppet.Call) puppet.Act {
		if call.Is("implement") {
			p.hub.Advance(3 * time.Hour)
		}
		return puppet.Act{}
	}
	p.andon(0, appEnv(p.app("line", mainKey())), "run", "1")
	p.readyPull()
	if calls, minted := len(p.agent.Calls("implement")), len(p.hub.Minted()); calls != 1 || minted != 2 {
		t.Errorf("%d implementations and %d tokens, not 1 and 2", calls, minted)
	}
}

// Whichever of git and the API meets the dead token must get a new one.
func TestATokenDiesBeforeEachKindOfCall(t *testing.T) {
	for name, last := range map[string]func(hub.Call) bool{
		"a push": func(call hub.Call) bool { return strings.HasPrefix(call.Name, "query") },
		"a new pull request": func(call hub.Call) bool {
			return slices.ContainsFunc(call.Refs, func(ref string) bool { return strings.HasPrefix(ref, "refs/heads/") })
		},
	} {
		t.Run(name, func(t *testing.T) {
			p := onGitHub(t)
			var once sync.Once
			p.hub.SetHook(func(call hub.Call) *hub.Fault {
				if call.Done && last(call) {
					once.Do(func() { p.hub.Revoke(p.lastToken()) })
				}
				return nil
			})
			p.andon(0, appEnv(p.app("line", mainKey())), "run", "1")
			p.readyPull()
			if minted, pulls := len(p.hub.Minted()), len(p.hub.Pulls()); minted != 2 || pulls != 1 {
				t.Errorf("%d tokens and %d pull requests, not 2 and 1", minted, pulls)
			}
		})
	}
}

func TestANewTokenIsSlowToReachGit(t *testing.T) {
	p := onGitHub(t)
	p.hub.SetHook(func(call hub.Call) *hub.Fault {
		if call.Kind == hub.Fetch && p.hub.Counts().Fetches <= 2 {
			return &hub.Fault{Status: http.StatusNotFound}
		}
		return nil
	})
	p.andon(0, appEnv(p.app("line", mainKey())), "status", "1")
	if minted := len(p.hub.Minted()); minted != 2 {
		t.Errorf("%d tokens, where the second should have been waited for", minted)
	}
}

// Only a repository that GitHub has minted a token for is worth waiting for.
func TestAMissingRepositoryIsNotWaitedFor(t *testing.T) {
	p := onGitHub(t)
	out := p.andon(1, appEnv(p.app("line", mainKey())), "run", "1", "--repo", p.hub.URL+"/acme/missing")
	says(t, out, "is not installed on acme/missing; check the name")
	if minted, fetches := len(p.hub.Minted()), p.hub.Counts().Fetches; minted+fetches > 0 {
		t.Errorf("%d tokens were minted and %d fetches tried", minted, fetches)
	}
}

func (p githubProject) lastToken() string {
	minted := p.hub.Minted()
	return minted[len(minted)-1].Token
}

func TestAnAppsSecretsGoNowhere(t *testing.T) {
	p := onGitHub(t)
	app := p.app("line", mainKey())
	p.agent.Script = func(call puppet.Call) puppet.Act {
		if !call.Is("implement") {
			return puppet.Act{}
		}
		// The script hands the agent what it could not find, to see it redacted.
		summary := fmt.Sprintf("I saw %s and %s today.", p.lastToken(), keyLine(app.PrivateKey))
		return puppet.Act{Shell: "env >seen.txt; cat .git/config >>seen.txt", Answer: fmt.Sprintf(`{"title": "feat: look", "summary": %q}`, summary)}
	}
	out := p.andon(0, []string{"ANDON_APP_CLIENT_ID=" + app.ClientID, "ANDON_APP_PRIVATE_KEY=" + base64.StdEncoding.EncodeToString([]byte(app.PrivateKey))}, "run", "1")
	pull := p.readyPull()
	says(t, pull.Body, "I saw", "redacted")
	published := must(rig.Git(p.site.GitDir(), "log", "--all", "--patch"))
	says(t, published, "+PATH=")
	omits(t, published, "ANDON_APP", "extraHeader")
	omits(t, out+pull.Body+published+p.andon(0, appEnv(app), "logs", "1"), p.hub.Minted()[0].Token, keyLine(app.PrivateKey))
}

func TestAppKeysAsPeoplePasteThem(t *testing.T) {
	p := onGitHub(t)
	app := p.app("line", mainKey())
	key := app.PrivateKey
	for name, pasted := range map[string]string{
		"CRLF":            strings.ReplaceAll(key, "\n", "\r\n"),
		"written breaks":  strings.ReplaceAll(key, "\n", `\n`),
		"one line":        strings.ReplaceAll(key, "\n", " "),
		"indented":        "\n  " + strings.ReplaceAll(key, "\n", "\n  "),
		"quoted":          `"` + strings.ReplaceAll(key, "\n", `\r\n`) + `"`,
		"byte-order mark": "\ufeff" + key,
		"base64":          base64.StdEncoding.EncodeToString([]byte(key)),
		"PKCS #8":         inPEM("PRIVATE KEY", must(x509.MarshalPKCS8PrivateKey(mainKey()))),
	} {
		t.Log(name)
		p.andon(0, []string{"ANDON_APP_CLIENT_ID=" + app.ClientID, "ANDON_APP_PRIVATE_KEY=" + pasted}, "status")
	}
	p.andon(0, []string{fmt.Sprint("ANDON_APP_CLIENT_ID=", app.ID), "ANDON_APP_PRIVATE_KEY=" + key}, "status")
}

func TestMistakesInAnAppsCredentials(t *testing.T) {
	p := onGitHub(t)
	app := p.app("line", mainKey())
	id, key := app.ClientID, app.PrivateKey
	path := filepath.Join(p.dir, "app.pem")
	if err := os.WriteFile(path, []byte(key), 0o600); err != nil {
		t.Fatal(err)
	}
	const clientSecret = "0123456789abcdef0123456789abcdef01234567"
	for _, c := range []struct{ id, key, complaint string }{
		{id, "", "PRIVATE_KEY (the github_app_private_key input) is empty"},
		{"", key, "CLIENT_ID (the github_app_client_id input) is empty"},
		{key, id, "is not a client id"},
		{clientSecret, key, "is not a client id"},
		{id, path, "set it to the contents of the App's .pem file"},
		{id, key[:900], "is not a whole private key"},
		{id, strings.Replace(key, keyLine(key), "", 1), "is damaged"},
		{id, inPEM("PUBLIC KEY", must(x509.MarshalPKIXPublicKey(&mainKey().PublicKey))), "is a public key"},
		{id, inPEM("ENCRYPTED PRIVATE KEY", []byte("made up")), "has a passphrase"},
	} {
		out := p.andon(2, append(p.github.Env(), "ANDON_APP_CLIENT_ID="+c.id, "ANDON_APP_PRIVATE_KEY="+c.key), "run", "1")
		says(t, out, c.complaint)
		omits(t, out, keyLine(key), clientSecret)
	}
	says(t, p.andon(2, append(p.github.Env(), "ANDON_REVIEW_APP_CLIENT_ID="+id), "run", "1"), "the github_app_review_private_key input")
	says(t, p.andon(2, append(appEnv(app), "GH_HOST="), "run", "1"), "is taken to be on github.com, so nothing was sent", "set GH_HOST=127.0.0.1:")
	if calls := p.hub.Calls(); len(calls) > 0 {
		t.Errorf("the forge was called: %+v", calls)
	}
}

func TestAnAppThatGitHubTurnsDown(t *testing.T) {
	p := onGitHub(t)
	app := p.hub.RegisterApp("line", &mainKey().PublicKey, nil)
	app.PrivateKey = pkcs1(otherKey())
	says(t, p.andon(1, appEnv(app), "run", "1"), "did not accept the private key for the App "+app.ClientID)

	app.PrivateKey = pkcs1(mainKey())
	app.Install("acme/payroll")
	says(t, p.andon(1, appEnv(app), "run", "1"), "is not installed on acme/widgets", "Install App")

	installation := app.Install()
	p.hub.FailNext(hub.Fault{Status: http.StatusBadGateway})
	p.andon(0, appEnv(app), "status", "1")

	installation.Suspend()
	says(t, p.andon(1, appEnv(app), "run", "1"), "is suspended for acme; unsuspend it at")
}
