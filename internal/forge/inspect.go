package forge

import "context"

// Inspector is a hosted forge that can say how a repository is set up. What a
// token may not see is a *RefusedError, never an empty answer.
type Inspector interface {
	// Closed says why nobody can open issues or pull requests, with the
	// remedy. It is "" if they can.
	Closed(ctx context.Context) (string, error)
	// May finds out whether the token has an ability by a request that cannot
	// succeed, and so changes nothing. A no is a *RefusedError.
	May(ctx context.Context, ability Ability) error
	// Rules are those for a branch, which need not exist.
	Rules(ctx context.Context, branch string) (Rules, error)

	Actions(ctx context.Context) (Actions, error)
	// Secrets names those that workflows can use. With an error, the list may
	// still have some.
	Secrets(ctx context.Context) ([]string, error)
	// Disabled says why the workflow at a path does not run, with the remedy.
	// It is "" if it does.
	Disabled(ctx context.Context, workflow string) (string, error)
	// Runs are the latest of the workflow at a path, newest first.
	Runs(ctx context.Context, workflow string) ([]Run, error)
}

// LabelKeeper is a forge whose labels exist apart from the issues that carry them.
type LabelKeeper interface {
	// Labels are the repository's own, and not its organization's.
	Labels(ctx context.Context) ([]string, error)
	// DeleteLabels ignores those that are gone.
	DeleteLabels(ctx context.Context, names []string) error
}

// Ability is a kind of write that Andon makes.
type Ability string

// The abilities. Pushing is not one, since it can be tried for real.
const (
	WriteIssues   Ability = "issues"
	WritePulls    Ability = "pull requests"
	WriteStatuses Ability = "statuses"
)

// Rules are what a forge demands of a branch, from all of its kinds of rule.
// Some people and Apps may be allowed to bypass them.
type Rules struct {
	NoCreation, NoDeletion bool
	// NoPush means that only some may move the branch, or nobody.
	NoPush bool
	// PullsOnly means that it moves only by merging a pull request.
	PullsOnly                        bool
	Signatures, MergeQueue, UpToDate bool
	Approvals                        int
	Checks                           []string
	// Others are demands that Andon cannot judge, in words.
	Others []string
	// Unseen says why there may be more rules than these, if there may.
	Unseen string
}

// Actions is how a repository's workflows may run.
type Actions struct {
	// GitHub tells its Actions from Gitea's, whose own token differs.
	GitHub  bool
	Enabled bool
	// Settings is the page on which all of this is set, and SecretsPage that
	// for secrets. They and GitHub are known even if there is an error.
	Settings, SecretsPage string
	Owner                 string
	// OpensPulls and WritesByDefault are about a workflow's own token.
	OpensPulls, WritesByDefault bool
	// OwnOnly allows no action of another owner, and Listed only those on a list.
	OwnOnly, Listed bool
	// Pinned allows only actions that are named by their commit.
	Pinned bool
}

// Run is one run of a workflow.
type Run struct {
	URL   string
	Ended bool
	// State is "queued", "in_progress", "success", "skipped", "failure" or another of the forge's words.
	State string
}

// Failed reports whether the run ended badly by itself.
func (r Run) Failed() bool {
	return r.State == "failure" || r.State == "startup_failure" || r.State == "timed_out"
}
