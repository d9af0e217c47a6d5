// Package proxy holds the model credential, so that no agent does. Each agent
// call gets a handler that adds the credential, meters the spend and cuts off.
package proxy

import (
	"cmp"
	"errors"
	"net"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"golang.org/x/net/http/httpproxy"

	"github.com/andon/andon/internal/config"
)

// The variables that name a credential and where it is sent.
const (
	VarAuthToken = "ANTHROPIC_AUTH_TOKEN"
	VarAPIKey    = "ANTHROPIC_API_KEY"
	VarOAuth     = "CLAUDE_CODE_OAUTH_TOKEN"
	VarBaseURL   = "ANTHROPIC_BASE_URL"
)

const (
	defaultUpstream = "https://api.anthropic.com"
	oauthBeta       = "oauth-2025-04-20"
)

// Proxy is a credential, the provider that it belongs to, and that provider's
// prices. The zero Proxy holds nothing.
type Proxy struct {
	credential credential
	secrets    []string
	baseURL    string
	upstream   *url.URL
	transport  http.RoundTripper
	prices     map[string]config.Price
}

type credential struct {
	// variable is where the secret was found; kind is where it belongs.
	variable, kind string
	secret         string
}

// FromEnv finds the credential in environ. Having none is not an error: see
// Held. Of several it uses the one that Claude Code would.
func FromEnv(environ []string, prices map[string]config.Price) (*Proxy, error) {
	env := map[string]string{}
	for _, entry := range environ {
		name, value, _ := strings.Cut(entry, "=")
		env[name] = strings.TrimSpace(value)
	}

	p := &Proxy{prices: prices, baseURL: env[VarBaseURL]}
	for _, name := range []string{VarAuthToken, VarAPIKey, VarOAuth} {
		// A token copied from a terminal may have a line break in the middle.
		secret := strings.Join(strings.Fields(env[name]), "")
		if secret == "" {
			continue
		}
		p.secrets = append(p.secrets, slices.Compact([]string{secret, env[name]})...)
		p.credential = cmp.Or(p.credential, credential{variable: name, kind: kindOf(name, secret), secret: secret})
	}

	upstream, err := url.Parse(cmp.Or(p.baseURL, defaultUpstream))
	if err != nil || upstream.Host == "" || (upstream.Scheme != "https" && upstream.Scheme != "http") {
		// The value is left out because it may be a misplaced secret.
		return nil, errors.New(VarBaseURL + " is not an http or https URL; correct it, or unset it to use " + defaultUpstream)
	}
	p.upstream = upstream

	via := (&httpproxy.Config{
		HTTPProxy:  cmp.Or(env["HTTP_PROXY"], env["http_proxy"]),
		HTTPSProxy: cmp.Or(env["HTTPS_PROXY"], env["https_proxy"]),
		NoProxy:    cmp.Or(env["NO_PROXY"], env["no_proxy"]),
	}).ProxyFunc()
	p.transport = &http.Transport{
		Proxy:               func(r *http.Request) (*url.URL, error) { return via(r.URL) },
		DialContext:         (&net.Dialer{Timeout: 15 * time.Second}).DialContext,
		TLSHandshakeTimeout: 15 * time.Second,
		IdleConnTimeout:     90 * time.Second,
		MaxIdleConnsPerHost: 16,
		ForceAttemptHTTP2:   true,
	}
	return p, nil
}

// kindOf forgives a key stored under the token's name, and the reverse.
func kindOf(variable, secret string) string {
	switch {
	case variable == VarOAuth && strings.HasPrefix(secret, "sk-ant-api"):
		return VarAPIKey
	case strings.HasPrefix(secret, "sk-ant-oat"):
		return VarOAuth
	}
	return variable
}

// Held reports whether there is a credential.
func (p *Proxy) Held() bool { return p.credential.secret != "" }

// Variable names the variable that the credential in use came from.
func (p *Proxy) Variable() string { return p.credential.variable }

// BaseURL is the value of ANTHROPIC_BASE_URL, which may be empty.
func (p *Proxy) BaseURL() string { return p.baseURL }

// Secrets lists every credential found, used or not, for redaction.
func (p *Proxy) Secrets() []string { return slices.Clone(p.secrets) }

func (c credential) sign(h http.Header) {
	if c.kind == VarAPIKey {
		h.Set("X-Api-Key", c.secret)
		return
	}
	h.Set("Authorization", "Bearer "+c.secret)
	if betas := h.Values("Anthropic-Beta"); c.kind == VarOAuth && !strings.Contains(strings.Join(betas, ","), oauthBeta) {
		h.Set("Anthropic-Beta", strings.Join(append(betas, oauthBeta), ","))
	}
}
