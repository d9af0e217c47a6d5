package model

import (
	"crypto"
	"crypto/rsa"
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"net/http"
	"strings"
)

// Logins counts the tokens that the clouds have given out.
func (s *Server) Logins() int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.logins
}

// serveLogins adds the endpoints at which each cloud gives a token for proof of an identity.
func (s *Server) serveLogins(mux *http.ServeMux) {
	grant := func(pattern, token string, proven func(*http.Request) bool) {
		mux.HandleFunc(pattern, func(w http.ResponseWriter, r *http.Request) {
			w.Header().Set("Content-Type", "application/json")
			if !proven(r) {
				http.Error(w, `{"error":"invalid_client","error_description":"The proof is not valid."}`, http.StatusBadRequest)
				return
			}
			s.mu.Lock()
			s.logins++
			s.mu.Unlock()
			fmt.Fprint(w, token)
		})
	}
	const bearer = `{"access_token":%q,"token_type":"Bearer","expires_in":3600}`
	grant("POST /login/google", fmt.Sprintf(bearer, GoogleToken), func(r *http.Request) bool {
		return r.FormValue("subject_token") == IDToken || assertsCloudPlatform(r.FormValue("assertion"))
	})
	grant("POST /"+tenant+"/oauth2/v2.0/token", fmt.Sprintf(bearer, AzureToken), func(r *http.Request) bool {
		return r.FormValue("client_id") == client && strings.Contains(r.FormValue("scope"), "https://cognitiveservices.azure.com/.default") &&
			(r.FormValue("client_secret") == AzureSecret || r.FormValue("client_assertion") == IDToken)
	})
	mux.HandleFunc("GET /"+tenant+"/v2.0/.well-known/openid-configuration", func(w http.ResponseWriter, r *http.Request) {
		fmt.Fprintf(w, `{"issuer":"%[1]s/v2.0","authorization_endpoint":"%[1]s/oauth2/v2.0/authorize","token_endpoint":"%[1]s/oauth2/v2.0/token"}`, "https://"+r.Host+"/"+tenant)
	})
	mux.HandleFunc("GET /login/runner", func(w http.ResponseWriter, r *http.Request) {
		if !bears(RunnerToken)(r, nil) {
			w.WriteHeader(http.StatusUnauthorized)
			return
		}
		fmt.Fprintf(w, `{"value":%q}`, IDToken)
	})
}

// assertsCloudPlatform checks a service account's signed request for a token.
func assertsCloudPlatform(jwt string) bool {
	parts := strings.Split(jwt, ".")
	if len(parts) != 3 {
		return false
	}
	claims, _ := base64.RawURLEncoding.DecodeString(parts[1])
	signature, _ := base64.RawURLEncoding.DecodeString(parts[2])
	sum := sha256.Sum256([]byte(parts[0] + "." + parts[1]))
	return rsa.VerifyPKCS1v15(&googleKey().PublicKey, crypto.SHA256, sum[:], signature) == nil && strings.Contains(string(claims), "/auth/cloud-platform")
}
