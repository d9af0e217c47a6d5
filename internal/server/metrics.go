package server

import (
	"net/http"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"github.com/andon/andon/internal/item"
)

// metrics counts what happens, and reads how things stand when it is scraped.
type metrics struct {
	server   *server
	registry *prometheus.Registry

	deliveries, runs, calls, cost *prometheus.CounterVec

	workers, busy, items, queued, healthy, looked *prometheus.Desc
}

func newMetrics(s *server) *metrics {
	m := &metrics{server: s, registry: prometheus.NewRegistry()}
	counter := func(name, help string, labels ...string) *prometheus.CounterVec {
		vector := prometheus.NewCounterVec(prometheus.CounterOpts{Name: name, Help: help}, labels)
		m.registry.MustRegister(vector)
		return vector
	}
	gauge := func(name, help string, labels ...string) *prometheus.Desc {
		return prometheus.NewDesc(name, help, labels, nil)
	}
	m.deliveries = counter("andon_webhooks_total", "Webhook deliveries, by what became of them.", "result")
	m.runs = counter("andon_jobs_total", "Polls, sweeps, upkeep and looks at an item.", "repo", "kind", "result")
	m.calls = counter("andon_agent_calls_total", "Agent calls that this server has made.", "repo", "stage", "outcome")
	m.cost = counter("andon_spent_usd_total", "What those calls cost, in US dollars.", "repo", "stage")
	m.workers = gauge("andon_workers", "How many items may have an agent or a check running at once.")
	m.busy = gauge("andon_workers_busy", "How many of those workers are taken.")
	m.items = gauge("andon_items", "Items in hand.", "repo", "state", "waits_on")
	m.queued = gauge("andon_items_queued", "Items that wait for a worker.", "repo")
	m.healthy = gauge("andon_repository_healthy", "1 if nothing in the repository is failing.", "repo")
	m.looked = gauge("andon_repository_looked_timestamp_seconds", "When the repository was last read.", "repo")
	m.registry.MustRegister(m, collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	return m
}

func (m *metrics) handler() http.Handler {
	return promhttp.HandlerFor(m.registry, promhttp.HandlerOpts{})
}

func (m *metrics) delivered(result string) { m.deliveries.WithLabelValues(result).Inc() }

func (m *metrics) ran(repo, kind string, err error) {
	result := "ok"
	if err != nil {
		result = "error"
	}
	m.runs.WithLabelValues(repo, kind, result).Inc()
}

func (m *metrics) called(repo string, call item.Call) {
	m.calls.WithLabelValues(repo, string(call.Stage), string(call.Outcome)).Inc()
	m.cost.WithLabelValues(repo, string(call.Stage)).Add(max(call.CostUSD, 0))
}

func (m *metrics) forget(repo string) {
	for _, vector := range []*prometheus.CounterVec{m.runs, m.calls, m.cost} {
		vector.DeletePartialMatch(prometheus.Labels{"repo": repo})
	}
}

// Describe is part of prometheus.Collector.
func (m *metrics) Describe(out chan<- *prometheus.Desc) {
	for _, desc := range []*prometheus.Desc{m.workers, m.busy, m.items, m.queued, m.healthy, m.looked} {
		out <- desc
	}
}

// Collect is part of prometheus.Collector.
func (m *metrics) Collect(out chan<- prometheus.Metric) {
	gauge := func(desc *prometheus.Desc, value int64, labels ...string) {
		out <- prometheus.MustNewConstMetric(desc, prometheus.GaugeValue, float64(value), labels...)
	}
	gauge(m.workers, int64(m.server.queue.workers))
	gauge(m.busy, int64(m.server.queue.busy()))
	for _, repo := range m.server.Repos() {
		var queued, healthy int64
		states := map[[2]string]int64{}
		for _, it := range repo.Items {
			if inHand(it.Status) {
				states[[2]string{string(it.State), string(it.WaitsOn)}]++
			}
			if it.Queued {
				queued++
			}
		}
		for state, count := range states {
			gauge(m.items, count, repo.Name, state[0], state[1])
		}
		if repo.Fault == "" {
			healthy = 1
		}
		gauge(m.queued, queued, repo.Name)
		gauge(m.healthy, healthy, repo.Name)
		if !repo.LookedAt.IsZero() {
			gauge(m.looked, repo.LookedAt.Unix(), repo.Name)
		}
	}
}
