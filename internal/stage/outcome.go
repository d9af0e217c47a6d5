package stage

import (
	"context"
	"encoding/json"
	"errors"
	"slices"
	"time"

	"github.com/andon/andon/internal/agent"
	"github.com/andon/andon/internal/config"
	"github.com/andon/andon/internal/item"
	"github.com/andon/andon/internal/lessons"
	"github.com/andon/andon/internal/text"
)

const (
	maxError = 4 << 10
	// leastPause keeps a throttled issue from filling its ledger with tries.
	leastPause = time.Minute
)

// accept puts a valid answer into the call.
func (j *Job) accept(ctx context.Context, call *item.Call, raw json.RawMessage) error {
	scanner := j.runner.Scanner
	switch call.Stage {
	case config.StageTriage:
		triage, err := decode[item.Triage](raw, j.schema, scanner)
		if err == nil {
			err = checkTriage(triage)
		}
		if err != nil {
			return malformed(err)
		}
		call.Triage = triage
	case config.StageReview:
		answer, err := decode[item.Review](raw, j.schema, scanner)
		if err != nil {
			return malformed(err)
		}
		j.panel.judge(answer, call.Lens, j.place.Dir)
		call.Review = answer
	case config.StageLearn:
		answer, err := decode[lessons.Answer](raw, j.schema, scanner)
		if err != nil {
			return malformed(err)
		}
		return j.propose(ctx, call, *answer)
	case config.StageImplement:
		authored, err := decode[item.Authored](raw, j.schema, scanner)
		if err != nil {
			return malformed(err)
		}
		call.Authored = j.conventional(*authored)
	default:
		doc, err := decode[document](raw, j.schema, scanner)
		if err == nil && doc.Markdown == "" {
			err = errors.New("the document is empty")
		}
		if err != nil {
			return malformed(err)
		}
		authored := j.conventional(doc.Authored)
		if call.Change, err = j.commitDocument(ctx, doc.Markdown, authored); err != nil {
			return err
		}
		call.Authored, call.Questions = authored, slices.DeleteFunc(doc.Questions, func(q string) bool { return q == "" })
	}
	return nil
}

func malformed(err error) error {
	return &agent.StopError{Stop: agent.StopMalformed, Detail: err.Error()}
}

// conclude gives a call its outcome.
func (j *Job) conclude(ctx context.Context, call *item.Call, err error) {
	if call.Stage == config.StageImplement && call.Change != nil {
		call.Missteps = j.runner.missteps(j.work.Brief.Issue)
	}
	if err == nil {
		call.Outcome = item.Answered
		return
	}
	call.Outcome, call.Error = item.Failed, text.Cut(j.runner.Scanner.Redact(err.Error()), maxError)
	if setup, ok := errors.AsType[*setupError](err); ok {
		call.RefusedHosts = j.runner.hosts(setup.refused)
	}
	stop, stopped := errors.AsType[*agent.StopError](err)
	switch {
	case ctx.Err() != nil:
		call.Outcome, call.Error = item.Interrupted, ""
	case stopped:
		call.Outcome = map[agent.Stop]item.Outcome{
			agent.StopMalformed: item.Malformed, agent.StopTurns: item.Unfinished,
			agent.StopBudget: item.OverBudget, agent.StopThrottled: item.Throttled,
		}[stop.Stop]
		if stop.Stop == agent.StopThrottled {
			call.RetryAt = time.Now().Add(max(stop.RetryAfter, leastPause)).UTC()
		}
	}
}
