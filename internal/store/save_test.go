package store_test

import (
	"errors"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/andon/andon/internal/item"
	"github.com/andon/andon/internal/store"
)

func equal[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

func is(t *testing.T, err, want error) {
	t.Helper()
	if !errors.Is(err, want) {
		t.Errorf("error = %v, want %v", err, want)
	}
}

func dropsRequest(w http.ResponseWriter, _ func(http.ResponseWriter)) {
	w.WriteHeader(http.StatusBadGateway)
}

func dropsAnswer(w http.ResponseWriter, forward func(http.ResponseWriter)) {
	forward(httptest.NewRecorder())
	w.WriteHeader(http.StatusBadGateway)
}

// landsLate gives up on a push, which then takes effect just ahead of the next.
func landsLate() []gateway {
	late := make(chan func(http.ResponseWriter), 1)
	return []gateway{
		func(w http.ResponseWriter, forward func(http.ResponseWriter)) {
			late <- forward
			w.WriteHeader(http.StatusBadGateway)
		},
		func(w http.ResponseWriter, forward func(http.ResponseWriter)) {
			(<-late)(httptest.NewRecorder())
			forward(w)
		},
	}
}

func TestAnAmbiguousPushCountsOnce(t *testing.T) {
	for name, gateways := range map[string][]gateway{
		"the request is lost": {dropsRequest}, "the answer is lost": {dropsAnswer},
		"both in turn": {dropsRequest, dropsAnswer}, "it lands late": landsLate(),
	} {
		t.Run(name, func(t *testing.T) {
			r := newRemote(t)
			m := r.machine()
			commit := m.commit(r.base, "new.txt", "new")
			update := publishing(started(1).With(reserved(2), wrote(commit, r.base)), "", commit)
			r.interpose(gateways...)
			v, err := m.Save(t.Context(), m.view(1), update)
			is(t, err, nil)
			equal(t, "the view", []string{v.Version(1), v.Branch(branch)}, []string{r.git("rev-parse", live), commit})
			equal(t, "ledger commits", r.git("rev-list", "--count", live), "1")
			equal(t, "spent", m.view(1).Shared.Spent[item.Day(today)], 2)
		})
	}
}

func TestALostPushIsFoundUnderALaterOne(t *testing.T) {
	r := newRemote(t)
	m, other := r.machine(), r.machine()
	r.interpose(func(w http.ResponseWriter, forward func(http.ResponseWriter)) {
		dropsAnswer(w, forward)
		other.put(store.Update{Ledger: started(1).With(said("later"))})
	})
	v, err := m.Save(t.Context(), m.view(1), store.Update{Ledger: started(1)})
	is(t, err, nil)
	equal(t, "entries in the view", len(v.Issue(1).Ledger.Journal), 2)
}

// Without the nonce the two commits would be one, and both runs would win.
func TestOneOfManyEqualUpdatesWins(t *testing.T) {
	r := newRemote(t)
	errs := make([]error, 6)
	var saves []func()
	for i := range errs {
		m := r.machine()
		v := m.view(1)
		saves = append(saves, func() { _, errs[i] = m.Save(t.Context(), v, store.Update{Ledger: started(1)}) })
	}
	together(saves)
	won := 0
	for _, err := range errs {
		if err == nil {
			won++
		} else {
			is(t, err, store.ErrStale)
		}
	}
	equal(t, "winners", won, 1)
}

func together(jobs []func()) {
	var running sync.WaitGroup
	for _, job := range jobs {
		running.Go(job)
	}
	running.Wait()
}

func TestAStaleBranchFailsTheWholePush(t *testing.T) {
	for name, meddle := range map[string]func(r *remote){
		// Ours descends from the base, so a plain push would go through.
		"rewound": func(r *remote) { r.git("branch", "--force", branch, r.base) },
		"deleted": func(r *remote) { r.git("branch", "--delete", "--force", branch) },
		"added to": func(r *remote) {
			r.git("branch", "--force", branch, r.git("commit-tree", "-m", "Theirs", "-p", branch, branch+"^{tree}"))
		},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRemote(t)
			m := r.machine()
			first := m.commit(r.base, "new.txt", "first")
			v := m.put(publishing(started(1).With(wrote(first, r.base)), "", first))
			second := m.commit(first, "new.txt", "second")
			meddle(r)
			before := r.refs()
			v, err := m.Save(t.Context(), v, publishing(v.Issue(1).Ledger.With(reserved(1), wrote(second, r.base)), first, second))
			is(t, err, store.ErrStale)
			equal(t, "refs", r.refs(), before)
			equal(t, "the branch in the view", v.Branch(branch), r.git("for-each-ref", "--format=%(objectname)", "refs/heads/"+branch))
		})
	}
}

func TestAStaleLedgerPublishesNothing(t *testing.T) {
	r := newRemote(t)
	m := r.machine()
	v := m.put(store.Update{Ledger: started(1)})
	commit := m.commit(r.base, "new.txt", "new")
	r.machine().put(store.Update{Ledger: started(1).With(said("taken over"))})
	before := r.refs()
	_, err := m.Save(t.Context(), v, publishing(started(1).With(reserved(1), wrote(commit, r.base)), "", commit))
	is(t, err, store.ErrStale)
	equal(t, "refs", r.refs(), before)
}

func TestIssuesReserveFromOneBudget(t *testing.T) {
	r := newRemote(t)
	const issues, budget = 6, 4
	var saves []func()
	for issue := 1; issue <= issues; issue++ {
		m := r.machine()
		v := m.view(issue)
		saves = append(saves, func() {
			fits := func(s store.Shared) bool { return s.Spent[item.Day(today)] <= budget }
			if _, err := m.Save(t.Context(), v, store.Update{Ledger: started(issue).With(reserved(1)), Fits: fits}); err != nil {
				is(t, err, store.ErrStale)
			}
		})
	}
	together(saves)
	v := r.machine().view(0)
	equal(t, "issues that reserved", len(v.Live()), budget)
	equal(t, "spent", v.Shared.Spent[item.Day(today)], budget)
}

func TestLedgerCommitsHoldNoCode(t *testing.T) {
	r := newRemote(t)
	m := r.machine()
	commit := m.commit(r.base, ".github/workflows/ci.yml", "on: push")
	working := started(1).With(reserved(1), wrote(commit, r.base))
	for _, update := range []store.Update{
		{Ledger: working}, {Ledger: working, Archive: true}, {Ledger: working.With(said("again"))}, publishing(working, "", commit),
	} {
		m.put(update)
	}
	equal(t, "commits that the branches lack", r.git("rev-list", "--glob=refs/andon", "--not", "--branches"), r.git("rev-list", "--glob=refs/andon"))
	files := map[string]bool{}
	for path := range strings.FieldsSeq(r.git("log", "--glob=refs/andon", "--format=", "--name-only")) {
		files[path] = true
	}
	equal(t, "files", files, map[string]bool{
		"ledger.json": true, "work.bundle": true, "0/1/ledger.json": true, "0/1/work.bundle": true, "shared.json": true,
	})
}
