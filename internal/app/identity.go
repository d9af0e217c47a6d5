package app

import (
	"fmt"
	"slices"
	"strings"

	"github.com/andon/andon/internal/forge"
)

// Identity is a kind of forge credential. The local forge needs none.
type Identity string

// The identities, in the order in which they are looked for.
const (
	// ReadyToken is any token that was given, a person's own included.
	ReadyToken Identity = "token"
	GitHubApp  Identity = "app"
	// DefaultToken is a workflow run's own.
	DefaultToken Identity = "default"
)

const defaultTokenNotice = "This run uses the workflow's default token: CI on its pull requests waits for approval, and its merges start no deploys. " +
	"A GitHub App has neither limit; andon init --app makes one."

func hasPrefix(token string, prefixes ...string) bool {
	return slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(token, prefix) })
}

func isPersonal(token string) bool { return hasPrefix(token, "ghp_", "gho_", "ghu_", "github_pat_") }
func isGitHubs(token string) bool  { return isPersonal(token) || hasPrefix(token, "ghs_", "ghr_") }

// identityOf tells a workflow's own token from another in the same variable. An
// App's looks the same, so the Action says when it was given one.
func identityOf(token string, o Options) Identity {
	inWorkflow := o.OnRunner || o.Environ.Get("GITHUB_ACTIONS") == "true"
	usual := token == o.Environ.Get("GITHUB_TOKEN") || token == o.Environ.Get("GH_TOKEN")
	if inWorkflow && usual && token != o.Environ.Get("ANDON_TOKEN") && !isPersonal(token) && o.Environ.Get("ANDON_GIVEN_TOKEN") != "true" {
		return DefaultToken
	}
	return ReadyToken
}

// extraToken is the token in a variable, if it may go to the target's forge.
func (t *target) extraToken(environ Environ, variable string) (string, error) {
	token := environ.Get(variable)
	switch {
	case token == "":
	case !forge.ValidToken(token):
		return "", Usage(fmt.Errorf("%s has a space or line break in it; set it again", variable))
	case t.withholds(token) != "":
		t.notices = append(t.notices, fmt.Sprintf("%s is not used: %s.", variable, t.withholds(token)))
		return "", nil
	}
	return token, nil
}

// addIdentities sets up those beside the main one.
func (t *target) addIdentities(environ Environ) error {
	if t.withToken == nil {
		return nil
	}
	for _, extra := range []struct {
		variable string
		forge    *forge.Forge
	}{{"ANDON_REVIEW_TOKEN", &t.line.Reviewer}, {"ANDON_COPILOT_TOKEN", &t.line.CopilotUser}, {"ANDON_PROJECT_TOKEN", &t.line.ProjectUser}} {
		token, err := t.extraToken(environ, extra.variable)
		if token != "" {
			*extra.forge, err = t.withToken(token)
		}
		if err != nil {
			return err
		}
	}
	if t.line.Reviewer == nil && t.withApp != nil && reviewApp.given(environ) {
		var err error
		if t.line.Reviewer, err = t.withApp(reviewApp); err != nil {
			return err
		}
	}
	token, err := t.extraToken(environ, "ANDON_PUSH_TOKEN")
	if token != "" {
		t.remote.PushCredential = forge.FixedToken(token)
	}
	if token != "" && t.identity == DefaultToken {
		t.line.Opener, err = t.withToken(token)
	}
	return err
}
