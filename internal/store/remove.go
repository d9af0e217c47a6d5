package store

import (
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/cenkalti/backoff/v5"

	"github.com/andon/andon/internal/forge"
	"github.com/andon/andon/internal/git"
)

const ownPrefix = "refs/andon/"

// Everything is the scope that has every ref and branch of Andon's.
func Everything() Scope { return Scope{Refs: []string{ownPrefix + "*"}} }

// Own has the commit of each ref under refs/andon/ and each branch under andon/ in the scope.
func (v *View) Own() map[string]string {
	refs := maps.Clone(v.refs)
	maps.DeleteFunc(refs, func(ref, _ string) bool {
		return !strings.HasPrefix(ref, ownPrefix) && !strings.HasPrefix(ref, heads+forge.BranchPrefix)
	})
	return refs
}

// LedgerRef is the ref that holds a stored ledger.
func LedgerRef(issue int, archived bool) string {
	if archived {
		return archiveRef
	}
	return liveRef(issue)
}

// refsPerPush keeps one transaction on the forge small.
const refsPerPush = 200

// Remove deletes refs, each only if it is still at the commit given. It fails
// with ErrStale if one has moved.
func (s *Store) Remove(ctx context.Context, refs map[string]string) error {
	for names := range slices.Chunk(slices.Sorted(maps.Keys(refs)), refsPerPush) {
		_, err := backoff.Retry(ctx, func() (none struct{}, _ error) {
			var moves []git.RefMove
			for _, ref := range names {
				moves = append(moves, git.RefMove{Ref: ref, Old: refs[ref]})
			}
			pushing := s.mirror.Push(ctx, moves)
			if pushing == nil {
				return none, nil
			}
			now, err := s.mirror.Fetch(ctx, names...)
			if err == nil {
				names = slices.DeleteFunc(names, func(ref string) bool { return now[ref] == "" })
			}
			switch {
			case len(names) == 0:
				return none, nil
			case err == nil && slices.ContainsFunc(names, func(ref string) bool { return now[ref] != refs[ref] }):
				return none, backoff.Permanent(ErrStale)
			case !passing(pushing):
				return none, backoff.Permanent(explain(pushing))
			}
			return none, pushing
		}, retries()...)
		if err != nil {
			return err
		}
	}
	return nil
}
