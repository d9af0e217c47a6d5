package health

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/andon/andon/internal/item"
	"github.com/andon/andon/test/hub"
	"github.com/andon/andon/test/puppet"
	"github.com/andon/andon/test/rig"
	"github.com/andon/andon/test/tools"
)

func (r *repo) project(owner string) *hub.Project {
	board := r.hub.AddProject(owner)
	r.configure("project: {url: " + board.URL + "/views/1}")
	return board
}

func names(options []hub.Option) (all []string) {
	for _, option := range options {
		all = append(all, option.Name)
	}
	return all
}

func aboutProject(call hub.Call) bool {
	return strings.Contains(call.Name, "Project") || strings.Contains(call.Name, "Cards") || strings.Contains(call.Name, "Lanes")
}

func TestACardFollowsItsIssue(t *testing.T) {
	r := start(t)
	board := r.project("orgs/acme")
	board.Put(hub.Card{Lane: "In Progress"})
	owners := board.Options("Status")
	r.env = append(r.env, "ANDON_PROJECT_TOKEN="+r.hub.AppToken("planner", nil))
	moved := make(chan string, 10)
	r.hub.SetHook(func(call hub.Call) *hub.Fault {
		if call.Done && call.Name == "mutation MoveCards" {
			moved <- call.Login
		}
		return nil
	})

	r.agent.Queue("triage", puppet.Act{Hold: true})
	run := r.command(r.home, "run", r.open("Add a feature"))
	r.ok(run.Start())
	select {
	case login := <-moved:
		equal(r, "who moved it", login, "planner[bot]")
	case <-time.After(time.Minute):
		t.Fatal("the card did not move while the agent ran")
	}
	lanes := func(lane string) []hub.Card { return []hub.Card{{Lane: "In Progress"}, {Number: 1, Lane: lane}} }
	equal(r, "while the agent runs", board.Cards("Status"), lanes("Building"))
	r.agent.Release() <- struct{}{}
	r.ok(run.Wait())
	equal(r, "when reviewed", board.Cards("Status"), lanes("Your turn"))
	equal(r, "moves since", len(moved), 1)
	equal(r, "the owner's options", board.Options("Status")[:3], owners)
	equal(r, "the new options", names(board.Options("Status")[3:]), []string{"Waiting", "Building", "Your turn"})

	r.ok(r.person.Merge(2, "squash"))
	r.andon("sweep")
	equal(r, "when merged", board.Cards("Status"), lanes("Done"))
}

func TestASweepCorrectsTheWholeBoard(t *testing.T) {
	r := start(t)
	const old = 230
	r.hub.Seed(old+1, func(int) hub.Issue { return hub.Issue{Title: "Old", Author: rig.Maintainer} })
	var ledgers []item.Ledger
	for number := range old {
		ledgers = append(ledgers, rig.MergedLedger(number+1, r.hub.Now().AddDate(-1, 0, 0)))
	}
	r.ok(rig.SeedArchive(r.site, ledgers))
	for range 3 {
		r.willAsk()
		r.andon("run", r.open("Unclear"))
	}
	equal(r, "requests with no project", slices.ContainsFunc(r.hub.Calls(), aboutProject), false)

	// The first issue is finished and has no card, and the one after the old was never taken.
	const untaken, misplaced, archived, missing = old + 1, old + 2, old + 3, old + 4
	board := r.project("users/" + rig.Maintainer)
	want := []hub.Card{
		{Lane: "Todo"}, {Number: 2, Elsewhere: true, Lane: "Todo"}, {Number: 3, Elsewhere: true, Hidden: true},
		{Number: untaken, Lane: "Todo"}, {Number: archived, Archived: true, Lane: "Todo"},
	}
	for _, card := range want {
		board.Put(card)
	}
	for number := 2; number <= old; number++ {
		board.Put(hub.Card{Number: number, Lane: map[bool]string{true: "In Progress", false: "Done"}[number%10 == 0]})
		want = append(want, hub.Card{Number: number, Lane: "Done"})
	}
	board.Put(hub.Card{Number: misplaced, Lane: "Done"})
	want = append(want, hub.Card{Number: misplaced, Lane: "Your turn"}, hub.Card{Number: missing, Lane: "Your turn"})

	equal(r, "writes of a dry run", r.writes(func() {
		plan := r.andon("project", "--dry-run")
		r.shows(plan, "Would add the lanes Waiting, Building, Your turn", "Would move #230 from In Progress to Done", "Would add #234 to Your turn")
		equal(r, "lines", strings.Count(plan, "\n"), 1+old/10+2)
		r.andon("sweep", "--dry-run")
	}), 0)
	// The lanes, the new card, and 25 cards in two requests.
	equal(r, "writes of a sweep", r.writes(func() { r.andon("sweep") }), 4)
	equal(r, "cards", board.Cards("Status"), want)
	equal(r, "writes of the next", r.writes(func() { r.shows(r.andon("project"), "Every card is in its lane") }), 0)

	r.configure("project: {url: " + board.URL + ", field: Line}")
	r.andon("project")
	equal(r, "a field of its own", names(board.Options("Line")), []string{"Waiting", "Building", "Your turn", "Done"})
	equal(r, "its last card", board.Cards("Line")[len(want)-1], want[len(want)-1])
}

