package github_test

import (
	"encoding/json"
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/andon/andon/internal/forge"
	"github.com/andon/andon/internal/forge/github"
	"github.com/andon/andon/test/hub"
	"github.com/andon/andon/test/tools"
)

// parseExamples parses GitHub's published payloads, by "name" or "name.action".
func parseExamples(t *testing.T) map[string][]forge.Event {
	var index []struct {
		Name     string
		Examples []json.RawMessage
	}
	check(json.Unmarshal(must(os.ReadFile(tools.Package(t, "@octokit/webhooks-examples/api.github.com/index.json"))), &index))
	events := map[string][]forge.Event{}
	for _, webhook := range index {
		for _, example := range webhook.Examples {
			var head struct{ Action string }
			check(json.Unmarshal(example, &head))
			key := strings.TrimSuffix(webhook.Name+"."+head.Action, ".")
			event, err := github.ParseEvent(webhook.Name, example)
			if err != nil {
				t.Errorf("%s: %v", key, err)
			}
			events[key] = append(events[key], event)
		}
	}
	return events
}

func TestEveryPublishedPayload(t *testing.T) {
	kinds := map[string]forge.EventKind{
		"issues.opened": forge.EventOpened, "issues.edited": forge.EventEdited, "issues.reopened": forge.EventReopened,
		"issues.labeled": forge.EventLabeled, "issues.unlabeled": forge.EventUnlabeled, "issue_comment.created": forge.EventCommented,
		"pull_request.opened": forge.EventOpened, "pull_request.closed": forge.EventClosed, "pull_request.reopened": forge.EventReopened,
		"pull_request.labeled": forge.EventLabeled, "pull_request.unlabeled": forge.EventUnlabeled, "pull_request.synchronize": forge.EventPushed,
		"pull_request_review.dismissed": forge.EventReviewed, "pull_request_review_comment.created": forge.EventCommented,
		"pull_request_review.submitted": forge.EventReviewed,
		"workflow_run.completed":        forge.EventChecked, "check_suite.completed": forge.EventChecked, "status": forge.EventChecked,
		"workflow_dispatch": forge.EventSweep, "pull_request.ready_for_review": forge.EventReady,
	}
	examples := parseExamples(t)
	for key := range kinds {
		equal(t, "has an example of "+key, len(examples[key]) > 0, true)
	}
	for key, events := range examples {
		want, relevant := kinds[key]
		if !relevant {
			want = forge.EventOther
		}
		for _, event := range events {
			equal(t, key, event.Kind, want)
			// The published reviews have neither a verdict nor a text.
			equal(t, key+" is bare", event.Bare, key == "pull_request_review.submitted")
		}
	}

	coder := forge.Actor{Login: "Codertocat"}
	equal(t, "comment", examples["issue_comment.created"][0], forge.Event{
		Kind: forge.EventCommented, Sender: coder, Number: 1, Labels: []string{"bug"}, At: time.Date(2019, 5, 15, 15, 20, 21, 0, time.UTC),
		Body: "It looks like you accidently spelled 'commit' with two 't's.", //nolint:misspell // as published
		Comment: forge.Comment{
			ID: "MDEyOklzc3VlQ29tbWVudDQ5MjcwMDQwMA==", Body: "You are totally right! I'll get this fixed right away.",
			Author: coder, At: time.Date(2019, 5, 15, 15, 20, 21, 0, time.UTC),
		},
	})
	equal(t, "label", examples["issues.labeled"][0].Label, "bug")
	for _, key := range []string{"pull_request.synchronize", "pull_request_review.dismissed", "pull_request_review_comment.created"} {
		event := examples[key][0]
		equal(t, key, fmt.Sprintln(event.Number, event.OnPull, event.Branch), "2 true changes\n")
	}
	equal(t, "a suite's branch", examples["check_suite.completed"][0].Branch, "changes")
	runs := examples["workflow_run.completed"]
	equal(t, "the branches of another repository's run and of our own", []string{runs[0].Branch, runs[1].Branch}, []string{"", "master"})
}

