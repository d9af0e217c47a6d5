package flow_test

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/andon/andon/internal/config"
	"github.com/andon/andon/internal/flow"
	"github.com/andon/andon/internal/forge"
	"github.com/andon/andon/internal/item"
	"github.com/andon/andon/internal/review"
)

var (
	bot        = forge.Actor{Login: "github-actions[bot]", Bot: true}
	otherBot   = forge.Actor{Login: "helper[bot]", Bot: true}
	maintainer = forge.Actor{Login: "maintainer"}
	triager    = forge.Actor{Login: "triager"}
	stranger   = forge.Actor{Login: "stranger"}
)

// world is an issue in memory, on which steps take effect as they do on a forge.
type world struct {
	s   item.Snapshot
	l   item.Ledger
	cfg config.Config
	ids int

	// answer settles a call, and passes says whether a commit's checks do.
	answer func(call *item.Call, work flow.Work)
	passes func(commit string) bool
	// conflicts are the files in which a merge of the base conflicts.
	conflicts []string
	// onMerge is told of each merge that Andon asks for.
	onMerge func(flow.Merge)
}

func newWorld(author forge.Actor) *world {
	now := time.Date(2027, 1, 2, 12, 0, 0, 0, time.UTC)
	w := &world{cfg: config.Default(), passes: func(string) bool { return true }, onMerge: func(flow.Merge) {}}
	w.s = item.Snapshot{
		Repository: forge.Repository{DefaultBranch: "trunk", Viewer: bot.Login, RunsCI: true, Now: now},
		Issue:      forge.Issue{Number: 7, Title: "Add a flag", Author: author, Open: true, CreatedAt: now},
		// A bot's role must count for nothing.
		Roles: map[string]forge.Role{maintainer.Login: forge.RoleWrite, triager.Login: forge.RoleTriage, otherBot.Login: forge.RoleAdmin},
		Base:  "trunk", BaseCommit: w.commit(), Branches: map[string]string{}, Installed: now.Add(-time.Hour),
	}
	w.answer = func(call *item.Call, work flow.Work) { w.succeed(call, work, item.Quick) }
	return w
}

func (w *world) id() string {
	w.ids++
	return fmt.Sprint("id", w.ids)
}

func (w *world) commit() string {
	w.ids++
	return fmt.Sprintf("%040x", w.ids)
}

func (w *world) tick() time.Time {
	w.s.Now = w.s.Now.Add(2 * time.Second)
	return w.s.Now
}

func (w *world) succeed(call *item.Call, work flow.Work, route item.Route) {
	call.Outcome, call.CostUSD = item.Answered, min(0.1, call.ReservedUSD)
	switch call.Stage {
	case config.StageTriage:
		call.Triage = &item.Triage{Verdict: item.Ready, Route: route, Type: item.Feature, Size: "s"}
	case config.StageReview:
		call.Review = &item.Review{}
		for _, open := range work.Brief.Findings {
			call.Review.Resolved = append(call.Review.Resolved, open.ID)
		}
	default:
		call.Authored = &item.Authored{Title: "feat: add a flag"}
		call.Change = &item.Change{Commit: w.commit(), Parent: work.Parent, Base: work.Base}
		if call.Reason == item.ForConflict {
			call.Change.Base = work.Brief.Conflict.Onto
		}
	}
}

func (w *world) comment(by forge.Actor, body string) {
	w.s.Issue.Comments = append(w.s.Issue.Comments, forge.Comment{ID: w.id(), Body: body, Author: by, At: w.tick()})
}

func (w *world) label(by forge.Actor, name string, added bool) {
	issue := &w.s.Issue
	if slices.Contains(issue.Labels, name) == added {
		return
	}
	issue.Labels = slices.DeleteFunc(slices.Clone(issue.Labels), func(l string) bool { return l == name })
	if added {
		issue.Labels = append(issue.Labels, name)
	}
	issue.LabelEvents = append(issue.LabelEvents, forge.LabelEvent{ID: w.id(), Label: name, Added: added, By: by, At: w.tick()})
}

