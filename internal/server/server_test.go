package server

import (
	"context"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/prometheus/common/expfmt"
	"github.com/prometheus/common/model"

	"github.com/andon/andon/internal/app"
	"github.com/andon/andon/internal/config"
	"github.com/andon/andon/internal/forge"
	"github.com/andon/andon/test/hub"
	"github.com/andon/andon/test/puppet"
	"github.com/andon/andon/test/rig"
	"github.com/andon/andon/test/tools"
)

func TestAStopAndAMergeNeedNoWorker(t *testing.T) {
	t.Parallel()
	agent := rig.StartAgent(t)
	p := newProject(t, "widgets", frugal, agent)
	p.repo.App.Poll = time.Hour
	s := start(t, Options{Workers: 1, Poll: time.Hour, WebhookSecret: rig.WebhookSecret}, p.repo)
	until := func(what string, holds func() bool) {
		t.Helper()
		tools.Eventually(t, what, func() bool {
			rig.Check(t, s.Forward(p.GitHub))
			return holds()
		})
	}
	says := func(issue int, words string) func() bool {
		return func() bool {
			comments := p.Hub.Issue(issue).Comments
			return len(comments) > 0 && strings.Contains(comments[0].Body, words)
		}
	}
	ready := p.openIssue()
	until("a pull request", p.is(ready, "review-approved"))
	agent.Queue("triage", puppet.Act{Hold: true})
	held := p.openIssue()
	until("the worker to be held", func() bool { return len(agent.Held()) == 1 })
	stopped, patient := p.openIssue(), p.openIssue()
	until("a queue", func() bool { return s.metric("andon_items_queued") == 2 })

	rig.Check(t, p.person.Comment(stopped, "/andon stop"))
	rig.Check(t, p.person.Comment(ready, "/andon approve"))
	until("the stop", says(stopped, "stopped the work"))
	until("the merge", p.is(ready, "done"))
	if calls, busy := len(agent.Calls("triage")), s.metric("andon_workers_busy"); calls != 2 || busy != 1 {
		t.Errorf("with the one worker held, %d issues were triaged and %v workers are busy", calls, busy)
	}

	// Left to itself, a step would not look for a stop for an hour.
	rig.Check(t, p.person.Comment(held, "/andon stop"))
	until("the running agent to be stopped", says(held, "stopped the work"))
	until("the worker to pass on", p.is(patient, "review-approved"))
	if calls := len(agent.Calls("triage")); calls != 3 {
		t.Errorf("%d issues were triaged, want 3", calls)
	}
}

func TestPollingAloneNoticesEverything(t *testing.T) {
	t.Parallel()
	agent := rig.StartAgent(t)
	own := frugal + "gates: {implementation: approve}\n"
	p := newProject(t, "widgets", own, agent)
	push := func(files map[string]string) {
		_, err := p.Hub.As(rig.Maintainer).Push(hub.Commit{Files: files})
		rig.Check(t, err)
	}
	push(map[string]string{".github/workflows/ci.yml": "on: pull_request\n", config.Path: own + "paused: true\n"})
	s := start(t, Options{Workers: 1, Poll: 200 * time.Millisecond}, p.repo)
	// idle waits for three polls that find nothing, so that what follows is noticed for its own sake.
	idle := func() {
		t.Helper()
		tools.Eventually(t, "polls that cost nothing", func() bool {
			p.Hub.ResetCounts()
			free, polls := p.Hub.NotModified(), s.jobs(p.repo, "poll")
			tools.Eventually(t, "polls", func() bool { return s.jobs(p.repo, "poll") >= polls+3 })
			counts := p.Hub.Counts()
			return counts.Requests > 0 && counts.Requests == p.Hub.NotModified()-free && counts.Pushes == 0 && counts.Fetches <= 2
		})
	}
	// The forge's clock is moved on, since a change in the present second is looked at twice.
	settle := func() {
		t.Helper()
		p.Hub.Advance(3 * time.Second)
		idle()
	}
	issue := p.openIssue()
	settle()
	push(map[string]string{config.Path: own})
	tools.Eventually(t, "a push to the base to lift the pause", p.is(issue, "review-approved"))

	settle()
	looks := s.jobs(p.repo, "item")
	ledger, err := p.Hub.Git("commit-tree", "-m", "Another process", "refs/andon/issue/1^{tree}")
	rig.Check(t, err)
	_, err = p.Hub.Git("update-ref", "refs/andon/issue/1", ledger)
	rig.Check(t, err)
	tools.Eventually(t, "another process's ledger", func() bool { return s.jobs(p.repo, "item") > looks })

	settle()
	pull := p.Hub.Pulls()[0]
	rig.Check(t, p.SetRole("colleague", "write"))
	rig.Check(t, p.As("colleague").Review(pull.Number, "approve", ""))
	tools.Eventually(t, "the review", func() bool { return s.metric("andon_items", `waits_on="ci"`) == 1 })

	settle()
	rig.Check(t, p.Hub.SetCheckRun(pull.Pull.Head, hub.Check{Name: "test", State: "success", Workflow: "ci.yml"}))
	tools.Eventually(t, "the end of CI", p.is(issue, "done"))
}

