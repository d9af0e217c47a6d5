package setup

import (
	"cmp"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/andon/andon/internal/config"
	"github.com/andon/andon/internal/flow"
	"github.com/andon/andon/internal/forge"
	"github.com/andon/andon/internal/forge/github"
	"github.com/andon/andon/test/rig"
	"github.com/andon/andon/test/tools"
)

type object = map[string]any

// event is one of GitHub's recorded payloads, with a few things changed.
type event struct {
	// name is the event's and the action's, such as issues.opened.
	name, label, has, body, branch string
	// state and context are a commit status's. A review has a state too.
	state, context           string
	bot, fork, draft, onPull bool
	// ours is a pull request whose body Andon wrote.
	ours bool
}

func (e event) payload(t *testing.T, recorded map[string]string) (kind string, data []byte) {
	kind, action, _ := strings.Cut(e.name, ".")
	if recorded[e.name] == "" {
		t.Fatalf("no %s event is recorded", e.name)
	}
	p := decode[object](t, recorded[e.name])
	p["repository"], p["sender"] = object{"id": 1, "full_name": "acme/widgets", "default_branch": "main"}, object{"login": "someone", "type": map[bool]string{true: "Bot", false: "User"}[e.bot]}
	if strings.HasSuffix(action, "labeled") {
		p["label"] = object{"name": e.label}
	}
	if comment, ok := p["comment"].(object); ok {
		comment["body"] = e.body
	}
	if review, ok := p["review"].(object); ok {
		review["state"], review["body"] = e.state, e.body
	}
	if suite, ok := p["check_suite"].(object); ok {
		suite["head_branch"] = e.branch
	}
	if run, ok := p["workflow_run"].(object); ok {
		run["head_branch"], run["event"] = e.branch, map[bool]string{true: "pull_request", false: "push"}[e.onPull]
		run["head_repository"] = p["repository"]
	}
	if kind == "status" {
		p["state"], p["context"], p["branches"] = e.state, e.context, []object{{"name": e.branch, "commit": object{"sha": p["sha"]}}}
	}
	for _, key := range []string{"issue", "pull_request"} {
		item, ok := p[key].(object)
		if !ok {
			continue
		}
		item["labels"], item["draft"] = []object{{"name": "bug"}, {"name": e.has}}, e.draft
		if e.ours {
			item["body"] = "<!-- andon:pull 1 x -->\nText"
		}
		if delete(item, "pull_request"); e.onPull {
			item["pull_request"] = object{"url": "x"}
		}
		if key == "pull_request" {
			head := object{"ref": e.branch, "repo": p["repository"]}
			if e.fork {
				head["repo"] = object{"id": 2, "full_name": "stranger/widgets"}
			}
			item["head"], item["base"] = head, nil
		}
	}
	data, err := json.Marshal(p)
	must(t, err)
	return kind, data
}

func recordedPayloads(t *testing.T) map[string]string {
	index, err := os.ReadFile(tools.Package(t, "@octokit/webhooks-examples/api.github.com/index.json"))
	must(t, err)
	recorded := map[string]string{"schedule": `{"schedule": "17 */6 * * *"}`}
	for _, kind := range decode[[]struct {
		Name     string
		Examples []json.RawMessage
	}](t, string(index)) {
		for _, example := range kind.Examples {
			recorded[strings.TrimSuffix(kind.Name+"."+decode[struct{ Action string }](t, string(example)).Action, ".")] = string(example)
		}
	}
	recorded["issues.closed"] = strings.Replace(recorded["issues.reopened"], `"reopened"`, `"closed"`, 1)
	return recorded
}

