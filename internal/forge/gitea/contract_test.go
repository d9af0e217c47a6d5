package gitea_test

import (
	"net/http"
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	sdk "code.gitea.io/sdk/gitea"

	"github.com/andon/andon/internal/forge"
	"github.com/andon/andon/test/contract"
	"github.com/andon/andon/test/gitea"
	"github.com/andon/andon/test/rig"
)

func TestContract(t *testing.T) {
	server := gitea.Shared(t)
	t.Parallel()
	contract.Run(t, func(t *testing.T) contract.Repo {
		s := newSite(t, server, gitea.RepoOptions{})
		if strings.Contains(t.Name(), "conflict") {
			// A conflict is known only by waiting this out.
			options := s.options(s.token(rig.Maintainer))
			options.Settle = 2 * time.Second
			s.forge = s.with(options)
		}
		return contract.Repo{
			Forge: s.forge, Push: s.push, ChecksAnchors: true, Cannot: []contract.Ability{contract.Ranges, contract.Threads},
			As:   func(login string) forge.Forge { return s.acting(s.token(login)) },
			Team: func(name string, members ...string) { s.namedTeam(name, "write", append(members, rig.Maintainer)...) },
			Eyes: func(_ int, comment string) int {
				id, err := strconv.ParseInt(comment, 10, 64)
				s.ok(err)
				reactions := done(s.Root().GetIssueCommentReactions(s.Owner, s.Name, id))(s)
				return len(slices.DeleteFunc(reactions, func(r *sdk.Reaction) bool { return r.Reaction != "eyes" }))
			},
			RequireUpToDate: func() {
				done(s.Root().CreateBranchProtection(s.Owner, s.Name, sdk.CreateBranchProtectionOption{RuleName: "tr*", BlockOnOutdatedBranch: true}))(s)
			},
			DeleteBranch: func(branch string) { s.ok(rig.DeleteRef(s, "refs/heads/"+branch)) },
			Read: func(branch, path string) string {
				content, response, err := s.Root().GetFile(s.Owner, s.Name, branch, path)
				if response != nil && response.StatusCode == http.StatusNotFound {
					return ""
				}
				s.ok(err)
				return string(content)
			},
			Person: func(login string, role forge.Role) contract.Person {
				s.ok(s.SetRole(login, map[forge.Role]string{forge.RoleRead: "read", forge.RoleWrite: "write", forge.RoleAdmin: "admin"}[role]))
				return person{s, login}
			},
		}
	})
}

type person struct {
	s     site
	login string
}

func (p person) OpenIssue(title, body string) int {
	number, err := p.s.As(p.login).OpenIssue(title, body)
	p.s.ok(err)
	return number
}

func (p person) EditIssue(number int, title, body string) {
	api := p.s.api(p.login)
	option := sdk.EditIssueOption{Title: title}
	// The API would record an unchanged body as an edit, which the website cannot.
	if done(api.GetIssue(p.s.Owner, p.s.Name, int64(number)))(p.s).Body != body {
		option.Body = &body
	}
	done(api.EditIssue(p.s.Owner, p.s.Name, int64(number), option))(p.s)
}

func (p person) Label(number int, name string)   { p.s.ok(p.s.As(p.login).Label(number, name)) }
func (p person) Unlabel(number int, name string) { p.s.ok(p.s.As(p.login).Unlabel(number, name)) }

func (p person) Comment(number int, body string) func(string) {
	api := p.s.api(p.login)
	made := done(api.CreateIssueComment(p.s.Owner, p.s.Name, int64(number), sdk.CreateIssueCommentOption{Body: body}))(p.s)
	return func(body string) {
		done(api.EditIssueComment(p.s.Owner, p.s.Name, made.ID, sdk.EditIssueCommentOption{Body: body}))(p.s)
	}
}

func (p person) Review(pull int, verdict forge.Verdict, body string) {
	words := map[forge.Verdict]string{forge.Approved: "approve", forge.ChangesRequested: "request-changes", forge.Commented: "comment"}
	p.s.ok(p.s.As(p.login).Review(pull, words[verdict], body))
}

func (p person) OpenForkPull(branch string) int { return p.forkPull(branch, "") }

func (p person) forkPull(branch, body string) int {
	s, api, dir := p.s, p.s.api(p.login), p.s.t.TempDir()
	fork := done(api.CreateFork(s.Owner, s.Name, sdk.CreateForkOption{}))(s)
	git := func(args ...string) {
		_, err := rig.Git(dir, args...)
		s.ok(err)
	}
	git("clone", "--quiet", strings.Replace(fork.CloneURL, "://", "://x:"+s.token(p.login)+"@", 1), ".")
	s.ok(os.WriteFile(dir+"/README.md", []byte("Theirs.\n"), 0o644))
	git("commit", "--quiet", "--all", "--message", "Theirs")
	git("push", "--quiet", "origin", "HEAD:refs/heads/"+branch)
	return int(done(api.CreatePullRequest(s.Owner, s.Name, sdk.CreatePullRequestOption{Title: "Theirs", Body: body, Head: p.login + ":" + branch, Base: rig.DefaultBranch}))(s).Index)
}
