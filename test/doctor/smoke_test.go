package doctor

import (
	"os"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/andon/andon/test/gitea"
	"github.com/andon/andon/test/hub"
	"github.com/andon/andon/test/puppet"
	"github.com/andon/andon/test/rig"
	"github.com/andon/andon/test/tools"
)

const unattended = passing + "gates: {spec: auto, plan: auto, implementation: auto}\n"

// withRunner runs the workflow for each event that comes during do.
func (w *world) withRunner(do func()) {
	runner := rig.Runner{Site: w.site.(rig.Hosted), Program: tools.Andon(w.t), Env: []string{"PATH=/usr/bin:/bin"}}
	done := make(chan struct{})
	var running sync.WaitGroup
	running.Go(func() {
		for last := false; !last; {
			select {
			case <-done:
				last = true
			case <-time.After(100 * time.Millisecond):
			}
			if _, err := runner.Deliver(); err != nil {
				w.t.Error(err)
			}
		}
	})
	defer running.Wait()
	defer close(done)
	do()
}

// isTidy checks that the smoke test has left nothing open, and merged nothing.
func (w *world) isTidy(wantPulls int) {
	w.t.Helper()
	issue, err := w.site.Issue(1)
	must(w.t, err)
	pulls, err := w.site.Pulls()
	must(w.t, err)
	if issue.Open || len(pulls) != wantPulls || wantPulls > 0 && pulls[0].State != "closed" {
		w.t.Errorf("the issue is %+v, and the pull requests are %+v", issue, pulls)
	}
	w.shows(w.refs()+"\ncommits "+w.git(w.site.GitDir(), "rev-list", "--count", "trunk"), `!^refs/(heads|andon/issue)`, `^commits 1$`)
}

func (w *world) passesSmoke(more ...string) {
	w.shows(w.doctor(0, "--smoke", "--timeout", "2m"), append(more, `^smoke/result ok: it was triaged, implemented, checked and reviewed in .*, for \$0.03`, `^smoke/clean-up ok`)...)
}

func TestSmokeMergesNothingLocally(t *testing.T) {
	w := locally(t, files{configPath: unattended})
	w.passesSmoke()
	w.isTidy(1)
}

func TestSmokeMergesNothingOnGitHub(t *testing.T) {
	w := onGitHub(t, files{configPath: unattended + "trigger: {on_open: ignore}\n", workflowPath: workflow})
	w.withRunner(func() { w.passesSmoke(`^smoke/pick-up ok: the workflow took it`) })
	if w.isTidy(1); !t.Failed() && w.hub.Pulls()[0].Author != hub.ActionsBot {
		t.Error("the work was not the workflow's")
	}
}

func TestSmokeMergesNothingOnGitea(t *testing.T) {
	tools.Slow(t, "it also runs on the simulator")
	w := onGitea(t, gitea.RepoOptions{}, files{configPath: unattended, ".gitea/workflows/andon.yml": giteaWorkflow})
	w.withRunner(func() {
		w.passesSmoke(`^smoke/pick-up ok`, `^machine/push ok`, `^machine/permissions ok`, `^repository/branch rules ok`)
	})
	w.isTidy(1)
}

func TestSmokeThroughAServer(t *testing.T) {
	w := onGitHub(t, nil)
	operator := filepath.Join(t.TempDir(), "operator.yml")
	must(t, os.WriteFile(operator, []byte(w.agent.Config(tools.Build(t, "test/puppet/agent"))), 0o644))
	server := w.start("serve", "--listen", "127.0.0.1:0", "--poll", "300ms", "--config", operator)
	w.passesSmoke(`^smoke/pick-up ok: a server took it`)
	must(t, server.Process.Signal(syscall.SIGTERM))
	_ = server.Wait()
	w.isTidy(1)
}

func TestSmokeMergesNoPlan(t *testing.T) {
	w := locally(t, files{configPath: unattended + "routes: {quick: [plan]}\n"})
	w.shows(w.doctor(0, "--smoke"), `^smoke/result warning: it reached plan-in-review.*were not tried`)
	w.isTidy(1)
}

func TestSmokeSaysWhereItStalled(t *testing.T) {
	t.Parallel()
	for conclusion, says := range map[string]string{
		"":        `its run is queued => check that a runner has the job's runs-on label.*/actions/runs/2`,
		"failure": `run failed before it took the issue => read its log at .*/actions/runs/2`,
	} {
		t.Run("run "+conclusion, func(t *testing.T) {
			w := onGitHub(t, files{workflowPath: workflow})
			runs := []hub.WorkflowRun{{File: "andon.yml", Conclusion: "failure"}, {File: "andon.yml", Conclusion: conclusion}}
			w.hub.SetHook(func(call hub.Call) *hub.Fault {
				if !call.Done && strings.HasSuffix(call.Name, "/runs") {
					count := 1 + len(w.hub.Issues())
					w.hub.Administer(func(a *hub.Administration) { a.Runs = runs[:count] })
				}
				return nil
			})
			timeout := map[string]string{"": "1ms", "failure": "1m"}[conclusion]
			w.shows(w.doctor(1, "--smoke", "--timeout", timeout), `^smoke/result failed: .*`+says, `^smoke/clean-up ok`)
			w.isTidy(0)
		})
	}
	t.Run("no installation", func(t *testing.T) {
		w := onGitHub(t, nil)
		w.shows(w.doctor(1, "--smoke", "--timeout", "1ms"), `^smoke/result failed: nothing took the issue .* => .*andon init.*andon serve`)
		w.isTidy(0)
	})
	t.Run("a refusal that only the workflow meets", func(t *testing.T) {
		w := onGitHub(t, files{workflowPath: workflow})
		w.hub.AddUser(rig.Maintainer, "write")
		w.hub.Configure(func(s *hub.Settings) { s.ActionsCreatePulls = false })
		w.withRunner(func() {
			w.shows(w.doctor(1, "--smoke"), `^smoke/result failed: it stopped at needs-human.*Allow GitHub Actions to create`, `^smoke/clean-up ok`)
		})
		w.isTidy(0)
	})
}

func TestSmokeCleansUpAfterAnInterrupt(t *testing.T) {
	w := locally(t, nil)
	w.agent.Queue("review", puppet.Act{Hold: true})
	p := w.start("doctor", "--smoke")
	w.awaitAgent()
	must(t, p.Process.Signal(syscall.SIGINT))
	w.shows(p.exits(130), `^  ok +clean-up +#1 is closed`, `! result `)
	w.isTidy(1)
}

func (w *world) awaitAgent() {
	select {
	case <-w.agent.Held():
	case <-time.After(2 * time.Minute):
		w.t.Fatal("the agent was not called")
	}
}
