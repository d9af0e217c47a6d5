package proxy

import (
	"net/http"
	"regexp"
	"strconv"
	"time"
)

// mostWait is longer than any quota lasts.
const mostWait = 32 * 24 * time.Hour

// resetIn is how long until the limit that a reply reports is lifted.
func resetIn(h http.Header, message string) (time.Duration, bool) {
	// Times are on the provider's clock, which need not be ours.
	now, err := http.ParseTime(h.Get("Date"))
	if err != nil {
		now = time.Now()
	}
	until := func(t time.Time) (time.Duration, bool) { return min(max(t.Sub(now), 0), mostWait), true }

	// Every reply to a subscriber carries this time, so it counts only on a rejection.
	if unix, err := strconv.ParseInt(h.Get("Anthropic-Ratelimit-Unified-Reset"), 10, 64); err == nil && h.Get("Anthropic-Ratelimit-Unified-Status") == "rejected" {
		return until(time.Unix(unix, 0))
	}
	if seconds, err := strconv.ParseFloat(h.Get("Retry-After"), 64); err == nil && seconds >= 0 {
		return time.Duration(min(seconds, mostWait.Seconds()) * float64(time.Second)), true
	}
	if t, err := http.ParseTime(h.Get("Retry-After")); err == nil {
		return until(t)
	}
	var latest time.Time
	for _, limit := range []string{"Requests", "Tokens", "Input-Tokens", "Output-Tokens"} {
		t, err := time.Parse(time.RFC3339, h.Get("Anthropic-Ratelimit-"+limit+"-Reset"))
		if err == nil && h.Get("Anthropic-Ratelimit-"+limit+"-Remaining") == "0" && t.After(latest) {
			latest = t
		}
	}
	for _, limit := range []string{"Requests", "Tokens"} {
		wait, err := time.ParseDuration(h.Get("X-Ratelimit-Reset-" + limit))
		if err == nil && h.Get("X-Ratelimit-Remaining-"+limit) == "0" && now.Add(wait).After(latest) {
			latest = now.Add(wait)
		}
	}
	if !latest.IsZero() {
		return until(latest)
	}
	if t, err := time.Parse("2006-01-02 at 15:04 UTC", regexp.MustCompile(`\d{4}-\d\d-\d\d at \d\d:\d\d UTC`).FindString(message)); err == nil {
		return until(t)
	}
	return 0, false
}
