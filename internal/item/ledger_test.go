package item_test

import (
	"bytes"
	"encoding/json"
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/andon/andon/internal/config"
	"github.com/andon/andon/internal/flow"
	"github.com/andon/andon/internal/forge"
	"github.com/andon/andon/internal/item"
	"github.com/andon/andon/internal/render"
)

// entries has one of each kind, in an order that a run could have made. A
// commit is written as @ and one digit.
var entries = []string{
	`{"signal": {"id": "opened", "verb": "run", "by": "ann", "vouches": "text"}}`,
	`{"call": {"id": 1, "stage": "triage", "outcome": "answered", "triage": {"verdict": "ready", "route": "medium", "type": "bug", "size": "s"}}}`,
	`{"call": {"id": 2, "stage": "plan", "outcome": "answered", "authored": {"title": "docs: plan"}, "change": {"commit": "@1", "parent": "@0", "base": "@0"}}}`,
	`{"published": {"phase": "plan", "commit": "@1"}}`,
	`{"merged": {"phase": "plan", "pull": 2}}`,
	`{"call": {"id": 3, "stage": "implement", "reserved_usd": 8, "change": {"commit": "@2", "parent": "@0", "base": "@0"}}}`,
	`{"call": {"id": 4, "stage": "implement", "outcome": "answered", "authored": {"title": "feat: it"}, "change": {"commit": "@3", "parent": "@0", "base": "@0"}}}`,
	`{"verification": {"commit": "@3", "checks": [{"command": "make", "passed": true}]}}`,
	`{"published": {"phase": "implementation", "commit": "@3"}}`,
	`{"scope": {"commit": "@3", "lenses": ["bugs"]}}`,
	`{"call": {"id": 5, "stage": "review", "lens": "bugs", "input": "@3", "outcome": "answered", "review": {"findings": [{"path": "a", "line": 1, "title": "Wrong", "severity": "major", "confidence": 90}]}}}`,
	`{"posted": {"pull": 12, "commit": "@3", "verdict": "commented"}}`,
	`{"call": {"id": 6, "stage": "implement", "reason": "findings", "outcome": "answered", "authored": {}, "change": {"commit": "@3", "parent": "@3", "base": "@0"}}}`,
	`{"signal": {"id": "c0", "verb": "dismiss", "phase": "implementation", "findings": ["1"]}}`,
	`{"diagnosis": {"commit": "@3", "base": "@0", "checks": ["ci"], "found": "logged", "failure": {"command": "ci"}}}`,
	`{"conflict": {"phase": "implementation", "onto": "@2", "files": ["a"]}}`,
	`{"move": {"phase": "implementation", "commit": "@4", "base": "@0", "adopted": "@4"}}`,
	`{"verification": {"commit": "@4", "checks": [{"command": "make", "output": "FAIL"}]}}`,
	`{"verification": {"commit": "@0"}}`,
	`{"signal": {"id": "c1", "verb": "revise", "phase": "plan", "text": "Again"}}`,
	`{"call": {"id": 7, "stage": "plan", "outcome": "throttled", "retry_at": "2026-03-05T00:00:00Z"}}`,
	`{"signal": {"id": "c2", "verb": "approve", "phase": "implementation", "commit": "@3"}}`,
	`{"queued": {"phase": "implementation", "commit": "@3"}}`,
	`{"dropped": {"phase": "spec", "pull": 4}}`,
	`{"refusal": {"kind": "merge", "reason": "No"}}`,
	`{"signal": {"id": "c3", "verb": "stop"}}`,
	`{"signal": {"id": "c4", "verb": "resume", "phase": "implementation", "lifts": {"cap": "day_usd", "pull": 3, "branch": true}}}`,
	`{"call": {"id": 8, "stage": "triage", "outcome": "answered", "triage": {"verdict": "needs_info", "questions": ["Why?"]}}}`,
	`{"signal": {"id": "c5", "verb": "cancel"}}`,
	`{"merged": {"phase": "implementation", "pull": 3}}`,
}

func ledgerOf(entries ...string) []byte {
	journal := strings.Join(entries, ",")
	for digit := range strings.SplitSeq("01234", "") {
		journal = strings.ReplaceAll(journal, "@"+digit, strings.Repeat(digit, 40))
	}
	return []byte(`{"format": 1, "issue": 1, "slug": "work", "base": "trunk", "lease": {"first_call": 3}, "journal": [` + journal + `]}`)
}

