package proxy

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"net/http"
	"net/url"
	"regexp"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	v4 "github.com/aws/aws-sdk-go-v2/aws/signer/v4"
	awshttp "github.com/aws/aws-sdk-go-v2/aws/transport/http"
	awsconfig "github.com/aws/aws-sdk-go-v2/config"
	"github.com/aws/aws-sdk-go-v2/credentials"
	"github.com/aws/aws-sdk-go-v2/feature/ec2/imds"
	"github.com/aws/smithy-go/eventstream"
	"github.com/aws/smithy-go/logging"
)

const varBedrockKey = "AWS_BEARER_TOKEN_BEDROCK"

func (p *Provider) bedrock(env environment) error {
	p.URLVariable, p.KeyVariable, p.api = "ANTHROPIC_BEDROCK_BASE_URL", varBedrockKey, messagesAPI()
	// Claude Code has the same default.
	const usualRegion = "us-east-1"
	region := cmp.Or(env["AWS_REGION"], env["AWS_DEFAULT_REGION"])
	if p.credential = bearerKey(env, varBedrockKey); !p.Held() && !p.viaGateway(env, &amazon) {
		p.credential = credential{
			source: "AWS credentials",
			remedy: "log in again (in a workflow with aws-actions/configure-aws-credentials, whose role-duration-seconds must outlast the run), or set " + varBedrockKey,
		}
		account, err := p.awsAccount(env, region, usualRegion)
		if err != nil {
			return p.noLogin(err)
		}
		region, p.credential.sign = account.Region, signV4(account)
	}
	region = cmp.Or(region, usualRegion)
	if err := checkLabel("AWS_REGION", region); err != nil {
		return err
	}
	base, err := env.url(p.URLVariable, "https://bedrock-runtime."+region+".amazonaws.com")
	p.route = bedrockRoute(base)
	// Skipping its own login also keeps Claude Code from trying out every model at each start.
	p.settings = append(env.matching(aliasPrefix, "ANTHROPIC_BEDROCK_REGION_PREFIX"), amazon.use+"=1", amazon.skipAuth+"=1", "AWS_REGION="+region)
	return err
}

// awsAccount is the library's usual search. It reads the process's environment,
// so it is told what Andon's may have beyond that.
func (p *Provider) awsAccount(env environment, region, usualRegion string) (aws.Config, error) {
	return awsconfig.LoadDefaultConfig(context.Background(), func(o *awsconfig.LoadOptions) error {
		o.Region, o.DefaultRegion, o.Logger = region, usualRegion, logging.Nop{}
		o.HTTPClient = awshttp.NewBuildableClient().WithTransportOptions(func(t *http.Transport) { t.Proxy = p.proxy.transport.Proxy })
		if id, secret := env.key("AWS_ACCESS_KEY_ID"), env.key("AWS_SECRET_ACCESS_KEY"); id != "" && secret != "" {
			o.Credentials = credentials.NewStaticCredentialsProvider(id, secret, env.key("AWS_SESSION_TOKEN"))
		} else {
			o.SharedConfigProfile = env["AWS_PROFILE"]
		}
		if file := env["AWS_CONFIG_FILE"]; file != "" {
			o.SharedConfigFiles = []string{file}
		}
		if file := env["AWS_SHARED_CREDENTIALS_FILE"]; file != "" {
			o.SharedCredentialsFiles = []string{file}
		}
		if env.on("AWS_EC2_METADATA_DISABLED") {
			o.EC2IMDSClientEnableState = imds.ClientDisabled
		}
		return nil
	})
}

func signV4(account aws.Config) func(*http.Request, []byte) error {
	signer := v4.NewSigner()
	return func(r *http.Request, body []byte) error {
		keys, err := account.Credentials.Retrieve(r.Context())
		if err != nil {
			return err
		}
		sum := sha256.Sum256(body)
		return signer.SignHTTP(r.Context(), keys, r, hex.EncodeToString(sum[:]), "bedrock", account.Region, time.Now())
	}
}

// bedrockRoute serves Anthropic's models and inference profiles. Other vendors'
// replies could not be metered.
func bedrockRoute(base *url.URL) func(*url.URL) (route, bool) {
	pattern := regexp.MustCompile(`^/model/((?:arn:[\w:-]+/)?[\w-]*\.?anthropic\.[\w.:-]+|arn:[\w:-]+:(?:application-inference-profile|provisioned-model)/\w+)/(invoke|invoke-with-response-stream|count-tokens)$`)
	return func(asked *url.URL) (route, bool) {
		match := pattern.FindStringSubmatch(asked.Path)
		if match == nil {
			return route{}, false
		}
		model, action := match[1], match[2]
		return route{
			url: base.JoinPath("model", url.PathEscape(model), action), model: model,
			billed: action != "count-tokens", regional: !strings.Contains(model, "global.anthropic."),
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
