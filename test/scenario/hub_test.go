package scenario

import (
	"fmt"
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
	// ci WORKFLOW STATE reports a check run on the latest pull request.
	case "ci":
		return h.SetCheckRun(s.latestPull(ts).Head, hub.Check{Name: "build", Workflow: args[1], State: args[2], Run: true})
	case "dispatch":
		return h.As(rig.Maintainer).Dispatch()
	default:
		return fmt.Errorf("unknown action %q", args[0])
	}
	return nil
}
