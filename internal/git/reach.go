package git

import (
	"cmp"
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/andon/andon/internal/forge"
)

// reach runs a command that talks to the remote, and runs it again if the
// token was turned down and can be renewed.
func (m *Mirror) reach(ctx context.Context, credential forge.Credential, args []string) (err error) {
	if credential == nil {
		_, err = m.run(ctx, m.remoteCall(args, ""))
		return err
	}
	unsent := credential.Use(ctx, func(token string) bool {
		_, err = m.run(ctx, m.remoteCall(args, token))
		return unauthorized(err) || hidden(err)
	})
	return cmp.Or(unsent, err)
}

func said(err error, phrases ...string) bool {
	failed, ok := errors.AsType[*Error](err)
	return ok && slices.ContainsFunc(phrases, func(phrase string) bool { return strings.Contains(failed.Stderr, phrase) })
}

// unauthorized knows a 401 by git's wish to ask for a password.
func unauthorized(err error) bool {
	return said(err, "could not read Username", "Authentication failed", "HTTP 401")
}

// hidden knows a 404, which GitHub also gives to a token that is only moments old.
func hidden(err error) bool { return said(err, "/' not found") }

// blamePushToken says which token is at fault, when pushes have their own.
func blamePushToken(err error) error {
	const name = "ANDON_PUSH_TOKEN (the push_token input)"
	switch {
	case unauthorized(err):
		return refusal("the forge did not accept %s; check that it is right and has not expired", name)
	case hidden(err), said(err, "error: 403"):
		return refusal("%s may not push here; give it this repository, with the permission contents: write", name)
	}
	return err
}

// remoteCall has the token in the environment, so it is neither on disk nor in
// a process listing.
func (m *Mirror) remoteCall(args []string, token string) call {
	settings := [][2]string{{"http.lowSpeedLimit", "1"}, {"http.lowSpeedTime", "120"}, {"push.pushOption", ""}}
	if filepath.IsAbs(m.remote.URL) {
		settings = append(settings, [2]string{"protocol.file.allow", "always"})
	}
	if token != "" {
		header := "http." + m.remote.URL + ".extraHeader"
		basic := base64.StdEncoding.EncodeToString([]byte("x-access-token:" + token))
		settings = append(settings, [][2]string{{header, ""}, {header, "Authorization: Basic " + basic}, {"credential.helper", ""}}...)
	}
	// An editor's askpass would answer a 401 with a dialog, or with the user's own login.
	env := []string{"GIT_ASKPASS=", fmt.Sprint("GIT_CONFIG_COUNT=", len(settings))}
	for i, setting := range settings {
		env = append(env, fmt.Sprintf("GIT_CONFIG_KEY_%d=%s", i, setting[0]), fmt.Sprintf("GIT_CONFIG_VALUE_%d=%s", i, setting[1]))
	}
	return call{args: args, env: env, userConfig: true}
}
