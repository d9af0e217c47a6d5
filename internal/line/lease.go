package line

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"slices"

	"github.com/gofrs/flock"

	"github.com/andon/andon/internal/item"
	"github.com/andon/andon/internal/store"
)

// holder is the name under which a run takes the lease. It keeps a file of
// that name locked, so that another run on the same machine can tell at once
// that it has died, and need not wait for the lease to run out.
type holder struct {
	id   string
	lock *flock.Flock
}

func (l *Line) holderFile(id string) string {
	return filepath.Join(l.Dir, "holders", filepath.Base(id))
}

func (l *Line) newHolder() (holder, error) {
	id := rand.Text()
	if err := os.MkdirAll(filepath.Dir(l.holderFile(id)), 0o700); err != nil {
		return holder{}, err
	}
	lock := flock.New(l.holderFile(id))
	return holder{id: id, lock: lock}, lock.Lock()
}

// close leaves in the file a ledger that could not be pushed, for the next run here.
func (h holder) close(unsaved *item.Ledger) {
	if h.lock == nil {
		return
	}
	defer h.lock.Close()
	if content, err := json.Marshal(unsaved); unsaved == nil || err != nil || os.WriteFile(h.lock.Path(), content, 0o600) != nil {
		_ = os.Remove(h.lock.Path())
	}
}

// leftOver is a later state of a ledger, which its lease's holder could not push.
func (l *Line) leftOver(ledger item.Ledger) (item.Ledger, bool) {
	if ledger.Lease == nil {
		return ledger, false
	}
	content, _ := os.ReadFile(l.holderFile(ledger.Lease.Holder))
	left, err := item.ParseLedger(content)
	return left, err == nil && left.Issue == ledger.Issue && len(left.Journal) >= len(ledger.Journal)
}

// Unsaved reports whether this machine has work on an issue that it could not push.
func (l *Line) Unsaved(ledger item.Ledger) bool {
	_, ok := l.leftOver(ledger)
	return ok
}

// inherit takes up what the lease's last holder left on this machine.
func (s *session) inherit(ctx context.Context) {
	if left, ok := s.line.leftOver(s.ledger); ok && s.line.Store.Restore(ctx, store.Stored{Ledger: left}) == nil {
		s.ledger, s.paid = left, true
	}
}

func (l *Line) died(id string) bool {
	lock := flock.New(l.holderFile(id), flock.SetFlag(os.O_RDONLY))
	defer lock.Close()
	free, _ := lock.TryRLock()
	return free
}

// stillHeld checks the lease against the latest view. A run that has been
// taken over drops all that it has not pushed.
func (s *session) stillHeld() bool {
	lease := s.view.Issue(s.request.Issue).Ledger.Lease
	if lease == nil || lease.Holder != s.holder.id {
		s.held, s.paid = false, false
	}
	return s.held
}

// lapsed reports whether the lease has run out, as it does while a machine
// sleeps. The forge cannot fence a write, so none is made until it is renewed.
func (s *session) lapsed() bool { return s.held && !s.now().Before(s.ledger.Lease.Expires) }

// save pushes an update, and takes, renews or releases the lease with it. It
// fails with store.ErrStale if the update must be decided again.
func (s *session) save(ctx context.Context, update store.Update, hold bool) (err error) {
	if hold && s.holder.id == "" {
		if s.holder, err = s.line.newHolder(); err != nil {
			return err
		}
	}
	firstCall := s.ledger.NextCall()
	if s.held {
		firstCall = s.ledger.Lease.FirstCall
	}
	next := &update.Ledger
	next.Lease = nil
	if hold {
		next.Lease = &item.Lease{Holder: s.holder.id, Expires: s.now().Add(s.config().Lease), FirstCall: firstCall}
		next.Run = s.line.Run
	}
	for _, login := range []string{s.seen.snapshot.Viewer, s.seen.snapshot.Reviewer} {
		if login != "" && !slices.Contains(next.Logins, login) {
			next.Logins = slices.Concat(next.Logins, []string{login})
		}
	}
	if s.line.Watches {
		update.Installed = s.seen.snapshot.Installed
	}
	for {
		wasHeld := s.held
		if wasHeld && !s.stillHeld() {
			return store.ErrStale
		}
		if lease := s.view.Issue(s.request.Issue).Ledger.Lease; lease != nil && lease.Marked {
			// This push clears the mark, so the look that it asks for must follow.
			s.stale = s.stale || wasHeld
		}
		// A push that is cut short leaves it unknown whether the lease is held.
		pushing, cancel := context.WithTimeout(context.WithoutCancel(ctx), 10*savingTime)
		s.view, err = s.line.Store.Save(pushing, s.view, update)
		cancel()
		// Under the lease only a mark can have changed the ledger, and that decides nothing.
		if errors.Is(err, store.ErrStale) && wasHeld && len(update.Branches) == 0 && update.Fits == nil {
			continue
		}
		if err != nil {
			return err
		}
		s.ledger, s.held, s.paid = *next, hold, false
		s.seen.snapshot.Archived, s.seen.snapshot.Damage = update.Archive, ""
		s.seen.snapshot.Asked, s.request.Start = "", false
		s.executed = true
		return nil
	}
}

// mark asks the lease's holder to look again before it leaves, so that what
// woke this run is not missed.
func (s *session) mark(ctx context.Context) (err error) {
	if s.request.Routine || s.ledger.Lease.Marked {
		return nil
	}
	marked, lease := s.ledger, *s.ledger.Lease
	lease.Marked, marked.Lease = true, &lease
	s.view, err = s.line.Store.Save(ctx, s.view, store.Update{Ledger: marked})
	return err
}
