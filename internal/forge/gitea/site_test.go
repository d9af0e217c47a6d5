package gitea_test

import (
	"errors"
	"strings"
	"testing"
	"time"

	sdk "code.gitea.io/sdk/gitea"
	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/andon/andon/internal/forge"
	adapter "github.com/andon/andon/internal/forge/gitea"
	"github.com/andon/andon/test/gitea"
	"github.com/andon/andon/test/rig"
)

const branch = "andon/impl/1-work"

// site is a repository of one test's, and the adapter acting on it as its
// administrator, through a proxy. Its methods fail the test themselves.
type site struct {
	*rig.Gitea
	t     *testing.T
	forge *adapter.Forge
}

// parallel is a site for a test that runs beside the others.
func parallel(t *testing.T, options gitea.RepoOptions) site {
	server := gitea.Shared(t)
	t.Parallel()
	return newSite(t, server, options)
}

func newSite(t *testing.T, server *gitea.Server, options gitea.RepoOptions) site {
	g, err := rig.NewGiteaWith(server, options, map[string]string{"README.md": "A project.\n"})
	s := site{Gitea: g, t: t}
	s.ok(err)
	t.Cleanup(func() { s.ok(g.Close()) })
	g.Proxy()
	s.forge = s.acting(s.token(rig.Maintainer, "write:repository", "write:issue", "read:user", "read:organization"))
	return s
}

func (s site) ok(err error) {
	s.t.Helper()
	if err != nil {
		s.t.Fatal(err)
	}
}

// done is ok for a call of the SDK's.
func done[T any](value T, _ *sdk.Response, err error) func(site) T {
	return func(s site) T {
		s.t.Helper()
		s.ok(err)
		return value
	}
}

func equal[T any](s site, what string, got, want T) {
	s.t.Helper()
	if diff := cmp.Diff(want, got, cmpopts.EquateEmpty()); diff != "" {
		s.t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

func (s site) refused(err error, words string) {
	s.t.Helper()
	if refusal, ok := errors.AsType[*forge.RefusedError](err); !ok || !strings.Contains(refusal.Reason, words) {
		s.t.Errorf("error = %v, want a refusal that says %q", err, words)
	}
}

func (s site) token(login string, scopes ...sdk.AccessTokenScope) string {
	s.t.Helper()
	token, err := s.Token(login, scopes...)
	s.ok(err)
	return token
}

func (s site) api(login string) *sdk.Client {
	s.t.Helper()
	client, err := s.Repo.As(login)
	s.ok(err)
	return client
}

func (s site) options(token string) adapter.Options {
	return adapter.Options{ServerURL: s.ServerURL(), Owner: s.Owner, Repo: s.Name, Token: token, Backoff: 5 * time.Millisecond, Settle: time.Minute}
}

func (s site) with(options adapter.Options) *adapter.Forge {
	s.t.Helper()
	f, err := adapter.New(options)
	s.ok(err)
	return f
}

func (s site) acting(token string) *adapter.Forge { return s.with(s.options(token)) }

// push commits files to a branch, which starts from the default branch.
func (s site) push(to string, files map[string]string) string {
	s.t.Helper()
	from := to
	if _, err := rig.Git(s.GitDir(), "rev-parse", "--verify", "refs/heads/"+to); err != nil {
		from = rig.DefaultBranch
	}
	s.ok(rig.Push(s, to, from, files))
	head, err := rig.Git(s.GitDir(), "rev-parse", "refs/heads/"+to)
	s.ok(err)
	return head
}

func (s site) open(login, title string) int {
	s.t.Helper()
	number, err := s.As(login).OpenIssue(title, "")
	s.ok(err)
	return number
}

func (s site) propose() forge.Pull {
	s.t.Helper()
	s.push(branch, map[string]string{"work.txt": "one\ntwo\n"})
	pull, err := s.forge.CreatePull(s.t.Context(), forge.NewPull{Title: "Work", Branch: branch, Base: rig.DefaultBranch})
	s.ok(err)
	return pull
}

func (s site) issue(number int) forge.Issue {
	s.t.Helper()
	_, issues, err := s.forge.Issues(s.t.Context(), []forge.IssueQuery{{Number: number, Branches: []string{branch}}})
	if s.ok(err); len(issues) != 1 {
		s.t.Fatalf("read %d issues", len(issues))
	}
	return issues[0]
}

func (s site) edit(edit forge.IssueEdit) {
	s.t.Helper()
	_, err := s.forge.EditIssue(s.t.Context(), edit)
	s.ok(err)
}

// team makes a team on the repository, with a name that no other test has.
func (s site) team(name, code string, members ...string) string {
	return s.namedTeam(s.Name+"-"+name, code, members...)
}

// namedTeam gives access unit by unit, as the website does.
func (s site) namedTeam(name, code string, members ...string) string {
	s.t.Helper()
	team := done(s.Root().CreateTeam(gitea.Org, sdk.CreateTeamOption{
		Name: name, Permission: sdk.AccessModeRead,
		UnitsMap: map[string]string{"repo.code": code, "repo.issues": "read", "repo.pulls": "read"},
	}))(s)
	_, err := s.Root().AddTeamRepository(team.ID, s.Owner, s.Name)
	s.ok(err)
	for _, login := range members {
		s.token(login)
		_, err = s.Root().AddTeamMember(team.ID, login)
		s.ok(err)
	}
	return team.Name
}

func each[T, U any](list []T, f func(T) U) []U {
	out := make([]U, len(list))
	for i, element := range list {
		out[i] = f(element)
	}
	return out
}
