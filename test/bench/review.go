package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync/atomic"
	"time"

	"github.com/andon/andon/internal/proxy"
	"github.com/andon/andon/test/model"
	"github.com/andon/andon/test/puppet"
	"github.com/andon/andon/test/tools"
)

// firstToken is long enough that lenses which start together all miss the
// cache, as they would at the provider.
const firstToken = 3 * time.Second

func review(b *bench) error {
	claude := tools.PackagePath("@anthropic-ai/claude-code-" + runtime.GOOS + "-" + strings.Replace(runtime.GOARCH, "amd64", "x64", 1) + "/claude")
	if _, err := os.Stat(claude); err != nil {
		return fmt.Errorf("%w; make tools installs it", err)
	}
	table("The real Claude Code reviews a change of 1,000 lines in 10 files. One lens has a finding, 10 lines are changed to fix it, and the change is reviewed again. "+
		fmt.Sprintf("The model is scripted: it follows Anthropic's documented caching rules, counts a token for %d bytes, and answers each lens in one request after %s. ", model.BytesPerToken, firstToken)+
		"Prices are the list prices of the default model. The same requests priced with no cache stand for independent reviews. "+
		"Both kinds of credential are tried, since Claude Code chooses by them between the 5-minute cache and the dearer 1-hour one.",
		"", "requests", "tokens not cached", "written to cache", "read from cache", "input cost", "with no cache", "of no cache", "of the first review")
	for _, login := range []struct{ name, variable string }{
		{"API key", "ANTHROPIC_API_KEY=" + model.Key},
		{"subscription", "CLAUDE_CODE_OAUTH_TOKEN=" + model.OAuthToken},
	} {
		server := model.NewCaching(reviewedTwice())
		err := b.locally(oneCheck, func(p *project) error {
			p.env = append(p.env, "PATH="+filepath.Dir(claude)+":/usr/bin:/bin", "ANTHROPIC_BASE_URL="+server.URL, login.variable)
			flag, err := p.configure("agent: {engine: claude, command: [claude]}")
			if err == nil {
				_, err = p.andon("review-approved: ", "new", "Add the steps", flag)
			}
			return err
		})
		server.Close()
		if err != nil {
			return err
		}
		rounds := reviewRounds(server.Requests())
		if len(rounds) != 2 {
			return errors.New("the change was not reviewed exactly twice")
		}
		rounds[0].print(login.name+", first review", "")
		rounds[1].print(login.name+", after the fix", percent(rounds[1].cost, rounds[0].cost))
	}
	return nil
}

func reviewedTwice() model.Script {
	var write model.Reply
	for n := range 10 {
		write.Calls = append(write.Calls, model.Write(fmt.Sprintf("file%d.go", n), source(n, 100)).Calls...)
	}
	authored := model.Answer(`{"title": "feat: add the steps", "summary": "Added the steps."}`)
	var changes atomic.Int32
	return model.Stages(map[string]model.Script{
		"triage": model.Steps(model.Answer(puppet.Triage("quick"))),
		"implement": func(r model.Request) model.Reply {
			switch {
			case r.Turn > 0:
				return authored
			case changes.Add(1) == 1:
				return write
			}
			return model.Bash(`sed -i '41,50s/n + /n - /' file3.go`)
		},
		"review": func(r model.Request) model.Reply {
			finding := ""
			if r.Lens == "bugs" && changes.Load() == 1 {
				finding = `{"path": "file3.go", "line": 41, "severity": "major", "confidence": 95, "title": "Wrong sign", "body": "These steps should go down."}`
			}
			resolved, _ := json.Marshal(append([]string{}, puppet.Call{System: r.System + "\n" + r.Prompt}.OpenFindings()...))
			reply := model.Answer(fmt.Sprintf(`{"summary": "Read it.", "findings": [%s], "resolved": %s}`, finding, resolved))
			reply.Delay = firstToken
			return reply
		},
	})
}

// round is the input of one review, over all its lenses.
type round struct {
	requests, plain, written, read int
	cost, uncached                 float64
}

func reviewRounds(requests []model.Request) []round {
	var rounds []round
	for i, r := range requests {
		if r.Stage != "review" {
			continue
		}
		if requests[i-1].Stage != "review" {
			rounds = append(rounds, round{})
		}
		rounds[len(rounds)-1].add(r)
	}
	return rounds
}

func (r *round) add(request model.Request) {
	billed, prices := request.Billed, new(proxy.Proxy)
	written := billed.CacheWrite5m + billed.CacheWrite1h
	r.requests, r.plain, r.written, r.read = r.requests+1, r.plain+billed.Input, r.written+written, r.read+billed.CacheRead

	used := proxy.Usage{Input: float64(billed.Input), CacheRead: float64(billed.CacheRead), CacheWrite: float64(written)}
	used.ByLifetime.Hour = float64(billed.CacheWrite1h)
	r.cost += prices.CostUSD(request.Model, used)
	r.uncached += prices.CostUSD(request.Model, proxy.Usage{Input: used.Input + used.CacheRead + used.CacheWrite})
}

func (r round) print(name, ofFirst string) {
	row(name, count(r.requests), count(r.plain), count(r.written), count(r.read),
		fmt.Sprintf("$%.4f", r.cost), fmt.Sprintf("$%.4f", r.uncached), percent(r.cost, r.uncached), ofFirst)
}
