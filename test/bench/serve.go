package main

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"sync"
	"syscall"
	"time"

	"github.com/andon/andon/test/hub"
	"github.com/andon/andon/test/puppet"
	"github.com/andon/andon/test/rig"
)

// triageOnly keeps an issue to one call of the agent.
const triageOnly = "trigger: {on_open: triage}\n"

func serve(b *bench) error {
	table("`andon serve` with its default four workers and an App's token. Where webhooks are sent, polling is off, so that only they can have started the work. "+
		"The flood is 50 deliveries of each of 100 new issues, sent on a fixed schedule while those issues are triaged; each is timed from when it was due. "+
		"The idle repositories are one simulated repository under 100 names, each with its own mirror, measured over 70 s, which is three polls at the default pace.",
		"", "measured", "target")
	if err := errors.Join(b.webhookToAgent(), b.flood(), b.idleRepositories()); err != nil {
		return err
	}
	table("One issue from opened to done through the server, driven by webhooks, with a person who decides at once: the median of 3, "+
		"and then with latency as above. The counts take in the looks that Andon's own webhooks cause.",
		"", "API requests", "git pushes", "git fetches", "wall time", "100 ms on the API", "and on git")
	for _, r := range []route{allRoutes[0], allRoutes[3]} {
		var counts hub.Counts
		used, err := repeat(3, func() (u usage, err error) {
			u.wall, counts, err = r.throughServer(b, nearby)
			return u, err
		})
		if err != nil {
			return fmt.Errorf("%s: %w", r.name, err)
		}
		slow, _, first := r.throughServer(b, slowAPI)
		slower, _, second := r.throughServer(b, slowAll)
		if err := errors.Join(first, second); err != nil {
			return fmt.Errorf("%s: %w", r.name, err)
		}
		row(r.name, count(counts.Requests), count(counts.Pushes), count(counts.Fetches), duration(used.wall), duration(slow), duration(slower))
	}
	return nil
}

// serving runs do beside a server that has swept each of its repositories.
func (b *bench) serving(h hosted, repos []string, poll string, do func(*rig.Server) error) error {
	limits, err := h.configure(h.agent.Config(b.agent))
	if err != nil {
		return err
	}
	env := slices.Concat(h.site.Env(), h.env, []string{"GH_TOKEN=" + h.github.Hub.AppToken("andon", nil), "ANDON_WEBHOOK_SECRET=" + rig.WebhookSecret})
	s, err := rig.Serve(b.andon, env, append(repos, limits, "--poll="+poll)...)
	if err != nil {
		return err
	}
	err = until("the first sweeps", 100*time.Millisecond, func() (bool, error) {
		sweeps, err := s.Metric("andon_jobs_total", `kind="sweep"`, `result="ok"`)
		return int(sweeps) >= len(repos), err
	})
	if err == nil {
		err = do(s)
	}
	if code := s.End(syscall.SIGTERM); err != nil || code != 0 {
		return errors.Join(err, fmt.Errorf("the server exited with %d:\n%s", code, s.Log()))
	}
	return nil
}

// byWebhook is serving for one repository that is never polled.
func (b *bench) byWebhook(config string, do func(hosted, *rig.Server) error) error {
	return b.onGitHub(config, func(h hosted) error {
		return b.serving(h, []string{h.site.Flag()}, "1h", func(s *rig.Server) error { return do(h, s) })
	})
}

func until(what string, every time.Duration, done func() (bool, error)) error {
	for deadline := time.Now().Add(10 * time.Minute); time.Now().Before(deadline); time.Sleep(every) {
		if done, err := done(); done || err != nil {
			return err
		}
	}
	return fmt.Errorf("gave up waiting for %s", what)
}

func (h hosted) allAre(label string) (bool, error) {
	return !slices.ContainsFunc(h.github.Hub.Issues(), func(i *hub.Issue) bool { return !slices.Contains(i.Labels, label) }), nil
}

