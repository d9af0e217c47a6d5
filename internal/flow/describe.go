package flow

import (
	"fmt"
	"strings"

	"github.com/andon/andon/internal/config"
)

func (s Record) String() string {
	if signal := s.Entry.Signal; signal != nil {
		return fmt.Sprintf("record %s from %s", signal.Verb, signal.By)
	}
	if rejected := s.Entry.Rejected; rejected != nil {
		return fmt.Sprintf("record that #%d was closed unmerged", rejected.Pull)
	}
	if handed := s.Entry.Handed; handed != nil {
		return fmt.Sprintf("record that Copilot works in #%d", handed.Pull)
	}
	if dropped := s.Entry.Dropped; dropped != nil {
		return fmt.Sprintf("record that #%d is no longer wanted", dropped.Pull)
	}
	return fmt.Sprintf("record the merge of #%d", s.Entry.Merged.Pull)
}

func (s Work) String() string {
	var lenses []string
	var reserved float64
	for _, call := range s.Calls {
		lenses, reserved = append(lenses, call.Lens), reserved+call.ReservedUSD
	}
	if s.Stage == config.StageReview {
		return fmt.Sprintf("run the review agents (%s), spending at most $%.2f", strings.Join(lenses, ", "), reserved)
	}
	return fmt.Sprintf("run the %s agent, spending at most $%.2f", s.Stage, reserved)
}

func (s Propose) String() string {
	if s.Pull == 0 {
		return fmt.Sprintf("open the %s's pull request", s.Phase)
	}
	return fmt.Sprintf("update pull request #%d", s.Pull)
}

func (s Archive) String() string {
	if s.CloseIssue {
		return "close the issue and archive its ledger"
	}
	return "archive the ledger"
}

func (s Verify) String() string {
	if s.EvalsOnly {
		return fmt.Sprintf("run the evals on %.7s", s.Commit)
	}
	return fmt.Sprintf("run the checks on %.7s", s.Commit)
}

func (s Delegate) String() string {
	if s.Pull == 0 {
		return "assign the issue to Copilot"
	}
	return fmt.Sprintf("send Copilot feedback on #%d", s.Pull)
}

func (s Update) String() string {
	return fmt.Sprintf("merge the base (%.7s) into %.7s", s.Onto, s.Head)
}
func (s Supply) String() string { return fmt.Sprintf("commit the issue's %s as %s", s.Phase, s.Path) }
func (s Point) String() string  { return fmt.Sprintf("point a comment to #%d", s.Pull) }
func (s Scope) String() string {
	return fmt.Sprintf("choose the lenses for %.7s, and review it", s.Head)
}
func (s Diagnose) String() string { return fmt.Sprintf("find out why CI failed on %.7s", s.Commit) }
func (s Reopen) String() string {
	return fmt.Sprintf("reopen the issue, which merging #%d closed", s.Pull)
}
func (s Reply) String() string {
	if len(s.To) == 0 {
		return fmt.Sprintf("say on #%d why nothing was changed", s.On)
	}
	return fmt.Sprintf("reply to %s on #%d", Count(len(s.To), "line comment"), s.Pull)
}
func (s Resolve) String() string {
	return fmt.Sprintf("resolve %s on #%d", Count(len(s.Threads), "thread"), s.Pull)
}
func (s Dequeue) String() string  { return fmt.Sprintf("take #%d out of the merge queue", s.Pull) }
func (s Withdraw) String() string { return fmt.Sprintf("turn #%d back into a draft", s.Pull) }
func (s Adopt) String() string {
	return fmt.Sprintf("adopt %.7s, which was pushed to the branch", s.Theirs)
}
func (s Publish) String() string      { return fmt.Sprintf("push %.7s to %s", s.Commit, s.Branch) }
func (s DeleteBranch) String() string { return "delete the branch " + s.Branch }
func (s Status) String() string       { return fmt.Sprintf("set %s to %s", s.Check.Name, s.Check.State) }
func (s Review) String() string       { return fmt.Sprintf("post the review on #%d", s.Pull) }
func (s Merge) String() string        { return fmt.Sprintf("merge #%d at %.7s", s.Pull, s.Head) }
func (s ClosePull) String() string    { return fmt.Sprintf("close #%d", s.Pull) }
