// Package proxy holds the model credentials, so that no agent does. Each agent
// call gets a handler that adds the credential, meters the spend and cuts off.
package proxy

import (
	"cmp"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"sync"
	"time"

	"golang.org/x/net/http/httpproxy"

	"github.com/andon/andon/internal/config"
)

// Proxy is the providers that one environment can reach, and their prices.
// Where a credential is sent depends on that environment alone, and never on a
// repository's configuration. The zero Proxy holds nothing.
type Proxy struct {
	env       environment
	prices    map[string]config.Price
	transport *http.Transport
	// usual is the provider of a stage that names none.
	usual string

	mu     sync.Mutex
	opened map[string]*Provider
}

// FromEnv reads environ and nothing else: no file and no network. Having no
// credential is not an error: see Provider.Held.
func FromEnv(environ []string, prices map[string]config.Price) (*Proxy, error) {
	env := environment{}
	for _, entry := range environ {
		name, value, _ := strings.Cut(entry, "=")
		env[name] = strings.TrimSpace(value)
	}
	p := &Proxy{env: env, prices: prices}
	for _, cloud := range clouds {
		if !env.on(cloud.use) {
			continue
		}
		if p.usual != "" {
			return nil, fmt.Errorf("%s is set along with the variable for %s; unset one, and choose for each stage with `provider` in the configuration", cloud.use, p.usual)
		}
		p.usual = cloud.name
	}
	if _, err := env.url(VarBaseURL, anthropicURL); err != nil {
		return nil, err
	}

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

func (p *Proxy) resolve(name string) string { return cmp.Or(name, p.usual, config.ProviderAnthropic) }

// Provider is the one named or, for "", the one that the environment chooses.
// Only now is a cloud's library asked to look for credentials.
func (p *Proxy) Provider(name string) (*Provider, error) {
	name = p.resolve(name)
	p.mu.Lock()
	defer p.mu.Unlock()
	if provider, ok := p.opened[name]; ok {
		return provider, nil
	}
	provider := &Provider{Name: name, proxy: p, secrets: p.Withheld(name).Secrets}
	var err error
	switch name {
	case config.ProviderBedrock:
		err = provider.bedrock(p.env)
	case config.ProviderVertex:
		err = provider.vertex(p.env)
	case config.ProviderFoundry:
		err = provider.foundry(p.env)
	case config.ProviderOpenAI:
		err = provider.openAI(p.env)
	default:
		err = provider.anthropic(p.env)
	}
	if err != nil {
		return nil, err
	}
	if p.opened == nil {
		p.opened = map[string]*Provider{}
	}
	p.opened[name] = provider
	return provider, nil
}

// client is for getting tokens.
func (p *Proxy) client() *http.Client {
	return &http.Client{Transport: p.transport, Timeout: loginPatience}
}

// environment is variables by name, without the space around their values.
type environment map[string]string

func (e environment) on(name string) bool {
	return slices.Contains([]string{"1", "true", "yes", "on"}, strings.ToLower(e[name]))
}

// key forgives the line break in a token that was copied from a terminal.
func (e environment) key(name string) string { return strings.Join(strings.Fields(e[name]), "") }

func (e environment) url(name, usual string) (*url.URL, error) {
	u, err := url.Parse(cmp.Or(e[name], usual))
	if err != nil || u.Host == "" || (u.Scheme != "https" && u.Scheme != "http") {
		// The value is left out because it may be a misplaced secret.
		return nil, fmt.Errorf("%s is not an http or https URL; correct it, or unset it", name)
	}
	u.Path = cmp.Or(u.Path, "/")
	return u, nil
}

// checkLabel checks a value that becomes part of a host's name or of a path.
func checkLabel(name, value string) error {
	if strings.Trim(strings.ToLower(value), "abcdefghijklmnopqrstuvwxyz0123456789-") != "" {
		return fmt.Errorf("%s may hold only letters, digits and hyphens; give the name alone", name)
	}
	return nil
}

// matching lists, as NAME=value, the variables that are set and start with a prefix.
func (e environment) matching(prefixes ...string) []string {
	var list []string
	for name, value := range e {
		if value != "" && startsWithAny(name, prefixes...) {
			list = append(list, name+"="+value)
		}
	}
	slices.Sort(list)
	return list
}
