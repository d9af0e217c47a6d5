package gitea

import (
	"encoding/json"
	"fmt"

	sdk "code.gitea.io/sdk/gitea"

	"github.com/andon/andon/internal/forge"
)

// payload has the few properties that routing needs, from every kind of event.
type payload struct {
	Action  string
	Sender  *sdk.User
	Issue   *sdk.Issue
	Pull    *sdk.PullRequest `json:"pull_request"`
	Comment *sdk.Comment
	// Only workflows are told which labels changed; webhooks are not.
	Changes struct {
		Added   []*sdk.Label `json:"added_labels"`
		Removed []*sdk.Label `json:"removed_labels"`
		Title   *struct{ From string }
	}
	Run struct {
		HeadBranch string `json:"head_branch"`
	} `json:"workflow_run"`
}

// ParseEvent reads a workflow's or a webhook's payload. Name is as in
// GITHUB_EVENT_NAME or X-Gitea-Event. An event that Andon has no use for is
// EventOther. A change of labels that is not one named label is EventLabeled
// with no Label.
func ParseEvent(name string, data []byte) (forge.Event, error) {
	switch name {
	case "schedule", "workflow_dispatch":
		return forge.Event{Kind: forge.EventSweep}, nil
	case "issues", "issue_comment", "workflow_run", "pull_request", "pull_request_target", "pull_request_review",
		"pull_request_approved", "pull_request_rejected", "pull_request_comment":
	default:
		return forge.Event{Kind: forge.EventOther}, nil
	}
	var p payload
	if err := json.Unmarshal(data, &p); err != nil {
		return forge.Event{}, fmt.Errorf("read the %s event: %w", name, err)
	}
	event := p.subject()
	event.Kind, event.Sender = forge.EventOther, actor(p.Sender)
	switch {
	case name == "workflow_run" && p.Action == "completed":
		// A run for a pull request names no branch, so only a sweep can find its issue.
		if event.Kind, event.Branch = forge.EventChecked, p.Run.HeadBranch; event.Branch == "" {
			event.Kind = forge.EventSweep
		}
	case event.Number <= 0:
	case name == "issue_comment":
		if p.Action == "created" && p.Comment != nil {
			event.Kind, event.Comment = forge.EventCommented, comment(p.Comment)
		}
	default:
		event.Kind, event.Label = p.kind()
	}
	return event, nil
}

func (p *payload) subject() forge.Event {
	var event forge.Event
	var labels []*sdk.Label
	if i := p.Issue; i != nil {
		event, labels = forge.Event{Number: int(i.Index), OnPull: i.PullRequest != nil, Body: i.Body, At: i.Updated.UTC()}, i.Labels
	}
	if !incomplete(p.Pull) {
		_, draft := cutDraft(p.Pull.Title)
		event, labels = forge.Event{Number: int(p.Pull.Index), OnPull: true, Body: p.Pull.Body, At: p.Pull.Updated.UTC(), Draft: draft || p.Pull.Draft}, p.Pull.Labels
		if !fork(p.Pull) {
			event.Branch = p.Pull.Head.Name
		}
	}
	event.Labels = labelNames(labels)
	return event
}

func (p *payload) kind() (kind forge.EventKind, label string) {
	switch p.Action {
	case "opened", "closed", "reopened":
		return forge.EventKind(p.Action), ""
	case "edited":
		if p.Pull != nil && p.Changes.Title != nil {
			_, was := cutDraft(p.Changes.Title.From)
			if _, is := cutDraft(p.Pull.Title); was && !is {
				return forge.EventReady, ""
			}
		}
		return forge.EventEdited, ""
	case "synchronized":
		return forge.EventPushed, ""
	case "reviewed":
		return forge.EventReviewed, ""
	case "label_updated", "label_cleared":
		switch added, removed := labelNames(p.Changes.Added), labelNames(p.Changes.Removed); {
		case len(added) == 1 && len(removed) == 0:
			return forge.EventLabeled, added[0]
		case len(added) == 0 && len(removed) == 1:
			return forge.EventUnlabeled, removed[0]
		}
		return forge.EventLabeled, ""
	}
	return forge.EventOther, ""
}
