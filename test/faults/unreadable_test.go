package faults

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/andon/andon/internal/item"
	"github.com/andon/andon/test/rig"
)

// tampered is an issue at the gate, whose ledger someone has then rewritten.
func tampered(t *testing.T, rewrite func(ledger string) string) *walk {
	count(t)
	w := newWalk(t, simulator, quick)
	w.deliver(t, w.act(t, quick.legs[0])...)
	const ref = "refs/andon/issue/1"
	dir := t.TempDir()
	rig.Check(t, os.WriteFile(filepath.Join(dir, "ledger.json"), []byte(rewrite(w.git(t, "show", ref+":ledger.json"))), 0o600))
	w.git(t, "--work-tree", dir, "add", "--all")
	w.git(t, "update-ref", ref, w.git(t, "commit-tree", "-m", "By hand", "-p", ref, w.git(t, "write-tree")))
	return w
}

func (w *walk) shows(t *testing.T, issue int, state string) {
	t.Helper()
	if got, err := w.Issue(issue); err != nil || !slices.Contains(got.Labels, "andon:"+state) {
		t.Fatalf("#%d has the labels %v (%v), want %s\n%s", issue, got.Labels, err, state, &w.log)
	}
}

// nextIssue is the number after the first issue's and its pull request's.
const nextIssue = 3

func TestANewerLedgerIsRefusedUntouched(t *testing.T) {
	t.Parallel()
	w := tampered(t, func(string) string { return fmt.Sprintf(`{"format": %d}`, item.Format+1) })
	for _, event := range append(w.act(t, leg{act: approve}), rig.Sweep()) {
		w.writesNothing(t, "the run for "+event.Name, func() {
			if run := w.start(t, event).wait(t); run.Exit == 0 || !strings.Contains(run.Log, "upgrade Andon") {
				t.Errorf("the run for %s exited with %d:\n%s", event.Name, run.Exit, run.Log)
			}
		})
	}
	w.act(t, leg{act: open})
	w.start(t, rig.Sweep()).wait(t)
	w.shows(t, nextIssue, "review-approved")
}

func TestADamagedLedgerWaitsForAPerson(t *testing.T) {
	t.Parallel()
	for name, damage := range map[string]func(string) string{
		"cut short":  func(ledger string) string { return ledger[:len(ledger)/2] },
		"a bad base": func(ledger string) string { return strings.Replace(ledger, `"base": "trunk"`, `"base": "a b"`, 1) },
	} {
		t.Run(name, func(t *testing.T) {
			w := tampered(t, damage)
			calls := len(w.agent.Calls(""))
			w.handle(t, rig.Sweep())
			w.shows(t, theIssue, "needs-human")
			w.writesNothing(t, "a second sweep", func() { w.handle(t, rig.Sweep()) })
			if got := len(w.agent.Calls("")); got != calls {
				t.Errorf("%d agent calls were made unasked", got-calls)
			}

			w.pass(time.Second)
			rig.Check(t, w.As(rig.Maintainer).Comment(theIssue, "/andon resume"))
			w.deliver(t, w.Events()...)
			w.shows(t, theIssue, "review-approved")
			if got := w.outcome(t); len(got.Pulls) != 1 || len(got.Pulls[0].Reviews) != 1 || got.Bought["implement"] != 1 {
				t.Errorf("the work on the branch was not kept: %+v", got)
			}
		})
	}
}
