package stage

import (
	"cmp"
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/andon/andon/internal/item"
	"github.com/andon/andon/internal/text"
	"github.com/andon/andon/internal/workspace"
)

const maxSubject = 100

var conventionalType = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?i)^(feat|fix|docs|style|refactor|perf|test|build|ci|chore|revert)(\([^()]+\))?!?: +`)
})

// conventional makes the title a Conventional Commit subject that is safe to commit.
func (j *Job) conventional(a item.Authored) *item.Authored {
	brief := j.work.Brief
	a.Title = text.Line(text.Plain(cmp.Or(a.Title, j.runner.Scanner.Redact(brief.Conversation.Title))), maxSubject)
	if match := conventionalType().FindStringSubmatch(a.Title); match != nil {
		if brief.Document == "" || strings.EqualFold(match[1], "docs") {
			a.Title = strings.ToLower(match[1]) + a.Title[len(match[1]):]
			return &a
		}
		// Release tools would take a merged spec for the feature itself.
		a.Title = a.Title[len(match[0]):]
	}
	kind := "feat"
	switch {
	case brief.Document != "":
		kind = "docs(" + string(j.work.Stage) + ")"
	case j.work.Head != "", brief.Chore == item.ChoreRedBase, brief.Triage != nil && brief.Triage.Type == item.Bug:
		kind = "fix"
	case brief.Triage != nil && brief.Triage.Type == item.Chore:
		kind = "chore"
	}
	// The prefix must not make a closing keyword of a title that starts with a number sign.
	a.Title = text.Plain(kind + ": " + a.Title)
	return &a
}

// message is that of a commit which replaces the unpublished one, and so
// keeps its subject. It closes no issue: only the pull request does.
func (j *Job) message(authored *item.Authored) string {
	if authored == nil {
		return "chore: unfinished work\n"
	}
	earlier := j.work.Brief.Earlier
	accounts := slices.Concat(earlier[len(earlier)-j.work.Brief.Amends:], []item.Authored{*authored})
	parts := []string{accounts[0].Title}
	for _, account := range accounts {
		if account.Summary != "" {
			parts = append(parts, account.Summary)
		}
	}
	return fmt.Sprintf("%s\n\nAndon-Issue: %d\n", text.Plain(strings.Join(parts, "\n\n")), j.work.Brief.Issue)
}

// importChange commits the agent's files. Without an answer it gives nil if
// there is nothing new to save.
func (j *Job) importChange(ctx context.Context, checkout *workspace.Checkout, authored *item.Authored, final bool) (*item.Change, error) {
	tree, withheld, err := checkout.Import(ctx, j.runner.Scanner, final)
	if j.work.Brief.Conflict != nil && err == nil {
		return j.resolution(ctx, tree, withheld, authored != nil)
	}
	if err == nil {
		tree, err = j.ship(ctx, tree)
	}
	if err != nil {
		return nil, err
	}
	change, err := j.commitTree(ctx, tree, authored)
	if err != nil || change == nil {
		return nil, err
	}
	change.Withheld = withheld
	if j.work.Head != "" && authored != nil && j.work.Calls[0].Reason != item.ForRequest {
		if change.Concerns, err = j.runner.droppedTests(ctx, j.work.Head, change.Commit); err != nil {
			return nil, err
		}
	}
	// The guard reads git's own list of what would be published, and people's
	// commits before it are theirs to answer for.
	paths, err := j.runner.paths(ctx, change.Parent, change.Commit)
	for _, path := range paths {
		if j.work.Brief.Chore.Protects(j.runner.Config, path) {
			change.Protected = append(change.Protected, path)
		}
	}
	return change, err
}

// commitTree reuses a commit that already has the tree, so that "nothing
// changed" can be told by comparing commits.
func (j *Job) commitTree(ctx context.Context, tree string, authored *item.Authored) (*item.Change, error) {
	work, mirror := j.work, j.runner.Mirror
	change := &item.Change{Parent: work.Parent, Base: work.Base}
	trees, err := mirror.Trees(ctx, work.Checkout, work.Parent, cmp.Or(work.Head, work.Parent))
	switch {
	case err != nil:
		return nil, err
	case authored == nil && tree == trees[0]:
		return nil, nil
	case tree == trees[1]:
		change.Commit = work.Parent
	case tree == trees[2]:
		change.Commit = work.Head
	default:
		change.Commit, err = mirror.Commit(ctx, tree, j.message(authored), work.Parent)
	}
	return change, err
}
