package server

import (
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/andon/andon/internal/board"
	"github.com/andon/andon/internal/flow"
	"github.com/andon/andon/internal/item"
	"github.com/andon/andon/internal/render"
	"github.com/andon/andon/internal/stage"
)

// What is kept for the board, in each repository and of each running step.
const (
	maxFinished = 20
	maxMoments  = 100
)

// view is what the server last saw of a repository. No decision rests on it.
type view struct {
	changed func()

	mu       sync.Mutex
	items    map[int]*seen
	faults   map[int]string // by job
	lookedAt time.Time
}

type seen struct {
	board.Item
	at time.Time
	// live means that this server is working on it, and so knows best.
	live bool
}

func newView(changed func()) view {
	return view{changed: changed, items: map[int]*seen{}, faults: map[int]string{}}
}

// change announces a change, if there was one.
func (v *view) change(do func() bool) {
	v.mu.Lock()
	defer v.mu.Unlock()
	if do() {
		v.changed()
	}
}

func (v *view) show(status render.Status) { v.change(func() bool { return v.put(status) }) }

func (v *view) showUnlessNewer(status render.Status, asOf time.Time) {
	v.change(func() bool { return !v.items[status.Issue].newerThan(asOf) && v.put(status) })
}

func (s *seen) newerThan(t time.Time) bool { return s != nil && (s.live || s.at.After(t)) }

func (v *view) put(status render.Status) (changed bool) {
	if status.State == flow.NotStarted {
		return v.drop(status.Issue)
	}
	v.items[status.Issue] = &seen{Item: board.Item{Status: status}, at: time.Now()}
	if inHand(status) {
		return true
	}
	finished := slices.DeleteFunc(slices.Collect(maps.Values(v.items)), func(s *seen) bool { return inHand(s.Status) })
	if len(finished) > maxFinished {
		v.drop(slices.MinFunc(finished, func(a, b *seen) int { return lastEntry(a.Ledger).Compare(lastEntry(b.Ledger)) }).Issue)
	}
	return true
}

func (v *view) drop(issue int) (changed bool) {
	_, changed = v.items[issue]
	delete(v.items, issue)
	return changed
}

func (v *view) forget(issue int) { v.change(func() bool { return v.drop(issue) }) }

func lastEntry(l item.Ledger) time.Time {
	if len(l.Journal) == 0 {
		return time.Time{}
	}
	return l.Journal[len(l.Journal)-1].At
}

// survey takes in all the items in hand, and lists those that no longer are.
func (v *view) survey(statuses []render.Status, asOf time.Time) (gone []int) {
	v.change(func() bool {
		for _, status := range statuses {
			if !v.items[status.Issue].newerThan(asOf) {
				v.put(status)
			}
		}
		for issue, s := range v.items {
			if !s.newerThan(asOf) && inHand(s.Status) {
				gone = append(gone, issue)
			}
		}
		v.lookedAt = time.Now()
		return true
	})
	return gone
}

func (v *view) setFault(job int, fault string) (last string) {
	v.change(func() bool {
		if last, v.faults[job] = v.faults[job], fault; fault == "" {
			delete(v.faults, job)
		}
		if job == pollJob && fault == "" && !v.lookedAt.IsZero() {
			v.lookedAt = time.Now()
		}
		return fault != last
	})
	return last
}

func (v *view) beginActivity(status render.Status) {
	status.Running = true
	v.change(func() bool {
		v.items[status.Issue] = &seen{Item: board.Item{Status: status}, live: true}
		return true
	})
}

func (v *view) addActivity(issue int, progress stage.Progress) {
	v.change(func() bool {
		s := v.items[issue]
		if s == nil {
			return false
		}
		s.StepUSD = progress.CostUSD
		if n := len(s.Activity); progress.Doing != "" && (n == 0 || s.Activity[n-1].Doing != progress.Doing) {
			// Readers hold the old list, so it is never written to.
			s.Activity = append(slices.Clip(s.Activity[max(0, n+1-maxMoments):]), board.Moment{At: time.Now(), Doing: progress.Doing})
		}
		return true
	})
}

// endActivity is for a turn that ended with no status to show.
func (v *view) endActivity(issue int) {
	v.change(func() bool {
		s := v.items[issue]
		if s == nil || !s.live {
			return false
		}
		s.live, s.Running, s.Activity, s.StepUSD = false, false, nil, 0
		return true
	})
}

func inHand(status render.Status) bool { return status.WaitsOn != flow.Nobody }

func (v *view) hasInHand(issue int) bool {
	v.mu.Lock()
	defer v.mu.Unlock()
	return v.items[issue] != nil && inHand(v.items[issue].Status)
}

// actedAs reports whether Andon has worked on an item under a login.
func (v *view) actedAs(issue int, login string) bool {
	v.mu.Lock()
	defer v.mu.Unlock()
	return v.items[issue] != nil && slices.Contains(v.items[issue].Ledger.Logins, login)
}

// itemOf is the item that an issue or pull request belongs to.
func (v *view) itemOf(number int) int {
	v.mu.Lock()
	defer v.mu.Unlock()
	for issue, s := range v.items {
		// Only the local forge, whose pull requests have no address, numbers them apart.
		if s.PR == number && s.PRURL != "" {
			return issue
		}
	}
	return number
}

// awaitingCI has the head of each item that waits on CI.
func (v *view) awaitingCI() map[int]string {
	v.mu.Lock()
	defer v.mu.Unlock()
	heads := map[int]string{}
	for issue, s := range v.items {
		if s.WaitsOn == flow.CI && s.Head != "" {
			heads[issue] = s.Head
		}
	}
	return heads
}

// fill completes a repository for the board.
func (v *view) fill(repo board.Repo, queued map[int]bool) board.Repo {
	v.mu.Lock()
	defer v.mu.Unlock()
	repo.LookedAt = v.lookedAt
	for _, issue := range slices.Sorted(maps.Keys(v.items)) {
		it := v.items[issue].Item
		it.Queued = queued[issue]
		repo.Items = append(repo.Items, it)
	}
	if jobs := slices.Sorted(maps.Keys(v.faults)); len(jobs) > 0 {
		if repo.Fault = v.faults[jobs[0]]; jobs[0] > 0 {
			repo.Fault = fmt.Sprintf("#%d: %s", jobs[0], repo.Fault)
		}
	}
	return repo
}
