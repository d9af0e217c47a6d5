package scenario

import (
	"net/http"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/andon/andon/test/hub"
	"github.com/andon/andon/test/rig"
)

// askForChanges gives the run that a review has woken. More comments follow its first.
func askForChanges(t *testing.T, more ...string) (*rig.GitHub, rig.Runner, *rig.Job) {
	site, runner := startRunner(t)
	_, err := site.As(rig.Maintainer).OpenIssue("Add a feature", "")
	must(t, err)
	_, err = runner.Deliver()
	must(t, err)
	var comments []rig.LineComment
	for _, body := range append([]string{"Use the plural."}, more...) {
		comments = append(comments, rig.LineComment{Path: "feature.txt", Line: 1, Body: body})
	}
	must(t, site.As(rig.Maintainer).Review(2, "request-changes", "", comments...))
	job, err := runner.Job(site.Events()[0])
	must(t, err)
	return site, runner, job
}

func repliesOn(site *rig.GitHub) (replies int) {
	for _, thread := range site.Hub.Issue(2).Pull.Threads {
		replies += len(thread.Comments) - 1
	}
	return replies
}

func TestACommentThatWasCutOffGetsNoReply(t *testing.T) {
	site, _, job := askForChanges(t, strings.Repeat("At length. ", 4000), "Out of the agent's sight.")
	must(t, job.Cmd.Start())
	run, err := job.Wait()
	if must(t, err); repliesOn(site) != 1 || len(site.Hub.Issue(2).Pull.Threads[0].Comments) != 2 {
		t.Errorf("there are %d replies, want one to the first comment:\n%s", repliesOn(site), run.Log)
	}
}

func TestAKilledRunsReplyIsNotRepeated(t *testing.T) {
	site, runner, job := askForChanges(t)
	started := make(chan struct{})
	site.Hub.SetHook(func(call hub.Call) *hub.Fault {
		if <-started; call.Done && repliesOn(site) == 1 {
			_ = job.Cmd.Process.Kill()
			return &hub.Fault{}
		}
		return nil
	})
	must(t, job.Cmd.Start())
	close(started)
	if run, err := job.Wait(); err != nil || run.Exit != -1 {
		t.Fatalf("the run was not killed: %v\n%s", err, run.Log)
	}
	site.Hub.SetHook(func(hub.Call) *hub.Fault { return nil })
	site.Hub.Advance(time.Hour)
	run, err := runner.Handle(rig.Sweep())
	if must(t, err); run.Outputs["state"] != "review-approved" || repliesOn(site) != 1 {
		t.Errorf("the issue is %s, with %d replies:\n%s", run.Outputs["state"], repliesOn(site), run.Log)
	}
}

func TestARefusedReplyHaltsNothing(t *testing.T) {
	site, runner, job := askForChanges(t)
	var edits atomic.Int32
	site.Hub.SetHook(func(call hub.Call) *hub.Fault {
		// The first edit turns the pull request back into a draft.
		if !call.Done && strings.HasSuffix(call.Name, "EditPull") && edits.Add(1) == 2 {
			return &hub.Fault{Status: http.StatusForbidden}
		}
		return nil
	})
	must(t, job.Cmd.Start())
	run, err := job.Wait()
	must(t, err)
	_, err = runner.Handle(rig.Sweep())
	must(t, err)
	ledger, err := site.Hub.Git("show", "refs/andon/issue/1:ledger.json")
	if must(t, err); run.Outputs["state"] != "review-approved" || repliesOn(site) != 0 || !strings.Contains(ledger, `"refused"`) {
		t.Errorf("the issue is %s, with %d replies:\n%s\n%s", run.Outputs["state"], repliesOn(site), run.Log, ledger)
	}
}
