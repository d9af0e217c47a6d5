package main

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/andon/andon/test/model"
	"github.com/andon/andon/test/rig"
)

// source is a file of Go that differs from every other n's, at about 45 bytes a line.
func source(n, lines int) string {
	var out strings.Builder
	for line := range lines {
		fmt.Fprintf(&out, "func step%dOf%d(n int) int { return n + %d }\n", line, n, line)
	}
	return out.String()
}

func local(b *bench) error {
	table("`andon new --local` to a reviewed branch (triage, implement, one check, four lenses), and then `andon approve`. "+
		"The first issue also makes Andon's mirror of the repository; the later figures are the median of 3. Files have 20 lines, 100 to a folder.",
		"files", "first issue", "later issue", "approve", "peak memory")
	for _, size := range []int{20, 50_000} {
		files := map[string]string{}
		for n := range size {
			files[fmt.Sprintf("pkg%d/file%d.go", n/100, n)] = source(n, 20)
		}
		err := b.locally(oneCheck, files, func(p *project) error {
			// A clone's objects are packed.
			if _, err := rig.Git(p.site.GitDir(), "repack", "-adq"); err != nil {
				return err
			}
			var runs, approvals []time.Duration
			var total usage
			for issue := 1; issue <= 4; issue++ {
				run, err := p.andon("review-approved: ", "new", "Add a feature")
				if err != nil {
					return err
				}
				approval, err := p.andon("done: ", "approve", strconv.Itoa(issue))
				if err != nil {
					return err
				}
				runs, approvals = append(runs, run.wall), append(approvals, approval.wall)
				total.add(run)
				total.add(approval)
			}
			row(count(size), duration(runs[0]), duration(median(runs[1:])), duration(median(approvals[1:])), memory(total.peak))
			return nil
		})
		if err != nil {
			return err
		}
	}
	return nil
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
		err = b.locally("review: {lenses: [bugs]}\n", nil, func(p *project) error {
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
