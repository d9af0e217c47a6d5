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

// maxHeadStart bounds how long the other lenses wait for the first.
const maxHeadStart = 30 * time.Second

// panel is what the lenses of one round share.
type panel struct {
	lenses []lens
	// whole is the change against the base, which is the diff that a forge shows.
	whole review.Diff
	// answering is closed when the first lens has begun to answer. Only then is
	// the prompt in the provider's cache for the others to read.
	answering chan struct{}
	begun     sync.Once
}

func (p *panel) lens(name string) lens {
	if at := slices.IndexFunc(p.lenses, func(l lens) bool { return l.name == name }); at >= 0 {
		return p.lenses[at]
	}
	return lens{name: name}
}

func (p *panel) begin() { p.begun.Do(func() { close(p.answering) }) }

// await holds back every lens that can read the first one's cache.
func (p *panel) await(ctx context.Context, calls []item.Call, i int, engine string) {
	if i == 0 || engine != config.EngineClaude || p.lens(calls[i].Lens).Model != p.lens(calls[0].Lens).Model {
		return
	}
	select {
	case <-p.answering:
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
