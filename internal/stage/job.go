package stage

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/google/jsonschema-go/jsonschema"

	"github.com/andon/andon/internal/agent"
	"github.com/andon/andon/internal/config"
	"github.com/andon/andon/internal/flow"
	"github.com/andon/andon/internal/item"
	"github.com/andon/andon/internal/sandbox"
	"github.com/andon/andon/internal/text"
	"github.com/andon/andon/internal/verify"
	"github.com/andon/andon/internal/workspace"
)

// Job is one Work step: a checkout, and the agent calls that run in it.
type Job struct {
	runner   *Runner
	work     flow.Work
	rules    string
	progress func(Progress)

	place    sandbox.Place
	briefing briefing
	schema   *jsonschema.Schema
	panel    panel
	// merged is the merge of the base with its conflicts still in it.
	merged string

	mu       sync.Mutex
	checkout *workspace.Checkout
	calls    []item.Call
	costs    []float64
}

// Job prepares a step. Prompts and instructions are read at the commit rules.
func (r *Runner) Job(work flow.Work, rules string, progress func(Progress)) *Job {
	return &Job{
		runner: r, work: work, rules: rules, progress: progress, panel: newPanel(len(work.Calls)),
		calls: slices.Clone(work.Calls), costs: make([]float64, len(work.Calls)),
	}
}

// Run runs the calls in parallel. It cannot fail: whatever goes wrong is the
// outcome of a call, and so is kept in the ledger with what it cost.
func (j *Job) Run(ctx context.Context) {
	var checkout *workspace.Checkout
	err := Contain(func() (err error) {
		checkout, err = j.prepare(ctx)
		return err
	})
	if checkout != nil {
		defer checkout.Close()
		defer j.setCheckout(nil)
	}
	var running sync.WaitGroup
	for i, call := range j.work.Calls {
		running.Go(func() {
			defer j.panel.seats[i].begin()
			j.panel.await(ctx, j.work.Calls, i, j.runner.agentFor(call.Stage).Engine)
			began, failure := time.Now(), err
			if failure == nil {
				failure = j.runner.loggedCall(j.work.Brief.Issue, strings.TrimSuffix(string(call.Stage)+"-"+call.Lens, "-"), func(told, log io.Writer) error {
					return Contain(func() error { return j.call(ctx, i, &call, told, log) })
				})
			}
			call.Seconds = math.Round(time.Since(began).Seconds()*10) / 10
			j.conclude(ctx, &call, failure)
			j.mu.Lock()
			defer j.mu.Unlock()
			j.calls[i] = call
		})
	}
	running.Wait()
}

// Calls is the calls as they stand, with a checkpoint of the files if the
// implementer is still at work.
func (j *Job) Calls(ctx context.Context) []item.Call {
	j.mu.Lock()
	calls, checkout := slices.Clone(j.calls), j.checkout
	j.mu.Unlock()
	if checkout != nil && j.work.Stage == config.StageImplement && calls[0].Outcome == "" {
		// A file may vanish under a running agent. The next checkpoint makes up for it.
		if change, err := j.importChange(ctx, checkout, nil, false); err == nil {
			checklist := j.checklist(ctx, change)
			j.mu.Lock()
			defer j.mu.Unlock()
			if j.calls[0].Outcome == "" {
				j.calls[0].Change, j.calls[0].Checklist = change, checklist
			}
			return slices.Clone(j.calls)
		}
	}
	return calls
}

func (j *Job) setCheckout(checkout *workspace.Checkout) {
	j.mu.Lock()
	defer j.mu.Unlock()
	j.checkout = checkout
}

func (j *Job) prepare(ctx context.Context) (checkout *workspace.Checkout, err error) {
	r := j.runner
	if j.schema, err = schemaOf(j.work.Stage); err != nil {
		return nil, err
	}
	if j.briefing, err = r.brief(ctx, j.work, j.rules); err != nil {
		return nil, err
	}
	if j.work.Stage == config.StageReview {
		if j.panel.lenses, err = r.lenses(ctx, j.rules); err != nil {
			return nil, err
		}
		if j.panel.whole, err = r.diff(ctx, j.work.Base, j.work.Checkout); err != nil {
			return nil, err
		}
	}
	if conflict := j.work.Brief.Conflict; conflict != nil {
		if j.merged, _, err = r.merge(ctx, j.work.Head, conflict.Onto, j.work.Brief.Ships); err != nil {
			return nil, err
		}
		if !j.work.Brief.Unfinished {
			j.work.Checkout = j.merged
		}
	}
	if checkout, j.place, err = r.open(ctx, j.work.Brief.Issue, j.work.Checkout); err != nil {
		return nil, err
	}
	if j.work.Stage == config.StageImplement {
		plan := r.plan(ctx, j.work.Base, j.work.Checkout)
		j.briefing.Checks = plan.Checks
		if err := j.setUp(ctx, checkout, plan); err != nil {
			return checkout, err
		}
	}
	j.setCheckout(checkout)
	return checkout, nil
}

