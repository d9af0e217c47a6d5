// Package line runs the loop: observe an issue, let flow decide, apply the
// steps under a lease, and go round until the issue waits on someone else.
package line

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/andon/andon/internal/config"
	"github.com/andon/andon/internal/flow"
	"github.com/andon/andon/internal/forge"
	"github.com/andon/andon/internal/git"
	"github.com/andon/andon/internal/item"
	"github.com/andon/andon/internal/render"
	"github.com/andon/andon/internal/stage"
	"github.com/andon/andon/internal/store"
)

// ErrNoIssue means that a number is not that of an issue.
var ErrNoIssue = errors.New("there is no such issue")

// UnsavedError means that a run ended early and could not push what it had.
type UnsavedError struct{ error }

// Line advances the issues of one repository, several at once if need be.
type Line struct {
	Forge forge.Forge
	// Reviewer, if set, is the same repository under a second identity, which
	// can approve or block what the first has proposed.
	Reviewer forge.Forge
	// Opener, if set, opens pull requests where it may, so that their CI starts unasked.
	Opener forge.Forge
	// CopilotUser and ProjectUser, if set, act where the first identity may not:
	// in assigning Copilot, and on a project.
	CopilotUser, ProjectUser forge.Forge
	Mirror                   *git.Mirror
	Store                    *store.Store
	// Overrides are applied over the repository's configuration.
	Overrides []config.Source
	// Configure, if set, reads the configuration, in place of laying Overrides over it.
	Configure func(own, overrides []config.Source) (config.Config, error)
	// Equip gives what depends on the configuration, which is read afresh
	// whenever the default branch moves.
	Equip    func(config.Config) *stage.Runner
	Reporter Reporter
	// Dir is this machine's folder for the repository.
	Dir string
	// Watches means that this installation starts new issues by itself, from
	// its first run on. Since, if set, is from when instead.
	Watches bool
	Since   time.Time
	// Run numbers the workflow run that this is, as its page's address does; 0 elsewhere.
	Run int64
	// Poll is how often a running step looks for a reason to stop.
	Poll time.Duration

	mu        sync.Mutex
	runner    *stage.Runner
	runnerFor string
	reviewer  string
	ci        item.CI
	ciFor     string
}

// Reporter is told how the work goes. One run's calls come from one goroutine at a time.
type Reporter interface {
	// Began is a step that takes a while, and Doing a moment in it.
	Began(status render.Status)
	Doing(progress stage.Progress)
	// Recorded is an entry that this run added to the ledger.
	Recorded(entry item.Entry, ofBase bool)
}

// Request is a reason to look at an issue.
type Request struct {
	Issue int
	// Start means that the operator asks for the issue to be started.
	Start bool
	// Event is what woke this run, if anything did.
	Event forge.Event
	// Routine is a look that nothing in particular asked for, so it need not
	// disturb a run that is at work.
	Routine bool
	// Leave are the stages that this run leaves to another. It goes as far as
	// it can without them.
	Leave []config.Stage
	// Admit, if set, is asked before each agent or check. If it says no, that stage is left.
	Admit func() bool
	// Reporter, if set, is told instead of the line's.
	Reporter Reporter
	// Nudge has a running step look for a reason to stop, without waiting for its next poll.
	Nudge <-chan struct{}
}

// Result is where a run left an issue.
type Result struct {
	render.Status
	// Executed means that the run changed something, and Stage is the last
	// stage that it ran.
	Executed bool         `json:"executed"`
	Stage    config.Stage `json:"stage,omitempty"`
	// Left is the stage that is due, if the request said to leave it.
	Left config.Stage `json:"left,omitempty"`
	// SpentUSD is this run's share of the issue's cost.
	SpentUSD float64 `json:"spent_usd"`
	// Merged means that this run merged a pull request.
	Merged bool `json:"merged"`
	// Limited means that the forge's rate limit ended the run.
	Limited bool `json:"limited,omitempty"`
	// Unheeded says why the command that was given had no effect.
	Unheeded string `json:"unheeded,omitempty"`
}

