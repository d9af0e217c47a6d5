package git

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/google/renameio/v2"
)

// recentCommits is as much history as a shallow mirror starts with.
const recentCommits = "50"

// StartShallow has an empty mirror fetch recent history only, which suits a
// disk that is thrown away. Whatever depends on the rest fetches it first.
func (m *Mirror) StartShallow() { m.startsShallow = true }

// edge lists the commits whose parents the mirror lacks.
func (m *Mirror) edge() ([]string, error) {
	content, err := os.ReadFile(m.edgeFile())
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	return strings.Fields(string(content)), err
}

func (m *Mirror) edgeFile() string { return filepath.Join(m.Dir, "shallow") }

// depth tells the remote where the mirror's history ends, and where it should.
func (m *Mirror) depth(edge []string, empty, allHistory bool) (arguments []string) {
	for _, commit := range edge {
		arguments = append(arguments, "shallow "+commit)
	}
	switch {
	case allHistory:
		return append(arguments, fmt.Sprint("deepen ", math.MaxInt32))
	case empty && m.startsShallow:
		return append(arguments, "deepen "+recentCommits)
	}
	return arguments
}

// moveEdge takes in what the remote has said of where history now ends.
func (m *Mirror) moveEdge(edge, news []string) error {
	moved := slices.Clone(edge)
	for _, line := range news {
		if commit, ok := strings.CutPrefix(line, "shallow "); ok && !slices.Contains(moved, commit) {
			moved = append(moved, commit)
		} else if commit, ok := strings.CutPrefix(line, "unshallow "); ok {
			moved = slices.DeleteFunc(moved, func(c string) bool { return c == commit })
		}
	}
	switch {
	case slices.Equal(moved, edge):
		return nil
	case len(moved) == 0:
		return os.Remove(m.edgeFile())
	}
	return renameio.WriteFile(m.edgeFile(), []byte(strings.Join(moved, "\n")+"\n"), 0o644, renameio.WithTempDir(m.Dir))
}

// Shallow reports whether Deepen has anything to fetch.
func (m *Mirror) Shallow() bool {
	_, err := os.Stat(m.edgeFile())
	return m.startsShallow && err == nil
}

// Deepen fetches the history that StartShallow left out.
func (m *Mirror) Deepen(ctx context.Context) error {
	if !m.Shallow() {
		return nil
	}
	_, err := m.fetch(ctx, nil, true)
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
