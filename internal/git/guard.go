package git

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// guard does what receive-pack leaves to its client. It would delete a ref at any
// commit if it has pruned the expected one, and would change a checkout's files
// before it finds that a ref has moved.
func (m *Mirror) guard(ctx context.Context, moves []RefMove, names refNames) error {
	onDisk := func(move RefMove) bool { return m.isLocal() && strings.HasPrefix(move.Ref, "refs/heads/") }
	if !slices.ContainsFunc(moves, func(move RefMove) bool { return move.New == "" || onDisk(move) }) {
		return nil
	}
	refs, err := m.list(ctx, names)
	if err != nil {
		return err
	}
	for _, move := range moves {
		// A forge may hide a ref that it will still delete, and refuses by itself if it has none.
		unlisted := refs[move.Ref] == "" && !m.isLocal()
		if refs[move.Ref] != move.Old && !unlisted || move.Old+move.New == "" {
			return &Error{Command: "push", Reason: move.Ref + " is not where it was expected"}
		}
		if onDisk(move) && move.Old != "" && move.New != "" {
			if err := m.spareFiles(ctx, move); err != nil {
				return err
			}
		}
	}
	return nil
}

// spareFiles refuses to update a branch that the user has checked out, where
// that would replace a file that git ignores and so would not protect.
func (m *Mirror) spareFiles(ctx context.Context, move RefMove) error {
	dir, err := newRepo(m.remote.URL, m.env).checkedOut(ctx, move.Ref)
	if err != nil || dir == "" {
		return err
	}
	changes, err := m.Changes(ctx, move.Old, move.New)
	for _, change := range changes {
		if _, absent := os.Lstat(filepath.Join(dir, change.Path)); change.OldBlob == "" && change.NewBlob != "" && absent == nil {
			return refusal("push", "the branch is checked out, and the change would overwrite your "+change.Path+"; move that file or switch branch")
		}
	}
	return err
}
