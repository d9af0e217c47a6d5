package server

import (
	"cmp"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"time"
)

const (
	// maxBody is the most that GitHub sends.
	maxBody = 25 << 20
	// Anyone can send a body, so only a few large ones are held at once.
	largeBody      = 256 << 10
	maxLargeBodies = 2
)

// answer is what becomes of a delivery. The forge shows its text to whoever set the webhook up.
type answer struct {
	status       int
	result, text string
}

func (s *server) webhook(w http.ResponseWriter, r *http.Request) {
	a := s.receive(w, r)
	s.metrics.delivered(a.result)
	http.Error(w, a.text, a.status)
}

func (s *server) receive(w http.ResponseWriter, r *http.Request) answer {
	tooLarge := answer{http.StatusRequestEntityTooLarge, "too_large", "The body is over 25 MB."}
	unsigned := answer{http.StatusUnauthorized, "bad_signature", "The signature is missing or wrong. Set the webhook's secret to ANDON_WEBHOOK_SECRET."}
	signature, _ := hex.DecodeString(cmp.Or(
		strings.TrimPrefix(r.Header.Get("X-Hub-Signature-256"), "sha256="), r.Header.Get("X-Gitea-Signature"), r.Header.Get("X-Forgejo-Signature")))
	switch {
	case s.WebhookSecret == "":
		return answer{http.StatusNotFound, "off", "Webhooks are off. Start Andon with ANDON_WEBHOOK_SECRET set."}
	case r.Method != http.MethodPost:
		w.Header().Set("Allow", http.MethodPost)
		return answer{http.StatusMethodNotAllowed, "malformed", "A webhook is a POST."}
	case r.ContentLength > maxBody:
		return tooLarge
	case len(signature) != sha256.Size:
		return unsigned
	}
	limited := http.MaxBytesReader(w, r.Body, maxBody)
	body, err := io.ReadAll(io.LimitReader(limited, largeBody))
	if err == nil && len(body) == largeBody {
		select {
		case s.largeBodies <- struct{}{}:
			defer func() { <-s.largeBodies }()
		case <-time.After(requestTime / 2):
			return answer{http.StatusServiceUnavailable, "busy", "Too many large deliveries are being read. The next poll finds what this one told of."}
		}
		var rest []byte
		rest, err = io.ReadAll(limited)
		body = append(body, rest...)
	}
	if _, over := errors.AsType[*http.MaxBytesError](err); over {
		return tooLarge
	} else if err != nil {
		return answer{http.StatusRequestTimeout, "malformed", "The body did not arrive whole within 10 seconds."}
	}
	mac := hmac.New(sha256.New, []byte(s.WebhookSecret))
	mac.Write(body)
	if !hmac.Equal(mac.Sum(nil), signature) {
		return unsigned
	}
	a, err := s.route(r.Header, body)
	if err != nil {
		return answer{http.StatusBadRequest, "malformed", fmt.Sprintf("The payload cannot be read: %v.", err)}
	}
	return a
}
