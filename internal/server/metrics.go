package server

import (
	"fmt"
	"io"
	"maps"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/andon/andon/internal/item"
)

// The format is written here because linking Prometheus' client adds 2 MB to
// every run of the program, most of which handle one idle event.

// family is one metric. Its series are keyed by their labels, as they are written.
type family map[string]float64

func labels(pairs ...string) string {
	escape := strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", `\n`)
	var written []string
	for pair := range slices.Chunk(pairs, 2) {
		written = append(written, pair[0]+`="`+escape.Replace(strings.ToValidUTF8(pair[1], "?"))+`"`)
	}
	return "{" + strings.Join(written, ",") + "}"
}

func (f family) write(w io.Writer, name, kind, help string) {
	fmt.Fprintf(w, "# HELP %s %s\n# TYPE %[1]s %[3]s\n", name, help, kind)
	for _, series := range slices.Sorted(maps.Keys(f)) {
		fmt.Fprintf(w, "%s%s %s\n", name, series, strconv.FormatFloat(f[series], 'f', -1, 64))
	}
}

// metrics counts what has happened since the start.
type metrics struct {
	mu                            sync.Mutex
	deliveries, jobs, calls, cost family
}

func newMetrics() *metrics {
	return &metrics{deliveries: family{}, jobs: family{}, calls: family{}, cost: family{}}
}

func (m *metrics) add(f family, amount float64, pairs ...string) {
	m.mu.Lock()
	defer m.mu.Unlock()
	f[labels(pairs...)] += amount
}

func (m *metrics) delivered(result string) { m.add(m.deliveries, 1, "result", result) }

func (m *metrics) ran(repo, kind string, err error) {
	result := "ok"
	if err != nil {
		result = "error"
	}
	m.add(m.jobs, 1, "repo", repo, "kind", kind, "result", result)
}

func (m *metrics) called(repo string, call item.Call) {
	m.add(m.calls, 1, "repo", repo, "stage", string(call.Stage), "outcome", string(call.Outcome))
	m.add(m.cost, call.CostUSD, "repo", repo, "stage", string(call.Stage))
}

func (m *metrics) forget(repo string) {
	m.mu.Lock()
	defer m.mu.Unlock()
	first := strings.TrimSuffix(labels("repo", repo), "}")
	for _, f := range []family{m.jobs, m.calls, m.cost} {
		maps.DeleteFunc(f, func(series string, _ float64) bool { return strings.HasPrefix(series, first) })
	}
}

func (m *metrics) String() string {
	m.mu.Lock()
	defer m.mu.Unlock()
	var page strings.Builder
	m.deliveries.write(&page, "andon_webhooks_total", "counter", "Webhook deliveries, by what became of them.")
	m.jobs.write(&page, "andon_jobs_total", "counter", "Polls, sweeps, upkeep and looks at an item.")
	m.calls.write(&page, "andon_agent_calls_total", "counter", "Agent calls that this server has made.")
	m.cost.write(&page, "andon_spent_usd_total", "counter", "What this server's agent calls have cost, in US dollars.")
	return page.String()
}

// scrape adds how things stand now to the counts.
func (s *server) scrape(w http.ResponseWriter, _ *http.Request) {
	items, queued, healthy, looked := family{}, family{}, family{}, family{}
	for _, repo := range s.Repos() {
		own := labels("repo", repo.Name)
		queued[own], healthy[own] = 0, 0
		if repo.Fault == "" {
			healthy[own] = 1
		}
		if !repo.LookedAt.IsZero() {
			looked[own] = float64(repo.LookedAt.Unix())
		}
		for _, it := range repo.Items {
			if inHand(it.Status) {
				items[labels("repo", repo.Name, "state", string(it.State), "waits_on", string(it.WaitsOn))]++
			}
			if it.Queued {
				queued[own]++
			}
		}
	}
	w.Header().Set("Content-Type", "text/plain; version=0.0.4; charset=utf-8")
	fmt.Fprint(w, s.metrics)
	family{"": float64(s.queue.workers)}.write(w, "andon_workers", "gauge", "How many items may have an agent or a check running at once.")
	family{"": float64(s.queue.busy())}.write(w, "andon_workers_busy", "gauge", "How many workers are taken.")
	items.write(w, "andon_items", "gauge", "Items in hand.")
	queued.write(w, "andon_items_queued", "gauge", "Items that wait for a worker.")
	healthy.write(w, "andon_repository_healthy", "gauge", "1 if nothing in the repository is failing.")
	looked.write(w, "andon_repository_looked_timestamp_seconds", "gauge", "When the repository was last read.")
}
