package app

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"github.com/golang-jwt/jwt/v5"

	"github.com/andon/andon/internal/forge"
	"github.com/andon/andon/internal/forge/github"
	"github.com/andon/andon/internal/secret"
)

// appVariables name where one App's credentials are, in a terminal and in the Action.
type appVariables struct{ variable, input string }

var (
	mainApp   = appVariables{"ANDON_APP_", "github_app_"}
	reviewApp = appVariables{"ANDON_REVIEW_APP_", "github_app_review_"}
)

const clientID, privateKey = "CLIENT_ID", "PRIVATE_KEY"

func (v appVariables) get(environ Environ, part string) string { return environ.Get(v.variable + part) }

func (v appVariables) name(part string) string {
	return fmt.Sprintf("%s%s (the %s%s input)", v.variable, part, v.input, strings.ToLower(part))
}

// given is true of half an App too: acting as someone else would hide the mistake.
func (v appVariables) given(environ Environ) bool {
	return v.get(environ, clientID) != "" || v.get(environ, privateKey) != ""
}

// open checks the credentials, and gives what the App mints to the scanner.
func (v appVariables) open(environ Environ, server github.Options, minted *secret.Scanner) (*github.App, error) {
	id, pasted := v.get(environ, clientID), v.get(environ, privateKey)
	switch {
	case id == "":
		return nil, Usage(fmt.Errorf("%s is empty; set it to the Client ID in the App's settings", v.name(clientID)))
	case len(id) > maxClientID || !forge.ValidName(id):
		return nil, Usage(fmt.Errorf("%s is not a client id; set it to the Client ID in the App's settings, which starts with Iv", v.name(clientID)))
	case pasted == "":
		return nil, Usage(fmt.Errorf("%s is empty; set it to the contents of the App's .pem file, or leave out the client id too", v.name(privateKey)))
	}
	mended, err := secret.PrivateKey(pasted)
	if err != nil {
		return nil, Usage(fmt.Errorf("%s %w; set it to the contents of the App's .pem file", v.name(privateKey), err))
	}
	key, err := jwt.ParseRSAPrivateKeyFromPEM(mended)
	if err != nil {
		return nil, Usage(fmt.Errorf("%s is damaged, or is not an RSA key; set it to the contents of the App's .pem file", v.name(privateKey)))
	}
	app, err := github.NewApp(server, github.AppKey{ClientID: id, Key: key, Issued: minted.Hold})
	if err != nil {
		return nil, Usage(err)
	}
	return app, nil
}

// maxClientID keeps a client secret, which has 40 characters, out of messages.
const maxClientID = 32

// appServer is the URL of the one GitHub that the Apps in the environment belong to.
func appServer(environ Environ) string {
	host, server := environ.Get("GH_HOST"), environ.Get("GITHUB_SERVER_URL")
	if server != "" && jobAccount(environ) == "" && (host == "" || strings.EqualFold(host, hostOf(server))) {
		return strings.TrimRight(server, "/")
	}
	return "https://" + cmp.Or(host, "github.com")
}

// Installed lists the URL of every repository that the App in the environment
// can work on. If some installations fail, it gives the rest with the error.
func Installed(ctx context.Context, environ Environ) (repoURLs []string, err error) {
	server, err := github.ParseServer(appServer(environ))
	if err != nil {
		return nil, Usage(fmt.Errorf("%w; check GH_HOST and GITHUB_SERVER_URL", err))
	}
	app, err := mainApp.open(environ, server, secret.New(nil))
	if err != nil {
		return nil, err
	}
	return app.Repositories(ctx)
}
