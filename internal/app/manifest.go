package app

import (
	"context"

	"github.com/andon/andon/internal/forge/github"
)

// RegisteredApp is a GitHub App that has just been made from a manifest.
type RegisteredApp = github.RegisteredApp

// ConvertManifest trades the code that GitHub gave the browser for the new App.
func (c Checkout) ConvertManifest(ctx context.Context, code string) (RegisteredApp, error) {
	return github.ConvertManifest(ctx, c.APIURL, code)
}