func TestEventsFromTheSimulator(t *testing.T) {
	r := start(t)
	head := r.work()
	fork := must(r.hub.As("stranger").OpenForkPull(hub.NewPull{Title: "Mine", Branch: branch}, map[string]string{"a": "a"}))
	must(r.hub.As("helper[bot]").Comment(2, "Hello"))
	check(r.admin.SetStatus(head, hub.Check{Name: "ci", State: "pending"}))
	check(r.admin.SetStatus(head, hub.Check{Name: "ci", State: "failure"}))
	check(r.hub.SetCheckRun(head, hub.Check{Name: "test", Workflow: "ci.yml", State: "success"}))
	check(r.hub.SetCheckRun(r.hub.Issue(fork).Pull.Head, hub.Check{Name: "test", Workflow: "ci.yml", State: "success"}))
	check(r.hub.SetCheckRun(head, hub.Check{Name: "scan", State: "failure"}))
	check(r.admin.Close(1))
	check(r.admin.Dispatch())
	r.hub.Schedule()

	var got []string
	for _, delivery := range r.hub.Events() {
		e := must(github.ParseEvent(delivery.Name, delivery.Payload))
		got = append(got, fmt.Sprintf("%s %s #%d pull=%t %s", delivery.Name, e.Kind, e.Number, e.OnPull, e.Branch))
		if e.Kind == forge.EventCommented {
			_, issue := r.read()
			equal(t, "the comment, as a read gives it", e.Comment, issue.Pulls[0].Comments[0])
		}
	}
	equal(t, "events", got, []string{
		"issues opened #1 pull=false ",
		"push other #0 pull=false ",
		"pull_request opened #2 pull=true " + branch,
		"pull_request opened #3 pull=true ",
		"issue_comment commented #2 pull=true ",
		"status other #0 pull=false ",
		"status checked #0 pull=false " + branch,
		"workflow_run checked #0 pull=false " + branch,
		"workflow_run checked #0 pull=false ",
		"check_suite checked #0 pull=false " + branch,
		"issues closed #1 pull=false ",
		"workflow_dispatch sweep #0 pull=false ",
		"schedule sweep #0 pull=false ",
	})
}

func TestADraftFromAForkIsMarkedReady(t *testing.T) {
	r := start(t)
	stranger := r.hub.As("stranger")
	number := must(stranger.OpenForkPull(hub.NewPull{Title: "Mine", Branch: branch, Draft: true}, map[string]string{"a": "a"}))
	r.hub.Advance(time.Hour)
	check(stranger.SetDraft(number, false))
	var got []forge.Event
	for _, delivery := range r.hub.Events() {
		got = append(got, must(github.ParseEvent(delivery.Name, delivery.Payload)))
	}
	sender, pull := forge.Actor{Login: "stranger"}, r.hub.Issue(number)
	equal(t, "events", got, []forge.Event{
		{Kind: forge.EventOpened, Sender: sender, At: got[0].At, Number: number, OnPull: true, Draft: true},
		{Kind: forge.EventReady, Sender: sender, At: pull.UpdatedAt, Number: number, OnPull: true},
	})
	equal(t, "hours between them", int(got[1].At.Sub(got[0].At).Hours()), 1)
}

func FuzzParseEvent(f *testing.F) {
	f.Add("issues", `{"action":"labeled","issue":{"number":1,"body":null,"labels":[{"name":"a"}]},"label":{"name":"a"}}`)
	f.Add("issues", `{"action":"opened","issue":null}`)
	f.Add("issue_comment", `{"action":"created","issue":{"number":-1,"pull_request":{}},"comment":{"created_at":"2020-01-01T00:00:00Z"}}`)
	f.Add("pull_request", `{"action":"closed","pull_request":{"number":2,"head":{"ref":"a","repo":null}},"repository":{"id":1}}`)
	f.Add("status", `{"state":"error","sha":"a","branches":[null,{"name":"b","commit":{"sha":"a"}}]}`)
	f.Add("workflow_run", `[`)
	f.Fuzz(func(t *testing.T, name, payload string) {
		event, err := github.ParseEvent(name, []byte(payload))
		if err != nil {
			return
		}
		switch event.Kind {
		case "":
			t.Error("no kind and no error")
		case forge.EventOther, forge.EventSweep, forge.EventChecked:
		default:
			if event.Number <= 0 {
				t.Errorf("%s event names the item %d", event.Kind, event.Number)
			}
		}
	})
}
