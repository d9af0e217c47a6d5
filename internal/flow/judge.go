package flow

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/andon/andon/internal/forge"
	"github.com/andon/andon/internal/item"
	"github.com/andon/andon/internal/text"
)

const unaccepted = "someone who is not a maintainer wrote the issue's text; read it, then accept it with the run command"

// handle records a signal together with what it means where the issue now
// stands, so that replaying the ledger needs no snapshot.
func (d *decider) handle(signal item.Signal) {
	now := d.standing()
	if isAsked(signal) && !now.takesStart && now.State != Cancelled && (!d.foreign() || now.lifts.Cap == "") {
		return
	}
	// These are about the branch as it is, so they wait until that has been adopted.
	if signal.Verb == item.Rebase || signal.Verb == item.Approve && signal.Commit != "" {
		if slices.ContainsFunc(now.Steps, func(s Step) bool { _, ok := s.(Adopt); return ok }) {
			return
		}
	}
	judged := d.judge(signal, now)
	d.record(item.Entry{Signal: &judged})
}

func (d *decider) judge(s item.Signal, now Decision) item.Signal {
	held := now.State.Halted() || now.asksVouch || now.State == Cancelled || d.h.Stopped
	switch {
	case s.Ignored != "":
		return s
	case s.Verb == item.Help:
		return ignored(s, help(s.Text))
	case now.State == Closed, now.State == Done && (s.Verb != item.Revise || !d.s.Issue.Open):
		return ignored(s, "the issue is finished")
	case s.Verb == item.Stop, s.Verb == item.Cancel:
		return s
	case s.Verb == item.Dismiss:
		return d.judgeDismissal(s)
	case d.foreign() && s.Verb == item.Approve:
		return ignored(s, "Andon merges only its own pull requests")
	case d.foreign() && d.s.Issue.Pulls[0].Fork && (s.Verb == item.Revise || s.Verb == item.Rebase):
		return ignored(s, "Andon neither writes to a fork nor runs its code")
	case s.Verb == item.Rebase:
		return d.judgeRebase(s)
	case s.Verb == item.Revise:
		return d.judgeRevision(s, now)
	case s.Verb == item.Approve && now.State != Triaged:
		return d.judgeApproval(s)
	case s.Verb == item.Start && now.takesStart:
		s.Vouches = d.vouch(s)
	case now.asksVouch && !d.warned(s, now.State):
		return ignored(s, unaccepted)
	case d.foreign() && (s.Verb == item.Examine || s.Verb == item.Start) && now.lifts.Cap != "":
	case s.Verb == item.Examine && now.State != Cancelled && !now.State.Failed():
		return ignored(s, "each commit is reviewed once, as soon as it is ready")
	case s.Verb == item.Reply && (now.State == AwaitingInfo || !now.State.Halted()), s.Verb == item.Start && !held:
		// A reply's text joins the conversation, which is all that it needs to do.
		return s
	case s.Verb == item.Start && now.State.Halted():
		return ignored(s, "the issue is started already, and resume is what takes it on from here")
	case !held:
		return ignored(s, "nothing is stopped")
	}
	s.Verb, s.Phase, s.Commit = item.Resume, d.phase(), d.h.Work(d.phase()).Origin
	return d.lift(s, now)
}

// lift makes a signal answer the halt that the issue is in.
func (d *decider) lift(s item.Signal, now Decision) item.Signal {
	s.Lifts = now.lifts
	switch {
	case s.FromReview:
		s.Lifts.Cap = ""
	case now.asksVouch && d.warned(s, now.State):
		s.Vouches = d.vouch(s)
	}
	return s
}

func (d *decider) judgeRevision(s item.Signal, now Decision) item.Signal {
	s.Phase = cmp.Or(s.Phase, d.phase())
	switch phases := d.phases(); {
	case !slices.Contains(phases, s.Phase):
		return ignored(s, fmt.Sprintf("this issue's route has no %s", s.Phase))
	case slices.Index(phases, s.Phase) > slices.Index(phases, d.phase()) && d.h.Work(s.Phase).Head == "":
		return ignored(s, fmt.Sprintf("there is no %s yet", s.Phase))
	case s.Phase != d.phase():
		now.lifts = item.Lift{Cap: now.lifts.Cap}
	}
	if !s.Remark {
		s = d.withRemarks(s)
	}
	return d.lift(s, now)
}

// judgeApproval binds an approval to the commit that the person could see.
func (d *decider) judgeApproval(s item.Signal) item.Signal {
	phase := d.phase()
	w, pull := d.h.Work(phase), d.pull(phase)
	// Approving again is how one retries a merge that was refused.
	unrefused := *d
	unrefused.h.Refusal = nil
	switch now := unrefused.progress(); {
	case pull == nil || pull.State != forge.PullOpen || s.Phase != "" && s.Phase != phase:
		return ignored(s, "there is no open pull request to approve")
	case d.s.Branches[pull.Branch] != w.Head, s.Commit != "" && s.Commit != w.Head && s.Commit != w.Origin,
		s.Commit == "" && s.At.Before(w.PublishedAt.Truncate(time.Second)):
		return ignored(s, "the branch has changed, and an approval holds for one commit only")
	case now.asksVouch:
		return ignored(s, unaccepted)
	case !now.atGate && now.WaitsOn != Andon, w.Head != w.Published:
		return ignored(s, "the change has not passed its checks and review")
	}
	s.Phase, s.Commit = phase, w.Head
	return s
}

func (d *decider) judgeDismissal(s item.Signal) item.Signal {
	round := d.round()
	s.Round = round.Number
	for _, finding := range round.Findings {
		if slices.ContainsFunc(strings.FieldsFunc(s.Text, func(r rune) bool { return strings.ContainsRune(" ,.:;`\t\r\n", r) }), func(word string) bool {
			return strings.EqualFold(word, finding.ID)
		}) {
			s.Findings = append(s.Findings, finding.ID)
		}
	}
	// Tidying away the thread of a finding that is gone is not a mistake.
	if len(s.Findings) == 0 && !strings.HasPrefix(s.ID, threadID) {
		return ignored(s, "it names no open finding; give an id such as F1a2b3c")
	}
	return s
}

func (d *decider) judgeRebase(s item.Signal) item.Signal {
	s.Phase = d.phase()
	if w := d.h.Work(s.Phase); w.Base == d.s.BaseCommit || w.Head == "" && !d.foreign() {
		return ignored(s, "there is nothing to merge in from the base branch")
	}
	return s
}

func ignored(s item.Signal, why string) item.Signal {
	s.Ignored = why
	return s
}

func help(word string) string {
	var verbs []string
	for _, verb := range Verbs() {
		verbs = append(verbs, string(verb))
	}
	if nearest := text.Nearest(word, verbs); nearest != "" {
		return fmt.Sprintf("there is no such command (did you mean `%s`?)", nearest)
	}
	return "the commands are " + strings.Join(verbs, ", ")
}
