package forge

import (
	"context"
	"time"
)

// Pause waits before a forge is asked again, and no longer than the context lasts.
func Pause(ctx context.Context, d time.Duration) error {
	select {
	case <-time.After(d):
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}
