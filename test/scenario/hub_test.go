package scenario

import (
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/andon/andon/test/hub"
	"github.com/andon/andon/test/rig"
)

func (s *stage) hub(ts *testscript.TestScript, args []string) error {
	site := s.site.(*rig.GitHub)
	h := site.Hub
	switch args[0] {
	// counts prints what has been asked of GitHub since it was last called.
	case "counts":
		c := h.Counts()
		h.ResetCounts()
		fmt.Fprintf(ts.Stdout(), "requests=%d writes=%d pushes=%d fetches=%d\n", c.Requests, c.Writes, c.Pushes, c.Fetches)
	// within REQUESTS PUSHES fails if more than that were made.
	case "within":
		if c := h.Counts(); c.Requests > number(ts, args[1]) || c.Pushes > number(ts, args[2]) {
			return fmt.Errorf("%d requests and %d pushes: %+v", c.Requests, c.Pushes, h.Calls())
		}
	// seed N adds a maintainer's issues from an hour ago.
	case "seed":
		h.Seed(number(ts, args[1]), func(i int) hub.Issue {
			return hub.Issue{Title: fmt.Sprint("Old issue ", i), Author: rig.Maintainer, Open: true, CreatedAt: h.Now().Add(-time.Hour)}
		})
	// commits N pushes that many to the default branch.
	case "commits":
		for range number(ts, args[1]) {
			_, err := h.As(rig.Maintainer).Push(hub.Commit{Files: map[string]string{"counter.txt": h.Branch(h.DefaultBranch())}})
			ts.Check(err)
		}
	case "advance":
		d, err := time.ParseDuration(args[1])
		h.Advance(d)
		return err
	case "actions-create-pulls":
		h.Configure(func(s *hub.Settings) { s.ActionsCreatePulls = args[1] == "true" })
	// personal-token makes the workflow act as the maintainer, and so raise events.
	case "personal-token":
		site.RunnerToken = h.PersonalToken(rig.Maintainer, nil)
	// default-token makes the terminal act with the workflow's token.
	case "default-token":
		ts.Setenv("GH_TOKEN", site.RunnerToken)
	case "dispatch":
		return h.As(rig.Maintainer).Dispatch()
	// reviewer-token sets $REVIEW_TOKEN to the token of an App, reviewer[bot].
	case "reviewer-token":
		ts.Setenv("REVIEW_TOKEN", h.AppToken("reviewer", hub.Permissions{
			"pull-requests": "write", "contents": "read", "issues": "read", "checks": "read", "statuses": "read", "actions": "read",
		}))
	// expire-token revokes the workflow's token and the terminal's. renew-token replaces both.
	case "expire-token":
		h.Revoke(site.RunnerToken)
		h.Revoke(ts.Getenv("GH_TOKEN"))
	case "renew-token":
		ts.Setenv("GH_TOKEN", site.RenewTokens())
	// rate-limit DURATION refuses the next request, with that Retry-After.
	case "rate-limit":
		d, err := time.ParseDuration(args[1])
		ts.Check(err)
		h.FailNext(hub.Fault{Status: http.StatusForbidden, RetryAfter: d})
	// team NAME LOGIN adds a member. GITHUB_TOKEN can see no team.
	case "team":
		h.AddToTeam(args[1], args[2])
	// rename OWNER REPO renames or transfers the repository.
	case "rename":
		h.Rename(args[1], args[2])
	// delete-issue N, delete-label NAME and delete-comment N INDEX, which counts from 1.
	case "delete-issue":
		return h.As(hub.Admin).DeleteIssue(number(ts, args[1]))
	case "delete-label":
		return h.As(hub.Admin).DeleteLabel(args[1])
	case "delete-comment":
		issue := h.Issue(number(ts, args[1]))
		if issue == nil {
			return fmt.Errorf("there is no issue %s", args[1])
		}
		return h.As(hub.Admin).DeleteComment(nth(ts, issue.Comments, args[2]).ID)
	// labels prints the repository's.
	case "labels":
		for _, label := range h.Labels() {
			fmt.Fprintln(ts.Stdout(), label.Name)
		}
	// reactions prints "FIRST LINE eyes=N" for each comment, on issues and then on pull requests.
	case "reactions":
		for _, issue := range slices.Concat(h.Issues(), h.Pulls()) {
			comments := issue.Comments
			if issue.Pull != nil {
				for _, thread := range issue.Pull.Threads {
					for _, comment := range thread.Comments {
						comments = append(comments, comment.Comment)
					}
				}
			}
			for _, comment := range comments {
				line, _, _ := strings.Cut(comment.Body, "\n")
				fmt.Fprintf(ts.Stdout(), "%s eyes=%d\n", line, len(comment.Eyes))
			}
		}
	default:
		return s.hubPulls(ts, h, args)
	}
	return nil
}

