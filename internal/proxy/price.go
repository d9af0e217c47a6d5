package proxy

import (
	"cmp"
	"strings"

	"github.com/andon/andon/internal/config"
)

// rate is a model's prices in US dollars per million tokens.
type rate struct {
	config.Price
	// A prompt of more than longAbove tokens makes all of it longFactor times dearer.
	longAbove, longFactor float64
}

// listed is the prices that the pinned Claude Code reports.
func listed(model string) (rate, bool) {
	of := func(input, output, cacheRead float64) (rate, bool) {
		return rate{Price: config.Price{Input: input, Output: output, CacheRead: cacheRead}}, true
	}
	switch strings.TrimPrefix(model, "claude-") {
	case "haiku-5-5":
		return rate{Price: config.Price{Input: 0.1, Output: 0.5, CacheRead: 0.01}, longAbove: 100_000, longFactor: 5}, true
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
	return rateFor(p.prices, model, model).cost(u)
}

// rateFor prices the model that answered or, since a gateway may rename it,
// the one that was asked for.
func rateFor(configured map[string]config.Price, answered, asked string) rate {
	for _, name := range []string{answered, undated(answered), asked, undated(asked)} {
		if price, ok := configured[name]; ok {
			return rate{Price: price}
		}
		if r, ok := listed(name); ok {
			return r
		}
	}
	r, _ := listed(dearest)
	return r
}

// undated removes a suffix like -20251001.
func undated(model string) string {
	if base := strings.TrimRight(model, "0123456789"); len(model)-len(base) == len("20251001") {
		return strings.TrimSuffix(base, "-")
	}
	return model
}

func (r rate) cost(u Usage) float64 {
	// The one-hour cache costs twice input where the five-minute one costs 1.25 times.
	write := cmp.Or(r.CacheWrite, 1.25*r.Input)
	hour := u.ByLifetime.Hour
	minutes := max(u.ByLifetime.Minutes, u.CacheWrite-hour)
	usd := (u.Input*r.Input + u.Output*r.Output + u.CacheRead*cmp.Or(r.CacheRead, r.Input/10) + minutes*write + hour*max(write, 2*r.Input)) / 1e6
	if r.longAbove > 0 && u.Input+u.CacheRead+minutes+hour > r.longAbove {
		return usd * r.longFactor
	}
	return usd
}
