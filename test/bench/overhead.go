package main

import (
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/andon/andon/test/model"
)

// source is a file of Go that differs from every other n's, at about 45 bytes a line.
func source(n, lines int) string {
	var out strings.Builder
	for line := range lines {
		fmt.Fprintf(&out, "func step%dOf%d(n int) int { return n + %d }\n", line, n, line)
	}
	return out.String()
}

func overhead(b *bench) error {
	const pairs, calls = 21, 3
	table(fmt.Sprintf("`andon new --local` with %d agent calls in a row, each of which sends one request to a scripted model: ", calls)+
		"in the sandbox and through the proxy, against `--no-sandbox` and straight to the model. "+
		fmt.Sprintf("The median of %d pairs, each on fresh repositories. The difference includes Andon's one trial of the sandbox, so it errs high.", pairs),
		"", "without", "with", "added per agent call")
	server := model.New(model.Steps(model.Say("Hello.")))
	defer server.Close()
	once := func(confined bool) (used usage, err error) {
		err = b.locally("review: {lenses: [bugs]}\n", func(p *project) error {
			// With no key there is no proxy, and the model's refusal is as quick as its answer.
			flag, err := p.configure("sandbox: {enabled: false, env: [ANTHROPIC_BASE_URL]}")
			p.env = append(p.env, "ANTHROPIC_BASE_URL="+server.URL)
			args := []string{"new", "Add a feature", flag}
			if confined {
				p.env, args = append(p.env, server.Env()...), args[:2]
			}
			if err == nil {
				used, err = p.andon("review-approved: ", args...)
			}
			return err
		})
		return used, err
	}
	var without, with, added []time.Duration
	for range pairs {
		bare, first := once(false)
		confined, second := once(true)
		if err := errors.Join(first, second); err != nil {
			return err
		}
		without, with, added = append(without, bare.wall), append(with, confined.wall), append(added, confined.wall-bare.wall)
	}
	if got := len(server.Requests()); got != 2*pairs*calls {
		return fmt.Errorf("the model had %d requests, not %d", got, 2*pairs*calls)
	}
	row("wall time", duration(median(without)), duration(median(with)), duration(median(added)/calls))
	return nil
}
