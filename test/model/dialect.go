package model

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"net/http"
	"regexp"
	"strings"
)

// dialect is one provider's API. Each but Anthropic's is served under its name.
type dialect struct {
	provider string
	// path matches a request for a reply.
	path       *regexp.Regexp
	parse      func(*http.Request, []byte) (Request, error)
	authorized func(*http.Request, []byte) bool
	// unknown is the reply to a credential that is not authorized.
	unknown    func(*http.Request) Reply
	refuse     func(http.ResponseWriter, Reply)
	streamType string
	event      func(w io.Writer, name, data string)
}

var (
	anthropicPath = regexp.MustCompile(`^(/foundry)?` + messagesPath + `$`)
	openAIPath    = regexp.MustCompile(`^/openai/v1/responses$`)
	vertexPath    = regexp.MustCompile(`^/vertex/v1/projects/` + Project + `/locations/[\w-]+/publishers/anthropic/models/([^/:]+):(streamRawPredict|rawPredict)$`)
)

func dialectOf(path string) dialect {
	d := dialect{
		provider: "anthropic", path: anthropicPath, parse: parse, authorized: anthropicKnows,
		unknown:    func(*http.Request) Reply { return Error(http.StatusUnauthorized, "invalid credentials") },
		streamType: "text/event-stream; charset=utf-8",
		event:      func(w io.Writer, name, data string) { fmt.Fprintf(w, "event: %s\ndata: %s\n\n", name, data) },
		refuse: func(w http.ResponseWriter, reply Reply) {
			w.WriteHeader(reply.Status)
			fmt.Fprintf(w, `{"type":"error",%s}`, errorField(reply.Status, reply.Text))
		},
	}
	switch name, _, _ := strings.Cut(strings.TrimPrefix(path, "/"), "/"); name {
	case "bedrock":
		return bedrock()
	case "vertex":
		d.provider, d.path, d.parse, d.authorized = name, vertexPath, parseVertex, bears(GoogleToken)
		d.refuse = func(w http.ResponseWriter, reply Reply) {
			w.WriteHeader(reply.Status)
			fmt.Fprintf(w, `[{"error":{"code":%d,"message":%s}}]`, reply.Status, encode(reply.Text))
		}
	case "foundry":
		d.provider = name
		d.authorized = func(r *http.Request, _ []byte) bool {
			return bears(AzureToken)(r, nil) || r.Header.Get("X-Api-Key") == FoundryKey && r.Header.Get("Authorization") == ""
		}
	case "openai":
		d.provider, d.path, d.parse, d.authorized = name, openAIPath, parseResponses, bears(OpenAIKey)
		d.refuse = func(w http.ResponseWriter, reply Reply) {
			w.WriteHeader(reply.Status)
			fmt.Fprintf(w, `{"error":{"type":"invalid_request_error","code":%q,"message":%s}}`, reply.Code, encode(reply.Text))
		}
	}
	return d
}

func bears(token string) func(*http.Request, []byte) bool {
	return func(r *http.Request, _ []byte) bool {
		return r.Header.Get("Authorization") == "Bearer "+token && r.Header.Get("X-Api-Key") == ""
	}
}

// answersAs is the name in a reply, which on Bedrock is Anthropic's own.
func (d dialect) answersAs(model string) string {
	if _, name, ok := strings.Cut(model, "anthropic."); ok && d.provider == "bedrock" {
		return strings.TrimSuffix(name, "-v1:0")
	}
	return model
}

func parseVertex(r *http.Request, body []byte) (Request, error) {
	req, err := parseHosted(r, body, "vertex-2023-10-16")
	if match := vertexPath.FindStringSubmatch(r.URL.Path); match != nil {
		req.Model = match[1]
	}
	return req, err
}

// parseHosted reads a request to a cloud that takes the model's name in the path.
func parseHosted(r *http.Request, body []byte, version string) (Request, error) {
	req, err := parse(r, body)
	if !strings.Contains(r.URL.Path, "count-tokens") && (req.Model != "" || !strings.Contains(string(body), `"anthropic_version":"`+version+`"`)) {
		err = cmp.Or(err, errors.New("the body must have anthropic_version "+version+", and no model"))
	}
	return req, err
}
