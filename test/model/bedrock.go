package model

import (
	"cmp"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"hash/crc32"
	"io"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"time"
)

// The signature and the framing are written from AWS's specifications, so that
// they share no code with what they check.

var (
	bedrockPath = regexp.MustCompile(`^/bedrock/model/([^/]+)/(invoke|invoke-with-response-stream)$`)
	signedWith  = regexp.MustCompile(`^AWS4-HMAC-SHA256 Credential=` + AWSKeyID + `/(\d{8}/` + Region + `/bedrock/aws4_request), SignedHeaders=(\S+), Signature=(\w+)$`)
)

func bedrock() dialect {
	return dialect{
		provider: "bedrock", path: bedrockPath, parse: parseBedrock, streamType: "application/vnd.amazon.eventstream", event: writeFrame,
		authorized: func(r *http.Request, body []byte) bool { return bears(BedrockKey)(r, body) || signed(r, body) },
		unknown: func(r *http.Request) Reply {
			if strings.HasPrefix(r.Header.Get("Authorization"), "Bearer ") {
				return Reply{Status: http.StatusForbidden, Text: "Authentication failed: Please make sure your API Key is valid."}
			}
			// Like AWS, it quotes what should have been signed.
			return Reply{Status: http.StatusForbidden, Code: "InvalidSignatureException", Text: "The signature does not match. x-amz-security-token:" + r.Header.Get("X-Amz-Security-Token")}
		},
		refuse: func(w http.ResponseWriter, reply Reply) {
			if reply.Status == statusOverloaded {
				reply.Status, reply.Code = http.StatusServiceUnavailable, "ServiceUnavailableException"
			}
			usual := map[int]string{http.StatusForbidden: "AccessDeniedException", http.StatusNotFound: "ResourceNotFoundException", http.StatusTooManyRequests: "ThrottlingException"}
			w.Header().Set("X-Amzn-Errortype", cmp.Or(reply.Code, usual[reply.Status], "ValidationException")+":namespace")
			w.WriteHeader(reply.Status)
			fmt.Fprintf(w, `{"message":%s}`, encode(reply.Text))
		},
	}
}

func parseBedrock(r *http.Request, body []byte) (Request, error) {
	req, err := parseHosted(r, body, "bedrock-2023-05-31")
	if match := bedrockPath.FindStringSubmatch(r.URL.EscapedPath()); match != nil {
		req.Model, _ = url.PathUnescape(match[1])
		req.Stream = match[2] != "invoke"
	}
	return req, err
}

// signed checks a Signature Version 4.
func signed(r *http.Request, body []byte) bool {
	match := signedWith.FindStringSubmatch(r.Header.Get("Authorization"))
	stamp := r.Header.Get("X-Amz-Date")
	at, err := time.Parse("20060102T150405Z", stamp)
	if match == nil || err != nil || time.Since(at).Abs() > 5*time.Minute || r.Header.Get("X-Amz-Security-Token") != AWSSession {
		return false
	}
	scope, names, signature := match[1], strings.Split(match[2], ";"), match[3]
	var headers strings.Builder
	for _, name := range names {
		value := strings.Join(strings.Fields(strings.Join(r.Header.Values(name), ",")), " ")
		if name == "host" {
			value = r.Host
		}
		fmt.Fprintf(&headers, "%s:%s\n", name, value)
	}
	// The path is escaped a second time.
	path := strings.ReplaceAll(url.QueryEscape(r.URL.EscapedPath()), "%2F", "/")
	canonical := fmt.Sprintf("%s\n%s\n%s\n%s\n%s\n%x", r.Method, path, r.URL.Query().Encode(), &headers, match[2], sha256.Sum256(body))
	key := []byte("AWS4" + AWSSecret)
	for _, part := range append(strings.Split(scope, "/"), fmt.Sprintf("AWS4-HMAC-SHA256\n%s\n%s\n%x", stamp, scope, sha256.Sum256([]byte(canonical)))) {
		mac := hmac.New(sha256.New, key)
		mac.Write([]byte(part))
		key = mac.Sum(nil)
	}
	return slices.Contains(names, "host") && signature == fmt.Sprintf("%x", key)
}

// writeFrame sends one of Anthropic's events as a message of an AWS event stream.
func writeFrame(w io.Writer, name, data string) {
	fields, payload := []string{":message-type", "event", ":event-type", "chunk"}, fmt.Sprintf(`{"bytes":%s}`, encode([]byte(data)))
	if name == "error" {
		fields, payload = []string{":message-type", "exception", ":exception-type", "serviceUnavailableException"}, `{"message":"Bedrock is unable to process your request."}`
	}
	const stringType, overhead = 7, 16
	var headers []byte
	for pair := range slices.Chunk(append(fields, ":content-type", "application/json"), 2) {
		headers = append(append(append(headers, byte(len(pair[0]))), pair[0]...), stringType)
		headers = append(binary.BigEndian.AppendUint16(headers, uint16(len(pair[1]))), pair[1]...)
	}
	checked := func(b []byte) []byte { return binary.BigEndian.AppendUint32(b, crc32.ChecksumIEEE(b)) }
	prelude := binary.BigEndian.AppendUint32(binary.BigEndian.AppendUint32(nil, uint32(overhead+len(headers)+len(payload))), uint32(len(headers)))
	_, _ = w.Write(checked(slices.Concat(checked(prelude), headers, []byte(payload))))
}
