package main

import (
	"errors"
	"fmt"
	"time"

	"github.com/andon/andon/internal/item"
	"github.com/andon/andon/test/hub"
	"github.com/andon/andon/test/rig"
)

const finished, cards = 5000, 1000

func healthAndProject(b *bench) error {
	return b.onGitHub(oneCheck, func(h hosted) error {
		site := h.github.Hub
		site.Seed(finished, func(i int) hub.Issue { return hub.Issue{Title: fmt.Sprint("Issue ", i), Author: rig.Maintainer} })
		ledgers := make([]item.Ledger, finished)
		for i := range ledgers {
			ledgers[i] = rig.MergedLedger(i+1, site.Now().Add(-time.Duration(finished-i)*time.Minute))
		}
		if err := rig.SeedArchive(h.site, ledgers); err != nil {
			return err
		}
		table("The archive has "+count(finished)+" made-up ledgers of about 9 KB, all merged within the period. The project has cards for "+count(cards)+" of them. Each row is one run.",
			"", "API requests", "API writes", "wall time", "CPU time", "peak memory")
		measure := func(name, want string, args ...string) error {
			site.ResetCounts()
			used, err := h.andon(want, args...)
			if c := site.Counts(); err == nil {
				row(name, count(c.Requests), count(c.Writes), duration(used.wall), duration(used.cpu), memory(used.peak))
			}
			return err
		}
		board := site.AddProject("orgs/acme")
		for i := range cards {
			board.Put(hub.Card{Number: i + 1, Lane: "Todo"})
		}
		configured, err := h.configure("project: {url: " + board.URL + "}")
		all := fmt.Sprintf("(%d of %[1]d)", finished)
		return errors.Join(err,
			measure("`andon health`, on an empty disk", all, "health"),
			measure("`andon health` again", all, "health"),
			measure("`andon project`, every card in the wrong lane", fmt.Sprintf("Moved #%d from Todo to Done", cards), "project", configured),
			measure("`andon project` again", "Every card is in its lane", "project", configured))
	})
}
