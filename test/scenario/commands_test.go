package scenario

import (
	"errors"
	"flag"
	"fmt"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/andon/andon/test/puppet"
	"github.com/andon/andon/test/rig"
)

type command func(s *stage, ts *testscript.TestScript, args []string) error

func commands() map[string]func(*testscript.TestScript, bool, []string) {
	table := map[string]command{
		// agent ROLE [-sh SCRIPT] [-cost USD] [-raw OUTPUT] [-hold] [-times N] [ANSWER]
		// queues the next call of a stage, or of review/LENS. Other calls succeed.
		"agent": (*stage).queue,
		// calls ROLE N checks how often a role has been called.
		"calls": (*stage).calls,
		// prompt ROLE N prints what the role was told on its Nth call.
		"prompt": (*stage).prompt,
		// held waits until an agent holds, and release lets it answer.
		"held":    (*stage).held,
		"release": (*stage).release,
		// code N PROGRAM ARGS... runs a program that must exit with N.
		"code": (*stage).code,
		// issue N prints an issue. pulls prints a line for each pull request, and
		// pull the latest one whole.
		"issue": (*stage).issue,
		"pulls": (*stage).pulls,
		// await N TEXT waits until a comment on an issue has the text.
		"await": (*stage).await,
		"pull":  (*stage).pull,
		// replies prints the comments on the latest pull request, and its threads where the forge has them.
		"replies": (*stage).replies,
		// origin ARGS... runs git in the forge's repository.
		"origin": (*stage).origin,
		// push BRANCH[:FROM] FILE CONTENT commits as a person. unref REF deletes a ref.
		"push":  (*stage).push,
		"unref": func(s *stage, _ *testscript.TestScript, args []string) error { return rig.DeleteRef(s.site, args[0]) },
		// role LOGIN ROLE gives a role. as LOGIN ACTION ARGS... acts on the website.
		"role": func(s *stage, _ *testscript.TestScript, args []string) error {
			return s.hosted().SetRole(args[0], args[1])
		},
		"as": (*stage).as,
		// deliver [INPUT_NAME=VALUE...] runs the workflow for each waiting event, cron for
		// the schedule; they print each run. drop loses the waiting events.
		"deliver": (*stage).deliver,
		"cron":    (*stage).cron,
		"drop":    func(s *stage, _ *testscript.TestScript, _ []string) error { s.hosted().Events(); return nil },
		// hub ACTION ARGS... does what only the GitHub simulator can.
		"hub": (*stage).hub,
		// setenv NAME PATTERN keeps the first group of a match in the last output.
		"setenv": func(_ *stage, ts *testscript.TestScript, args []string) error {
			match := regexp.MustCompile(args[1]).FindStringSubmatch(ts.ReadFile("stdout"))
			if match == nil {
				return errors.New("nothing matches")
			}
			ts.Setenv(args[0], match[1])
			return nil
		},
		// sleep DURATION lets a clock that shows whole seconds move on.
		"sleep": func(_ *stage, _ *testscript.TestScript, args []string) error {
			d, err := time.ParseDuration(args[0])
			time.Sleep(d)
			return err
		},
	}
	wrapped := map[string]func(*testscript.TestScript, bool, []string){}
	for name, do := range table {
		wrapped[name] = func(ts *testscript.TestScript, negated bool, args []string) {
			if err := do(ts.Value(stageKey{}).(*stage), ts, args); (err != nil) != negated {
				ts.Fatalf("%s: %v", name, err)
			}
		}
	}
	return wrapped
}

func (s *stage) hosted() rig.Hosted { return s.site.(rig.Hosted) }

func number(ts *testscript.TestScript, arg string) int {
	n, err := strconv.Atoi(arg)
	ts.Check(err)
	return n
}

func (s *stage) queue(_ *testscript.TestScript, args []string) error {
	var act puppet.Act
	flags := flag.NewFlagSet("agent", flag.ContinueOnError)
	flags.StringVar(&act.Shell, "sh", "", "")
	flags.Float64Var(&act.CostUSD, "cost", 0, "")
	flags.StringVar(&act.Raw, "raw", "", "")
	flags.BoolVar(&act.Hold, "hold", false, "")
	times := flags.Int("times", 1, "")
	err := flags.Parse(args[1:])
	if act.Answer = flags.Arg(0); slices.Contains([]string{"quick", "medium", "large"}, act.Answer) {
		act.Answer = puppet.Triage(act.Answer)
	}
	for range *times {
		s.agent.Queue(args[0], act)
	}
	return err
}

