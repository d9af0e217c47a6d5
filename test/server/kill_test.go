package server

import (
	"fmt"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/andon/andon/test/hub"
	"github.com/andon/andon/test/puppet"
	"github.com/andon/andon/test/rig"
	"github.com/andon/andon/test/tools"
)

func TestTwoServersDeliverEachIssueOnceThoughOneIsKilled(t *testing.T) {
	t.Parallel()
	issues, workers := 50, 2
	if testing.Short() {
		issues = 15
	}
	site := onGitHub(t, "")
	site.Hub.Seed(issues, func(i int) hub.Issue {
		return hub.Issue{Title: fmt.Sprint("Add feature ", i+1), Open: true, Author: rig.Maintainer, Labels: []string{"andon"}}
	})
	serve := func(agent *puppet.Server) *rig.Server {
		m := newMachine(t, agent, "lease: 20s\nbudget: {open_prs: 99}\n", site.Env()...)
		return m.serve(site.Flag(), "--no-sandbox", "--poll=1h", fmt.Sprint("--workers=", workers))
	}
	lasting, doomed := rig.StartAgent(t), rig.StartAgent(t)
	// It dies with one agent at work, and its other worker wherever that has got to.
	// That agent starts first, since nothing shares the issues evenly between servers.
	doomed.Queue("implement", puppet.Act{Hold: true})
	victim := serve(doomed)
	tools.Eventually(t, "an agent to be at work", func() bool { return len(doomed.Held()) == 1 })
	survivor := serve(lasting)

	deliver := func(wanted int) {
		for n := range wanted {
			tools.Eventually(t, fmt.Sprint("delivery ", n+1), func() bool {
				return len(slices.DeleteFunc(site.Hub.Issues(), func(i *hub.Issue) bool { return !slices.Contains(i.Labels, "andon:review-approved") })) > n
			})
		}
	}
	deliver(issues / 3)
	victim.End(syscall.SIGKILL)
	deliver(issues)
	if code := survivor.End(syscall.SIGTERM); code != 0 {
		t.Errorf("the survivor exited with %d", code)
	}

	pulls := site.Hub.Pulls()
	for _, issue := range site.Hub.Issues() {
		own := slices.DeleteFunc(slices.Clone(pulls), func(p *hub.Issue) bool {
			return !strings.HasPrefix(p.Pull.Branch, fmt.Sprintf("andon/impl/%d-", issue.Number))
		})
		if len(own) != 1 || len(issue.Comments) != 1 {
			t.Fatalf("#%d has %d pull requests and %d comments", issue.Number, len(own), len(issue.Comments))
		}
		pull := own[0].Pull
		if change, _ := site.Hub.Git("show", pull.Head+":feature.txt"); pull.Draft || len(pull.Reviews) != 1 || !strings.HasPrefix(change, "feature") {
			t.Errorf("#%d: draft %t, %d reviews, change %q", issue.Number, pull.Draft, len(pull.Reviews), change)
		}
	}
	// Only a call that died with the server is made again.
	if mine, theirs := len(lasting.Calls("")), len(doomed.Calls("")); mine+theirs <= 3*issues || mine+theirs > 3*issues+workers {
		t.Errorf("the servers made %d and %d calls, for %d that were needed", mine, theirs, 3*issues)
	}
}

func TestAServerPicksUpWhereTheLastOneEnded(t *testing.T) {
	t.Parallel()
	site, agent := onGitHub(t, ""), rig.StartAgent(t)
	m := newMachine(t, agent, "", site.Env()...)
	issue := openIssue(t, site)
	rig.Check(t, site.As(rig.Maintainer).Label(issue, "andon"))
	hold := func(shell string) *rig.Server {
		agent.Queue("implement", puppet.Act{Shell: shell, Hold: true})
		s := m.serve(site.Flag(), "--no-sandbox")
		tools.Eventually(t, "the agent", func() bool { return len(agent.Held()) == 1 })
		<-agent.Held()
		return s
	}

	if code := hold("echo half >half.txt").End(syscall.SIGTERM); code != 0 {
		t.Errorf("after SIGTERM it exited with %d", code)
	}
	if ledger, err := site.Hub.Git("show", "refs/andon/issue/1:ledger.json"); err != nil || strings.Contains(ledger, `"lease"`) || len(m.leftovers()) > 0 {
		t.Errorf("SIGTERM left %v and the ledger %s: %v", m.leftovers(), ledger, err)
	}

	hold("true").End(syscall.SIGKILL)
	left := m.leftovers()
	if len(left) == 0 {
		t.Fatal("the killed server left no checkout")
	}
	// The lease has a quarter of an hour to run, and its holder is seen to be dead.
	m.serve(site.Flag(), "--no-sandbox")
	awaitState(t, site, issue, "review-approved")
	if slices.Contains(m.leftovers(), left[0]) {
		t.Errorf("%s is still there", left[0])
	}
	if saved, err := site.Hub.Git("show", site.Hub.Pulls()[0].Pull.Head+":half.txt"); saved != "half" {
		t.Errorf("the interrupted work was lost: %v", err)
	}
}
