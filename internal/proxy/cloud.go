package proxy

import (
	"fmt"
	"net/http"

	"cloud.google.com/go/auth"

	"github.com/andon/andon/internal/config"
)

// cloud is a provider whose credentials also open other doors, so that they are
// Andon's to guard only where Andon uses them.
type cloud struct {
	name string
	// use and skipAuth are Claude Code's variables that choose the cloud, and
	// that leave signing to a gateway.
	use, skipAuth string
	// secrets and files are variables that hold a credential, and a path to one.
	secrets, files []string
	// home is where, under HOME, the vendor's programs keep a login.
	home string
}

var (
	amazon = cloud{
		name: config.ProviderBedrock, use: "CLAUDE_CODE_USE_BEDROCK", skipAuth: "CLAUDE_CODE_SKIP_BEDROCK_AUTH",
		secrets: []string{"AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY", "AWS_SESSION_TOKEN", "AWS_ACCESS_KEY", "AWS_SECRET_KEY", "AWS_CONTAINER_AUTHORIZATION_TOKEN"},
		files:   []string{"AWS_SHARED_CREDENTIALS_FILE", "AWS_CONFIG_FILE", "AWS_WEB_IDENTITY_TOKEN_FILE", "AWS_CONTAINER_AUTHORIZATION_TOKEN_FILE"},
		home:    ".aws",
	}
	google = cloud{
		name: config.ProviderVertex, use: "CLAUDE_CODE_USE_VERTEX", skipAuth: "CLAUDE_CODE_SKIP_VERTEX_AUTH",
		secrets: []string{"CLOUDSDK_AUTH_ACCESS_TOKEN"},
		files:   []string{"GOOGLE_APPLICATION_CREDENTIALS", "CLOUDSDK_AUTH_CREDENTIAL_FILE_OVERRIDE", "GOOGLE_GHA_CREDS_PATH", "CLOUDSDK_CONFIG"},
		home:    ".config/gcloud",
	}
	azure = cloud{
		name: config.ProviderFoundry, use: "CLAUDE_CODE_USE_FOUNDRY", skipAuth: "CLAUDE_CODE_SKIP_FOUNDRY_AUTH",
		secrets: []string{"AZURE_CLIENT_SECRET", "AZURE_CLIENT_CERTIFICATE_PASSWORD", "AZURE_PASSWORD", "IDENTITY_HEADER", "MSI_SECRET"},
		files:   []string{"AZURE_FEDERATED_TOKEN_FILE", "AZURE_CLIENT_CERTIFICATE_PATH", "AZURE_CONFIG_DIR"},
		home:    ".azure",
	}
	clouds = []*cloud{&amazon, &google, &azure}
)

// viaGateway reports whether a gateway signs for the cloud, and if so takes its token.
func (p *Provider) viaGateway(env environment, c *cloud) bool {
	if !env.on(c.skipAuth) || env[p.URLVariable] == "" {
		return false
	}
	if p.credential = bearerKey(env, VarAuthToken); !p.Held() {
		p.credential = credential{
			source: "a request with no credential", remedy: fmt.Sprintf("set %s for the gateway, or unset %s", VarAuthToken, c.skipAuth),
			sign: func(*http.Request, []byte) error { return nil },
		}
	}
	return true
}

// bearing signs with tokens, each of which is kept until it is about to expire.
func bearing(tokens auth.TokenProvider) func(*http.Request, []byte) error {
	tokens = auth.NewCachedTokenProvider(tokens, &auth.CachedTokenProviderOptions{DisableAsyncRefresh: true})
	return func(r *http.Request, _ []byte) error {
		token, err := tokens.Token(r.Context())
		if err == nil {
			r.Header.Set("Authorization", "Bearer "+token.Value)
		}
		return err
	}
}