// starts has act evaluate the job's if for every event, in one run.
func starts(r repo, recorded map[string]string, events []event) []bool {
	t := r.t
	workflow, err := config.ReadYAML(config.Source{Data: []byte(r.read(workflowPath))})
	must(t, err)
	condition := strings.Join(strings.Fields(workflow.Get("jobs").Get("andon").Get("if").Text()), " ")
	probe, payloads := "on: push\njobs:\n  probe:\n    runs-on: ubuntu-latest\n    steps:\n      - run: env\n        env:\n", map[string]json.RawMessage{}
	for i, e := range events {
		kind, data := e.payload(t, recorded)
		payloads[fmt.Sprint("e", i)] = data
		own := strings.NewReplacer("github.event_name", "'"+kind+"'", "github.event.", fmt.Sprintf("github.event.e%d.", i), "github.repository", "'acme/widgets'").Replace(condition)
		probe += fmt.Sprintf("          E%d: %q\n", i, "${{ ("+own+") && 'starts' || 'skips' }}")
	}
	all, err := json.Marshal(payloads)
	must(t, err)
	dir := t.TempDir()
	must(t, rig.WriteFiles(dir, files{workflowPath: probe, "event.json": string(all)}))
	act := exec.CommandContext(t.Context(), tools.Program(t, "act"), "push", "--eventpath=event.json", "--platform=ubuntu-latest=-self-hosted",
		"--container-daemon-socket=-", "--action-offline-mode", "--no-cache-server", "--cache-server-addr=127.0.0.1", "--artifact-server-addr=127.0.0.1")
	act.Dir, act.Env = dir, tools.Env(t, "ACT_DISABLE_VERSION_CHECK=1")
	out, err := act.CombinedOutput()
	answers := make([]bool, len(events))
	for i, e := range events {
		match := regexp.MustCompile(fmt.Sprintf(`\bE%d=(starts|skips)`, i)).FindSubmatch(out)
		if match == nil {
			t.Fatalf("act gave no answer for %+v: %v\n%s", e, err, out)
		}
		answers[i] = string(match[1]) == "starts"
	}
	return answers
}

