package proxy

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/andon/andon/internal/config"
)

// rate is a model's prices in US dollars per million tokens.
type rate struct {
	config.Price
	// A prompt of more than longAbove tokens makes all of the input and of the
	// output that many times dearer.
	longAbove, longInput, longOutput float64
	// premium is the share that a provider adds for keeping to one region.
	premium float64
}

// listed is the prices that the pinned Claude Code reports, and OpenAI's standard ones.
func listed(model string) (rate, bool) {
	of := func(input, output, cacheRead float64) (rate, bool) {
		return rate{Price: config.Price{Input: input, Output: output, CacheRead: cacheRead}}, true
	}
	gpt := func(input, output, cacheRead float64) (rate, bool) {
		return rate{Price: config.Price{Input: input, Output: output, CacheRead: cacheRead}, longAbove: 272_000, longInput: 2, longOutput: 1.5}, true
	}
	switch strings.TrimPrefix(model, "claude-") {
	case "gpt-6-luna":
		return gpt(0.1, 0.5, 0.01)
	case "gpt-6.1-terra":
		return gpt(1, 5, 0.05)
	case "gpt-6.1-sol", "gpt-6.2-sol":
		return gpt(2, 10, 0.1)
	case "gpt-6-sol":
		return gpt(2, 10, 0.2)
	case "gpt-6.2-astra":
		return gpt(8, 40, 0.4)
	case "gpt-6-astra":
		return gpt(10, 50, 1)
	case "haiku-5-5":
		return rate{Price: config.Price{Input: 0.1, Output: 0.5, CacheRead: 0.01}, longAbove: 100_000, longInput: 5, longOutput: 5}, true
	case "haiku-4-5":
		return of(1, 5, 0.1)
	case "sonnet-5-5":
		return of(2, 10, 0.1)
	case "sonnet-5":
		return of(2, 10, 0.2)
	case "sonnet-4-6", "sonnet-4-5":
		return of(3, 15, 0.3)
	case "opus-5-5":
		return of(4, 20, 0.2)
	case "opus-5", "opus-4-8", "opus-4-7", "opus-4-6", "opus-4-5":
		return of(5, 25, 0.5)
	case "fable-5-2", "mythos-5-2":
		return of(8, 40, 0.2)
	case "fable-5-1", "mythos-5-1":
		return of(10, 50, 0.25)
	case "fable-5", "mythos-5":
		return of(10, 50, 1)
	case dearest, "opus-4":
		return of(15, 75, 1.5)
	}
	return rate{}, false
}

const dearest = "opus-4-1"

// CostUSD prices a reply that did not pass through the proxy.
func (p *Proxy) CostUSD(model string, reported Usage) float64 {
	var u Usage
	u.raise(reported)
	return rateFor(p.prices, model, model, false).cost(u)
}

// rateFor prices the model that answered or, since a gateway may rename it,
// the one that was asked for. A configured price is taken as it stands.
func rateFor(configured map[string]config.Price, answered, asked string, regional bool) rate {
	names := []string{answered, asked, plainName(answered), plainName(asked)}
	for _, name := range names {
		if price, ok := configured[name]; ok {
			return rate{Price: price}
		}
	}
	for _, name := range append(names, dearest) {
		if r, ok := listed(name); ok {
			if regional {
				r.premium = 0.1
			}
			return r
		}
	}
	return rate{}
}

func priced(configured map[string]config.Price, model string) bool {
	return slices.ContainsFunc([]string{model, plainName(model)}, func(name string) bool {
		_, set := configured[name]
		_, known := listed(name)
		return set || known
	})
}

var decoration = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^.*anthropic\.|([-@]\d{4}-?\d\d-?\d\d)?(-v\d+(:\d+)?)?$`)
})

// plainName removes a model's date and what clouds add to it, as in
// eu.anthropic.claude-haiku-4-5-20251001-v1:0 and claude-haiku-4-5@20251001.
func plainName(model string) string { return decoration().ReplaceAllString(model, "") }

func (r rate) cost(u Usage) float64 {
	// The one-hour cache costs twice input where the five-minute one costs 1.25 times.
	write := cmp.Or(r.CacheWrite, 1.25*r.Input)
	hour := u.ByLifetime.Hour
	minutes := max(u.ByLifetime.Minutes, u.CacheWrite-hour)
	input := u.Input*r.Input + u.CacheRead*cmp.Or(r.CacheRead, r.Input/10) + minutes*write + hour*max(write, 2*r.Input)
	output := u.Output * r.Output
	if r.longAbove > 0 && u.Input+u.CacheRead+minutes+hour > r.longAbove {
		input, output = input*r.longInput, output*r.longOutput
	}
	return (input + output) * (1 + r.premium) / 1e6
}
