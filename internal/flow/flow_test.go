package flow_test

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/andon/andon/internal/config"
	"github.com/andon/andon/internal/flow"
	"github.com/andon/andon/internal/forge"
	"github.com/andon/andon/internal/item"
)

func (w *world) reaches(t *testing.T, want flow.State) flow.Decision {
	t.Helper()
	d, err := w.settle()
	if err != nil {
		t.Fatal(err)
	}
	if d.State != want {
		t.Fatalf("state is %s (%s), want %s", d.State, d.Why, want)
	}
	return d
}

func (w *world) wantCalls(t *testing.T, stage config.Stage, want int) {
	t.Helper()
	if got := len(slices.DeleteFunc(w.l.Calls(), func(c item.Call) bool { return c.Stage != stage })); got != want {
		t.Errorf("%d %s calls, want %d", got, stage, want)
	}
}

// ending makes the first calls of a stage end as given.
func (w *world) ending(stage config.Stage, outcomes ...item.Outcome) {
	usual := w.answer
	w.answer = func(call *item.Call, work flow.Work) {
		if call.Stage != stage || len(outcomes) == 0 {
			usual(call, work)
			return
		}
		call.Outcome, call.RetryAt, outcomes = outcomes[0], w.s.Now.Add(time.Hour), outcomes[1:]
	}
}

func TestWhichIssuesStart(t *testing.T) {
	for name, test := range map[string]struct {
		author  forge.Actor
		arrange func(*world)
		want    flow.State
	}{
		"a maintainer's new issue":       {maintainer, func(*world) {}, flow.ReviewApproved},
		"one from before installation":   {maintainer, func(w *world) { w.s.Installed = w.s.Now.Add(time.Second) }, flow.NotStarted},
		"one where nothing is installed": {maintainer, func(w *world) { w.s.Installed = time.Time{} }, flow.NotStarted},
		"one that is weeks old":          {maintainer, func(w *world) { w.s.Now = w.s.Now.AddDate(0, 0, 20) }, flow.NotStarted},
		"on_open triage":                 {maintainer, func(w *world) { w.cfg.Trigger.OnOpen = config.Triage }, flow.Triaged},
		"paused":                         {maintainer, func(w *world) { w.cfg.Paused = true }, flow.NotStarted},
		"a stranger's":                   {stranger, func(*world) {}, flow.NotStarted},
		"labelled by its stranger":       {stranger, func(w *world) { w.label(stranger, "andon", true) }, flow.NotStarted},
		"labelled by a maintainer":       {stranger, func(w *world) { w.label(maintainer, "Andon", true) }, flow.ReviewApproved},
		"strangers triage":               {stranger, func(w *world) { w.cfg.Trigger.Strangers = config.Triage }, flow.Triaged},
		"edited after the label":         {stranger, func(w *world) { w.label(maintainer, "andon", true); w.edit(stranger) }, flow.NeedsHuman},
		"edited before the label":        {stranger, func(w *world) { w.edit(stranger); w.label(maintainer, "andon", true) }, flow.ReviewApproved},
		"a triager's":                    {triager, func(*world) {}, flow.NotStarted},
		"a triager's, where trusted":     {triager, func(w *world) { w.cfg.Trigger.MinPermission = "triage" }, flow.ReviewApproved},
		"a bot's":                        {otherBot, func(*world) {}, flow.NotStarted},
		"a named bot's":                  {otherBot, func(w *world) { w.cfg.Trigger.Bots = []string{"Helper"} }, flow.ReviewApproved},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(test.author)
			test.arrange(w)
			w.reaches(t, test.want)
		})
	}
}

func TestCallsThatGiveNoAnswer(t *testing.T) {
	for name, test := range map[string]struct {
		outcomes []item.Outcome
		want     flow.State
		calls    int
	}{
		"a failure is not repeated":         {[]item.Outcome{item.Failed}, "failed:triage", 1},
		"a malformed answer gets one retry": {[]item.Outcome{item.Malformed}, flow.ReviewApproved, 2},
		"but not two":                       {[]item.Outcome{item.Malformed, item.Malformed}, "failed:triage", 2},
		"two lost calls are made again":     {[]item.Outcome{"", ""}, flow.ReviewApproved, 3},
		"three are a failure":               {[]item.Outcome{"", "", ""}, "failed:triage", 3},
		"interruptions cost no attempt":     {slices.Repeat([]item.Outcome{item.Interrupted}, 5), flow.ReviewApproved, 6},
		"a budget stop goes to a person":    {[]item.Outcome{item.OverBudget}, flow.NeedsHuman, 1},
		"a rate limit waits":                {[]item.Outcome{item.Throttled}, flow.Triaging, 1},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(maintainer)
			w.ending(config.StageTriage, test.outcomes...)
			w.reaches(t, test.want)
			w.wantCalls(t, config.StageTriage, test.calls)
		})
	}
}