// setUp lets a failure pass once there is a change, which may be its cause.
func (j *Job) setUp(ctx context.Context, checkout *workspace.Checkout, plan verify.Plan) error {
	if len(plan.Setup) == 0 {
		return checkout.Prepared(ctx)
	}
	j.progress(Progress{Doing: "setting up"})
	return j.runner.logged(j.work.Brief.Issue, "setup", func(log io.Writer) error {
		caches := cachesOf(j.runner.Dir, j.work.Brief.Issue)
		trusted := j.work.Checkout == j.work.Base && caches.clearForSeed()
		result, err := j.runner.Verifier.Setup(ctx, plan, j.place, log)
		if trusted && err == nil && result.Failure() == nil {
			caches.keepSeed(j.place)
		}
		if failure := result.Failure(); err == nil && failure != nil && j.work.Checkout == j.work.Base {
			return &setupError{check: *failure, refused: result.RefusedHosts}
		}
		return errors.Join(err, checkout.Prepared(ctx))
	})
}

type setupError struct {
	check   item.Check
	refused []string
}

func (e *setupError) Error() string {
	return fmt.Sprintf("Setup fails on the base branch, so the agent was not started. Mend it, or set setup.commands.\n$ %s\n%s", e.check.Command, e.check.Output)
}

// call runs the agent and takes in its answer and its files.
func (j *Job) call(ctx context.Context, i int, call *item.Call, told, log io.Writer) error {
	settings := j.runner.agentFor(call.Stage)
	lens := j.panel.lens(call.Lens)
	settings.BudgetUSD, settings.Model, settings.Effort = call.ReservedUSD, cmp.Or(lens.Model, settings.Model), cmp.Or(lens.Effort, settings.Effort)
	if call.Lens != "" && lens.question == "" {
		return errors.New("this lens is no longer configured")
	}
	prompt, err := j.briefing.prompt(lens)
	if err != nil {
		return err
	}
	schema, err := json.Marshal(j.schema)
	if err != nil {
		return err
	}
	limited, cancel := context.WithTimeout(ctx, settings.Timeout)
	defer cancel()
	result, err := j.runner.Engines[settings.Engine].Run(limited, agent.Task{
		Stage: call.Stage, Lens: call.Lens, System: j.briefing.system, Prompt: prompt, Schema: schema,
		Edit: call.Stage == config.StageImplement, Settings: settings, Place: j.place, Told: told, Log: log,
		Progress: func(p agent.Progress) { j.report(i, p) },
	})
	call.CostUSD, call.RefusedHosts = result.CostUSD, j.runner.hosts(result.RefusedHosts)
	if err != nil && ctx.Err() == nil && limited.Err() != nil {
		err = &agent.StopError{Stop: agent.StopTurns, Detail: fmt.Sprintf("it was stopped after %s", settings.Timeout)}
	}
	// What was paid for is kept even when the run is being stopped.
	saving, cancel := context.WithTimeout(context.WithoutCancel(ctx), 5*time.Minute)
	defer cancel()
	if err == nil {
		err = j.accept(saving, call, result.Answer)
	}
	if call.Stage == config.StageImplement {
		change, importing := j.importChange(saving, j.checkout, call.Authored, true)
		if importing != nil {
			call.Authored, call.Change = nil, j.Calls(saving)[0].Change
			return fmt.Errorf("import the agent's files: %w", importing)
		}
		call.Change = change
	}
	if call.Change != nil {
		call.Checklist = j.checklist(saving, call.Change)
	}
	if err != nil {
		fmt.Fprintln(log, "ended:", err)
	}
	return err
}

func (j *Job) report(i int, p agent.Progress) {
	if p.CostUSD > 0 {
		j.panel.seats[i].begin()
	}
	j.mu.Lock()
	j.costs[i] = max(j.costs[i], p.CostUSD)
	var total float64
	for _, cost := range j.costs {
		total += cost
	}
	j.mu.Unlock()
	doing := text.Line(j.runner.Scanner.Redact(p.Doing), 120)
	if lens := j.work.Calls[i].Lens; lens != "" && doing != "" {
		doing = lens + ": " + doing
	}
	j.progress(Progress{Doing: doing, CostUSD: total})
}
