// Package local is a forge inside a checkout's .git folder, for one person.
// Issues are files, pull requests are branches, and nothing leaves the machine.
package local

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/andon/andon/internal/forge"
	"github.com/andon/andon/internal/git"
)

const heads = "refs/heads/"

// Forge is the local forge of one repository.
type Forge struct {
	clone         *git.Clone
	dir           string
	user          string
	defaultBranch string

	issues   folder[storedIssue]
	pulls    folder[storedPull]
	statuses folder[[]storedStatus]
	// branches has the numbers of each branch's pull requests.
	branches folder[[]int]
}

// Open opens the forge of a repository. It writes nothing.
func Open(ctx context.Context, clone *git.Clone) (*Forge, error) {
	dir := filepath.Join(clone.Dir, "andon", "forge")
	f := &Forge{
		clone: clone, dir: dir, user: cmp.Or(clone.Setting(ctx, "user.name"), "you"),
		issues:   folder[storedIssue](filepath.Join(dir, "issues")),
		pulls:    folder[storedPull](filepath.Join(dir, "pulls")),
		statuses: folder[[]storedStatus](filepath.Join(dir, "statuses")),
		branches: folder[[]int](filepath.Join(dir, "branches")),
	}
	var err error
	f.defaultBranch, err = defaultBranch(ctx, clone)
	return f, err
}

// defaultBranch is origin's default branch, or else the one that is checked
// out, or last was before one of Andon's own.
func defaultBranch(ctx context.Context, clone *git.Clone) (string, error) {
	refs, err := clone.Refs(ctx, heads)
	if err != nil {
		return "", err
	}
	maps.DeleteFunc(refs, func(ref, _ string) bool { return strings.HasPrefix(ref, heads+forge.BranchPrefix) })
	if len(refs) == 0 {
		return "", &forge.RefusedError{Reason: "this repository has no branch with a commit; make a first commit"}
	}
	for _, candidate := range []func() string{
		func() string {
			return heads + strings.TrimPrefix(clone.Target(ctx, "refs/remotes/origin/HEAD"), "refs/remotes/origin/")
		},
		func() string { return clone.Target(ctx, "HEAD") },
		func() string { return clone.PreviousBranch(ctx) },
	} {
		if ref := candidate(); refs[ref] != "" {
			return strings.TrimPrefix(ref, heads), nil
		}
	}
	if len(refs) == 1 {
		return strings.TrimPrefix(slices.Collect(maps.Keys(refs))[0], heads), nil
	}
	return "", &forge.RefusedError{Reason: "cannot tell which branch to build on; check it out first"}
}

// DefaultBranch is the branch that configuration is read from.
func (f *Forge) DefaultBranch() string { return f.defaultBranch }

// Remote says how git reaches the repository.
func (f *Forge) Remote() forge.Remote {
	return forge.Remote{URL: f.clone.Dir, DefaultRef: heads + f.defaultBranch, ObjectFormat: f.clone.ObjectFormat}
}

// Role is admin for everyone: whoever can write to .git owns the repository.
func (f *Forge) Role(context.Context, string) (forge.Role, error) { return forge.RoleAdmin, nil }

// InTeam is true for everyone, as Role is admin.
func (f *Forge) InTeam(context.Context, string, string) (bool, error) { return true, nil }

// refusal passes git's own explanation on to the person.
func refusal(err error, remedy string) error {
	if failed, ok := errors.AsType[*git.Error](err); ok {
		return &forge.RefusedError{Reason: failed.Reason + "\n" + remedy}
	}
	return err
}
