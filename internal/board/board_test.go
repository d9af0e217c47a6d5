package board

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/andon/andon/internal/config"
	"github.com/andon/andon/internal/flow"
	"github.com/andon/andon/internal/health"
	"github.com/andon/andon/internal/item"
	"github.com/andon/andon/internal/render"
)

type fixed []Repo

func (f fixed) Repos() []Repo          { return f }
func (fixed) Changed() <-chan struct{} { return nil }

func (fixed) Health(context.Context, string) (health.Report, error) {
	return health.Report{}, errors.New("the forge is down")
}

func get(handler http.Handler, path string) *httptest.ResponseRecorder {
	response := httptest.NewRecorder()
	handler.ServeHTTP(response, httptest.NewRequest(http.MethodGet, path, nil))
	return response
}

// busy is ten repositories of a hundred items, a quarter in each lane.
func busy() fixed {
	var journal []item.Entry
	for id := range 20 {
		journal = append(journal, item.Entry{At: time.Now(), Call: &item.Call{ID: id, Stage: config.StageReview, Outcome: item.Answered, Review: &item.Review{}}})
	}
	repos := make(fixed, 10)
	for r := range repos {
		repos[r] = Repo{Name: fmt.Sprint("acme/service-", r), LookedAt: time.Now()}
		for n := range 100 {
			repos[r].Items = append(repos[r].Items, Item{Status: render.Status{
				Issue: n + 1, Title: "Retry an upload that times out", URL: "https://forge.example/issue", State: flow.InReview,
				WaitsOn: []flow.Party{flow.Person, flow.Andon, flow.CI, flow.Nobody}[n%4], Why: "This issue's budget (`budget.issue_usd`) is used up.",
				Next: &render.Next{Verb: item.Resume, Does: "allow more"}, Ledger: item.Ledger{Journal: journal},
			}})
		}
	}
	return repos
}

func TestEveryPageSaysWhatThereIsToSay(t *testing.T) {
	read := time.Now()
	for _, c := range []struct {
		source fixed
		path   string
		status int
		want   string
	}{
		{nil, "/", 200, "No repository is served yet"},
		{nil, "/health", 200, "No repository is served yet"},
		{fixed{{Name: "a"}}, "/", 200, "Repositories still to read: 1."},
		{fixed{{Name: "a", LookedAt: read, Flags: " --local"}}, "/", 200, `andon new "What you want changed" --local`},
		{fixed{{Name: "a", LookedAt: read, URL: "https://forge.example/a"}}, "/", 200, `Open an issue in <a href="https://forge.example/a">`},
		{fixed{{Name: "a", Fault: "the token has expired"}}, "/", 200, "the token has expired"},
		{fixed{{Name: "a"}}, "/health", 503, "the forge is down"},
		{fixed{{Name: "a"}}, "/health?repo=b", 404, "no such repository"},
		{fixed{{Name: "a"}}, "/item/7?repo=a", 404, "<code>andon status N</code>"},
		{fixed{{Name: "a", Items: []Item{{}}}}, "/item/0?repo=a", 200, "Nothing has happened yet."},
		{nil, "/elsewhere", 404, "no such page"},
		{nil, "/assets/", 404, "no such page"},
		{nil, "/lamp/stopped", 200, `<svg xmlns=`},
	} {
		response := get(New(c.source), c.path)
		if response.Code != c.status || !strings.Contains(response.Body.String(), c.want) {
			t.Errorf("%s of %v is %d and should be %d with %q:\n%s", c.path, c.source, response.Code, c.status, c.want, response.Body)
		}
		header := response.Header()
		if csp := header.Get("Content-Security-Policy"); !strings.Contains(csp, "default-src 'none'") || !strings.Contains(csp, "frame-ancestors 'none'") ||
			strings.Contains(csp, "unsafe") || header.Get("X-Content-Type-Options") != "nosniff" || header.Get("Referrer-Policy") != "no-referrer" {
			t.Errorf("%s has the headers %v", c.path, header)
		}
	}
}

func TestAFullLaneLeadsToAllItsCards(t *testing.T) {
	handler := New(busy())
	page := get(handler, "/?q=upload").Body.String()
	if cards := strings.Count(page, `class="card `); cards != 3*maxInHand+maxDone || !strings.Contains(page, `href="/?lane=waiting&amp;q=upload">Show all 250`) {
		t.Errorf("the board has %d cards, or no way to the rest", cards)
	}
	if cards := strings.Count(get(handler, "/?lane=waiting&q=upload").Body.String(), `class="card waiting"`); cards != 250 {
		t.Errorf("the lane has %d cards", cards)
	}
}

func TestARunningCallCostsWhatItHasSpent(t *testing.T) {
	ledger := item.Ledger{Lease: &item.Lease{FirstCall: 2}, Journal: []item.Entry{
		{Call: &item.Call{ID: 1, Stage: config.StageImplement, ReservedUSD: 3}},
		{Call: &item.Call{ID: 2, Stage: config.StageImplement, ReservedUSD: 10}},
	}}
	running := Item{StepUSD: 0.5, Status: render.Status{Issue: 1, WaitsOn: flow.Andon, Ledger: ledger, CostUSD: ledger.Spent()}}
	page := get(New(fixed{{Name: "a", Items: []Item{running}}}), "/item/1?repo=a").Body.String()
	// The first call was lost with its process, and counts in full.
	for _, want := range []string{"$3.50", "never reported back", "at work"} {
		if !strings.Contains(page, want) {
			t.Errorf("the page lacks %q", want)
		}
	}
}

func TestProse(t *testing.T) {
	for text, want := range map[string][]piece{
		"Raise `max_turns`.": {{Text: "Raise "}, {Text: "max_turns", Code: true}, {Text: "."}},
		"a ` b":              {{Text: "a ` b"}},
		"`a\nb`":             {{Text: "`"}, {Text: "a\nb`"}},
	} {
		if diff := cmp.Diff(want, prose(text)); diff != "" {
			t.Errorf("%q: %s", text, diff)
		}
	}
}

func BenchmarkThousandItems(b *testing.B) {
	handler := New(busy())
	for name, path := range map[string]string{"board": "/", "filtered": "/?q=upload", "whole lane": "/?lane=your-turn", "item": "/item/1?repo=acme/service-0"} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				if response := get(handler, path); response.Code != http.StatusOK {
					b.Fatal(response.Body)
				}
			}
		})
	}
}
