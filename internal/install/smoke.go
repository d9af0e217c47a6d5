package install

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/andon/andon/internal/config"
	"github.com/andon/andon/internal/flow"
	"github.com/andon/andon/internal/forge"
	"github.com/andon/andon/internal/item"
	"github.com/andon/andon/internal/line"
	"github.com/andon/andon/internal/render"
)

const (
	smokeTitle = "Andon smoke test"
	smokeTask  = "Add a file called `andon-smoke-test.txt` at the top of the repository, whose one line is `Andon works.` Change nothing else.\n\n" +
		"This is a small, clear change that needs no spec, plan, test or documentation. " +
		"`andon doctor --smoke` opened this issue to test the installation, and will close it. The change is never merged."

	// smokePickUp is how long a runner or a server gets to begin.
	smokePickUp = 5 * time.Minute
	// smokePatience is how long a run gets to notice that the issue is closed: two of its polls, and then some.
	smokePatience = time.Minute
)

// smokeTest is one throwaway issue. Its marker keeps any installation from merging it.
type smokeTest struct {
	*exam
	line  *line.Line
	issue int
	began time.Time
	// earlier are the workflow's runs from before the issue.
	earlier []forge.Run
}

func (s *smokeTest) say(step string, f Finding) { s.tell(AboutSmoke, step, f) }

func (e *exam) smoke(ctx context.Context) {
	s := &smokeTest{exam: e}
	if f, held := s.heldUp(ctx); held {
		s.say("issue", f)
		return
	}
	if s.line = e.App.Line; e.installed != nil {
		s.line = e.App.Under(e.installed.overrides)
		s.earlier, _ = e.inspector.Runs(ctx, e.installed.Path)
	}
	// An interrupt must not leave an issue whose number is unknown.
	opening, cancel := context.WithTimeout(context.WithoutCancel(ctx), 2*time.Minute)
	defer cancel()
	var err error
	if s.issue, err = s.line.Forge.CreateIssue(opening, smokeTitle, smokeTask+"\n\n"+item.ChoreSmoke.Marker().String()); err != nil {
		s.say("issue", failureOf(err, tokenRemedy))
		return
	}
	defer s.cleanUp(ctx)
	s.began = time.Now()
	s.say("issue", passed("opened #%d", s.issue))

	limited, cancel := context.WithTimeout(ctx, e.Smoke)
	defer cancel()
	run := s.watch
	if e.isLocal() {
		run = s.runHere
	}
	if result := run(limited); ctx.Err() == nil {
		s.say("result", result)
	}
}

// heldUp keeps money from being spent on a test that cannot pass.
func (s *smokeTest) heldUp(ctx context.Context) (Finding, bool) {
	stops := func(f Finding) bool { return f.Outcome == Failed && (f.About != AboutMachine || s.isLocal()) }
	switch {
	case s.DryRun:
		return unchecked(dryRun + ", so no issue was opened"), true
	case s.unreached != nil, slices.ContainsFunc(s.report.Findings, stops):
		return unchecked("what failed above would stop it"), true
	case s.cfg.Paused:
		return failure("Andon is paused", "take paused out of "+config.Path), true
	}
	trusted, err := s.App.Trusts(ctx, forge.Actor{Login: s.repo.Viewer, Bot: isBot(s.repo.Viewer)}, s.cfg)
	switch {
	case err != nil:
		return failureOf(err, tokenRemedy), true
	case !trusted:
		return failure("Andon would not start an issue of "+s.repo.Viewer+"'s", "run this with the token of a person whom the trigger settings trust"), true
	}
	return Finding{}, false
}

func (s *smokeTest) runHere(ctx context.Context) Finding {
	s.Awaiting("")
	result, err := s.line.Advance(ctx, line.Request{Issue: s.issue, Start: true, Event: forge.Event{Kind: forge.EventOpened}})
	switch {
	case ctx.Err() != nil:
		return s.stalled(result.Status)
	case err != nil:
		return failureOf(err, fmt.Sprintf("see andon logs %d --local", s.issue))
	}
	return s.verdict(result.Status)
}