func (w *world) edit(by forge.Actor) {
	w.s.Issue.Body += " more"
	w.s.Issue.Edits = append(w.s.Issue.Edits, forge.Edit{By: by, At: w.tick()})
}

func (w *world) review(by forge.Actor, verdict forge.Verdict) {
	if pull := w.open(); pull != nil {
		pull.Reviews = append(pull.Reviews, forge.Review{ID: w.id(), Author: by, Verdict: verdict, Commit: pull.Head, At: w.tick()})
	}
}

// open is the earliest phase's open pull request, or nil.
func (w *world) open() *forge.Pull {
	for _, branch := range w.l.Branches() {
		if pull := w.s.Pull(branch, item.Past{}); pull != nil && pull.State == forge.PullOpen {
			return pull
		}
	}
	return nil
}

func (w *world) pull(number int) *forge.Pull {
	return &w.s.Issue.Pulls[slices.IndexFunc(w.s.Issue.Pulls, func(p forge.Pull) bool { return p.Number == number })]
}

func (w *world) setBranch(branch, commit string) {
	w.s.Branches = maps.Clone(w.s.Branches)
	w.s.Branches[branch] = commit
	if pull := w.s.Pull(branch, item.Past{}); pull != nil && pull.State == forge.PullOpen {
		pull.Head, pull.Checks = cmp.Or(commit, pull.Head), nil
		if commit == "" {
			pull.State = forge.PullClosed
		}
	}
}

func (w *world) merge(pull *forge.Pull) {
	pull.State, w.s.BaseCommit = forge.PullMerged, w.commit()
}

func (w *world) findings() []review.Finding {
	history := w.l.Replay()
	return review.Of(history.Work(item.Implementation).Origin, history, w.cfg.Review).Findings
}

func (w *world) decide() flow.Decision {
	w.s.SpentToday = w.l.SpentByDay()[item.Day(w.s.Now)]
	return flow.Decide(w.s, w.l, w.cfg)
}

// step applies one decision.
func (w *world) step() flow.Decision {
	d := w.decide()
	w.l, w.s.Asked = d.Ledger, ""
	w.s.Archived = w.s.Archived && len(d.Steps) == 0
	w.show(d)
	for _, step := range d.Steps {
		w.apply(step)
	}
	return d
}

// settle applies decisions until the issue waits, and fails if it never does.
func (w *world) settle() (flow.Decision, error) {
	for range 200 {
		if d := w.step(); len(d.Steps) == 0 {
			return d, nil
		}
	}
	return flow.Decision{}, fmt.Errorf("the issue does not settle: %+v", w.decide().Steps)
}

func (w *world) show(d flow.Decision) {
	if d.State == flow.NotStarted {
		return
	}
	viewer := forge.Actor{Login: w.s.Viewer, Bot: w.s.Viewer == bot.Login}
	edit := flow.Labels(w.s, d, w.cfg)
	for _, label := range edit.AddLabels {
		w.label(viewer, label.Name, true)
	}
	body := item.Marker{Kind: item.MarkStatus, Issue: 7, Stamp: string(d.State)}.String()
	if shown := w.s.StatusComments(w.l); len(shown) == 0 {
		w.comment(viewer, body)
	} else if shown[0].Body != body {
		comment := &w.s.Issue.Comments[slices.Index(w.s.Issue.Comments, shown[0])]
		comment.Body, comment.Edited = body, &forge.Edit{By: viewer, At: w.tick()}
	}
	for _, name := range edit.RemoveLabels {
		w.label(viewer, name, false)
	}
}

func (w *world) record(entry item.Entry) {
	entry.At = w.tick()
	w.l = w.l.With(entry)
}

