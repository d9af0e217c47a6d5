package rig

import (
	"fmt"
	"slices"
	"strings"

	"github.com/andon/andon/test/hub"
)

// GitHub is a repository on the simulator.
type GitHub struct {
	Hub *hub.Hub
	// RunnerToken is a GITHUB_TOKEN with the sample workflow's permissions.
	RunnerToken string

	token string
	// pushToken is not the terminal's, so that people can push when that has expired.
	pushToken string
	gitDir    string
	workflow  Workflow
}

// NewGitHub starts a simulator whose first commit has the files.
func NewGitHub(files map[string]string) (*GitHub, error) {
	workflow, err := SampleWorkflow()
	if err != nil {
		return nil, err
	}
	h, err := hub.New(hub.Options{DefaultBranch: DefaultBranch, Files: files})
	if err != nil {
		return nil, err
	}
	h.AddUser(Maintainer, "maintain")
	h.Configure(func(s *hub.Settings) { s.ActionsCreatePulls = true })
	g := &GitHub{Hub: h, pushToken: h.PersonalToken(Maintainer, nil), workflow: workflow}
	g.RenewTokens()
	g.gitDir, err = h.Git("rev-parse", "--absolute-git-dir")
	return g, err
}

// RenewTokens makes new tokens for the workflow and the terminal, and returns the terminal's.
func (g *GitHub) RenewTokens() string {
	g.token, g.RunnerToken = g.Hub.PersonalToken(Maintainer, nil), g.Hub.ActionsToken(g.workflow.Permissions)
	return g.token
}

// Flag is part of Site.
func (g *GitHub) Flag() string { return "--repo=" + g.Hub.URL + "/" + g.Hub.FullName() }

// Env is part of Site.
func (g *GitHub) Env() []string {
	return []string{"GH_TOKEN=" + g.token, "GH_HOST=" + strings.TrimPrefix(g.Hub.URL, "http://")}
}

// RunnerEnv is part of Hosted.
func (g *GitHub) RunnerEnv() []string {
	return []string{
		"GITHUB_ACTIONS=true", "GITHUB_RUN_ID=4711", "GITHUB_REPOSITORY=" + g.Hub.FullName(), "GITHUB_SERVER_URL=" + g.Hub.URL,
		"GITHUB_API_URL=" + g.Hub.APIURL(), "GITHUB_GRAPHQL_URL=" + g.Hub.GraphQLURL(), "INPUT_GITHUB_TOKEN=" + g.RunnerToken,
	}
}

// GitDir is part of Site.
func (g *GitHub) GitDir() string { return g.gitDir }

// PushURL is part of Site.
func (g *GitHub) PushURL() string {
	return strings.Replace(g.Hub.CloneURL(), "://", "://x:"+g.pushToken+"@", 1)
}

// Close is part of Site. It fails if a request broke GitHub's schemas.
func (g *GitHub) Close() error { return g.Hub.Close() }

// SetRole is part of Hosted.
func (g *GitHub) SetRole(login, role string) error {
	g.Hub.AddUser(login, role)
	return nil
}

// Events is part of Hosted.
func (g *GitHub) Events() []Event {
	var events []Event
	for _, e := range g.Hub.Events() {
		if g.workflow.Starts(e.Name, e.Action) {
			events = append(events, Event{Name: e.Name, Action: e.Action, Payload: e.Payload})
		}
	}
	return events
}

// Issue is part of Site.
func (g *GitHub) Issue(number int) (Issue, error) {
	found := g.Hub.Issue(number)
	if found == nil {
		return Issue{}, fmt.Errorf("there is no issue %d", number)
	}
	issue := Issue{Open: found.Open, Labels: found.Labels}
	for _, comment := range found.Comments {
		issue.Comments = append(issue.Comments, comment.Body)
	}
	return issue, nil
}

// Pulls is part of Site.
func (g *GitHub) Pulls() ([]Pull, error) {
	var pulls []Pull
	for _, found := range g.Hub.Pulls() {
		p := found.Pull
		pull := Pull{Number: found.Number, State: "open", Branch: p.Branch, Base: p.Base, Title: found.Title, Body: found.Body, Head: p.Head, Labels: found.Labels}
		switch {
		case p.Merged:
			pull.State = "merged"
		case !found.Open:
			pull.State = "closed"
		case p.Draft:
			pull.State = "draft"
		}
		for _, check := range g.Hub.Checks(p.Head) {
			pull.Statuses = slices.DeleteFunc(pull.Statuses, func(s string) bool { return strings.HasPrefix(s, check.Name+" ") })
			pull.Statuses = append(pull.Statuses, check.Name+" "+check.State)
		}
		for _, r := range p.Reviews {
			if r.Reply {
				continue
			}
			review := Review{Commit: r.Commit, Body: r.Body}
			for _, comment := range r.Comments {
				review.Comments = append(review.Comments, LineComment{Path: comment.Path, Line: comment.Line, Body: comment.Body})
			}
			pull.Reviews = append(pull.Reviews, review)
		}
		pulls = append(pulls, pull)
	}
	return pulls, nil
}

// As is part of Hosted.
func (g *GitHub) As(login string) Person { return githubPerson{g.Hub.As(login), g.Hub} }

type githubPerson struct {
	hub.Person
	hub *hub.Hub
}

func (p githubPerson) Reply(pull int, body string) error {
	return p.Person.Reply(p.hub.Issue(pull).Pull.Threads[0].ID, body)
}

func (p githubPerson) Comment(number int, body string) error {
	_, err := p.Person.Comment(number, body)
	return err
}

func (p githubPerson) Propose(branch, title, body string) error {
	_, err := p.OpenPull(hub.NewPull{Branch: branch, Title: title, Body: body})
	return err
}

func (p githubPerson) Merge(pull int) error { return p.Person.Merge(pull, "squash") }

func (p githubPerson) Review(pull int, verdict, body string, comments ...LineComment) error {
	review := hub.NewReview{Event: strings.ToUpper(strings.ReplaceAll(verdict, "-", "_")), Body: body}
	for _, comment := range comments {
		review.Comments = append(review.Comments, hub.LineComment{Path: comment.Path, Line: comment.Line, Body: comment.Body})
	}
	_, err := p.Person.Review(pull, review)
	return err
}

func (p githubPerson) SetStatus(commit, name, state string) error {
	return p.Person.SetStatus(commit, hub.Check{Name: name, State: state})
}
