package rig

import (
	"fmt"
	"net/http"
	"slices"
	"time"

	sdk "code.gitea.io/sdk/gitea"
)

// As is part of Hosted.
func (g *Gitea) As(login string) Person {
	client, err := g.Repo.As(login)
	g.inbox.fail(err)
	return giteaPerson{g, client, login}
}

type giteaPerson struct {
	site  *Gitea
	api   *sdk.Client
	login string
}

func (p giteaPerson) OpenIssue(title, body string) (int, error) {
	issue, _, err := p.api.CreateIssue(p.site.Owner, p.site.Name, sdk.CreateIssueOption{Title: title, Body: body})
	if err != nil {
		return 0, err
	}
	return int(issue.Index), nil
}

func (p giteaPerson) Propose(branch, title, body string) error {
	_, _, err := p.api.CreatePullRequest(p.site.Owner, p.site.Name, sdk.CreatePullRequestOption{Head: branch, Base: DefaultBranch, Title: title, Body: body})
	return err
}

func (p giteaPerson) Reply(pull int, body string) error { return p.site.Reply(p.login, pull, body) }

func (p giteaPerson) edit(number int, option sdk.EditIssueOption) error {
	_, _, err := p.api.EditIssue(p.site.Owner, p.site.Name, int64(number), option)
	return err
}

func (p giteaPerson) EditBody(number int, body string) error {
	return p.edit(number, sdk.EditIssueOption{Body: &body})
}

func (p giteaPerson) Close(number int) error {
	return p.edit(number, sdk.EditIssueOption{State: new(sdk.StateClosed)})
}

func (p giteaPerson) Reopen(number int) error {
	return p.edit(number, sdk.EditIssueOption{State: new(sdk.StateOpen)})
}

func (p giteaPerson) Comment(number int, body string) error {
	_, _, err := p.api.CreateIssueComment(p.site.Owner, p.site.Name, int64(number), sdk.CreateIssueCommentOption{Body: body})
	return err
}

// label is made if the repository lacks it.
func (p giteaPerson) label(name string) (*sdk.Label, error) {
	labels, err := giteaList(func(page sdk.ListOptions) ([]*sdk.Label, *sdk.Response, error) {
		return p.api.ListRepoLabels(p.site.Owner, p.site.Name, sdk.ListLabelsOptions{ListOptions: page})
	})
	if err != nil {
		return nil, err
	}
	if at := slices.IndexFunc(labels, func(l *sdk.Label) bool { return l.Name == name }); at >= 0 {
		return labels[at], nil
	}
	label, _, err := p.api.CreateLabel(p.site.Owner, p.site.Name, sdk.CreateLabelOption{Name: name, Color: "#ededed"})
	return label, err
}

func (p giteaPerson) Label(number int, name string) error {
	label, err := p.label(name)
	if err == nil {
		_, _, err = p.api.AddIssueLabels(p.site.Owner, p.site.Name, int64(number), sdk.IssueLabelsOption{Labels: []int64{label.ID}})
	}
	return err
}

func (p giteaPerson) Unlabel(number int, name string) error {
	label, err := p.label(name)
	if err == nil {
		_, err = p.api.DeleteIssueLabel(p.site.Owner, p.site.Name, int64(number), label.ID)
	}
	return err
}

func (p giteaPerson) Review(pull int, verdict, body string, comments ...LineComment) error {
	found, _, err := p.api.GetPullRequest(p.site.Owner, p.site.Name, int64(pull))
	if err != nil {
		return err
	}
	states := map[string]sdk.ReviewStateType{"approve": sdk.ReviewStateApproved, "request-changes": sdk.ReviewStateRequestChanges, "comment": sdk.ReviewStateComment}
	option := sdk.CreatePullReviewOptions{State: states[verdict], Body: body, CommitID: found.Head.Sha}
	for _, comment := range comments {
		option.Comments = append(option.Comments, sdk.CreatePullReviewComment{Path: comment.Path, NewLineNum: int64(comment.Line), Body: comment.Body})
	}
	_, _, err = p.api.CreatePullReview(p.site.Owner, p.site.Name, found.Index, option)
	return err
}

// Merge waits, as a person would, while Gitea checks for conflicts.
func (p giteaPerson) Merge(pull int) error {
	for deadline := time.Now().Add(15 * time.Second); ; time.Sleep(50 * time.Millisecond) {
		merged, response, err := p.api.MergePullRequest(p.site.Owner, p.site.Name, int64(pull), sdk.MergePullRequestOption{Style: sdk.MergeStyleSquash})
		if err != nil || merged {
			return err
		}
		if response.StatusCode != http.StatusMethodNotAllowed || time.Now().After(deadline) {
			return fmt.Errorf("merge #%d: %s", pull, response.Status)
		}
	}
}

func (p giteaPerson) SetStatus(commit, name, state string) error {
	_, _, err := p.api.CreateStatus(p.site.Owner, p.site.Name, commit, sdk.CreateStatusOption{Context: name, State: sdk.StatusState(state)})
	return err
}
