package forge

import (
	"context"
	"errors"
	"fmt"
	"time"
)

const attempts = 4

// Retry is how an adapter repeats a request that may do better next time.
type Retry struct {
	// Backoff is the first pause, and grows threefold. Vary it, to keep racing runs apart.
	Backoff time.Duration
	// Transient tells the failures that are worth a repeat. They may have taken effect.
	Transient func(error) bool
}

// Do sends a request and, if the answer is lost, repeats it only once landed has
// said that it took no effect. A nil landed means that a repeat is harmless.
func (r Retry) Do(ctx context.Context, send func() error, landed func() (bool, error)) error {
	for attempt, pause := 1, r.Backoff; ; attempt, pause = attempt+1, pause*3 {
		err := send()
		_, limited := errors.AsType[*LimitedError](err)
		if err == nil || ctx.Err() != nil || limited || !r.Transient(err) || attempt == attempts && landed == nil {
			return err
		}
		// Pausing first also gives a write time to become visible.
		if err := Pause(ctx, pause); err != nil {
			return err
		}
		if landed == nil {
			continue
		}
		switch done, lookErr := landed(); {
		case lookErr != nil:
			return fmt.Errorf("look for a write whose answer was lost: %w", lookErr)
		case done:
			return nil
		case attempt == attempts:
			return err
		}
	}
}

// Pause waits before a forge is asked again, and no longer than the context lasts.
func Pause(ctx context.Context, d time.Duration) error {
	select {
	case <-time.After(d):
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}
