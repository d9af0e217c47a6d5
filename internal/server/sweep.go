package server

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/andon/andon/internal/stage"
	"github.com/andon/andon/internal/store"
)

const (
	// sweepEvery is the pace of the full look that finds whatever polls and webhooks miss.
	sweepEvery = 15 * time.Minute
	tidyEvery  = time.Hour
)

// sweep looks at the whole repository.
func (r *repo) sweep(t *turn) (outcome, error) {
	began := time.Now()
	tended, err := r.App.Tend(t.ctx)
	if err != nil && len(tended.Due)+len(tended.Statuses) == 0 {
		return outcome{}, err
	}
	gone := r.view.survey(tended.Statuses, began)
	for _, issue := range slices.Concat(tended.Due, gone) {
		r.queue.remind(issue)
	}
	for _, status := range tended.Statuses {
		if !status.Recheck.IsZero() {
			r.queue.recheck(status.Issue, r.local(status.Recheck))
		}
	}
	r.project.Store(&tended.Project)
	r.queue.notice(upkeepJob)
	return outcome{next: time.Now().Add(sweepEvery)}, err
}

func (r *repo) upkeep(t *turn) (_ outcome, err error) {
	if !r.recalled {
		err = r.recall(t.ctx)
		r.recalled = err == nil
	}
	// The agent and the sandbox are the operator's, so one repository speaks for all.
	if r.server.probed.CompareAndSwap(false, true) {
		if unready, ok := errors.AsType[stage.NotReadyError](r.App.Ready(t.ctx)); ok && t.ctx.Err() == nil {
			r.server.Log.Warn("no agent can run yet", "error", r.redact(unready))
		}
	}
	if time.Since(r.tidied) > tidyEvery {
		r.tidied = time.Now()
		err = errors.Join(err, markServed(r.App.Dir), r.App.Tidy(t.ctx, r.view.hasInHand))
	}
	// After a failure its view of the items is old, so it waits for the next sweep's.
	if project := r.project.Swap(nil); project != nil {
		if failure := (*project)(t.ctx); failure != nil && t.ctx.Err() == nil {
			r.log.Warn("the project could not be corrected", "error", r.redact(failure))
		}
	}
	return outcome{}, err
}

// recall shows the items that were finished last before the server started.
func (r *repo) recall(ctx context.Context) error {
	began := time.Now()
	ledgers, err := r.App.Ledgers(ctx)
	ledgers = slices.DeleteFunc(ledgers, func(s store.Stored) bool { return !s.Archived })
	if err != nil || len(ledgers) == 0 {
		return err
	}
	slices.SortFunc(ledgers, func(a, b store.Stored) int { return lastEntry(b.Ledger).Compare(lastEntry(a.Ledger)) })
	var numbers []int
	for _, stored := range ledgers[:min(len(ledgers), maxFinished)] {
		numbers = append(numbers, stored.Ledger.Issue)
	}
	statuses, err := r.App.StatusesOf(ctx, numbers)
	for _, status := range statuses {
		if !inHand(status) {
			r.view.showUnlessNewer(status, began)
		}
	}
	return err
}