// hubPulls has the actions on pull requests: the latest, unless they open one.
func (s *stage) hubPulls(ts *testscript.TestScript, h *hub.Hub, args []string) error {
	latest := func() *hub.Issue { return h.Issue(s.latestPull(ts).Number) }
	switch args[0] {
	// open-pull LOGIN BRANCH TITLE BODY [draft] [base=BRANCH] opens one from a branch that exists.
	case "open-pull":
		pull := hub.NewPull{Branch: args[2], Title: args[3], Body: multiline(args[4]), Draft: slices.Contains(args[5:], "draft")}
		_, pull.Base, _ = strings.Cut(strings.Join(args[5:], " "), "base=")
		_, err := h.As(args[1]).OpenPull(pull)
		return err
	// fork-pull LOGIN BRANCH FILE CONTENT BODY opens one from a fork.
	case "fork-pull":
		pull := hub.NewPull{Branch: args[2], Title: "Change " + args[3], Body: multiline(args[5])}
		_, err := h.As(args[1]).OpenForkPull(pull, map[string]string{args[3]: multiline(args[4]) + "\n"})
		return err
	// ci WORKFLOW STATE [LOG] reports a job named "build", or finishes its re-run.
	case "ci":
		return h.SetCheckRun(latest().Pull.Head, buildJob(args[1:]))
	// base-ci WORKFLOW[@EVENT] STATE [LOG] reports one on the tip of the base, or of the default branch.
	case "base-ci":
		base := h.DefaultBranch()
		if len(h.Pulls()) > 0 {
			base = latest().Pull.Base
		}
		return h.SetCheckRun(h.Branch(base), buildJob(args[1:]))
	// copilot on|drops offers Copilot, and sets $USER_TOKEN. start opens its pull request, begin
	// starts another session, push FILE CONTENT commits, and finish or fail ends the session.
	case "copilot":
		return s.copilot(ts, h, args[1:])
	// reruns N checks how many jobs have been run again in all.
	case "reruns":
		if reruns := h.Reruns(); len(reruns) != number(ts, args[1]) {
			return fmt.Errorf("%d jobs were run again: %v", len(reruns), reruns)
		}
	// require-up-to-date refuses to merge a branch that lacks the tip of its base.
	case "require-up-to-date":
		h.Configure(func(s *hub.Settings) { s.RequireUpToDate = true })
	// merge-queue gives the default branch a queue, and queue merge|reject ends a wait in it.
	case "merge-queue":
		h.Configure(func(s *hub.Settings) { s.MergeQueue = true })
	case "queue":
		switch args[1] {
		case "merge":
			return h.MergeQueued(latest().Number)
		case "reject":
			return h.RejectQueued(latest().Number)
		}
		return fmt.Errorf("a queue cannot %q", args[1])
	// refuse-lines refuses the next review, as GitHub does if its own diff lacks a comment's line.
	case "refuse-lines":
		var refused atomic.Bool
		h.SetHook(func(call hub.Call) *hub.Fault {
			if call.Done || !strings.HasSuffix(call.Name, "/reviews") || refused.Swap(true) {
				return nil
			}
			return &hub.Fault{Status: http.StatusUnprocessableEntity, Body: `{"message": "Line could not be resolved"}`}
		})
	// threads prints "open PATH:LINE" or "resolved PATH:LINE" for each, and then "AUTHOR: BODY" for its comments.
	case "threads":
		printThreads(ts, latest().Pull.Threads)
	// resolve LOGIN N resolves a thread, counting from 1.
	case "resolve":
		return h.As(args[1]).Resolve(nth(ts, latest().Pull.Threads, args[2]).ID)
	// reply LOGIN N TEXT writes in one.
	case "reply":
		return h.As(args[1]).Reply(nth(ts, latest().Pull.Threads, args[2]).ID, args[3])
	// edit-line LOGIN N TEXT rewrites the comment that began one, and edit-review LOGIN TEXT the last review's text.
	case "edit-line":
		return h.As(args[1]).EditLineComment(nth(ts, latest().Pull.Threads, args[2]).ID, args[3])
	case "edit-review":
		return h.As(args[1]).EditLastReview(latest().Number, args[2])
	case "retitle":
		return h.As(rig.Maintainer).EditTitle(latest().Number, args[1])
	// verdicts prints "AUTHOR STATE" for each review: approved, changes_requested, commented or dismissed.
	case "verdicts":
		for _, review := range latest().Pull.Reviews {
			if !review.Reply {
				fmt.Fprintln(ts.Stdout(), review.Author, strings.ToLower(review.State))
			}
		}
	// dismiss-review dismisses the last review that approves or requests changes.
	case "dismiss-review":
		pull := latest()
		for _, review := range slices.Backward(pull.Pull.Reviews) {
			if review.State == "APPROVED" || review.State == "CHANGES_REQUESTED" {
				return h.As(rig.Maintainer).DismissReview(pull.Number, review.ID)
			}
		}
		return errors.New("no review approves or requests changes")
	default:
		return fmt.Errorf("unknown action %q", args[0])
	}
	return nil
}

