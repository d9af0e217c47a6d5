package github

import (
	"encoding/json"
	"fmt"
	"strings"
	"time"

	"github.com/andon/andon/internal/forge"
)

// payload has the few properties that routing needs, from every kind of event.
type payload struct {
	Action     string
	Sender     account
	Repository repositoryRef
	Label      struct{ Name string }
	Issue      *item
	Pull       *item `json:"pull_request"`
	Comment    struct {
		NodeID    string `json:"node_id"`
		Body      string
		User      account
		CreatedAt time.Time `json:"created_at"`
	}
	Review      struct{ State, Body string }
	WorkflowRun suite `json:"workflow_run"`
	CheckSuite  suite `json:"check_suite"`

	// A commit status has these.
	State, SHA string
	Branches   []struct {
		Name   string
		Commit struct{ SHA string }
	}
}

type account struct{ Login, Type string }

func (a account) actor() forge.Actor { return actorNode{Type: a.Type, Login: a.Login}.actor() }

type repositoryRef struct{ ID int64 }

// item is an issue or a pull request.
type item struct {
	Number    int
	Body      string
	Draft     bool
	UpdatedAt time.Time `json:"updated_at"`
	Labels    []struct{ Name string }
	// Pull marks an "issue" that is a pull request.
	Pull *struct{} `json:"pull_request"`
	Head struct {
		Ref  string
		Repo repositoryRef
	}
}

type suite struct {
	HeadBranch     string        `json:"head_branch"`
	HeadRepository repositoryRef `json:"head_repository"`
}

// ParseEvent reads a webhook or workflow payload. Name is the event's, as in
// GITHUB_EVENT_NAME. An event that Andon has no use for is EventOther.
func ParseEvent(name string, data []byte) (forge.Event, error) {
	var p payload
	var read func() forge.Event
	switch name {
	case "issues", "issue_comment", "pull_request", "pull_request_target", "pull_request_review", "pull_request_review_comment":
		read = func() forge.Event { return p.itemEvent(name) }
	case "workflow_run", "check_suite", "status":
		read = func() forge.Event { return p.checkEvent(name) }
	case "schedule", "workflow_dispatch":
		read = func() forge.Event { return forge.Event{Kind: forge.EventSweep} }
	default:
		return forge.Event{Kind: forge.EventOther}, nil
	}
	if err := json.Unmarshal(data, &p); err != nil {
		return forge.Event{}, fmt.Errorf("read the %s event: %w", name, err)
	}
	event := read()
	event.Sender = p.Sender.actor()
	// Copilot ends a session by asking for a review. Neither that nor its CI names an issue.
	if strings.HasPrefix(event.Branch, forge.CopilotBranches) && (p.Action == "review_requested" || event.Kind == forge.EventChecked) {
		return forge.Event{Kind: forge.EventSweep, Sender: event.Sender}, nil
	}
	return event, nil
}

func (p *payload) itemEvent(name string) forge.Event {
	subject := p.Issue
	if strings.HasPrefix(name, "pull_request") {
		subject = p.Pull
	}
	if subject == nil || subject.Number <= 0 {
		return forge.Event{Kind: forge.EventOther}
	}
	event := forge.Event{
		Kind: kindOf(name, p.Action), Number: subject.Number, Body: subject.Body, Label: p.Label.Name,
		OnPull: subject == p.Pull || subject.Pull != nil, Draft: subject.Draft, At: subject.UpdatedAt,
		Bare: p.Review.State == "commented" && p.Review.Body == "",
	}
	for _, label := range subject.Labels {
		event.Labels = append(event.Labels, label.Name)
	}
	if p.own(subject.Head.Repo) {
		event.Branch = subject.Head.Ref
	}
	if c := p.Comment; strings.HasSuffix(name, "_comment") {
		event.InReview = subject == p.Pull
		event.Comment = forge.Comment{ID: c.NodeID, Body: c.Body, Author: c.User.actor(), At: c.CreatedAt}
	}
	return event
}

// own is false for a fork, and for one that has been deleted.
func (p *payload) own(repo repositoryRef) bool { return repo.ID != 0 && repo == p.Repository }

func kindOf(name, action string) forge.EventKind {
	switch name {
	case "issue_comment", "pull_request_review_comment":
		if action == "created" {
			return forge.EventCommented
		}
	case "pull_request_review":
		if action == "submitted" || action == "dismissed" {
			return forge.EventReviewed
		}
	default:
		switch kind := forge.EventKind(action); kind {
		case forge.EventOpened, forge.EventEdited, forge.EventClosed, forge.EventReopened, forge.EventLabeled, forge.EventUnlabeled:
			return kind
		case "synchronize":
			return forge.EventPushed
		case "ready_for_review":
			return forge.EventReady
		}
	}
	return forge.EventOther
}

func (p *payload) checkEvent(name string) forge.Event {
	event := forge.Event{Kind: forge.EventChecked}
	switch {
	case name == "workflow_run" && p.Action == "completed":
		if p.own(p.WorkflowRun.HeadRepository) {
			event.Branch = p.WorkflowRun.HeadBranch
		}
	case name == "check_suite" && p.Action == "completed":
		event.Branch = p.CheckSuite.HeadBranch // null for a fork
	case name == "status" && p.State != "pending" && p.State != "":
		// The list has any branch that contains the commit, not only those that end at it.
		for _, branch := range p.Branches {
			if branch.Commit.SHA == p.SHA && !strings.HasPrefix(event.Branch, forge.BranchPrefix) {
				event.Branch = branch.Name
			}
		}
	default:
		event.Kind = forge.EventOther
	}
	return event
}
