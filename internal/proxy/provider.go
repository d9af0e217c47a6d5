package proxy

import (
	"context"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/andon/andon/internal/config"
)

// loginPatience bounds the getting of a cloud's token.
const loginPatience = time.Minute

// Provider is a service that runs models, and the credential for it.
type Provider struct {
	Name string
	// URLVariable is where Andon finds a gateway's address, and a program the proxy's.
	URLVariable string
	// KeyVariable is where a program must find the placeholder to shape its
	// requests for the real credential.
	KeyVariable string

	proxy *Proxy
	api   *api
	// route rebuilds an agent's URL from parts that are known to be harmless.
	route      func(*url.URL) (route, bool)
	credential credential
	// settings make Claude Code speak this provider's API. They hold no secret.
	settings []string
	secrets  []string
}

// api is a format of requests and replies.
type api struct {
	// header is sent unless the agent's own replaces it, and forwards says which may.
	header   http.Header
	forwards func(header string) bool
	// data is the keys that hold the agent's own data, and refused those that must be empty.
	data, refused []string
	// allowsType lists what is safe where it can, so that a provider-side tool
	// invented next year is refused too.
	allowsType func(parent, kind string) bool
	// amend, if set, changes a request that has been screened.
	amend func(body []byte) []byte
	read  func(event []byte) reading
}

// route is where one request goes.
type route struct {
	url   *url.URL
	model string
	// billed is false for counting tokens, which is free and which an agent can
	// do without, so its failures end nothing.
	billed bool
	// regional is an endpoint that is not the provider's global one.
	regional bool
	// geography is where Bedrock may run the model, such as eu or global.
	geography string
}

type credential struct {
	// source names the credential in an error, and remedy says how to replace it.
	source, remedy string
	sign           func(r *http.Request, body []byte) error
}

// fixedKey is the credential that a variable holds, or none.
func fixedKey(env environment, variable, header, scheme string) credential {
	key := env.key(variable)
	if key == "" {
		return credential{}
	}
	return credential{source: variable, remedy: "set it to a valid key", sign: func(r *http.Request, _ []byte) error {
		r.Header.Set(header, scheme+key)
		return nil
	}}
}

func bearerKey(env environment, variable string) credential {
	return fixedKey(env, variable, "Authorization", "Bearer ")
}

// Held reports whether there is a credential. A cloud always has one.
func (p *Provider) Held() bool { return p.credential.sign != nil }

// Check gets what the provider's requests are signed with, which costs nothing.
func (p *Provider) Check(ctx context.Context) error {
	if !p.Held() {
		return nil
	}
	limited, cancel := context.WithTimeout(ctx, loginPatience)
	defer cancel()
	unsent := &http.Request{Method: http.MethodPost, URL: &url.URL{Host: "localhost"}, Header: http.Header{}}
	err := p.sign(unsent.WithContext(limited), nil)
	if ctx.Err() != nil {
		return ctx.Err()
	}
	return err
}

func (p *Provider) sign(r *http.Request, body []byte) error {
	if !p.Held() {
		return fmt.Errorf("there is no credential for %s", p.Name)
	}
	if err := p.credential.sign(r, body); err != nil {
		return p.noLogin(err)
	}
	return nil
}

// noLogin does not wrap err, whose text may quote a secret.
func (p *Provider) noLogin(err error) error {
	said := strings.Join(strings.Fields(p.redact(err.Error())), " ")
	return fmt.Errorf("cannot get %s for %s (%.700s); %s", p.credential.source, p.Name, said, p.credential.remedy)
}

// Env is what a program needs in its environment besides the placeholder and
// the proxy's address. With no credential held, it finds the gateway by itself.
func (p *Provider) Env() []string {
	env := p.proxy.env
	if !p.Held() {
		return env.matching(p.URLVariable)
	}
	// Blanking these keeps sandbox.env from handing over a real key, or choosing another provider.
	var list []string
	for _, name := range config.ModelCredentials() {
		list = append(list, name+"=")
	}
	for _, cloud := range clouds {
		list = append(list, cloud.use+"=")
	}
	return append(list, p.settings...)
}
