package board

import (
	"context"
	"net/http/httptest"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/andon/andon/internal/board"
	"github.com/andon/andon/internal/flow"
	"github.com/andon/andon/internal/health"
	"github.com/andon/andon/internal/item"
	"github.com/andon/andon/internal/render"
)

// source is a line whose items a test moves by hand.
type source struct {
	*httptest.Server
	report health.Report

	mu      sync.Mutex
	repos   []board.Repo
	changed chan struct{}
}

func serve(t *testing.T, report health.Report, repos ...board.Repo) *source {
	s := &source{report: report, repos: repos, changed: make(chan struct{})}
	s.Server = httptest.NewServer(board.New(s))
	t.Cleanup(s.Close)
	return s
}

func (s *source) Repos() []board.Repo {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.repos
}

func (s *source) Health(context.Context, string) (health.Report, error) { return s.report, nil }

func (s *source) Changed() <-chan struct{} {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.changed
}

// put replaces the first repository's item of the same number.
func (s *source) put(fresh board.Item) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.repos = slices.Clone(s.repos)
	s.repos[0].Items = append(slices.DeleteFunc(slices.Clone(s.repos[0].Items), func(i board.Item) bool { return i.Issue == fresh.Issue }), fresh)
	close(s.changed)
	s.changed = make(chan struct{})
}

// issue makes an item. One with a lower number is older.
func issue(number int, title string, state flow.State, waitsOn flow.Party) board.Item {
	at := time.Now().Add(time.Duration(number-1000) * time.Minute)
	return board.Item{Status: render.Status{
		Issue: number, Title: title, State: state, WaitsOn: waitsOn, Why: "It is " + string(state) + ".",
		Ledger: item.Ledger{Journal: []item.Entry{{At: at, Signal: &item.Signal{Verb: item.Start, By: "ann"}}}},
	}}
}

func twoRepos(t *testing.T) *source {
	gate := issue(1, "Gate", flow.ReviewApproved, flow.Person)
	gate.PR, gate.PRURL, gate.Next = 11, "https://forge.example/acme/api/pull/11", &render.Next{Verb: item.Approve, Does: "merge it"}
	queued := issue(5, "Queued", flow.Implementing, flow.Andon)
	queued.Queued = true
	question := issue(1, "Question", flow.AwaitingInfo, flow.Person)
	question.Next, question.Ledger.Journal[0].At = &render.Next{Verb: item.Reply, Does: "answer them"}, time.Now()
	return serve(t, health.Report{},
		board.Repo{Name: "acme/api", URL: "https://forge.example/acme/api", LookedAt: time.Now(), Items: []board.Item{
			gate, issue(2, "Broken", "failed:verify", flow.Person), issue(3, "Coding", flow.Implementing, flow.Andon),
			issue(4, "Checking", flow.ReviewApproved, flow.CI), queued, issue(6, "Merged", flow.Done, flow.Nobody),
		}},
		board.Repo{Name: "notes", Flags: " --local --repo /src/notes", LookedAt: time.Now(), Items: []board.Item{question}})
}
