package faults

import (
	"strings"
	"testing"
	"time"

	"github.com/andon/andon/test/hub"
	"github.com/andon/andon/test/rig"
	"github.com/andon/andon/test/tools"
)

// site is a hosted repository into whose traffic faults can be put.
type site interface {
	rig.Hosted
	// intercept has hook see each request before and after it takes effect. If
	// it returns true, the answer is a 502. A nil hook ends that.
	intercept(hook func(request) (fail bool))
	// pass lets time go by on the forge's clock.
	pass(time.Duration)
}

// request is one API request, fetch or push.
type request struct {
	name        string
	write, done bool
}

// host is a forge that sites can be made on.
type host struct {
	name  string
	open  func(t *testing.T, files map[string]string) site
	lease time.Duration
}

var simulator = host{name: "simulator", lease: 15 * time.Minute, open: func(t *testing.T, files map[string]string) site {
	tools.Package(t, "@octokit/openapi")
	g, err := rig.NewGitHub(files)
	rig.Check(t, err)
	// No case then crosses midnight, when the day's budget starts afresh.
	now := g.Hub.Now()
	g.Hub.Advance(now.Truncate(24 * time.Hour).Add(25 * time.Hour).Sub(now))
	return simulated{g}
}}

// personal is the simulator under a person's token, with which Andon's own
// writes raise events.
var personal = host{name: "personal-token", lease: simulator.lease, open: func(t *testing.T, files map[string]string) site {
	s := simulator.open(t, files).(simulated)
	s.RunnerToken = s.Hub.PersonalToken(rig.Maintainer, nil)
	return s
}}

type simulated struct{ *rig.GitHub }

func (s simulated) pass(d time.Duration) { s.Hub.Advance(d) }

func (s simulated) intercept(hook func(request) bool) {
	s.Hub.SetHook(func(call hub.Call) *hub.Fault {
		name := string(call.Kind)
		if call.Kind == hub.API {
			name = strings.Replace(call.Name, "/repos/"+s.Hub.FullName(), "", 1)
		}
		if hook != nil && hook(request{name: name, write: call.Write, done: call.Done}) {
			return &hub.Fault{Status: 502}
		}
		return nil
	})
}
