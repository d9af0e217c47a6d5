package faults

import (
	"cmp"
	"errors"
	"testing"

	"github.com/andon/andon/test/puppet"
	"github.com/andon/andon/test/rig"
)

// fixRound has a pull request open while a reviewer and then the author work.
var fixRound = route{name: "fix-round", script: map[string][]puppet.Act{"review/bugs": {{Answer: finding}}}}

// meddling is something that a person does while Andon works, and what must
// then hold. The issue is to be open, and the branch to exist, unless it says otherwise.
type meddling struct {
	name string
	do   func(rig.Hosted) error
	// state and pull are those of the issue and of its one pull request.
	state, pull string
	// builtOn means that the branch as they left it is in its history, and has theirs.txt.
	builtOn bool
	// frozen means that the branch stays just as they left it.
	frozen, closed bool
}

var theirs = map[string]string{"theirs.txt": "A person wrote this.\n"}

var meddlings = []meddling{
	{name: "pushes", state: "review-approved", pull: "open", builtOn: true, do: func(s rig.Hosted) error {
		return rig.Push(s, theBranch, theBranch, theirs)
	}},
	{name: "force-pushes", state: "review-approved", pull: "open", builtOn: true, do: func(s rig.Hosted) error {
		return rig.Push(s, theBranch, rig.DefaultBranch, theirs)
	}},
	{name: "deletes the branch", state: "needs-human", pull: "closed", frozen: true, do: func(s rig.Hosted) error {
		return rig.DeleteRef(s, "refs/heads/"+theBranch)
	}},
	{name: "closes the pull request", state: "needs-human", pull: "closed", frozen: true, do: func(s rig.Hosted) error {
		return onOpenPulls(s, s.As(rig.Maintainer).Close)
	}},
	{name: "closes the issue", state: "closed", pull: "draft", frozen: true, closed: true, do: func(s rig.Hosted) error {
		return s.As(rig.Maintainer).Close(theIssue)
	}},
	{name: "closes and reopens the issue", state: "review-approved", pull: "open", do: func(s rig.Hosted) error {
		return errors.Join(s.As(rig.Maintainer).Close(theIssue), s.As(rig.Maintainer).Reopen(theIssue))
	}},
	{name: "moves the base", state: "review-approved", pull: "open", do: func(s rig.Hosted) error {
		return rig.Push(s, rig.DefaultBranch, rig.DefaultBranch, theirs)
	}},
}

func TestPeopleMeddle(t *testing.T) {
	c := newCrowd(t)
	defer c.wait()
	for _, m := range meddlings {
		for _, call := range []string{"review/bugs#1", "implement#2"} {
			c.run(m.name+" during "+call, func(t *testing.T) { meddle(t, m, call) })
		}
	}
}

func meddle(t *testing.T, m meddling, call string) {
	count(t)
	w := newWalk(t, simulator, fixRound)
	w.holdAt = call
	holder := w.start(t, w.act(t, leg{act: open})[0])
	holder.reaches(t, w.agent.Held())
	events := w.act(t, leg{act: m.do})
	left := w.refs(t)
	w.handle(t, events...)
	w.release(t)
	holder.succeeds(t)
	w.deliver(t, w.Events()...)
	w.writesNothing(t, "a sweep afterwards", func() { w.sweep(t) })

	got, refs, branch := w.outcome(t), w.refs(t), "refs/heads/"+theBranch
	if flaw := got.flaw(m.state); flaw != "" || got.Open == m.closed || got.Pulls[0].State != m.pull {
		t.Fatalf("it %s:\n%+v\n%s", cmp.Or(flaw, "changed what they had set"), got, &w.log)
	}
	if base := "refs/heads/" + rig.DefaultBranch; refs[base] != left[base] {
		t.Error("the base moved")
	}
	if m.frozen && refs[branch] != left[branch] {
		t.Error("the branch moved")
	}
	if m.builtOn {
		w.git(t, "merge-base", "--is-ancestor", left[branch], branch)
		w.git(t, "diff", "--exit-code", left[branch], branch, "--", "theirs.txt")
		// What they dropped must not come back as a parent.
		if merges := w.git(t, "rev-list", "--merges", branch); merges != "" {
			t.Errorf("the branch has merges: %s", merges)
		}
	}

	if m.closed {
		w.deliver(t, w.act(t, leg{act: func(s rig.Hosted) error { return s.As(rig.Maintainer).Reopen(theIssue) }})...)
		got = w.outcome(t)
		if flaw := got.flaw("review-approved"); flaw != "" || got.Answered["implement"] != 2 {
			t.Errorf("once reopened it %s:\n%+v\n%s", cmp.Or(flaw, "repeats work"), got, &w.log)
		}
	}
}
