package stage

import (
	"context"
	"fmt"
	"slices"

	"github.com/andon/andon/internal/flow"
	"github.com/andon/andon/internal/git"
	"github.com/andon/andon/internal/item"
	"github.com/andon/andon/internal/text"
)

// maxTasks bounds the checklist that each call adds to the ledger.
const maxTasks = 50

func documentFile(path, markdown string) git.File {
	return git.File{Path: path, Content: []byte(item.Stamp(markdown+"\n", item.Planned))}
}

// Supply commits a document that the issue brought with it.
func (r *Runner) Supply(ctx context.Context, step flow.Supply) (item.Entry, error) {
	message := fmt.Sprintf("docs(%[1]s): add the %[1]s from the issue\n", step.Phase)
	commit, err := r.Mirror.CommitFiles(ctx, step.Base, message, documentFile(step.Path, r.Scanner.Redact(step.Markdown)))
	return item.Entry{Move: &item.Move{Phase: step.Phase, Commit: commit, Base: step.Base}}, err
}

// commitDocument writes the one file that a document stage may change.
func (j *Job) commitDocument(ctx context.Context, markdown string, authored *item.Authored) (*item.Change, error) {
	tree, err := j.runner.Mirror.TreeWith(ctx, j.work.Checkout, documentFile(j.work.Brief.Document, markdown))
	if err != nil {
		return nil, err
	}
	return j.commitTree(ctx, tree, authored)
}

// ship stamps the documents in the implementation itself, so that the
// stamp is true exactly when that merges. Ticks in the plan are no change on
// their own, and are dropped.
func (j *Job) ship(ctx context.Context, tree string) (string, error) {
	mirror, brief := j.runner.Mirror, j.work.Brief
	if len(brief.Documents) == 0 {
		return tree, nil
	}
	changes, err := mirror.Changes(ctx, j.work.Base, tree)
	if err != nil {
		return "", err
	}
	if !slices.ContainsFunc(changes, func(c git.Change) bool { return !slices.Contains(brief.Documents, c.Path) }) {
		return mirror.TreeWith(ctx, j.work.Base)
	}
	return j.runner.stamp(ctx, tree, tree, brief.Ships)
}

// stamp is tree with the documents as they are in from, marked as shipped.
func (r *Runner) stamp(ctx context.Context, tree, from string, documents []string) (string, error) {
	var stamped []git.File
	for _, path := range documents {
		content, err := r.Mirror.Read(ctx, from+":"+path)
		if err != nil {
			return "", err
		}
		if content[0] != nil {
			stamped = append(stamped, git.File{Path: path, Content: []byte(item.Stamp(string(content[0]), item.Shipped))})
		}
	}
	return r.Mirror.TreeWith(ctx, tree, stamped...)
}

// checklist is the plan's boxes as they stand in a commit.
func (j *Job) checklist(ctx context.Context, change *item.Change) []item.Task {
	commit := j.work.Checkout
	if change != nil {
		commit = change.Commit
	}
	if j.work.Brief.Plan == "" {
		return nil
	}
	plan, err := j.runner.Mirror.Read(ctx, commit+":"+j.work.Brief.Plan)
	if err != nil {
		return nil
	}
	var tasks []item.Task
	for task, done := range text.Tasks(string(plan[0])) {
		if len(tasks) < maxTasks {
			tasks = append(tasks, item.Task{Text: text.Line(j.runner.Scanner.Redact(task), 200), Done: done})
		}
	}
	return tasks
}

// Orders are the text of a plan and the checks, at a commit, for an implementer that runs elsewhere.
func (r *Runner) Orders(ctx context.Context, commit, planPath string) (plan string, checks []string) {
	plan, _ = readOr(r.Mirror.FS(ctx, commit), planPath, "")
	return plan, r.plan(ctx, commit, commit).Checks
}