// The job must start for every event that Andon would act on, and for none of the common ones that it would not.
func TestTheJobStartsWhenAndonWouldWake(t *testing.T) {
	t.Parallel()
	recorded := recordedPayloads(t)
	for name, settings := range map[string]string{
		"defaults": "",
		"renamed":  "labels: {prefix: \"Bob's\"}\ntrigger: {label: go ahead, on_comment: revise}\nreview: {others: true}\n",
		"red base": "red_base: {enabled: true}\n",
		"own base": "red_base: {enabled: true}\nbase: trunk\n",
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := newRepo(t, files{config.Path: settings, ciPath: plainCI})
			if settings != "" {
				r.write(files{"Jenkinsfile": ""})
			}
			r.init(0, action)
			r.lint()
			workflow, err := config.ReadYAML(config.Source{Data: []byte(r.read(workflowPath))})
			must(t, err)
			steps := workflow.Get("jobs").Get("andon").Get("steps").Items()
			given, prefix, own := parse(t, steps[len(steps)-1].Get("with").Get("wake").Text()), r.config().Labels.Prefix+":", "andon/impl/1-x"

			needed := []event{
				{name: "schedule"}, {name: "workflow_dispatch"}, {name: "issues.opened"}, {name: "issues.reopened"},
				{name: "issues.labeled", label: strings.ToUpper(r.config().Trigger.Label)}, {name: "issue_comment.created", body: "Yes.\n/Andon approve", onPull: true},
				{name: "pull_request.closed", branch: own, bot: true}, {name: "pull_request.synchronize", branch: own}, {name: "pull_request.reopened", branch: own},
				{name: "pull_request_review.submitted", branch: own, state: "approved"}, {name: "pull_request_review.dismissed", branch: own, state: "dismissed"},
				{name: "pull_request_review.submitted", branch: own, state: "commented", body: "/andon revise"},
				{name: "pull_request_review_comment.created", branch: own, body: "/andon fix"},
				{name: "pull_request.labeled", branch: own, label: prefix + "blocked"}, {name: "pull_request.synchronize", branch: "mine", has: prefix + "review-stuck"},
				{name: "pull_request.review_requested", branch: "copilot/fix", bot: true},
			}
			idle := []event{
				{name: "issues.edited"}, {name: "issues.closed"}, {name: "issues.closed", has: prefix + "done"}, {name: "issues.labeled", label: "bug"},
				{name: "issues.labeled", label: prefix + "implementing"}, {name: "issues.unlabeled", label: prefix + "in-review"}, {name: "issues.labeled", label: prefix + "quick", bot: true},
				{name: "issue_comment.created", body: "Thanks"}, {name: "issue_comment.created", body: "Thanks", has: "needs review"},
				{name: "issue_comment.created", body: "<!-- andon:status 1 triaging -->\n/andon stop"}, {name: "issue_comment.created", body: "See tree/andon/impl", bot: true},
				{name: "pull_request.closed", branch: "mine"}, {name: "pull_request.closed", branch: own, fork: true}, {name: "pull_request.synchronize", branch: "mine", draft: true},
				{name: "pull_request.opened", branch: own}, {name: "pull_request.review_requested", branch: own}, {name: "pull_request.labeled", branch: own, label: "bug"},
				{name: "pull_request.synchronize", branch: "copilot/fix", draft: true}, {name: "pull_request_review.submitted", branch: "mine"},
				{name: "pull_request_review.submitted", branch: own, state: "commented", bot: true, ours: true}, {name: "pull_request_review_comment.created", branch: own, body: "Why?", ours: true},
				{name: "pull_request_review_comment.created", branch: own, body: "<!-- andon:reply 1 x -->\nSee acme/andon"},
			}
			open := []event{{name: "pull_request.opened", branch: "mine"}, {name: "pull_request.ready_for_review", branch: "mine"}, {name: "pull_request.synchronize", branch: "mine"}}
			if r.config().Review.Others {
				needed, open = append(needed, open...), nil
			}
			remarks := []event{
				{name: "pull_request_review.submitted", branch: own, state: "commented", ours: true}, {name: "issue_comment.created", body: "Why?", onPull: true, ours: true},
				{name: "pull_request_review.submitted", branch: "copilot/fix", has: prefix + "implementation", state: "commented", ours: true},
			}
			if r.config().Trigger.OnComment == config.Revise {
				needed, remarks = append(needed, remarks...), nil
			}
			idle = append(append(idle, remarks...), event{name: "issue_comment.created", body: "Why?", onPull: true})
			if settings != "" {
				needed = append(needed, event{name: "check_suite.completed", branch: own}, event{name: "status", branch: own, state: "failure", context: "jenkins"})
				idle = append(idle, event{name: "check_suite.completed", branch: "trunk"}, event{name: "status", branch: "trunk", state: "success", context: "jenkins"},
					event{name: "status", branch: own, state: "pending", context: "jenkins"}, event{name: "status", branch: own, state: "success", context: "andon/verify"})
			}
			var onBase []event
			if cfg := r.config(); cfg.RedBase.Enabled {
				base := cmp.Or(cfg.Base, "main")
				open = append(open, event{name: "workflow_run.completed", branch: "mine"}, event{name: "workflow_run.completed", branch: base, onPull: true})
				ended := event{name: "workflow_run.completed", branch: base}
				parsed, err := github.ParseEvent(ended.payload(t, recorded))
				if must(t, err); !flow.Sweeps(parsed, true) || workflow.Get("on").Get("workflow_run").Get("branches").Texts() != nil {
					t.Error("the end of the base's CI would start no sweep")
				}
				onBase = append(onBase, ended)
			}
			idle, open = append(idle, open...), nil
			for _, state := range flow.States() {
				label := prefix + string(state)
				open = append(open, event{name: "issues.unlabeled", label: label}, event{name: "issues.edited", has: label},
					event{name: "issues.closed", has: label}, event{name: "issue_comment.created", has: label, body: "An answer"})
			}
			for _, word := range []string{"quick", "medium", "large", "blocked", "revise", "skip-review", "needs-rebase", "copilot"} {
				needed, open = append(needed, event{name: "issues.labeled", label: prefix + word}), append(open, event{name: "issues.unlabeled", label: prefix + word})
			}
			wakes := func(e event) bool {
				parsed, err := github.ParseEvent(e.payload(t, recorded))
				must(t, err)
				return parsed.Kind == forge.EventSweep || flow.Wakes(parsed, given) != 0
			}
			for _, e := range needed {
				kind, action, _ := strings.Cut(e.name, ".")
				if action != "" && !slices.Contains(workflow.Get("on").Get(kind).Get("types").Texts(), action) || !wakes(e) {
					t.Errorf("the workflow does not listen for, or Andon would pass over, %+v", e)
				}
			}
			needed = append(needed, slices.DeleteFunc(open, func(e event) bool { return !wakes(e) })...)
			needed = append(append(needed, onBase...), event{name: "workflow_run.completed", branch: own})
			events := slices.Concat(needed, idle)
			for i, started := range starts(r, recorded, events) {
				if started != (i < len(needed)) {
					t.Errorf("starting the job is %t for %+v", started, events[i])
				}
			}
		})
	}
}