// brokenForge has a fault in every sweep.
type brokenForge struct {
	forge.Forge
	fault func(context.Context)
}

func (f brokenForge) Candidates(ctx context.Context, _ []string, _ time.Time) ([]int, error) {
	f.fault(ctx)
	return nil, ctx.Err()
}

func TestBadRepositoriesSpareTheRest(t *testing.T) {
	t.Parallel()
	agent := rig.StartAgent(t)
	local := func(name, own string, fault func(context.Context)) Repo {
		site, err := rig.NewLocal(t.TempDir(), map[string]string{config.Path: own})
		rig.Check(t, err)
		a := openApp(t, app.Options{Forge: app.Local, Repo: site.Dir}, agent)
		if fault != nil {
			a.Forge = brokenForge{a.Forge, fault}
		}
		return Repo{Name: name, App: a}
	}
	revoked := newProject(t, "revoked", frugal, agent)
	revoked.Hub.Revoke(strings.TrimPrefix(revoked.Env()[0], "GH_TOKEN="))
	bad := []Repo{
		revoked.repo,
		local("mis\"spelt\\", "budjet: {}\n", nil),
		local("panics", "", func(context.Context) { panic("a fault") }),
		local("hangs", "", func(ctx context.Context) { <-ctx.Done() }),
	}
	sound := local("sound", frugal+"budget: {issue_usd: 9999}\n", nil)
	s := start(t, Options{Workers: 1, Repos: bad}, sound)

	issue, err := sound.App.Forge.CreateIssue(t.Context(), "Add a feature", "")
	rig.Check(t, err)
	tools.Eventually(t, "the sound repository's issue", func() bool { return s.metric("andon_items", `state="review-approved"`) == 1 })
	for _, repo := range bad[:3] {
		tools.Eventually(t, repo.Name+" to fail", func() bool {
			return s.metric("andon_jobs_total", "repo="+strconv.Quote(repo.Name), `result="error"`) > 0
		})
	}
	// The one that hangs has yet to fail.
	if s.metric("andon_repository_healthy") != 2 || s.metric("andon_repository_healthy", `repo="sound"`) != 1 || s.metric("andon_spent_usd_total") < 2.9*puppet.DefaultCost {
		t.Error("the metrics do not show which repositories fail, and what was spent")
	}
	_, page := s.send("GET", "/metrics", nil)
	parser := expfmt.NewTextParser(model.LegacyValidation)
	families, err := parser.TextToMetricFamilies(strings.NewReader(page))
	if err != nil || len(families["andon_repository_healthy"].GetMetric()) != len(bad)+1 {
		t.Errorf("Prometheus cannot read this: %v\n%s", err, page)
	}
	tools.Eventually(t, "its maintainers to be told of the limit", func() bool {
		_, issues, err := sound.App.Forge.Issues(t.Context(), []forge.IssueQuery{{Number: issue}})
		rig.Check(t, err)
		return slices.ContainsFunc(issues[0].Comments, func(c forge.Comment) bool { return strings.Contains(c.Body, "budget.issue_usd") })
	})
}
