package github

import (
	"net/http"

	"github.com/andon/andon/internal/forge"
)

// authorizer sends a credential to one origin, and renews it if it is turned down.
type authorizer struct {
	origin     string
	credential forge.Credential
	limit      *limit
}

// credentialError is a request that was not sent, for want of a token.
type credentialError struct{ error }

func (a authorizer) RoundTrip(request *http.Request) (*http.Response, error) {
	if origin(request.URL) != a.origin {
		return http.DefaultTransport.RoundTrip(request)
	}
	token, err := a.credential(request.Context(), "")
	if err != nil {
		return nil, credentialError{err}
	}
	response, err := sendWith(request, token)
	if err != nil || response.StatusCode != http.StatusUnauthorized {
		return response, err
	}
	// A JWT is turned down if it was dated by a wrong clock.
	a.limit.setClock(response.Header)
	fresh, err := a.credential(request.Context(), token)
	if err == nil && fresh == token {
		return response, nil
	}
	response.Body.Close()
	if err != nil {
		return nil, credentialError{err}
	}
	// The request had no effect, so even a write is simply sent again.
	return sendWith(request, fresh)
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