func (w *world) apply(step flow.Step) {
	switch step := step.(type) {
	case flow.Work:
		for _, call := range step.Calls {
			w.answer(&call, step)
			w.record(item.Entry{Call: &call})
		}
	case flow.Verify:
		check := item.Check{Command: "test", Passed: step.Commit == step.Base || w.passes(step.Commit)}
		w.record(item.Entry{Verification: &item.Verification{Commit: step.Commit, Checks: []item.Check{check}}})
	case flow.Scope:
		w.record(item.Entry{Scope: &item.Scope{Commit: step.Commit, Lenses: w.cfg.Review.Lenses}})
	case flow.Diagnose:
		found := map[bool]string{true: item.CIRerun, false: item.CILogged}[step.Rerun]
		w.record(item.Entry{Diagnosis: &item.Diagnosis{Commit: step.Commit, Base: step.Base, Checks: step.IDs, Found: found, Failure: &item.Check{}}})
	case flow.Update:
		if len(w.conflicts) > 0 {
			w.record(item.Entry{Conflict: &item.Conflict{Phase: step.Phase, Onto: step.Onto, Files: w.conflicts}})
			return
		}
		w.record(item.Entry{Move: &item.Move{Phase: step.Phase, Commit: w.commit(), Base: step.Onto}})
	case flow.Adopt:
		move := &item.Move{Phase: step.Phase, Commit: step.Theirs, Adopted: step.Theirs, Base: cmp.Or(w.l.Replay().Work(step.Phase).Base, w.s.BaseCommit)}
		if step.IsDraft {
			move.Draft = w.commit()
		}
		w.record(item.Entry{Move: move})
	case flow.Publish:
		if w.s.Branches[step.Branch] != step.Expect {
			panic("a push would overwrite a commit that Andon has not seen")
		}
		w.setBranch(step.Branch, step.Commit)
		w.record(item.Entry{Published: &item.Published{Phase: step.Phase, Commit: step.Commit}})
	case flow.DeleteBranch:
		w.setBranch(step.Branch, "")
	case flow.Propose:
		if step.Pull == 0 {
			step.Pull = 100 + len(w.s.Issue.Pulls)
			w.s.Issue.Pulls = append(w.s.Issue.Pulls, forge.Pull{Number: step.Pull, Branch: w.l.Branch(step.Phase), Head: step.Commit, State: forge.PullOpen})
		}
		pull := w.pull(step.Pull)
		pull.Body, pull.Draft = item.Marker{Kind: item.MarkPull, Issue: 7, Stamp: step.Stamp()}.String(), step.Evidence != flow.Complete
	case flow.Status:
		w.check(w.s.Pull(w.l.Branch(item.Implementation), item.Past{}), step.Check)
	case flow.Review:
		pull := w.pull(step.Pull)
		body := item.Marker{Kind: item.MarkReview, Issue: 7, Stamp: step.Round.Commit}.String()
		pull.Reviews = append(pull.Reviews, forge.Review{ID: w.id(), Body: body, Author: forge.Actor{Login: w.s.Viewer}, Verdict: forge.Commented})
	case flow.Merge:
		w.onMerge(step)
		w.merge(w.pull(step.Pull))
	case flow.Reopen:
		w.s.Issue.Open, w.s.Issue.ClosedBy = true, 0
	case flow.Reply:
		w.record(item.Entry{Replied: &item.Replied{Pull: step.Pull, Revision: step.Revision}})
	case flow.Point:
		w.comment(forge.Actor{Login: w.s.Viewer}, item.Marker{Kind: item.MarkPointer, Issue: 7, Stamp: step.Commit}.String())
	case flow.Withdraw:
		w.pull(step.Pull).Body, w.pull(step.Pull).Draft = item.Marker{Kind: item.MarkPull, Issue: 7, Stamp: flow.Withdrawn}.String(), true
	case flow.ClosePull:
		w.pull(step.Pull).State = forge.PullClosed
	case flow.Archive:
		w.s.Archived, w.s.Issue.Open = true, w.s.Issue.Open && !step.CloseIssue
	}
}

func (w *world) check(pull *forge.Pull, check forge.Check) {
	pull.Checks = append(slices.DeleteFunc(slices.Clone(pull.Checks), func(c forge.Check) bool { return c.Name == check.Name }), check)
}
