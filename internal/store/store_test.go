package store_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/andon/andon/internal/item"
	"github.com/andon/andon/internal/store"
	"github.com/andon/andon/test/rig"
)

// restored is new.txt in a commit, as a run on an empty disk finds it.
func (r *remote) restored(commit string) string {
	m := r.machine()
	check(m.Restore(r.t.Context(), m.view(1).Issue(1)))
	return string(must(m.mirror.Read(r.t.Context(), commit+":new.txt"))[0])
}

func TestUnpublishedWorkSurvivesAnEmptyDisk(t *testing.T) {
	r := newRemote(t)
	m := r.machine()
	commit := m.commit(r.base, "new.txt", "paid for")
	working := started(1).With(wrote(commit, r.base))
	m.put(store.Update{Ledger: working})
	if _, err := rig.Git(r.dir, "cat-file", "-e", commit); err == nil {
		t.Error("the commit itself was pushed")
	}
	equal(t, "the work", r.restored(commit), "paid for")

	// None of these machines ever has the commit.
	for _, update := range []store.Update{
		{Ledger: working.With(said("kept"))}, {Ledger: working, Archive: true},
		{Ledger: working.With(said("archived again")), Archive: true}, {Ledger: working.With(said("revived"))},
	} {
		r.machine().put(update)
		equal(t, "the work", r.restored(commit), "paid for")
	}

	m.put(publishing(working, "", commit))
	equal(t, "files once it is published", r.git("ls-tree", "--name-only", live), "ledger.json")
}

func TestWorkOnADeletedBranchIsRestored(t *testing.T) {
	r := newRemote(t)
	m := r.machine()
	first := m.commit(r.base, "new.txt", "first")
	v := m.put(publishing(started(1).With(wrote(first, r.base)), "", first))
	second := m.commit(first, "new.txt", "second")
	m.put(store.Update{Ledger: v.Issue(1).Ledger.With(wrote(second, r.base))})
	r.git("branch", "--delete", "--force", branch)
	equal(t, "the work", r.restored(second), "second")
}

func TestArchiveAndRevival(t *testing.T) {
	r := newRemote(t)
	issues := []int{1, 2, 101}
	var archiving []func()
	for _, issue := range issues {
		m := r.machine()
		v := m.put(store.Update{Ledger: started(issue).With(reserved(1))})
		archiving = append(archiving, func() {
			_, err := m.Save(t.Context(), v, store.Update{Ledger: v.Issue(issue).Ledger, Archive: true})
			is(t, err, nil)
		})
	}
	together(archiving)
	equal(t, "refs", r.git("for-each-ref", "--format=%(refname)", "refs/andon"), archive+"\n"+shared)
	m := r.machine()
	for _, issue := range issues {
		stored := m.view(issue).Issue(issue)
		equal(t, "archived", stored.Archived, true)
		equal(t, "the ledger", stored.Ledger, started(issue).With(reserved(1)))
	}
	equal(t, "an issue that was never started", m.view(3).Issue(3).Ledger.Started(), false)

	revived := started(1).With(reserved(1), said("reopened"))
	m.put(store.Update{Ledger: revived})
	v := r.machine().view(1)
	equal(t, "archived", v.Issue(1).Archived, false)
	equal(t, "the ledger", v.Issue(1).Ledger, revived)
	equal(t, "spent", v.Shared.Spent[item.Day(today)], 3)
}

// An issue has no live ref before it starts, and none again once it is archived.
func TestAStaleViewCannotHideTheArchivedLedger(t *testing.T) {
	r := newRemote(t)
	slow, quick := r.machine(), r.machine()
	v := must(slow.Fetch(t.Context(), store.Scope{Issue: 1}))
	finished := started(1).With(reserved(1), said("finished"))
	quick.put(store.Update{Ledger: finished})
	quick.put(store.Update{Ledger: finished, Archive: true})

	_, err := slow.Save(t.Context(), v, store.Update{Ledger: started(1).With(reserved(1))})
	is(t, err, store.ErrStale)
	equal(t, "the ledger", quick.view(1).Issue(1).Ledger, finished)
}

func TestAStaleViewCannotOverwriteTheArchivedLedger(t *testing.T) {
	r := newRemote(t)
	slow, quick := r.machine(), r.machine()
	v := slow.put(store.Update{Ledger: started(1), Archive: true})
	later := started(1).With(reserved(1))
	quick.put(store.Update{Ledger: later, Archive: true})

	_, err := slow.Save(t.Context(), v, store.Update{Ledger: started(1).With(said("stale")), Archive: true})
	is(t, err, store.ErrStale)
	equal(t, "the ledger", quick.view(1).Issue(1).Ledger, later)
}

func TestANewerFormatIsNamed(t *testing.T) {
	r := newRemote(t)
	m := r.machine()
	newer := fmt.Appendf(nil, `{"format": %d, "journal": "reshaped"}`, item.Format+1)
	names := func(err error) bool {
		_, ok := errors.AsType[*item.NewerFormatError](err)
		return ok && strings.Contains(err.Error(), "upgrade Andon") && !errors.Is(err, item.ErrDamaged)
	}
	m.overwrite(live, "ledger.json", newer)
	if err := m.view(1).Issue(1).Unreadable; !names(err) {
		t.Errorf("the ledger: %v", err)
	}
	m.overwrite(shared, "shared.json", newer)
	if _, err := m.Fetch(t.Context(), store.Scope{}); !names(err) {
		t.Errorf("the shared ref: %v", err)
	}
}

func TestADamagedLedgerCanBeReplaced(t *testing.T) {
	badBase := started(1)
	badBase.Base = "no such:name"
	for name, content := range map[string][]byte{
		"missing": nil, "empty": {}, "cut short": must(json.Marshal(started(1)))[:40],
		"another issue's": must(json.Marshal(started(2))), "a base that git would refuse": must(json.Marshal(badBase)),
		"an option for a commit": must(json.Marshal(started(1).With(wrote("--all", "--all")))),
	} {
		t.Run(name, func(t *testing.T) {
			m := newRemote(t).machine()
			m.put(store.Update{Ledger: started(1)})
			m.overwrite(live, "ledger.json", content)
			is(t, m.view(1).Issue(1).Unreadable, item.ErrDamaged)
			m.put(store.Update{Ledger: started(1)})
			equal(t, "the ledger", m.view(1).Issue(1).Ledger, started(1))
		})
	}
}

func TestADamagedBundleIsReported(t *testing.T) {
	for name, content := range map[string][]byte{"missing": nil, "not a bundle": []byte("nonsense")} {
		t.Run(name, func(t *testing.T) {
			r := newRemote(t)
			m := r.machine()
			m.put(store.Update{Ledger: started(1).With(wrote(m.commit(r.base, "new.txt", "new"), r.base))})
			m.overwrite(live, "work.bundle", content)
			m = r.machine()
			is(t, m.Restore(t.Context(), m.view(1).Issue(1)), item.ErrDamaged)
		})
	}
}

func TestDamagedSharedDataStopsNothing(t *testing.T) {
	m := newRemote(t).machine()
	m.overwrite(shared, "shared.json", []byte("nonsense"))
	m.put(store.Update{Ledger: started(1).With(reserved(1))})
	equal(t, "spent", m.view(1).Shared.Spent[item.Day(today)], 1)
}
