package faults

import (
	"errors"
	"slices"
	"testing"

	"github.com/andon/andon/test/puppet"
	"github.com/andon/andon/test/rig"
)

// route is one way through the line.
type route struct {
	name string
	// config is laid over the configuration that all routes share.
	config string
	// script has the calls of each role, in order. Later ones succeed.
	script map[string][]puppet.Act
	legs   []leg
}

// leg is something that a person does, and all that Andon then does by itself.
type leg struct {
	name string
	act  func(rig.Hosted) error
	// state is the one that the issue waits in afterwards.
	state string
}

func routes() []route { return []route{quick, repaired, large} }

// someRoutes is every route, or with -short only this one.
func someRoutes(short route) []route {
	if testing.Short() {
		return []route{short}
	}
	return routes()
}

// passedOver reports whether -short leaves out the nth of many cases of one kind.
func passedOver(n, every int) bool { return testing.Short() && n%every != 0 }

var quick = route{
	name: "quick",
	legs: []leg{{"open", open, "review-approved"}, {"merge", merge, "done"}},
}

var repaired = route{
	name: "repaired",
	script: map[string][]puppet.Act{
		"implement": {
			{Shell: "echo broken >feature.txt"},
			{Shell: "echo feature >feature.txt"},
			{Shell: "echo mended >>feature.txt", Answer: `{"title": "fix: mend the line", "summary": "Mended."}`},
		},
		"review/bugs": {{Answer: finding}},
	},
	legs: []leg{{"open", open, "review-approved"}, {"approve", approve, "done"}},
}

var large = route{
	name:   "large",
	script: map[string][]puppet.Act{"triage": {{Answer: puppet.Triage("large")}}},
	legs: []leg{
		{"open", open, "spec-in-review"},
		{"merge-spec", merge, "plan-in-review"},
		{"approve-plan", approve, "review-approved"},
		{"merge", merge, "done"},
	},
}

const finding = `{"summary": "One bug.", "findings": [{"path": "feature.txt", "line": 1, "title": "The line is wrong", "severity": "major", "confidence": 90}]}`

// project is the first commit. The budget has room for a lost reservation on every leg.
func project() map[string]string {
	return map[string]string{
		"README.md": "A project.\n",
		"check.sh":  "! grep -s broken feature.txt\n",
		".andon/config.yml": `verify: {commands: [sh check.sh]}
review: {lenses: [bugs, security]}
budget: {issue_usd: 100}
sandbox: {enabled: false}
`,
	}
}

const (
	theIssue  = 1
	theBranch = "andon/impl/1-add-a-feature"
)

func open(s rig.Hosted) error {
	_, err := s.As(rig.Maintainer).OpenIssue("Add a feature", "It is small.")
	return err
}

func approve(s rig.Hosted) error { return s.As(rig.Maintainer).Comment(theIssue, "/andon approve") }

func merge(s rig.Hosted) error { return onOpenPulls(s, s.As(rig.Maintainer).Merge) }

func onOpenPulls(s rig.Hosted, act func(pull int) error) error {
	pulls, err := s.Pulls()
	pulls = slices.DeleteFunc(pulls, func(p rig.Pull) bool { return p.State != "open" && p.State != "draft" })
	if err == nil && len(pulls) == 0 {
		return errors.New("no pull request is open")
	}
	for _, pull := range pulls {
		err = errors.Join(err, act(pull.Number))
	}
	return err
}
