package server

import (
	"bytes"
	"cmp"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/andon/andon/internal/app"
	"github.com/andon/andon/internal/flow"
	"github.com/andon/andon/internal/forge"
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

// route queues what a delivery names. Nothing else in it is believed.
func (s *server) route(header http.Header, body []byte) (answer, error) {
	kind, name := app.Gitea, cmp.Or(header.Get("X-Gitea-Event"), header.Get("X-Forgejo-Event"))
	if name == "" {
		kind, name = app.GitHub, header.Get("X-GitHub-Event")
	}
	// A form is what GitHub sends unless it is told otherwise.
	if bytes.HasPrefix(body, []byte("payload=")) {
		values, err := url.ParseQuery(string(body))
		if err != nil {
			return answer{}, err
		}
		body = []byte(values.Get("payload"))
	}
	var envelope struct {
		Repository struct {
			FullName string `json:"full_name"`
		}
	}
	if err := json.Unmarshal(body, &envelope); err != nil {
		return answer{}, err
	}
	event, err := app.ParseWebhook(kind, name, body)
	if err != nil {
		return answer{}, err
	}
	queued := answer{http.StatusAccepted, "queued", "Queued."}
	if s.Installed != nil && (name == "installation" || name == "installation_repositories" || name == "repository") {
		select {
		case s.reinstalled <- struct{}{}:
		default:
		}
		return queued, nil
	}
	a := answer{http.StatusOK, "not_served", "This server does not serve that repository."}
	if envelope.Repository.FullName == "" {
		a.result, a.text = "ignored", "This event names no repository."
	}
	// The site is not compared, since a forge may know itself by another address.
	for _, r := range s.served() {
		if !r.isCalled(envelope.Repository.FullName) {
			continue
		}
		if r.take(name, event) {
			a = queued
		} else if a != queued {
			a = answer{http.StatusOK, "ignored", "This event needs nothing from Andon."}
		}
	}
	return a, nil
}

func (r *repo) isCalled(fullName string) bool {
	at := len(r.URL) - len(fullName)
	return strings.Contains(fullName, "/") && at > 0 && r.URL[at-1] == '/' && strings.EqualFold(r.URL[at:], fullName)
}

// take reports whether an event gave the repository anything to do.
func (r *repo) take(name string, event forge.Event) bool {
	cfg := r.config.Load()
	switch issue := flow.Wakes(event, *cfg); {
	case issue > 0:
		// Only what a run looks for is kept.
		r.queue.deliver(issue, forge.Event{
			Kind: event.Kind, At: event.At, Number: event.Number, OnPull: event.OnPull, Label: event.Label, Comment: forge.Comment{ID: event.Comment.ID},
		})
	case event.Kind == forge.EventSweep, event.Kind == forge.EventChecked && cfg.RedBase.Enabled:
		r.queue.notice(sweepJob)
	case name == "push":
		r.poller.pushed.Store(true)
		r.queue.notice(pollJob)
	// CI's payloads often name no branch, and a poll finds whose checks have changed.
	case slices.Contains([]string{"status", "check_run", "check_suite", "workflow_run"}, name) && len(r.view.awaitingCI()) > 0:
		r.queue.notice(pollJob)
	default:
		return false
	}
	return true
}
