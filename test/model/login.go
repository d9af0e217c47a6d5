package model

import (
	"crypto/rand"
	"crypto/rsa"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync"
)

// Made-up accounts and their credentials.
const (
	Region  = "eu-west-1"
	Project = "example-project"

	OpenAIKey   = "sk-proj-made-up-for-tests"
	BedrockKey  = "bedrock-key-made-up-for-tests"
	FoundryKey  = "foundry-key-made-up-for-tests"
	AWSKeyID    = "MADEUPFORTESTS"
	AWSSecret   = "aws-secret-made-up-for-tests"
	AWSSession  = "aws-session-made-up-for-tests"
	AzureSecret = "azure-secret-made-up-for-tests"
	// RunnerToken gets a workflow its IDToken, which each cloud exchanges for its own.
	RunnerToken = "runner-token-made-up-for-tests"
	IDToken     = "id-token-made-up-for-tests"
	GoogleToken = "google-token-made-up-for-tests"
	AzureToken  = "azure-token-made-up-for-tests"

	tenant, client = "example-tenant", "example-client"
)

// Login is a provider and a way to prove who one is to it.
type Login string

// The logins. AWSKeys and GoogleFederation are what the vendors' Actions leave
// behind. Azure's leaves AzureCLI, which works only in a process of its own.
const (
	Anthropic        Login = "anthropic key"
	OpenAI           Login = "openai key"
	AWSKeys          Login = "bedrock access keys"
	AWSProfile       Login = "bedrock profile"
	AWSAPIKey        Login = "bedrock API key"
	GoogleKey        Login = "vertex service account"
	GoogleFederation Login = "vertex federation"
	AzureAPIKey      Login = "foundry API key"
	AzureClient      Login = "foundry client secret"
	AzureFederation  Login = "foundry federation"
	AzureCLI         Login = "foundry az"
)

// Provider is the name in the configuration.
func (l Login) Provider() string { return strings.Fields(string(l))[0] }

