package stage

import (
	"context"
	"slices"
	"sync"
	"time"

	"github.com/andon/andon/internal/config"
	"github.com/andon/andon/internal/item"
	"github.com/andon/andon/internal/review"
)

// maxHeadStart bounds how long the other lenses wait for the first of their model.
const maxHeadStart = 30 * time.Second

// panel is what the lenses of one round share.
type panel struct {
	lenses []lens
	// whole is the change against the base, which is the diff that a forge shows.
	whole review.Diff
	// seats has one for each call.
	seats []seat
}

type seat struct {
	// answering is closed when the call has begun to answer. Only then is the
	// prompt in the provider's cache for the others to read.
	answering chan struct{}
	begin     func()
}

func newPanel(calls int) panel {
	seats := make([]seat, calls)
	for i := range seats {
		answering := make(chan struct{})
		seats[i] = seat{answering: answering, begin: sync.OnceFunc(func() { close(answering) })}
	}
	return panel{seats: seats}
}

func (p *panel) lens(name string) lens {
	if at := slices.IndexFunc(p.lenses, func(l lens) bool { return l.name == name }); at >= 0 {
		return p.lenses[at]
	}
	return lens{name: name}
}

// await holds back a lens that can read an earlier one's cache. Each model has
// its own. Effort does not count, since what lenses share is the system prompt.
func (p *panel) await(ctx context.Context, calls []item.Call, i int, engine string) {
	first := slices.IndexFunc(calls, func(c item.Call) bool { return p.lens(c.Lens).Model == p.lens(calls[i].Lens).Model })
	if first == i || engine != config.EngineClaude {
		return
	}
	select {
	case <-p.seats[first].answering:
	case <-time.After(maxHeadStart):
	case <-ctx.Done():
	}
}

// judge ties an answer to the diff, and holds an advisory lens to its role.
func (p *panel) judge(answer *item.Review, lens, dir string) {
	answer.Findings = p.whole.Anchor(answer.Findings, dir)
	for i := range answer.Findings {
		if p.lens(lens).Advisory {
			answer.Findings[i].Severity = item.Minor
		}
	}
}
