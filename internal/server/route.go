package server

import (
	"bytes"
	"cmp"
	"encoding/json"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/andon/andon/internal/app"
	"github.com/andon/andon/internal/flow"
	"github.com/andon/andon/internal/forge"
	"github.com/andon/andon/internal/store"
)

// delivery is what is read of a payload besides its event.
type delivery struct {
	name string
	// Ref is a push's.
	Ref        string
	Repository struct {
		FullName      string `json:"full_name"`
		DefaultBranch string `json:"default_branch"`
	}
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
	d := delivery{name: name}
	if err := json.Unmarshal(body, &d); err != nil {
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
	if d.Repository.FullName == "" {
		a.result, a.text = "ignored", "This event names no repository."
	}
	// The site is not compared, since a forge may know itself by another address.
	for _, r := range s.served() {
		if !r.isCalled(d.Repository.FullName) {
			continue
		}
		if r.take(d, event) {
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
func (r *repo) take(d delivery, event forge.Event) bool {
	cfg := r.config.Load()
	switch issue := flow.Wakes(event, *cfg); {
	// Andon's own doings are no news. But CI and a merge queue name whoever started them as the sender.
	case event.Sender.Bot && event.Kind != forge.EventChecked && event.Kind != forge.EventClosed && r.view.actedAs(issue, event.Sender.Login):
		return false
	case issue > 0:
		// Only what a run looks for is kept.
		r.queue.deliver(issue, forge.Event{
			Kind: event.Kind, At: event.At, Number: event.Number, OnPull: event.OnPull, Label: event.Label, Comment: forge.Comment{ID: event.Comment.ID},
		})
	case flow.Sweeps(event, cfg.RedBase.Enabled):
		r.queue.notice(sweepJob)
	case d.name == "push" && (d.Ref == store.BranchRef(d.Repository.DefaultBranch) || d.Ref == store.BranchRef(cfg.Base)):
		r.poller.pushed.Store(true)
		r.queue.notice(pollJob)
	// CI's payloads often name no branch, and a poll finds whose checks have changed.
	case slices.Contains([]string{"status", "check_run", "check_suite", "workflow_run"}, d.name) && len(r.view.awaitingCI()) > 0:
		r.queue.notice(pollJob)
	default:
		return false
	}
	return true
}
