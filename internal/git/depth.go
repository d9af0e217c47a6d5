package git

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
)

// recentCommits is as much history as a shallow mirror starts with.
const recentCommits = "50"

// StartShallow has an empty mirror fetch recent history only, which suits a
// disk that is thrown away. Whatever depends on the rest fetches it first.
func (m *Mirror) StartShallow() { m.startsShallow = true }

func (m *Mirror) depthArguments() []string {
	if _, err := os.Stat(filepath.Join(m.Dir, fetched)); m.startsShallow && errors.Is(err, fs.ErrNotExist) {
		return []string{"--depth=" + recentCommits}
	}
	return nil
}

// Shallow reports whether Deepen has anything to fetch.
func (m *Mirror) Shallow() bool {
	_, err := os.Stat(filepath.Join(m.Dir, "shallow"))
	return m.startsShallow && err == nil
}

// Deepen fetches the history that StartShallow left out.
func (m *Mirror) Deepen(ctx context.Context) error {
	if !m.Shallow() {
		return nil
	}
	_, err := m.fetch(ctx, []string{"--unshallow"}, nil)
	return err
}

// MergeBase is the latest commit that both have, or "" if they share none.
func (m *Mirror) MergeBase(ctx context.Context, a, b string) (string, error) {
	if err := m.Deepen(ctx); err != nil {
		return "", err
	}
	return m.Repo.MergeBase(ctx, a, b)
}

// MergeTree is Repo.MergeTree, with the history that it takes.
func (m *Mirror) MergeTree(ctx context.Context, ours, theirs string) (tree string, conflicts []string, err error) {
	if m.Shallow() {
		// With one side wholly in the other, older commits cannot matter.
		if included, _ := m.IsAncestor(ctx, theirs, ours); !included {
			if err := m.Deepen(ctx); err != nil {
				return "", nil, err
			}
		}
	}
	return m.Repo.MergeTree(ctx, ours, theirs)
}

// Conflicting believes in a conflict only once it has all the history.
func (m *Mirror) Conflicting(ctx context.Context, pairs [][2]string) ([]bool, error) {
	conflicting, err := m.Repo.Conflicting(ctx, pairs)
	if err != nil || !m.Shallow() || !slices.Contains(conflicting, true) {
		return conflicting, err
	}
	if err := m.Deepen(ctx); err != nil {
		return conflicting, err
	}
	return m.Repo.Conflicting(ctx, pairs)
}
