package server

import (
	"cmp"
	"context"
	"errors"
	"sync/atomic"
	"time"

	"github.com/andon/andon/internal/forge"
	"github.com/andon/andon/internal/store"
)

// pollsPerFetch spaces out the part of a poll that costs a process.
const pollsPerFetch = 3

// poller is what the last poll saw. One poll runs at a time.
type poller struct {
	count    int
	sweepDue bool
	updates  forge.Updates
	tips     store.Tips
	// checks has a tag for each commit whose CI is awaited.
	checks map[string]string
	// pushed means that a delivery has told of a push.
	pushed atomic.Bool
}

func (r *repo) pollEvery() time.Duration { return cmp.Or(r.server.Poll, r.App.Poll) }

// poll notices what has changed, without reading any item.
func (r *repo) poll(t *turn) (outcome, error) {
	p := &r.poller
	// The first sweep follows the first poll, so that nothing falls between them.
	p.sweepDue = p.count == 0
	defer func() {
		if p.sweepDue {
			r.queue.notice(sweepJob)
		}
	}()
	p.count++
	var err error
	if f, ok := r.App.Forge.(forge.Poller); ok {
		err = errors.Join(r.pollItems(t.ctx, f), r.pollChecks(t.ctx, f))
	}
	if p.pushed.Swap(false) || p.count%pollsPerFetch == 1 || p.tips.Base == "" {
		err = cmp.Or(err, r.pollRefs(t.ctx))
	}
	return outcome{next: time.Now().Add(r.pollEvery())}, err
}

func (r *repo) pollItems(ctx context.Context, f forge.Poller) error {
	last := r.poller.updates
	updates, err := f.Updated(ctx, last)
	if err != nil {
		return err
	}
	r.poller.updates = updates
	if last.Settled.IsZero() || updates.Partial {
		r.poller.sweepDue = true
	}
	if !last.Settled.IsZero() {
		for _, number := range updates.Since(last) {
			r.queue.notice(r.view.itemOf(number))
		}
	}
	return nil
}

func (r *repo) pollChecks(ctx context.Context, f forge.Poller) error {
	tags := map[string]string{}
	for issue, head := range r.view.awaitingCI() {
		last, known := r.poller.checks[head]
		tag, err := f.ChecksTag(ctx, head, last)
		if _, limited := errors.AsType[*forge.LimitedError](err); limited || ctx.Err() != nil {
			return err
		}
		// A failed poll would back off, and so slow everything else in the repository.
		if err != nil {
			if tag = last; !known {
				r.log.Warn("CI cannot be polled, so its end is noticed late", "issue", issue, "error", r.redact(err))
			}
		}
		if tags[head] = tag; !known || tag != last {
			r.queue.notice(issue)
		}
	}
	r.poller.checks = tags
	return nil
}

func (r *repo) pollRefs(ctx context.Context) error {
	last := r.poller.tips
	tips, err := r.App.Store.Tips(ctx, r.config.Load().Base)
	if err != nil {
		return err
	}
	r.poller.tips = tips
	// A new base can mend the configuration, or put any change in conflict.
	if tips.Base != last.Base {
		r.queue.forgive()
		r.poller.sweepDue = true
	}
	if last.Base == "" {
		return nil
	}
	for issue, version := range tips.Ledgers {
		if version != last.Ledgers[issue] {
			r.queue.notice(issue)
		}
	}
	for issue := range last.Ledgers {
		// An item that has ended can make room for another's pull request.
		if tips.Ledgers[issue] == "" {
			r.poller.sweepDue = true
		}
	}
	return nil
}