// Login is the environment that points a provider at the server, with files
// that it writes in dir. It does not choose the provider. Each login closes the
// vendor's way to the machine's own credentials.
func (s *Server) Login(l Login, dir string) (env []string, err error) {
	file := func(name, format string, args ...any) string {
		path := filepath.Join(dir, name)
		err = errors.Join(err, os.WriteFile(path, fmt.Appendf(nil, format, args...), 0o700))
		return path
	}
	set := func(variables ...string) { env = append(env, variables...) }
	// What a library would send to any other host comes here instead.
	set("HTTP_PROXY="+s.URL, "HTTPS_PROXY="+s.URL)
	switch l.Provider() {
	case "bedrock":
		set("ANTHROPIC_BEDROCK_BASE_URL="+s.URL+"/bedrock", "AWS_REGION="+Region, "ANTHROPIC_BEDROCK_REGION_PREFIX=global", "AWS_EC2_METADATA_DISABLED=true")
	case "vertex":
		set("ANTHROPIC_VERTEX_BASE_URL="+s.URL+"/vertex/v1", "GOOGLE_CLOUD_PROJECT="+Project, "CLOUD_ML_REGION=global")
	case "foundry":
		set("ANTHROPIC_FOUNDRY_BASE_URL="+s.URL+"/foundry", "AZURE_TOKEN_CREDENTIALS=AzureCLICredential")
	}
	switch l {
	case Anthropic:
		set(s.Env()...)
	case OpenAI:
		set("OPENAI_BASE_URL="+s.URL+"/openai/v1", "OPENAI_API_KEY="+OpenAIKey)
	case AWSKeys:
		set("AWS_ACCESS_KEY_ID="+AWSKeyID, "AWS_SECRET_ACCESS_KEY="+AWSSecret, "AWS_SESSION_TOKEN="+AWSSession)
	case AWSProfile:
		// A stand-in for the AWS CLI is the only program on PATH.
		file("aws", `#!/bin/sh
[ "$AWS_PROFILE $*" = "at work configure export-credentials" ] || exit 255
echo '{"Version":1,"AccessKeyId":"%s","SecretAccessKey":"%s","SessionToken":"%s"}'`, AWSKeyID, AWSSecret, AWSSession)
		set("PATH="+dir, "AWS_PROFILE=at work")
	case AWSAPIKey:
		set("AWS_BEARER_TOKEN_BEDROCK=" + BedrockKey)
	case GoogleKey:
		der, _ := x509.MarshalPKCS8PrivateKey(googleKey()) // an RSA key always marshals
		set("GOOGLE_APPLICATION_CREDENTIALS=" + file("key.json", `{"type":"service_account","client_email":"andon@example.test","private_key":%q,"token_uri":"%s/login/google"}`,
			pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: der}), s.URL))
	case GoogleFederation:
		set("GOOGLE_APPLICATION_CREDENTIALS=" + file("gha-creds.json", `{"type":"external_account","audience":"example-pool","subject_token_type":"urn:ietf:params:oauth:token-type:jwt","token_url":"%[1]s/login/google",`+
			`"credential_source":{"url":"%[1]s/login/runner","headers":{"Authorization":"Bearer %[2]s"},"format":{"type":"json","subject_token_field_name":"value"}}}`, s.URL, RunnerToken))
	case AzureAPIKey:
		set("ANTHROPIC_FOUNDRY_API_KEY=" + FoundryKey)
	case AzureClient, AzureFederation:
		s.authority = httptest.NewTLSServer(s.server.Config.Handler)
		set("AZURE_AUTHORITY_HOST="+s.authority.URL, "AZURE_TENANT_ID="+tenant, "AZURE_CLIENT_ID="+client, "SSL_CERT_FILE="+file("ca.pem", "%s", certificate(s.authority)))
		if l == AzureClient {
			set("AZURE_CLIENT_SECRET=" + AzureSecret)
		} else {
			set("AZURE_FEDERATED_TOKEN_FILE=" + file("id-token", IDToken))
		}
	case AzureCLI:
		// The caller puts dir on PATH.
		file("az", "#!/bin/sh\ncase \"$*\" in 'account get-access-token '*cognitiveservices.azure.com*) echo '{\"accessToken\":\"%s\",\"expires_on\":4102444800}';; *) exit 2;; esac\n", AzureToken)
	}
	return env, err
}

var googleKey = sync.OnceValue(func() *rsa.PrivateKey {
	key, err := rsa.GenerateKey(rand.Reader, 2048)
	if err != nil {
		panic(err)
	}
	return key
})

func certificate(server *httptest.Server) []byte {
	return pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw})
}

// Isolated runs tests that call the vendors' libraries in their own process.
// Those read its environment, which is emptied so that they find no login,
// trust only this package's servers, and send to a dead end on loopback whatever
// they would have sent to a real host or a metadata address.
func Isolated(run func() int) int {
	home, err := os.MkdirTemp("", "andon-home-")
	if err != nil {
		panic(err)
	}
	defer os.RemoveAll(home)
	deadEnd, secure := httptest.NewServer(http.NotFoundHandler()), httptest.NewTLSServer(http.NotFoundHandler())
	defer deadEnd.Close()
	secure.Close()
	trusted := filepath.Join(home, "ca.pem")
	env := map[string]string{
		"PATH": os.Getenv("PATH"), "CI": os.Getenv("CI"), "TMPDIR": os.TempDir(), "HOME": home, "SSL_CERT_FILE": trusted,
		"HTTP_PROXY": deadEnd.URL, "HTTPS_PROXY": deadEnd.URL, "GCE_METADATA_HOST": deadEnd.Listener.Addr().String(),
		"AWS_EC2_METADATA_DISABLED": "true", "AZURE_TOKEN_CREDENTIALS": "EnvironmentCredential",
	}
	os.Clearenv()
	err = os.WriteFile(trusted, certificate(secure), 0o600)
	for name, value := range env {
		err = errors.Join(err, os.Setenv(name, value))
	}
	if err != nil {
		panic(err)
	}
	return run()
}
