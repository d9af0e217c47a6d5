package proxy

import (
	"cmp"
	"context"
	"errors"

	"cloud.google.com/go/auth"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/policy"
	"github.com/Azure/azure-sdk-for-go/sdk/azidentity"
)

const (
	varFoundryKey      = "ANTHROPIC_FOUNDRY_API_KEY"
	varFoundryResource = "ANTHROPIC_FOUNDRY_RESOURCE"
)

func (p *Provider) foundry(env environment) error {
	p.URLVariable, p.KeyVariable, p.api = "ANTHROPIC_FOUNDRY_BASE_URL", varFoundryKey, messagesAPI()
	resource := env[varFoundryResource]
	if cmp.Or(resource, env[p.URLVariable]) == "" {
		return errors.New("the foundry provider needs an address; set " + varFoundryResource + " to the resource's name, or " + p.URLVariable)
	}
	if err := checkLabel(varFoundryResource, resource); err != nil {
		return err
	}
	base, err := env.url(p.URLVariable, "https://"+resource+".services.ai.azure.com/anthropic")
	if err != nil {
		return err
	}
	p.route, p.settings = messagesRoute(base), append(env.matching(aliasPrefix), azure.use+"=1", varFoundryResource+"=")
	if p.credential = bearerKey(env, "ANTHROPIC_FOUNDRY_AUTH_TOKEN"); p.Held() {
		return nil
	}
	if p.credential = fixedKey(env, varFoundryKey, "X-Api-Key", ""); p.Held() || p.viaGateway(env, &azure) {
		return nil
	}

	p.credential = credential{source: "Azure credentials", remedy: "log in again (in a workflow with azure/login, elsewhere with `az login`), or set " + varFoundryKey}
	account, err := p.azureAccount(env)
	if err != nil {
		return p.noLogin(err)
	}
	p.credential.sign = bearing(entraTokens{account})
	return nil
}

// azureAccount ends in the library's usual search, which finds a managed
// identity or the login of `az`. That reads the process's environment, so the
// kinds that Andon's may have beyond it come first.
func (p *Provider) azureAccount(env environment) (azcore.TokenCredential, error) {
	options := azcore.ClientOptions{Transport: p.proxy.client()}
	options.Cloud.ActiveDirectoryAuthorityHost = env["AZURE_AUTHORITY_HOST"]
	// The public cloud, which would be asked about the authority, may not know it or be in reach.
	own := env["AZURE_AUTHORITY_HOST"] != ""
	tenant, client := env["AZURE_TENANT_ID"], env["AZURE_CLIENT_ID"]
	if secret := env["AZURE_CLIENT_SECRET"]; secret != "" {
		return azidentity.NewClientSecretCredential(tenant, client, secret, &azidentity.ClientSecretCredentialOptions{ClientOptions: options, DisableInstanceDiscovery: own})
	}
	if file := env["AZURE_FEDERATED_TOKEN_FILE"]; file != "" {
		return azidentity.NewWorkloadIdentityCredential(&azidentity.WorkloadIdentityCredentialOptions{
			ClientOptions: options, DisableInstanceDiscovery: own, TenantID: tenant, ClientID: client, TokenFilePath: file,
		})
	}
	return azidentity.NewDefaultAzureCredential(&azidentity.DefaultAzureCredentialOptions{ClientOptions: options, DisableInstanceDiscovery: own, TenantID: tenant})
}

// entraTokens lets Azure's tokens be cached as Google's are. Each one from `az` takes a second.
type entraTokens struct{ azcore.TokenCredential }

func (e entraTokens) Token(ctx context.Context) (*auth.Token, error) {
	token, err := e.GetToken(ctx, policy.TokenRequestOptions{Scopes: []string{"https://cognitiveservices.azure.com/.default"}})
	if err != nil {
		return nil, err
	}
	return &auth.Token{Value: token.Token, Expiry: token.ExpiresOn}, nil
}
