package store

import (
	"context"
	"fmt"
	"strconv"
	"strings"

	"github.com/andon/andon/internal/git"
)

// Tips is enough of the remote to tell that something has moved.
type Tips struct {
	// Base changes when the default branch or the base branch does.
	Base string
	// Ledgers has the version of each live ledger, by issue.
	Ledgers map[int]string
}

// Tips fetches, and reads no ledger. Base is a branch, or "".
func (s *Store) Tips(ctx context.Context, base string) (Tips, error) {
	names := []string{livePrefix + "*"}
	if base != "" {
		names = append(names, BranchRef(base))
	}
	refs, err := s.mirror.Fetch(ctx, names...)
	if err != nil {
		return Tips{}, fmt.Errorf("fetch the repository: %w", explain(err))
	}
	tips := Tips{Base: refs[git.DefaultTip] + refs[BranchRef(base)], Ledgers: map[int]string{}}
	for ref, commit := range refs {
		if issue, err := strconv.Atoi(strings.TrimPrefix(ref, livePrefix)); err == nil {
			tips.Ledgers[issue] = commit
		}
	}
	return tips, nil
}