// Advance takes an issue as far as it can go. If ctx ends, the work so far is
// saved and the lease released before it returns.
func (l *Line) Advance(ctx context.Context, request Request) (Result, error) {
	request.Reporter = cmp.Or(request.Reporter, l.Reporter)
	stage.Aside(func() error { return l.Mirror.Greet(ctx) })
	s := &session{line: l, request: request, stale: true}
	var ended func(Result, error)
	s.request.Reporter, ended = l.audit(request)
	result, err := s.advance(ctx)
	ended(result, err)
	return result, err
}

func (s *session) advance(ctx context.Context) (Result, error) {
	request := s.request
	err := stage.Contain(func() error { return s.run(ctx) })
	if err != nil {
		err = errors.Join(err, s.abandon(ctx))
	}
	var unsaved *item.Ledger
	if s.held {
		unsaved = new(s.withoutReservations())
	}
	s.holder.close(unsaved)
	for _, release := range s.releases {
		release()
	}
	result := Result{Executed: s.executed, Stage: s.stage, Left: s.left, SpentUSD: s.spent, Merged: s.merged}
	result.Status = render.NewStatus(item.Snapshot{}, flow.Decision{}, config.Config{})
	if s.seen.runner != nil {
		result.Status = s.status(s.decide())
		if request.Event.Kind == forge.EventCommented && !result.Running {
			result.Unheeded = unheeded(s.ledger, request.Event.Comment.ID)
		}
	}
	// A limit that is too long to wait for is a time to come back, not a failure.
	limited, ok := errors.AsType[*forge.LimitedError](err)
	if _, unsaved := errors.AsType[UnsavedError](err); ok && !unsaved {
		result.Issue, result.Limited, result.Unheeded = request.Issue, true, ""
		result.Wait(limited.Until, "The forge's rate limit was reached")
		return result, nil
	}
	return result, err
}

func unheeded(l item.Ledger, comment string) string {
	for _, entry := range l.Journal {
		if entry.Signal != nil && entry.Signal.ID == comment {
			return entry.Signal.Ignored
		}
	}
	if !l.Started() {
		return "the issue has not been started"
	}
	return "your role in the repository is below trigger.min_permission, or you are in none of trigger.teams"
}

// Say posts a person's command on an issue, and then advances it.
func (l *Line) Say(ctx context.Context, issue int, verb item.Verb, words string) (Result, error) {
	comment, err := l.Forge.EditIssue(ctx, forge.IssueEdit{Number: issue, Comment: &forge.CommentEdit{Body: commandText(verb, words)}})
	if errors.Is(err, forge.ErrNotFound) {
		return Result{}, fmt.Errorf("#%d: %w", issue, ErrNoIssue)
	} else if err != nil {
		return Result{}, err
	}
	return l.Advance(ctx, Request{Issue: issue, Event: forge.Event{Kind: forge.EventCommented, Comment: comment}})
}

func commandText(verb item.Verb, words string) string {
	if words == "" {
		return "/andon " + string(verb)
	}
	return "/andon " + string(verb) + " " + words
}

// Ready finds what would keep an agent from running, before an issue is opened for one.
func (l *Line) Ready(ctx context.Context) error {
	seen, err := l.imagine(ctx, "", "")
	if err != nil {
		return err
	}
	return seen.runner.Check(ctx, nil)
}

// observation is all that one decision is made from.
type observation struct {
	snapshot item.Snapshot
	stored   store.Stored
	runner   *stage.Runner
}

func (o observation) decide() flow.Decision {
	return flow.Decide(o.snapshot, o.stored.Ledger, o.runner.Config)
}

func (o observation) status() render.Status {
	return render.NewStatus(o.snapshot, o.decide(), o.runner.Config)
}
