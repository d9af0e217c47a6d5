package line

import (
	"context"
	"errors"
	"slices"

	"github.com/andon/andon/internal/flow"
	"github.com/andon/andon/internal/forge"
	"github.com/andon/andon/internal/git"
	"github.com/andon/andon/internal/item"
	"github.com/andon/andon/internal/stage"
	"github.com/andon/andon/internal/store"
	"github.com/andon/andon/internal/text"
)

// plan is a decision's steps, sorted into the one push that comes first and
// the steps that follow it.
type plan struct {
	update store.Update
	// records means that the push has news of the decision's own.
	records bool
	steps   []flow.Step
	// exclusive steps make or spend something, and so need the lease.
	exclusive bool
	// runs means that a step starts an agent or a check.
	runs    bool
	archive *flow.Archive
}

func (s *session) plan(d flow.Decision) plan {
	p := plan{update: store.Update{Ledger: d.Ledger}}
	add := func(entry item.Entry) {
		entry.At = s.now()
		p.update.Ledger, p.records = p.update.Ledger.With(entry), true
	}
	for _, step := range d.Steps {
		switch step := step.(type) {
		case flow.Record:
			p.records = true
			// A comment can be deleted; the ledger's history cannot.
			if signal := step.Entry.Signal; signal != nil {
				signal.Text = s.redact(signal.Text)
			}
			if rejected := step.Entry.Rejected; rejected != nil {
				rejected.Said = s.redact(rejected.Said)
			}
		case flow.Publish:
			add(item.Entry{Published: &item.Published{Phase: step.Phase, Commit: step.Commit}})
			p.update.Branches, p.exclusive = append(p.update.Branches, git.RefMove{Ref: step.Branch, Old: step.Expect, New: step.Commit}), true
		case flow.DeleteBranch:
			p.update.Branches = append(p.update.Branches, git.RefMove{Ref: step.Branch, Old: step.Expect})
		case flow.Archive:
			p.archive, p.update.Archive, p.update.Ledger.ArchivedAt = &step, true, s.now()
		case flow.Work:
			for _, call := range step.Calls {
				add(item.Entry{Call: &call})
			}
			day := item.Day(s.now())
			p.update.Fits = func(shared store.Shared) bool { return shared.Spent[day] <= step.DayCapUSD }
			p.steps, p.exclusive, p.runs = append(p.steps, step), true, true
		case flow.Verify:
			p.steps, p.exclusive, p.runs = append(p.steps, step), true, true
		case flow.Supply, flow.Update, flow.Adopt, flow.Scope, flow.Diagnose, flow.Propose, flow.Review, flow.Resolve, flow.Reply, flow.Point, flow.Delegate:
			p.steps, p.exclusive = append(p.steps, step), true
		default:
			p.steps = append(p.steps, step)
		}
	}
	return p
}

// leave takes off a decision the step that this run leaves to another.
func (s *session) leave(d flow.Decision) flow.Decision {
	s.left = ""
	if due := d.Runs(); slices.Contains(s.request.Leave, due) || due != "" && s.request.Admit != nil && !s.request.Admit() {
		s.left, d.Steps = due, d.Steps[:len(d.Steps)-1]
	}
	return d
}

// apply carries out one decision, with at most one push. It reports whether
// the issue now waits.
func (s *session) apply(ctx context.Context, d flow.Decision) (finished bool, err error) {
	if err := ctx.Err(); err != nil {
		return false, err
	}
	d = s.leave(d)
	p := s.plan(d)
	if p.runs {
		s.seen.runner.Foresee(s.request.Issue, p.steps[len(p.steps)-1])
		if err := s.seen.runner.Check(ctx, s.request.Leave); err != nil {
			return false, err
		}
	}
	if p.archive != nil {
		return true, s.finish(ctx, d, p)
	}
	// Two runs must not both make the status comment.
	firstComment := d.Ledger.Started() && !s.seen.snapshot.Archived && len(s.seen.snapshot.StatusComments(d.Ledger)) == 0
	idle := len(p.steps) == 0 && !p.exclusive && !firstComment
	hold := !idle && (s.held || p.exclusive || firstComment)
	leased := s.held
	if p.records || s.paid || hold != s.held || s.lapsed() {
		if pushed, err := s.push(ctx, d, p.update, hold); !pushed {
			return false, err
		}
		s.acknowledge(d)
	}
	for _, step := range p.steps {
		if err := s.do(ctx, d, step); err != nil {
			return false, s.refused(ctx, step, err)
		}
	}
	if len(p.steps) > 0 || p.exclusive {
		return false, nil
	}
	wrote, err := s.show(ctx, s.display(d, ""))
	// Without the lease, another run may have moved on while this one wrote.
	if wrote && !leased && !s.held && !s.rechecked {
		s.stale, s.rechecked = true, true
	}
	return idle, err
}