func (b *bench) webhookToAgent() error {
	return b.byWebhook(triageOnly, func(h hosted, s *rig.Server) error {
		const times = 11
		started := make(chan time.Time, times)
		h.agent.Script = func(puppet.Call) puppet.Act {
			started <- time.Now()
			return puppet.Act{}
		}
		used, err := repeat(times, func() (usage, error) {
			h.github.Hub.Events()
			_, err := h.github.As(rig.Maintainer).OpenIssue("Add a feature", "It should do the thing.")
			began := time.Now()
			if err = cmp.Or(err, s.Forward(h.github)); err == nil {
				err = until("triage", 20*time.Millisecond, func() (bool, error) { return h.allAre("andon:triaged") })
			}
			if err != nil {
				return usage{}, err
			}
			return usage{wall: (<-started).Sub(began)}, nil
		})
		if err == nil {
			row(fmt.Sprintf("webhook to agent start, median of %d", times), duration(used.wall), "under 1 s")
		}
		return err
	})
}

func (b *bench) flood() error {
	const issues, perSecond, seconds = 100, 500, 10
	return b.byWebhook(triageOnly, func(h hosted, s *rig.Server) error {
		for range issues {
			if _, err := h.github.As(rig.Maintainer).OpenIssue("Add a feature", "It should do the thing."); err != nil {
				return err
			}
		}
		events := h.github.Hub.Events()
		client := &http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: 200, MaxConnsPerHost: 200}}
		took, failures := make([]time.Duration, perSecond*seconds), make([]error, perSecond*seconds)
		var sending sync.WaitGroup
		began := time.Now()
		for i := range took {
			due := began.Add(time.Duration(i) * time.Second / perSecond)
			time.Sleep(time.Until(due))
			event := events[i*issues/len(took)]
			sending.Go(func() {
				failures[i] = s.Deliver(client, event.Name, event.Payload)
				took[i] = time.Since(due)
			})
		}
		sending.Wait()
		if err := cmp.Or(failures...); err != nil {
			return err
		}
		if err := until("every issue", 200*time.Millisecond, func() (bool, error) { return h.allAre("andon:triaged") }); err != nil {
			return err
		}
		slices.Sort(took)
		row(fmt.Sprintf("%d deliveries a second for %d s: answer at the 99th percentile", perSecond, seconds), duration(took[len(took)*99/100]), "under 50 ms")
		row(fmt.Sprintf("the same: calls of the agent, once all %d issues are triaged", issues), count(len(h.agent.Calls(""))), count(issues))
		return nil
	})
}

func (b *bench) idleRepositories() error {
	const repositories = 100
	return b.onGitHub("", func(h hosted) error {
		var repos []string
		for i := range repositories {
			h.github.Hub.Rename("acme", fmt.Sprint("project-", i))
			repos = append(repos, h.github.Hub.URL+"/"+h.github.Hub.FullName())
		}
		return b.serving(h, repos, "20s", func(s *rig.Server) error {
			h.github.Hub.ResetCounts()
			time.Sleep(70 * time.Second)
			if failed, err := s.Metric("andon_jobs_total", `result="error"`); failed > 0 || err != nil {
				return errors.Join(err, errors.New("a poll or a sweep failed"))
			}
			peak, err := highWaterMark(s.Cmd.Process.Pid)
			counts := h.github.Hub.Counts()
			row(fmt.Sprintf("%d idle repositories: peak memory, start-up included", repositories), memory(peak), "under 100 MB")
			row("the same: git fetches and GraphQL points in that time", count(counts.Fetches)+" and "+count(counts.Points), "")
			return err
		})
	})
}

func (r route) throughServer(b *bench, delay func(*hub.Hub)) (wall time.Duration, counts hub.Counts, err error) {
	err = b.byWebhook(oneCheck+r.config, func(h hosted, s *rig.Server) error {
		delay(h.github.Hub)
		h.github.Hub.ResetCounts()
		began := time.Now()
		issue, err := h.github.As(rig.Maintainer).OpenIssue("Add a feature", "It should do the thing.")
		if err != nil {
			return err
		}
		// On both routes the person decides once.
		gate, decided := "andon:review-approved", false
		if r.approves {
			gate = "andon:spec-in-review"
		}
		err = until("done", 5*time.Millisecond, func() (bool, error) {
			labels := h.github.Hub.Issue(issue).Labels
			if !decided && slices.Contains(labels, gate) {
				decided = true
				return false, r.decide(h.github)
			}
			return slices.Contains(labels, "andon:done"), s.Forward(h.github)
		})
		wall, counts = time.Since(began), h.github.Hub.Counts()
		return err
	})
	return wall, counts, err
}
