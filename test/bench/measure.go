package main

import (
	"os"
	"time"
)

// usage is what running Andon took.
type usage struct {
	wall time.Duration
	// cpu includes the programs that it ran, and peak does not.
	cpu  time.Duration
	peak int
}

func usageOf(state *os.ProcessState, began time.Time, peak int) usage {
	return usage{wall: time.Since(began), cpu: state.UserTime() + state.SystemTime(), peak: peak}
}

// add counts in a run that came after the others.
func (u *usage) add(next usage) {
	u.wall, u.cpu, u.peak = u.wall+next.wall, u.cpu+next.cpu, max(u.peak, next.peak)
}

// repeat gives the median of each figure.
func repeat(times int, once func() (usage, error)) (usage, error) {
	var walls, cpus []time.Duration
	var peaks []int
	for range times {
		u, err := once()
		if err != nil {
			return usage{}, err
		}
		walls, cpus, peaks = append(walls, u.wall), append(cpus, u.cpu), append(peaks, u.peak)
	}
	return usage{wall: median(walls), cpu: median(cpus), peak: median(peaks)}, nil
}