// finish shows the end first: once the ledger is archived, no sweep comes back.
func (s *session) finish(ctx context.Context, d flow.Decision, p plan) error {
	for _, step := range p.steps {
		if err := s.do(ctx, d, step); err != nil {
			return err
		}
	}
	s.acknowledge(d)
	edit := s.display(d, "")
	edit.Close = p.archive.CloseIssue
	if _, err := s.show(ctx, edit); err != nil {
		return err
	}
	_, err := s.push(ctx, d, p.update, false)
	if err == nil {
		stage.DropCache(s.line.Dir, s.request.Issue)
	}
	return err
}

// push saves a plan's update. A refused branch is recorded and decided on; a
// branch that may not be deleted is left.
func (s *session) push(ctx context.Context, d flow.Decision, update store.Update, hold bool) (pushed bool, err error) {
	err = s.save(ctx, update, hold)
	if refusal, ok := errors.AsType[*store.RefusedError](err); ok && len(update.Branches) > 0 {
		if !slices.ContainsFunc(update.Branches, func(m git.RefMove) bool { return m.New != "" }) {
			update.Branches = nil
			return s.push(ctx, d, update, hold)
		}
		kind := item.RefusedPush
		if refusal.Workflows {
			kind = item.RefusedWorkflows
		}
		s.ledger, s.stale = d.Ledger, true
		return false, s.refuse(ctx, kind, refusal.Reason)
	}
	if err != nil {
		return false, err
	}
	for _, step := range d.Steps {
		if record, ok := step.(flow.Record); ok {
			s.request.Reporter.Recorded(record.Entry, false)
			// Copilot's branch and pull request have yet to be read.
			s.stale = s.stale || record.Entry.Handed != nil
		}
	}
	for _, entry := range update.Ledger.Journal[len(d.Ledger.Journal):] {
		if entry.Published != nil {
			s.request.Reporter.Recorded(entry, false)
		}
	}
	for _, move := range update.Branches {
		s.seen.snapshot.Branches[move.Ref] = move.New
		if pull := s.seen.snapshot.Pull(move.Ref, item.Past{}); pull != nil && move.New != "" {
			pull.Head, pull.Checks = move.New, nil
		}
	}
	return true, nil
}

// refused turns the forge's refusal of a step into a halt that a person can see.
func (s *session) refused(ctx context.Context, step flow.Step, err error) error {
	// Calls that were reserved behind this step never began.
	s.ledger = s.withoutReservations()
	refusal, ok := errors.AsType[*forge.RefusedError](err)
	switch {
	case errors.Is(err, forge.ErrExists), errors.Is(err, forge.ErrMoved):
		return errors.Join(store.ErrStale, forge.Pause(ctx, lagPause))
	case !ok:
		return err
	}
	// If the issue itself cannot be written to, no halt could be seen on it.
	kind := item.RefusedWrite
	switch step.(type) {
	case flow.Work, flow.Verify, flow.ClosePull, flow.Dequeue, flow.Withdraw, flow.Point, flow.Reopen:
		return err
	case flow.Merge:
		kind = item.RefusedMerge
	}
	return s.refuse(ctx, kind, refusal.Reason)
}

func (s *session) refuse(ctx context.Context, kind item.RefusalKind, reason string) error {
	return s.note(ctx, item.Entry{Refusal: &item.Refusal{Kind: kind, Reason: text.Cut(s.redact(reason), 4<<10)}}, false)
}

func (s *session) do(ctx context.Context, d flow.Decision, step flow.Step) error {
	if s.lapsed() {
		return store.ErrStale
	}
	s.executed = true
	runner := s.seen.runner
	var entry item.Entry
	var err error
	switch step := step.(type) {
	case flow.Work:
		return s.work(ctx, d, step)
	case flow.Verify:
		return s.verify(ctx, d, step)
	case flow.Update:
		entry, err = runner.Update(ctx, step)
	case flow.Scope:
		entry, err = runner.Scope(ctx, step, s.seen.snapshot.BaseCommit)
	case flow.Diagnose:
		entry, err = s.diagnose(ctx, step)
	case flow.Delegate:
		entry, err = s.delegate(ctx, step)
	case flow.Supply:
		entry, err = runner.Supply(ctx, step)
	case flow.Adopt:
		entry, err = runner.Adopt(ctx, step, s.seen.snapshot.BaseCommit)
	default:
		return s.write(ctx, d, step)
	}
	if err != nil {
		return err
	}
	return s.note(ctx, entry, false)
}