func TestLostCallCountsAsSpent(t *testing.T) {
	w := newWorld(maintainer)
	w.cfg.Budget.IssueUSD = 8.1
	w.ending(config.StageImplement, "")
	d := w.reaches(t, flow.NeedsHuman)
	if !strings.Contains(d.Why, "issue_usd") || w.l.Spent() < 8 {
		t.Fatalf("spent $%.2f: %s", w.l.Spent(), d.Why)
	}
	w.comment(maintainer, "/andon resume")
	w.reaches(t, flow.ReviewApproved)
}

func TestRunningCallIsNotLost(t *testing.T) {
	w := newWorld(maintainer)
	w.ending(config.StageTriage, "", "", "")
	w.reaches(t, "failed:triage")
	w.s.Busy, w.l.Lease = true, &item.Lease{FirstCall: 3, Expires: w.s.Now.Add(time.Minute)}
	if d := w.decide(); d.State != flow.Triaging || len(d.Steps) > 0 || !d.Recheck.Equal(w.l.Lease.Expires) {
		t.Errorf("got %s with steps %v, recheck %v", d.State, d.Steps, d.Recheck)
	}
}

func TestWaitsEndByThemselves(t *testing.T) {
	w := newWorld(maintainer)
	w.ending(config.StageTriage, item.Throttled)
	w.s.Now = w.reaches(t, flow.Triaging).Recheck
	w.reaches(t, flow.ReviewApproved)

	w = newWorld(maintainer)
	w.cfg.Budget.DayUSD = 0.2
	w.s.Now = w.reaches(t, flow.NeedsHuman).Recheck
	w.reaches(t, flow.ReviewApproved)
}

// Under a personal token, Andon's own removal of a label looks like its owner's.
func TestOwnLabelRemovalDoesNotResume(t *testing.T) {
	w := newWorld(maintainer)
	w.s.Viewer = maintainer.Login
	w.ending(config.StageTriage, item.Failed, item.Failed, item.Failed)
	w.reaches(t, "failed:triage")
	w.comment(maintainer, "/andon retry")
	w.reaches(t, "failed:triage")
	w.wantCalls(t, config.StageTriage, 2)
	w.label(maintainer, "andon:failed:triage", false)
	w.reaches(t, "failed:triage")
	w.wantCalls(t, config.StageTriage, 3)
}

func TestApprovalIsBoundToItsCommit(t *testing.T) {
	w := newWorld(maintainer)
	w.reaches(t, flow.ReviewApproved)
	w.comment(maintainer, "/andon approve")
	w.setBranch(w.open().Branch, w.commit())
	w.reaches(t, flow.ReviewApproved)
	w.wantCalls(t, config.StageReview, 8)
	w.comment(maintainer, "/andon approve")
	w.reaches(t, flow.Done)
}

func TestApprovalIsReadAfresh(t *testing.T) {
	for name, withdraw := range map[string]func(*world){
		"deleted":     func(w *world) { w.s.Issue.Comments = w.s.Issue.Comments[:1] },
		"edited":      func(w *world) { w.s.Issue.Comments[1].Body = "on second thoughts" },
		"role lost":   func(w *world) { w.s.Roles[maintainer.Login] = forge.RoleRead },
		"head pushed": func(w *world) { w.setBranch(w.open().Branch, w.commit()) },
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(maintainer)
			w.s.CI.Configured = true
			w.reaches(t, flow.ReviewApproved)
			w.comment(maintainer, "/andon approve")
			if d := w.reaches(t, flow.ReviewApproved); d.WaitsOn != flow.CI {
				t.Fatalf("waits on %s", d.WaitsOn)
			}
			withdraw(w)
			w.reaches(t, flow.ReviewApproved)
			w.check(w.open(), forge.Check{Name: "ci", State: forge.CheckPassed})
			w.reaches(t, flow.ReviewApproved)
		})
	}
}

func TestOwnWorkflowIsNotCI(t *testing.T) {
	w := newWorld(maintainer)
	w.s.CI = item.CI{Configured: true, Own: []string{"andon.yml"}}
	w.reaches(t, flow.ReviewApproved)
	w.comment(maintainer, "/andon approve")
	w.check(w.open(), forge.Check{Name: "andon", State: forge.CheckPassed, Workflow: "andon.yml"})
	w.reaches(t, flow.ReviewApproved)
	w.check(w.open(), forge.Check{Name: "andon", State: forge.CheckPending, Workflow: "andon.yml"})
	w.check(w.open(), forge.Check{Name: "ci", State: forge.CheckPassed, Workflow: "ci.yml"})
	w.reaches(t, flow.Done)
}

