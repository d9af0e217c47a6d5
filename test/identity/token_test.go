package identity

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/andon/andon/test/hub"
	"github.com/andon/andon/test/rig"
)

const defaultNotice = "default token: CI on its pull requests waits for approval"

func TestTheFirstIdentityFoundWins(t *testing.T) {
	p := onGitHub(t)
	app := p.app("line", mainKey())
	given := slices.Concat([]string{"ANDON_TOKEN=" + p.hub.AppToken("ready", nil)}, appEnv(app), p.github.Env())
	for skip, login := range map[int]string{0: "ready[bot]", 1: "line[bot]", 3: rig.Maintainer} {
		p.hub.ResetCounts()
		omits(t, p.andon(0, given[skip:], "status", "1"), defaultNotice)
		p.actedAs(hub.API, login)
		p.actedAs(hub.Fetch, login)
	}
}

func TestOnlyTheDefaultTokenGetsItsNotice(t *testing.T) {
	for login, inputs := range map[string]func(*hub.Hub) []string{
		hub.ActionsBot: func(*hub.Hub) []string { return nil },
		rig.Maintainer: func(h *hub.Hub) []string {
			return []string{"INPUT_GITHUB_TOKEN=" + h.PersonalToken(rig.Maintainer, nil)}
		},
		"given[bot]": func(h *hub.Hub) []string {
			return []string{"INPUT_GITHUB_TOKEN=" + h.AppToken("given", nil), "ANDON_GIVEN_TOKEN=true"}
		},
		"ready[bot]": func(h *hub.Hub) []string { return []string{"INPUT_GITHUB_APP_TOKEN=" + h.AppToken("ready", nil)} },
	} {
		t.Run(login, func(t *testing.T) {
			p := onGitHub(t)
			run := p.workflow(append(inputs(p.hub), "INPUT_MODE=resolve")...)
			p.actedAs(hub.API, login)
			if noticed := strings.Contains(run.Log, defaultNotice); noticed != (login == hub.ActionsBot) {
				t.Errorf("notice: %t, in:\n%s", noticed, run.Log)
			}
		})
	}
}

func TestPushesAndReviewsHaveTheirOwnTokens(t *testing.T) {
	p := onGitHub(t)
	p.hub.AddUser("pusher", "write")
	p.workflow(
		"INPUT_PUSH_TOKEN="+p.hub.PersonalToken("pusher", hub.Permissions{"contents": "write"}),
		"INPUT_GITHUB_APP_REVIEW_TOKEN="+p.hub.AppToken("ready", nil),
		"INPUT_GITHUB_APP_REVIEW_CLIENT_ID=Iv23liPassedOver",
	)
	p.readyPull()
	p.actedAs(hub.Push, "pusher")
	p.actedAs(hub.Fetch, hub.ActionsBot)
	p.actedAs(hub.API, hub.ActionsBot, "pusher", "ready[bot]")
	if author := p.hub.Pulls()[0].Author; author != hub.ActionsBot {
		t.Errorf("%s opened the pull request, with a token that may only push", author)
	}
}

// CI on a pull request that the default token has opened waits for approval.
func TestThePushTokenOpensPullRequestsForTheDefaultToken(t *testing.T) {
	p := onGitHub(t)
	p.hub.AddUser("pusher", "write")
	p.workflow("INPUT_PUSH_TOKEN=" + p.hub.PersonalToken("pusher", hub.Permissions{"contents": "write", "pull-requests": "write"}))
	if pull := p.readyPull(); p.hub.Issue(pull.Number).Author != "pusher" || len(pull.Reviews) != 1 {
		t.Errorf("%s opened %+v", p.hub.Issue(pull.Number).Author, pull)
	}
}

func TestABadPushTokenIsNamed(t *testing.T) {
	p := onGitHub(t)
	p.hub.AddUser("reader", "read")
	for token, complaint := range map[string]string{
		"github_pat_expired":               "did not accept ANDON_PUSH_TOKEN",
		p.hub.PersonalToken("reader", nil): "ANDON_PUSH_TOKEN (the push_token input) may not push here",
	} {
		says(t, p.andon(1, append(p.github.Env(), "ANDON_PUSH_TOKEN="+token), "run", "1"), complaint)
	}
	says(t, p.andon(2, append(p.github.Env(), "ANDON_PUSH_TOKEN=two words"), "run", "1"), "ANDON_PUSH_TOKEN has a space")
	if calls := p.agent.Calls(""); len(calls) > 0 {
		t.Errorf("%d agents were paid for", len(calls))
	}
}

func TestGitHubsTokensAreKeptFromGitea(t *testing.T) {
	p := onGitHub(t)
	for variable, name := range map[string]string{"ANDON_PUSH_TOKEN": "push", "ANDON_REVIEW_TOKEN": "review"} {
		env := []string{"GITEA_TOKEN=0123456789abcdef", fmt.Sprint(variable, "=", p.hub.AppToken(name, nil))}
		says(t, p.andon(1, env, "--forge=gitea", "run", "1"), variable+" is not used: a GitHub token is never sent to Gitea")
	}
}

func TestAnAddressAloneGetsNoToken(t *testing.T) {
	p := onGitHub(t)
	env := []string{"GH_HOST=", "ANDON_TOKEN=" + p.hub.AppToken("ready", nil)}
	p.hub.ResetCounts()
	says(t, p.andon(2, env, "status", "1"), "no token was sent")
	says(t, p.andon(2, []string{"GITEA_TOKEN=0123456789abcdef", "GITEA_SERVER_URL=http://127.0.0.1:1"}, "--forge=gitea", "status", "1"), "the token is for 127.0.0.1:1, so nothing was sent")
	if calls := p.hub.Calls(); len(calls) > 0 {
		t.Errorf("the host was sent %+v", calls)
	}
	p.andon(0, env, "--forge=github", "status", "1")
	p.actedAs(hub.API, "ready[bot]")
}
