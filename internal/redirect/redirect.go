// Package redirect follows a repository that has been renamed. An http.Client
// alone would turn a write into a read, and carry the token to a subdomain.
package redirect

import (
	"errors"
	"net/http"
	"net/url"
	"strings"
)

const maxHops = 5

// AwayError is a redirect to another origin, where a token may not go.
type AwayError struct{ Origin string }

func (e *AwayError) Error() string {
	return "redirected the request to " + e.Origin + "; if the repository has moved, use its new URL"
}

// Origin is the scheme and host of an address, in one spelling.
func Origin(u *url.URL) string { return strings.ToLower(u.Scheme + "://" + u.Host) }

// Send makes the request, and makes it again, whole, wherever it has moved to.
// Any other redirect, such as one to a login page, is given as the answer.
func Send(transport http.RoundTripper, request *http.Request) (*http.Response, error) {
	response, err := (&http.Client{Transport: transport, CheckRedirect: repeat}).Do(request)
	// The client's wrapper names the whole URL.
	return response, errors.Unwrap(err)
}

func repeat(next *http.Request, via []*http.Request) (err error) {
	first, status := via[0], next.Response.StatusCode
	switch {
	case status == http.StatusFound, status == http.StatusSeeOther, len(via) > maxHops:
		return http.ErrUseLastResponse
	case Origin(next.URL) != Origin(first.URL):
		return &AwayError{Origin(next.URL)}
	}
	next.Method, next.Header = first.Method, first.Header
	if next.Body == nil && first.GetBody != nil {
		next.GetBody, next.ContentLength = first.GetBody, first.ContentLength
		next.Body, err = first.GetBody()
	}
	return err
}