func TestWhatAgentsMayRead(t *testing.T) {
	w := newWorld(stranger)
	w.comment(stranger, "seen by the maintainer")
	w.comment(stranger, "rewritten later")
	w.label(maintainer, "andon", true)
	w.s.Issue.Comments[1].Edited = &forge.Edit{By: stranger, At: w.tick()}
	w.comment(stranger, "added later")
	w.comment(otherBot, "from a bot")
	w.comment(maintainer, "from the maintainer")
	var got []string
	usual := w.answer
	w.answer = func(call *item.Call, work flow.Work) {
		for _, remark := range work.Brief.Conversation.Remarks {
			got = append(got, remark.Text)
		}
		usual(call, work)
	}
	w.reaches(t, flow.ReviewApproved)
	if want := slices.Repeat([]string{"seen by the maintainer", "from the maintainer"}, 6); !slices.Equal(got, want) {
		t.Errorf("agents read %q", got)
	}
}

func TestReporterAnswersAreBoundedAndConfirmed(t *testing.T) {
	w := newWorld(stranger)
	usual, asking := w.answer, true
	w.answer = func(call *item.Call, work flow.Work) {
		if usual(call, work); asking {
			call.Triage.Verdict = item.NeedsInfo
		}
	}
	w.label(maintainer, "andon", true)
	for range 6 {
		w.reaches(t, flow.AwaitingInfo)
		w.comment(stranger, "an answer")
	}
	w.wantCalls(t, config.StageTriage, 4)
	asking = false
	w.label(maintainer, "andon:awaiting-info", false)
	w.reaches(t, flow.Triaged)
	w.wantCalls(t, config.StageImplement, 0)
	w.comment(maintainer, "/andon run")
	w.reaches(t, flow.ReviewApproved)
}

func TestWakes(t *testing.T) {
	status := item.Marker{Kind: item.MarkStatus, Issue: 7, Stamp: "done"}.String()
	pull := item.Marker{Kind: item.MarkPull, Issue: 7, Stamp: "x"}.String()
	asking := []string{"andon:awaiting-info"}
	for name, test := range map[string]struct {
		event forge.Event
		want  int
	}{
		"opened":              {forge.Event{Kind: forge.EventOpened, Number: 7}, 7},
		"start label":         {forge.Event{Kind: forge.EventLabeled, Number: 7, Label: "andon"}, 7},
		"another label":       {forge.Event{Kind: forge.EventLabeled, Number: 7, Label: "type:bug"}, 0},
		"own state label":     {forge.Event{Kind: forge.EventLabeled, Number: 7, Label: "andon:in-review"}, 0},
		"halt removed":        {forge.Event{Kind: forge.EventUnlabeled, Number: 7, Label: "ai:failed:verify"}, 7},
		"chat":                {forge.Event{Kind: forge.EventCommented, Number: 7, Comment: forge.Comment{Body: "thanks"}}, 0},
		"an answer":           {forge.Event{Kind: forge.EventCommented, Number: 7, Labels: asking, Comment: forge.Comment{Body: "v2"}}, 7},
		"own comment":         {forge.Event{Kind: forge.EventCommented, Number: 7, Labels: asking, Comment: forge.Comment{Body: status + "\n/andon resume"}}, 0},
		"command on own pull": {forge.Event{Kind: forge.EventCommented, Number: 9, OnPull: true, Body: pull, Comment: forge.Comment{Body: "/andon approve"}}, 7},
		"own pull merged":     {forge.Event{Kind: forge.EventClosed, Number: 9, OnPull: true, Branch: "andon/impl/7-add"}, 7},
		"another pull merged": {forge.Event{Kind: forge.EventClosed, Number: 9, OnPull: true, Branch: "fix/7-add", Body: pull}, 0},
		"CI on own branch":    {forge.Event{Kind: forge.EventChecked, Branch: "andon/plan/7-add"}, 7},
		"other issue closed":  {forge.Event{Kind: forge.EventClosed, Number: 7, Labels: []string{"bug"}}, 0},
	} {
		if got := flow.Wakes(test.event, config.Default()); got != test.want {
			t.Errorf("%s wakes %d, want %d", name, got, test.want)
		}
	}
}