// Any writer can change a ledger, so whatever parses must be safe to act on.
func FuzzParseLedger(f *testing.F) {
	for i := range entries {
		f.Add(ledgerOf(entries[:i+1]...))
	}
	f.Add(bytes.Replace(ledgerOf(entries...), []byte(`"lease"`), []byte(`"foreign": {"branch": "theirs"}, "lease"`), 1))
	f.Add([]byte(`{"format": 2}`))
	f.Add(ledgerOf(`{"call": {"stage": "triage", "outcome": "answered"}}`))
	f.Add(ledgerOf(`{"signal": {"id": "a"}, "call": {"stage": "review", "outcome": "answered"}}`))
	f.Fuzz(func(t *testing.T, data []byte) {
		l, err := item.ParseLedger(data)
		if _, newer := errors.AsType[*item.NewerFormatError](err); err == nil {
			use(t, l)
		} else if newer == errors.Is(err, item.ErrDamaged) {
			t.Errorf("%v must be either a newer format or damage", err)
		}
	})
}

// Changing bytes seldom gives valid entries in an order that no run would make.
func FuzzJournalOrder(f *testing.F) {
	for skipped := range entries {
		var order []byte
		for i := range entries {
			if i != skipped {
				order = append(order, byte(i))
			}
			if i == skipped+1 || i == skipped+3 || i == len(entries)-1 {
				f.Add(bytes.Clone(order))
			}
		}
	}
	f.Fuzz(func(t *testing.T, order []byte) {
		var chosen []string
		for _, i := range order {
			chosen = append(chosen, entries[int(i)%len(entries)])
		}
		if l, err := item.ParseLedger(ledgerOf(chosen...)); err == nil {
			use(t, l)
			l.Foreign = &item.Foreign{Branch: "theirs"}
			use(t, l)
		} else if len(chosen) > 0 {
			t.Error(err)
		}
	})
}

// use does with a ledger all that a run would, short of I/O.
func use(t *testing.T, l item.Ledger) {
	cfg := config.Default()
	cfg.Review.Lenses = []string{"bugs"}
	for _, s := range snapshots(l) {
		d := flow.Decide(s, l, cfg)
		status := render.NewStatus(s, d, cfg)
		if d.Why == "" || d.WaitsOn == "" || item.FindMarker(status.Comment("")).Kind != item.MarkStatus {
			t.Errorf("the decision does not explain itself: %+v", d)
		}
		flow.Labels(s, d, cfg)
		render.Terminal{}.Status(status)
		for _, step := range d.Steps {
			switch step := step.(type) {
			case flow.Propose:
				_ = status.PullTitle() + status.PullBody(step, "")
			case flow.Review:
				render.Review(l.Issue, step, true)
			case flow.Merge:
				status.MergeBody()
			}
		}
		// A ledger that a run has written must never read as damaged. One that
		// finds the issue busy does not write its decision.
		written, err := json.Marshal(d.Ledger)
		if err == nil {
			_, err = item.ParseLedger(written)
		}
		if err != nil && !s.Busy {
			t.Errorf("the ledger cannot be read back: %v", err)
		}
	}
}

// snapshots are worlds that agree with the ledger, and ones that do not.
func snapshots(l item.Ledger) []item.Snapshot {
	now, ann := time.Date(2026, 3, 4, 12, 0, 0, 0, time.UTC), forge.Actor{Login: "ann"}
	bare := item.Snapshot{
		Repository: forge.Repository{Viewer: "andon", Now: now}, Issue: forge.Issue{Number: l.Issue, Title: "Work", Author: ann, Open: true},
		Roles: map[string]forge.Role{"ann": forge.RoleAdmin}, Base: l.Base, BaseCommit: strings.Repeat("0", 40),
	}
	bare.Issue.Number = max(1, l.Issue)
	agreeing, history := bare, l.Replay()
	if l.Foreign != nil {
		agreeing.Issue.IsPull = true
		agreeing.Issue.Pulls = []forge.Pull{{Number: l.Issue, Branch: l.Foreign.Branch, Head: strings.Repeat("3", 40), State: forge.PullOpen, Author: ann}}
	}
	history.Unpublished()
	agreeing.Branches = map[string]string{}
	for i, phase := range item.Phases() {
		if head := history.Work(phase).Published; head != "" && l.Foreign == nil {
			agreeing.Branches[l.Branch(phase)] = head
			agreeing.Issue.Pulls = append(agreeing.Issue.Pulls, forge.Pull{Number: 10 + i, Branch: l.Branch(phase), Head: head, State: forge.PullOpen})
		}
	}
	busy, closed := agreeing, agreeing
	busy.Busy, closed.Issue.Open = l.Lease != nil, false
	all := []item.Snapshot{bare, agreeing, busy, closed}
	for _, verb := range []string{"approve", "revise it", "resume", "review"} {
		told := agreeing
		told.Issue.Comments = []forge.Comment{{ID: "new", Body: "/andon " + verb, Author: ann, At: now}}
		all = append(all, told)
	}
	return all
}
