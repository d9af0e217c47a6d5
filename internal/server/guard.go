package server

import (
	"crypto/sha256"
	"crypto/subtle"
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"strings"
)

// guard admits those who have the token or, if there is none, this machine's own user.
func (s *server) guard(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch {
		case s.BoardToken == "" && !direct(r):
			http.Error(w, "This page is served only to localhost. To reach it by another name or through a proxy, start Andon with ANDON_BOARD_TOKEN set.", http.StatusForbidden)
		case s.BoardToken != "" && !sameSecret(tokenOf(r), s.BoardToken):
			w.Header().Set("WWW-Authenticate", `Basic realm="Andon", charset="UTF-8"`)
			http.Error(w, "Give ANDON_BOARD_TOKEN as the password, under any name, or as a bearer token.", http.StatusUnauthorized)
		default:
			next.ServeHTTP(w, r)
		}
	})
}

// direct is false for a page that has pointed its own name at loopback, and for
// a request that a proxy or tunnel brought here.
func direct(r *http.Request) bool {
	host := (&url.URL{Host: r.Host}).Hostname()
	address, _ := netip.ParseAddr(host)
	forwarded := slices.ContainsFunc([]string{"Forwarded", "Via", "X-Forwarded-For", "X-Forwarded-Host", "X-Forwarded-Proto", "X-Real-Ip"},
		func(name string) bool { return r.Header.Get(name) != "" })
	// A bare proxy_pass in nginx rewrites Host and adds no header, but speaks HTTP/1.0.
	return (address.IsLoopback() || strings.EqualFold(host, "localhost")) && !forwarded && r.ProtoAtLeast(1, 1)
}

func tokenOf(r *http.Request) string {
	if _, password, ok := r.BasicAuth(); ok {
		return password
	}
	if scheme, token, _ := strings.Cut(r.Header.Get("Authorization"), " "); strings.EqualFold(scheme, "Bearer") {
		return token
	}
	return ""
}

// sameSecret compares hashes, so that its time does not tell even the length.
func sameSecret(given, wanted string) bool {
	a, b := sha256.Sum256([]byte(given)), sha256.Sum256([]byte(wanted))
	return subtle.ConstantTimeCompare(a[:], b[:]) == 1
}
