package github

import (
	"context"
	"errors"
	"net/http"
	"net/url"

	rest "github.com/google/go-github/v93/github"

	"github.com/andon/andon/internal/forge"
)

// RegisteredApp is a GitHub App that has just been made from a manifest.
type RegisteredApp struct {
	Slug, ClientID, PrivateKey string
	// URL is the App's public page.
	URL string
}

// ConvertManifest ends the manifest flow. The code is its only credential, and works once.
func ConvertManifest(ctx context.Context, apiURL, code string) (RegisteredApp, error) {
	client, err := rest.NewClient(
		rest.WithHTTPClient(&http.Client{Timeout: requestTimeout, CheckRedirect: checkRedirect}),
		rest.WithURLs(&apiURL, &apiURL),
		rest.WithUserAgent("andon"),
	)
	if err != nil {
		return RegisteredApp{}, err
	}
	made, _, err := client.Apps.CompleteAppManifest(ctx, url.PathEscape(code))
	// These two errors name the URL, which holds the code.
	if refusal, ok := errors.AsType[*rest.ErrorResponse](err); ok {
		return RegisteredApp{}, errors.New("GitHub answered " + refusal.Response.Status)
	}
	if failure, ok := errors.AsType[*url.Error](err); ok {
		return RegisteredApp{}, failure.Err
	}
	if err != nil {
		return RegisteredApp{}, err
	}
	app := RegisteredApp{Slug: made.GetSlug(), ClientID: made.GetClientID(), PrivateKey: made.GetPEM(), URL: made.GetHTMLURL()}
	if !forge.ValidName(app.Slug) || app.ClientID == "" || app.PrivateKey == "" {
		return RegisteredApp{}, errors.New("GitHub's answer lacks the App's name, client id or key")
	}
	return app, nil
}
