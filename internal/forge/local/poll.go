package local

import (
	"context"
	"os"
	"strconv"
	"time"

	"github.com/andon/andon/internal/forge"
)

var _ forge.Poller = (*Forge)(nil)

// fileClockSlack allows for the kernel dating files by a clock that ticks coarsely.
const fileClockSlack = 20 * time.Millisecond

// Updated goes by the times of the issues' files.
func (f *Forge) Updated(context.Context, forge.Updates) (forge.Updates, error) {
	updates := forge.Updates{Items: map[int]time.Time{}, Settled: time.Now().Add(-fileClockSlack)}
	numbers, err := f.issues.numbers()
	for _, number := range numbers {
		if info, err := os.Stat(f.issues.path(strconv.Itoa(number))); err == nil {
			updates.Items[number] = info.ModTime()
		}
	}
	return updates, err
}

// ChecksTag never changes, since there is no CI.
func (f *Forge) ChecksTag(context.Context, string, string) (string, error) { return "", nil }
