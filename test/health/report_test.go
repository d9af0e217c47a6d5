package health

import (
	"encoding/json"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/andon/andon/internal/health"
	"github.com/andon/andon/test/hub"
)

const week = 7 * 24 * time.Hour

func (r *repo) reports() []*hub.Issue {
	return slices.DeleteFunc(r.hub.Issues(), func(issue *hub.Issue) bool { return issue.Title != health.Title })
}

func TestFiguresOfRealRuns(t *testing.T) {
	r := start(t)
	r.andon("run", r.open("Merged"))
	r.andon("run", r.open("Closed"))
	r.willAsk()
	r.andon("run", r.open("Ask @bob | which"))
	r.hub.Advance(3 * time.Hour)
	r.ok(r.person.Merge(2, "squash"))
	r.ok(r.person.Close(3))
	r.andon("sweep")

	equal(r, "writes", r.writes(func() {
		r.shows(r.andon("health", "--publish", "--dry-run"),
			`Merge rate +50% \(1 of 2\) +no data`, `first time +100% \(2 of 2\)`, `per merged pull request +\$0.07`, `Review rounds per merge +1.0`,
			`review +\S+ / \S+ +no data +3h( \dm)? / 3h`, `#5 +awaiting-info +3h( \dm)? +the issue's author +maintainer +Ask @bob`, `Would put`)
	}), 0)

	r.hub.Advance(30 * 24 * time.Hour)
	var report health.Report
	r.ok(json.Unmarshal([]byte(r.andon("health", "--json", "--period", "20d")), &report))
	equal(r, "merged in each period", []int{report.Current.Merged, report.Previous.Merged, len(report.Current.Days)}, []int{0, 1, 21})
	r.shows(r.exits(2, "health", "--period", "a month"), "such as 30d")
}

func TestFailedWorkflowRunsAreCounted(t *testing.T) {
	r := start(t)
	_, err := r.person.Push(hub.Commit{Files: map[string]string{
		".github/workflows/andon.yml": "on: issues\njobs: {andon: {steps: [{uses: acme/andon@v1}]}}\n", ".github/workflows/ci.yml": "on: push\n",
	}})
	r.ok(err)
	now := r.hub.Now()
	r.hub.Administer(func(a *hub.Administration) {
		for _, conclusion := range []string{"failure", "success", "success", "success", "skipped", ""} {
			a.Runs = append(a.Runs, hub.WorkflowRun{File: "andon.yml", Conclusion: conclusion, At: now.Add(-time.Hour)})
		}
		a.Runs = append(a.Runs, hub.WorkflowRun{File: "ci.yml", Conclusion: "failure"}, hub.WorkflowRun{File: "andon.yml", Conclusion: "failure", At: now.Add(-week - time.Hour)})
	})
	r.shows(r.andon("health"), `Workflow runs that failed +25% \(1 of 4\) +100% \(1 of 1\)`)
}

func TestTheReportKeepsToOneIssue(t *testing.T) {
	r := start(t)
	r.andon("sweep")
	equal(r, "reports while it is off", len(r.reports()), 0)

	r.configure("health: {enabled: true}")
	equal(r, "writes of a dry run", r.writes(func() { r.andon("sweep", "--dry-run") }), 0)
	r.race(3)
	equal(r, "reports", len(r.reports()), 1)
	r.hub.Advance(week - time.Hour)
	equal(r, "writes within the period", r.writes(func() { r.andon("sweep") }), 0)

	r.ok(r.person.Close(1))
	r.hub.Advance(time.Hour)
	r.race(2)
	issue := r.hub.Issue(1)
	equal(r, "reports, edits, open, comments", []any{len(r.reports()), len(issue.Edits), issue.Open, len(issue.Comments)}, []any{1, 1, false, 0})

	r.ok(r.person.EditBody(1, "My own notes."))
	r.shows(r.andon("health", "--publish"), "is in issue #2")
	equal(r, "a person's text", r.hub.Issue(1).Body, "My own notes.")
	r.ok(r.hub.As(hub.Admin).DeleteIssue(2))
	r.shows(r.andon("health", "--publish"), "is in issue #3")
	r.shows(r.andon("run", "3"), "not-started")
	equal(r, "agent calls", len(r.agent.Calls("")), 0)
}

// race runs sweeps on machines of their own, and holds each one's first push
// until all have decided that the report is due.
func (r *repo) race(sweeps int) {
	var pushes atomic.Int64
	var ready, running sync.WaitGroup
	ready.Add(sweeps)
	r.hub.SetHook(func(call hub.Call) *hub.Fault {
		if call.Kind == hub.Push && !call.Done && pushes.Add(1) <= int64(sweeps) {
			ready.Done()
			ready.Wait()
		}
		return nil
	})
	for range sweeps {
		cmd := r.command(r.TempDir(), "sweep")
		running.Go(func() {
			if out, err := cmd.CombinedOutput(); err != nil || strings.Contains(string(out), "andon:") {
				r.Errorf("sweep: %v\n%s", err, out)
			}
		})
	}
	running.Wait()
	r.hub.SetHook(nil)
}