// watch leaves all the work to the installation, and reads what that shows.
func (s *smokeTest) watch(ctx context.Context) Finding {
	if s.cfg.Trigger.OnOpen != config.Run {
		if _, err := s.line.Forge.EditIssue(ctx, forge.IssueEdit{Number: s.issue, Comment: &forge.CommentEdit{Body: "/andon " + string(item.Start)}}); err != nil {
			return failureOf(err, tokenRemedy)
		}
	}
	var last line.Sighting
	var lastErr error
	for pause := 100 * time.Millisecond; ; pause = min(pause*3/2, 10*time.Second) {
		s.Awaiting(cmp.Or(string(last.Shown), "pick-up"))
		select {
		case <-time.After(pause):
		case <-ctx.Done():
			return s.timedOut(ctx, last, lastErr)
		}
		// The runs are read first: one that has ended can add nothing to what is seen after.
		runs := s.newRuns(ctx)
		seen, err := s.line.Sight(ctx, s.issue)
		if err != nil {
			if ctx.Err() == nil {
				lastErr = err
			}
			continue
		}
		if seen.Taken && !last.Taken {
			s.say("pick-up", passed("%s took it within %s", s.worker(), s.elapsed()))
		}
		last, lastErr = seen, nil
		working := slices.ContainsFunc(runs, func(run forge.Run) bool { return !run.Ended })
		switch failed := slices.IndexFunc(runs, forge.Run.Failed); {
		case seen.Taken && !seen.Running && (atGate(seen.Shown) || seen.Shown.Halted() || seen.WaitsOn == flow.Nobody):
			return s.verdict(seen.Status)
		case failed >= 0 && !working:
			return failure("the workflow's run failed "+whereabouts(seen), "read its log at "+runs[failed].URL)
		case !seen.Taken && time.Since(s.began) > smokePickUp && !slices.ContainsFunc(runs, func(run forge.Run) bool { return run.State == "in_progress" }):
			return s.timedOut(ctx, last, nil)
		}
	}
}

func atGate(state flow.State) bool {
	return state == flow.ReviewApproved || state == flow.SpecInReview || state == flow.PlanInReview
}

func whereabouts(seen line.Sighting) string {
	if !seen.Taken {
		return "before it took the issue"
	}
	return "with the issue at " + string(seen.State)
}

func (s *smokeTest) worker() string {
	if s.installed != nil {
		return "the workflow"
	}
	return "a server"
}

func (s *smokeTest) elapsed() string { return render.Seconds(time.Since(s.began).Seconds()) }

// newRuns is empty where there is no workflow, or its runs cannot be seen.
func (s *smokeTest) newRuns(ctx context.Context) []forge.Run {
	if s.installed == nil {
		return nil
	}
	runs, _ := s.inspector.Runs(ctx, s.installed.Path)
	return slices.DeleteFunc(runs, func(run forge.Run) bool {
		return slices.ContainsFunc(s.earlier, func(old forge.Run) bool { return old.URL == run.URL })
	})
}

func (s *smokeTest) timedOut(ctx context.Context, last line.Sighting, unseen error) Finding {
	switch {
	case unseen != nil:
		return failureOf(unseen, tokenRemedy)
	case last.Taken:
		return s.stalled(last.Status)
	case s.installed == nil:
		return failure("nothing took the issue in "+s.elapsed(), "install the workflow with andon init, or check that andon serve is running for this repository")
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), 15*time.Second)
	defer cancel()
	says := "the workflow did not take the issue in " + s.elapsed()
	runs := s.newRuns(ctx)
	switch {
	case len(runs) == 0:
		return failure(says+", and no run of it was seen", "check that it runs when an issue is opened, and that the account may run Actions")
	case runs[0].State == "in_progress":
		return failure(says+": its run is still starting", "give a longer --timeout; the run is at "+runs[0].URL)
	case !runs[0].Ended:
		return failure(says+": its run is "+runs[0].State, "check that a runner has the job's runs-on label; the run is at "+runs[0].URL)
	}
	return failure(says+": its run ended as "+runs[0].State, "check the job's if, and the log at "+runs[0].URL)
}

func (s *smokeTest) stalled(status render.Status) Finding {
	f := failure(fmt.Sprintf("after %s it had got no further than %s. %s", s.elapsed(), status.State, status.Why), "give a longer --timeout if it was still at work")
	if !status.Running && !s.isLocal() {
		f.Remedy = "no run was at work on it; read the log of " + s.worker()
	}
	f.CostUSD = status.CostUSD
	return f
}

func (s *smokeTest) verdict(status render.Status) Finding {
	var f Finding
	took := fmt.Sprintf("in %s, for %s", s.elapsed(), cents(status.CostUSD))
	switch {
	case status.State == flow.ReviewApproved:
		f = passed("it was triaged, implemented, checked and reviewed %s", took)
	case atGate(status.State):
		f = warning(fmt.Sprintf("it reached %s %s; going on takes a merge, so implementing and review were not tried", status.State, took), "")
	case status.State == flow.ReviewStuck:
		f = warning(fmt.Sprintf("every stage ran %s, but the review did not pass the change", took), "")
	default:
		f = failure(fmt.Sprintf("it stopped at %s. %s", status.State, status.Why), "put that right, and run this again; docs/troubleshooting.md has the usual causes")
		f.Output = lastLines(cmp.Or(status.Output, status.Detail), 12)
	}
	f.CostUSD = status.CostUSD
	return f
}

func (s *smokeTest) cleanUp(ctx context.Context) {
	s.Awaiting("clean-up")
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), 3*smokePatience)
	defer cancel()
	if err := s.line.Discard(ctx, s.issue, smokePatience); err != nil {
		f := failureOf(err, "")
		s.say("clean-up", f.advising(fmt.Sprintf("close #%d and its pull request yourself, and delete its branch under andon/", s.issue)))
		return
	}
	s.say("clean-up", passed("#%d is closed, and has no open pull request, branch or live ledger", s.issue))
}
