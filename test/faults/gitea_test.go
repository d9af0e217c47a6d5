package faults

import (
	"flag"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	sdk "code.gitea.io/sdk/gitea"

	"github.com/andon/andon/internal/config"
	"github.com/andon/andon/internal/flow"
	"github.com/andon/andon/test/gitea"
	"github.com/andon/andon/test/rig"
	"github.com/andon/andon/test/tools"
)

// Gitea's clock cannot be moved, so its leases run out in earnest.
const giteaLease = 15 * time.Second

var wholeGitea = flag.Bool("whole-gitea", false, "put every fault at every request of the quick route on Gitea too")

func TestGitea(t *testing.T) {
	c := newCrowd(t)
	defer c.wait()
	server := gitea.Shared(t)
	h := host{name: "gitea", lease: giteaLease, open: func(t *testing.T, files map[string]string) site {
		g, err := rig.NewGitea(server, files)
		rig.Check(t, err)
		// The first sweep would make these.
		for _, label := range flow.Controls(config.Default()) {
			_, _, err := g.Root().CreateLabel(g.Owner, g.Name, sdk.CreateLabelOption{Name: label.Name, Color: "#" + label.Color})
			rig.Check(t, err)
		}
		g.Proxy()
		return proxied{g}
	}}
	// No lease need run out in a race, and a short one would on a crowded machine.
	c.run("race", func(t *testing.T) {
		tools.Slow(t, "it also runs on the simulator")
		race(t, host{name: h.name, open: h.open, lease: simulator.lease}, quick)
	})
	c.run("frozen", func(t *testing.T) { freezeDuring(t, h, quick, "implement#1") })
	byLeg := volleys(quick, baseline(t, h, quick), map[string]bool{})
	for i, all := range byLeg {
		if !*wholeGitea {
			byLeg[i] = sample(all)
		}
	}
	strikeRoute(c, h, quick, byLeg)
}

// sample is two kills and two volleys of 502s, a third of the way from each end.
func sample(all []volley) (chosen []volley) {
	for _, kills := range []bool{true, false} {
		kind := slices.DeleteFunc(slices.Clone(all), func(v volley) bool { return v[0].kills != kills })
		chosen = append(chosen, kind[len(kind)/3], kind[len(kind)*2/3])
	}
	return chosen
}

type proxied struct{ *rig.Gitea }

func (proxied) pass(d time.Duration) { time.Sleep(d) }

func (p proxied) intercept(hook func(request) bool) {
	around := func(done bool) func(gitea.Request) *gitea.Answer {
		return func(r gitea.Request) *gitea.Answer {
			name := r.Method + " " + strings.NewReplacer("/api/v1", "", "/repos/"+p.FullName(), "", "/"+p.FullName(), "").Replace(r.Path)
			if r.Push {
				name = "push"
			}
			if hook != nil && hook(request{name: name, write: r.Write(), done: done}) {
				return &gitea.Answer{Status: http.StatusBadGateway}
			}
			return nil
		}
	}
	p.Proxy().Hook(gitea.Hooks{Before: around(false), After: around(true)})
}
