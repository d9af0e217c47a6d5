package gitea_test

import (
	"errors"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/andon/andon/internal/forge"
	adapter "github.com/andon/andon/internal/forge/gitea"
	"github.com/andon/andon/test/gitea"
	"github.com/andon/andon/test/rig"
	"github.com/andon/andon/test/tools"
)

func (s site) runner(label string) func() *gitea.Job {
	runner, err := s.NewRunner(label)
	s.ok(err)
	return func() *gitea.Job {
		s.t.Helper()
		job, err := runner.Take()
		s.ok(err)
		return job
	}
}

func TestTheSampleWorkflowsJobs(t *testing.T) {
	s, ctx := parallel(t, gitea.RepoOptions{}), t.Context()
	sample, err := os.ReadFile(filepath.Join(tools.Root(), "examples", "gitea.yml"))
	s.ok(err)
	s.push(rig.DefaultBranch, map[string]string{".gitea/workflows/andon.yml": string(sample)})
	take, maintainer := s.runner("ubuntu-latest"), s.As(rig.Maintainer)
	next := func(kind forge.EventKind, number int, label string) (forge.Event, string) {
		t.Helper()
		job := take()
		event, err := adapter.ParseEvent(job.Context.EventName, job.Context.Event)
		s.ok(err)
		equal(s, "event", []any{event.Kind, event.Number, event.Label, event.Sender.Login}, []any{kind, number, label, rig.Maintainer})
		return event, job.Context.Token
	}
	number := s.open(rig.Maintainer, "Wanted")
	_, token := next(forge.EventOpened, number, "")
	s.ok(maintainer.Label(number, "andon"))
	next(forge.EventLabeled, number, "andon")
	s.ok(maintainer.Unlabel(number, "andon"))
	next(forge.EventUnlabeled, number, "andon")
	s.ok(maintainer.Comment(number, "/andon run"))
	event, _ := next(forge.EventCommented, number, "")

	// Andon acts with the first job's token.
	s.forge = s.acting(token)
	equal(s, "comment", []forge.Comment{event.Comment}, s.issue(number).Comments)
	s.edit(forge.IssueEdit{Number: number, Comment: &forge.CommentEdit{Body: "Hello"}, Acknowledge: []string{event.Comment.ID}})
	repo, issues, err := s.forge.Issues(ctx, []forge.IssueQuery{{Number: number}})
	s.ok(err)
	equal(s, "author", issues[0].Comments[1].Author, forge.Actor{Login: "gitea-actions[bot]", Bot: true})
	equal(s, "viewer", repo.Viewer, "gitea-actions[bot]")
	s.token("stranger")
	s.wantRoles("roles", s.forge, roles{rig.Maintainer: forge.RoleWrite, "stranger": forge.RoleRead})

	s.push(branch, map[string]string{"first.txt": "first\n"})
	_, err = s.forge.CreatePull(ctx, forge.NewPull{Title: "Work", Branch: branch, Base: rig.DefaultBranch})
	s.refused(err, "does not let a workflow's own token open a pull request")

	s.ok(s.SetRole(rig.GiteaBot, "write"))
	s.forge = s.acting(s.token(rig.GiteaBot))
	pull := s.propose()
	s.ok(maintainer.Review(pull.Number, "approve", "Yes"))
	event, _ = next(forge.EventReviewed, pull.Number, "")
	equal(s, "branch", event.Branch, branch)
	s.ok(maintainer.Label(pull.Number, "andon:revise"))
	next(forge.EventLabeled, pull.Number, "andon:revise")
	equal(s, "the job's own check", each(s.issue(number).Pulls[0].Checks, func(c forge.Check) string { return c.Workflow + " " + string(c.State) }), []string{"andon.yml pending"})
}

func TestAServerThatWillNotNameTheJobsAccount(t *testing.T) {
	s := parallel(t, gitea.RepoOptions{})
	s.Proxy().Hook(gitea.Hooks{Before: func(r gitea.Request) *gitea.Answer {
		if r.Path == "/api/v1/user" {
			return &gitea.Answer{Status: http.StatusUnauthorized}
		}
		return nil
	}})
	options := s.options(s.token(rig.Maintainer))
	options.JobAccount = "forgejo-actions"
	repo, _, err := s.with(options).Issues(t.Context(), nil)
	s.ok(err)
	equal(s, "viewer", repo.Viewer, "forgejo-actions[bot]")
}

func TestLogs(t *testing.T) {
	gitea.Shared(t)
	t.Parallel()
	for name, options := range map[string]gitea.RepoOptions{"public": {}, "private": {Private: true, Owner: rig.Maintainer}} {
		t.Run(name, func(t *testing.T) {
			s, ctx := parallel(t, options), t.Context()
			take := s.runner("any")
			head := s.push(rig.DefaultBranch, map[string]string{".gitea/workflows/ci.yml": "name: CI\non: push\njobs: {test: {runs-on: any, steps: [{run: make}]}}\n"})
			s.ok(take().Fail("it broke"))
			checks, err := s.forge.Checks(ctx, head)
			s.ok(err)
			equal(s, "checks", each(checks, func(c forge.Check) string { return c.Workflow + " " + c.Name + " " + string(c.State) }), []string{"ci.yml CI / test (push) failed"})
			if log, err := s.forge.Log(ctx, checks[0]); err != nil || !strings.Contains(log, "it broke") {
				t.Errorf("log = %q, %v", log, err)
			}
			s.ok(s.SetRole("robot", "write"))
			_, err = s.acting(s.token("robot")).Log(ctx, checks[0])
			equal(s, "closed to a writer", errors.Is(err, errors.ErrUnsupported), options.Private)
			_, err = s.forge.Log(ctx, forge.Check{URL: "https://ci.example.test/actions/runs/1/jobs/0"})
			equal(s, "another CI's is unsupported", errors.Is(err, errors.ErrUnsupported), true)
		})
	}
}