func (s *stage) copilot(ts *testscript.TestScript, h *hub.Hub, args []string) (err error) {
	switch args[0] {
	case "on", "drops":
		h.EnableCopilot(args[0] == "drops")
		ts.Setenv("USER_TOKEN", h.PersonalToken(rig.Maintainer, nil))
	case "assignments":
		for _, a := range h.Assignments() {
			fmt.Fprintf(ts.Stdout(), "assigned #%d on %s\n%s\n", a.Issue, a.Base, a.Instructions)
		}
	case "start":
		_, err = h.CopilotStarts()
	case "push":
		branch := h.Issue(s.latestPull(ts).Number).Pull.Branch
		_, err = h.As(hub.CopilotBot).Push(hub.Commit{Branch: branch, Message: "Work", Files: map[string]string{args[1]: multiline(args[2]) + "\n"}})
	default:
		event := map[string]string{"begin": "started", "finish": "finished", "fail": "finished_failure"}[args[0]]
		err = h.CopilotSession(s.latestPull(ts).Number, "copilot_work_"+event)
	}
	return err
}

func printThreads(ts *testscript.TestScript, threads []hub.Thread) {
	for _, thread := range threads {
		state := "open"
		if thread.ResolvedBy != "" {
			state = "resolved"
		}
		fmt.Fprintf(ts.Stdout(), "%s %s:%d\n", state, thread.Anchor.Path, thread.Anchor.Line)
		for _, comment := range thread.Comments {
			fmt.Fprintf(ts.Stdout(), "%s: %s\n", comment.Author, comment.Body)
		}
	}
}

func buildJob(args []string) hub.Check {
	workflow, event, _ := strings.Cut(args[0], "@")
	return hub.Check{Name: "build", Workflow: workflow, Event: event, State: args[1], Log: multiline(strings.Join(args[2:], " ")) + "\n"}
}

func multiline(arg string) string { return strings.ReplaceAll(arg, `\n`, "\n") }

func nth[T any](ts *testscript.TestScript, list []T, arg string) T {
	n := number(ts, arg)
	if n < 1 || n > len(list) {
		ts.Fatalf("there is no number %d of %d", n, len(list))
	}
	return list[n-1]
}
