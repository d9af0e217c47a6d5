package main

import (
	"strings"
	"time"

	"github.com/andon/andon/test/hub"
	"github.com/andon/andon/test/rig"
)

const doctorWorkflow = `on: [issues, issue_comment]
permissions: write-all
jobs:
  andon:
    runs-on: ubuntu-latest
    steps:
      - uses: tools/andon@v1
        with: {anthropic_api_key: "${{ secrets.ANTHROPIC_API_KEY }}"}
`

func doctorBench(b *bench) error {
	table("`andon doctor` with an administrator's token, on a repository with a workflow and one check that takes no time. "+
		"Wall time is the median of 5, and then once with 100 ms added to every HTTP request, git's included.",
		"", "API requests", "git pushes", "git fetches", "wall time", "with 100 ms", "peak memory")
	return b.onGitHub(oneCheck, func(h hosted) error {
		site := h.github.Hub
		site.AddUser(rig.Maintainer, "admin")
		site.Administer(func(a *hub.Administration) { a.Secrets = []string{"ANTHROPIC_API_KEY"} })
		if err := rig.Push(h.site, rig.DefaultBranch, rig.DefaultBranch, map[string]string{".github/workflows/andon.yml": doctorWorkflow}); err != nil {
			return err
		}
		for _, args := range [][]string{{"doctor"}, {"doctor", "--dry-run"}} {
			once := func() (usage, error) {
				site.ResetCounts()
				return h.andon("Nothing failed", args...)
			}
			site.SetLatency(0)
			used, err := repeat(5, once)
			if err != nil {
				return err
			}
			site.SetLatency(100 * time.Millisecond)
			slow, err := once()
			if err != nil {
				return err
			}
			counts := site.Counts()
			row("`andon "+strings.Join(args, " ")+"`", count(counts.Requests), count(counts.Pushes), count(counts.Fetches), duration(used.wall), duration(slow.wall), memory(used.peak))
		}
		return nil
	})
}
