package model

import (
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"
)

// The rules of https://platform.claude.com/docs/en/build-with-claude/prompt-caching.
const (
	maxBreakpoints = 4
	// lookback is how many blocks are tried for a hit, counting the breakpoint's own.
	lookback  = 20
	shortLife = 5 * time.Minute
	longLife  = time.Hour
)

// BytesPerToken stands in for the tokenizer, which is not public.
const BytesPerToken = 4

func tokens(size int) int { return (size + BytesPerToken - 1) / BytesPerToken }

// shortestCached is the least prefix that a model caches, in tokens.
func shortestCached(model string) int {
	is := func(names ...string) bool {
		return slices.ContainsFunc(names, func(name string) bool { return strings.HasPrefix(model, "claude-"+name) })
	}
	switch {
	case is("opus-5-5", "sonnet-5-5", "haiku-5-5"):
		return 512
	case is("haiku-4-5", "opus-4-5", "opus-4-6"):
		return 4096
	}
	return 1024
}

// prefix is a request up to the end of one block.
type prefix struct {
	hash   [sha256.Size]byte
	tokens int
	// life is set if the block is a breakpoint.
	life time.Duration
}

type cacheControl struct {
	TTL string `json:"ttl"`
}

func (c *cacheControl) life() time.Duration {
	switch {
	case c == nil:
		return 0
	case c.TTL == "1h":
		return longLife
	}
	return shortLife
}

// rawBlocks keeps every field of each block, since any of them can spoil a hit.
type rawBlocks []map[string]json.RawMessage

func (b *rawBlocks) UnmarshalJSON(data []byte) error {
	if data[0] == '"' {
		*b = rawBlocks{{"type": encode("text"), "text": slices.Clone(data)}}
		return nil
	}
	return json.Unmarshal(data, (*[]map[string]json.RawMessage)(b))
}

// prefixes cuts a request after each block: tools, then system, then messages.
func prefixes(req Request) ([]prefix, error) {
	var wire struct {
		Tools, System rawBlocks
		Thinking      json.RawMessage
		Automatic     *cacheControl `json:"cache_control"`
		Messages      []struct {
			Role    string
			Content rawBlocks
		}
	}
	err := json.Unmarshal(req.Body, &wire)
	var all []prefix
	last := prefix{hash: sha256.Sum256([]byte(req.Model))}
	add := func(place string, blocks rawBlocks) {
		for _, block := range blocks {
			var control *cacheControl
			if raw, marked := block["cache_control"]; marked {
				err = errors.Join(err, json.Unmarshal(raw, &control))
				delete(block, "cache_control")
			}
			last = prefix{
				hash:   sha256.Sum256(slices.Concat(last.hash[:], []byte(place), encode(block))),
				tokens: last.tokens + tokens(size(block)), life: control.life(),
			}
			all = append(all, last)
		}
	}
	add("tools", wire.Tools)
	add("system", wire.System)
	for _, message := range wire.Messages {
		// Other settings for thinking spoil the messages' entries, and no others.
		add(message.Role+req.Effort+string(wire.Thinking), message.Content)
	}
	if wire.Automatic != nil && len(all) > 0 {
		all[len(all)-1].life = wire.Automatic.life()
	}
	return all, errors.Join(err, checkBreakpoints(all))
}

// size counts prose without the escapes that JSON adds.
func size(block map[string]json.RawMessage) int {
	var text string
	if json.Unmarshal(block["text"], &text) == nil {
		return len(text)
	}
	return len(encode(block))
}

func checkBreakpoints(all []prefix) error {
	marked := slices.DeleteFunc(slices.Clone(all), func(p prefix) bool { return p.life == 0 })
	if len(marked) > maxBreakpoints {
		return fmt.Errorf("a maximum of %d blocks with cache_control may be provided, found %d", maxBreakpoints, len(marked))
	}
	for i := 1; i < len(marked); i++ {
		if marked[i].life > marked[i-1].life {
			return errors.New("a ttl='1h' cache_control block must not come after a ttl='5m' cache_control block")
		}
	}
	return nil
}

// cache is one organization's prompt cache.
type cache struct {
	mu      sync.Mutex
	entries map[[sha256.Size]byte]entry
	// ahead is how far the clock has been moved.
	ahead time.Duration
}

type entry struct {
	life    time.Duration
	expires time.Time
}

// bill counts a request's input. What it writes to the cache can be read only
// once begin is called, as its response begins.
func (c *cache) bill(req Request) (used Usage, begin func(), err error) {
	all, err := prefixes(req)
	if err != nil || len(all) == 0 {
		return Usage{}, func() {}, err
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	now := time.Now().Add(c.ahead)
	var read, long, cached int
	var written []prefix
	for i, p := range all {
		if p.life == 0 || p.tokens < shortestCached(req.Model) {
			continue
		}
		read, cached = max(read, c.hit(all[max(0, i+1-lookback):i+1], now)), p.tokens
		if p.life == longLife {
			long = p.tokens
		}
		if !c.entries[p.hash].expires.After(now) {
			written = append(written, p)
		}
	}
	long = max(long, read)
	used = Usage{CacheRead: read, CacheWrite1h: long - read, CacheWrite5m: cached - long, Input: all[len(all)-1].tokens - cached}
	return used, func() {
		c.mu.Lock()
		defer c.mu.Unlock()
		for _, p := range written {
			c.entries[p.hash] = entry{life: p.life, expires: now.Add(p.life)}
		}
	}, nil
}

// hit is the length of the longest candidate that is cached. Use renews it.
func (c *cache) hit(candidates []prefix, now time.Time) int {
	for _, p := range slices.Backward(candidates) {
		if found := c.entries[p.hash]; found.expires.After(now) {
			c.entries[p.hash] = entry{life: found.life, expires: now.Add(found.life)}
			return p.tokens
		}
	}
	return 0
}
