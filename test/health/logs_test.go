package health

import (
	"archive/zip"
	"encoding/json"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/andon/andon/internal/line"
	"github.com/andon/andon/test/hub"
	"github.com/andon/andon/test/rig"
	"github.com/andon/andon/test/tools"
)

func (r *repo) events(args ...string) []line.AuditEvent {
	r.Helper()
	var logs struct{ Events []line.AuditEvent }
	r.ok(json.Unmarshal([]byte(r.andon(append(args, "--json")...)), &logs))
	return logs.Events
}

func TestTheTrailOfARun(t *testing.T) {
	r := start(t)
	issue := r.open("Add a feature")
	r.andon("run", issue, "--dry-run")
	r.shows(r.andon("logs", issue), "nothing has run")

	r.andon("run", issue)
	r.shows(r.andon("logs", issue), `(?s)began: start.*run from maintainer.*triaging: .*== triage.*✓ triage.*== implement.*== verify.*pushed \w{7}.*== review-bugs.*`+
		`posted the review.*ended, having spent \$0.03. review-approved`)
	events := r.events("logs", issue)
	first, last := events[0], events[len(events)-1]
	equal(r, "ends", []any{first.Kind, last.Kind, last.Run, last.PR}, []any{line.RunBegan, line.RunEnded, first.Run, 2})

	var ledger struct{ Journal []json.RawMessage }
	stored, err := r.hub.Git("show", "refs/andon/issue/1:ledger.json")
	r.ok(err)
	r.ok(json.Unmarshal([]byte(stored), &ledger))
	equal(r, "entries", len(slices.DeleteFunc(slices.Clone(events), func(e line.AuditEvent) bool { return e.Entry == nil })), len(ledger.Journal))

	r.andon("run", issue)
	equal(r, "events after a run that did nothing", len(r.events("logs", issue)), len(events))

	_, token, _ := strings.Cut(r.site.Env()[0], "=")
	r.hub.FailNext(hub.Fault{Status: 422, Body: `{"message": "it choked on ` + token + `"}`})
	r.exits(1, "run", issue)
	r.shows(r.andon("logs", issue), `failed, having spent \$0.00: .*choked on \[redacted\]`)
}

func TestAWorkflowsLogsCanBeDownloaded(t *testing.T) {
	r := start(t)
	r.willAsk()
	r.open("Add a feature")
	runner := rig.Runner{Site: r.site, Program: tools.Andon(r), Env: append(r.env, "INPUT_CONFIG=sandbox: {enabled: false}")}
	job, err := runner.Job(r.site.Events()[0])
	r.ok(err)
	// The runner's own disk is cleared when the job ends.
	kept := t.TempDir()
	job.Cmd.Env = append(job.Cmd.Env, "RUNNER_TEMP="+kept)
	r.ok(job.Cmd.Start())
	run, err := job.Wait()
	r.ok(err)
	if !strings.HasPrefix(run.Outputs["logs"], kept) {
		t.Fatalf("outputs = %v\n%s", run.Outputs, run.Log)
	}
	artifact := os.DirFS(run.Outputs["logs"])
	idle, err := runner.Handle(rig.Sweep())
	r.ok(err)
	folder, given := idle.Outputs["logs"]
	equal(r, "output of a run that did nothing", []any{folder, given}, []any{"", true})

	download := t.TempDir()
	r.ok(os.CopyFS(filepath.Join(download, "andon-logs"), artifact))
	file, err := os.Create(filepath.Join(r.home, "logs.zip"))
	r.ok(err)
	archive := zip.NewWriter(file)
	r.ok(archive.AddFS(artifact))
	r.ok(archive.Close())
	r.ok(file.Close())

	r.hub.ResetCounts()
	want := r.andon("logs", "1", "--from", download)
	r.shows(want, `(?s)began: opened, by maintainer.*== triage.*awaiting-info`)
	equal(r, "from the zip", r.andon("logs", "1", "--from", "logs.zip"), want)
	equal(r, "from the issue's folder", r.andon("logs", "1", "--from", filepath.Join(download, "andon-logs", "1")), want)
	equal(r, "calls to the forge", r.hub.Counts(), hub.Counts{})
	r.shows(r.exits(2, "logs", "2", "--from", download), "no logs of #2")
	r.shows(r.exits(2, "logs", "1", "--from", "config.yml"), "folder or .zip")

	// As saved on Windows, and cut short as by a kill.
	trails, _ := fs.Glob(artifact, "1/*"+line.TrailSuffix)
	content, err := fs.ReadFile(artifact, trails[0])
	r.ok(err)
	mangled := "\ufeff" + strings.ReplaceAll(string(content), "\n", "\r\n") + `{"at": "20`
	r.ok(os.WriteFile(filepath.Join(download, "andon-logs", trails[0]), []byte(mangled), 0o600))
	complaint, rest, _ := strings.Cut(r.andon("logs", "1", "--from", download), "\n")
	r.shows(complaint, "is damaged")
	equal(r, "from a damaged file", rest, want)
}
