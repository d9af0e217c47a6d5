package rig

import (
	"cmp"
	"fmt"
	"net/http/httptest"
	"os"
	"slices"
	"strings"

	sdk "code.gitea.io/sdk/gitea"

	"github.com/andon/andon/test/gitea"
)

// GiteaBot has write access, and is the account that the sample workflow acts as.
const GiteaBot = "andon-bot"

// Gitea is a repository on a real Gitea.
type Gitea struct {
	*gitea.Repo
	// RunnerToken is GiteaBot's, with the scopes that the manual asks for.
	RunnerToken string

	token    string
	proxy    *gitea.Proxy
	inbox    *giteaInbox
	webhooks *httptest.Server
}

// NewGitea makes a public repository whose first commit has the files.
func NewGitea(server *gitea.Server, files map[string]string) (*Gitea, error) {
	return NewGiteaWith(server, gitea.RepoOptions{}, files)
}

// NewGiteaWith is NewGitea for a repository that is private, or a person's.
func NewGiteaWith(server *gitea.Server, options gitea.RepoOptions, files map[string]string) (*Gitea, error) {
	options.DefaultBranch = DefaultBranch
	repo, err := server.NewRepo(options)
	if err != nil {
		return nil, err
	}
	g := &Gitea{Repo: repo}
	if g.inbox, err = newGiteaInbox(); err != nil {
		return nil, err
	}
	if g.token, err = server.Token(Maintainer); err == nil && repo.Owner != Maintainer {
		err = g.SetRole(Maintainer, "maintain")
	}
	if err == nil {
		g.RunnerToken, err = server.Token(GiteaBot, "write:repository", "write:issue", "read:user", "read:organization")
	}
	if err == nil {
		err = cmp.Or(g.SetRole(GiteaBot, "write"), g.pushFirst(files))
	}
	if err != nil {
		return nil, err
	}
	g.webhooks = httptest.NewServer(g.inbox)
	_, _, err = g.Root().CreateRepoHook(g.Owner, g.Name, sdk.CreateHookOption{
		Type: sdk.HookTypeGitea, Active: true, Config: map[string]string{"url": g.webhooks.URL, "content_type": "json"},
		Events: []string{"issues", "issue_comment", "pull_request", "workflow_run"},
	})
	return g, err
}

func (g *Gitea) pushFirst(files map[string]string) error {
	dir, err := os.MkdirTemp("", "rig-clone-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	if _, err = Git(dir, "init", "--quiet"); err == nil {
		err = commitAll(dir, "Start", files)
	}
	if err == nil {
		_, err = Git(dir, "push", "--quiet", g.PushURL(), "HEAD:refs/heads/"+DefaultBranch)
	}
	return err
}

// Proxy puts a proxy between Andon and Gitea, which Flag, Env and RunnerEnv
// then name. People still go straight to Gitea.
func (g *Gitea) Proxy() *gitea.Proxy {
	if g.proxy == nil {
		g.proxy = g.NewProxy()
	}
	return g.proxy
}

// ServerURL is where Andon finds Gitea.
func (g *Gitea) ServerURL() string {
	if g.proxy != nil {
		return g.proxy.URL
	}
	return g.URL
}

// Flag is part of Site.
func (g *Gitea) Flag() string { return "--repo=" + g.ServerURL() + "/" + g.FullName() }

// Env is part of Site.
func (g *Gitea) Env() []string {
	return []string{"GITEA_TOKEN=" + g.token, "GITEA_SERVER_URL=" + g.ServerURL()}
}

// RunnerEnv is part of Hosted.
func (g *Gitea) RunnerEnv() []string {
	return []string{
		"GITEA_ACTIONS=true", "GITHUB_ACTIONS=true", "GITHUB_REPOSITORY=" + g.FullName(), "GITHUB_SERVER_URL=" + g.ServerURL(),
		"GITHUB_API_URL=" + g.ServerURL() + "/api/v1", "INPUT_GITHUB_TOKEN=" + g.RunnerToken,
	}
}

// GitDir is part of Site.
func (g *Gitea) GitDir() string { return g.Repo.GitDir }

// PushURL is part of Site.
func (g *Gitea) PushURL() string {
	return strings.Replace(g.URL, "://", "://x:"+g.token+"@", 1) + "/" + g.FullName() + ".git"
}

// Close is part of Site. The repository stays until the server stops.
func (g *Gitea) Close() error {
	if g.webhooks.Close(); g.proxy != nil {
		g.proxy.Close()
	}
	return g.inbox.failure()
}

// Events is part of Hosted. It first waits for Gitea to notice every push to a pull request.
func (g *Gitea) Events() []Event {
	g.inbox.await(func() (map[string]string, error) {
		out, err := Git(g.GitDir(), "for-each-ref", "--format=%(refname:lstrip=2) %(objectname)", "refs/heads")
		tips := map[string]string{}
		for line := range strings.Lines(out) {
			branch, commit, _ := strings.Cut(strings.TrimSpace(line), " ")
			tips[branch] = commit
		}
		return tips, err
	})
	return g.inbox.take()
}

