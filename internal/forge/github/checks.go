package github

import (
	"cmp"
	"context"
	"fmt"
	"path"
	"slices"

	"github.com/andon/andon/internal/forge"
)

const (
	workflowRunFields = `workflowRun { databaseId event url workflow { name resourcePath } }`
	suiteFields       = `databaseId status conclusion ` + workflowRunFields
	contextFields     = `
		... on StatusContext { id createdAt context state description targetUrl }
		... on CheckRun { databaseId name status conclusion title detailsUrl checkSuite { app { slug } ` + workflowRunFields + ` } }`
)

var (
	rollupContexts = list{"StatusCheckRollup", "contexts(%s)", contextFields}
	commitSuites   = list{"Commit", "checkSuites(%s)", suiteFields}
)

func commitFields() string {
	return "id oid statusCheckRollup { id " + rollupContexts.first() + " } " + commitSuites.first()
}

type commitNode struct {
	ID, OID           string
	StatusCheckRollup struct {
		ID       string
		Contexts page[contextNode]
	}
	CheckSuites page[suiteNode]
}

// progress is how far a check run or suite has got.
type progress struct {
	DatabaseID         int64
	Status, Conclusion string
}

func (p progress) state() forge.CheckState {
	switch {
	case p.Status != "COMPLETED", p.Conclusion == "ACTION_REQUIRED":
		return forge.CheckPending
	case p.Conclusion == "SUCCESS", p.Conclusion == "NEUTRAL", p.Conclusion == "SKIPPED":
		return forge.CheckPassed
	}
	return forge.CheckFailed
}

type suiteNode struct {
	progress
	App         struct{ Slug string }
	WorkflowRun struct {
		DatabaseID int64
		Event, URL string
		Workflow   struct{ Name, ResourcePath string }
	}
}

func (s suiteNode) workflow() string {
	_, file := path.Split(s.WorkflowRun.Workflow.ResourcePath)
	return file
}

// contextNode is a commit status, which has a Context, or else a check run.
type contextNode struct {
	ID, CreatedAt, Context, State, Description, TargetURL string

	progress
	Name, Title, DetailsURL string
	CheckSuite              suiteNode
}

func (c contextNode) id(commit string) string {
	switch run := c.CheckSuite.WorkflowRun.DatabaseID; {
	case c.Context != "":
		return c.ID + "@" + c.CreatedAt
	case run != 0:
		return job{run: run, id: c.DatabaseID, commit: commit}.checkID()
	}
	return fmt.Sprint("check ", c.DatabaseID)
}

func (f *Forge) headChecks(ctx context.Context, pull *pullNode) ([]forge.Check, error) {
	var commit commitNode
	if len(pull.Commits.Nodes) > 0 {
		commit = pull.Commits.Nodes[0].Commit
	}
	// The last commit in GitHub's list is not always the head.
	if commit.OID != pull.HeadRefOID {
		var err error
		if commit, err = f.commit(ctx, pull.HeadRefOID); err != nil {
			return nil, err
		}
	}
	return f.checksOn(ctx, commit)
}

// Checks fails with ErrNotFound for a commit that GitHub does not have.
func (f *Forge) Checks(ctx context.Context, oid string) ([]forge.Check, error) {
	var checks []forge.Check
	commit, err := f.commit(ctx, oid)
	if err == nil && commit.ID == "" {
		err = forge.ErrNotFound
	}
	if err == nil {
		checks, err = f.checksOn(ctx, commit)
	}
	return checks, f.explain("read the checks on "+oid, readsChecks, err)
}

func (f *Forge) commit(ctx context.Context, oid string) (commitNode, error) {
	var data struct{ Repository struct{ Commit commitNode } }
	o := newOperation("query Checks")
	f.inRepository(o, "repository", "commit: object(oid: "+o.variable("GitObjectID!", oid)+") { ... on Commit { "+commitFields()+" } }")
	err := f.query(ctx, o, &data)
	return data.Repository.Commit, err
}

func (f *Forge) checksOn(ctx context.Context, commit commitNode) ([]forge.Check, error) {
	rollup := &commit.StatusCheckRollup
	if err := complete(ctx, f, &rollup.Contexts, rollupContexts, rollup.ID); err != nil {
		return nil, err
	}
	if err := complete(ctx, f, &commit.CheckSuites, commitSuites, commit.ID); err != nil {
		return nil, err
	}
	checks := reported(rollup.Contexts.Nodes, commit.OID)
	return append(checks, unreported(commit.CheckSuites.Nodes, checks)...), nil
}

// source tells apart checks of one name, such as the "test" jobs of two
// workflows, so that one passing cannot hide the other failing.
type source struct{ name, app, workflow, event string }

// latest keeps the newest node from each source. GitHub lists repeats beside
// the runs that they replace.
func latest[T any](nodes []T, describe func(T) (source, int64)) []T {
	newest := map[source]int64{}
	for _, node := range nodes {
		from, id := describe(node)
		newest[from] = max(newest[from], id)
	}
	return slices.DeleteFunc(nodes, func(node T) bool {
		from, id := describe(node)
		return id < newest[from]
	})
}

func reported(contexts []contextNode, commit string) []forge.Check {
	var checks []forge.Check
	for _, c := range latest(contexts, func(c contextNode) (source, int64) {
		return source{c.Name, c.CheckSuite.App.Slug, c.CheckSuite.workflow(), c.CheckSuite.WorkflowRun.Event}, c.DatabaseID
	}) {
		check := forge.Check{
			ID: c.id(commit), Name: cmp.Or(c.Context, c.Name), Description: cmp.Or(c.Description, c.Title),
			URL: cmp.Or(c.TargetURL, c.DetailsURL), Workflow: c.CheckSuite.workflow(),
			Skipped: c.Conclusion == "SKIPPED", Incidental: forge.IsIncidental(c.CheckSuite.WorkflowRun.Event),
		}
		switch c.State {
		case "":
			check.State = c.state()
		case "SUCCESS":
			check.State = forge.CheckPassed
		case "PENDING", "EXPECTED":
			check.State = forge.CheckPending
		default:
			check.State = forge.CheckFailed
		}
		checks = append(checks, check)
	}
	return checks
}

// unreported stands in for workflows that no job speaks for, and that would
// otherwise look like no CI, or green CI: those that wait for approval, could
// not start, or have jobs still to begin. Other Apps' suites are left out, as
// GitHub queues one for every App whether or not it will ever run.
func unreported(suites []suiteNode, checks []forge.Check) []forge.Check {
	var extra []forge.Check
	for _, s := range latest(suites, func(s suiteNode) (source, int64) {
		return source{workflow: s.workflow(), event: s.WorkflowRun.Event}, s.DatabaseID
	}) {
		check := forge.Check{
			ID: fmt.Sprint("suite ", s.DatabaseID), Name: s.WorkflowRun.Workflow.Name,
			State: s.state(), URL: s.WorkflowRun.URL, Workflow: s.workflow(), Incidental: forge.IsIncidental(s.WorkflowRun.Event),
		}
		switch {
		case s.Conclusion == "ACTION_REQUIRED":
			check.Description = "waiting for someone with write access to approve the workflow run"
		case s.Conclusion == "STARTUP_FAILURE":
			check.Description = "the workflow could not start"
		case check.State != forge.CheckPending:
			continue
		}
		spokenFor := slices.ContainsFunc(checks, func(c forge.Check) bool { return c.Workflow == check.Workflow && c.State == check.State })
		if check.Workflow != "" && !spokenFor {
			extra = append(extra, check)
		}
	}
	return extra
}
