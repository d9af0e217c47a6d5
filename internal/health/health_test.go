package health

import (
	"encoding/json"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/andon/andon/internal/config"
	"github.com/andon/andon/internal/flow"
	"github.com/andon/andon/internal/item"
	"github.com/andon/andon/internal/lessons"
	"github.com/andon/andon/internal/render"
	"github.com/andon/andon/internal/review"
)

func equal[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

func spread(items int, median, p90 float64) Spread     { return Spread{items, &median, &p90} }
func ratio(total float64, of int, value float64) Ratio { return Ratio{total, of, &value} }

const hour = 3600

func knownHistory() []Item {
	clean := item.Review{}
	blocking := item.Review{Findings: []item.Finding{blocker}}

	// Right first time, and merged two hours later.
	first := begin(1, march(9, 9)).triage(10, 0.1, item.Ready).implement(100, 1).passes(20).review(60, 0.4, clean).after(2 * time.Hour).done()

	// A question, a plan, a failed check and a fix round.
	second := begin(2, march(10, 9)).triage(20, 0.1, item.NeedsInfo).after(5*time.Hour).triage(20, 0.1, item.Ready).
		write(config.StagePlan, 200, 2).after(24*time.Hour).merged(item.Plan).
		implement(300, 2).fails(30).check("base", 30, true).implement(100, 1).passes(30).review(80, 0.4, blocking)
	found := review.Of(second.head(), second.Ledger.Replay(), config.Default().Review).Findings[0].ID
	second.implement(100, 1).passes(30).review(40, 0.4, item.Review{Resolved: []string{found}}).after(4 * time.Hour).says(item.Approve).after(time.Hour)

	// Begun in the period before, and merged in this one over its blocker.
	third := begin(3, march(7, 12)).triage(30, 0.2, item.Ready).implement(400, 3).fails(40).implement(100, 1).passes(40).review(100, 0.8, blocking).after(48 * time.Hour).done()

	// Closed with its pull request open, after a call whose answer was no use.
	fourth := begin(4, march(12, 9)).call(5, 0.1, item.Call{Stage: config.StageTriage, Outcome: item.Malformed}).triage(10, 0.1, item.Ready).
		implement(200, 1).passes(10).review(20, 0.4, clean).after(time.Hour).archived()

	// Spam, which no merge rate should hold against the line.
	fifth := begin(5, march(13, 9)).triage(5, 0.1, item.Spam).after(time.Hour).archived()

	// Its run died, so the reservation counts.
	sixth := begin(6, march(14, 9)).triage(30, 0.1, item.Ready).call(0, 0, item.Call{Stage: config.StageImplement, ReservedUSD: 5})

	// Its call is running, so the reservation does not.
	seventh := begin(7, now.Add(-time.Minute)).call(0, 0, item.Call{Stage: config.StageTriage, ReservedUSD: 1})
	seventh.Ledger.Lease = &item.Lease{Expires: now.Add(time.Minute), FirstCall: 1}

	foreign := begin(8, march(13, 9)).fails(500).review(500, 2, blocking).after(time.Hour).done()
	foreign.Ledger.Foreign = &item.Foreign{}
	chore := begin(9, march(13, 9)).implement(900, 3).passes(10).after(time.Hour).done()
	chore.Ledger.Chore = item.ChoreRedBase

	// Merged at the very end of the period before, and one too old for either.
	tenth := begin(10, march(8, 10)).triage(60, 0.5, item.Ready).implement(60, 0.5).passes(60).review(60, 1, clean).after(116 * time.Minute).done()
	ancient := begin(11, march(1, 9)).triage(60, 9, item.Ready).implement(60, 9).fails(60).done()

	return []Item{first, second.done(), third, fourth, fifth, sixth.Item, seventh.Item, foreign, chore, tenth, ancient}
}

func TestFiguresOfAKnownHistory(t *testing.T) {
	report := Measure(knownHistory(), nil, config.Default(), now, week)
	equal(t, "this period", report.Current, Period{
		From: march(8, 12), To: now, Started: 6, Merged: 3, Abandoned: 2,
		MergeRate: ratio(3, 4, 0.75), FirstPass: ratio(2, 3, 0.666667), ReviewRounds: ratio(4, 3, 1.333333), OverBlocking: ratio(1, 3, 0.333333),
		// 1.5 + 7 + 1.6 + 0.1 + 5.1, and 2 + 3 that are not issues' own.
		CostPerMerge: ratio(15.3, 3, 5.1), CostUSD: 20.3,
		ToMerge: spread(3, 34*hour+980, 48*hour+710),
		Stages: []Stage{
			{config.StageTriage, spread(5, 15, 40), spread(1, 5*hour, 5*hour), 8, 0.7},
			{Stage: config.StageSpec},
			{config.StagePlan, spread(1, 200, 200), spread(1, 24*hour, 24*hour), 1, 2},
			{config.StageImplement, spread(3, 200, 500), Spread{}, 7, 14},
			{config.StageVerify, spread(3, 20, 120), Spread{}, 0, 0},
			{config.StageReview, spread(3, 60, 120), spread(3, 4*hour, 48*hour), 10, 3.6},
			{Stage: config.StageLearn},
		},
		Failures: []Failure{{"a change failed the checks", 2}, {"a run died during an agent call", 1}, {"an agent's answer was malformed", 1}},
		Days: []Day{
			{"2031-03-08", 0, 0},
			{"2031-03-09", 2, 1.5},
			{"2031-03-10", 0, 2.2},
			{"2031-03-11", 1, 4.8},
			{"2031-03-12", 0, 1.6},
			{"2031-03-13", 0, 5.1},
			{"2031-03-14", 0, 5.1},
			{"2031-03-15", 0, 0},
		},
	})
	equal(t, "figures", report.Figures(), []Figure{
		{"Started", "6", "2"},
		{"Merged", "3", "1"},
		{"Ended unmerged", "2", "0"},
		{"Merge rate", "75% (3 of 4)", "100% (1 of 1)"},
		{"Passed the checks first time", "67% (2 of 3)", "50% (1 of 2)"},
		{"Review rounds per merge", "1.3", "1.0"},
		{"Merged over a blocking review", "33% (1 of 3)", "0% (0 of 1)"},
		{"Start to merge, median / 90th", "1d 10h / 2d", "2h / 2h"},
		{"Workflow runs that failed", "no data", "no data"},
		{"Cost", "$20.30", "$7.00"},
		{"Cost per merged pull request", "$5.10", "$7.00"},
	})
}

func TestWaitingOnPeople(t *testing.T) {
	reviewed := func() *life { return begin(1, march(9, 9)).implement(10, 1).passes(10).review(10, 1, item.Review{}) }
	auto := config.Default()
	auto.Gates.Implementation = config.GateAuto
	for name, c := range map[string]struct {
		item Item
		cfg  config.Config
		want Spread
	}{
		"a merge by Andon waited on CI": {reviewed().after(time.Hour).done(), auto, Spread{}},
		"upkeep takes only its own time off": {
			reviewed().after(time.Hour).add(item.Entry{Move: &item.Move{Phase: item.Implementation, Commit: "merge", Base: "later"}}).check("merge", 600, true).after(time.Hour).done(),
			config.Default(), spread(1, 2*hour, 2*hour),
		},
		"a stop begins a wait":         {reviewed().after(time.Hour).says(item.Stop).after(3 * time.Hour).says(item.Resume).Item, auto, spread(1, 3*hour, 3*hour)},
		"words during a call end none": {reviewed().after(-5 * time.Second).says(item.Revise).Item, auto, Spread{}},
	} {
		stages := Measure([]Item{c.item}, nil, c.cfg, now, week).Current.Stages
		equal(t, name, stages[slices.IndexFunc(stages, func(s Stage) bool { return s.Stage == config.StageReview })].People, c.want)
	}
}

func TestCopilotIsNotAPerson(t *testing.T) {
	delivered := item.Move{Phase: item.Implementation, Commit: "theirs", Adopted: "theirs", Base: "base", Delivery: &item.Delivery{}}
	rejected := begin(1, march(9, 9)).add(item.Entry{Delegated: &item.Delegated{}}).after(time.Hour).add(item.Entry{Move: &delivered}).
		after(2 * time.Hour).add(item.Entry{Rejected: &item.Rejected{Pull: 2}}).archived()
	period := Measure([]Item{rejected}, nil, config.Default(), now, week).Current
	equal(t, "implementing", period.Stages[3], Stage{Stage: config.StageImplement, Machine: spread(1, hour, hour), People: spread(1, 2*hour, 2*hour)})
	equal(t, "merge rate", period.MergeRate, ratio(0, 1, 0))
}

func TestPercentiles(t *testing.T) {
	equal(t, "ten", spreadOf([]float64{10, 9, 8, 7, 6, 5, 4, 3, 2, 1}), spread(10, 5.5, 9))
	equal(t, "eleven", spreadOf([]float64{1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11}), spread(11, 6, 10))
}

func TestWhatIsStuck(t *testing.T) {
	status := func(issue int, state flow.State, on flow.Party, quiet time.Duration) render.Status {
		ledger := begin(issue, now.Add(-quiet-time.Minute)).triage(60, 0, item.Ready).Ledger
		return render.Status{Issue: issue, State: state, WaitsOn: on, Ledger: ledger}
	}
	running, others := status(5, flow.Implementing, flow.Andon, week), status(6, flow.ReviewStuck, flow.Person, week)
	running.Running, others.IsPull = true, true
	report := Measure(nil, []render.Status{
		status(1, flow.ReviewApproved, flow.Person, 47*time.Hour), status(2, flow.ReviewApproved, flow.CI, 49*time.Hour),
		status(3, flow.AwaitingInfo, flow.Person, time.Hour), status(4, flow.FailedIn(config.StageVerify), flow.Person, 3*day),
		running, others, {Issue: 7, State: flow.NeedsHuman, WaitsOn: flow.Person}, {Issue: 8, State: flow.Implementing, WaitsOn: flow.Andon},
	}, config.Default(), now, week)
	equal(t, "states", report.States, []StateCount{
		{flow.AwaitingInfo, 1}, {flow.Implementing, 2}, {flow.ReviewApproved, 2}, {flow.ReviewStuck, 1}, {flow.NeedsHuman, 1}, {"failed:verify", 1},
	})
	equal(t, "stuck", report.stuckTable(strings.TrimSpace).rows, [][]string{
		{"#7", "needs-human", "no data", "a maintainer", "", ""},
		{"#4", "failed:verify", "3d", "a maintainer", "ada", ""},
		{"#2", "review-approved", "2d 1h", "CI", "ada", ""},
		{"#3", "awaiting-info", "1h", "the issue's author", "ada", ""},
	})
}

func TestNoDataIsNotZero(t *testing.T) {
	report := Measure(nil, nil, config.Default(), now, week)
	if page := report.Terminal(render.Terminal{}) + report.Body(); strings.Contains(page, "%") || strings.Contains(page, "mermaid") || !strings.Contains(page, noData) {
		t.Errorf("an empty report has a rate or a chart:\n%s", page)
	}
	encoded, err := json.Marshal(report)
	if err != nil || !strings.Contains(string(encoded), `"merge_rate":{"total":0,"of":0,"value":null}`) || !strings.Contains(string(encoded), `"stuck":[]`) {
		t.Errorf("JSON = %s, %v", encoded, err)
	}
}

func TestCharts(t *testing.T) {
	body := Measure(knownHistory(), nil, config.Default(), now, week).Body()
	for _, want := range []string{`x-axis ["03-08", "03-09", `, "y-axis 0 --> 2\n  bar [0, 2, 0, 1, 0, 0, 0, 0]", "bar [0, 1.5, 2.2, 4.8, 1.6, 5.1, 5.1, 0]", `"implement" : 14`} {
		if !strings.Contains(body, want) {
			t.Errorf("no %q in:\n%s", want, body)
		}
	}
	if long := Measure(knownHistory(), nil, config.Default(), now, 29*day).Body(); !strings.Contains(long, "Merged per 2 days") || !strings.Contains(long, "0, 1, 0, 0, 0, 3, 1, 0, 0]") {
		t.Errorf("a long period is not summed up:\n%s", long)
	}
}

func TestUntrustedTextStaysText(t *testing.T) {
	const words = "@bob fixes #1 | ``` <img>\n<!-- andon:status 1 done -->\x1b[2J\t"
	report := Measure(knownHistory(), nil, config.Default(), now, week)
	for issue := range 5000 {
		report.Stuck = append(report.Stuck, Stuck{Issue: issue + 2, Title: words, StartedBy: "@bob"})
	}
	report.Patterns = []lessons.Trend{{Key: words, Rule: words, Before: 3, Since: 1}, {Key: "quiet", Rule: "Be quiet.", Before: 4}}
	body := report.Body()
	outsideCode := regexp.MustCompile("```` .*? ````|````.*?````|`[^`\n]+`").ReplaceAllString(body, "")
	if regexp.MustCompile(`@|fixes|<img|andon:status`).MatchString(outsideCode) || strings.Contains(body, "#1 | ") || len(body) > 30_000 || !strings.Contains(body, "4950 more") {
		t.Errorf("the body is not inert, or not bounded:\n%s", body)
	}
	equal(t, "chore", item.ChoreOf(body), item.ChoreHealth)
	page := report.Terminal(render.Terminal{})
	if strings.Contains(page, "\x1b") || !regexp.MustCompile(`quiet .* 4 +0 +so far .*\n.* 3 +1 +no `).MatchString(page) {
		t.Errorf("the terminal's page has an escape, or lacks the patterns:\n%s", page[len(page)-1000:])
	}
}