func giteaLabels(labels []*sdk.Label) []string {
	var names []string
	for _, label := range labels {
		names = append(names, label.Name)
	}
	return names
}

// giteaList reads every page.
func giteaList[T any](list func(sdk.ListOptions) ([]T, *sdk.Response, error)) ([]T, error) {
	const size = 50
	var all []T
	for page := 1; ; page++ {
		items, _, err := list(sdk.ListOptions{Page: page, PageSize: size})
		if all = append(all, items...); err != nil || len(items) != size {
			return all, err
		}
	}
}

// Issue is part of Site.
func (g *Gitea) Issue(number int) (Issue, error) {
	found, _, err := g.Root().GetIssue(g.Owner, g.Name, int64(number))
	if err != nil {
		return Issue{}, fmt.Errorf("read issue %d: %w", number, err)
	}
	issue := Issue{Open: found.State == sdk.StateOpen, Labels: giteaLabels(found.Labels)}
	comments, _, err := g.Root().ListIssueComments(g.Owner, g.Name, found.Index, sdk.ListIssueCommentOptions{}) // has no pages
	for _, comment := range comments {
		issue.Comments = append(issue.Comments, comment.Body)
	}
	return issue, err
}

// Pulls is part of Site.
func (g *Gitea) Pulls() ([]Pull, error) {
	listed, err := giteaList(func(page sdk.ListOptions) ([]*sdk.PullRequest, *sdk.Response, error) {
		return g.Root().ListRepoPullRequests(g.Owner, g.Name, sdk.ListPullRequestsOptions{ListOptions: page, State: sdk.StateAll})
	})
	if err != nil {
		return nil, err
	}
	slices.SortFunc(listed, func(a, b *sdk.PullRequest) int { return cmp.Compare(a.Index, b.Index) })
	var pulls []Pull
	for _, p := range listed {
		pull := Pull{
			Number: int(p.Index), State: "open", Branch: p.Head.Name, Base: p.Base.Name, Title: strings.TrimPrefix(p.Title, "WIP: "),
			Body: p.Body, Head: p.Head.Sha, Labels: giteaLabels(p.Labels),
		}
		own := p.Head.RepoID == p.Base.RepoID
		switch {
		case p.HasMerged:
			pull.State = "merged"
		case p.State != sdk.StateOpen, own && p.Head.Ref != p.Head.Name: // Gitea is about to close it
			pull.State = "closed"
		case p.Draft:
			pull.State = "draft"
		}
		// The list's head lags behind a push.
		if tip, err := Git(g.GitDir(), "rev-parse", "--verify", "refs/heads/"+pull.Branch); err == nil && own && p.State == sdk.StateOpen {
			pull.Head = tip
		}
		if pull.Statuses, err = g.statuses(pull.Head); err != nil {
			return nil, err
		}
		if pull.Reviews, err = g.reviews(p.Index); err != nil {
			return nil, err
		}
		pulls = append(pulls, pull)
	}
	return pulls, nil
}

func (g *Gitea) statuses(commit string) ([]string, error) {
	history, err := giteaList(func(page sdk.ListOptions) ([]*sdk.Status, *sdk.Response, error) {
		return g.Root().ListStatuses(g.Owner, g.Name, commit, sdk.ListStatusesOption{ListOptions: page})
	})
	slices.SortFunc(history, func(a, b *sdk.Status) int { return cmp.Compare(a.ID, b.ID) })
	var latest []string
	for _, status := range history {
		latest = slices.DeleteFunc(latest, func(s string) bool { return strings.HasPrefix(s, status.Context+" ") })
		latest = append(latest, status.Context+" "+string(status.State))
	}
	return latest, err
}

func (g *Gitea) reviews(pull int64) ([]Review, error) {
	listed, _, err := g.Root().ListPullReviews(g.Owner, g.Name, pull, sdk.ListPullReviewsOptions{ListOptions: sdk.ListOptions{Page: -1}})
	if err != nil {
		return nil, err
	}
	var reviews []Review
	for _, r := range listed {
		if r.State == sdk.ReviewStatePending || r.State == sdk.ReviewStateRequestReview {
			continue
		}
		comments, _, err := g.Root().ListPullReviewComments(g.Owner, g.Name, pull, r.ID)
		if err != nil {
			return nil, err
		}
		slices.SortFunc(comments, func(a, b *sdk.PullReviewComment) int { return cmp.Compare(a.ID, b.ID) })
		review := Review{Commit: r.CommitID, Body: r.Body}
		for _, comment := range comments {
			review.Comments = append(review.Comments, LineComment{Path: comment.Path, Line: int(max(comment.LineNum, comment.OldLineNum)), Body: comment.Body})
		}
		reviews = append(reviews, review)
	}
	return reviews, nil
}
