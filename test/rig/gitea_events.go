package rig

import (
	"cmp"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"sync"
	"time"

	sdk "code.gitea.io/sdk/gitea"
	"github.com/goccy/go-yaml"

	"github.com/andon/andon/test/tools"
)

// giteaInbox takes webhooks, and keeps those on which Gitea's Actions would
// start the sample workflow. Unlike a workflow's payload, a webhook's does not
// say which labels changed.
type giteaInbox struct {
	workflow Workflow

	mu     sync.Mutex
	events []Event
	// heads are those of the open pull requests' branches, as last announced.
	heads map[string]string
	err   error
}

func newGiteaInbox() (*giteaInbox, error) {
	inbox := &giteaInbox{heads: map[string]string{}}
	data, err := os.ReadFile(filepath.Join(tools.Root(), "examples", "gitea.yml"))
	if err != nil {
		return nil, err
	}
	return inbox, yaml.Unmarshal(data, &inbox.workflow)
}

func (in *giteaInbox) ServeHTTP(_ http.ResponseWriter, r *http.Request) {
	var payload struct {
		Action string
		Sender sdk.User
		Pull   *sdk.PullRequest `json:"pull_request"`
	}
	body, err := io.ReadAll(r.Body)
	if err = cmp.Or(err, json.Unmarshal(body, &payload)); err != nil {
		in.fail(err)
		return
	}
	in.mu.Lock()
	defer in.mu.Unlock()
	name := r.Header.Get("X-Gitea-Event")
	if p := payload.Pull; p != nil && name == "pull_request" && p.Head.RepoID == p.Base.RepoID {
		switch {
		case p.State != sdk.StateOpen:
			delete(in.heads, p.Head.Name)
		case payload.Action == "opened", payload.Action == "reopened", payload.Action == "synchronized":
			in.heads[p.Head.Name] = p.Head.Sha
		}
	}
	if payload.Action == "reviewed" {
		name = "pull_request_review"
	}
	// A workflow's types use GitHub's words, while its payload keeps Gitea's.
	action := cmp.Or(map[string]string{
		"synchronized": "synchronize", "label_updated": "labeled", "label_cleared": "unlabeled", "reviewed": "submitted",
	}[payload.Action], payload.Action)
	// This much of the job's if is applied: Andon's own doings start no run.
	if payload.Sender.UserName != GiteaBot && in.workflow.Starts(name, action) {
		in.events = append(in.events, Event{Name: name, Action: action, Payload: body})
	}
}

// await returns once every open pull request has been announced at its branch's tip.
func (in *giteaInbox) await(readTips func() (map[string]string, error)) {
	for deadline := time.Now().Add(30 * time.Second); time.Now().Before(deadline); time.Sleep(20 * time.Millisecond) {
		tips, err := readTips()
		behind := false
		in.mu.Lock()
		for branch, head := range in.heads {
			behind = behind || tips[branch] != head
		}
		in.mu.Unlock()
		if in.fail(err); err != nil || !behind {
			return
		}
	}
	in.fail(errors.New("no webhook came for a push to a pull request"))
}

func (in *giteaInbox) take() []Event {
	in.mu.Lock()
	defer in.mu.Unlock()
	events := in.events
	in.events = nil
	return events
}

func (in *giteaInbox) fail(err error) {
	in.mu.Lock()
	defer in.mu.Unlock()
	in.err = cmp.Or(in.err, err)
}

func (in *giteaInbox) failure() error {
	in.mu.Lock()
	defer in.mu.Unlock()
	return in.err
}
