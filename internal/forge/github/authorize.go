package github

import (
	"net/http"

	"github.com/andon/andon/internal/forge"
	"github.com/andon/andon/internal/redirect"
)

// authorizer sends a credential to one origin, and renews it if it is turned down.
type authorizer struct {
	origin     string
	credential forge.Credential
	limit      *limit
}

// credentialError is a request that was not sent, for want of a token.
type credentialError struct{ error }

func (a authorizer) RoundTrip(request *http.Request) (response *http.Response, err error) {
	if redirect.Origin(request.URL) != a.origin {
		return http.DefaultTransport.RoundTrip(request)
	}
	discard := func() {
		if response != nil {
			response.Body.Close()
		}
	}
	// A request that is turned down has no effect, so even a write is simply sent again.
	unsent := a.credential.Use(request.Context(), func(token string) bool {
		discard()
		//nolint:bodyclose // discard or the caller closes it
		if response, err = sendWith(request, token); err != nil || response.StatusCode != http.StatusUnauthorized {
			return false
		}
		// A JWT is turned down if it was dated by a wrong clock.
		a.limit.setClock(response.Header)
		return true
	})
	if unsent != nil {
		discard()
		return nil, credentialError{unsent}
	}
	return response, err
}

func sendWith(request *http.Request, token string) (_ *http.Response, err error) {
	request = request.Clone(request.Context())
	request.Header.Set("Authorization", "Bearer "+token)
	if request.GetBody != nil {
		if request.Body, err = request.GetBody(); err != nil {
			return nil, err
		}
	}
	return http.DefaultTransport.RoundTrip(request)
}
