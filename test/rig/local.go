package rig

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/andon/andon/internal/forge"
	"github.com/andon/andon/internal/forge/local"
	"github.com/andon/andon/internal/git"
)

// Local is a checkout with the local forge. Andon's commands run in Dir.
type Local struct {
	Dir string
}

// NewLocal makes dir a repository whose first commit has the files.
func NewLocal(dir string, files map[string]string) (*Local, error) {
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return nil, err
	}
	for _, args := range [][]string{
		{"init", "--quiet", "--initial-branch", DefaultBranch},
		{"config", "user.name", Maintainer},
		{"config", "user.email", "maintainer@example.test"},
	} {
		if _, err := Git(dir, args...); err != nil {
			return nil, err
		}
	}
	return &Local{Dir: dir}, commitAll(dir, "Start", files)
}

// Flag is part of Site.
func (*Local) Flag() string { return "--local" }

// Env is part of Site.
func (*Local) Env() []string { return nil }

// GitDir is part of Site.
func (l *Local) GitDir() string { return filepath.Join(l.Dir, ".git") }

// PushURL is part of Site.
func (l *Local) PushURL() string {
	_, _ = Git(l.Dir, "config", "receive.denyCurrentBranch", "updateInstead")
	return l.Dir
}

// Close is part of Site.
func (*Local) Close() error { return nil }

func (l *Local) read(query forge.IssueQuery) (forge.Issue, error) {
	ctx := context.Background()
	clone, err := git.Find(ctx, l.Dir, []string{"PATH=" + os.Getenv("PATH")})
	if err != nil {
		return forge.Issue{}, err
	}
	f, err := local.Open(ctx, clone)
	if err != nil {
		return forge.Issue{}, err
	}
	_, issues, err := f.Issues(ctx, []forge.IssueQuery{query})
	if err != nil || len(issues) == 0 {
		return forge.Issue{}, fmt.Errorf("read issue %d: %w", query.Number, cmp.Or(err, forge.ErrNotFound))
	}
	return issues[0], nil
}

// Issue is part of Site.
func (l *Local) Issue(number int) (Issue, error) {
	read, err := l.read(forge.IssueQuery{Number: number})
	issue := Issue{Open: read.Open, Labels: read.Labels}
	for _, comment := range read.Comments {
		issue.Comments = append(issue.Comments, comment.Body)
	}
	return issue, err
}

// Pulls is part of Site.
func (l *Local) Pulls() ([]Pull, error) {
	indexes, _ := filepath.Glob(filepath.Join(l.GitDir(), "andon", "forge", "branches", "*.json"))
	query := forge.IssueQuery{Number: 1}
	for _, index := range indexes {
		query.Branches = append(query.Branches, strings.ReplaceAll(strings.TrimSuffix(filepath.Base(index), ".json"), "%2F", "/"))
	}
	if len(indexes) == 0 {
		return nil, nil
	}
	issue, err := l.read(query)
	var pulls []Pull
	for _, p := range issue.Pulls {
		pull := Pull{Number: p.Number, State: string(p.State), Branch: p.Branch, Base: p.Base, Title: p.Title, Body: p.Body, Head: p.Head, Labels: p.Labels}
		if p.Draft && p.State == forge.PullOpen {
			pull.State = "draft"
		}
		for _, check := range p.Checks {
			state := map[forge.CheckState]string{forge.CheckPassed: "success", forge.CheckFailed: "failure", forge.CheckPending: "pending"}[check.State]
			pull.Statuses = append(pull.Statuses, check.Name+" "+state)
		}
		for _, review := range p.Reviews {
			pull.Reviews = append(pull.Reviews, Review{Commit: review.Commit, Body: review.Body})
		}
		pulls = append(pulls, pull)
	}
	return pulls, err
}
