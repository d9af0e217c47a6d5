package store

import (
	"context"
	"maps"
	"path"
	"slices"
	"strconv"
)

// All reads every ledger, live or archived, by number. It leaves out those
// that cannot be read.
func (s *Store) All(ctx context.Context) ([]Stored, error) {
	v, err := s.Fetch(ctx, Scope{Archive: true})
	if err != nil {
		return nil, err
	}
	if archive := v.refs[archiveRef]; archive != "" {
		files, err := s.mirror.Paths(ctx, archive)
		if err != nil {
			return nil, err
		}
		var archived []int
		for _, file := range files {
			if issue, err := strconv.Atoi(path.Base(path.Dir(file))); err == nil && path.Base(file) == ledgerFile && v.Version(issue) == "" {
				archived = append(archived, issue)
			}
		}
		if err := s.Load(ctx, v, archived); err != nil {
			return nil, err
		}
	}
	var all []Stored
	for _, issue := range slices.Sorted(maps.Keys(v.stored)) {
		if stored := v.stored[issue]; stored.Unreadable == nil {
			all = append(all, stored)
		}
	}
	return all, nil
}
