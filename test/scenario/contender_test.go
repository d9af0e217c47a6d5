package scenario

import (
	"strings"
	"sync"
	"testing"

	"github.com/andon/andon/test/hub"
	"github.com/andon/andon/test/puppet"
	"github.com/andon/andon/test/rig"
	"github.com/andon/andon/test/tools"
)

// startRunner is for what a script cannot do: act in the middle of a run.
func startRunner(t *testing.T) (*rig.GitHub, rig.Runner) {
	t.Parallel()
	tools.Package(t, "@octokit/openapi")
	agent := puppet.Start()
	t.Cleanup(agent.Close)
	config, _, _ := strings.Cut(agent.Config(tools.Build(t, "test/puppet/agent")), "sandbox:")
	site, err := rig.NewGitHub(map[string]string{".andon/config.yml": config + "sandbox: {enabled: false, env: [GORACE]}\n"})
	must(t, err)
	t.Cleanup(func() { must(t, site.Close()) })
	return site, rig.Runner{Site: site, Program: tools.AndonAsTested(t), Env: []string{"PATH=/usr/bin:/bin", "GORACE=atexit_sleep_ms=0"}}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// A command that arrives after the holder's last look is handled all the same,
// with no further event: the run that it woke leaves a mark.
func TestContenderMakesTheHolderLookAgain(t *testing.T) {
	site, runner := startRunner(t)
	check := func(err error) {
		if err != nil {
			t.Error(err)
		}
	}
	var once sync.Once
	site.Hub.SetHook(func(call hub.Call) *hub.Fault {
		if call.Done && strings.HasSuffix(call.Name, "/reviews") {
			once.Do(func() {
				check(site.As(rig.Maintainer).Comment(1, "/andon approve"))
				runs, err := runner.Deliver()
				if check(err); len(runs) != 1 || runs[0].Outputs["executed"] != "false" {
					t.Errorf("the contender did not stand back: %+v", runs)
				}
			})
		}
		return nil
	})
	_, err := site.As(rig.Maintainer).OpenIssue("Add a feature", "")
	check(err)
	run, err := runner.Handle(site.Events()[0])
	if check(err); run.Outputs["state"] != "done" {
		t.Errorf("the holder left the issue %s:\n%s", run.Outputs["state"], run.Log)
	}
}
