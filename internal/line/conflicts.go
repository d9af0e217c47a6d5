package line

import (
	"context"

	"github.com/andon/andon/internal/forge"
	"github.com/andon/andon/internal/item"
)

// findConflicts asks git about each published change that the base has moved under.
func (l *Line) findConflicts(ctx context.Context, seen []observation) error {
	var pairs [][2]string
	var behind []*item.Snapshot
	for i := range seen {
		s, ledger := &seen[i].snapshot, seen[i].stored.Ledger
		tip := s.Branches[ledger.Branch(item.Implementation)]
		if work := ledger.Replay().Work(item.Implementation); tip != "" && !s.Issue.IsPull && work.Base != s.BaseCommit && awaitsMerge(s, ledger, work) {
			pairs, behind = append(pairs, [2]string{tip, s.BaseCommit}), append(behind, s)
		}
	}
	conflicting, err := l.Mirror.Conflicting(ctx, pairs)
	for i, s := range behind {
		s.Conflicting = conflicting[i]
	}
	return err
}

func awaitsMerge(s *item.Snapshot, ledger item.Ledger, work *item.Work) bool {
	pull := s.Pull(ledger.Branch(item.Implementation), work.Past)
	return pull == nil || pull.State == forge.PullOpen
}
