package model_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/andon/andon/test/model"
)

// block is a text of so many tokens, and with a ttl a breakpoint.
func block(letter string, tokens int, ttl string) string {
	control := ""
	if ttl != "" {
		control = fmt.Sprintf(`, "cache_control": {"type": "ephemeral", "ttl": %q}`, ttl)
	}
	return fmt.Sprintf(`{"type": "text", "text": %q%s}`, strings.Repeat(letter, tokens*model.BytesPerToken), control)
}

func request(system string, user ...string) string {
	return fmt.Sprintf(`{"model": "claude-sonnet-5-5", "system": [%s], "messages": [{"role": "user", "content": [%s]}]}`, system, strings.Join(user, ","))
}

// ask gives the input that the reply claims, or an error for any status but 200.
func ask(server *model.Server, body string) (model.Usage, error) {
	req, err := http.NewRequest(http.MethodPost, server.URL+"/v1/messages", strings.NewReader(body))
	if err != nil {
		return model.Usage{}, err
	}
	req.Header.Set("X-Api-Key", model.Key)
	response, err := http.DefaultClient.Do(req)
	if err != nil {
		return model.Usage{}, err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return model.Usage{}, fmt.Errorf("status %d", response.StatusCode)
	}
	var reply struct {
		Usage struct {
			Input   int `json:"input_tokens"`
			Read    int `json:"cache_read_input_tokens"`
			Written struct {
				Minutes int `json:"ephemeral_5m_input_tokens"`
				Hour    int `json:"ephemeral_1h_input_tokens"`
			} `json:"cache_creation"`
		}
	}
	err = json.NewDecoder(response.Body).Decode(&reply)
	u := reply.Usage
	return model.Usage{Input: u.Input, CacheRead: u.Read, CacheWrite5m: u.Written.Minutes, CacheWrite1h: u.Written.Hour}, err
}

func expect(t *testing.T, server *model.Server, body string, want model.Usage) {
	t.Helper()
	if got, err := ask(server, body); err != nil || got != want {
		t.Errorf("billed %+v (%v), want %+v", got, err, want)
	}
}

func TestCacheRules(t *testing.T) {
	shared, question := block("s", 1000, "5m"), block("q", 10, "")
	usual, hourly := request(shared, question), request(block("s", 1000, "1h"), question)
	miss, hit := model.Usage{Input: 10, CacheWrite5m: 1000}, model.Usage{Input: 10, CacheRead: 1000}
	// grown has its only breakpoint so many blocks after the one that usual has.
	grown := func(blocks int) string {
		return request(block("s", 1000, ""), append(slices.Repeat([]string{question}, blocks-1), block("q", 10, "5m"))...)
	}
	type step struct {
		after time.Duration
		body  string
		want  model.Usage
	}
	for name, steps := range map[string][]step{
		"what follows the breakpoint may differ": {{0, usual, miss}, {0, request(shared, block("x", 10, "")), hit}},
		"what comes before it may not": {
			{0, usual, miss},
			{0, request(block("t", 1000, "5m"), question), miss},
			{0, strings.Replace(usual, `"system"`, `"tools": [{"name":"a"}], "system"`, 1), model.Usage{Input: 10, CacheWrite5m: 1003}},
			{0, strings.Replace(usual, "sonnet", "opus", 1), miss},
		},
		"nothing is read without a breakpoint": {{0, usual, miss}, {0, request(block("s", 1000, ""), question), model.Usage{Input: 1010}}},
		"only a breakpoint is written": {
			{0, grown(1), model.Usage{CacheWrite5m: 1010}},
			{0, usual, miss},
		},
		"a short prefix is not cached": {
			{0, request(block("s", 511, "5m"), question), model.Usage{Input: 521}},
			{0, request(block("s", 512, "5m"), question), model.Usage{Input: 10, CacheWrite5m: 512}},
			{0, strings.Replace(usual, "sonnet-5-5", "haiku-4-5", 1), model.Usage{Input: 1010}},
		},
		"use renews five minutes": {{0, usual, miss}, {4 * time.Minute, usual, hit}, {4 * time.Minute, usual, hit}, {6 * time.Minute, usual, miss}},
		"an hour's entry": {
			{0, hourly, model.Usage{Input: 10, CacheWrite1h: 1000}},
			{50 * time.Minute, hourly, hit},
			{61 * time.Minute, hourly, model.Usage{Input: 10, CacheWrite1h: 1000}},
		},
		"both lifetimes at once": {
			{0, request(block("s", 1000, "1h"), block("a", 200, "5m"), question), model.Usage{Input: 10, CacheWrite1h: 1000, CacheWrite5m: 200}},
			{10 * time.Minute, request(block("s", 1000, "1h"), block("a", 200, "5m"), question), model.Usage{Input: 10, CacheRead: 1000, CacheWrite5m: 200}},
		},
		"twenty blocks are looked at": {{0, usual, miss}, {0, grown(19), model.Usage{CacheRead: 1000, CacheWrite5m: 190}}},
		"and no more":                 {{0, usual, miss}, {0, grown(20), model.Usage{CacheWrite5m: 1200}}},
		"automatic caching marks the last block": {
			{0, strings.Replace(usual, `"system"`, `"cache_control": {"type": "ephemeral"}, "system"`, 1), model.Usage{CacheWrite5m: 1010}},
			{0, grown(1), model.Usage{CacheRead: 1010}},
		},
	} {
		t.Run(name, func(t *testing.T) {
			server := model.NewCaching(model.Steps(model.Say("Yes.")))
			defer server.Close()
			for _, step := range steps {
				server.Advance(step.after)
				expect(t, server, step.body, step.want)
			}
		})
	}
}

func TestEntryIsReadOnlyOnceItsResponseHasBegun(t *testing.T) {
	arrived, answer := make(chan struct{}), make(chan struct{})
	server := model.NewCaching(func(r model.Request) model.Reply {
		switch r.Prompt[0] {
		case 'w':
			close(arrived)
			<-answer
		case 'e':
			return model.Error(http.StatusInternalServerError, "No.")
		}
		return model.Say("Yes.")
	})
	defer server.Close()
	asking := func(letter string) string { return request(block("s", 1000, "5m"), block(letter, 10, "")) }
	miss := model.Usage{Input: 10, CacheWrite5m: 1000}

	if _, err := ask(server, asking("e")); err == nil {
		t.Fatal("the scripted error did not arrive")
	}
	done := make(chan struct{})
	go func() {
		defer close(done)
		expect(t, server, asking("w"), miss)
	}()
	<-arrived
	expect(t, server, asking("b"), miss)
	close(answer)
	<-done
	expect(t, server, asking("c"), model.Usage{Input: 10, CacheRead: 1000})
}

func TestBadBreakpointsAreRefused(t *testing.T) {
	server := model.NewCaching(model.Steps(model.Say("Yes.")))
	defer server.Close()
	short := block("s", 1000, "5m")
	for name, body := range map[string]string{
		"five":                request(short, short, short, short, short),
		"an hour after short": request(short, block("a", 10, "1h")),
	} {
		if _, err := ask(server, body); err == nil || err.Error() != "status 400" {
			t.Errorf("%s: got %v, want status 400", name, err)
		}
	}
}

func TestCachingIsOptIn(t *testing.T) {
	server := model.New(model.Steps(model.Say("Yes.").Using(model.Usage{Input: 7})))
	defer server.Close()
	for range 2 {
		expect(t, server, request(block("s", 1000, "5m"), block("q", 10, "")), model.Usage{Input: 7})
	}
}
