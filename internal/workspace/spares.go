package workspace

import (
	"context"
	"sync"

	"github.com/andon/andon/internal/git"
)

// Spares keeps each issue's last checkout while a run is at work on it. In a
// large repository, mending one is many times quicker than making one.
type Spares struct {
	mu      sync.Mutex
	shelves map[int]*shelf
}

// shelf holds one issue's spare, and is locked while that is being made ready.
type shelf struct {
	sync.Mutex
	spare *Checkout
	// kept ends when the run does, or when the step that waits for the spare is stopped.
	kept context.Context
	end  context.CancelFunc
}

// Keep keeps the issue's checkouts for reuse, until release is called.
func (s *Spares) Keep(issue int) (release func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.shelves == nil {
		s.shelves = map[int]*shelf{}
	}
	if s.shelves[issue] != nil {
		return func() {}
	}
	kept, end := context.WithCancel(context.Background())
	own := &shelf{kept: kept, end: end}
	s.shelves[issue] = own
	return func() {
		s.mu.Lock()
		delete(s.shelves, issue)
		s.mu.Unlock()
		end()
		own.swap(nil).discard()
	}
}

func (s *Spares) shelf(issue int) *shelf {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.shelves[issue]
}

// swap shelves a checkout, or none, and returns the one that is then not kept.
func (s *shelf) swap(c *Checkout) *Checkout {
	if s == nil {
		return c
	}
	s.Lock()
	defer s.Unlock()
	if c == nil || s.kept.Err() == nil {
		c, s.spare = s.spare, c
	}
	return c
}

// await takes the spare, once it is ready.
func (s *shelf) await(ctx context.Context) *Checkout {
	if s != nil {
		defer context.AfterFunc(ctx, s.end)()
	}
	return s.swap(nil)
}

// Foresee gives the work of making the checkout that Open is about to be asked
// for, and Open waits until that has been done. If it fails, Open tries again and says why.
func (s *Spares) Foresee(mirror *git.Mirror, issue int, commit string) (work func() error) {
	own := s.shelf(issue)
	if own == nil || !own.TryLock() {
		return func() error { return nil }
	}
	return func() (err error) {
		defer own.Unlock()
		own.spare, err = fit(own.kept, mirror, own.spare, commit)
		return err
	}
}

// Open gives a checkout of a commit that has nothing else in it.
func (s *Spares) Open(ctx context.Context, mirror *git.Mirror, issue int, commit string) (*Checkout, error) {
	own := s.shelf(issue)
	c, err := fit(ctx, mirror, own.await(ctx), commit)
	if err != nil {
		return nil, err
	}
	c.unused, c.done = false, func() { own.swap(c).discard() }
	return c, nil
}

// fit makes a spare, if there is one and it can be mended, a checkout of a commit.
func fit(ctx context.Context, mirror *git.Mirror, spare *Checkout, commit string) (*Checkout, error) {
	if spare != nil && (spare.unused && spare.commit == commit || spare.reset(ctx, commit) == nil) {
		return spare, nil
	}
	spare.discard()
	return open(ctx, mirror, commit)
}
