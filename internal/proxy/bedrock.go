package proxy

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"net/http"
	"net/url"
	"regexp"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	v4 "github.com/aws/aws-sdk-go-v2/aws/signer/v4"
	"github.com/aws/aws-sdk-go-v2/credentials"
	"github.com/aws/aws-sdk-go-v2/credentials/processcreds"
	"github.com/aws/smithy-go/eventstream"
	"github.com/kballard/go-shellquote"
)

const (
	varBedrockKey     = "AWS_BEARER_TOKEN_BEDROCK"
	exportCredentials = "aws configure export-credentials"
)

func (p *Provider) bedrock(env environment) error {
	p.URLVariable, p.KeyVariable, p.api = "ANTHROPIC_BEDROCK_BASE_URL", varBedrockKey, messagesAPI()
	region := cmp.Or(env["AWS_REGION"], env["AWS_DEFAULT_REGION"])
	if region == "" {
		return errors.New("the bedrock provider needs a region; set AWS_REGION")
	}
	if err := checkLabel("AWS_REGION", region); err != nil {
		return err
	}
	if p.credential = bearerKey(env, varBedrockKey); !p.Held() && !p.viaGateway(env, &amazon) {
		p.credential = credential{
			source: "AWS credentials", sign: signV4(awsAccount(env), region),
			remedy: "log in again (in a workflow with aws-actions/configure-aws-credentials, whose role-duration-seconds must outlast the run; " +
				"elsewhere so that `" + exportCredentials + "` works), or set " + varBedrockKey,
		}
	}
	base, err := env.url(p.URLVariable, "https://bedrock-runtime."+region+".amazonaws.com")
	p.route = bedrockRoute(base)
	// Skipping its own login also keeps Claude Code from trying out every model at each start.
	p.settings = append(env.matching(aliasPrefix, "ANTHROPIC_BEDROCK_REGION_PREFIX"), amazon.use+"=1", amazon.skipAuth+"=1", "AWS_REGION="+region)
	return err
}

// awsAccount leaves profiles, single sign-on and a machine's role to the AWS
// CLI. The library's own search for them would cost every start of Andon 2 ms
// and 2 MiB, whether or not it uses Bedrock.
func awsAccount(env environment) aws.CredentialsProvider {
	if id, secret := env.key("AWS_ACCESS_KEY_ID"), env.key("AWS_SECRET_ACCESS_KEY"); id != "" && secret != "" {
		return credentials.NewStaticCredentialsProvider(id, secret, env.key("AWS_SESSION_TOKEN"))
	}
	// It inherits the process's environment, and Andon's may have more.
	words := []string{"/usr/bin/env"}
	for _, name := range []string{"PATH", "AWS_PROFILE", "AWS_CONFIG_FILE", "AWS_SHARED_CREDENTIALS_FILE", "AWS_EC2_METADATA_DISABLED"} {
		if env[name] != "" {
			words = append(words, name+"="+env[name])
		}
	}
	cli := processcreds.NewProvider(shellquote.Join(words...) + " " + exportCredentials + " </dev/null")
	return aws.NewCredentialsCache(cli, func(o *aws.CredentialsCacheOptions) { o.ExpiryWindow = time.Minute })
}

func signV4(account aws.CredentialsProvider, region string) func(*http.Request, []byte) error {
	signer := v4.NewSigner()
	return func(r *http.Request, body []byte) error {
		keys, err := account.Retrieve(r.Context())
		if err != nil {
			// Output that cannot be parsed is quoted whole, keys and all.
			said, _, _ := strings.Cut(err.Error(), " of process output:")
			return errors.New(said)
		}
		sum := sha256.Sum256(body)
		return signer.SignHTTP(r.Context(), keys, r, hex.EncodeToString(sum[:]), "bedrock", region, time.Now())
	}
}

// bedrockRoute serves Anthropic's models and inference profiles. Other vendors'
// replies could not be metered.
func bedrockRoute(base *url.URL) func(*url.URL) (route, bool) {
	pattern := regexp.MustCompile(`^/model/((?:arn:[\w:-]+/)?(?:([\w-]+)\.)?anthropic\.[\w.:-]+|arn:[\w:-]+:(?:application-inference-profile|provisioned-model)/\w+)/(invoke|invoke-with-response-stream|count-tokens)$`)
	return func(asked *url.URL) (route, bool) {
		match := pattern.FindStringSubmatch(asked.Path)
		if match == nil {
			return route{}, false
		}
		model, geography, action := match[1], match[2], match[3]
		return route{
			url: base.JoinPath("model", url.PathEscape(model), action), model: model,
			billed: action != "count-tokens", regional: geography != "global", geography: geography,
		}, true
	}
}

// readFrame unwraps one of Anthropic's events, or an error of Bedrock's own.
func readFrame(frame []byte) reading {
	message, err := eventstream.NewDecoder().Decode(bytes.NewReader(frame), nil)
	var payload struct {
		Event   []byte `json:"bytes"`
		Message string `json:"message"`
	}
	if err != nil || json.Unmarshal(message.Payload, &payload) != nil {
		return reading{outputBytes: len(frame)}
	}
	if kind := message.Headers.Get(":exception-type"); kind != nil {
		return reading{failure: &apiError{Type: kind.String(), Message: payload.Message}}
	}
	return readMessage(payload.Event)
}