func (s *stage) calls(ts *testscript.TestScript, args []string) error {
	if got := len(s.agent.Calls(args[0])); got != number(ts, args[1]) {
		return fmt.Errorf("%s was called %d times", args[0], got)
	}
	return nil
}

func (s *stage) prompt(ts *testscript.TestScript, args []string) error {
	calls, n := s.agent.Calls(args[0]), number(ts, args[1])
	if n > len(calls) {
		return fmt.Errorf("%s was called %d times", args[0], len(calls))
	}
	_, err := fmt.Fprintln(ts.Stdout(), calls[n-1].System+"\n"+calls[n-1].Prompt)
	return err
}

const patience = time.Minute

func (s *stage) held(*testscript.TestScript, []string) error {
	select {
	case <-s.agent.Held():
		return nil
	case <-time.After(patience):
		return errors.New("no agent came to hold")
	}
}

func (s *stage) release(*testscript.TestScript, []string) error {
	select {
	case s.agent.Release() <- struct{}{}:
		return nil
	case <-time.After(patience):
		return errors.New("no agent is holding")
	}
}

func (s *stage) code(ts *testscript.TestScript, args []string) error {
	got := 0
	if exit, ok := errors.AsType[*exec.ExitError](ts.Exec(args[1], args[2:]...)); ok {
		got = exit.ExitCode()
	}
	if got != number(ts, args[0]) {
		return fmt.Errorf("exit code %d", got)
	}
	return nil
}

func (s *stage) issue(ts *testscript.TestScript, args []string) error {
	issue, err := s.site.Issue(number(ts, args[0]))
	statuses := strings.Count("\n"+strings.Join(issue.Comments, "\n"), "\n<!-- andon:status")
	fmt.Fprintf(ts.Stdout(), "open: %t\nlabels: %s\nstatus comments: %d\n%s\n",
		issue.Open, strings.Join(slices.Sorted(slices.Values(issue.Labels)), " "), statuses, strings.Join(issue.Comments, "\n---\n"))
	return err
}

func (s *stage) await(ts *testscript.TestScript, args []string) error {
	for deadline := time.Now().Add(patience); time.Now().Before(deadline); time.Sleep(100 * time.Millisecond) {
		issue, err := s.site.Issue(number(ts, args[0]))
		if err != nil || strings.Contains(strings.Join(issue.Comments, "\n"), args[1]) {
			return err
		}
	}
	return errors.New("no comment came to say that")
}

func (s *stage) pulls(ts *testscript.TestScript, _ []string) error {
	pulls, err := s.site.Pulls()
	fmt.Fprintf(ts.Stdout(), "pulls: %d\n", len(pulls))
	for _, pull := range pulls {
		fmt.Fprintf(ts.Stdout(), "%s %s\n", pull.State, pull.Branch)
	}
	return err
}

func (s *stage) latestPull(ts *testscript.TestScript) rig.Pull {
	pulls, err := s.site.Pulls()
	if ts.Check(err); len(pulls) == 0 {
		ts.Fatalf("there is no pull request")
	}
	return pulls[len(pulls)-1]
}

func (s *stage) pull(ts *testscript.TestScript, _ []string) error {
	pull := s.latestPull(ts)
	fmt.Fprintf(ts.Stdout(), "state: %s\nbranch: %s\nbase: %s\ntitle: %s\nlabels: %s\nstatuses: %s\nreviews: %d\n%s\n", pull.State, pull.Branch, pull.Base, pull.Title,
		strings.Join(pull.Labels, " "), strings.Join(slices.Sorted(slices.Values(pull.Statuses)), ", "), len(pull.Reviews), pull.Body)
	for _, review := range pull.Reviews {
		fmt.Fprintf(ts.Stdout(), "---\n%s\n", review.Body)
		for _, comment := range review.Comments {
			fmt.Fprintf(ts.Stdout(), "\n%s:%d\n%s\n", comment.Path, comment.Line, comment.Body)
		}
	}
	return nil
}

