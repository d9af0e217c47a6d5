package main

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/andon/andon/test/hub"
	"github.com/andon/andon/test/puppet"
	"github.com/andon/andon/test/rig"
)

// route is a way from opened to done, and what it takes the system that it comes from.
type route struct {
	name, triage, config string
	// approves means that the person approves each pull request, and does not merge it.
	approves bool
	baseline []string
}

var allRoutes = []route{
	{name: "quick", triage: "quick", baseline: []string{"Shopfloor, quick", "", "22", "", "50", "", "", "6", "", "", "", ""}},
	{name: "medium", triage: "medium", baseline: []string{"Shopfloor, medium", "", "32", "", "65", "", "", "7", "", "", "", ""}},
	{name: "large", triage: "large", baseline: []string{"Shopfloor, large", "", "42", "", "81", "", "", "8", "", "", "", ""}},
	{
		name: "Kiln's flow", triage: "quick", approves: true,
		config:   "routes: {quick: [spec], medium: [spec], large: [spec]}\ngates: {spec: approve, implementation: auto}\n",
		baseline: []string{"Kiln", "", "19", "", "54", "", "", "4", "4.6 s", "9.9 s", "", ""},
	},
}

const latency = 100 * time.Millisecond

func nearby(*hub.Hub)    {}
func slowAll(h *hub.Hub) { h.SetLatency(latency) }

func slowAPI(h *hub.Hub) {
	h.SetHook(func(call hub.Call) *hub.Fault {
		if call.Kind == hub.API && !call.Done {
			time.Sleep(latency)
		}
		return nil
	})
}

// journey is what one issue took.
type journey struct {
	usage
	hub.Counts
	decisions, runs, working, calls int
}

func routes(b *bench) error {
	table("One issue on a fresh repository, through `andon action` with the default token and an empty disk for each run. "+
		"A run is counted for every event that the sample workflow listens for, even if its `if` would start no runner. "+
		"Wall time is the sum of the runs, without a runner's start or the Action's build: the median of 3; then once with 100 ms added to each API request, as for Kiln's figure; and once with it added to each of git's HTTP requests too. "+
		"Shopfloor's requests were counted in its own scenario harness and are a floor, and its runs are derived from its events. Kiln's figures are its best case, measured under Node 20 on two loaded cores.",
		"", "human decisions", "workflow runs", "that did work", "API requests", "git pushes", "git fetches", "agent calls", "wall time", "100 ms on the API", "and on git", "peak memory")
	for _, r := range allRoutes {
		var j journey
		used, err := repeat(3, func() (_ usage, err error) {
			j, err = r.travel(b, nearby)
			return j.usage, err
		})
		if err != nil {
			return fmt.Errorf("%s: %w", r.name, err)
		}
		slow, first := r.travel(b, slowAPI)
		slower, second := r.travel(b, slowAll)
		if err := errors.Join(first, second); err != nil {
			return fmt.Errorf("%s: %w", r.name, err)
		}
		row("**Andon, "+r.name+"**", count(j.decisions), count(j.runs), count(j.working), count(j.Requests), count(j.Pushes), count(j.Fetches), count(j.calls),
			duration(used.wall), duration(slow.wall), duration(slower.wall), memory(used.peak))
		row(r.baseline...)
	}
	return nil
}

func (r route) travel(b *bench, delay func(*hub.Hub)) (j journey, err error) {
	err = b.onGitHub(oneCheck+r.config, func(h hosted) error {
		h.agent.Queue("triage", puppet.Act{Answer: puppet.Triage(r.triage)})
		delay(h.github.Hub)
		issue, err := h.github.As(rig.Maintainer).OpenIssue("Add a feature", "It should do the thing.")
		if err != nil {
			return err
		}
		// No route has more gates than this.
		for j.decisions <= 3 {
			if err := j.deliver(h); err != nil {
				return err
			}
			if slices.Contains(h.github.Hub.Issue(issue).Labels, "andon:done") {
				j.Counts, j.calls = h.github.Hub.Counts(), len(h.agent.Calls(""))
				return nil
			}
			if err := r.decide(h.github); err != nil {
				return err
			}
			j.decisions++
		}
		return fmt.Errorf("the issue is not done, but %v", h.github.Hub.Issue(issue).Labels)
	})
	return j, err
}

func (j *journey) deliver(h hosted) error {
	for events := h.github.Events(); len(events) > 0; events = append(events[1:], h.github.Events()...) {
		run, used, err := h.handle(events[0])
		if err != nil {
			return err
		}
		j.add(used)
		if j.runs++; run.Outputs["executed"] == "true" {
			j.working++
		}
	}
	return nil
}

// decide says yes to the pull request that is ready.
func (r route) decide(site *rig.GitHub) error {
	pulls, err := site.Pulls()
	at := slices.IndexFunc(pulls, func(p rig.Pull) bool { return p.State == "open" })
	switch {
	case err != nil:
		return err
	case at < 0:
		return errors.New("the issue is not done, and no pull request is ready")
	case r.approves:
		return site.As(rig.Maintainer).Review(pulls[at].Number, "approve", "")
	}
	return site.As(rig.Maintainer).Merge(pulls[at].Number)
}

func idle(b *bench) error {
	const times = 51
	table(fmt.Sprintf("`andon action` for a plain comment on an issue that Andon has no part in; the median of %d. ", times)+
		"The sample workflow's `if` starts no runner for this event at all. The baselines were measured under Node 20 on two loaded cores.",
		"", "time", "peak memory", "API requests and git calls")
	return b.onGitHub("", func(h hosted) error {
		person := h.github.As("stranger")
		issue, err := person.OpenIssue("A question", "")
		h.github.Events()
		if err := errors.Join(err, person.Comment(issue, "Any news?")); err != nil {
			return err
		}
		event := h.github.Events()[0]
		used, err := repeat(times, func() (usage, error) {
			_, used, err := h.handle(event)
			return used, err
		})
		if err != nil {
			return err
		}
		row("**Andon**", duration(used.wall), memory(used.peak), count(len(h.github.Hub.Calls())))
		row("Shopfloor", "189 ms", "87 MiB", "")
		row("Kiln", "202 ms", "90 MiB", "")
		return nil
	})
}