func TestAProjectsTroubleStopsNoWork(t *testing.T) {
	r := start(t)
	board := r.project("orgs/acme")
	r.open("Add a feature")
	config := "INPUT_CONFIG={sandbox: {enabled: false}, project: {url: '" + board.URL + "'}}"
	run, err := rig.Runner{Site: r.site, Program: tools.Andon(r), Env: append(r.env, config)}.Handle(r.site.Events()[0])
	r.ok(err)
	equal(r, "the run", []any{run.Exit, run.Outputs["state"], strings.Count(run.Log, "::warning")}, []any{0, "review-approved", 1})
	r.shows(run.Log, `(?m)^::warning title=Andon::#1: .*GITHUB_TOKEN cannot reach Projects.*project_token`)

	// The project's first answer comes only once the sweep has done its work.
	r.ok(r.person.Merge(2, "squash"))
	worked := make(chan struct{})
	r.hub.SetHook(func(call hub.Call) *hub.Fault {
		if call.Done && slices.Contains(call.Refs, "refs/andon/archive") {
			close(worked)
		}
		if !aboutProject(call) {
			return nil
		}
		select {
		case <-worked:
		case <-time.After(time.Minute):
			t.Error("the sweep waited for the project")
		}
		return &hub.Fault{Status: 401}
	})
	r.shows(r.exits(1, "sweep"), `#1 +done`, `andon: warning: #1: read the project`)
	r.shows(r.andon("logs", "1"), `warning: read the project`)
}

func TestAProjectThatCannotBeUsed(t *testing.T) {
	r := start(t)
	r.shows(r.exits(2, "project"), "set project.url")
	board := r.hub.AddProject("orgs/acme")
	for config, want := range map[string]string{
		"{url: " + board.URL + "9}":                        "it does not exist, or the token may not read it",
		"{url: " + r.hub.URL + "/orgs/nobody/projects/1}":  "it does not exist",
		"{url: " + r.hub.URL + "/acme/widgets/projects/1}": "write it as .*/orgs/NAME/projects/3",
		"{url: http://127.0.0.1:1/orgs/acme/projects/1}":   "not the address of a project on this server",
		"{url: " + board.URL + ", field: title}":           `"Title" is not of the single-select kind`,
	} {
		r.configure("project: " + config)
		r.shows(r.exits(1, "project"), want)
	}
	r.configure("project: {url: " + board.URL + "}")
	r.env = append(r.env, "ANDON_PROJECT_TOKEN="+r.hub.PersonalToken(rig.Maintainer, hub.Permissions{"projects": "read"}))
	r.shows(r.exits(1, "project"), `give it a single-select field "Status" that has the options Waiting, Building, Your turn`)
}