func (s *stage) replies(ts *testscript.TestScript, _ []string) error {
	pull := s.latestPull(ts).Number
	if site, ok := s.site.(*rig.GitHub); ok {
		printThreads(ts, site.Hub.Issue(pull).Pull.Threads)
	}
	return s.issue(ts, []string{strconv.Itoa(pull)})
}

func (s *stage) origin(ts *testscript.TestScript, args []string) error {
	out, err := rig.Git(s.site.GitDir(), args...)
	if fmt.Fprint(ts.Stdout(), out); out != "" {
		fmt.Fprintln(ts.Stdout())
	}
	return err
}

func (s *stage) push(_ *testscript.TestScript, args []string) error {
	branch, from, forced := strings.Cut(args[0], ":")
	if !forced {
		from = branch
	}
	return rig.Push(s.site, branch, from, map[string]string{args[1]: strings.ReplaceAll(args[2], `\n`, "\n") + "\n"})
}

// as takes an issue's number, or "pull" for the latest pull request.
func (s *stage) as(ts *testscript.TestScript, args []string) error {
	person, action, args := s.hosted().As(args[0]), args[1], slices.Clone(args[2:])
	for i := range args {
		args[i] = strings.ReplaceAll(args[i], `\n`, "\n")
	}
	if action == "open" {
		_, err := person.OpenIssue(args[0], strings.Join(args[1:], ""))
		return err
	}
	if action == "propose" {
		return person.Propose(args[0], args[1], args[2])
	}
	var pull rig.Pull
	if args[0] == "pull" {
		pull = s.latestPull(ts)
	} else {
		pull.Number = number(ts, args[0])
	}
	switch n := pull.Number; action {
	case "edit":
		return person.EditBody(n, args[1])
	case "comment":
		return person.Comment(n, args[1])
	case "reply":
		return person.Reply(n, args[1])
	case "chatter":
		for i := range number(ts, args[1]) {
			ts.Check(person.Comment(n, fmt.Sprint("Remark ", i)))
		}
		return nil
	case "label":
		return person.Label(n, args[1])
	case "unlabel":
		return person.Unlabel(n, args[1])
	case "close":
		return person.Close(n)
	case "reopen":
		return person.Reopen(n)
	case "merge":
		return person.Merge(n)
	case "status":
		return person.SetStatus(pull.Head, args[1], args[2])
	case "review":
		var comments []rig.LineComment
		for rest := args[3:]; len(rest) >= 3; rest = rest[3:] {
			comments = append(comments, rig.LineComment{Path: rest[0], Line: number(ts, rest[1]), Body: rest[2]})
		}
		return person.Review(n, args[1], args[2], comments...)
	}
	return fmt.Errorf("unknown action %q", action)
}

func (s *stage) runner(ts *testscript.TestScript, inputs []string) rig.Runner {
	programs, _, _ := strings.Cut(ts.Getenv("PATH"), ":")
	return rig.Runner{Site: s.hosted(), Program: filepath.Join(programs, "andon"), Env: slices.Concat(s.runnerEnv, inputs)}
}

func (s *stage) deliver(ts *testscript.TestScript, inputs []string) error {
	runs, err := s.runner(ts, inputs).Deliver()
	return errors.Join(err, printRuns(ts, runs...))
}

func (s *stage) cron(ts *testscript.TestScript, inputs []string) error {
	run, err := s.runner(ts, inputs).Handle(rig.Sweep())
	return errors.Join(err, printRuns(ts, run))
}

// printRuns fails if a run did.
func printRuns(ts *testscript.TestScript, runs ...rig.Run) (err error) {
	working := 0
	for _, run := range runs {
		fmt.Fprintf(ts.Stdout(), "%s.%s: exit=%d", run.Event.Name, run.Event.Action, run.Exit)
		for _, name := range []string{"result", "executed", "stage", "state", "pr_number", "cost_usd"} {
			fmt.Fprintf(ts.Stdout(), " %s=%s", name, run.Outputs[name])
		}
		fmt.Fprintf(ts.Stdout(), "\n%s\n%s\n", run.Log, run.Summary)
		if run.Outputs["executed"] == "true" {
			working++
		}
		if run.Exit != 0 {
			err = fmt.Errorf("a run exited with %d", run.Exit)
		}
	}
	fmt.Fprintf(ts.Stdout(), "runs that did work: %d\n", working)
	return err
}
